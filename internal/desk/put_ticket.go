package desk

import (
	"cmp"
	"time"
)

// PutTicket creates or updates a ticket, and takes the ordinary steps to where it should be.
type PutTicket struct {
	Source
	TicketFields
	Birth
	// Where it should be. `open` leaves a held ticket with its holder, unless assignee_id is given.
	Status Patch[TicketStatus] `json:"status" enums:"open,assigned,parked,closed" validate:"optional" swaggertype:"string"`
	// Who should hold it, as with if_room. Null is nobody. On a parked or closed ticket it is the last assignee.
	AssigneeID Patch[ID] `json:"assignee_id" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	// Ignored on a ticket that someone holds.
	LastAssigneeID Patch[ID] `json:"last_assignee_id" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	// With the status parked: it reopens itself then.
	ParkedUntil Patch[*Time] `json:"parked_until" format:"date-time" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	// If it is to be given to assignee_id, only at this update_id of theirs.
	UpdateID *Int `json:"update_id" validate:"optional" swaggertype:"integer"`
	// Implied, and taken because a create takes it.
	IfRoom bool `json:"if_room" validate:"optional"`
	// If it is to be given to assignee_id, they must be on duty, a member of its queue, and skilled.
	IfEligible bool `json:"if_eligible" validate:"optional"`
	Note
}

func (c *PutTicket) verb() string { return c.verbOr("put_ticket") }

func (c *PutTicket) Needs() Needs {
	return needs(KindTicket, c.target).and(KindAssignee, c.AssigneeID.Value, c.LastAssigneeID.Value).and(KindQueue, c.namedQueues()...)
}

// Check also reduces the ways of saying where a ticket should be to one.
func (c *PutTicket) Check() error {
	status, named := c.Status.Value, c.AssigneeID.Value != ""
	switch {
	case status == TicketOffered && (!c.Import || !named):
		return Invalid("status must be open, assigned, parked or closed: only /offer and the router make offers")
	case status == TicketAssigned && c.AssigneeID.Given && !named:
		return Invalid(`"status": "assigned" needs an assignee_id, not null`)
	case status != TicketParked && c.ParkedUntil.Value != nil:
		return Invalid(`parked_until needs "status": "parked"`)
	case named && (status == TicketParked || status == TicketClosed):
		c.LastAssigneeID, c.AssigneeID = either(c.LastAssigneeID.Given, c.LastAssigneeID, c.AssigneeID), Patch[ID]{}
	case named && status != TicketOffered:
		c.Status = Set(TicketAssigned)
	}
	return cmp.Or(c.checkSource(), c.checkFields(), c.checkBirth(), checkRevision("update_id", c.UpdateID), c.check())
}

func (c *PutTicket) apply(tx *tx) *Error {
	was := tx.ticket(c.target)
	tx.answer.ticket = c.target
	if c.begin(tx, KindTicket, cmp.Or(was, new(Ticket)).SourceVersion) {
		if refusal := c.missing(tx); refusal != nil {
			return refusal
		}
		if refusal := c.move(tx, c.describe(tx, was)); refusal != nil {
			return refusal.about(was, refusal.Assignee) // A refusal drops the events so far.
		}
		is := tx.ticket(c.target)
		if next := c.setAside(*is); Differences(is, &next) != nil || c.unstored(is.SourceVersion) {
			tx.changeTicket(EventTicketUpdated, is, next)
		}
	}
	// The answer has the holder even if nothing has changed, so that sending it again answers the same.
	tx.answer.assignee = cmp.Or(tx.answer.assignee, tx.ticket(c.target).AssigneeID)
	return nil
}

func (c *PutTicket) missing(tx *tx) *Error {
	for _, id := range []ID{c.AssigneeID.Value, c.LastAssigneeID.Value} {
		if id != "" && tx.assignee(id) == nil {
			return NotFound(KindAssignee, id)
		}
	}
	return tx.requireQueues(c.namedQueues()...)
}

// describe creates the ticket or updates its fields.
func (c *PutTicket) describe(tx *tx, was *Ticket) *Ticket {
	var next Ticket
	if was == nil {
		next = c.newTicket(tx, c.target, &c.TicketFields)
	} else {
		next = c.over(*was)
	}
	// A create would fill in this null, so an update does too, or the same PUT would have two results.
	if c.DueAt.Given && next.DueAt == nil && tx.liveQueue(next.QueueID) != nil {
		next.DueAt = tx.target(&next)
	}
	if c.Status.Value != TicketAssigned {
		next = c.setAside(next)
	}
	switch {
	case was == nil:
		return tx.changeTicket(EventTicketCreated, nil, next).Ticket
	case Differences(was, &next) != nil:
		return tx.changeTicket(EventTicketUpdated, was, next).Ticket
	}
	return was
}

// setAside applies the fields that only a ticket in nobody's hands takes.
func (c *PutTicket) setAside(t Ticket) Ticket {
	if last := c.LastAssigneeID; last.Given && t.AssigneeID == "" && last.Value != t.LastAssigneeID {
		t.LastAssigneeID, t.GivenBack = last.Value, false
	}
	if t.Status == TicketParked && c.Status.Value == TicketParked {
		applyTime(c.ParkedUntil, &t.ParkedUntil)
	}
	return t
}

func (c *PutTicket) move(tx *tx, ticket *Ticket) *Error {
	to, held := c.Status.Value, ticket.AssigneeID != ""
	switch {
	case to == TicketAssigned:
		return c.give(tx, ticket)
	case to == TicketOffered:
		return c.offerAgain(tx, ticket)
	case to == TicketClosed && ticket.Status != TicketClosed:
		tx.close(ticket)
	case to == TicketParked && ticket.Status != TicketParked:
		tx.park(tx.unclose(ticket), (*time.Time)(c.ParkedUntil.Value))
	case to == TicketOpen && (ticket.Status == TicketParked || ticket.Status == TicketClosed):
		tx.reopen(ticket)
	case held && c.AssigneeID.Given:
		tx.release(ticket)
	}
	return nil
}

func (c *PutTicket) give(tx *tx, ticket *Ticket) *Error {
	assignee := tx.assignee(cmp.Or(c.AssigneeID.Value, ticket.AssigneeID))
	switch {
	case assignee == nil:
		return Invalid(`"status": "assigned" needs an assignee_id, as nobody holds %s`, ticket.Ref())
	case assignee.ID == ticket.AssigneeID:
		if ticket.Status == TicketOffered {
			tx.accept(ticket)
		}
		return nil
	}
	ticket = tx.unclose(ticket)
	if refusal := c.unfit(tx, assignee, ticket); refusal != nil {
		return refusal
	}
	if ticket.AssigneeID == "" {
		tx.assign(ticket, assignee.ID)
	} else {
		tx.transfer(ticket, assignee.ID)
	}
	return nil
}

// offerAgain makes an exported offer afresh. A ticket that is held stays so: the offer stands, or has been overtaken.
func (c *PutTicket) offerAgain(tx *tx, ticket *Ticket) *Error {
	if ticket.AssigneeID != "" {
		return nil
	}
	if ticket.Status != TicketOpen {
		ticket = tx.reopen(ticket)
	}
	assignee := tx.assignee(c.AssigneeID.Value)
	if refusal := c.unfit(tx, assignee, ticket); refusal != nil {
		return refusal
	}
	timeout := cmp.Or(tx.queue(ticket.QueueID), new(Queue)).OfferTimeoutSeconds
	tx.offer(ticket, assignee.ID, cmp.Or(int64(timeout), DefaultOfferSeconds))
	return nil
}

func (c *PutTicket) unfit(tx *tx, assignee *Assignee, ticket *Ticket) *Error {
	if refusal := cmp.Or(staleUpdateID(assignee, c.UpdateID), To{IfEligible: c.IfEligible}.unfit(tx, assignee, ticket)); refusal != nil {
		return refusal.about(nil, assignee)
	}
	return nil
}

func (tx *tx) unclose(ticket *Ticket) *Ticket {
	if ticket.Status == TicketClosed {
		return tx.reopen(ticket)
	}
	return ticket
}
