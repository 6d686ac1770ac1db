package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"

	"allot/tests/internal/model"
)

const (
	searchLimit = 30 * time.Second
	// routerLead allows for recorded_at being on Postgres's clock.
	routerLead = time.Second
)

// A step is an operation for porcupine. The model's state is the number of the
// cell's events that have happened, so a write has exactly one place, and the
// search is for where the refusals and strong reads fit. That is stricter than
// linearizability alone, as the order must be the log's, and far cheaper.
type step struct {
	command *Command
	read    *Read
	// events are what it wrote. With no command, that is one event of the router's.
	events []Logged
}

func checkLinearizable(r *record, f *model.Finding, limit time.Duration) {
	operations := r.operations()
	search := porcupine.Model{
		Init: func() any { return 0 },
		Step: func(state, input, _ any) (bool, any) {
			done, s := state.(int), input.(*step)
			return r.allows(done, s), done + len(s.events)
		},
		Hash: func(state any) uint64 { return uint64(state.(int)) }, //nolint:gosec // A count.
	}
	f.Checked += len(operations)
	switch porcupine.CheckOperationsTimeout(search, operations, limit) {
	case porcupine.Ok:
	case porcupine.Unknown:
		f.Say("the search in cell %s did not end within %v, so it has not passed", r.Cell, limit)
	case porcupine.Illegal:
		f.Say("no order of the operations in cell %s fits both the rules and real time%s", r.Cell, r.blame(operations))
	}
}

func (r *record) operations() (operations []porcupine.Operation) {
	origin := time.Now()
	add := func(s step, call, end time.Time) {
		// A nanosecond apart, the commands of a long batch are tried in their own order first.
		call = call.Add(min(time.Duration(len(operations)), end.Sub(call)))
		operations = append(operations, porcupine.Operation{Input: &s, Call: int64(call.Sub(origin)), Return: int64(end.Sub(origin))})
	}
	for _, command := range r.Commands {
		s := step{command: command, events: r.eventsOf(command)}
		// The log settles an unknown outcome: with no events it changed nothing, and nobody was told anything.
		if outcome := command.Outcome(); outcome != nil {
			add(s, command.began(), outcome.Return)
		} else if len(s.events) > 0 {
			add(s, command.began(), s.events[0].Seen)
		}
	}
	for i, read := range r.Reads {
		if read.Freshness.Strong && read.shows() {
			add(step{read: &r.Reads[i]}, read.Call, read.Return)
		}
	}
	for i, event := range r.Events {
		if event.Actor == model.RouterActor {
			add(step{events: r.Events[i : i+1]}, event.RecordedAt.Add(-routerLead), event.Seen)
		}
	}
	return operations
}

// allows reports whether a step could have come after exactly that many of the cell's events.
func (r *record) allows(done int, s *step) bool {
	if len(s.events) > 0 && (done >= len(r.Events) || r.Events[done].Sequence != s.events[0].Sequence) || done > len(r.Events) {
		return false
	}
	var now int64
	if done > 0 {
		now = r.Events[done-1].Sequence
	}
	switch {
	case s.read != nil:
		return s.read.First() == r.at(s.read.Target, now) && (!s.read.Held || slices.Equal(s.read.Items, r.held(s.read.Target, now)))
	case s.command != nil:
		return r.allowsCommand(done, now, s)
	}
	return r.allowsRouter(done)
}

// blame names an operation that fits nowhere in the log, if the fault is not only one of timing.
func (r *record) blame(operations []porcupine.Operation) string {
next:
	for _, operation := range operations {
		s := operation.Input.(*step)
		for done := range len(r.Events) + 1 {
			if r.allows(done, s) {
				continue next
			}
		}
		switch {
		case s.read != nil:
			return fmt.Sprintf("; a strong read showed %v", s.read.First())
		case s.command != nil:
			return fmt.Sprintf("; the rules never give what %s (%s of %s) got", s.command.Name, s.command.Verb, s.command.Target)
		}
		return fmt.Sprintf("; the router's event %d is not what the rules give", s.events[0].Sequence)
	}
	return ""
}
