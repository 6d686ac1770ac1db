package simulate

import (
	"container/heap"
	"time"
)

// agenda holds what is yet to happen. Things of the same time happen in the order in which they were added.
type agenda struct {
	items appointments
	added int64
}

type appointment struct {
	micros, number int64
	act            func()
}

func (a *agenda) add(at time.Time, act func()) {
	a.added++
	a.items = append(a.items, appointment{at.UnixMicro(), a.added, act})
	heap.Fix(&a.items, len(a.items)-1)
}

// next is the zero time for never.
func (a *agenda) next() time.Time {
	if len(a.items) == 0 {
		return time.Time{}
	}
	return time.UnixMicro(a.items[0].micros).UTC()
}

// take returns nil once nothing more is due.
func (a *agenda) take(now time.Time) func() {
	if len(a.items) == 0 || a.items[0].micros > now.UnixMicro() {
		return nil
	}
	act := a.items[0].act
	heap.Pop(&a.items)
	return act
}

// appointments is a heap whose items don't pass through Push and Pop, which would allocate for each.
type appointments []appointment

func (a appointments) Len() int      { return len(a) }
func (a appointments) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (*appointments) Push(any)       {}

func (a appointments) Less(i, j int) bool {
	return a[i].micros < a[j].micros || a[i].micros == a[j].micros && a[i].number < a[j].number
}

func (a *appointments) Pop() any {
	last := len(*a) - 1
	(*a)[last] = appointment{}
	*a = (*a)[:last]
	return nil
}
