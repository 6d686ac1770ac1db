package audit

import (
	"cmp"
	"time"

	"allot/internal/desk"
)

// checkOnTime checks that a deadline acted neither early nor twice, as far as the log can tell. It has no
// heartbeats, and how late a deadline may be depends on outages that it knows nothing of.
func (r *Report) checkOnTime(at int64, e *desk.Event, states map[desk.Ref]state) {
	if e.Command != "deadline" {
		return
	}
	var (
		deadline *time.Time
		queue    *desk.Queue
		t, a     = e.Was.Ticket, e.Was.Assignee
	)
	if t != nil {
		queue, _ = states[desk.Ref{Kind: desk.KindQueue, ID: t.QueueID}].entity.(*desk.Queue)
	}
	switch what := e.Type; {
	case t != nil && what == desk.EventOfferExpired:
		deadline = t.OfferExpiresAt
	case t != nil && what == desk.EventTicketOverdue:
		if !t.Overdue {
			deadline = t.DueAt
		}
	case t != nil && what == desk.EventTicketReopened:
		deadline = t.ParkedUntil
	case queue != nil && what == desk.EventTicketOverflowed:
		deadline = after(t.QueuedAt, queue.OverflowAfterSeconds)
	case queue != nil && a != nil && what == desk.EventTicketReleased:
		deadline = releaseTime(t, a, queue)
	case a != nil && what == desk.EventAssigneeAbsent:
		if a.Present.Up() {
			deadline = after(a.TimeoutSetAt, a.PresenceTimeoutSeconds)
		}
	case a != nil && what == desk.EventAssigneeUpdated && e.Assignee != nil && e.Assignee.Status == desk.AssigneeAvailable:
		deadline = a.AwayUntil
	default:
		return
	}
	if deadline == nil {
		r.add(OnTime, at, "%s came of no deadline", e.Type)
	} else if e.RecordedAt.Before(*deadline) {
		r.add(OnTime, at, "%s came %v before its deadline", e.Type, deadline.Sub(e.RecordedAt))
	}
}

// releaseTime is the earlier of when the holder had been off duty, and the ticket idle, for long enough.
func releaseTime(t *desk.Ticket, holder *desk.Assignee, queue *desk.Queue) (first *time.Time) {
	if queue.IdleReleaseSeconds > 0 {
		first = after(cmp.Or(t.TouchedAt, &t.UpdatedAt), &queue.IdleReleaseSeconds)
	}
	if queue.ReleaseWhenAway != "" && (holder.Status != desk.AssigneeAvailable || !holder.Present.Up() || !holder.OnShift.Up()) {
		if away := after(cmp.Or(holder.OffDutySince, &t.UpdatedAt), &queue.AwayGraceSeconds); first == nil || away.Before(*first) {
			first = away
		}
	}
	return first
}

func after(start *time.Time, seconds *desk.Int) *time.Time {
	if start == nil || seconds == nil {
		return nil
	}
	return new(start.Add(seconds.Seconds()))
}
