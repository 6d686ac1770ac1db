package planner

import (
	"maps"
	"math"
	"slices"
	"time"

	"allot/internal/desk"
)

// plannedSequence numbers the events that a plan expects. It is beyond any real event.
const plannedSequence = math.MaxInt64 / 2

// Plan is what should be done now. Send Proposals in a desk.Route, and only then
// Due in a desk.Wake, so that a ticket overflows only if nobody could take it.
type Plan struct {
	Proposals []desk.Proposal
	Due       []desk.Ref

	examined []*bucket
}

// Plan proposes up to limit placements, in order of service across all queues, and
// finds up to limit entities whose deadline has come. The board takes the proposals
// to be carried out: Apply their events before the next plan, and call Unfinished if any was not.
func (b *Board) Plan(now time.Time, limit int) (p Plan) {
	b.markTimedChanges(now)
	for m := range b.freed {
		for _, id := range m.Queues {
			b.queue(id).buckets.eachMetBy(m.Assignee, b.markChanged)
		}
	}
	if clear(b.freed); len(b.changed) > 0 {
		// A new map, since clearing one that was once large would cost its old size every time.
		p.examined, b.changed = slices.Collect(maps.Keys(b.changed)), map[*bucket]struct{}{}
		p.Proposals = b.propose(p.examined, now, limit)
	}
	p.Due = b.due(now, limit, p.Proposals)
	return p
}

// Unfinished tells the board that some of a plan's proposals were not carried out. The room
// that they would have taken may be free still, so the next plan looks at the same tickets
// again. Waiting tickets are dropped from p.Due until it has.
func (b *Board) Unfinished(p *Plan) {
	for _, bucket := range p.examined {
		b.markChanged(bucket)
	}
	p.Due = slices.DeleteFunc(p.Due, func(ref desk.Ref) bool {
		t := b.tickets[ref.ID]
		return ref.Kind == desk.KindTicket && t != nil && t.Waiting()
	})
}

func (b *Board) propose(buckets []*bucket, now time.Time, limit int) (proposals []desk.Proposal) {
	// fronts holds the first undecided ticket of each bucket.
	fronts := newTicketTree()
	for _, bucket := range buckets {
		if first, ok := bucket.tickets.Min(); ok && bucket.queue.settings != nil {
			fronts.ReplaceOrInsert(first)
		}
	}
	// Each choice must see the ones before it, so members are changed in place and put back at the end.
	asLogged := map[*member]desk.Contender{}
	for fronts.Len() > 0 && len(proposals) < limit {
		t, _ := fronts.DeleteMin()
		best, anyoneMeets := choose(t, now)
		if !anyoneMeets {
			continue // Nor can anyone take the rest of its bucket.
		}
		if best != nil {
			if _, saved := asLogged[best]; !saved {
				asLogged[best] = best.Contender
			}
			best.Contender = best.Given(&t.Ticket, plannedSequence+int64(len(proposals)))
			proposals = append(proposals, desk.Proposal{TicketID: t.ID, Version: t.Version, AssigneeID: best.ID, QueueID: t.QueueID})
		}
		if next := t.bucket.after(t); next != nil {
			fronts.ReplaceOrInsert(next)
		}
	}
	// What the limit left undecided is for the next plan.
	fronts.Ascend(func(t *ticket) bool {
		b.markChanged(t.bucket)
		return true
	})
	for m, logged := range asLogged {
		m.Contender = logged
	}
	return proposals
}

// choose returns who should get the ticket, or nil. It also reports whether anyone meets
// its requirement, which they may and still not get it, as while they are cooling off.
func choose(t *ticket, now time.Time) (best *member, anyoneMeets bool) {
	q, requirement := t.bucket.queue, t.bucket.requirement
	for m := range q.free {
		// Rank is asked first as it is the cheaper question, and rules out most members.
		if best != nil && !q.settings.RanksAhead(&t.Ticket, m.Contender, best.Contender) || !requirement.MetBy(m.Assignee) {
			continue
		}
		anyoneMeets = true
		if desk.Eligible(&t.Ticket, m.Assignee, now) {
			best = m
		}
	}
	return best, anyoneMeets
}
