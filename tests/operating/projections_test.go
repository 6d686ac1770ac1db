package operating

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestProjectionsStateTheSettingsInForce(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	ctx := t.Context()
	d.Config.MaxLag, d.Config.ReconcileEvery = 300*time.Millisecond, time.Hour
	strict := d.AddNode()
	d.AwaitReports(t)

	for node, want := range map[*rig.Node]app.Config{d.Node: {MaxLag: time.Minute, ReconcileEvery: 5 * time.Minute}, strict: d.Config} {
		state := rig.Must(node.ReadSide(ctx))
		require.Equal(t, want.ReconcileEvery.Seconds(), state.ReconcileEverySeconds)
		var names []string
		for _, view := range state.Items {
			names = append(names, view.Name)
			if view.Name == "reports" {
				require.Zero(t, view.MaxLagMS, "nothing else can answer for them")
			} else {
				require.Equal(t, want.MaxLag.Milliseconds(), view.MaxLagMS)
			}
			require.EqualValues(t, 1000, view.LagTargetMS)
			require.NotContains(t, []string{view.Owner, view.SourceOfTruth, view.WhenBehind, view.NotFor}, "")
			require.Equal(t, state.Head, view.Projection.Sequence)
		}
		require.Equal(t, []string{"assignees", "tickets", "queues", "stats", "reports"}, names)
	}

	t.Log("a pause on one node holds for all, and each answers by its own contract")
	require.NoError(t, strict.PauseReplicator(ctx))
	paused := time.Now()
	released := rig.Must(d.Release(ctx, "T-1", client.Change{}))
	d.awaitLag(1)
	require.Equal(t, client.FromOwner, rig.Must(strict.Ticket(ctx, "T-1", client.Freshness{})).Projection.Source)
	atLeast := time.Since(paused).Seconds()
	stale := rig.Must(d.Ticket(ctx, "T-1", client.Freshness{}))
	require.Equal(t, client.Assigned, stale.Ticket.Status)
	require.True(t, stale.Projection.Stale)
	require.GreaterOrEqual(t, stale.Projection.LagSeconds, atLeast, "lag is never understated")

	state := d.state()
	require.True(t, state.Paused)
	require.Equal(t, released.Sequence, state.Head)
	require.EqualValues(t, 1, state.LagEvents)
	require.Equal(t, released.Sequence-1, state.Items[4].Projection.Sequence)

	d.resume()
	rig.Await(t, "the answers to be fresh", func() bool { return !d.state().Items[0].Projection.Stale })
	require.Zero(t, d.state().LagEvents)
}
