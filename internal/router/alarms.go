package router

import (
	"cmp"
	"strings"
	"time"

	"github.com/google/btree"

	"allot/internal/desk"
)

const (
	// grace covers the small error between the router's reading of Postgres's clock and the write path's.
	grace = 10 * time.Millisecond
	// snooze is when a deadline is tried again if no event has come of it.
	snooze = 250 * time.Millisecond
)

type alarm struct {
	at     time.Time
	ticket *ticket
}

// alarms are times at which to look at tickets again. They are only a cache:
// the deadlines themselves are in the tickets, in Postgres.
type alarms struct{ tree *btree.BTreeG[alarm] }

func newAlarms() alarms {
	return alarms{btree.NewG(treeDegree, func(a, b alarm) bool {
		return cmp.Or(a.at.Compare(b.at), strings.Compare(string(a.ticket.id), string(b.ticket.id))) < 0
	})}
}

func (a alarms) set(t *ticket, at time.Time)   { a.tree.ReplaceOrInsert(alarm{at, t}) }
func (a alarms) unset(t *ticket, at time.Time) { a.tree.Delete(alarm{at, t}) }

// next returns when the first alarm rings, or the zero time.
func (a alarms) next() time.Time {
	if first, ok := a.tree.Min(); ok {
		return first.at.Add(grace)
	}
	return time.Time{}
}

// pop returns a ticket whose alarm has rung, or nil.
func (a alarms) pop(now time.Time) *ticket {
	if next := a.next(); next.IsZero() || next.After(now) {
		return nil
	}
	first, _ := a.tree.DeleteMin()
	return first.ticket
}

// earlier takes the zero time for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// schedule sets the alarm for a ticket's first deadline.
func (b *board) schedule(t *ticket) {
	b.deadlines.unset(t, t.deadline)
	if t.deadline = earlier(t.expires, t.overdue); t.bucket != nil {
		overflow, _ := t.bucket.queue.settings.OverflowAt(t.queuedAt)
		t.deadline = earlier(t.deadline, overflow)
	}
	if !t.deadline.IsZero() {
		b.deadlines.set(t, t.deadline)
	}
}

// due returns tickets whose deadline has passed. Each comes up again until an event replaces it.
func (b *board) due(now time.Time, limit int) (ids []desk.ID) {
	for len(ids) < limit {
		t := b.deadlines.pop(now)
		if t == nil {
			break
		}
		if b.ripe(t, now) {
			ids = append(ids, t.id)
		}
		t.deadline = now.Add(snooze).Round(0)
		b.deadlines.set(t, t.deadline)
	}
	return ids
}

// ripe reports whether a command could act on one of the ticket's deadlines now.
func (b *board) ripe(t *ticket, now time.Time) bool {
	passed := func(at time.Time) bool { return !at.IsZero() && !now.Before(at) }
	// While the review is on offer it has a holder, and the offer's end settles the escalation.
	if review := b.tickets[t.review]; passed(t.expires) || passed(t.overdue) && (review == nil || review.expires.IsZero()) {
		return true
	}
	if t.bucket == nil {
		return false
	}
	// A bucket that is still stirred may yet be served.
	_, stirred := b.stirred[t.bucket]
	overflow, _ := t.bucket.queue.settings.OverflowAt(t.queuedAt)
	return passed(overflow) && !stirred
}

func (b *board) waits(id desk.ID) bool { return b.tickets[id] != nil && b.tickets[id].bucket != nil }

// warmUp stirs the tickets that someone has finished cooling off for.
func (b *board) warmUp(now time.Time) {
	for t := b.coolOffs.pop(now); t != nil; t = b.coolOffs.pop(now) {
		b.stir(t.bucket)
	}
}

func (b *board) nextAlarm() time.Time {
	return earlier(earlier(b.deadlines.next(), b.coolOffs.next()), time.Now().AddDate(1, 0, 0))
}
