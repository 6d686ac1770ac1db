package desk

import (
	"cmp"
	"slices"
)

// QueueFields are what a caller sets on a queue.
type QueueFields struct {
	Name     Patch[*string]  `json:"name" maxLength:"1000" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	Strategy Patch[Strategy] `json:"strategy" enums:"least_loaded,round_robin,rotation" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	// A pull queue's tickets go out only by /next or by name.
	Mode Patch[Mode] `json:"mode" enums:"push,pull" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	// Above 0, the router offers tickets instead of assigning them.
	OfferTimeoutSeconds Patch[*Int] `json:"offer_timeout_seconds" minimum:"0" validate:"optional" swaggertype:"integer" extensions:"x-nullable"`
	// Tickets overflow only while this and overflow_after_seconds are both set.
	OverflowQueueID      Patch[ID]   `json:"overflow_queue_id" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	OverflowAfterSeconds Patch[*Int] `json:"overflow_after_seconds" minimum:"0" validate:"optional" swaggertype:"integer" extensions:"x-nullable"`
	// For its tickets that have none.
	Steps Steps `json:"steps" validate:"optional" extensions:"x-nullable"`
	// Seconds to due_at by priority, counted in the hours of schedule_id.
	Targets    Targets   `json:"targets" validate:"optional" extensions:"x-nullable"`
	ScheduleID Patch[ID] `json:"schedule_id" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	// Whoever is given one of its tickets is routed no other of them for this long.
	PaceSeconds Patch[*Int] `json:"pace_seconds" minimum:"0" validate:"optional" swaggertype:"integer" extensions:"x-nullable"`
	// Whoever closes or parks an assigned ticket is routed nothing for this long.
	WrapUpSeconds Patch[*Int] `json:"wrap_up_seconds" minimum:"0" validate:"optional" swaggertype:"integer" extensions:"x-nullable"`
	// What is released once its holder has been off duty for away_grace_seconds.
	ReleaseWhenAway  Patch[AwayRule] `json:"release_when_away" enums:"none,offers,all" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	AwayGraceSeconds Patch[*Int]     `json:"away_grace_seconds" minimum:"0" validate:"optional" swaggertype:"integer" extensions:"x-nullable"`
	// Above 0, an assigned ticket with no command for this long is released.
	IdleReleaseSeconds Patch[*Int] `json:"idle_release_seconds" minimum:"0" validate:"optional" swaggertype:"integer" extensions:"x-nullable"`
	// Above 0, a ticket that has waited this long and lacks only room has a member keep room for it.
	HoldRoomAfterSeconds Patch[*Int] `json:"hold_room_after_seconds" minimum:"0" validate:"optional" swaggertype:"integer" extensions:"x-nullable"`
}

// namedQueues leaves out the queue itself, which may be yet to be created.
func (f *QueueFields) namedQueues(self ID) []ID {
	return slices.DeleteFunc(append(f.Steps.Queues(), f.OverflowQueueID.Value), func(id ID) bool { return id == self })
}

func (f *QueueFields) needs(id ID) Needs {
	return needs(KindQueue, id).and(KindQueue, f.namedQueues(id)...).and(KindSchedule, f.ScheduleID.Value)
}

func (f *QueueFields) checkFields() error {
	seconds := func(field string, n Patch[*Int]) error { return CheckRange(field, n.Value, 0, MaxSeconds) }
	return cmp.Or(
		CheckText("name", f.Name.Value), f.Steps.check(), f.Targets.check(),
		seconds("offer_timeout_seconds", f.OfferTimeoutSeconds), seconds("overflow_after_seconds", f.OverflowAfterSeconds),
		seconds("pace_seconds", f.PaceSeconds), seconds("wrap_up_seconds", f.WrapUpSeconds), seconds("away_grace_seconds", f.AwayGraceSeconds),
		seconds("idle_release_seconds", f.IdleReleaseSeconds), seconds("hold_room_after_seconds", f.HoldRoomAfterSeconds),
	)
}

// missing refuses a field that names something that doesn't exist.
func (f *QueueFields) missing(tx *tx, self ID) *Error {
	return cmp.Or(tx.requireQueues(f.namedQueues(self)...), tx.requireSchedule(f.ScheduleID.Value))
}

func (f *QueueFields) over(q Queue) Queue {
	f.Name.ApplyTo(&q.Name)
	f.Strategy.ApplyTo(&q.Strategy)
	f.Mode.ApplyTo(&q.Mode)
	applyNumber(f.OfferTimeoutSeconds, &q.OfferTimeoutSeconds, 0)
	f.OverflowQueueID.ApplyTo(&q.OverflowQueueID)
	f.OverflowAfterSeconds.ApplyTo(&q.OverflowAfterSeconds)
	f.Steps.applyTo(&q.Steps)
	Patch[Targets]{f.Targets != nil, f.Targets}.ApplyTo(&q.Targets)
	f.ScheduleID.ApplyTo(&q.ScheduleID)
	applyNumber(f.PaceSeconds, &q.PaceSeconds, 0)
	applyNumber(f.WrapUpSeconds, &q.WrapUpSeconds, 0)
	f.ReleaseWhenAway.ApplyTo(&q.ReleaseWhenAway)
	applyNumber(f.AwayGraceSeconds, &q.AwayGraceSeconds, 0)
	applyNumber(f.IdleReleaseSeconds, &q.IdleReleaseSeconds, 0)
	applyNumber(f.HoldRoomAfterSeconds, &q.HoldRoomAfterSeconds, 0)
	q.Strategy = cmp.Or(q.Strategy, LeastLoaded)
	return q
}

