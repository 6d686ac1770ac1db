package simulate

import (
	"maps"
	"math"
	"slices"
	"time"

	"allot/internal/desk"
	"allot/internal/report"
)

// periods is how many parts a span is cut into, for the plot.
const periods = 120

// Result is a run's figures, or those of what happened.
type Result struct {
	Queues    []QueueRow    `json:"queues"`
	Assignees []AssigneeRow `json:"assignees"`
	// Total is over all queues.
	Total QueueRow `json:"-"`
	// Warnings say why the desk can't drain. There are none if it can.
	Warnings []string `json:"warnings"`

	start, end time.Time
	timeline   []period
	// cutShort means that the run stopped at MaxUnclosed.
	cutShort bool
}

// QueueRow is the report's total for a queue.
type QueueRow struct {
	report.QueueRow
	// Waiting counts the tickets that were open or offered when the run ended. Their waits are in no figure.
	Waiting int64 `json:"waiting"`
}

// AssigneeRow is the report's total for an assignee.
type AssigneeRow struct {
	report.AssigneeRow
	// Occupancy is the mean load over the span, divided by the capacity at its start.
	Occupancy float64 `json:"occupancy"`
}

type period struct {
	// backlog is the mean number of open and offered tickets.
	backlog float64
	wait    *report.Seconds
}

// recorder feeds the reports' fold, and keeps what the reports lack. Different tickets' events may come in any order of time.
type recorder struct {
	start, end time.Time
	// Facts count from start until countUntil, in microseconds.
	countUntil int64
	within     int64
	// muted drops facts, while a run is put in the state that history was in.
	muted bool

	queues, assignees map[desk.ID]*report.Tally
	total             report.Tally
	waiting           map[desk.ID]int64
	capacities        map[desk.ID]int64
	// loads has the mean load of each assignee over the span.
	loads map[desk.ID]float64

	waits [periods]report.Tally
	// A change in the backlog adds a part to its own period, and a step to all later ones.
	parts, steps [periods]float64
}

// newRecorder counts what comes after the end too, if the desk is to drain.
func newRecorder(start, end time.Time, within int64, drain bool) *recorder {
	r := &recorder{
		start: start, end: end, countUntil: end.UnixMicro(), within: within, total: report.Tally{Within: within},
		queues: map[desk.ID]*report.Tally{}, assignees: map[desk.ID]*report.Tally{},
		waiting: map[desk.ID]int64{}, capacities: map[desk.ID]int64{}, loads: map[desk.ID]float64{},
	}
	if drain {
		r.countUntil = math.MaxInt64
	}
	return r
}

// record takes a ticket's event, and returns the ticket's progress after it.
func (r *recorder) record(event *desk.Event, at time.Time, progress *report.Progress) *report.Progress {
	r.weigh(event.Was.Ticket, at, -1)
	r.weigh(event.Ticket, at, 1)
	if move, matters := report.MoveOf(event); matters {
		return move.Apply(progress, r.add)
	}
	return progress
}

// through is how far through the span a time is, from 0.
func (r *recorder) through(micros int64) float64 {
	return max(0, float64(micros-r.start.UnixMicro())/float64(r.end.UnixMicro()-r.start.UnixMicro()))
}

// weigh adds a version of a ticket to the backlog and the loads from a time on, or with -1 takes it off.
func (r *recorder) weigh(t *desk.Ticket, at time.Time, sign int64) {
	if t == nil || at.UnixMicro() >= r.countUntil {
		return
	}
	through := r.through(at.UnixMicro())
	if t.AssigneeID != "" && through < 1 {
		r.loads[t.AssigneeID] += float64(sign*t.Weight) * (1 - through)
	}
	if t.Status == desk.TicketOpen || t.Status == desk.TicketOffered {
		r.waiting[t.QueueID] += sign
		if whole, part := math.Modf(through * periods); whole < periods {
			r.parts[int(whole)] += float64(sign) * (1 - part)
			r.steps[int(whole)] += float64(sign)
		}
	}
}

func (r *recorder) add(fact report.Fact) {
	if r.muted || fact.At < r.start.UnixMicro() || fact.At >= r.countUntil {
		return
	}
	if fact.AssigneeID != "" {
		r.tally(r.assignees, fact.AssigneeID).Add(fact)
		return
	}
	r.tally(r.queues, fact.QueueID).Add(fact)
	if r.total.Add(fact); fact.Measure == report.Waited {
		if i := int(r.through(fact.At) * periods); i < periods {
			r.waits[i].Add(fact)
		}
	}
}

func (r *recorder) tally(rows map[desk.ID]*report.Tally, id desk.ID) *report.Tally {
	row := rows[id]
	if row == nil {
		row = &report.Tally{Within: r.within}
		rows[id] = row
	}
	return row
}

func (r *recorder) timeline() []period {
	timeline, level := make([]period, periods), 0.0
	for i := range timeline {
		timeline[i] = period{max(0, level+r.parts[i]), r.waits[i].Figures().WaitSeconds}
		level += r.steps[i]
	}
	return timeline
}

// result is for a run that got as far as a time, which is the end unless it was cut short.
func (r *recorder) result(reached time.Time, held func(desk.ID) int64) *Result {
	result := &Result{start: r.start, end: r.end, timeline: r.timeline()}
	result.Total.Figures = r.total.Figures()
	for id, waiting := range r.waiting {
		if result.Total.Waiting += waiting; waiting > 0 {
			r.tally(r.queues, id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(r.queues)) {
		result.Queues = append(result.Queues, QueueRow{report.Row{ID: id, Start: r.start, Figures: r.queues[id].Figures()}.OfQueue(), r.waiting[id]})
	}
	for id := range r.capacities {
		r.tally(r.assignees, id)
	}
	through := r.through(reached.UnixMicro())
	result.timeline = result.timeline[:int(through*periods)]
	for _, id := range slices.Sorted(maps.Keys(r.assignees)) {
		row := AssigneeRow{AssigneeRow: report.Row{ID: id, Start: r.start, Figures: r.assignees[id].Figures()}.OfAssignee()}
		if capacity := r.capacities[id]; capacity > 0 && through > 0 {
			load := (r.loads[id] - float64(held(id))*(1-through)) / through
			row.Occupancy = math.Round(1e6*max(0, load)/float64(capacity)) / 1e6
		}
		result.Assignees = append(result.Assignees, row)
	}
	return result
}
