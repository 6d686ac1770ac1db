package router

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/google/btree"

	"allot/internal/desk"
)

type plan struct {
	proposals []desk.Proposal
	// examined must be stirred again unless every proposal is carried out.
	examined []*bucket
}

// plan places up to limit tickets, in order of service across all queues.
func (b *board) plan(now time.Time, limit int) (p plan) {
	for m := range b.freed {
		for _, id := range m.Queues {
			b.queue(id).buckets.within(m.Skills, m.Capacity-m.load, func(bucket *bucket) { b.stir(bucket) })
		}
	}
	if clear(b.freed); len(b.stirred) == 0 {
		return p
	}
	// A new map, since clearing one that was once large would cost its old size every time.
	p.examined, b.stirred = slices.Collect(maps.Keys(b.stirred)), map[*bucket]struct{}{}

	// fronts holds the first undecided ticket of each bucket.
	fronts := btree.NewWithFreeListG(treeDegree, (*ticket).before, spareNodes)
	for _, bucket := range p.examined {
		if first, ok := bucket.tickets.Min(); ok {
			fronts.ReplaceOrInsert(first)
		}
	}
	lastGiven := map[*member]int64{}
	for fronts.Len() > 0 && len(p.proposals) < limit {
		t, _ := fronts.DeleteMin()
		best, hopeless := choose(t, now)
		if hopeless {
			continue
		}
		if best != nil {
			if _, saved := lastGiven[best]; !saved {
				lastGiven[best] = best.lastGiven
			}
			// Later than any real event, and in the order that the real ones will have.
			best.load, best.lastGiven = best.load+t.bucket.weight, math.MaxInt64/2+int64(len(p.proposals))
			p.proposals = append(p.proposals, desk.Proposal{TicketID: t.id, Version: t.version, AssigneeID: best.ID, QueueID: t.bucket.queue.settings.ID})
		}
		t.bucket.tickets.AscendGreaterOrEqual(t, func(next *ticket) bool {
			if next != t {
				fronts.ReplaceOrInsert(next)
			}
			return next == t
		})
	}
	fronts.Ascend(func(t *ticket) bool {
		b.stir(t.bucket)
		return true
	})
	for m, logged := range lastGiven {
		m.load, m.lastGiven = m.Load, logged
	}
	return p
}

// choose returns who should get the ticket, if anyone. It is hopeless if nobody
// could take any ticket of its bucket, as against all who could being still cooling off.
func choose(t *ticket, now time.Time) (best *member, hopeless bool) {
	hopeless = true
	bestPassed, byLoad := false, t.bucket.queue.settings.Strategy != desk.RoundRobin
	for m := range t.bucket.queue.free {
		if m.load+t.bucket.weight > m.Capacity || !m.HasSkills(t.bucket.skills) {
			continue
		}
		hopeless = false
		passed, cooling := desk.Passed(t.passes, m.ID, now.Add(-grace))
		if !cooling && (best == nil || bestPassed && !passed || passed == bestPassed && m.ahead(best, byLoad)) {
			best, bestPassed = m, passed
		}
	}
	return best, hopeless
}

func (m *member) ahead(other *member, byLoad bool) bool {
	// Cross-multiplied, so that equal shares tie exactly.
	if mine, theirs := m.load*other.Capacity, other.load*m.Capacity; byLoad && mine != theirs {
		return mine < theirs
	}
	if m.lastGiven != other.lastGiven {
		return m.lastGiven < other.lastGiven
	}
	return m.ID < other.ID
}
