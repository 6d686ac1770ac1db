package command

import (
	"context"
	"fmt"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/desk"
	"allot/internal/local"
)

// BenchmarkCeiling keeps the log's lock as busy as it can be: full batches of keyed
// commands that assign and release, with no HTTP, replicator or router beside them.
func BenchmarkCeiling(b *testing.B) {
	postgres, err := local.StartPostgres(b.Context(), b.TempDir(), local.PostgresOptions{Settings: []string{"shared_buffers=1GB", "max_wal_size=8GB"}})
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, postgres.Stop()) })
	url, err := postgres.CreateDatabase(b.Context())
	require.NoError(b, err)
	n := newNode(b, url)
	for i := range maxQueued {
		n.do(new(desk.CreateAssignee), fmt.Sprintf(`{"id":%d}`, i))
		n.do(new(desk.CreateTicket), fmt.Sprintf(`{"id":%d,"subject":"Cannot sign in"}`, i))
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancel(b.Context())
	defer stop()
	running.Go(func() { n.Run(ctx) })

	var callers, keys atomic.Int64
	b.SetParallelism(maxQueued / runtime.GOMAXPROCS(0))
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		id := desk.ID(strconv.FormatInt(callers.Add(1)-1, 10))
		assign, release := new(desk.Assign), new(desk.Release)
		assign.AssigneeID, assign.IfRoom = id, true
		assign.Target(id)
		release.Target(id)
		for turn := 0; pb.Next(); turn++ {
			key := NewIdempotency("test", strconv.FormatInt(keys.Add(1), 10), "", "", id, []byte("{}"))
			if outcome := n.DoInTurn(Request{Command: []desk.Command{assign, release}[turn%2], Idempotency: key}); outcome.Refusal != nil {
				b.Error(outcome.Refusal)
			}
		}
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "commands/s")
}
