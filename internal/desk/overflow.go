package desk

import "time"

// overflowAfter returns how long a ticket waits in the queue before it moves on. The queue may be nil.
func (q *Queue) overflowAfter() (wait time.Duration, ever bool) {
	if q == nil || q.OverflowQueueID == "" || q.OverflowAfterSeconds == nil {
		return 0, false
	}
	return time.Duration(*q.OverflowAfterSeconds) * time.Second, true
}

// overflowsAt is never while the ticket may be placed: it overflows only if nobody can take it.
func overflowsAt(ticket *Ticket, related Related) time.Time {
	wait, ever := related.Queue.overflowAfter()
	if !ever || !ticket.Waiting() || ticket.QueuedAt == nil || related.MayBePlaced {
		return time.Time{}
	}
	return ticket.QueuedAt.Add(wait)
}

func (tx *tx) overflow(ticket *Ticket) {
	next := *ticket
	next.QueueID = tx.queue(ticket.QueueID).OverflowQueueID
	tx.changeTicket(EventTicketOverflowed, ticket, next)
}