// CreateQueue adds a queue.
type CreateQueue struct {
	// Generated if omitted.
	ID ID `json:"id" validate:"optional"`
	QueueFields
	Note
}

func (*CreateQueue) verb() string   { return "create_queue" }
func (c *CreateQueue) Needs() Needs { return c.needs(c.ID) }

func (c *CreateQueue) Check() error {
	if c.ID == "" {
		c.ID = NewID()
	}
	return cmp.Or(c.checkFields(), c.check())
}

func (c *CreateQueue) apply(tx *tx) *Error {
	if refusal := c.missing(tx, c.ID); refusal != nil {
		return refusal
	}
	if queue := tx.liveQueue(c.ID); queue != nil {
		return exists(queue).aboutQueue(queue)
	}
	if refusal := tx.overflowCycle(c.ID, c.OverflowQueueID.Value); refusal != nil {
		return refusal
	}
	tx.answer.queue, tx.answer.created = c.ID, true
	tx.changeQueue(EventQueueCreated, tx.queue(c.ID), c.over(Queue{ID: c.ID}))
	return nil
}

// MaxOverflowChain bounds the walk that looks for a cycle.
const MaxOverflowChain = 32

// overflowCycle reads every queue down the chain, so each is guarded, and two
// commands can't close a cycle between them.
func (tx *tx) overflowCycle(from, to ID) *Error {
	for next, length := to, 0; next != ""; next, length = tx.queue(next).OverflowQueueID, length+1 {
		if next == from {
			return Refuse(CodeInvalidState, "overflow_queue_id %q would make a cycle back to queue %q", to, from)
		}
		if length == MaxOverflowChain {
			return Refuse(CodeInvalidState, "overflow_queue_id %q starts a chain of more than %d queues", to, MaxOverflowChain)
		}
	}
	return nil
}

// OnQueue is what every command on an existing queue has.
type OnQueue struct {
	QueueID ID `json:"-" swaggerignore:"true"`
	// If given, the command applies only to this version of the queue.
	Version *Int `json:"version" validate:"optional" swaggertype:"integer"`
	Note
}

// Target names the queue, which comes from the path.
func (c *OnQueue) Target(id ID) { c.QueueID = id }

func (c *OnQueue) Check() error {
	return cmp.Or(checkRevision("version", c.Version), c.check())
}

func (c *OnQueue) find(tx *tx) (*Queue, *Error) {
	queue := tx.liveQueue(c.QueueID)
	if queue == nil {
		return nil, NotFound(KindQueue, c.QueueID)
	}
	if refusal := staleVersion(queue, c.Version); refusal != nil {
		return nil, refusal.aboutQueue(queue)
	}
	tx.answer.queue = queue.ID
	return queue, nil
}

// UpdateQueue replaces the fields given. Null puts a field back to its default.
type UpdateQueue struct {
	QueueFields
	OnQueue
}

func (*UpdateQueue) verb() string   { return "update_queue" }
func (c *UpdateQueue) Needs() Needs { return c.needs(c.QueueID) }
func (c *UpdateQueue) Check() error { return cmp.Or(c.checkFields(), c.OnQueue.Check()) }

func (c *UpdateQueue) apply(tx *tx) *Error {
	was, refusal := c.find(tx)
	if refusal = notFoundFirst(refusal, c.missing(tx, c.QueueID)); refusal != nil {
		return refusal
	}
	if refusal := tx.overflowCycle(was.ID, c.OverflowQueueID.Value); refusal != nil {
		return refusal.aboutQueue(was)
	}
	if next := c.over(*was); Differences(was, &next) != nil {
		tx.changeQueue(EventQueueUpdated, was, next)
	}
	return nil
}

// DeleteQueue deletes a queue that has no members, no unclosed tickets and no
// queue that overflows into it. Its row stays, so that its version never restarts.
type DeleteQueue struct{ OnQueue }

func (*DeleteQueue) verb() string { return "delete_queue" }

func (c *DeleteQueue) Needs() Needs { return searchFor(Ref{KindQueue, c.QueueID}) }

func (c *DeleteQueue) apply(tx *tx) *Error {
	was, refusal := c.find(tx)
	if refusal != nil {
		return refusal
	}
	if refusal := tx.inUse(was); refusal != nil {
		return refusal.aboutQueue(was)
	}
	next := *was
	next.Deleted = true
	tx.changeQueue(EventQueueDeleted, was, next)
	return nil
}
