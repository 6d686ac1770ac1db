package desk

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Before is the order in which waiting tickets are routed, over all queues: highest priority, then oldest, then id.
// ByDue puts the earliest due_at ahead of those, and tickets without one last.
func (o Order) Before(a, b *Ticket) bool { return o.Compare(a, b) < 0 }

// Compare is negative if a is served before b, and zero for the same ticket.
func (o Order) Compare(a, b *Ticket) int {
	if o == ByDue && (a.DueAt == nil) != (b.DueAt == nil) {
		if b.DueAt == nil {
			return -1
		}
		return 1
	}
	if o == ByDue && a.DueAt != nil && !a.DueAt.Equal(*b.DueAt) {
		return a.DueAt.Compare(*b.DueAt)
	}
	if a.Priority != b.Priority {
		return slices.Index(Priorities, b.Priority) - slices.Index(Priorities, a.Priority)
	}
	if age := a.CreatedAt.Compare(b.CreatedAt); age != 0 {
		return age
	}
	return compareIDs(a.ID, b.ID)
}

// Place returns a ticket with only the fields that Order reads.
func (t *Ticket) Place() *Ticket {
	return &Ticket{ID: t.ID, Priority: t.Priority, CreatedAt: t.CreatedAt, DueAt: t.DueAt}
}

// compareIDs breaks a tie. Runs of digits compare as numbers, and ids that differ only in leading zeros by their bytes.
func compareIDs(first, second ID) int {
	a, b := string(first), string(second)
	for a != "" && b != "" {
		m, n := leadingDigits(a), leadingDigits(b)
		if m == 0 || n == 0 {
			if a[0] != b[0] {
				return cmp.Compare(a[0], b[0])
			}
			a, b = a[1:], b[1:]
			continue
		}
		x, y := strings.TrimLeft(a[:m], "0"), strings.TrimLeft(b[:n], "0")
		if order := cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y)); order != 0 {
			return order
		}
		a, b = a[m:], b[n:]
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(first, second))
}

func leadingDigits(text string) (n int) {
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}

// Contender is an assignee with their place in the turn.
type Contender struct {
	*Assignee
	// LastGiven is the sequence of the event that was their last turn, or 0.
	LastGiven int64
}

// Given returns the contender as they would be after the ticket, in a turn with a number beyond all that have been.
func (c Contender) Given(ticket *Ticket, queue *Queue, now time.Time, turn int64) Contender {
	next := *c.Assignee
	next.count(ticket, 1)
	next.noteGiven(queue, now, turn)
	return Contender{&next, turn}
}

// Rank is negative if the queue would rather give the ticket to a than to b. It doesn't ask whether either is eligible.
func (w *Wait) Rank(a, b Contender) int {
	if aPassed, bPassed := w.Ticket.PassedOn(a.ID), w.Ticket.PassedOn(b.ID); aPassed != bPassed {
		return either(aPassed, 1, -1)
	}
	return w.Queue.Rank(a, b)
}

// Rank is Wait.Rank for a ticket that neither has given back.
func (q *Queue) Rank(a, b Contender) int {
	order := cmp.Compare(a.LastGiven, b.LastGiven)
	switch q.Strategy {
	case Rotation:
		order = cmp.Compare(a.turnIn(q.ID).Number, b.turnIn(q.ID).Number)
	case LeastLoaded:
		// Shares of capacity are cross-multiplied, so that equal ones tie exactly.
		order = cmp.Or(cmp.Compare(a.Load*max(b.Capacity, 1), b.Load*max(a.Capacity, 1)), order)
	case RoundRobin:
	}
	if order != 0 {
		return order
	}
	return compareIDs(a.ID, b.ID)
}

// RanksLike reports whether two queues put any assignees in the same order.
func (q *Queue) RanksLike(other *Queue) bool {
	return q.Strategy == other.Strategy && (q.Strategy != Rotation || q.ID == other.ID)
}
