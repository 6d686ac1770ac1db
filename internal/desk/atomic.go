package desk

import "slices"

// MaxAtomicSearches bounds the commands of an Atomic that each need a query of their own, under the log's lock.
const MaxAtomicSearches = 100

// Atomic is checked commands that apply in order, all or none.
type Atomic struct {
	Commands []Command
	Note
}

// Part is the answer to one command of an Atomic.
type Part struct {
	Entities
	Created  bool `json:"created"`
	Outdated bool `json:"outdated"`
	// Later counts the events of the commands after it.
	Later int64 `json:"later"`
}

// Answer returns the part as its command would have answered alone.
func (p Part) Answer() Answer {
	return Answer{Entities: p.Entities, Created: p.Created, Outdated: p.Outdated}
}

func (*Atomic) verb() string { return "batch" }

// apply is never reached, as each command's events are its own: see run.
func (*Atomic) apply(*tx) *Error { return Refuse(CodeInternal, "a batch is no command of its own") }

func (c *Atomic) Check() error {
	if len(c.Needs().Searches) > MaxAtomicSearches {
		return Invalid("an atomic batch may remove, release or delete at most %d assignees and queues", MaxAtomicSearches)
	}
	return nil
}

func (c *Atomic) Needs() (all Needs) {
	for _, command := range c.Commands {
		n := command.Needs()
		all.Refs = append(all.Refs, n.Refs...)
		for _, search := range n.Searches {
			if !slices.Contains(all.Searches, search) {
				all.Searches = append(all.Searches, search)
			}
		}
	}
	return all
}

func (c *Atomic) run(tx *tx) (Answer, *Error) {
	parts := make([]Part, len(c.Commands))
	for i, command := range c.Commands {
		answer, refusal := tx.run(command)
		if refusal != nil {
			return Answer{}, refusal.At(i)
		}
		parts[i] = Part{answer.Entities, answer.Created, answer.Outdated, -int64(len(tx.events))}
	}
	for i := range parts {
		parts[i].Later += int64(len(tx.events))
	}
	return Answer{Parts: parts}, nil
}

// At returns the refusal as that of a whole atomic batch. It has no entities, as they may show changes that were never committed.
func (e *Error) At(index int) *Error {
	return &Error{Code: e.Code, Detail: e.Detail, Resource: e.Resource, BlockedBy: e.BlockedBy, Index: new(int64(index))}
}
