package desk

import (
	"cmp"
	"slices"
)

// ServedBefore is the order in which waiting tickets are routed, over all
// queues: highest priority, then oldest, then id.
func (t *Ticket) ServedBefore(other *Ticket) bool {
	if t.Priority != other.Priority {
		return slices.Index(Priorities, t.Priority) > slices.Index(Priorities, other.Priority)
	}
	if age := t.CreatedAt.Compare(other.CreatedAt); age != 0 {
		return age < 0
	}
	return t.ID < other.ID
}

// Contender is an assignee with their place in the turn.
type Contender struct {
	*Assignee
	// LastGiven is the sequence of the event that last gave them a ticket, or 0.
	LastGiven int64
}

// Given returns the contender as they would be once the event at that sequence had given them the ticket.
func (c Contender) Given(ticket *Ticket, sequence int64) Contender {
	next := *c.Assignee
	next.Load += ticket.Weight
	return Contender{&next, sequence}
}

// RanksAhead reports whether the queue would rather give the ticket to a than to b.
// It doesn't ask whether either is eligible.
func (q *Queue) RanksAhead(ticket *Ticket, a, b Contender) bool {
	if aPassed, bPassed := ticket.passBy(a.ID) != nil, ticket.passBy(b.ID) != nil; aPassed != bPassed {
		return bPassed
	}
	if order := q.Strategy.compare(a, b); order != 0 {
		return order < 0
	}
	return a.ID < b.ID
}

func (s Strategy) compare(a, b Contender) int {
	turn := cmp.Compare(a.LastGiven, b.LastGiven)
	if s == RoundRobin {
		return turn
	}
	// Shares of capacity are cross-multiplied, so that equal ones tie exactly.
	return cmp.Or(cmp.Compare(a.Load*b.Capacity, b.Load*a.Capacity), turn)
}
