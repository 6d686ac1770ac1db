package judge

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"allot/tests/internal/model"
)

// checkOnTime finds the deadlines that acted early, twice or never, and returns how late each was.
// Acting ends a deadline, so a second event of it finds none.
func checkOnTime(r *record, f *model.Finding) (delays []delay) {
	// set says since when each deadline has stood. One may be in the past from the start.
	set := map[model.Deadline]time.Time{}
	for i, event := range r.folded {
		var acted model.Deadline
		if timers := event.Timers(); timers != nil {
			acted = r.checkAction(f, event, timers, r.desks[i].Deadlines())
		}
		standing := r.desks[i+1].Deadlines()
		maps.DeleteFunc(set, func(deadline model.Deadline, since time.Time) bool {
			if slices.Contains(standing, deadline) {
				return false
			}
			// One that something else ended tells nothing, unless it was late by then.
			if late := r.delayOf(deadline, since, event.RecordedAt); deadline == acted || late.took > late.limit {
				delays = append(delays, late)
			}
			return true
		})
		for _, deadline := range standing {
			if _, known := set[deadline]; !known {
				set[deadline] = event.RecordedAt
			}
		}
	}
	if !r.Stopped.IsZero() {
		if missed := r.Missed(r.Events, r.Quiet); f.Fails(missed == nil) {
			f.Say("by %s, %v", clock(r.Quiet.At), missed)
		}
	}
	return delays
}

// checkAction returns the deadline that an event of the router's acted on.
func (r *record) checkAction(f *model.Finding, event *model.Folded, timers []model.Timer, standing []model.Deadline) model.Deadline {
	id := event.First().ID
	standing = slices.DeleteFunc(standing, func(d model.Deadline) bool { return d.ID != id || !slices.Contains(timers, d.Timer) })
	if f.Fails(len(standing) > 0) {
		f.Say("event %d (%s) acted on %s, which had no such deadline, or had had it acted on already", event.Sequence, event.Type, id)
		return model.Deadline{}
	}
	deadline := slices.MinFunc(standing, func(a, b model.Deadline) int { return a.At.Compare(b.At) })
	if f.Fails(!event.RecordedAt.Before(deadline.At)) {
		f.Say("event %d acted on the %s of %s %v early", event.Sequence, deadline.Timer, id, deadline.At.Sub(event.RecordedAt))
	}
	if deadline.Timer == model.Absence {
		r.checkAbsence(f, event)
	}
	return deadline
}

func timeoutOf(assignee model.Entity) time.Duration {
	return time.Duration(assignee.PresenceTimeoutSeconds) * time.Second
}

// checkAbsence counts a heartbeat from when it was sent, as the service can't have heard it sooner.
func (r *record) checkAbsence(f *model.Finding, event *model.Folded) {
	id, since := event.Assignee.ID, event.RecordedAt.Add(-timeoutOf(*event.Assignee)+clockSlack)
	for _, beat := range r.heartbeats(id) {
		if ack := beat.Outcome(); ack != nil && ack.Succeeded() && ack.Sequence < event.Sequence && f.Fails(beat.began().Before(since)) {
			f.Say("event %d called %s absent only %v after the acknowledged heartbeat %s was sent", event.Sequence, id, event.RecordedAt.Sub(beat.began()), beat.Name)
		}
	}
	for _, outage := range r.Outages {
		if event.RecordedAt.After(outage.From) && f.Fails(outage.To.Before(since)) {
			f.Say("event %d called %s absent only %v after an outage", event.Sequence, id, event.RecordedAt.Sub(outage.To))
		}
	}
}

func (h *History) heartbeats(assignee string) (beats []*Command) {
	for _, command := range h.Commands {
		if command.Verb == model.Heartbeat && command.Target == assignee {
			beats = append(beats, command)
		}
	}
	return beats
}

// dueBy is the latest that a deadline can have been at a time, given the heartbeats that were sent until then.
func (h *History) dueBy(deadline model.Deadline, timeout time.Duration, now time.Time) time.Time {
	due := deadline.At
	if deadline.Timer != model.Absence {
		return due
	}
	for _, beat := range h.heartbeats(deadline.ID) {
		for _, attempt := range beat.Attempts {
			if attempt.Call.Before(now) && !attempt.Replayed {
				due = latest(due, attempt.Return.Add(timeout))
			}
		}
	}
	return due
}

// Missed names a deadline that had come when the clients stopped and still stands at a moment, or is nil.
func (h *History) Missed(events []Logged, at Moment) error {
	desk := deskAt(events, at.Sequence)
	for _, deadline := range desk.Deadlines() {
		if due := h.dueBy(deadline, timeoutOf(desk.Get(deadline.ID)), at.At); due.Before(h.Stopped) {
			return fmt.Errorf("the %s of %s, due at %s, had not acted", deadline.Timer, deadline.ID, clock(due))
		}
	}
	return nil
}

// delayOf measures from the deadline, or from the end of the last fault that can have held it up.
func (r *record) delayOf(deadline model.Deadline, since, ended time.Time) delay {
	var timeout time.Duration
	if deadline.Timer == model.Absence {
		for _, version := range r.versions[deadline.ID] {
			timeout = max(timeout, timeoutOf(*version.Entity))
		}
	}
	due := latest(r.dueBy(deadline, timeout, ended), since)
	from, limit := due, calmLimit
	for _, fault := range r.Faults {
		// After an outage everyone has a full timeout again.
		if over := fault.To.Add(timeout); fault.From.Before(ended) && over.Add(faultLimit).After(due) {
			from, limit = latest(from, over), faultLimit
		}
	}
	return delay{kind{deadline.Timer, limit}, max(0, ended.Sub(from)), ended, ended.Sub(from) > limit && r.sluggish(Window{from, ended})}
}

// sluggish is true if one of the cell's own commands was slow during a window, so that no node could commit promptly.
func (r *record) sluggish(during Window) bool {
	return slices.ContainsFunc(r.Commands, func(command *Command) bool {
		return slices.ContainsFunc(command.Attempts, func(a Attempt) bool {
			return a.Return.Sub(a.Call) > promptCommit && a.Call.Before(during.To) && a.Return.After(during.From)
		})
	})
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func clock(at time.Time) string { return at.UTC().Format("15:04:05.000") }
