package upgrade

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"allot/internal/cadence"
	"allot/tests/internal/audit"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/stack"
)

// overlap is a node of format 1 and one of today's, with callers who always try the old one first.
type overlap struct {
	t         *testing.T
	old, next *stack.Node
	audit     *audit.Audit
	// These are the highest sequences that each node has acknowledged.
	byOld, byNext atomic.Int64
}

func raise(highest *atomic.Int64, to int64) {
	for was := highest.Load(); was < to && !highest.CompareAndSwap(was, to); was = highest.Load() {
		continue
	}
}

// call sends commands until stopping is done, and sees each through under its key.
func (o *overlap) call(stopping context.Context, caller int) {
	for n := 0; stopping.Err() == nil; n++ {
		id := fmt.Sprintf("T-%d-%d", caller, n)
		for try := 0; ; try++ {
			node, highest := o.old, &o.byOld
			if try%2 == 1 {
				node, highest = o.next, &o.byNext
			}
			result, err := node.Client.CreateTicket(o.t.Context(), client.NewTicket{ID: id}, client.IdempotencyKey(id))
			if err == nil {
				o.audit.Acknowledge(result, nil)
				raise(highest, result.Sequence)
				break
			}
			refusal := client.ProblemOf(err)
			if !assert.True(o.t, refusal == nil || refusal.HTTPStatus >= http.StatusInternalServerError, "%v", err) || !cadence.Sleep(o.t.Context(), 5*time.Millisecond) {
				return
			}
		}
	}
}

// read asks the old node until stopping is done. An answer must hold all that was acknowledged before the time that it claims.
func (o *overlap) read(stopping context.Context) {
	type acknowledged struct {
		sequence int64
		by       time.Time
	}
	var past []acknowledged
	for ctx := o.t.Context(); cadence.Sleep(stopping, 10*time.Millisecond); {
		token := max(o.byOld.Load(), o.byNext.Load())
		asked := time.Now()
		past = append(past, acknowledged{token, asked})
		for _, fresh := range []client.Freshness{client.Strong, {MinSequence: token, Wait: new(time.Duration(0))}} {
			if stats, err := o.old.Client.Stats(ctx, fresh); err == nil {
				assert.GreaterOrEqual(o.t, stats.Projection.Sequence, token, "ReadYourWrites")
			}
		}
		stats, err := o.old.Client.Stats(ctx, client.Freshness{})
		for _, a := range past {
			if p := stats.Projection; err == nil && a.sequence > p.Sequence {
				assert.True(o.t, a.by.After(*p.ProcessedAt) && (p.Stale || asked.Sub(a.by) <= time.Second), "HonestWatermark: %+v lacks %+v", p, a)
				break
			}
		}
	}
}

func TestANodeOfFormat1IsHarmlessOnceAnotherHasMigrated(t *testing.T) {
	binary := os.Getenv("ALLOT_FORMAT1_BINARY")
	if binary == "" {
		t.Skip("set ALLOT_FORMAT1_BINARY to a build of the first release")
	}
	s, ctx, hooks := stack.ForTest(t, stack.Options{Nodes: -1}), t.Context(), newReceiver(t)
	db := rig.Must(sql.Open("postgres", s.DatabaseURL))
	defer func() { require.NoError(t, db.Close()) }()
	// At first only the old node may reach the receiver, so whatever comes is from it.
	o := &overlap{t: t, old: rig.Must(s.NewNode("ALLOT_WEBHOOK_ALLOW=127.0.0.1")), next: rig.Must(s.NewNode()), audit: audit.New("", 0)}
	o.old.Binary = binary
	require.NoError(t, o.old.Restart(ctx))
	rig.Must(o.old.Client.Subscribe(ctx, client.NewSubscription{ID: "s", URL: hooks.URL + "/s", MaxAttempts: 100}))

	var running sync.WaitGroup
	stopping, stop := context.WithCancel(ctx)
	t.Cleanup(running.Wait)
	defer stop()
	for caller := range 8 {
		running.Go(func() { o.call(stopping, caller) })
	}
	running.Go(func() { o.read(stopping) })
	hooks.await("/s", 200)

	require.NoError(t, o.next.Restart(ctx))
	rig.Await(t, "the new node to commit", func() bool { return o.byNext.Load() > o.byOld.Load()+200 })
	rig.Await(t, "the old node's leases to lapse", func() bool {
		metrics := rig.Must(o.old.Client.Metrics(ctx))
		require.Contains(t, metrics, "allot_lease_held")
		for line := range strings.Lines(metrics) {
			if strings.HasPrefix(line, "allot_lease_held") && !strings.HasSuffix(line, " 0\n") {
				return false
			}
		}
		return true
	})
	rig.Await(t, "the old node to answer no read", func() bool {
		_, err := o.old.Client.Stats(ctx, client.Freshness{OnLag: client.ServeStale})
		return err != nil
	})
	stop()
	running.Wait()

	// Rows that were there before the migration have an older transaction than it.
	lastOld := scalar[int64](t, db, `SELECT max(sequence) FROM allot_events WHERE age(xmin) > (SELECT age(xmin) FROM allot_workspaces)`)
	require.LessOrEqual(t, o.byOld.Load(), lastOld, "the old node committed")
	for _, d := range hooks.got("/s") {
		require.LessOrEqual(t, d.sequence, lastOld, "the old node delivered")
	}
	_, err := o.old.Client.CreateTicket(ctx, client.NewTicket{})
	require.Error(t, err)
	t.Logf("the old node answers a command with %v, and /readyz with %v", err, o.old.Client.Ready(ctx))
	require.ErrorContains(t, o.old.Restart(ctx), "newer release")

	o.next.Env = append(o.next.Env, "ALLOT_WEBHOOK_ALLOW=127.0.0.1")
	require.NoError(t, o.next.Restart(ctx))
	rig.Must(o.next.Client.UpdateSubscription(ctx, "s", client.SubscriptionPatch{Paused: client.Set(false)}))
	for event, err := range o.next.Client.Log(ctx, 0, client.EventFilter{}) {
		require.NoError(t, err)
		o.audit.Fold(event)
	}
	o.audit.EndOfLog()
	require.NoError(t, o.audit.Compare(ctx, o.next.Client, func() {}))
	require.Empty(t, o.audit.Violations())
	require.Empty(t, rig.Must(o.next.Client.Verify(ctx)).Violations)
	require.Equal(t, span(1, o.audit.Head()), slices.Compact(slices.Sorted(slices.Values(hooks.await("/s", o.audit.Head())))))
}
