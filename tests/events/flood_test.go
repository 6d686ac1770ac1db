package events

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestAFloodOfEventReadsDoesNotStarveBackgroundWork(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t, allowLoopback), t.Context()
	rig.Must(d.CreateTicket(ctx, client.NewTicket{Attributes: json.RawMessage(`{"text":"` + strings.Repeat("x", 1000) + `"}`)}))
	rig.Must(d.CreateQueue(ctx, client.NewQueue{ID: "q"}))
	rig.Must(d.CreateAssignee(ctx, client.NewAssignee{ID: "ana", Queues: []string{"q"}}))
	r := listen(t, d.Node, nil).subscribe(client.NewSubscription{Types: []client.EventType{client.EventTicketAssigned}})
	d.Settle()
	d.AwaitRebuild()

	// Only a read of the first event needs this table, so each of those keeps its connection for as long as it may.
	lock := rig.Must(d.DB.BeginTx(ctx, nil))
	rig.Must(lock.Exec(`LOCK allot_attributes`))
	flooding, stop := context.WithCancel(ctx)
	var readers sync.WaitGroup
	defer func() {
		stop()
		require.NoError(t, lock.Rollback())
		readers.Wait()
	}()
	for range 400 {
		readers.Go(func() {
			for flooding.Err() == nil {
				_, _ = d.Events(flooding, client.EventQuery{})
			}
		})
	}
	rig.Await(t, "the flood to take every connection that it can", func() bool {
		_, err := d.WithTimeout(time.Second).Stats(ctx, client.Strong)
		return err != nil
	})

	for turn := range 3 {
		created := rig.Must(d.CreateTicket(ctx, client.NewTicket{QueueID: "q"}))
		routed := created.Sequence + 1
		rig.Await(t, "the router and the webhook", func() bool { return slices.Contains(r.seen(), routed) })
		rig.Await(t, "the replicator", func() bool {
			stats := rig.Must(d.Stats(ctx, client.Freshness{OnLag: client.ServeStale}))
			return stats.Tickets[client.Assigned] == int64(turn+1)
		})
	}
	require.NoError(t, d.Ready(ctx))
}
