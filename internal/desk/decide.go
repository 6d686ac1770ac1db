package desk

import (
	"fmt"
	"time"
)

// Command is a request to change the desk. Its exported fields are its JSON body.
type Command interface {
	// Check refuses what no state could make right, and fills in defaults.
	// It runs once, before Decide.
	Check() error
	// Needs names what deciding will certainly read. The rest is found by
	// deciding: see Decision.Missing.
	Needs() Needs
	// verb is the events' `command`.
	verb() string
	note() Note
	apply(*tx) *Error
}

// Note is what any command may say about itself.
type Note struct {
	// Free text, kept in the events.
	Reason *string `json:"reason" validate:"optional" maxLength:"1000"`
	// When it happened, if not now.
	OccurredAt *Time `json:"occurred_at" validate:"optional" swaggertype:"string" format:"date-time"`
}

func (n Note) note() Note   { return n }
func (n Note) check() error { return CheckText("reason", n.Reason) }

// Needs is what must be loaded for a command.
type Needs struct {
	Refs []Ref
	// HeldBy asks for every ticket that this assignee holds.
	HeldBy ID
	// UsersOf asks what uses this queue or schedule. Finding nothing is a fact that no row
	// guards, so it must be read under the log's lock.
	UsersOf Ref
}

// Searches reports whether the command rests on more than rows named by id.
// Such a command is decided alone, as its neighbours could change what the search would find.
func (n Needs) Searches() bool { return n.HeldBy != "" || n.UsersOf.ID != "" }

func needs(kind Kind, ids ...ID) Needs { return Needs{}.and(kind, ids...) }

func (n Needs) and(kind Kind, ids ...ID) Needs {
	for _, id := range ids {
		if id != "" {
			n.Refs = append(n.Refs, Ref{kind, id})
		}
	}
	return n
}

// State is what the rules decide from.
type State interface {
	// Get returns the entity, or nil if it doesn't exist. Loaded is false if
	// that isn't known yet.
	Get(Ref) (entity Entity, loaded bool)
	// Found answers Needs.HeldBy and Needs.UsersOf.
	Found() []Ref
}

// Answer is the state that a command leaves.
type Answer struct {
	Entities
	// Created means that the command made the entity that it answers with.
	Created bool
}

// Decision is exactly one of a success, a refusal, and a request for more state.
type Decision struct {
	Answer Answer
	Events []*Event
	// Heard is a heartbeat to store. It is no event.
	Heard   *Heartbeat
	Refusal *Error
	// Missing must be loaded before the command is decided again.
	Missing *Ref
}

// Decide runs the rules. It leaves state as it is: the caller folds in the events.
func Decide(command Command, state State, now time.Time) (decision Decision) {
	tx := &tx{state: state, now: now, verb: command.verb()}
	defer func() {
		// Unwinding spares every lookup in the rules a "not loaded yet" branch,
		// and keeps a bug in one command from failing its batch.
		switch cause := recover().(type) {
		case nil:
		case notLoaded:
			decision = Decision{Missing: (*Ref)(&cause)}
		default:
			decision = Decision{Refusal: &Error{Code: CodeInternal, Detail: fmt.Sprintf("%s failed: %v", command.verb(), cause)}}
		}
	}()
	if refusal := command.apply(tx); refusal != nil {
		return Decision{Refusal: refusal}
	}
	note := command.note()
	for _, event := range tx.events {
		event.Command, event.Reason = command.verb(), note.Reason
		event.RecordedAt, event.OccurredAt = now, note.OccurredAt.Or(now)
	}
	answer := Answer{Created: tx.answer.created, Entities: Entities{
		Ticket:           tx.ticket(tx.answer.ticket),
		Assignee:         tx.assignee(tx.answer.assignee),
		PreviousAssignee: tx.assignee(tx.answer.previous),
		Queue:            tx.queue(tx.answer.queue),
		Schedule:         tx.schedule(tx.answer.schedule),
	}}
	if tx.answer.settings {
		answer.Settings = tx.settings()
	}
	return Decision{Events: tx.events, Heard: tx.heard, Answer: answer}
}
