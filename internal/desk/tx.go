package desk

import "time"

// tx is one command's view of the desk. Its change methods are the only way
// that entities change, so loads, revisions and events can't drift apart.
type tx struct {
	state   State
	now     time.Time
	changed map[Ref]Entity
	events  []*Event
	heard   *Heartbeat
	// earlier counts the events that other commands have made at the same time.
	earlier int
	running
}

// running is the part of a tx that each command of an Atomic has for itself.
type running struct {
	verb string
	// source is the version that a PUT brings. Whichever event changes its entity stores it.
	source struct {
		of      Ref
		version *Int
	}
	answer struct {
		ticket, assignee, previous, queue, schedule ID
		created, outdated, settings                 bool
	}
}

type notLoaded Ref

func get[E Entity](tx *tx, kind Kind, id ID) (found E) {
	if id == "" {
		return found
	}
	entity, loaded := tx.lookUp(Ref{kind, id})
	if !loaded {
		panic(notLoaded{kind, id})
	}
	found, _ = entity.(E)
	return found
}

func (tx *tx) lookUp(ref Ref) (entity Entity, loaded bool) {
	if entity, changed := tx.changed[ref]; changed {
		return entity, true
	}
	return tx.state.Get(ref)
}

func (tx *tx) ticket(id ID) *Ticket     { return get[*Ticket](tx, KindTicket, id) }
func (tx *tx) assignee(id ID) *Assignee { return get[*Assignee](tx, KindAssignee, id) }
func (tx *tx) queue(id ID) *Queue       { return get[*Queue](tx, KindQueue, id) }

func (tx *tx) schedule(id ID) *Schedule { return get[*Schedule](tx, KindSchedule, id) }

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
		next.UpdateID, next.SourceVersion = was.UpdateID+1, was.SourceVersion
	}
	next.followDuty(was, tx.now)
	tx.stamp(next.Ref(), &next.SourceVersion)
	tx.emit(&Event{Type: what, Was: Entities{Assignee: was}, Entities: Entities{Assignee: &next}})
}

// changeQueue records next as the version after was, which may be nil.
func (tx *tx) changeQueue(what EventType, was *Queue, next Queue) {
	next.Version = 1
	if was != nil {
		next.Version, next.SourceVersion = was.Version+1, was.SourceVersion
	}
	tx.stamp(next.Ref(), &next.SourceVersion)
	tx.emit(&Event{Type: what, Was: Entities{Queue: was}, Entities: Entities{Queue: &next}})
}
