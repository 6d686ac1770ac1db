package desk

import (
	"cmp"
	"slices"
)

// OnTicket is what every command on an existing ticket has.
type OnTicket struct {
	TicketID ID `json:"-" swaggerignore:"true"`
	// If given, the command applies only to this version of the ticket.
	Version *Int `json:"version" validate:"optional" swaggertype:"integer"`
	Note
}

// Target names the ticket, which comes from the path.
func (c *OnTicket) Target(id ID) { c.TicketID = id }
func (c *OnTicket) Needs() Needs { return needs(KindTicket, c.TicketID) }

func (c *OnTicket) Check() error {
	return cmp.Or(checkRevision("version", c.Version), c.check())
}

func (c *OnTicket) find(tx *tx) (*Ticket, *Error) {
	ticket := tx.ticket(c.TicketID)
	if ticket == nil {
		return nil, NotFound(KindTicket, c.TicketID)
	}
	tx.answer.ticket = ticket.ID
	return ticket, nil
}

// from returns the ticket if it is at the version named and in one of the statuses.
func (c *OnTicket) from(tx *tx, verb string, statuses ...TicketStatus) (*Ticket, *Error) {
	ticket, refusal := c.find(tx)
	if refusal != nil {
		return nil, refusal
	}
	if refusal := cmp.Or(staleVersion(ticket, c.Version), wrongStatus(ticket, verb, statuses...)); refusal != nil {
		return nil, refusal.about(ticket, tx.assignee(ticket.AssigneeID))
	}
	return ticket, nil
}

// To is what every command that gives a ticket to a named assignee has.
type To struct {
	AssigneeID ID `json:"assignee_id" extensions:"x-optional-in=desk.CreateTicket"`
	// The assignee's update_id as you read it. Send this or if_room.
	UpdateID *Int `json:"update_id" validate:"optional" swaggertype:"integer"`
	// Ask only that the assignee has room. Send this or update_id.
	IfRoom bool `json:"if_room" validate:"optional"`
	// Also ask that they are on duty, a member of the ticket's queue, and skilled.
	IfEligible bool `json:"if_eligible" validate:"optional"`
}

func (to To) checkGuard() error {
	const choice = `either update_id, to act only if the assignee is exactly as you read them, or "if_room": true, to ask only that they have room`
	switch {
	case to.AssigneeID == "":
		return Invalid("assignee_id is required")
	case to.UpdateID == nil && !to.IfRoom:
		return Invalid("send %s", choice)
	case to.UpdateID != nil && to.IfRoom:
		return Invalid("send %s, but not both", choice)
	}
	return checkRevision("update_id", to.UpdateID)
}

// Handover is a command that gives an existing ticket to a named assignee.
type Handover struct {
	To
	OnTicket
}

func (c *Handover) Check() error { return cmp.Or(c.checkGuard(), c.OnTicket.Check()) }
func (c *Handover) Needs() Needs { return c.OnTicket.Needs().and(KindAssignee, c.AssigneeID) }

// admit returns the ticket if the assignee may have it. When several conflicts
// hold, the order below is the contract for which is reported.
func (c *Handover) admit(tx *tx, verb string, statuses ...TicketStatus) (*Ticket, *Error) {
	ticket, refusal := c.find(tx)
	if refusal != nil {
		return nil, refusal
	}
	assignee := tx.assignee(c.AssigneeID)
	if assignee == nil {
		return nil, NotFound(KindAssignee, c.AssigneeID)
	}
	var held *Error
	if ticket.AssigneeID == assignee.ID || ticket.AssigneeID != "" && !slices.Contains(statuses, ticket.Status) {
		held = Refuse(CodeAlreadyAssigned, "%s is already held by %q", ticket.Ref(), ticket.AssigneeID)
	}
	refusal = cmp.Or(
		staleUpdateID(assignee, c.UpdateID),
		staleVersion(ticket, c.Version),
		held,
		wrongStatus(ticket, verb, statuses...),
		c.unfit(tx, assignee, ticket),
	)
	if refusal != nil {
		return nil, refusal.about(ticket, assignee)
	}
	return ticket, nil
}

// unfit is the last of the conflicts: those that come of who the assignee is.
func (to To) unfit(tx *tx, assignee *Assignee, ticket *Ticket) *Error {
	var ineligible *Error
	if to.IfEligible {
		ineligible = tx.notEligible(assignee, ticket)
	}
	return cmp.Or(removed(assignee), ineligible, full(assignee, ticket))
}

// notEligible is the test of if_eligible.
func (tx *tx) notEligible(assignee *Assignee, ticket *Ticket) *Error {
	found := ticket.Requirement(tx.queue(ticket.QueueID), tx.now).obstacles(assignee, tx.now) & unqualified
	if found == 0 {
		return nil
	}
	refusal := Refuse(CodeNotEligible, "%s is not eligible for %s: %s", assignee.Ref(), ticket.Ref(), join(found.blockers(), ", "))
	refusal.BlockedBy = found.blockers()
	return refusal
}

func staleUpdateID(assignee *Assignee, sent *Int) *Error {
	if sent.Or(assignee.UpdateID) == assignee.UpdateID {
		return nil
	}
	return Refuse(CodeStaleUpdateID, "%s has changed: update_id is %d, not %d", assignee.Ref(), assignee.UpdateID, *sent)
}

func staleVersion(entity Entity, sent *Int) *Error {
	if sent.Or(entity.Revision()) == entity.Revision() {
		return nil
	}
	return Refuse(CodeStaleVersion, "%s has changed: version is %d, not %d", entity.Ref(), entity.Revision(), *sent)
}

func wrongStatus(ticket *Ticket, verb string, statuses ...TicketStatus) *Error {
	if slices.Contains(statuses, ticket.Status) {
		return nil
	}
	return Refuse(CodeInvalidState, "%s is %s, and %s needs the status %s", ticket.Ref(), ticket.Status, verb, join(statuses, " or "))
}

func removed(assignee *Assignee) *Error {
	if assignee.Status != AssigneeRemoved {
		return nil
	}
	return Refuse(CodeAssigneeRemoved, "%s has been removed", assignee.Ref())
}

func full(assignee *Assignee, ticket *Ticket) *Error {
	switch channel := ticket.Channel; {
	case !assignee.HasRoom(ticket.Weight):
		return Refuse(CodeAtCapacity, "%s has a load of %d and a capacity of %d, so no room for a ticket of weight %d",
			assignee.Ref(), assignee.Load, assignee.Capacity, ticket.Weight)
	case !assignee.hasChannelRoom(channel):
		return Refuse(CodeAtCapacity, "%s holds %d tickets of the channel %q, and their limit for it is %d",
			assignee.Ref(), assignee.ChannelLoads[channel], channel, assignee.ChannelLimits[channel])
	}
	return nil
}

func exists(entity Entity) *Error {
	return Refuse(CodeAlreadyExists, "%s already exists: choose another id", entity.Ref())
}

// notFoundFirst picks between a refusal about a command's target and one about
// something its body names: that either is missing comes before a conflict.
func notFoundFirst(target, named *Error) *Error {
	if target != nil && target.Code == CodeNotFound {
		return target
	}
	return cmp.Or(named, target)
}
