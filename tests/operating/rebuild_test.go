package operating

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/traffic"
)

func TestRebuildUnderReadsAndWrites(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	other := d.AddNode()
	busy := traffic.Start(t, d.Client, d.Client, other.Client, other.Client)
	busy.Await(10)
	d.Settle()
	fallbacks := busy.OwnerReads.Load()

	var seen int64
	for range 3 {
		old := d.generation()
		require.NoError(t, other.Rebuild(t.Context()))
		rig.Await(t, "the rebuild to finish", func() bool {
			state := d.state()
			projection := state.Items[0].Projection
			require.Equal(t, client.FromReadModel, projection.Source)
			require.GreaterOrEqual(t, projection.Sequence, seen, "the watermark went back")
			seen = projection.Sequence
			return state.Rebuild.State == client.JobDone
		})
		require.NotEqual(t, old, d.generation())
		require.Empty(t, d.Redis.Keys(t.Context(), d.KeyRoot()+old+":*").Val())
		require.Zero(t, d.Redis.Exists(t.Context(), d.nextKey()).Val())
		busy.Await(4)
	}
	require.Equal(t, fallbacks, busy.OwnerReads.Load(), "the read model answers throughout")
	busy.Finish()
	d.RequireSound()
}

func TestRebuildReadsTheTablesAndNotTheLog(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	want := d.contents()
	d.tamper(`UPDATE allot_events SET body = 'unreadable'`)
	d.restart()
	d.do("SET", "ticket:T-1", "damaged")

	job := d.RebuildAndWait()
	require.EqualValues(t, 9, job.Done, "1 queue, 2 assignees and 6 tickets")
	require.Equal(t, job.Done, job.Total)
	require.Equal(t, want, d.contents())
	require.Empty(t, rig.Must(d.DeadLetters(t.Context())).Items)
}

func TestAnInterruptedRebuildStartsAgain(t *testing.T) {
	rig.SkipOnCitus(t, "it needs a trigger on a workspace's table")
	t.Parallel()
	d := newDesk(t)
	want, old := d.contents(), d.generation()

	// The rebuild writes this row as it reports its first page, and waits there.
	rig.Must(d.DB.Exec(`
		CREATE FUNCTION wait_for_test() RETURNS trigger LANGUAGE plpgsql AS
			'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
		CREATE TRIGGER wait_for_test BEFORE UPDATE ON allot_runs FOR EACH ROW
			WHEN (NEW.name = 'rebuild' AND NEW.done > OLD.done) EXECUTE FUNCTION wait_for_test()`))
	gate := rig.Must(d.DB.BeginTx(t.Context(), nil))
	rig.Must(gate.Exec(`SELECT pg_advisory_xact_lock(1)`))
	require.NoError(t, d.Rebuild(t.Context()))
	rig.Await(t, "the rebuild to be under way", func() bool { return len(d.contents()) > len(want)+2 })
	require.Equal(t, client.JobRunning, d.state().Rebuild.State)
	require.Zero(t, d.requireTrueAnswers())

	require.NoError(t, d.App.Stop())
	require.NoError(t, gate.Rollback())
	require.Equal(t, old, d.generation())
	d.restart()
	d.AwaitRebuild()
	require.NotEqual(t, old, d.generation())
	require.Equal(t, want, d.contents())
}

func TestARebuildWaitsWhilePaused(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	old := d.generation()
	d.pause()
	require.NoError(t, d.Rebuild(t.Context()))
	d.awaitLag(0.3)
	require.Equal(t, client.JobRequested, d.state().Rebuild.State)
	require.Equal(t, old, d.generation())

	d.resume()
	d.AwaitRebuild()
	require.NotEqual(t, old, d.generation())
}

func TestARebuildThatDoesNotFitLeavesTheLiveGenerationMoving(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	attributes := []byte(`{"text":"` + strings.Repeat("x", 16000) + `"}`)
	for range 100 {
		rig.Must(d.CreateTicket(t.Context(), client.NewTicket{Attributes: attributes}))
	}
	d.Settle()
	d.configure("maxmemory", d.info("Memory", "used_memory")+1<<20)

	require.NoError(t, d.Rebuild(t.Context()))
	rig.Await(t, "the rebuild to fail", func() bool { return strings.Contains(d.state().Rebuild.Error, "OOM") })
	rig.Must(d.Close(t.Context(), "T-1", client.Change{}))
	d.Settle()

	d.configure("maxmemory", 0)
	d.AwaitRebuild()
	d.RequireSound()
}

func (d desk) awaitLag(seconds float64) {
	d.t.Helper()
	rig.Await(d.t, "lag to grow", func() bool { return d.state().Items[0].Projection.LagSeconds > seconds })
}
