package desk

import "time"

// overflowsAt is never while the ticket may be placed: it overflows only if nobody can take it.
func overflowsAt(ticket *Ticket, related Related) time.Time {
	queue := related.Queue
	if queue == nil || queue.OverflowQueueID == "" || queue.OverflowAfterSeconds == nil || !ticket.Waiting() || ticket.QueuedAt == nil || related.MayBePlaced {
		return time.Time{}
	}
	return ticket.QueuedAt.Add(queue.OverflowAfterSeconds.Seconds())
}

func (tx *tx) overflow(ticket *Ticket) {
	next := *ticket
	next.QueueID = tx.queue(ticket.QueueID).OverflowQueueID
	tx.changeTicket(EventTicketOverflowed, ticket, next)
}
