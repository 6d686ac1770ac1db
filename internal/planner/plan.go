package planner

import (
	"maps"
	"math"
	"slices"
	"time"

	"allot/internal/desk"
)

// plannedTurn numbers the turns that a plan expects. It is beyond any real one.
const plannedTurn = math.MaxInt64 - math.MaxInt32

// Plan is what should be done now. Send Proposals in a desk.Route, and only then
// Due in a desk.Wake, so that a ticket overflows only if nobody could take it.
type Plan struct {
	Proposals []desk.Proposal
	Due       []desk.Ref

	examined []*bucket
	placing  set[*ticket]
}

// Plan proposes up to limit placements, in order of service across all queues, and
// finds up to limit entities whose deadline has come. The board takes the proposals
// to be carried out: Apply their events before the next plan, and call Unfinished if any was not.
func (b *Board) Plan(now time.Time, limit int) (p Plan) {
	b.advance(now)
	// Someone whose shift has ended, or who has fallen silent, is on duty until a Wake says otherwise, so that goes first.
	if p.Due = b.dueMembers(limit); slices.ContainsFunc(p.Due, func(ref desk.Ref) bool { return b.members[ref.ID].Free() }) {
		return p
	}
	b.renewHolds(nil)
	for m := range b.freed {
		b.eachOpenTo(m, false, func(bucket *bucket) {
			if b.meets(m, bucket) {
				b.markChanged(bucket)
			}
		})
	}
	// New sets, since clearing one that was once large would cost its old size every time.
	if p.examined, b.changed, b.freed = slices.Collect(maps.Keys(b.changed)), nil, nil; len(p.examined) > 0 {
		b.propose(&p, limit)
	}
	p.Due = append(p.Due, b.dueTickets(limit-len(p.Due), p.placing, len(p.Due) > 0)...)
	return p
}

// Unfinished tells the board that some of a plan's proposals were not carried out. The room
// that they would have taken may be free still, so the next plan looks at the same tickets
// again. Waiting tickets are dropped from p.Due until it has.
func (b *Board) Unfinished(p *Plan) {
	for _, bucket := range p.examined {
		if bucket.tickets.Len() > 0 {
			b.markChanged(bucket)
		}
	}
	p.Due = slices.DeleteFunc(p.Due, func(ref desk.Ref) bool {
		t := b.tickets[ref.ID]
		return ref.Kind == desk.KindTicket && t != nil && t.Waiting()
	})
}

func (b *Board) propose(p *Plan, limit int) {
	// fronts holds the first undecided ticket of each bucket.
	fronts := b.newTicketTree()
	for _, bucket := range p.examined {
		bucket.advance(fronts, nil)
	}
	// Each choice must see the ones before it, so members are changed in place and put back at the end.
	asLogged := map[*member]desk.Contender{}
	for sure := true; sure && fronts.Len() > 0 && len(p.Proposals) < limit; {
		t, _ := fronts.DeleteMin()
		wait := b.waitOf(t)
		best, anyoneMeets := b.choose(t.bucket, &wait)
		if !anyoneMeets {
			// Nor can anyone take the rest of its bucket. Kept room would bar only the later ones, and so would what this plan gives out.
			t.bucket.unmet = len(b.holds.For)+len(p.Proposals) == 0
			continue
		}
		if t.bucket.advance(fronts, t); best == nil {
			continue
		}
		if _, saved := asLogged[best]; !saved {
			asLogged[best] = best.Contender
		}
		b.rerank(best, best.Given(&t.Ticket, wait.Queue, b.now, plannedTurn+int64(len(p.Proposals))))
		p.Proposals = append(p.Proposals, proposalOf(t, best))
		p.placing.add(t)
		// The plan ends where a choice changes who may have a review, or frees someone who kept room.
		sure = !b.renewHolds(p.placing) && !t.Escalation.Active()
	}
	// What is left undecided is for the next plan.
	fronts.Ascend(func(t *ticket) bool {
		b.markChanged(t.bucket)
		return true
	})
	for m, logged := range asLogged {
		b.rerank(m, logged)
	}
}

func proposalOf(t *ticket, m *member) desk.Proposal {
	return desk.Proposal{TicketID: t.ID, Version: t.Version, AssigneeID: m.ID, QueueID: t.QueueID}
}

// choose returns who should get a ticket of the bucket, or nil. It also reports whether anyone could have a later
// one, which they may and still not get this one, as while they are cooling off.
func (b *Board) choose(bucket *bucket, wait *desk.Wait) (best *member, anyoneMeets bool) {
	// consider reports whether someone who comes after m in the queue's ranking could still be better.
	consider := func(m *member) bool {
		if best != nil && wait.Rank(m.Contender, best.Contender) >= 0 {
			return wait.Ticket.PassedOn(best.ID) || wait.Ticket.PassedOn(m.ID)
		}
		if bucket.requirement.MetBy(m.Assignee, b.now) && !b.holds.Bars(m.ID, wait.Ticket) {
			if anyoneMeets = true; wait.Plain() || wait.Admits(m.Assignee) {
				best = m
			}
		}
		return true
	}
	if named := bucket.named(); len(named) > 0 {
		for _, id := range named {
			if m := b.members[id]; m != nil {
				consider(m)
			}
		}
		return best, anyoneMeets
	}
	for _, id := range bucket.requirement.Queues() {
		pool := b.queue(id)
		inOrder := wait.Queue.RanksLike(pool.ranking)
		pool.free.Ascend(func(m *member) bool { return consider(m) || !inOrder })
	}
	return best, anyoneMeets
}
