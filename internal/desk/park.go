package desk

import "time"

// Park sets a ticket aside while it waits on the customer, and frees its slot.
type Park struct {
	// It reopens itself then, as with if_eligible.
	Until *Time `json:"until" validate:"optional" swaggertype:"string" format:"date-time"`
	OnTicket
}

func (*Park) verb() string { return "park" }

func (c *Park) apply(tx *tx) *Error {
	ticket, refusal := c.from(tx, c.verb(), TicketOpen, TicketOffered, TicketAssigned)
	if refusal == nil {
		tx.park(ticket, (*time.Time)(c.Until))
	}
	return refusal
}

func (tx *tx) park(ticket *Ticket, until *time.Time) {
	next := ticket.moved(TicketParked, "")
	next.ParkedUntil = until
	tx.changeTicket(EventTicketParked, ticket, next)
}

func snoozeEndsAt(ticket *Ticket, _ Related) time.Time { return timeOf(ticket.ParkedUntil) }

func (tx *tx) endSnooze(ticket *Ticket) { tx.returnToLast(tx.reopen(ticket), true) }
