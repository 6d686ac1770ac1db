package desk

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOrderOfService(t *testing.T) {
	later := noon.Add(time.Microsecond)
	inOrder := []*Ticket{
		{ID: "z", Priority: PriorityUrgent, CreatedAt: later},
		{ID: "y", Priority: PriorityHigh, CreatedAt: later},
		{ID: "x", Priority: PriorityNormal, CreatedAt: noon},
		{ID: "9", Priority: PriorityNormal, CreatedAt: later},
		{ID: "10", Priority: PriorityNormal, CreatedAt: later},
		{ID: "A", Priority: PriorityLow, CreatedAt: noon},
	}
	byDue := append([]*Ticket{
		{ID: "soon", Priority: PriorityLow, CreatedAt: later, DueAt: &noon},
		{ID: "then", Priority: PriorityHigh, CreatedAt: later, DueAt: &later},
		{ID: "as late", Priority: PriorityLow, CreatedAt: noon, DueAt: &later},
	}, inOrder...)
	for order, tickets := range map[Order][]*Ticket{"": inOrder, ByDue: byDue} {
		for i, a := range tickets {
			for j, b := range tickets {
				require.Equal(t, i < j, order.Before(a.Place(), b.Place()), "%s before %s", a.ID, b.ID)
			}
		}
	}
}

func TestRunsOfDigitsCompareAsNumbers(t *testing.T) {
	inOrder := []ID{"-5", "0", "007", "7", "7a", "9", "10", "99999999999999999999", "100000000000000000000", "T", "T-2", "T-10", "T-10.2", "T-10.10", "T1", "Ta", "٢"}
	for i, a := range inOrder {
		for j, b := range inOrder {
			require.Equal(t, cmp.Compare(i, j), compareIDs(a, b), "%s and %s", a, b)
		}
	}
}

func TestRankOfContenders(t *testing.T) {
	contender := func(id ID, load, capacity, lastGiven int64) Contender {
		return Contender{&Assignee{ID: id, Load: load, Capacity: capacity}, lastGiven}
	}
	rotated := func(c Contender, turns ...Turn) Contender {
		c.Turns = turns
		return c
	}
	ticket := waitingTicket(passedBy("P", time.Hour), passedBy("Q", time.Minute))
	for name, c := range map[string]struct {
		strategy      Strategy
		ahead, behind Contender
	}{
		"the lower share, not the lower load": {LeastLoaded, contender("B", 2, 8, 9), contender("A", 1, 2, 1)},
		"equal shares go by turn":             {LeastLoaded, contender("B", 3, 9, 1), contender("A", 1, 3, 2)},
		"equal shares and turns go by id":     {LeastLoaded, contender("A", 2, 6, 0), contender("B", 1, 3, 0)},
		"round robin ignores load":            {RoundRobin, contender("B", 3, 4, 1), contender("A", 0, 4, 2)},
		"round robin starts by id":            {RoundRobin, contender("A", 3, 4, 0), contender("B", 0, 4, 0)},
		"rotation goes by this queue alone": {
			Rotation, rotated(contender("B", 3, 4, 9), Turn{QueueID: "q", Number: 1}, Turn{QueueID: "busy", Number: 9}), rotated(contender("A", 0, 4, 2), Turn{QueueID: "q", Number: 2}),
		},
		"giving it back outweighs load":      {LeastLoaded, contender("Z", 3, 4, 9), contender("P", 0, 4, 1)},
		"giving it back outweighs the turn":  {RoundRobin, contender("Z", 3, 4, 9), contender("P", 0, 4, 1)},
		"two who gave it back rank as usual": {LeastLoaded, contender("Q", 0, 4, 9), contender("P", 1, 4, 1)},
	} {
		wait := Wait{Ticket: ticket, Queue: &Queue{ID: "q", Strategy: c.strategy}}
		require.Negative(t, wait.Rank(c.ahead, c.behind), name)
		require.Positive(t, wait.Rank(c.behind, c.ahead), name)
	}
}
