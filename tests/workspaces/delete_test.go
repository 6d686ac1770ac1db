package workspaces

import (
	"context"
	"database/sql"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// fill gives a workspace a row in every table, and returns it by a key of its own.
func (s space) fill(hook *receiver) space {
	s.t.Helper()
	ctx := s.t.Context()
	s.staff().subscribe("crm", hook.URL)
	large := json.RawMessage(`{"text":"` + strings.Repeat("x", 2000) + `"}`)
	own := s.as("admin")
	rig.Must(own.CreateTicket(ctx, client.NewTicket{ID: "T-1", Attributes: large}, client.IdempotencyKey("once")))
	hook.await(s.t, client.EventTicketAssigned, s.route())
	rig.Must(s.CreateSchedule(ctx, client.NewSchedule{ID: "nights"}))
	rig.Must(s.UpdateSettings(ctx, client.SettingsPatch{Order: client.Set(client.ByDue)}))
	rig.Must(s.CreateAssignee(ctx, client.NewAssignee{ID: "watched", PresenceTimeoutSeconds: 3600}))
	rig.Must(s.Heartbeat(ctx, "watched"))
	s.plantLetter(1, "crm", "planted")
	rig.Must(s.db.ExecContext(ctx, `
		INSERT INTO allot_jobs (workspace_id, id, of_deployment, kind, target, state) VALUES ($1, gen_random_uuid(), false, 'planted', '', 'done')`, s.number))
	rig.Must(s.db.ExecContext(ctx, `INSERT INTO allot_checkpoints (workspace_id, kind, id, sequence, doc) VALUES ($1, 'planted', '', 0, '{}')`, s.number))
	rig.Must(s.db.ExecContext(ctx, `INSERT INTO allot_drops VALUES ($1, 0, 'planted', '')`, s.number))
	s.settle()
	require.ElementsMatch(s.t, s.tables(), slices.Collect(maps.Keys(s.rows())), "a table is empty: have fill put a row in it")
	return own
}

func TestDeletionRemovesAllAndTheIDInheritsNothing(t *testing.T) {
	t.Parallel()
	d := rig.New(t, allowLoopback, neverSleep)
	ctx, root, second, hook := t.Context(), home(t, d), d.AddNode(), listen(t)
	acme, other := root.add("acme"), root.add("other")
	own := acme.fill(hook)
	other.fill(listen(t))
	root.expect(200, "PATCH /v1/workspaces/acme", `{"name":"Acme","commands_per_second":100000}`)
	require.NoError(t, acme.PauseReplicator(ctx))
	require.NotEmpty(t, d.Redis.Keys(ctx, acme.keysPattern()).Val())
	elsewhere := acme.on(second.Client).as("writer")
	var streams []*client.Stream
	for _, s := range []space{own, elsewhere, acme.on(second.Client)} {
		streams = append(streams, rig.Must(s.Stream(ctx, 0, client.EventFilter{Types: []client.EventType{client.EventQueueDeleted}})))
	}

	t.Log("commands and changes race with the deletion")
	var racers sync.WaitGroup
	for _, send := range []func(context.Context) error{
		func(ctx context.Context) error {
			return errorOf(elsewhere.CreateTicket(ctx, client.NewTicket{QueueID: "support"}))
		},
		func(ctx context.Context) error { return errorOf(own.CreateKey(ctx, client.Key{Name: "late"})) },
		func(ctx context.Context) error {
			return errorOf(second.In("acme").UpdateSubscription(ctx, "crm", client.SubscriptionPatch{}))
		},
		func(ctx context.Context) error { return errorOf(second.In("acme").Verify(ctx)) },
		func(ctx context.Context) error { return errorOf(second.In("acme").Reconcile(ctx)) },
	} {
		require.NoError(t, send(ctx))
		racers.Go(func() {
			var err error
			for err == nil {
				err = send(ctx)
			}
			if code := client.CodeOf(err); code != client.NotFound && code != client.Unauthenticated {
				t.Errorf("a request to a deleted workspace ended in %v", err)
			}
		})
	}
	started := rig.Must(root.DeleteWorkspace(ctx, "acme"))
	require.Equal(t, 202, started.HTTPStatus)
	require.Equal(t, client.AdminJob{ID: started.Job.ID, Kind: "delete_workspace", Target: "acme", State: "running", HeldBackBy: []string{}}, started.Job)
	require.Equal(t, client.Unauthenticated, own.refusal())
	require.Equal(t, client.NotFound, acme.refusal())
	require.Equal(t, started.Job.ID, rig.Must(second.DeleteWorkspace(ctx, "acme")).Job.ID)
	require.Contains(t, root.expect(409, "POST /v1/workspaces", `{"id":"acme"}`), "still being deleted")
	require.Equal(t, []string{"default", "other"}, ids(root, "/v1/workspaces"))
	racers.Wait()
	for _, stream := range streams {
		_, err := stream.Next()
		require.ErrorIs(t, err, io.EOF)
	}

	job := root.awaitJob(started.Job.ID)
	require.Positive(t, job.Done)
	require.Equal(t, job.Total, job.Done)
	require.Empty(t, acme.rows())
	require.Empty(t, d.Redis.Keys(ctx, acme.keysPattern()).Val())
	require.Len(t, other.rows(), len(other.tables()))
	other.requireSound()

	heard, again := len(hook.got()), root.add("acme")
	require.Contains(t, root.expect(200, "GET /v1/workspaces/acme", ""), `"name":null,"commands_per_second":null`)
	require.Equal(t, client.Unauthenticated, own.refusal())
	require.Equal(t, client.Unauthenticated, elsewhere.refusal())
	for _, s := range []space{again, again.on(second.Client)} {
		for _, path := range strings.Fields("tickets assignees queues subscriptions admin/keys admin/jobs admin/audit admin/dead-letters") {
			require.Empty(t, ids(s, "/v1/"+path), path)
		}
	}
	first := rig.Must(again.as("admin").CreateTicket(ctx, client.NewTicket{ID: "T-1"}, client.IdempotencyKey("once")))
	require.False(t, first.Replayed)
	require.EqualValues(t, 1, first.Sequence)
	again.requireSound()
	require.Len(t, hook.got(), heard)
}

func errorOf[T any](_ T, err error) error { return err }

func TestADeletionWaitsForRedis(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	ctx, root := t.Context(), home(t, d)
	acme := root.add("acme").staff()
	acme.settle()
	require.NoError(t, d.Redis.Save(ctx).Err())
	require.NoError(t, d.RedisServer.Crash())

	id := rig.Must(root.DeleteWorkspace(ctx, "acme")).Job.ID
	rig.Await(t, "the job to say what holds it up", func() bool {
		job := rig.Must(root.AdminJob(ctx, id)).Job
		require.Equal(t, "running", job.State)
		return job.Error != ""
	})
	require.NoError(t, d.RedisServer.Restart(ctx))
	require.Empty(t, root.awaitJob(id).Error)
	require.Empty(t, rig.Must(d.Redis.Keys(ctx, acme.keysPattern()).Result()))
}

func TestADeletionHoldsUpNoJobOfTheDefaultWorkspace(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	ctx, root := t.Context(), home(t, d)
	acme := root.add("acme").staff()
	root.create(client.NewTicket{ID: "T-1", Subject: "private"})
	root.expect(200, "POST /v1/tickets/T-1/close", "")
	release := acme.holdRows("allot_assignees")
	deletion := rig.Must(root.DeleteWorkspace(ctx, "acme")).Job.ID
	root.awaitLockWaits(1)

	root.awaitJob(rig.Must(root.EraseTicket(ctx, "T-1")).Job.ID)
	waiting := rig.Must(root.AdminJob(ctx, deletion)).Job
	require.Equal(t, "running", waiting.State)
	require.Empty(t, waiting.Error, "the erasure had its turn only when the deletion gave up")
	release()
	root.awaitJob(deletion)
}

// An open snapshot, such as a backup's, keeps deleted rows in the indexes, where each page could pass them all again.
// The ids are such as a careless reader of Postgres's arrays takes for ranges.
func TestADeletionBesideAnOpenSnapshotReadsEachRowAFewTimes(t *testing.T) {
	t.Parallel()
	rig.SkipOnCitus(t, "it reads one server's statistics")
	const rows = 60_000
	d := rig.New(t)
	ctx, root := t.Context(), home(t, d)
	acme := root.add("acme")
	rig.Must(d.DB.ExecContext(ctx, `INSERT INTO allot_checkpoints (workspace_id, kind, id, sequence, doc)
		SELECT $1, 'ticket', '[x]' || n, 0, '{}' FROM generate_series(1, $2) n`, acme.number, rows))
	backup := rig.Must(d.DB.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead}))
	rig.Must(backup.ExecContext(ctx, `SELECT 1`))

	root.awaitJob(rig.Must(root.DeleteWorkspace(ctx, "acme")).Job.ID)
	require.NoError(t, d.App.Stop()) // A session reports its counts as it ends.
	rig.Await(t, "Postgres to count the deleted rows", func() bool {
		return value[int](root, `SELECT n_tup_del FROM pg_stat_user_tables WHERE relname = 'allot_checkpoints'`) == rows
	})
	require.Less(t, value[int](root, `SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relname = 'allot_checkpoints'`), 5*rows)
}
