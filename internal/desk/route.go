package desk

import "time"

// RouterActor is the actor of the router's events. No API key may take the name.
const RouterActor = "router"

// Proposal is the router's choice for one version of a waiting ticket.
type Proposal struct {
	TicketID   ID
	Version    int64
	AssigneeID ID
	// QueueID only says what to load.
	QueueID ID
}

// Route carries out the router's proposals in order, as far as they still hold.
// The router's picture may be old, so eligibility is decided again here.
type Route struct {
	Proposals []Proposal
	Note
}

func (*Route) verb() string { return "route" }
func (*Route) Check() error { return nil }

func (c *Route) Needs() (n Needs) {
	for _, p := range c.Proposals {
		n = n.and(KindTicket, p.TicketID).and(KindAssignee, p.AssigneeID).and(KindQueue, p.QueueID)
	}
	return n
}

func (c *Route) apply(tx *tx) *Error {
	for _, p := range c.Proposals {
		ticket, member := tx.ticket(p.TicketID), tx.assignee(p.AssigneeID)
		if ticket == nil || member == nil || ticket.Version != p.Version || !ticket.Waiting() ||
			!member.InQueue(ticket.QueueID) || Blockers(ticket, member, tx.now) != nil {
			break // The later proposals were planned on this one.
		}
		if timeout := tx.queue(ticket.QueueID).OfferTimeoutSeconds; timeout > 0 {
			tx.offer(ticket, member.ID, timeout)
		} else {
			tx.assign(ticket, member.ID)
		}
	}
	return nil
}

// OverflowAt returns when a ticket that began to wait in the queue at that time moves on.
func (q *Queue) OverflowAt(queuedAt time.Time) (at time.Time, ever bool) {
	if q.OverflowQueueID == "" || q.OverflowAfterSeconds == nil {
		return time.Time{}, false
	}
	return queuedAt.Add(time.Duration(*q.OverflowAfterSeconds) * time.Second), true
}
