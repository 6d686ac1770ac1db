package router

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/google/btree"

	"allot/internal/desk"
)

// board is the part of the desk that routing depends on.
//
// Its invariant: a waiting ticket that someone could take is in a stirred
// bucket, or within reach of a freed member. So a plan looks only at those,
// and its cost follows what changed and not the backlog.
type board struct {
	queues  map[desk.ID]*queue
	members map[desk.ID]*member
	// tickets holds those that wait or have a deadline.
	tickets map[desk.ID]*ticket
	waiting int

	stirred map[*bucket]struct{}
	freed   map[*member]struct{}

	deadlines, coolOffs alarms
}

type queue struct {
	settings *desk.Queue
	// free are its members who are available and not full.
	free    map[*member]struct{}
	buckets shelf
}

type member struct {
	*desk.Assignee
	// load and lastGiven run ahead of the log while a plan is made.
	load, lastGiven int64
}

// ticket keeps only what routing needs, as there can be very many.
type ticket struct {
	id        desk.ID
	version   int64
	urgency   int
	createdAt time.Time
	passes    []desk.Pass
	// bucket is nil unless it waits, as it has since queuedAt.
	bucket   *bucket
	queuedAt time.Time
	// Its offer expires, and its escalation, by that review ticket, is overdue.
	expires, overdue time.Time
	review           desk.ID
	// deadline is when its alarm is set for.
	deadline time.Time
}

// before is the order of service.
func (t *ticket) before(other *ticket) bool {
	return cmp.Or(other.urgency-t.urgency, t.createdAt.Compare(other.createdAt), strings.Compare(string(t.id), string(other.id))) < 0
}

func newBoard() *board {
	return &board{
		queues: map[desk.ID]*queue{}, members: map[desk.ID]*member{}, tickets: map[desk.ID]*ticket{},
		stirred: map[*bucket]struct{}{}, freed: map[*member]struct{}{},
		deadlines: newAlarms(), coolOffs: newAlarms(),
	}
}

func (b *board) stir(buckets ...*bucket) {
	for _, bucket := range buckets {
		b.stirred[bucket] = struct{}{}
	}
}

// queue makes a place for a queue that is heard of before its own event.
func (b *board) queue(id desk.ID) *queue {
	q := b.queues[id]
	if q == nil {
		q = &queue{settings: &desk.Queue{ID: id}, free: map[*member]struct{}{}}
		b.queues[id] = q
	}
	return q
}

func (b *board) apply(event *desk.Event) {
	for _, change := range event.Changes() {
		var given int64
		if event.GaveTicket() && change.Is.Ref() == event.Assignee.Ref() {
			given = event.Sequence
		}
		b.put(change.Is, given)
	}
}

// put replaces what the board has of an entity.
func (b *board) put(entity desk.Entity, lastGiven int64) {
	switch e := entity.(type) {
	case *desk.Queue:
		b.putQueue(e)
	case *desk.Assignee:
		b.putMember(e, lastGiven)
	case *desk.Ticket:
		b.putTicket(e)
	}
}

func (b *board) putQueue(settings *desk.Queue) {
	q := b.queue(settings.ID)
	was, _ := q.settings.OverflowAt(time.Unix(0, 0))
	q.settings = settings
	if is, _ := settings.OverflowAt(time.Unix(0, 0)); !is.Equal(was) {
		q.buckets.each(func(bucket *bucket) {
			bucket.tickets.Ascend(func(t *ticket) bool {
				b.schedule(t)
				return true
			})
		})
	}
}

func (b *board) putMember(assignee *desk.Assignee, lastGiven int64) {
	m := b.members[assignee.ID]
	if m == nil {
		m = &member{Assignee: &desk.Assignee{}}
		b.members[assignee.ID] = m
	}
	was := m.Assignee
	m.Assignee, m.load, m.lastGiven = assignee, assignee.Load, max(m.lastGiven, lastGiven)
	for _, id := range was.Queues {
		delete(b.queue(id).free, m)
	}
	if assignee.Status != desk.AssigneeAvailable || !assignee.HasRoom(1) || len(assignee.Queues) == 0 {
		delete(b.freed, m)
		return
	}
	for _, id := range assignee.Queues {
		b.queue(id).free[m] = struct{}{}
	}
	if was.Status != assignee.Status || assignee.Capacity-assignee.Load > was.Capacity-was.Load ||
		!slices.Equal(was.Queues, assignee.Queues) || !slices.Equal(was.Skills, assignee.Skills) {
		b.freed[m] = struct{}{}
	}
}

func (b *board) putTicket(latest *desk.Ticket) {
	if old := b.tickets[latest.ID]; old != nil {
		b.remove(old)
	}
	e := latest.Escalation
	awaiting := e != nil && e.State == desk.EscalationAwaiting
	if !latest.Waiting() && latest.OfferExpiresAt == nil && !awaiting {
		return
	}
	t := &ticket{id: latest.ID, version: latest.Version}
	if latest.OfferExpiresAt != nil {
		t.expires = *latest.OfferExpiresAt
	}
	if awaiting {
		t.overdue, t.review = e.Deadline, e.ReviewTicketID
	}
	b.tickets[t.id] = t
	if latest.Waiting() {
		t.urgency, t.createdAt, t.passes = slices.Index(desk.Priorities, latest.Priority), latest.CreatedAt, latest.PassedBy
		t.queuedAt = *cmp.Or(latest.QueuedAt, &latest.UpdatedAt)
		q := b.queue(latest.QueueID)
		t.bucket = q.buckets.find(q, slices.Sorted(slices.Values(latest.Skills)), latest.Weight)
		t.bucket.tickets.ReplaceOrInsert(t)
		b.waiting++
		b.stir(t.bucket)
		for _, pass := range t.passes {
			b.coolOffs.set(t, pass.At.Add(desk.CoolOff))
		}
	}
	b.schedule(t)
}

func (b *board) remove(t *ticket) {
	delete(b.tickets, t.id)
	b.deadlines.unset(t, t.deadline)
	if t.bucket == nil {
		return
	}
	for _, pass := range t.passes {
		b.coolOffs.unset(t, pass.At.Add(desk.CoolOff))
	}
	b.waiting--
	if t.bucket.tickets.Delete(t); t.bucket.tickets.Len() == 0 {
		t.bucket.queue.buckets.drop(t.bucket.skills, t.bucket.weight)
		delete(b.stirred, t.bucket)
	}
}

// bucket is the tickets of a queue that need the same skills and weight, in order
// of service. If nobody can take its first, nobody can take any.
type bucket struct {
	queue   *queue
	skills  []desk.ID
	weight  int64
	tickets *btree.BTreeG[*ticket]
}
