package planner

import (
	"time"

	"allot/internal/desk"
)

const (
	// retryAfter is when a deadline that has come is looked at again, unless an event has moved it.
	retryAfter = 250 * time.Millisecond
	// askAhead has one question about heartbeats serve for all who would fall silent about then.
	// It takes no more than maxAskedAhead early, as routing waits for the answer.
	askAhead      = 2 * time.Second
	maxAskedAhead = 200
	// A step back in time beyond maxClockError means that the clock has been set.
	maxClockError = time.Second
)

// NextPlanAt returns when time alone calls for another plan, or the zero time for never.
func (b *Board) NextPlanAt() time.Time {
	return desk.Earliest(desk.Earliest(b.ticketDeadlines.first().at, b.memberDeadlines.first().at), b.eligibilityChanges.first().at)
}

// SetServingSince tells the board when the last outage ended. Nobody is absent until a full timeout after that.
func (b *Board) SetServingSince(since time.Time) { b.servingSince = since }

// Unheard names the heartbeats to Put before a plan, which would otherwise call for a Wake that does nothing.
func (b *Board) Unheard(now time.Time) (refs []desk.Ref) {
	if !desk.Due(b.memberDeadlines.first().at, now) {
		return nil
	}
	soon, anyDue := now.Add(askAhead), false
	b.memberDeadlines.tree.Ascend(func(next timer) bool {
		m := b.members[next.ref.ID]
		if at := desk.AbsentAt(m.Assignee, b.relatedToMember(m)); desk.Due(at, soon) {
			refs, anyDue = append(refs, desk.Ref{Kind: desk.KindHeartbeat, ID: m.ID}), anyDue || desk.Due(at, now)
		}
		return desk.Due(next.at, now) || desk.Due(next.at, soon) && len(refs) < maxAskedAhead
	})
	if !anyDue {
		return nil
	}
	return refs
}

func (b *Board) relatedToTicket(t *ticket) desk.Related {
	related := desk.Related{Queue: b.settingsOf(t.QueueID)}
	if holder := b.members[t.AssigneeID]; holder != nil {
		related.Holder = holder.Assignee
	}
	if t.Escalation != nil {
		related.Review = b.find(t.Escalation.ReviewTicketID)
	}
	return related
}

func (b *Board) relatedToMember(m *member) desk.Related {
	related := desk.Related{Schedule: b.schedules[m.ScheduleID], Now: b.now, HeardAt: m.heardAt}
	if b.servingSince.After(m.heardAt) {
		related.HeardAt = b.servingSince
	}
	return related
}

func (b *Board) setTicketDeadline(t *ticket) {
	b.ticketDeadlines.move(t.Ref(), &t.deadline, desk.NextDeadline(&t.Ticket, b.relatedToTicket(t)))
}

func (b *Board) setMemberDeadline(m *member) {
	b.memberDeadlines.move(m.Ref(), &m.deadline, desk.NextDeadline(m.Assignee, b.relatedToMember(m)))
}

// dueMembers returns assignees whose deadline has come. A timer may have been set from an earlier time, so each is worked out again.
func (b *Board) dueMembers(limit int) (refs []desk.Ref) {
	for next := b.memberDeadlines.first(); len(refs) < limit && desk.Due(next.at, b.now); next = b.memberDeadlines.first() {
		m := b.members[next.ref.ID]
		if b.setMemberDeadline(m); desk.Due(m.deadline, b.now) {
			b.memberDeadlines.move(next.ref, &m.deadline, b.now.Add(retryAfter))
			refs = append(refs, next.ref)
		}
	}
	return refs
}

// dueTickets returns tickets whose deadline has come, but for those that are about to be placed.
// arriving means that someone may be about to come on duty, and so take any of them.
func (b *Board) dueTickets(limit int, placing set[*ticket], arriving bool) (refs []desk.Ref) {
	for next := b.ticketDeadlines.first(); len(refs) < limit && desk.Due(next.at, b.now); next = b.ticketDeadlines.first() {
		t := b.tickets[next.ref.ID]
		b.ticketDeadlines.move(next.ref, &t.deadline, b.now.Add(retryAfter))
		related := b.relatedToTicket(t)
		related.MayBePlaced = arriving || b.changed.has(t.bucket)
		if !placing.has(t) && desk.Due(desk.NextDeadline(&t.Ticket, related), b.now) {
			refs = append(refs, next.ref)
		}
	}
	return refs
}

// advance moves the board's time on, and takes note of the tickets that this opens to someone else.
func (b *Board) advance(now time.Time) {
	// A rest that has ended has no timer any more, so a mere error in reading the clock must not bring it back.
	if now.After(b.now) || b.now.Sub(now) > maxClockError {
		b.now = now
	}
	for next := b.eligibilityChanges.first(); desk.Due(next.at, b.now); next = b.eligibilityChanges.first() {
		if next.ref.Kind == desk.KindTicket {
			b.refile([]*ticket{b.tickets[next.ref.ID]}, func() {})
			continue
		}
		m := b.members[next.ref.ID]
		if b.setMemberEligibility(m); m.Free() {
			b.freed.add(m)
		}
	}
}
