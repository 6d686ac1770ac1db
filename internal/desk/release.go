package desk

import "slices"

// maxPasses bounds a ticket's memory of who gave it back. The oldest is forgotten first.
const maxPasses = 100

// Release makes a held ticket open again.
type Release struct{ OnTicket }

func (*Release) verb() string { return "release" }

func (c *Release) apply(tx *tx) *Error {
	ticket, refusal := c.from(tx, c.verb(), TicketAssigned, TicketOffered)
	if refusal == nil {
		tx.giveBack(EventTicketReleased, ticket)
	}
	return refusal
}

// giveBack opens a ticket and remembers its holder, so that the router doesn't
// hand it straight back to them.
func (tx *tx) giveBack(what EventType, ticket *Ticket) {
	next := ticket.moved(TicketOpen, "")
	passes := slices.DeleteFunc(slices.Clone(ticket.PassedBy), func(p Pass) bool { return p.AssigneeID == ticket.AssigneeID })
	passes = append(passes, Pass{ticket.AssigneeID, tx.now})
	next.PassedBy = passes[max(0, len(passes)-maxPasses):]
	tx.changeTicket(what, ticket, next)
}

// Park sets a ticket aside while it waits on the customer, and frees its slot.
type Park struct{ OnTicket }

func (*Park) verb() string { return "park" }

func (c *Park) apply(tx *tx) *Error {
	ticket, refusal := c.from(tx, c.verb(), TicketOpen, TicketOffered, TicketAssigned)
	if refusal == nil {
		tx.changeTicket(EventTicketParked, ticket, ticket.moved(TicketParked, ""))
	}
	return refusal
}
