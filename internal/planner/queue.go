package planner

import (
	"maps"
	"slices"

	"github.com/google/btree"

	"allot/internal/desk"
)

type queue struct {
	// settings is nil while the board lacks the queue itself. Its tickets are not routed meanwhile.
	settings *desk.Queue
	members  set[*member]
	// free has those who are on duty and not full, in the order of ranking, which is never nil.
	free    *btree.BTreeG[*member]
	ranking *desk.Queue

	// buckets has its waiting tickets by the key of their requirement, and held those that someone holds.
	buckets map[string]*bucket
	held    set[*ticket]
	// These have the buckets that its members may draw on, which a step can make those of another queue.
	pushed, pulled bucketIndex
}

func (q *queue) indexFor(b *bucket) *bucketIndex {
	if b.pushed() {
		return &q.pushed
	}
	return &q.pulled
}

// queue makes a place for a queue that is heard of before its own event.
func (b *Board) queue(id desk.ID) *queue {
	q := b.queues[id]
	if q == nil {
		q = &queue{buckets: map[string]*bucket{}}
		q.rankBy(&desk.Queue{Strategy: desk.LeastLoaded})
		b.queues[id] = q
	}
	return q
}

func (b *Board) settingsOf(id desk.ID) *desk.Queue {
	if q := b.queues[id]; q != nil {
		return q.settings
	}
	return nil
}

func (q *queue) rankBy(settings *desk.Queue) {
	q.ranking = settings
	q.free = btree.NewWithFreeListG(treeDegree, func(a, b *member) bool { return settings.Rank(a.Contender, b.Contender) < 0 }, spareMemberNodes)
	for m := range q.members {
		if m.Free() {
			q.free.ReplaceOrInsert(m)
		}
	}
}

func (b *Board) putQueue(id desk.ID, settings *desk.Queue) {
	q := b.queue(id)
	if desk.RoutesAlike(q.settings, settings) {
		q.settings = settings
		return
	}
	tickets := slices.Collect(maps.Keys(q.held))
	for _, bucket := range q.buckets {
		tickets = slices.AppendSeq(tickets, bucket.from(nil))
	}
	b.refile(tickets, func() { q.settings = settings })
	if settings == nil {
		return
	}
	if !settings.RanksLike(q.ranking) {
		q.rankBy(settings)
	}
	if settings.PaceSeconds > 0 {
		for _, m := range b.members {
			b.setMemberEligibility(m)
		}
	}
}
