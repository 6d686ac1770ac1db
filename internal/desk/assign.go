package desk

// Assign gives an open or parked ticket to an assignee.
type Assign struct{ Handover }

func (*Assign) verb() string { return "assign" }

func (c *Assign) apply(tx *tx) *Error {
	ticket, refusal := c.admit(tx, c.verb(), TicketOpen, TicketParked)
	if refusal == nil {
		tx.assign(ticket, c.AssigneeID)
	}
	return refusal
}

func (tx *tx) assign(ticket *Ticket, to ID) *Event {
	return tx.changeTicket(EventTicketAssigned, ticket, ticket.moved(TicketAssigned, to))
}

// Transfer moves a held ticket to another assignee, all or nothing.
type Transfer struct{ Handover }

func (*Transfer) verb() string { return "transfer" }

func (c *Transfer) apply(tx *tx) *Error {
	ticket, refusal := c.admit(tx, c.verb(), TicketAssigned, TicketOffered)
	if refusal == nil {
		tx.transfer(ticket, c.AssigneeID)
	}
	return refusal
}

func (tx *tx) transfer(ticket *Ticket, to ID) {
	tx.changeTicket(EventTicketTransferred, ticket, ticket.moved(TicketAssigned, to))
}
