package desk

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
		if ticket == nil || member == nil || ticket.Version != p.Version || !Eligible(ticket, member, tx.now) {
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

// ForRouting returns a copy with only the fields that eligibility, order and deadlines
// read. The router keeps one for every waiting ticket, so it has no text and no JSON.
func (t *Ticket) ForRouting() Ticket {
	return Ticket{
		ID: t.ID, Version: t.Version, Status: t.Status, Priority: t.Priority, CreatedAt: t.CreatedAt,
		QueueID: t.QueueID, Skills: t.Skills, Weight: t.Weight, PassedBy: t.PassedBy,
		QueuedAt: t.QueuedAt, OfferExpiresAt: t.OfferExpiresAt, Escalation: t.Escalation, ReviewOf: t.ReviewOf,
	}
}
