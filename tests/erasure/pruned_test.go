package erasure

import (
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// keepDoomed changes each doomed ticket, so that pruning all that came before leaves it. It returns that floor.
func (w *world) keepDoomed() (floor int64) {
	floor = rig.Must(w.Head(w.t.Context()))
	for _, id := range w.doomed {
		rig.Must(w.UpdateTicket(w.t.Context(), id, client.TicketPatch{Skills: client.Set([]string{"kept"})}))
	}
	w.settle()
	w.awaitDeliveries("echo")
	return floor
}

func TestErasingInAPrunedLog(t *testing.T) {
	t.Parallel()
	w, d := newWorld(t)
	w.plant(plainly, atomically)
	floor := w.keepDoomed()
	w.await(w.started(w.Prune(t.Context(), floor)))
	require.Equal(t, floor+1, fromJSON[client.Event](w.log(w.Client)[0]).Sequence)
	planted := w.search()
	for _, of := range []owner{ofTicket, ofPerson} {
		require.Subset(t, planted.places(of), []string{"allot_checkpoints", "allot_outcomes", "a retry"})
	}

	w.erase()
	found := w.search()
	w.requireGone(found, ofTicket, ofPerson)
	require.Equal(t, planted.of(ofBystander), found.of(ofBystander))
	w.requireSound()
	require.NoError(t, w.Rebuild(t.Context()))
	d.AwaitRebuild()
	w.requireGone(w.searchRedis(sightings{}), ofTicket, ofPerson)
}

// Pruning copies events into the checkpoint and the outcomes, which must not bring back what an erasure has passed.
func TestErasingAndPruningInEitherOrder(t *testing.T) {
	t.Parallel()
	for name, pruneFirst := range map[string]bool{"pruning first": true, "erasing first": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, d := newWorld(t)
			w.plant(plainly)
			floor, free := w.keepDoomed(), holdJobs(w, d)
			var jobs []client.AdminJob
			if pruneFirst {
				jobs = append(jobs, w.started(w.Prune(t.Context(), floor)))
			}
			if jobs = append(jobs, w.startErasing()...); !pruneFirst {
				jobs = append(jobs, w.started(w.Prune(t.Context(), floor)))
			}
			free()
			w.await(jobs...)
			w.requireForgotten()
			w.requireSound()
		})
	}
}

// A ticket leads to its reviews by their rows, so those must outlast the job. Here it is stuck at its first outcome.
func TestPruningDropsNothingThatAnErasureStillNeeds(t *testing.T) {
	t.Parallel()
	rig.SkipOnCitus(t, "it adds a trigger")
	w, d := newWorld(t)
	w.plant(plainly)
	ctx, free := t.Context(), holdJobs(w, d)
	rig.Must(w.db.Exec(`
		CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'not now'; END $$;
		CREATE TRIGGER fail BEFORE UPDATE ON allot_outcomes FOR EACH ROW WHEN (OLD.body IS NOT NULL AND OLD.body <> NEW.body) EXECUTE FUNCTION fail()`))
	var jobs []client.AdminJob
	for _, id := range w.doomed {
		jobs = append(jobs, w.started(w.EraseTicket(ctx, id)))
	}
	head := rig.Must(w.Head(ctx))
	free()
	w.settle()
	w.awaitDeliveries("echo")
	pruning := w.started(w.Prune(ctx, head))
	// The jobs take turns, so pruning has had one by the time that a later job is done.
	rig.Must(w.PutTicket(ctx, "later", client.TicketState{Status: client.Closed}))
	w.await(w.started(w.EraseTicket(ctx, "later")))
	require.Contains(t, rig.Must(w.AdminJob(ctx, jobs[1].ID)).Job.Error, "not now")

	rig.Must(w.db.Exec(`DROP TRIGGER fail ON allot_outcomes`))
	w.await(append(jobs, pruning)...)
	w.requireGone(w.search(), ofTicket)
	w.requireSound()
}
