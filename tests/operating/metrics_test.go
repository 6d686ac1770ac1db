package operating

import (
	"crypto/rand"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestMetricsCountWhatHappens(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	ctx, other := t.Context(), d.AddNode()
	rises := func(series string, act func()) {
		t.Helper()
		before := d.Sample(t, series)
		act()
		require.Equal(t, before+1, d.Sample(t, series), series)
	}
	rename := func(node *rig.Node, name string) func() {
		return func() {
			rig.Must(node.UpdateAssignee(ctx, "ana", client.AssigneePatch{Name: client.Set(name)}, client.IdempotencyKey(name)))
		}
	}
	read := func(id string, fresh client.Freshness) func() {
		return func() { rig.Must(d.Ticket(ctx, id, fresh)) }
	}

	rises(`allot_commands_total{outcome="ok"}`, rename(d.Node, "a"))
	rises(`allot_commands_total{outcome="replayed"}`, rename(d.Node, "a"))
	rises(`allot_batch_size_count`, rename(d.Node, "b"))
	rises(`allot_log_head`, rename(other, "c"))
	rig.Await(t, "two nodes that write one row to miss a guard", func() bool {
		for _, node := range []*rig.Node{d.Node, other, d.Node} {
			rename(node, rand.Text())()
		}
		return d.Sample(t, `allot_guard_misses_total`) > 0
	})
	_, err := d.Release(ctx, "T-2", client.Change{})
	require.Error(t, err)
	require.EqualValues(t, 1, d.Sample(t, `allot_commands_total{outcome="invalid_state"}`))
	read("T-1", client.Freshness{})()
	rises(`allot_http_request_duration_seconds_count{method="GET",route="/v1/tickets/:id",status="200"}`, read(oddID, client.Freshness{}))
	rises(`allot_rebuilds_total{result="done"}`, func() {
		done := d.Sample(t, `allot_rebuilds_total{result="done"}`)
		d.RebuildAndWait()
		rig.Await(t, "the rebuild to be counted", func() bool { return d.Sample(t, `allot_rebuilds_total{result="done"}`) > done })
	})
	require.EqualValues(t, 1, d.Sample(t, `allot_lease_held{role="replicator"}`))
	require.Zero(t, other.Sample(t, `allot_lease_held{role="replicator"}`))

	d.Settle()
	rises(`allot_replicator_paused`, d.pause)
	rises(`allot_projection_lag_events`, rename(d.Node, "e"))
	d.awaitLag(0.1)
	require.Greater(t, other.Sample(t, `allot_projection_lag_seconds`), 0.1)
	rises(`allot_query_fallbacks_total{reason="behind"}`, read("T-1", client.Freshness{MinSequence: d.state().Head, Wait: new(time.Duration(0))}))
	d.do("DEL", "ticket:T-1")
	rises(`allot_query_fallbacks_total{reason="missing"}`, read("T-1", client.Freshness{}))
	d.do("SET", "ticket:T-1", "garbage")
	rises(`allot_query_fallbacks_total{reason="damaged"}`, read("T-1", client.Freshness{}))
	rises(`allot_repairs_total`, func() { d.requireRepair(1) })

	require.EqualValues(t, 1, d.Sample(t, `allot_read_model_usable`))
	require.NoError(t, d.RedisServer.Crash())
	rises(`allot_query_fallbacks_total{reason="unusable"}`, read("T-1", client.Freshness{}))
	require.Zero(t, d.Sample(t, `allot_read_model_usable`))
	lag := d.Sample(t, `allot_projection_lag_seconds`)
	require.Greater(t, d.Sample(t, `allot_projection_lag_seconds`), max(lag, 0.1), "lag grows without Redis")
	require.EqualValues(t, 1, d.Sample(t, `allot_postgres_up`))

	lint := exec.CommandContext(ctx, "promtool", "check", "metrics")
	lint.Stdin = strings.NewReader(rig.Must(d.Metrics(ctx)))
	output, err := lint.CombinedOutput()
	require.NoError(t, err, "%s", output)
}
