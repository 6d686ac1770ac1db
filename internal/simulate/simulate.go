package simulate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"allot/internal/desk"
)

// Simulation is one question. Only Progress may be called while it runs.
type Simulation struct {
	Scenario *Scenario
	// Node, if set, has the history from From to To that the scenario changes.
	Node     Node
	From, To time.Time
	// Staff, if set, is the assignee of whom the fewest copies that reach the service level Goal are wanted.
	Staff desk.ID
	Goal  float64
	// Observe, if set, is shown every event of every run.
	Observe func(*desk.Event)

	history *history
	// done of total is how far the present run, or the reading of history, has come.
	done, total atomic.Int64
}

// Answer has the scenario's own figures at its top.
type Answer struct {
	*Result `json:",inline"`
	// Staff is the fewest copies that reach the goal. The figures are with that many.
	Staff *int64 `json:"staff,omitzero"`
	// Happened, Unchanged and Assumes come with history.
	Happened  *Result `json:"happened,omitzero"`
	Unchanged *Result `json:"unchanged,omitzero"`
	Assumes   string  `json:"assumes,omitzero"`
}

const assumptions = "A ticket takes as long as it did, whoever holds it and whatever their load, and customers come and reply as they did.\n" +
	"One that was given by name goes to the same person, as late as it did or once they have room."

// Progress is that of the present run. A question may take several.
func (s *Simulation) Progress() (done, total int64) { return s.done.Load(), s.total.Load() }

// Run answers the question. The same scenario and history always give the same answer.
func (s *Simulation) Run(ctx context.Context) (answer Answer, err error) {
	if s.Staff != "" && (s.Goal <= 0 || s.Goal > 1 || math.IsNaN(s.Goal)) {
		return answer, fmt.Errorf("--goal must be above 0 and at most 1, such as 0.8, not %v", s.Goal)
	}
	if s.Node != nil {
		if file := s.Scenario.file; file.Hours != nil || file.Start != nil {
			return answer, errors.New("hours and start don't go with --from and --to, which give the span")
		}
		if s.history, err = s.readHistory(ctx); err != nil {
			return answer, err
		}
	}
	if s.Staff != "" {
		answer.Result, answer.Staff, err = s.staff(ctx)
	} else {
		answer.Result, _, err = s.run(ctx, s.Scenario, staffCount{})
	}
	if err != nil || s.Node == nil {
		return answer, err
	}
	answer.Happened, answer.Assumes = s.history.happened, assumptions
	unchanged := &Scenario{decode: s.Scenario.decode, file: scenarioFile{Seed: s.Scenario.file.Seed, WithinSeconds: s.Scenario.file.WithinSeconds}}
	answer.Unchanged, _, err = s.run(ctx, unchanged, staffCount{})
	return answer, err
}

func (s *Simulation) prepare(scenario *Scenario, staff staffCount) (w *world, err error) {
	start, end, past := s.From, s.To, s.history
	if past == nil {
		if start, end, err = scenario.span(); err != nil {
			return nil, err
		}
		past = new(history)
	}
	w = newWorld(start, end, newRecorder(start, end, scenario.Within(), s.history == nil))
	w.observe, w.habits, w.answers = s.Observe, scenario.file.People.over(past.habits), stream(scenario.file.Seed, "answers")
	if err := w.setUp(scenario, past.desk, staff); err != nil {
		return nil, err
	}
	if staff.id != "" && w.staffed == nil {
		return nil, fmt.Errorf("--staff %q is the id of no assignee", staff.id)
	}
	w.replay(past)
	return w, w.generate(scenario)
}

// run also returns the queues of the assignee who is being staffed.
func (s *Simulation) run(ctx context.Context, scenario *Scenario, staff staffCount) (_ *Result, staffedQueues []desk.ID, _ error) {
	w, err := s.prepare(scenario, staff)
	if err != nil {
		return nil, nil, err
	}
	if w.staffed != nil {
		staffedQueues = w.staffed.Queues.Value
	}
	s.done.Store(0)
	s.total.Store(w.end.Sub(w.start).Milliseconds())
	tell := func() { s.done.Store(min(w.now.Sub(w.start).Milliseconds(), s.total.Load())) }
	warnings, limit := w.overloads(scenario.arrivals), MaxUnclosed
	if s.history != nil {
		limit += len(s.history.tickets)
	}
	full := func() bool { return len(w.tickets) >= limit }
	if err := w.runUntil(ctx, w.end, full, tell); err != nil {
		return nil, nil, err
	}
	reached, cutShort := w.end, full()
	switch {
	case cutShort:
		reached = w.now
		warnings = append(warnings, fmt.Sprintf("The desk can never drain, so the run stopped after %.1f hours, with %d tickets unclosed. %s",
			w.now.Sub(w.start).Hours(), len(w.tickets), w.reasons()))
	case growing(w.recorder.timeline()) && len(warnings) == 0:
		warnings = append(warnings, "The backlog grew from start to end: at this rate the desk can never drain. "+w.reasons())
	}
	if !cutShort && s.history == nil {
		w.lastClosed = w.sequence
		over := func() bool { return len(w.tickets) == 0 || w.sequence-w.lastClosed > maxFruitless }
		if err := w.runUntil(ctx, w.end.Add(maxDrain), over, tell); err != nil {
			return nil, nil, err
		}
		if len(w.tickets) > 0 {
			warnings = append(warnings, fmt.Sprintf("The desk can never drain: %d tickets stay unclosed after the last arrival. %s", len(w.tickets), w.reasons()))
		}
	}
	result := w.recorder.result(reached, func(id desk.ID) int64 { return w.people[id].Load })
	result.Warnings, result.cutShort = warnings, cutShort
	return result, staffedQueues, nil
}

type staffCount struct {
	id     desk.ID
	copies int64
}

// staff doubles the copies until they are enough, and then bisects. It takes more copies to serve no worse.
func (s *Simulation) staff(ctx context.Context) (best *Result, fewest *int64, _ error) {
	// tooFew is the most that are known to fall short.
	for tooFew, copies := int64(-1), int64(1); fewest == nil || *fewest > tooFew+1; {
		result, queues, err := s.run(ctx, s.Scenario, staffCount{s.Staff, copies})
		if err != nil {
			return nil, nil, err
		}
		level := result.serviceLevel(queues)
		if level >= s.Goal && !result.cutShort {
			best, fewest = result, new(copies)
		} else if tooFew = copies; copies == MaxCopies {
			failure := fmt.Errorf("no number of copies of %q reaches a service level of %v: %d reach %.3f", s.Staff, s.Goal, copies, level)
			for _, warning := range result.Warnings {
				failure = fmt.Errorf("%w\n%s", failure, warning)
			}
			return nil, nil, failure
		}
		if copies = min(2*copies, MaxCopies); fewest != nil {
			copies = (tooFew + *fewest) / 2
		}
	}
	return best, fewest, nil
}

// serviceLevel is over some queues, or all if none is named. A ticket that is left waiting counts as late.
func (r *Result) serviceLevel(queues []desk.ID) float64 {
	var prompt, all float64
	for _, row := range r.Queues {
		if len(queues) > 0 && !slices.Contains(queues, row.QueueID) {
			continue
		}
		if all += float64(row.Assigned + row.Waiting); row.ServiceLevel != nil {
			prompt += *row.ServiceLevel * float64(row.Assigned)
		}
	}
	if all == 0 {
		return 0
	}
	return prompt / all
}
