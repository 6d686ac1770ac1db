package planner

import (
	"time"

	"allot/internal/desk"
)

// retryAfter is when a deadline that has come is looked at again, unless an event has moved it.
const retryAfter = 250 * time.Millisecond

// NextPlanAt returns when time alone calls for another plan, or the zero time for never.
func (b *Board) NextPlanAt() time.Time {
	return desk.Earliest(b.deadlines.first().at, b.eligibilityChanges.first().at)
}

func (b *Board) related(t *ticket) (related desk.Related) {
	if t.bucket != nil {
		related.Queue = t.bucket.queue.settings
	}
	if t.Escalation != nil {
		if review := b.tickets[t.Escalation.ReviewTicketID]; review != nil {
			related.Review = &review.Ticket
		}
	}
	return related
}

func (b *Board) setDeadline(t *ticket) {
	b.deadlines.move(t.Ref(), &t.deadline, desk.NextDeadline(&t.Ticket, b.related(t)))
}

// due returns entities whose deadline has come, but for the tickets that are about to be placed.
func (b *Board) due(now time.Time, limit int, placing []desk.Proposal) (refs []desk.Ref) {
	if !desk.Due(b.deadlines.first().at, now) {
		return nil
	}
	proposed := make(map[desk.ID]bool, len(placing))
	for _, proposal := range placing {
		proposed[proposal.TicketID] = true
	}
	retry := now.Add(retryAfter)
	for next := b.deadlines.first(); len(refs) < limit && desk.Due(next.at, now); next = b.deadlines.first() {
		if next.ref.Kind == desk.KindAssignee {
			b.deadlines.move(next.ref, &b.members[next.ref.ID].deadline, retry)
			refs = append(refs, next.ref)
			continue
		}
		t := b.tickets[next.ref.ID]
		b.deadlines.move(next.ref, &t.deadline, retry)
		related := b.related(t)
		_, related.MayBePlaced = b.changed[t.bucket]
		if !proposed[t.ID] && desk.Due(desk.NextDeadline(&t.Ticket, related), now) {
			refs = append(refs, next.ref)
		}
	}
	return refs
}

// markTimedChanges marks the buckets of the tickets that time has opened to someone new.
func (b *Board) markTimedChanges(now time.Time) {
	for next := b.eligibilityChanges.first(); desk.Due(next.at, now); next = b.eligibilityChanges.first() {
		t := b.tickets[next.ref.ID]
		b.markChanged(t.bucket)
		b.eligibilityChanges.move(next.ref, &t.eligibilityChange, t.NextEligibilityChange(now))
	}
}
