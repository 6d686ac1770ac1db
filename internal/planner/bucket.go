package planner

import (
	"slices"

	"github.com/google/btree"

	"allot/internal/desk"
)

const treeDegree = 16

// spareTicketNodes is shared, as most buckets are short-lived and each would otherwise get a list of its own.
var spareTicketNodes = btree.NewFreeListG[*ticket](btree.DefaultFreeListSize)

// newTicketTree keeps tickets in the order in which they are served.
func newTicketTree() *btree.BTreeG[*ticket] {
	return btree.NewWithFreeListG(treeDegree, func(a, b *ticket) bool { return a.ServedBefore(&b.Ticket) }, spareTicketNodes)
}

// bucket is the waiting tickets that have the same requirement.
type bucket struct {
	queue *queue
	// requirement has its skills sorted.
	requirement desk.Requirement
	tickets     *btree.BTreeG[*ticket]
}

// after returns the ticket that is served next after t, or nil.
func (b *bucket) after(t *ticket) (next *ticket) {
	b.tickets.AscendGreaterOrEqual(t, func(other *ticket) bool {
		if other != t {
			next = other
		}
		return next == nil
	})
	return next
}

// bucketIndex files a queue's buckets in a trie of their sorted skills. To find what a
// member could take, it walks only the branches of their skills, however many others there are.
type bucketIndex struct {
	byWeight map[int64]*bucket
	bySkill  map[desk.ID]*bucketIndex
}

// bucketFor returns the bucket for a requirement, making it if need be.
func (q *queue) bucketFor(requirement desk.Requirement) *bucket {
	requirement.Skills = slices.Sorted(slices.Values(requirement.Skills))
	x := &q.buckets
	for _, skill := range requirement.Skills {
		if x.bySkill == nil {
			x.bySkill = map[desk.ID]*bucketIndex{}
		}
		if x.bySkill[skill] == nil {
			x.bySkill[skill] = new(bucketIndex)
		}
		x = x.bySkill[skill]
	}
	if x.byWeight == nil {
		x.byWeight = map[int64]*bucket{}
	}
	if x.byWeight[requirement.Weight] == nil {
		x.byWeight[requirement.Weight] = &bucket{q, requirement, newTicketTree()}
	}
	return x.byWeight[requirement.Weight]
}

func (x *bucketIndex) empty() bool { return len(x.byWeight)+len(x.bySkill) == 0 }

// drop removes a bucket, and the branches that led only to it.
func (x *bucketIndex) drop(skills []desk.ID, weight int64) {
	if len(skills) == 0 {
		delete(x.byWeight, weight)
		return
	}
	branch := x.bySkill[skills[0]]
	if branch.drop(skills[1:], weight); branch.empty() {
		delete(x.bySkill, skills[0])
	}
}

// eachMetBy visits the buckets whose requirement the assignee meets.
func (x *bucketIndex) eachMetBy(assignee *desk.Assignee, visit func(*bucket)) {
	for _, bucket := range x.byWeight {
		if bucket.requirement.MetBy(assignee) {
			visit(bucket)
		}
	}
	for _, skill := range assignee.Skills {
		if branch := x.bySkill[skill]; branch != nil {
			branch.eachMetBy(assignee, visit)
		}
	}
}

func (x *bucketIndex) each(visit func(*bucket)) {
	for _, bucket := range x.byWeight {
		visit(bucket)
	}
	for _, branch := range x.bySkill {
		branch.each(visit)
	}
}
