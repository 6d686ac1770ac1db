package workspaces

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/citus"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// repeat has some callers send a request over and over, whatever the answer, until the test ends.
func repeat(t *testing.T, callers int, send func(context.Context)) {
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for t.Context().Err() == nil {
				send(t.Context())
			}
		})
	}
	t.Cleanup(all.Wait)
}

// pile adds tickets to the queue "support".
func (s space) pile(n int) {
	const callers = 50
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for range n / callers {
				assert.NoError(s.t, errorOf(s.CreateTicket(s.t.Context(), client.NewTicket{QueueID: "support"})))
			}
		})
	}
	all.Wait()
}

func (s space) awaitLockWaits(n int) {
	s.t.Helper()
	activity := "pg_stat_activity"
	if citus.Wanted() {
		activity = "citus_stat_activity" // The locks are on the workers.
	}
	rig.Await(s.t, "requests to wait for the lock", func() bool {
		return value[int](s, `SELECT count(*) FROM `+activity+` WHERE datname = current_database() AND wait_event IN ('transactionid', 'tuple')`) >= n
	})
}

// troubles each start something in a staffed workspace that lasts until the test ends.
var troubles = map[string]func(*testing.T, space){
	"a flood": func(t *testing.T, s space) {
		repeat(t, 32, func(ctx context.Context) { _, _ = s.CreateTicket(ctx, client.NewTicket{}) })
		repeat(t, 12, func(ctx context.Context) { _, _ = s.Stats(ctx, client.Strong) })
		rig.Await(t, "the flood", func() bool { return rig.Must(s.Head(t.Context())) > 200 })
	},
	"a held log, with commands and changes waiting for it": func(t *testing.T, s space) {
		s.subscribe("crm", listen(t).URL)
		s.route()
		s.holdRows("allot_logs")
		repeat(t, 32, func(ctx context.Context) { _, _ = s.CreateTicket(ctx, client.NewTicket{}) })
		repeat(t, 64, func(ctx context.Context) { _, _ = s.UpdateSubscription(ctx, "crm", client.SubscriptionPatch{}) })
		s.awaitLockWaits(4)
	},
	"subscriptions that can't save their progress": func(t *testing.T, s space) {
		hook := listen(t)
		for i := range 24 {
			s.subscribe(fmt.Sprint("hook-", i), hook.URL)
		}
		s.holdRows("allot_subscriptions")
		s.create(client.NewTicket{})
		s.awaitLockWaits(2)
	},
	"a backlog, and rebuilds and audits of it": func(t *testing.T, s space) {
		rig.Must(s.UpdateAssignee(t.Context(), "ana", client.AssigneePatch{Status: client.Set(client.Away)}))
		s.pile(800)
		repeat(t, 1, func(ctx context.Context) { _, _ = s.Reconcile(ctx) })
		repeat(t, 1, func(ctx context.Context) {
			_ = s.Rebuild(ctx)
			_, _ = s.Verify(ctx)
		})
		rig.Must(s.UpdateAssignee(t.Context(), "ana", client.AssigneePatch{Status: client.Set(client.Available)}))
	},
	"a poisoned event": func(t *testing.T, s space) {
		s.subscribe("crm", listen(t).URL)
		s.settle()
		rig.Must(s.db.ExecContext(t.Context(), `
			INSERT INTO allot_events (workspace_id, sequence, id, type, ticket_id, body)
			VALUES ($1, 3, gen_random_uuid(), 'ticket.created', 'T-1', '{"occurred_at": "never"}')`, s.number))
		rig.Await(t, "a dead letter", func() bool { return len(rig.Must(s.DeadLetters(t.Context())).Items) > 0 })
	},
	"receivers that never answer": func(t *testing.T, s space) {
		const receivers = 16
		var hung atomic.Int64
		dead := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
			_, _ = io.Copy(io.Discard, request.Body)
			hung.Add(1)
			<-t.Context().Done()
		}))
		t.Cleanup(dead.Close)
		for i := range receivers {
			s.subscribe(fmt.Sprint("hook-", i), dead.URL)
		}
		s.create(client.NewTicket{})
		rig.Await(t, "every delivery to hang", func() bool { return hung.Load() >= receivers })
	},
}

func TestOneWorkspacesTroubleHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	for name, start := range troubles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := home(t, rig.New(t, allowLoopback, neverSleep))
			start(t, root.add("noisy").staff())

			for _, quiet := range []space{root.add("quiet"), root} {
				hook := listen(t)
				quiet.staff().subscribe("crm", hook.URL)
				for range 2 {
					hook.await(t, client.EventTicketAssigned, quiet.route())
				}
				quiet.requireSound()
			}
		})
	}
}

func TestADeletionThatWaitsForItsLogLeavesDefaultsFree(t *testing.T) {
	t.Parallel()
	root := home(t, rig.New(t))
	root.add("acme").holdRows("allot_logs")
	repeat(t, 1, func(ctx context.Context) { _, _ = root.DeleteWorkspace(ctx, "acme") })
	root.awaitLockWaits(1)
	require.Zero(t, value[int](root, `SELECT workspace_id FROM allot_logs WHERE workspace_id = 0 FOR UPDATE NOWAIT`))
}

func TestWorkspacesThatShareACommitFailAlone(t *testing.T) {
	rig.SkipOnCitus(t, "it needs a trigger")
	t.Parallel()
	d := rig.New(t, neverSleep)
	ctx, root := t.Context(), home(t, d)
	// A sequence keeps its count through the rollback.
	rig.Must(d.DB.ExecContext(ctx, `
		CREATE SEQUENCE failed_in_company;
		CREATE FUNCTION reject() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			PERFORM nextval('failed_in_company') FROM allot_commits WHERE xmin = pg_current_xact_id()::xid AND workspace_id <> new.workspace_id LIMIT 1;
			RAISE EXCEPTION 'rejected';
		END $$;
		CREATE TRIGGER reject BEFORE INSERT ON allot_tickets FOR EACH ROW WHEN (new.id = 'rejected') EXECUTE FUNCTION reject()`))
	faulty, spaces := root.add("faulty"), []space{root}
	for i := range 6 {
		spaces = append(spaces, root.add(fmt.Sprint("w", i)))
	}

	var (
		all  sync.WaitGroup
		stop atomic.Bool
	)
	finish := func() {
		stop.Store(true)
		all.Wait()
	}
	defer finish()
	for _, s := range spaces {
		all.Go(func() {
			for want := int64(1); !stop.Load(); want++ {
				result, err := s.CreateTicket(ctx, client.NewTicket{ID: fmt.Sprint("T-", want)})
				if !assert.NoError(t, err) || !assert.Equal(t, want, result.Sequence) {
					return
				}
			}
		})
	}
	rig.Await(t, "batches to fail beside others", func() bool {
		require.Equal(t, client.Code("internal"), client.CodeOf(errorOf(faulty.CreateTicket(ctx, client.NewTicket{ID: "rejected"}))))
		return value[int](root, `SELECT last_value FROM failed_in_company`) >= 5
	})
	finish()
	require.EqualValues(t, 1, faulty.create(client.NewTicket{}).Sequence)
	for _, s := range append(spaces, faulty) {
		s.requireSound()
	}
}
