// Package planner works out which waiting ticket should go to whom, and whose
// deadlines have come. It does no I/O and reads no clock: entities and a time go in,
// and a plan comes out. The rules are in desk, and this package only indexes for them.
package planner

import (
	"time"

	"allot/internal/desk"
)

// Board is the part of the desk that routing depends on. It is not safe for concurrent use.
//
// Its invariant: if someone could take a waiting ticket, then the ticket's bucket is
// in changed or that someone is in freed. A plan looks only at those, so its cost
// follows what changed and not the backlog.
type Board struct {
	queues  map[desk.ID]*queue
	members map[desk.ID]*member
	// tickets holds those that wait or have a deadline.
	tickets map[desk.ID]*ticket
	waiting int

	changed map[*bucket]struct{}
	freed   map[*member]struct{}

	// deadlines call for a command. eligibilityChanges, such as the end of a cool-off, only for another plan.
	deadlines, eligibilityChanges timers
}

type queue struct {
	// settings is nil while the board lacks the queue itself. Its tickets are not routed meanwhile.
	settings *desk.Queue
	// free are its members who are on duty and not full.
	free    map[*member]struct{}
	buckets bucketIndex
}

type member struct {
	// Contender runs ahead of the log while a plan is made.
	desk.Contender
	deadline time.Time
}

type ticket struct {
	// Ticket has only the fields that ForRouting keeps.
	desk.Ticket
	// bucket is nil unless it waits.
	bucket *bucket
	// These are the times that its timers are set for.
	deadline, eligibilityChange time.Time
}

// NewBoard returns an empty board.
func NewBoard() *Board {
	return &Board{
		queues: map[desk.ID]*queue{}, members: map[desk.ID]*member{}, tickets: map[desk.ID]*ticket{},
		changed: map[*bucket]struct{}{}, freed: map[*member]struct{}{},
		deadlines: newTimers(), eligibilityChanges: newTimers(),
	}
}

// Waiting counts the tickets that wait in a queue.
func (b *Board) Waiting() int { return b.waiting }

// MissingQueues lists the queues that the board lacks although tickets wait in them.
func (b *Board) MissingQueues() (refs []desk.Ref) {
	for id, q := range b.queues {
		if q.settings == nil && !q.buckets.empty() {
			refs = append(refs, desk.Ref{Kind: desk.KindQueue, ID: id})
		}
	}
	return refs
}

// Apply moves the board past an event.
func (b *Board) Apply(event *desk.Event) {
	for _, change := range event.Changes() {
		var given int64
		if event.GaveTicket() && change.Is.Ref() == event.Assignee.Ref() {
			given = event.Sequence
		}
		b.Put(change.Is, given)
	}
}

// Put replaces what the board has of an entity. For an assignee, lastGiven is the
// event that last gave them a ticket; the board keeps the latest that it has heard of.
func (b *Board) Put(entity desk.Entity, lastGiven int64) {
	switch e := entity.(type) {
	case *desk.Queue:
		b.putQueue(e.ID, e)
	case *desk.Assignee:
		b.putMember(e, lastGiven)
	case *desk.Ticket:
		b.putTicket(e)
	}
}

// Remove keeps an entity out of every plan until it is Put again. A queue takes its tickets with it.
func (b *Board) Remove(ref desk.Ref) {
	switch ref.Kind {
	case desk.KindQueue:
		b.putQueue(ref.ID, nil)
	case desk.KindAssignee:
		// Someone in no queue is in no plan, and keeps their place in the turn.
		b.putMember(&desk.Assignee{ID: ref.ID}, 0)
	case desk.KindTicket:
		b.removeTicket(ref.ID)
	}
}

// queue makes a place for a queue that is heard of before its own event.
func (b *Board) queue(id desk.ID) *queue {
	q := b.queues[id]
	if q == nil {
		q = &queue{free: map[*member]struct{}{}}
		b.queues[id] = q
	}
	return q
}

func (b *Board) putQueue(id desk.ID, settings *desk.Queue) {
	q := b.queue(id)
	was := q.settings
	q.settings = settings
	if was == nil {
		q.buckets.each(b.markChanged)
	}
	if desk.MovesDeadlines(was, settings) {
		q.buckets.each(func(bucket *bucket) {
			bucket.tickets.Ascend(func(t *ticket) bool {
				b.setDeadline(t)
				return true
			})
		})
	}
}

func (b *Board) putMember(assignee *desk.Assignee, lastGiven int64) {
	m := b.members[assignee.ID]
	if m == nil {
		m = new(member)
		b.members[assignee.ID] = m
	} else {
		for _, id := range m.Queues {
			delete(b.queue(id).free, m)
		}
	}
	if desk.MayTakeMore(m.Assignee, assignee) {
		b.freed[m] = struct{}{}
	}
	m.Contender = desk.Contender{Assignee: assignee, LastGiven: max(m.LastGiven, lastGiven)}
	b.deadlines.move(assignee.Ref(), &m.deadline, desk.OwnDeadline(assignee))
	if !assignee.Free() {
		delete(b.freed, m)
		return
	}
	for _, id := range assignee.Queues {
		b.queue(id).free[m] = struct{}{}
	}
}

func (b *Board) putTicket(latest *desk.Ticket) {
	b.removeTicket(latest.ID)
	if latest.Waiting() || !desk.OwnDeadline(latest).IsZero() {
		b.addTicket(&ticket{Ticket: latest.ForRouting()})
	}
	// An escalated ticket's deadline depends on its review.
	if original := b.tickets[latest.ReviewOf]; original != nil {
		b.setDeadline(original)
	}
}

func (b *Board) addTicket(t *ticket) {
	b.tickets[t.ID] = t
	if t.Waiting() {
		t.bucket = b.queue(t.QueueID).bucketFor(t.Requirement())
		t.bucket.tickets.ReplaceOrInsert(t)
		b.waiting++
		b.markChanged(t.bucket)
		// The board doesn't know the time. If this one has passed, the next plan moves it on.
		b.eligibilityChanges.move(t.Ref(), &t.eligibilityChange, t.NextEligibilityChange(time.Time{}))
	}
	b.setDeadline(t)
}

func (b *Board) removeTicket(id desk.ID) {
	t := b.tickets[id]
	if t == nil {
		return
	}
	delete(b.tickets, id)
	b.deadlines.move(t.Ref(), &t.deadline, time.Time{})
	b.eligibilityChanges.move(t.Ref(), &t.eligibilityChange, time.Time{})
	if t.bucket == nil {
		return
	}
	b.waiting--
	if t.bucket.tickets.Delete(t); t.bucket.tickets.Len() == 0 {
		t.bucket.queue.buckets.drop(t.bucket.requirement.Skills, t.bucket.requirement.Weight)
		delete(b.changed, t.bucket)
	}
}

func (b *Board) markChanged(bucket *bucket) { b.changed[bucket] = struct{}{} }
