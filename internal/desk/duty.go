package desk

import "time"

// Heartbeat is the last sign of an assignee.
type Heartbeat struct {
	AssigneeID ID
	// At is in Unix microseconds.
	At int64
}

func (h *Heartbeat) Ref() Ref        { return Ref{KindHeartbeat, h.AssigneeID} }
func (h *Heartbeat) Revision() int64 { return h.At }
func (*Heartbeat) Links() []Ref      { return nil }

// Time is zero for a nil Heartbeat.
func (h *Heartbeat) Time() time.Time {
	if h == nil {
		return time.Time{}
	}
	return time.UnixMicro(h.At)
}

// Beat takes a heartbeat. It makes an event only if the assignee was absent.
type Beat struct{ OnAssignee }

func (*Beat) verb() string { return "heartbeat" }

func (c *Beat) apply(tx *tx) *Error {
	assignee, refusal := c.find(tx)
	if refusal == nil && assignee.PresenceTimeoutSeconds != nil {
		tx.heard = &Heartbeat{assignee.ID, tx.now.UnixMicro()}
		tx.setPresent(assignee, true)
	}
	return refusal
}

// AbsentAt returns when the assignee turns absent unless they are heard from, or the zero time for never.
func AbsentAt(a *Assignee, related Related) time.Time {
	if a.PresenceTimeoutSeconds == nil || !a.Present.Up() || a.Status == AssigneeRemoved {
		return time.Time{}
	}
	return latest(timeOf(a.TimeoutSetAt), related.HeardAt).Add(a.PresenceTimeoutSeconds.Seconds())
}

func (tx *tx) markAbsent(a *Assignee) { tx.setPresent(a, false) }

func (tx *tx) setPresent(was *Assignee, present bool) {
	next := *was
	if next.Present = FlagOf(present); next.Present != was.Present {
		tx.changeAssignee(either(present, EventAssigneePresent, EventAssigneeAbsent), was, next)
	}
}

func shiftChangesAt(a *Assignee, related Related) time.Time {
	if related.Schedule == nil || a.Status == AssigneeRemoved {
		return time.Time{}
	}
	open, until := related.Schedule.At(related.Now)
	return either(open == a.OnShift.Up(), until, related.Now)
}

func (tx *tx) onShift(a *Assignee) Flag {
	if a.ScheduleID == "" {
		return FlagOf(true)
	}
	open, _ := tx.schedule(a.ScheduleID).At(tx.now)
	return FlagOf(open)
}

func (tx *tx) followSchedule(was *Assignee) {
	next := *was
	if next.OnShift = tx.onShift(was); next.OnShift != was.OnShift {
		tx.changeAssignee(either(next.OnShift.Up(), EventShiftStarted, EventShiftEnded), was, next)
	}
}

func backAt(a *Assignee, _ Related) time.Time { return timeOf(a.AwayUntil) }

func (tx *tx) comeBack(a *Assignee) { tx.setStatus(a, AssigneeAvailable) }

func (tx *tx) setStatus(was *Assignee, status AssigneeStatus) {
	next := *was
	next.Status = status
	tx.changeAssignee(EventAssigneeUpdated, was, next)
}

// followDuty sets what follows from a change to the version before, which may be nil.
func (a *Assignee) followDuty(was *Assignee, now time.Time) {
	if a.Status != AssigneeAway {
		a.AwayUntil = nil
	}
	if a.Status == AssigneeAvailable && was != nil && was.Status != AssigneeAvailable {
		a.MissedOffers = 0
	}
	if a.OnDuty() {
		a.OffDutySince = nil
	} else if was == nil || was.OnDuty() || was.Status == AssigneeRemoved {
		a.OffDutySince = &now
	}
}

func either[T any](condition bool, ifTrue, ifFalse T) T {
	if condition {
		return ifTrue
	}
	return ifFalse
}
