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

// MeetDeadlines acts on whichever of these tickets' deadlines have passed:
// an offer expires, a wait overflows, a review becomes overdue.
type MeetDeadlines struct {
	TicketIDs []ID
	Note
}

func (*MeetDeadlines) verb() string   { return "deadline" }
func (*MeetDeadlines) Check() error   { return nil }
func (c *MeetDeadlines) Needs() Needs { return needs(KindTicket, c.TicketIDs...) }

func (c *MeetDeadlines) apply(tx *tx) *Error {
	for _, id := range c.TicketIDs {
		ticket := tx.ticket(id)
		if ticket == nil {
			continue
		}
		if ticket.Status == TicketOffered && !tx.now.Before(*ticket.OfferExpiresAt) {
			tx.giveBack(EventOfferExpired, ticket)
		}
		// Straight after an expiry too, or a ticket that everyone ignores would be offered round for ever.
		if ticket = tx.ticket(id); ticket.Waiting() {
			queue := tx.queue(ticket.QueueID)
			if at, ever := queue.OverflowAt(*ticket.QueuedAt); ever && !tx.now.Before(at) {
				next := *ticket
				next.QueueID = queue.OverflowQueueID
				tx.changeTicket(EventTicketOverflowed, ticket, next)
			}
		}
		if ticket.Escalation.Active() {
			tx.followReview(tx.ticket(ticket.Escalation.ReviewTicketID))
		}
	}
	return nil
}
