package desk

import (
	"cmp"
	"fmt"
	"time"
)

// changeTicket records next as the version after was, which may be nil, along
// with all that follows from it: loads, clocks and the state of an escalation.
func (tx *tx) changeTicket(what EventType, was *Ticket, next Ticket) *Event {
	var old Ticket
	if was != nil {
		old = *was
	}
	next.Version, next.UpdatedAt = old.Version+1, tx.now
	if next.Status == TicketAssigned {
		next.LastAssigneeID, next.GivenBack = next.AssigneeID, false
	}
	tx.setClocks(what, &old, &next)
	tx.stamp(next.Ref(), &next.SourceVersion)

	event := &Event{Type: what, Was: Entities{Ticket: was}, Entities: Entities{Ticket: &next}}
	switch from, to := old.AssigneeID, next.AssigneeID; {
	case from == to:
		if what == EventTicketAccepted && tx.assignee(to).MissedOffers > 0 {
			event.Was.Assignee, event.Assignee = tx.revise(to)
			event.Assignee.MissedOffers = 0
		}
	case to == "":
		event.Was.Assignee, event.Assignee = tx.takeFrom(from, what, &old)
	default:
		event.Was.Assignee, event.Assignee = tx.giveTo(to, &next)
		event.Was.PreviousAssignee, event.PreviousAssignee = tx.takeFrom(from, what, &old)
	}
	if next.ID == tx.answer.ticket && event.Assignee != nil {
		if tx.answer.assignee = event.Assignee.ID; event.PreviousAssignee != nil {
			tx.answer.previous = old.AssigneeID
		}
	}
	tx.emit(event)

	if was != nil && next.ReviewOf != "" && next.Status != old.Status {
		tx.followReview(&next)
	}
	return event
}

func (tx *tx) setClocks(what EventType, old, next *Ticket) {
	if next.Status != TicketOffered {
		next.OfferExpiresAt = nil
	}
	if next.Status != TicketParked {
		next.ParkedUntil = nil
	}
	// The wait goes on through offers, or a ticket that everyone ignores would never overflow.
	switch {
	case next.QueueID == "" || next.Status != TicketOpen && next.Status != TicketOffered:
		next.QueuedAt = nil
	case old.QueuedAt == nil || old.QueueID != next.QueueID:
		next.QueuedAt = new(tx.now)
	}
	// These events come of no work on the ticket, so it stays as idle as it was.
	if next.TouchedAt = nil; next.Status == TicketAssigned && (what == EventTicketOverdue || what == EventEscalationChanged || what == EventTicketErased) {
		next.TouchedAt = new(old.touchedAt())
	}
	if next.DueAt == nil && next.QueueID != "" && next.QueueID != old.QueueID {
		next.DueAt = tx.target(next)
	}
	if next.DueAt == nil || old.DueAt == nil || !next.DueAt.Equal(*old.DueAt) {
		next.Overdue = false
	}
}

func (t *Ticket) touchedAt() time.Time { return *cmp.Or(t.TouchedAt, &t.UpdatedAt) }

// revise returns an assignee, and a copy as their next version.
func (tx *tx) revise(id ID) (was, is *Assignee) {
	was = tx.assignee(id)
	next := *was
	next.UpdateID++
	return was, &next
}

func (tx *tx) giveTo(id ID, ticket *Ticket) (was, is *Assignee) {
	was, is = tx.revise(id)
	if refusal := full(was, ticket); refusal != nil {
		panic(fmt.Sprintf("Capacity: %v", refusal))
	}
	// One commit's turns share a time, so its events tell them apart.
	turn := tx.now.UnixNano() + int64(tx.earlier+len(tx.events))
	if returns(tx.verb) {
		turn = 0
	}
	is.count(ticket, 1)
	is.noteGiven(tx.queue(ticket.QueueID), tx.now, turn)
	return was, is
}

// takeFrom is given the ticket as it was while they held it.
func (tx *tx) takeFrom(id ID, what EventType, ticket *Ticket) (was, is *Assignee) {
	if id == "" {
		return nil, nil
	}
	was, is = tx.revise(id)
	is.count(ticket, -1)
	switch {
	case what == EventTicketDeclined:
		is.MissedOffers = 0
	case what == EventOfferExpired && tx.settings().AwayAfterMissedOffers != nil:
		is.MissedOffers++
	case (what == EventTicketClosed || what == EventTicketParked) && ticket.Status == TicketAssigned:
		if queue := tx.queue(ticket.QueueID); queue != nil && queue.WrapUpSeconds > 0 {
			is.WrapUpUntil = new(latest(tx.now.Add(queue.WrapUpSeconds.Seconds()), timeOf(is.WrapUpUntil)))
		}
	}
	return was, is
}
