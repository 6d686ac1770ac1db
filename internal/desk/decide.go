package desk

import (
	"fmt"
	"slices"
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
	// Searches each ask for the tickets that an assignee holds, or for some of what uses a queue or a schedule.
	// A command that has one is decided alone, as its neighbours could change what it would find.
	Searches []Ref
}

// Locks reports whether the command must be decided under the log's lock, as no row guards the fact that nothing
// uses a queue. One assignee's holdings need no lock: every change to them raises that assignee's update_id.
func (n Needs) Locks() bool {
	return len(n.Searches) > 1 || len(n.Searches) == 1 && n.Searches[0].Kind != KindAssignee
}

// Holdings reports whether the command loads all that someone holds.
func (n Needs) Holdings() bool {
	return slices.ContainsFunc(n.Searches, func(ref Ref) bool { return ref.Kind == KindAssignee })
}

func searchFor(ref Ref) Needs { return Needs{Refs: []Ref{ref}, Searches: []Ref{ref}} }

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
	// Found answers one of Needs.Searches. It may name too much, among what is loaded.
	Found(search Ref) []Ref
}

// Answer is the state that a command leaves.
type Answer struct {
	Entities
	// Created means that the command made the entity that it answers with.
	Created bool
	// Outdated means that a PUT was no newer than what is stored, and did nothing.
	Outdated bool
	// Parts are an Atomic's answers.
	Parts []Part
}

// Removed appends the assignees whom the command may have removed.
func (a Answer) Removed(ids []ID) []ID {
	for _, part := range a.Parts {
		ids = part.Answer().Removed(ids)
	}
	if a.Assignee != nil && a.Assignee.Status == AssigneeRemoved {
		ids = append(ids, a.Assignee.ID)
	}
	return ids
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
// Earlier counts the events that have already been decided with the same now.
func Decide(command Command, state State, now time.Time, earlier int) (decision Decision) {
	tx := &tx{state: state, now: now, earlier: earlier}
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
	answer, refusal := tx.run(command)
	if refusal != nil {
		return Decision{Refusal: refusal}
	}
	return Decision{Events: tx.events, Heard: tx.heard, Answer: answer}
}

// run applies a command on top of those that the tx has run.
func (tx *tx) run(command Command) (Answer, *Error) {
	if all, ok := command.(*Atomic); ok {
		return all.run(tx)
	}
	first := len(tx.events)
	tx.running = running{verb: command.verb()}
	if refusal := command.apply(tx); refusal != nil {
		return Answer{}, refusal
	}
	note := command.note()
	for _, event := range tx.events[first:] {
		event.Command, event.Reason = command.verb(), note.Reason
		event.RecordedAt, event.OccurredAt = tx.now, note.OccurredAt.Or(tx.now)
	}
	answer := Answer{Created: tx.answer.created, Outdated: tx.answer.outdated, Entities: Entities{
		Ticket:           tx.ticket(tx.answer.ticket),
		Assignee:         tx.assignee(tx.answer.assignee),
		PreviousAssignee: tx.assignee(tx.answer.previous),
		Queue:            tx.queue(tx.answer.queue),
		Schedule:         tx.schedule(tx.answer.schedule),
	}}
	if tx.answer.settings {
		answer.Settings = tx.settings()
	}
	return answer, nil
}
