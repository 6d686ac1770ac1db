package desk

import (
	"cmp"
	"slices"
	"time"
)

// maxPasses bounds a ticket's memory of who gave it back. The oldest is forgotten first.
const maxPasses = 100

// Release makes a held ticket open again.
type Release struct {
	// Hands it to this queue.
	QueueID Patch[ID] `json:"queue_id" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	// Replace those that it requires.
	Skills Patch[[]ID] `json:"skills" validate:"optional" swaggertype:"array,string" extensions:"x-nullable"`
	OnTicket
}

func (*Release) verb() string   { return "release" }
func (c *Release) Needs() Needs { return c.OnTicket.Needs().and(KindQueue, c.QueueID.Value) }
func (c *Release) Check() error {
	return cmp.Or(checkSet("skills", &c.Skills.Value), c.OnTicket.Check())
}

func (c *Release) apply(tx *tx) *Error {
	ticket, refusal := c.from(tx, c.verb(), TicketAssigned, TicketOffered)
	if refusal = notFoundFirst(refusal, tx.requireQueues(c.QueueID.Value)); refusal != nil {
		return refusal
	}
	next := tx.released(ticket)
	c.QueueID.ApplyTo(&next.QueueID)
	c.Skills.ApplyTo(&next.Skills)
	tx.changeTicket(EventTicketReleased, ticket, next)
	return nil
}

// passed returns a copy that is open and remembers its holder, so that the router doesn't hand it straight back to them.
func (tx *tx) passed(ticket *Ticket) Ticket {
	next := ticket.moved(TicketOpen, "")
	passes := slices.DeleteFunc(slices.Clone(ticket.PassedBy), func(p Pass) bool { return p.AssigneeID == ticket.AssigneeID })
	passes = append(passes, Pass{ticket.AssigneeID, tx.now})
	next.PassedBy = passes[max(0, len(passes)-maxPasses):]
	return next
}

// released is passed for a release, which also keeps a reopen with if_eligible from returning the ticket to them.
func (tx *tx) released(ticket *Ticket) Ticket {
	next := tx.passed(ticket)
	next.GivenBack = next.GivenBack || ticket.AssigneeID == ticket.LastAssigneeID
	return next
}

func (tx *tx) release(ticket *Ticket) {
	tx.changeTicket(EventTicketReleased, ticket, tx.released(ticket))
}

// takeAway opens a ticket whose holder has gone. They didn't give it back, so nothing keeps it from them.
func (tx *tx) takeAway(ticket *Ticket) {
	tx.changeTicket(EventTicketReleased, ticket, ticket.moved(TicketOpen, ""))
}

// ReleaseHeld opens the tickets that an assignee holds.
type ReleaseHeld struct {
	// Only those of this queue.
	QueueID ID `json:"queue_id" validate:"optional"`
	OnAssignee
}

func (*ReleaseHeld) verb() string   { return "release_held" }
func (c *ReleaseHeld) Needs() Needs { return c.withHoldings().and(KindQueue, c.QueueID) }

func (c *ReleaseHeld) apply(tx *tx) *Error {
	_, refusal := c.find(tx)
	if refusal = notFoundFirst(refusal, tx.requireQueues(c.QueueID)); refusal != nil {
		return refusal
	}
	for _, ref := range tx.found(Ref{KindAssignee, c.AssigneeID}) {
		if ticket := tx.ticket(ref.ID); c.QueueID == "" || ticket.QueueID == c.QueueID {
			tx.release(ticket)
		}
	}
	return nil
}

// abandonedAt is when release_when_away takes a ticket from its holder.
func abandonedAt(ticket *Ticket, related Related) time.Time {
	queue, holder := related.Queue, related.Holder
	if queue == nil || holder == nil || holder.OnDuty() ||
		queue.ReleaseWhenAway != ReleaseAll && (queue.ReleaseWhenAway != ReleaseOffers || ticket.Status != TicketOffered) {
		return time.Time{}
	}
	return cmp.Or(holder.OffDutySince, &ticket.UpdatedAt).Add(queue.AwayGraceSeconds.Seconds())
}

func idleAt(ticket *Ticket, related Related) time.Time {
	if ticket.Status != TicketAssigned || related.Queue == nil || related.Queue.IdleReleaseSeconds == 0 {
		return time.Time{}
	}
	return ticket.touchedAt().Add(related.Queue.IdleReleaseSeconds.Seconds())
}

// Touch says that an assigned ticket is being worked on.
type Touch struct{ OnTicket }

func (*Touch) verb() string { return "touch" }

func (c *Touch) apply(tx *tx) *Error {
	ticket, refusal := c.from(tx, c.verb(), TicketAssigned)
	if refusal == nil {
		tx.changeTicket(EventTicketTouched, ticket, *ticket)
	}
	return refusal
}
