package planner

import (
	"iter"
	"slices"

	"allot/internal/desk"
)

// membersOf yields each member of a bucket's queues once.
func (b *Board) membersOf(bucket *bucket) iter.Seq[*member] {
	return func(yield func(*member) bool) {
		queues := bucket.requirement.Queues()
		for i, id := range queues {
			for m := range b.queue(id).members {
				if !slices.ContainsFunc(queues[:i], m.InQueue) && !yield(m) {
					return
				}
			}
		}
	}
}

// findHolds works out who keeps room for which ticket, but for those that are being placed.
func (b *Board) findHolds(placing set[*ticket]) desk.Holds {
	holds := desk.Holds{Order: b.order}
	for bucket := range b.holding {
		members := func(yield func(*desk.Assignee) bool) {
			b.membersOf(bucket)(func(m *member) bool { return yield(m.Assignee) })
		}
		for t := range bucket.from(nil) {
			if placing.has(t) {
				continue
			}
			wait := b.waitOf(t)
			if keeper := wait.RoomKeeper(members); keeper != nil {
				holds.Add(keeper.ID, &t.Ticket)
			}
			// The first plain ticket speaks for the rest, so the work doesn't grow with them.
			if wait.Plain() {
				break
			}
		}
	}
	return holds
}

// renewHolds finds them again, and reports whether anyone who kept room no longer keeps it for the same ticket.
func (b *Board) renewHolds(placing set[*ticket]) (lifted bool) {
	if len(b.holding)+len(b.holds.For) == 0 {
		return false
	}
	was := b.holds
	b.holds = b.findHolds(placing)
	for id, ticket := range was.For {
		if b.holds.For[id] != ticket || b.holds.Order != was.Order {
			b.freed.add(b.members[id])
			lifted = true
		}
	}
	return lifted
}
