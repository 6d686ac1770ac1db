package upgrade

import (
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestFormat1IsPruned(t *testing.T) {
	t.Parallel()
	f, d := upgraded(t)
	ctx := t.Context()
	for _, sub := range rig.Must(d.Subscriptions(ctx, client.Paging{})).Items {
		require.NoError(t, d.Unsubscribe(ctx, sub.ID))
	}
	before := rig.Must(d.Stats(ctx, client.Strong))
	for _, through := range []int64{f.Head / 2, rig.Must(d.Head(ctx))} {
		require.Empty(t, rig.Must(d.AwaitJob(ctx, rig.Must(d.Prune(ctx, through)).Job.ID)).HeldBackBy)
		require.Equal(t, through, rig.Must(d.Floor(ctx)))
		f.requireAnswers(d.Client, f.Commands)
		d.RequireSound()
	}
	after := rig.Must(d.Stats(ctx, client.Strong))
	require.Equal(t, before.Events, after.Events)
	require.Less(t, after.Tickets[client.Closed], before.Tickets[client.Closed])

	// Its attributes are in its row and its checkpoint, where format 2 would have a reference.
	rig.Must(d.Release(ctx, "large", client.Change{}))
	d.RebuildAndWait()
	d.RequireSound()

	f.restoreRedis(d.Redis)
	rig.Must(d.Reconcile(ctx))
	require.Len(t, rig.Must(d.Redis.Keys(ctx, "*").Result()), len(rig.Must(d.Redis.Keys(ctx, d.KeyRoot()+"*").Result())), "keys of format 1 are left")
}
