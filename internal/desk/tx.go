package desk

import (
	"fmt"
	"time"
)

// tx is one command's view of the desk. Its change methods are the only way
// that entities change, so loads, revisions and events can't drift apart.
type tx struct {
	state   State
	now     time.Time
	changed map[Ref]Entity
	events  []*Event
	answer  struct {
		ticket, assignee, previous, queue ID
		created                           bool
	}
}

type notLoaded Ref

func get[E Entity](tx *tx, kind Kind, id ID) (found E) {
	if id == "" {
		return found
	}
	ref := Ref{kind, id}
	entity, ok := tx.changed[ref]
	if !ok {
		if entity, ok = tx.state.Get(ref); !ok {
			panic(notLoaded(ref))
		}
	}
	found, _ = entity.(E)
	return found
}

func (tx *tx) ticket(id ID) *Ticket     { return get[*Ticket](tx, KindTicket, id) }
func (tx *tx) assignee(id ID) *Assignee { return get[*Assignee](tx, KindAssignee, id) }
func (tx *tx) queue(id ID) *Queue       { return get[*Queue](tx, KindQueue, id) }

// liveQueue returns nil for a deleted queue too.
func (tx *tx) liveQueue(id ID) *Queue {
	if queue := tx.queue(id); queue != nil && !queue.Deleted {
		return queue
	}
	return nil
}

func (tx *tx) requireQueues(ids ...ID) *Error {
	for _, id := range ids {
		if id != "" && tx.liveQueue(id) == nil {
			return NotFound(KindQueue, id)
		}
	}
	return nil
}

func (tx *tx) after(seconds int64) time.Time {
	return tx.now.Add(time.Duration(seconds) * time.Second)
}

func (tx *tx) emit(event *Event) {
	if tx.changed == nil {
		tx.changed = make(map[Ref]Entity)
	}
	for _, change := range event.Changes() {
		tx.changed[change.Is.Ref()] = change.Is
	}
	tx.events = append(tx.events, event)
}

// changeAssignee records next as the version after was, which may be nil.
func (tx *tx) changeAssignee(what EventType, was *Assignee, next Assignee) {
	if was != nil {
		next.UpdateID = was.UpdateID + 1
	}
	tx.emit(&Event{Type: what, Was: Entities{Assignee: was}, Entities: Entities{Assignee: &next}})
}

// changeQueue records next as the version after was, which may be nil.
func (tx *tx) changeQueue(what EventType, was *Queue, next Queue) {
	next.Version = 1
	if was != nil {
		next.Version = was.Version + 1
	}
	tx.emit(&Event{Type: what, Was: Entities{Queue: was}, Entities: Entities{Queue: &next}})
}

// changeTicket records next as the version after was, which may be nil, along
// with all that follows from it: loads, clocks and the state of an escalation.
func (tx *tx) changeTicket(what EventType, was *Ticket, next Ticket) *Ticket {
	var old Ticket
	if was != nil {
		old = *was
	}
	next.Version, next.UpdatedAt = old.Version+1, tx.now
	if next.Status == TicketAssigned {
		next.LastAssigneeID = next.AssigneeID
	}
	if next.Status != TicketOffered {
		next.OfferExpiresAt = nil
	}
	// The wait goes on through offers, or a ticket that everyone ignores would never overflow.
	switch {
	case next.QueueID == "" || next.Status != TicketOpen && next.Status != TicketOffered:
		next.QueuedAt = nil
	case old.QueuedAt == nil || old.QueueID != next.QueueID:
		next.QueuedAt = new(tx.now)
	}

	event := &Event{Type: what, Was: Entities{Ticket: was}, Entities: Entities{Ticket: &next}}
	if from, to := old.AssigneeID, next.AssigneeID; from != to {
		if to == "" {
			event.Was.Assignee, event.Assignee = tx.addLoad(from, -next.Weight)
		} else {
			event.Was.Assignee, event.Assignee = tx.addLoad(to, next.Weight)
			event.Was.PreviousAssignee, event.PreviousAssignee = tx.addLoad(from, -next.Weight)
		}
		if next.ID == tx.answer.ticket {
			tx.answer.assignee = event.Assignee.ID
			if event.PreviousAssignee != nil {
				tx.answer.previous = from
			}
		}
	}
	tx.emit(event)
	if was != nil && next.ReviewOf != "" && next.Status != old.Status {
		tx.followReview(&next)
	}
	return &next
}

func (tx *tx) addLoad(id ID, weight int64) (was, is *Assignee) {
	if id == "" {
		return nil, nil
	}
	was = tx.assignee(id)
	if weight > 0 && !was.HasRoom(weight) {
		panic(fmt.Sprintf("Capacity: %s has no room", was.Ref()))
	}
	next := *was
	next.Load += weight
	next.UpdateID++
	return was, &next
}

// moved returns a copy of the ticket in another status and other hands.
func (t *Ticket) moved(status TicketStatus, holder ID) Ticket {
	next := *t
	next.Status, next.AssigneeID = status, holder
	return next
}
