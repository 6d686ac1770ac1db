package simulating

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	handleSeconds = 180
	withinSeconds = 20
	// One run's waits are correlated, so the error is taken from independent runs.
	replications = 16
	// Student's t with 15 degrees of freedom lies beyond this one time in 1,000.
	criticalT = 4.073
)

// erlangC gives the service level and the mean wait of an M/M/c queue that is offered a load, in erlangs.
func erlangC(servers int, load float64) (level, meanWait float64) {
	blocked := 1.0
	for n := 1; n <= servers; n++ {
		blocked = load * blocked / (float64(n) + load*blocked)
	}
	c := float64(servers)
	waits, drainRate := c*blocked/(c-load*(1-blocked)), (c-load)/handleSeconds
	return 1 - waits*math.Exp(-drainRate*withinSeconds), waits / drainRate
}

func callCentre(seed, servers int, load, tickets float64) string {
	perHour := load * 3600 / handleSeconds
	return fmt.Sprintf(`{"seed": %d, "hours": %v, "within_seconds": %d, "queues": [{"id": "q"}],
		"assignees": [{"id": "a", "copies": %d, "capacity": 1, "queues": ["q"]}],
		"arrivals": [{"queue_id": "q", "per_hour": %v, "handle_seconds": %d}]}`, seed, tickets/perHour, withinSeconds, servers, perHour, handleSeconds)
}

// standardErrors is how far the samples' mean lies from a value.
func standardErrors(samples []float64, from float64) float64 {
	var mean, squares float64
	n := float64(len(samples))
	for _, sample := range samples {
		mean += sample / n
	}
	for _, sample := range samples {
		squares += (sample - mean) * (sample - mean)
	}
	return math.Abs(mean-from) / math.Sqrt(squares/(n-1)/n)
}

func TestOneQueueMatchesErlangC(t *testing.T) {
	for _, c := range []struct {
		servers int
		load    float64
	}{{1, 0.5}, {3, 2.1}, {12, 10}, {40, 34}} {
		t.Run(fmt.Sprintf("%d at %v", c.servers, c.load), func(t *testing.T) {
			t.Parallel()
			var levels, waits, occupancies []float64
			for seed := range replications {
				// Starting empty flatters the first few hundred tickets of a large desk, so it gets more.
				answer := run(t, callCentre(seed, c.servers, c.load, float64(3000+100*c.servers)))
				require.Empty(t, answer.Warnings)
				row, occupancy := answer.Queues[0], 0.0
				require.Equal(t, row.Created, row.Closed)
				for _, a := range answer.Assignees {
					occupancy += a.Occupancy / float64(c.servers)
				}
				levels, waits, occupancies = append(levels, *row.ServiceLevel), append(waits, row.WaitSeconds.Mean), append(occupancies, occupancy)
			}
			level, wait := erlangC(c.servers, c.load)
			t.Logf("standard errors from theory: level %.1f, wait %.1f", standardErrors(levels, level), standardErrors(waits, wait))
			require.Less(t, standardErrors(levels, level), criticalT, "service level")
			require.Less(t, standardErrors(waits, wait), criticalT, "mean wait")
			require.Less(t, standardErrors(occupancies, c.load/float64(c.servers)), criticalT, "occupancy")

			// The check can fail: it tells this desk from one with a tenth more load.
			level, wait = erlangC(c.servers, 1.1*c.load)
			require.Greater(t, standardErrors(levels, level), criticalT)
			require.Greater(t, standardErrors(waits, wait), criticalT)
		})
	}
}

func TestStaffIsWhatErlangCNeeds(t *testing.T) {
	t.Parallel()
	short, _ := erlangC(7, 5)
	enough, _ := erlangC(8, 5)
	require.True(t, short < 0.76 && enough > 0.84)
	q := question(t, callCentre(1, 1, 5, 8000))
	q.Staff, q.Goal = "a", 0.8
	answer, err := q.Run(t.Context())
	require.NoError(t, err)
	require.EqualValues(t, 8, *answer.Staff)
	require.Equal(t, run(t, callCentre(1, 8, 5, 8000)).Queues, answer.Queues)
}

func BenchmarkAMillionTickets(b *testing.B) {
	for b.Loop() {
		require.InEpsilon(b, 1e6, run(b, callCentre(1, 100, 95, 1e6)).Queues[0].Closed, 0.01)
	}
}
