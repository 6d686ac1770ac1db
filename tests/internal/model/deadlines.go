package model

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"allot/tests/internal/client"
)

// Timer names a rule that acts when a time comes.
type Timer string

// The timers.
const (
	OfferExpiry Timer = "offer expiry"
	Overflow    Timer = "overflow"
	ReviewDue   Timer = "review deadline"
	TicketDue   Timer = "due time"
	SnoozeEnd   Timer = "end of a snooze"
	IdleRelease Timer = "idle release"
	AwayRelease Timer = "release when away"
	AwayEnd     Timer = "away_until"
	ShiftChange Timer = "change of shift"
	Absence     Timer = "presence timeout"
)

// Deadline is when a timer is to act on an entity, unless something changes first.
type Deadline struct {
	Timer Timer
	ID    string
	At    time.Time
}

// Deadlines lists all that are set. One of Absence is put off by each heartbeat, which the log doesn't show.
func (d *Desk) Deadlines() (all []Deadline) {
	var id string
	set := func(timer Timer, at time.Time, holds bool) {
		if holds && !at.IsZero() {
			all = append(all, Deadline{timer, id, at})
		}
	}
	for _, t := range d.Tickets {
		id = t.ID
		queue := d.Queues[t.QueueID]
		set(OfferExpiry, t.OfferExpiresAt, t.Status == Offered)
		set(Overflow, after(t.QueuedAt, queue.OverflowAfterSeconds), t.Waits() && queue.OverflowQueueID != "")
		set(ReviewDue, t.Escalation.Deadline, t.Escalation.State == client.AwaitingReviewer && d.Tickets[t.Escalation.ReviewTicketID].AssigneeID == "")
		set(TicketDue, t.DueAt, !t.Overdue && t.Status != Parked && t.Status != Closed)
		set(SnoozeEnd, t.ParkedUntil, t.Status == Parked)
		set(IdleRelease, after(d.clocks[clock{id, untouched}], queue.IdleReleaseSeconds), t.Status == Assigned && queue.IdleReleaseSeconds > 0)
		at, takenBack := d.takenBackAt(&t)
		set(AwayRelease, at, takenBack)
	}
	for _, a := range d.Assignees {
		if id = a.ID; a.Status == Removed {
			continue
		}
		set(AwayEnd, a.AwayUntil, a.Status == Away)
		set(Absence, after(d.clocks[clock{id, unheard}], a.PresenceTimeoutSeconds), a.Present && a.PresenceTimeoutSeconds > 0)
		if a.ScheduleID != "" {
			since := slices.MaxFunc([]time.Time{d.clocks[clock{id, unchanged}], d.clocks[clock{a.ScheduleID, unchanged}]}, time.Time.Compare)
			set(ShiftChange, d.shiftChange(a.ScheduleID, a.OnShift, since), true)
		}
	}
	return all
}

// Timers lists those that write an event such as this one. It is empty for what the router does by other rules.
func (f *Folded) Timers() []Timer {
	if f.Actor != RouterActor {
		return nil
	}
	switch f.Type {
	case client.EventTicketOfferExpired:
		return []Timer{OfferExpiry}
	case client.EventTicketOverflowed:
		return []Timer{Overflow}
	case client.EventTicketOverdue:
		return []Timer{TicketDue}
	case client.EventTicketReopened:
		return []Timer{SnoozeEnd}
	case client.EventTicketReleased:
		return []Timer{AwayRelease, IdleRelease}
	case client.EventShiftStarted, client.EventShiftEnded:
		return []Timer{ShiftChange}
	case client.EventAssigneeAbsent:
		return []Timer{Absence}
	case client.EventAssigneeUpdated:
		if f.assignee.is.Status == Available {
			return []Timer{AwayEnd}
		}
	case client.EventTicketEscalationChanged:
		if f.ticket.is.Escalation.State == client.Overdue && f.ticket.was.Escalation.State != client.InReview {
			return []Timer{ReviewDue}
		}
	default:
	}
	return nil
}

// takenBackAt is when release_when_away takes a ticket from its holder, if it does.
func (d *Desk) takenBackAt(ticket *Entity) (at time.Time, does bool) {
	queue, holder := d.Queues[ticket.QueueID], d.Assignees[ticket.AssigneeID]
	covered := queue.ReleaseWhenAway == client.ReleaseAll || queue.ReleaseWhenAway == client.ReleaseOffers && ticket.Status == Offered
	return after(d.clocks[clock{holder.ID, offDuty}], queue.AwayGraceSeconds), covered && holder.Exists() && !holder.OnDuty()
}

const day = 24 * time.Hour

// Daily is the one kind of schedule that the model can follow: the same hours on every day, in UTC, to the second.
func Daily(from, to time.Time) (hours JSON) {
	doc, _ := json.Marshal([]client.Hours{client.Daily(from.UTC(), to.UTC())}) // Every field encodes.
	_ = hours.UnmarshalJSON(doc)
	return hours
}

// shiftChange is the first time from since on at which a Daily schedule is not as on says. It is zero for any other.
func (d *Desk) shiftChange(schedule string, on bool, since time.Time) time.Time {
	var hours []client.Hours
	if json.Unmarshal([]byte(d.Schedules[schedule].Hours), &hours) != nil || len(hours) != 1 {
		return time.Time{}
	}
	next := func(wall string) time.Time {
		parsed, err := time.Parse(time.TimeOnly, wall)
		if err != nil {
			parsed, _ = time.Parse("15:04", wall)
		}
		at := since.Truncate(day).Add(parsed.Sub(parsed.Truncate(day)))
		if !at.After(since) {
			return at.Add(day)
		}
		return at
	}
	start, end := next(hours[0].From), next(hours[0].To)
	switch {
	case end.Before(start) != on:
		return since
	case on:
		return end
	}
	return start
}

// onShift is true of no schedule, and within a Daily one's hours.
func (d *Desk) onShift(schedule string, now time.Time) bool {
	return schedule == "" || d.shiftChange(schedule, true, now).After(now)
}
