package planner

import (
	"slices"
	"time"

	"allot/internal/desk"
)

// maxFronts is how many buckets Next searches in order of service, before it turns to the assignee's own.
const maxFronts = 512

// Next picks the first waiting ticket that an assignee may have, from any queue if none is
// named, and passes over those that are taken. The proposal is zero if there is none.
func (b *Board) Next(assignee, queue desk.ID, taken func(desk.ID) bool, now time.Time) desk.Proposal {
	m := b.members[assignee]
	if m == nil || !m.Free() {
		return desk.Proposal{}
	}
	b.advance(now)
	holds := b.findHolds(nil)
	var first *ticket
	improves := func(t *ticket) bool { return first == nil || b.order.Before(&t.Ticket, &first.Ticket) }
	search := func(bucket *bucket) {
		if queue != "" && bucket.requirement.QueueID != queue || !b.meets(m, bucket) {
			return
		}
		for t := range bucket.from(nil) {
			if !improves(t) || holds.Bars(m.ID, &t.Ticket) {
				return
			}
			if taken(t.ID) {
				continue
			}
			if wait := b.waitOf(t); wait.Admits(m.Assignee) {
				first = t
			}
		}
	}
	// Someone who can take most tickets finds theirs near the front, and someone who can take few has few buckets to search.
	searched := 0
	b.fronts.Ascend(func(front *ticket) bool {
		if !improves(front) {
			return false
		}
		search(front.bucket)
		searched++
		return searched < b.maxFronts
	})
	if searched == b.maxFronts {
		b.eachOpenTo(m, true, search)
	}
	if first == nil {
		return desk.Proposal{}
	}
	return proposalOf(first, m)
}

// Ahead takes the tickets that Next found taken on its way to a pick. It proposes those that the assignee would have had instead, in order.
func (b *Board) Ahead(assignee desk.ID, taken []desk.ID, pick desk.Proposal) []desk.Proposal {
	m, picked := b.members[assignee], b.tickets[pick.TicketID]
	var ahead []*ticket
	for _, id := range taken {
		t := b.tickets[id]
		if wait := b.waitOf(t); wait.Admits(m.Assignee) && (picked == nil || b.order.Before(&t.Ticket, &picked.Ticket)) {
			ahead = append(ahead, t)
		}
	}
	slices.SortFunc(ahead, func(x, y *ticket) int { return b.order.Compare(&x.Ticket, &y.Ticket) })
	proposals := make([]desk.Proposal, len(ahead))
	for i, t := range ahead {
		proposals[i] = proposalOf(t, m)
	}
	return proposals
}

// Explain says why a ticket waits, for one assignee if only is not nil. It is false unless the ticket waits on the board.
func (b *Board) Explain(id desk.ID, only *desk.Assignee, now time.Time) (desk.Explanation, bool) {
	t := b.tickets[id]
	if t == nil || !t.Waiting() || t.bucket.queue.settings == nil {
		return desk.Explanation{}, false
	}
	b.advance(now)
	position := int64(1)
	for _, bucket := range t.bucket.queue.buckets {
		bucket.tickets.AscendLessThan(t, func(*ticket) bool {
			position++
			return true
		})
	}
	var members []desk.Contender
	for m := range b.membersOf(t.bucket) {
		members = append(members, m.Contender)
	}
	if only != nil && b.members[only.ID] != nil {
		only = b.members[only.ID].Assignee // It is as new as the rest.
	}
	wait, holds := b.waitOf(t), b.findHolds(nil)
	return wait.Explain(position, members, only, &holds), true
}

// InOrder returns the places of up to limit open tickets, of one queue if that is named, in the order of service.
// They come after a place, unless that is nil.
func (b *Board) InOrder(queue desk.ID, place *desk.Ticket, limit int) (places []*desk.Ticket) {
	var after *ticket
	if place != nil {
		after = &ticket{Ticket: *place}
	}
	fronts := b.newTicketTree()
	for id, q := range b.queues {
		if queue == "" || id == queue {
			for _, bucket := range q.buckets {
				bucket.advance(fronts, after)
			}
		}
	}
	for fronts.Len() > 0 && len(places) < limit {
		t, _ := fronts.DeleteMin()
		t.bucket.advance(fronts, t)
		places = append(places, t.Place())
	}
	return places
}
