package desk

var notClosed = []TicketStatus{TicketOpen, TicketOffered, TicketAssigned, TicketParked}

// Close finishes a ticket.
type Close struct{ OnTicket }

func (*Close) verb() string { return "close" }

func (c *Close) apply(tx *tx) *Error {
	ticket, refusal := c.from(tx, c.verb(), notClosed...)
	if refusal == nil {
		tx.close(ticket)
	}
	return refusal
}

func (tx *tx) close(ticket *Ticket) {
	next := ticket.moved(TicketClosed, "")
	next.PassedBy = nil
	if closed := tx.changeTicket(EventTicketClosed, ticket, next); closed.Escalation.Active() {
		tx.cancelReview(closed)
	}
}

// Reopen wakes a parked or closed ticket.
type Reopen struct {
	// Give it back to its last assignee, if they are available and have room.
	ToLastAssignee *bool `json:"to_last_assignee" validate:"optional" default:"true"`
	OnTicket
}

func (*Reopen) verb() string { return "reopen" }

func (c *Reopen) apply(tx *tx) *Error {
	ticket, refusal := c.from(tx, c.verb(), TicketParked, TicketClosed)
	if refusal != nil {
		return refusal
	}
	next := ticket.moved(TicketOpen, "")
	if tx.liveQueue(next.QueueID) == nil {
		next.QueueID = "" // Closed tickets don't keep a queue from being deleted.
	}
	ticket = tx.changeTicket(EventTicketReopened, ticket, next)
	if c.ToLastAssignee != nil && !*c.ToLastAssignee {
		return nil
	}
	if last := tx.assignee(ticket.LastAssigneeID); last != nil && last.OnDuty() && last.HasRoom(ticket.Weight) {
		tx.assign(ticket, last.ID)
	}
	return nil
}
