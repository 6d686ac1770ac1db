package desk

import "cmp"

// CreateQueue adds a queue.
type CreateQueue struct {
	// Generated if omitted.
	ID       ID       `json:"id" validate:"optional"`
	Name     *string  `json:"name" validate:"optional" maxLength:"1000"`
	Strategy Strategy `json:"strategy" validate:"optional"`
	// Above 0, the router offers tickets instead of assigning them.
	OfferTimeoutSeconds *Int `json:"offer_timeout_seconds" validate:"optional" swaggertype:"integer" minimum:"0" default:"0"`
	// Tickets overflow only while this and overflow_after_seconds are both set.
	OverflowQueueID      ID   `json:"overflow_queue_id" validate:"optional"`
	OverflowAfterSeconds *Int `json:"overflow_after_seconds" validate:"optional" swaggertype:"integer" minimum:"0"`
	Note
}

func (*CreateQueue) verb() string   { return "create_queue" }
func (c *CreateQueue) Needs() Needs { return needs(KindQueue, c.ID, c.OverflowQueueID) }

func (c *CreateQueue) Check() error {
	if c.ID == "" {
		c.ID = NewID()
	}
	return cmp.Or(checkQueue(c.Name, &c.Strategy, c.OfferTimeoutSeconds, c.OverflowAfterSeconds), c.check())
}

func checkQueue(name *string, strategy *Strategy, offerTimeout, overflowAfter *Int) error {
	*strategy = cmp.Or(*strategy, LeastLoaded)
	return cmp.Or(
		CheckText("name", name),
		CheckRange("offer_timeout_seconds", offerTimeout, 0, MaxSeconds),
		CheckRange("overflow_after_seconds", overflowAfter, 0, MaxSeconds),
	)
}

func (c *CreateQueue) apply(tx *tx) *Error {
	if c.OverflowQueueID != c.ID {
		if refusal := tx.requireQueues(c.OverflowQueueID); refusal != nil {
			return refusal
		}
	}
	if queue := tx.liveQueue(c.ID); queue != nil {
		return exists(queue).aboutQueue(queue)
	}
	if refusal := tx.overflowCycle(c.ID, c.OverflowQueueID); refusal != nil {
		return refusal
	}
	tx.answer.queue, tx.answer.created = c.ID, true
	tx.changeQueue(EventQueueCreated, tx.queue(c.ID), Queue{
		ID: c.ID, Name: c.Name, Strategy: c.Strategy, OfferTimeoutSeconds: c.OfferTimeoutSeconds.Or(0),
		OverflowQueueID: c.OverflowQueueID, OverflowAfterSeconds: (*int64)(c.OverflowAfterSeconds),
	})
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
	Name                 Patch[*string]  `json:"name" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	Strategy             Patch[Strategy] `json:"strategy" validate:"optional" swaggertype:"string" enums:"least_loaded,round_robin" extensions:"x-nullable"`
	OfferTimeoutSeconds  Patch[*Int]     `json:"offer_timeout_seconds" validate:"optional" swaggertype:"integer" extensions:"x-nullable"`
	OverflowQueueID      Patch[ID]       `json:"overflow_queue_id" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	OverflowAfterSeconds Patch[*Int]     `json:"overflow_after_seconds" validate:"optional" swaggertype:"integer" extensions:"x-nullable"`
	OnQueue
}

func (*UpdateQueue) verb() string   { return "update_queue" }
func (c *UpdateQueue) Needs() Needs { return needs(KindQueue, c.QueueID, c.OverflowQueueID.Value) }

func (c *UpdateQueue) Check() error {
	return cmp.Or(
		checkQueue(c.Name.Value, &c.Strategy.Value, c.OfferTimeoutSeconds.Value, c.OverflowAfterSeconds.Value),
		c.OnQueue.Check(),
	)
}

func (c *UpdateQueue) apply(tx *tx) *Error {
	was, refusal := c.find(tx)
	if refusal = notFoundFirst(refusal, tx.requireQueues(c.OverflowQueueID.Value)); refusal != nil {
		return refusal
	}
	if refusal := tx.overflowCycle(was.ID, c.OverflowQueueID.Value); refusal != nil {
		return refusal.aboutQueue(was)
	}
	next := *was
	c.Name.ApplyTo(&next.Name)
	c.Strategy.ApplyTo(&next.Strategy)
	c.OverflowQueueID.ApplyTo(&next.OverflowQueueID)
	if c.OfferTimeoutSeconds.Given {
		next.OfferTimeoutSeconds = c.OfferTimeoutSeconds.Value.Or(0)
	}
	if c.OverflowAfterSeconds.Given {
		next.OverflowAfterSeconds = (*int64)(c.OverflowAfterSeconds.Value)
	}
	if Differences(was, &next) != nil {
		tx.changeQueue(EventQueueUpdated, was, next)
	}
	return nil
}

// DeleteQueue deletes a queue that has no members, no unclosed tickets and no
// queue that overflows into it. Its row stays, so that its version never restarts.
type DeleteQueue struct{ OnQueue }

func (*DeleteQueue) verb() string { return "delete_queue" }

func (c *DeleteQueue) Needs() Needs {
	return Needs{Refs: []Ref{{KindQueue, c.QueueID}}, UsersOf: c.QueueID}
}

func (c *DeleteQueue) apply(tx *tx) *Error {
	was, refusal := c.find(tx)
	if refusal != nil {
		return refusal
	}
	if users := tx.state.Found(); len(users) > 0 {
		return Refuse(CodeInvalidState, "%s is in use, by %s for one", was.Ref(), users[0]).aboutQueue(was)
	}
	next := *was
	next.Deleted = true
	tx.changeQueue(EventQueueDeleted, was, next)
	return nil
}
