package retention

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	rules "allot/internal/desk"
	"allot/internal/store"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// workspace reaches the store as another node would.
func (d desk) workspace() store.Workspace {
	db := rig.Must(store.Open(d.t.Context(), d.Config.DatabaseURL))
	d.t.Cleanup(func() { require.NoError(d.t, db.Close()) })
	return db.Workspace(store.Default)
}

// No request can be held between its load and its commit, so this one is made of the store's own calls.
func TestABatchDecidedOnADroppedTicketMissesItsNamesake(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	d.create(client.NewTicket{ID: "bystander"})
	d.closed("T")
	turn := rig.Must(d.workspace().Begin(ctx, false))
	decide := func(id rules.ID) *store.Message {
		ref := rules.Ref{Kind: rules.KindTicket, ID: id}
		loaded := rig.Must(turn.Load(ctx, store.Wanted{Refs: []rules.Ref{ref}}))
		return turn.Encode(&store.Batch{ID: uuid.New(), Basis: loaded.Basis, Read: map[rules.Ref]*store.Row{ref: &loaded.Rows[0]}})
	}
	stale, unaffected := decide("T"), decide("bystander")
	d.prune(d.head())
	d.closed("T")
	_, err := turn.Commit(ctx, stale)
	require.ErrorIs(t, err, store.ErrMissed)
	rig.Must(turn.Commit(ctx, unaffected))
}

func TestTwoPrunersTakeEachSliceOnce(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	head := d.many("T-", 2000)
	d.Settle()
	var pruners sync.WaitGroup
	failures := make([]error, 2)
	for i := range failures {
		w := d.workspace()
		pruners.Go(func() {
			for floor, err := int64(0), error(nil); err != nil || floor < head; {
				if floor, err = w.Prune(ctx, head); err != nil && !errors.Is(err, store.ErrNotNow) {
					failures[i] = err
					return
				}
			}
		})
	}
	pruners.Wait()
	require.NoError(t, errors.Join(failures...))
	d.prune(head)
	require.Empty(t, d.tickets())
	d.RequireSound()
}

func TestAnotherNodeFinishesAJobThatWasCutShort(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	head := d.many("T-", 2000)
	// The slice that has this event can't be pruned until the node has stopped.
	tx := rig.Must(d.DB.BeginTx(ctx, nil))
	rig.Must(tx.Exec(`SELECT FROM allot_events WHERE workspace_id = 0 AND sequence = 2500 FOR UPDATE`))
	job := rig.Must(d.Prune(ctx, head)).Job
	rig.Await(t, "some progress", func() bool { return rig.Must(d.AdminJob(ctx, job.ID)).Job.Done > 0 })
	require.Equal(t, job.ID, rig.Must(d.Prune(ctx, head)).Job.ID)
	d.CloseIdle()
	require.NoError(t, d.App.Stop())
	require.NoError(t, tx.Rollback())
	d.Node = d.AddNode()
	require.Equal(t, head, d.await(job.ID).Done)
	require.Empty(t, d.tickets())
	d.RequireSound()
}

// Each caller has ids of its own, and so knows what every answer may be.
func TestPruningBesideReopensReusedIDsAndRebuilds(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	nodes := []*rig.Node{d.Node, d.AddNode()}
	running, stop := context.WithCancel(ctx)
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	var reused atomic.Int64
	failures := make([]error, 4)
	for caller := range uint64(len(failures)) {
		callers.Go(func() {
			random, used := rand.New(rand.NewPCG(1, caller)), map[string]bool{}
			for i := 0; running.Err() == nil && failures[caller] == nil; i++ {
				node, id := nodes[i%2], fmt.Sprint(caller, "-", random.IntN(25))
				_, err := node.Reopen(ctx, id, client.Reopen{})
				if client.CodeOf(err) == client.NotFound {
					if used[id] {
						reused.Add(1)
					}
					used[id] = true
					_, err = node.CreateTicket(ctx, client.NewTicket{ID: id, QueueID: "billing", Attributes: large("a")})
				}
				if err == nil {
					_, err = nodes[(i+1)%2].Close(ctx, id, client.Change{}) // An open ticket is never dropped.
				}
				failures[caller] = err
			}
		})
	}
	for round := 0; round < 6 || reused.Load() < 50; round++ {
		require.Less(t, round, 100, "hardly an id was used again")
		rig.Await(t, "more events", func() bool { return d.head() > d.floor()+60 })
		job := rig.Must(d.Prune(ctx, d.head())).Job
		switch round % 3 {
		case 1:
			d.RebuildAndWait()
		case 2:
			d.RequireSound()
		}
		d.await(job.ID)
	}
	stop()
	callers.Wait()
	require.NoError(t, errors.Join(failures...))
	d.tickets()
	d.RequireSound()
}
