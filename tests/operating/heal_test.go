package operating

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestALostReadModelReturnsWithNoNewWrites(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	ctx, want, head := t.Context(), d.contents(), d.state().Head
	for name, lose := range map[string]func(desk){
		"flushed":                func(d desk) { rig.Must(d.Redis.FlushAll(ctx).Result()) },
		"watermark deleted":      func(d desk) { rig.Must(d.Redis.Del(ctx, d.liveKey()).Result()) },
		"watermark garbled":      func(d desk) { rig.Must(d.Redis.SetRange(ctx, d.liveKey(), 0, "x").Result()) },
		"a script died midway":   func(d desk) { rig.Must(d.Redis.Set(ctx, d.liveKey(), "dirty", 0).Result()) },
		"counts deleted":         func(d desk) { d.do("DEL", "counts") },
		"counts of a wrong type": func(d desk) { d.do("SET", "counts", "x") },
		"watermark of a wrong type": func(d desk) {
			rig.Must(d.Redis.SAdd(ctx, "set", "x").Result())
			rig.Must(d.Redis.Rename(ctx, "set", d.liveKey()).Result())
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, old := d.in(t), d.in(t).generation()
			lose(d)
			rig.Await(t, "a new generation", func() bool { return d.generation() != old && d.generation() != "" })
			d.awaitHealed(want)
		})
	}
	require.Equal(t, head, d.state().Head)
}

func TestTheOwnerAnswersUntilTheReadModelIsBack(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	want := d.contents()
	d.pause()
	rig.Must(d.Redis.FlushAll(t.Context()).Result())

	require.Equal(t, len(queries), d.requireTrueAnswers())
	for _, onLag := range []client.OnLag{client.ServeStale, client.NotReady} {
		view := rig.Must(d.Ticket(t.Context(), "T-1", client.Freshness{OnLag: onLag}))
		require.Equal(t, client.FromOwner, view.Projection.Source)
		require.Equal(t, "ana", view.Ticket.AssigneeID)
	}
	d.awaitRedisState("rebuilding")
	_, err := d.Reconcile(t.Context())
	require.Equal(t, client.InvalidState, client.CodeOf(err), "a paused replicator can't rebuild: %v", err)

	d.resume()
	d.awaitHealed(want)
}

func (d desk) awaitRedisState(state string) {
	d.t.Helper()
	rig.Await(d.t, "/readyz to say that Redis is "+state, func() bool {
		raw := rig.Must(d.Do(d.t.Context(), http.MethodGet, "/readyz", nil))
		return raw.HTTPStatus == http.StatusOK && strings.Contains(string(raw.Body), `"redis":"`+state+`"`)
	})
}

func TestEvictedKeysReturnWithNoRequest(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	want := d.contents()

	// A volatile policy chooses the victims, so the watermark stays valid over the loss.
	for _, policy := range []string{"volatile-random", "allkeys-random"} {
		t.Run(policy, func(t *testing.T) {
			d := d.in(t)
			generation, evicted := d.generation(), d.info("Stats", "evicted_keys")
			for _, name := range []string{"ticket:T-1", "assignee:ana", "queue:billing", "index:tickets:open:", "index:waiting:billing"} {
				d.do("EXPIRE", name, 3600)
			}
			d.configure("maxmemory-policy", policy)
			d.configure("maxmemory", d.info("Memory", "used_memory")/2)
			rig.Await(t, "evictions", func() bool { return d.info("Stats", "evicted_keys") >= evicted+5 })
			d.configure("maxmemory", 0)

			d.awaitHealed(want)
			if policy == "volatile-random" {
				require.Equal(t, generation, d.generation(), "a reconciliation is enough")
			}
		})
	}
}

func TestLostScriptsAreLoadedAgain(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	generation := d.generation()
	rig.Must(d.Redis.ScriptFlush(t.Context()).Result())
	require.Zero(t, d.requireTrueAnswers())

	rig.Must(d.Redis.ScriptFlush(t.Context()).Result())
	rig.Must(d.Release(t.Context(), "T-1", client.Change{}))
	d.Settle()
	require.Zero(t, d.requireTrueAnswers())
	require.Equal(t, generation, d.generation())
	d.RequireSound()
}

func TestRedisDownAndBack(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	ctx := t.Context()
	outage := func(id string) {
		d.awaitRedisState("down")
		rig.Must(d.Close(ctx, id, client.Change{}))
		require.Equal(t, len(queries), d.requireTrueAnswers())
		_, err := d.Reconcile(ctx)
		require.Equal(t, client.Unavailable, client.CodeOf(err), "%v", err)
	}
	recovered := func() {
		d.Settle()
		d.AwaitRebuild()
		require.Zero(t, d.requireTrueAnswers())
		d.RequireSound()
	}

	t.Log("back empty")
	require.NoError(t, d.RedisServer.Crash())
	outage("T-1")
	require.NoError(t, d.RedisServer.Restart(ctx))
	recovered()

	t.Log("back from an old snapshot")
	generation := d.generation()
	rig.Must(d.Redis.Save(ctx).Result())
	rig.Must(d.Close(ctx, "T-2", client.Change{}))
	d.Settle()
	require.NoError(t, d.RedisServer.Crash())
	outage(oddID)
	require.NoError(t, d.RedisServer.Restart(ctx))
	recovered()
	require.Equal(t, generation, d.generation(), "replaying the log is enough")

	t.Log("silent, then back")
	require.NoError(t, syscall.Kill(d.RedisServer.PID(), syscall.SIGSTOP))
	outage("W-2")
	require.NoError(t, syscall.Kill(d.RedisServer.PID(), syscall.SIGCONT))
	recovered()
}

func TestAQueryThatMeetsDamageHasItRepaired(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	want := d.contents()
	d.do("DEL", "ticket:T-1")
	require.Equal(t, client.FromOwner, rig.Must(d.Ticket(t.Context(), "T-1", client.Freshness{})).Projection.Source)
	d.awaitHealed(want)
}
