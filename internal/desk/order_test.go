package desk

import (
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
		{ID: "a", Priority: PriorityNormal, CreatedAt: later},
		{ID: "b", Priority: PriorityNormal, CreatedAt: later},
		{ID: "A", Priority: PriorityLow, CreatedAt: noon},
	}
	for i, a := range inOrder {
		for j, b := range inOrder {
			require.Equal(t, i < j, a.ServedBefore(b), "%s before %s", a.ID, b.ID)
		}
	}
}

func TestRankOfContenders(t *testing.T) {
	contender := func(id ID, load, capacity, lastGiven int64) Contender {
		return Contender{&Assignee{ID: id, Load: load, Capacity: capacity}, lastGiven}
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
		"giving it back outweighs load":       {LeastLoaded, contender("Z", 3, 4, 9), contender("P", 0, 4, 1)},
		"giving it back outweighs the turn":   {RoundRobin, contender("Z", 3, 4, 9), contender("P", 0, 4, 1)},
		"two who gave it back rank as usual":  {LeastLoaded, contender("Q", 0, 4, 9), contender("P", 1, 4, 1)},
	} {
		queue := &Queue{Strategy: c.strategy}
		require.True(t, queue.RanksAhead(ticket, c.ahead, c.behind), name)
		require.False(t, queue.RanksAhead(ticket, c.behind, c.ahead), name)
	}
}
