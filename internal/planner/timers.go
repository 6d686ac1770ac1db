package planner

import (
	"cmp"
	"time"

	"github.com/google/btree"

	"allot/internal/desk"
)

type timer struct {
	at  time.Time
	ref desk.Ref
}

func (t timer) before(other timer) bool {
	if order := t.at.Compare(other.at); order != 0 {
		return order < 0
	}
	return cmp.Or(cmp.Compare(t.ref.ID, other.ref.ID), cmp.Compare(t.ref.Kind, other.ref.Kind)) < 0
}

// spareTimerNodes is shared, which keeps an empty board small.
var spareTimerNodes = btree.NewFreeListG[timer](btree.DefaultFreeListSize)

// timers are times at which to look at entities again, one for each at most.
type timers struct{ tree *btree.BTreeG[timer] }

func newTimers() timers {
	return timers{btree.NewWithFreeListG(treeDegree, timer.before, spareTimerNodes)}
}

// move resets an entity's timer. The entity remembers in setFor what it is set for. The zero time is never.
func (ts timers) move(ref desk.Ref, setFor *time.Time, to time.Time) {
	if setFor.Equal(to) {
		return
	}
	if !setFor.IsZero() {
		ts.tree.Delete(timer{*setFor, ref})
	}
	if *setFor = to; !to.IsZero() {
		ts.tree.ReplaceOrInsert(timer{to, ref})
	}
}

// first returns the earliest timer, or the zero one.
func (ts timers) first() timer {
	first, _ := ts.tree.Min()
	return first
}
