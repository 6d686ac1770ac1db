package planner

import (
	"iter"
	"maps"
	"slices"

	"github.com/google/btree"

	"allot/internal/desk"
	"allot/internal/fields"
)

const treeDegree = 16

// spareTicketNodes is shared, as most buckets are short-lived and each would otherwise get a list of its own.
var spareTicketNodes = btree.NewFreeListG[*ticket](btree.DefaultFreeListSize)

// newTicketTree keeps tickets in the order in which they are served.
func (b *Board) newTicketTree() *btree.BTreeG[*ticket] {
	order := b.order
	return btree.NewWithFreeListG(treeDegree, func(a, b *ticket) bool { return order.Before(&a.Ticket, &b.Ticket) }, spareTicketNodes)
}

// bucket is the waiting tickets that have the same requirement.
type bucket struct {
	queue *queue
	key   string
	// requirement has its skills sorted.
	requirement desk.Requirement
	tickets     *btree.BTreeG[*ticket]
	// unmet means that a plan found nobody to meet it, so another ticket in it changes nothing.
	unmet bool
}

// from yields the tickets that are served after one, which needn't be in the bucket, or all for nil.
func (b *bucket) from(after *ticket) iter.Seq[*ticket] {
	return func(yield func(*ticket) bool) {
		if after == nil {
			b.tickets.Ascend(yield)
		} else {
			b.tickets.AscendGreaterOrEqual(after, func(t *ticket) bool { return t.ID == after.ID || yield(t) })
		}
	}
}

// advance adds to fronts the bucket's first ticket after one, if it has any.
func (b *bucket) advance(fronts *btree.BTreeG[*ticket], after *ticket) {
	for next := range b.from(after) {
		fronts.ReplaceOrInsert(next)
		return
	}
}

// pushed reports whether the router gives out its tickets.
func (b *bucket) pushed() bool { return b.queue.settings != nil && b.queue.settings.Mode != desk.Pull }

// edit changes which tickets a bucket has, and keeps its first among the board's fronts.
func (b *Board) edit(bucket *bucket, change func(*ticket) (*ticket, bool), t *ticket) {
	was, _ := bucket.tickets.Min()
	change(t)
	is, _ := bucket.tickets.Min()
	if was != is && was != nil {
		b.fronts.Delete(was)
	}
	if was != is && is != nil {
		b.fronts.ReplaceOrInsert(is)
	}
}

// named lists the only assignees who may have its tickets, or none if it isn't so narrow.
func (b *bucket) named() []desk.ID {
	if step := b.requirement.Step; step != nil {
		return step.Assignees
	}
	return nil
}

// skills lists all that it asks for, in order.
func (b *bucket) skills() []desk.ID {
	skills := slices.Clone(b.requirement.Skills)
	if step := b.requirement.Step; step != nil {
		skills = slices.AppendSeq(skills, maps.Keys(step.SkillLevels))
	}
	slices.Sort(skills)
	return slices.Compact(skills)
}

// bucketFor returns the bucket for a requirement, making it if need be.
func (b *Board) bucketFor(q *queue, requirement desk.Requirement) *bucket {
	requirement.Skills = slices.Sorted(slices.Values(requirement.Skills))
	key := fields.AppendSet(make([]byte, 0, 128), &requirement)
	if found := q.buckets[string(key)]; found != nil {
		return found
	}
	made := &bucket{queue: q, key: string(key), requirement: requirement, tickets: b.newTicketTree()}
	if q.buckets[made.key] = made; requirement.HoldsRoom {
		b.holding.add(made)
	}
	for _, id := range made.named() {
		naming := b.naming[id]
		naming.add(made)
		b.naming[id] = naming
	}
	if len(made.named()) == 0 {
		for _, id := range requirement.Queues() {
			b.queue(id).indexFor(made).add(made.skills(), made)
		}
	}
	return made
}

func (b *Board) dropBucket(empty *bucket) {
	delete(empty.queue.buckets, empty.key)
	delete(b.changed, empty)
	delete(b.holding, empty)
	for _, id := range empty.named() {
		if delete(b.naming[id], empty); len(b.naming[id]) == 0 {
			delete(b.naming, id)
		}
	}
	if len(empty.named()) == 0 {
		for _, id := range empty.requirement.Queues() {
			b.queue(id).indexFor(empty).drop(empty.skills(), empty)
		}
	}
}

func (b *Board) markChanged(bucket *bucket) {
	if bucket.unmet = false; bucket.pushed() {
		b.changed.add(bucket)
	}
}

func (b *Board) meets(m *member, bucket *bucket) bool {
	return bucket.queue.settings != nil && bucket.requirement.MetBy(m.Assignee, b.now)
}

// eachOpenTo visits the buckets whose requirement the member may meet, some perhaps twice.
func (b *Board) eachOpenTo(m *member, pulledToo bool, visit func(*bucket)) {
	for bucket := range b.naming[m.ID] {
		visit(bucket)
	}
	skills := m.AllSkills()
	for _, id := range m.Queues {
		q := b.queue(id)
		if q.pushed.eachWithin(skills, visit); pulledToo {
			q.pulled.eachWithin(skills, visit)
		}
	}
}

// bucketIndex files buckets in a trie of their sorted skills. To find what a member
// could take, it walks only the branches of their skills, however many others there are.
type bucketIndex struct {
	here    set[*bucket]
	bySkill map[desk.ID]*bucketIndex
}

func (x *bucketIndex) add(skills []desk.ID, bucket *bucket) {
	for _, skill := range skills {
		if x.bySkill == nil {
			x.bySkill = map[desk.ID]*bucketIndex{}
		}
		if x.bySkill[skill] == nil {
			x.bySkill[skill] = new(bucketIndex)
		}
		x = x.bySkill[skill]
	}
	x.here.add(bucket)
}

// drop removes a bucket, and the branches that led only to it.
func (x *bucketIndex) drop(skills []desk.ID, bucket *bucket) {
	if len(skills) == 0 {
		delete(x.here, bucket)
		return
	}
	branch := x.bySkill[skills[0]]
	if branch.drop(skills[1:], bucket); len(branch.here)+len(branch.bySkill) == 0 {
		delete(x.bySkill, skills[0])
	}
}

// eachWithin visits the buckets that ask for no skill beyond these.
func (x *bucketIndex) eachWithin(skills []desk.ID, visit func(*bucket)) {
	for bucket := range x.here {
		visit(bucket)
	}
	if len(x.bySkill) == 0 {
		return
	}
	for _, skill := range skills {
		if branch := x.bySkill[skill]; branch != nil {
			branch.eachWithin(skills, visit)
		}
	}
}
