package router

import (
	"github.com/google/btree"

	"allot/internal/desk"
)

const treeDegree = 16

// shelf files a queue's buckets in a trie of their sorted skills. A freed member
// walks only the branches of skills that they have, however many others there are.
type shelf struct {
	byWeight map[int64]*bucket
	bySkill  map[desk.ID]*shelf
}

// find returns the bucket for those sorted skills and that weight, making it if need be.
func (s *shelf) find(q *queue, skills []desk.ID, weight int64) *bucket {
	for _, skill := range skills {
		if s.bySkill == nil {
			s.bySkill = map[desk.ID]*shelf{}
		}
		if s.bySkill[skill] == nil {
			s.bySkill[skill] = new(shelf)
		}
		s = s.bySkill[skill]
	}
	if s.byWeight == nil {
		s.byWeight = map[int64]*bucket{}
	}
	if s.byWeight[weight] == nil {
		s.byWeight[weight] = &bucket{q, skills, weight, btree.NewWithFreeListG(treeDegree, (*ticket).before, spareNodes)}
	}
	return s.byWeight[weight]
}

// spareNodes is shared, as most buckets are short-lived and each would otherwise get a list of its own.
var spareNodes = btree.NewFreeListG[*ticket](btree.DefaultFreeListSize)

// drop removes a bucket, and the branches that led only to it.
func (s *shelf) drop(skills []desk.ID, weight int64) {
	if len(skills) == 0 {
		delete(s.byWeight, weight)
		return
	}
	branch := s.bySkill[skills[0]]
	if branch.drop(skills[1:], weight); len(branch.byWeight)+len(branch.bySkill) == 0 {
		delete(s.bySkill, skills[0])
	}
}

// within visits the buckets that need no more than those skills and that room.
func (s *shelf) within(skills []desk.ID, room int64, visit func(*bucket)) {
	for weight, bucket := range s.byWeight {
		if weight <= room {
			visit(bucket)
		}
	}
	for _, skill := range skills {
		if branch := s.bySkill[skill]; branch != nil {
			branch.within(skills, room, visit)
		}
	}
}

func (s *shelf) each(visit func(*bucket)) {
	for _, bucket := range s.byWeight {
		visit(bucket)
	}
	for _, branch := range s.bySkill {
		branch.each(visit)
	}
}
