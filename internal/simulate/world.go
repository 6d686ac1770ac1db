package simulate

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"allot/internal/desk"
	"allot/internal/planner"
)

const (
	// MaxUnclosed bounds a run's memory: it stops once this many generated tickets are unclosed.
	MaxUnclosed = 100_000
	// maxDrain is how long the desk has, after the last arrival, to close the rest. It is beyond any one timed rule.
	maxDrain = 400 * 24 * time.Hour
	// maxFruitless is how many events in a row may pass, after the last arrival, with no ticket closed.
	maxFruitless = 500_000

	maxPerPlan     = 256
	stepsPerReport = 1024
)

// world is one run: a desk in memory, its router, and the people at it.
type world struct {
	start, end, now time.Time
	agenda          agenda
	board           *planner.Board
	recorder        *recorder
	observe         func(*desk.Event)

	entities map[desk.Ref]desk.Entity
	tickets  map[desk.ID]*ticket
	people   map[desk.ID]*person
	queueIDs []desk.ID
	// staffed is the assignee whose copies are being searched for.
	staffed *desk.CreateAssignee

	// sequence counts all events, and atOnce those of this instant.
	sequence, lastClosed int64
	atOnce               int
	// failure is a refusal that only a bug explains. It ends the run.
	failure error

	habits  habits
	answers *rand.Rand
	// byTurn starts with whoever pulled a ticket longest ago.
	byTurn []*person
	// freed have changed while tickets wait for them by name.
	freed []*person
	// waiting counts the open tickets of each queue that has some.
	waiting map[desk.ID]int
	// handedOut has the pull queues from which, in history, nobody pulled.
	handedOut map[desk.ID]bool
}

func newWorld(start, end time.Time, recorder *recorder) *world {
	return &world{
		start: start, end: end, now: start, board: planner.NewBoard(start, false), recorder: recorder,
		entities: map[desk.Ref]desk.Entity{}, tickets: map[desk.ID]*ticket{}, people: map[desk.ID]*person{}, waiting: map[desk.ID]int{},
	}
}

// Get implements desk.State.
func (w *world) Get(ref desk.Ref) (desk.Entity, bool) {
	switch ref.Kind {
	case desk.KindTicket:
		if t := w.tickets[ref.ID]; t != nil && t.Ticket != nil {
			return t.Ticket, true
		}
	case desk.KindAssignee:
		if p := w.people[ref.ID]; p != nil {
			return p.Assignee, true
		}
	default:
		return w.entities[ref], true
	}
	return nil, true
}

// Found implements desk.State. No simulated command searches.
func (*world) Found(desk.Ref) []desk.Ref { return nil }

// queue returns nil for none.
func (w *world) queue(id desk.ID) *desk.Queue {
	queue, _ := w.entities[desk.Ref{Kind: desk.KindQueue, ID: id}].(*desk.Queue)
	return queue
}

// try is the whole write path.
func (w *world) try(command desk.Command) *desk.Error {
	decision := desk.Decide(command, w, w.now, w.atOnce)
	for _, event := range decision.Events {
		w.sequence, w.atOnce = w.sequence+1, w.atOnce+1
		event.Sequence = w.sequence
		w.apply(event)
	}
	return decision.Refusal
}

// do is for a command that the rules have no reason to refuse.
func (w *world) do(command desk.Command) {
	if refusal := w.try(command); refusal != nil {
		w.failure = cmp.Or(w.failure, fmt.Errorf("the simulator's %T was refused at %s: %w", command, w.now.Format(time.RFC3339), refusal))
	}
}

func (w *world) apply(event *desk.Event) {
	w.board.Apply(event)
	if w.observe != nil {
		w.observe(event)
	}
	if event.Ticket == nil && event.Assignee == nil {
		for _, change := range event.Changes() {
			w.entities[change.Is.Ref()] = change.Is
		}
		return
	}
	w.assigneeChanged(event, event.Assignee)
	w.assigneeChanged(event, event.PreviousAssignee)
	if event.Ticket != nil {
		w.ticketChanged(event)
	}
}

// settle does what the router and the people would, until nothing more can be done at this instant.
func (w *world) settle() {
	for w.failure == nil {
		w.handOver()
		plan := w.board.Plan(w.now, maxPerPlan)
		if len(plan.Proposals)+len(plan.Due) == 0 {
			if !w.pull() {
				return
			}
			continue
		}
		if before := w.sequence; len(plan.Proposals) > 0 {
			// The board is never behind here, so every proposal holds.
			if w.do(&desk.Route{Proposals: plan.Proposals}); w.sequence-before < int64(len(plan.Proposals)) {
				w.failure = cmp.Or(w.failure, fmt.Errorf("the rules refused a plan at %s", w.now.Format(time.RFC3339)))
			}
		}
		if len(plan.Due) > 0 {
			w.do(&desk.Wake{Refs: plan.Due})
		}
	}
}

// runUntil lets time pass up to, but not including, a time. It ends early, with the clock where it is, once stop says so.
func (w *world) runUntil(ctx context.Context, until time.Time, stop func() bool, tell func()) error {
	for steps := 0; w.failure == nil; steps++ {
		for act := w.agenda.take(w.now); act != nil; act = w.agenda.take(w.now) {
			act()
		}
		if w.settle(); stop() {
			break
		}
		next := desk.Earliest(w.agenda.next(), w.board.NextPlanAt())
		if next.IsZero() || !next.Before(until) {
			break
		}
		if next.After(w.now) {
			w.now, w.atOnce = next, 0
		}
		if steps%stepsPerReport == 0 {
			if tell(); ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	return w.failure
}
