// Package planner works out which waiting ticket should go to whom, and whose
// deadlines have come. It does no I/O and reads no clock: entities and a time go in,
// and a plan comes out. The rules are in desk, and this package only indexes for them.
package planner

import (
	"maps"
	"slices"
	"time"

	"github.com/google/btree"

	"allot/internal/desk"
)

// Board is the part of the desk that routing depends on. It is not safe for concurrent use.
//
// Its invariant: if someone could take a waiting ticket, then the ticket's bucket is in changed,
// or that someone is in freed or kept room at the last plan. A plan looks only at those, so its
// cost follows what changed and not the backlog.
type Board struct {
	// now is the last time that the board was told. What it works out from that comes due early, never late.
	now, servingSince time.Time
	order             desk.Order
	// everyOpen has it keep open tickets that have no queue too, as those of the queue "".
	everyOpen bool

	queues    map[desk.ID]*queue
	members   map[desk.ID]*member
	schedules map[desk.ID]*desk.Schedule
	tickets   map[desk.ID]*ticket
	waiting   int
	// fronts has the first ticket of each bucket.
	fronts    *btree.BTreeG[*ticket]
	maxFronts int

	// holding are the buckets whose tickets may have room kept for them. holds is as the last plan left it.
	changed, holding set[*bucket]
	holds            desk.Holds
	freed            set[*member]
	// naming has, for each assignee, the buckets whose step names them.
	naming map[desk.ID]set[*bucket]

	// Deadlines call for a command. eligibilityChanges, such as the end of a cool-off, only for another plan.
	ticketDeadlines, memberDeadlines, eligibilityChanges timers
}

type set[T comparable] map[T]struct{}

func (s *set[T]) add(item T) {
	if *s == nil {
		*s = set[T]{}
	}
	(*s)[item] = struct{}{}
}

func (s set[T]) has(item T) bool {
	_, found := s[item]
	return found
}

// NewBoard returns an empty board. Only with everyOpen can it list the open tickets that have no queue.
func NewBoard(now time.Time, everyOpen bool) *Board {
	b := &Board{
		now: now, everyOpen: everyOpen, maxFronts: maxFronts,
		queues: map[desk.ID]*queue{}, members: map[desk.ID]*member{}, schedules: map[desk.ID]*desk.Schedule{},
		tickets: map[desk.ID]*ticket{}, naming: map[desk.ID]set[*bucket]{},
		ticketDeadlines: newTimers(), memberDeadlines: newTimers(), eligibilityChanges: newTimers(),
	}
	b.fronts = b.newTicketTree()
	return b
}

// Waiting counts the tickets that wait in a queue.
func (b *Board) Waiting() int { return b.waiting }

// MissingQueues lists the queues that the board lacks although tickets wait in them.
func (b *Board) MissingQueues() (refs []desk.Ref) {
	for id, q := range b.queues {
		if id != "" && q.settings == nil && len(q.buckets) > 0 {
			refs = append(refs, desk.Ref{Kind: desk.KindQueue, ID: id})
		}
	}
	return refs
}

// Apply moves the board past an event.
func (b *Board) Apply(event *desk.Event) {
	for _, change := range event.Changes() {
		var given int64
		if event.TookTurn() && change.Is.Ref() == event.Assignee.Ref() {
			given = event.Sequence
		}
		b.Put(change.Is, given)
	}
}

// Put replaces what the board has of an entity. For an assignee, lastGiven is the
// event that was their last turn; the board keeps the latest that it has heard of.
func (b *Board) Put(entity desk.Entity, lastGiven int64) {
	switch e := entity.(type) {
	case *desk.Queue:
		b.putQueue(e.ID, e)
	case *desk.Assignee:
		b.putMember(e, lastGiven)
	case *desk.Ticket:
		b.putTicket(e)
	case *desk.Schedule:
		b.putSchedule(e.ID, e)
	case *desk.Settings:
		b.setOrder(e.Order)
	case *desk.Heartbeat:
		if m := b.members[e.AssigneeID]; m != nil {
			m.heardAt = e.Time()
			b.setMemberDeadline(m)
		}
	}
}

// Remove keeps an entity out of every plan until it is Put again. A queue takes its tickets with it.
func (b *Board) Remove(ref desk.Ref) {
	switch ref.Kind {
	case desk.KindQueue:
		b.putQueue(ref.ID, nil)
	case desk.KindAssignee:
		// Someone in no queue is in no plan, and keeps their place in the turn.
		b.putMember(&desk.Assignee{ID: ref.ID, Status: desk.AssigneeAvailable}, 0)
	case desk.KindTicket:
		b.removeTicket(ref.ID)
	case desk.KindSchedule:
		b.putSchedule(ref.ID, nil)
	case desk.KindSettings, desk.KindHeartbeat:
	}
}

func (b *Board) putSchedule(id desk.ID, schedule *desk.Schedule) {
	b.schedules[id] = schedule
	for _, m := range b.members {
		if m.ScheduleID == id {
			b.setMemberDeadline(m)
		}
	}
}

func (b *Board) setOrder(order desk.Order) {
	if order != b.order {
		b.refile(slices.Collect(maps.Values(b.tickets)), func() {
			b.order = order
			b.fronts = b.newTicketTree()
		})
	}
}
