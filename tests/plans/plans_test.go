// Package plans_test checks that what a command costs Postgres doesn't grow with the tables.
package plans_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// The write path's plans are made once, here while each table is known to hold one row.
func TestPlansMadeOnTinyTablesServeLargeOnes(t *testing.T) {
	const rows = 20_000
	d, ctx := rig.New(t), t.Context()
	round := func(n int) {
		id, key := fmt.Sprint("T", n), client.IdempotencyKey(fmt.Sprint(n))
		rig.Must(d.CreateAssignee(ctx, client.NewAssignee{ID: id}))
		rig.Must(d.CreateTicket(ctx, client.NewTicket{ID: id, Holder: client.IfRoom(id)}, key))
		rig.Must(d.Release(ctx, id, client.Change{}))
		rig.Must(d.Assign(ctx, id, client.Give{Holder: client.IfRoom(id)}))
		rig.Must(d.RemoveAssignee(ctx, id, client.Note{}))
	}
	round(0)
	rig.Must(d.DB.Exec(`
		ALTER TABLE allot_assignees SET (autovacuum_enabled = off);
		ALTER TABLE allot_tickets SET (autovacuum_enabled = off);
		ALTER TABLE allot_outcomes SET (autovacuum_enabled = off);
		ANALYZE`))
	round(1)
	rig.Must(d.DB.Exec(fmt.Sprintf(`
		INSERT INTO allot_assignees SELECT n, 0, 0, 0, 0, 'away', '{}', '{}', 0 FROM generate_series(1, %[1]d) n;
		INSERT INTO allot_tickets SELECT n, 1, 0, now(), 1, 'closed', NULL, NULL, NULL, '{}', 0 FROM generate_series(1, %[1]d) n;
		INSERT INTO allot_outcomes SELECT gen_random_uuid(), gen_random_uuid(), 0, now(), false, NULL, 0 FROM generate_series(1, %[1]d);
		SELECT pg_stat_force_next_flush()`, rows)))
	rig.Must(d.DB.Exec(`SELECT pg_stat_reset()`))

	const rounds = 20
	for n := range rounds {
		round(2 + n)
	}
	require.NoError(t, d.App.Stop()) // A session reports its counts as it ends.
	var pages, updates int
	rig.Await(t, "the node's sessions to report", func() bool {
		require.NoError(t, d.DB.QueryRow(`SELECT n_tup_upd FROM pg_stat_user_tables WHERE relname = 'allot_tickets'`).Scan(&updates))
		return updates >= 3*rounds
	})
	require.NoError(t, d.DB.QueryRow(`
		SELECT sum(heap_blks_hit + heap_blks_read + idx_blks_hit + idx_blks_read) FROM pg_statio_user_tables
		WHERE relname IN ('allot_assignees', 'allot_tickets', 'allot_outcomes')`).Scan(&pages))
	// One scan of one of these indexes would read about a hundred.
	require.Less(t, pages/(5*rounds), 50, "pages read for each command")
}

func TestAPageOfAWorkspaceThatStatisticsHaveMissedReadsOnlyThatPage(t *testing.T) {
	const rows, limit = 20_000, 200
	d, ctx := rig.New(t), t.Context()
	fill := func(workspace string) {
		rig.Must(d.DB.Exec(fmt.Sprintf(`
			INSERT INTO allot_tickets (workspace_id, id, version, sequence, created_at, weight, status, doc)
			SELECT w.id, md5(n::text), 1, 0, now(), 1, 'closed', json_build_object('id', md5(n::text))
			FROM generate_series(1, %d) n, allot_workspaces w WHERE slug = $1`, rows), workspace))
	}
	rig.Must(d.CreateWorkspace(ctx, client.Workspace{ID: "new"}))
	rig.Await(t, "its first rebuild", func() bool { return rig.Must(d.In("new").ReadSide(ctx)).Rebuild.State == client.JobDone })
	fill("default")
	rig.Must(d.DB.Exec(`ALTER TABLE allot_tickets SET (autovacuum_enabled = off); ANALYZE`))
	fill("new")
	page := rig.Must(d.In("new").Tickets(ctx, client.TicketFilter{}, client.Paging{Limit: limit}, client.Strong))
	require.Len(t, page.Items, limit)

	require.NoError(t, d.App.Stop()) // A session reports its counts as it ends.
	var read int
	rig.Await(t, "the node's sessions to report", func() bool {
		require.NoError(t, d.DB.QueryRow(`
			SELECT seq_tup_read + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes i WHERE i.relid = t.relid)
			FROM pg_stat_user_tables t WHERE relname = 'allot_tickets'`).Scan(&read))
		return read >= 2*limit
	})
	require.Less(t, read, rows/4, "rows read")
}

// Each of these tickets leads the rules to another row, which nothing could name in advance.
func TestACommandOnManyLinkedTicketsTakesFewLoads(t *testing.T) {
	const reviews = 30
	d, ctx := rig.Stores(t), t.Context()
	rig.Must(d.DB.Exec(`DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET track_functions = pl', current_database()); END $$`))
	first := d.AddNode()
	rig.Must(first.CreateQueue(ctx, client.NewQueue{ID: "review"}))
	rig.Must(first.CreateAssignee(ctx, client.NewAssignee{ID: "ana", Capacity: new(reviews)}))
	for range reviews {
		id := rig.Must(first.CreateTicket(ctx, client.NewTicket{})).Ticket.ID
		review := rig.Must(first.Escalate(ctx, id, client.Escalate{QueueID: "review"})).Ticket.Escalation.ReviewTicketID
		rig.Must(first.Assign(ctx, review, client.Give{Holder: client.IfRoom("ana")}))
	}
	// loadsBy stops a node, since a session reports its counts as it ends.
	loadsBy := func(node *rig.Node) (calls int) {
		require.NoError(t, node.App.Stop())
		rig.Await(t, "the node's sessions to end", func() (ended bool) {
			require.NoError(t, d.DB.QueryRow(`
				SELECT count(*) = 0 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'allot'`).Scan(&ended))
			return ended
		})
		require.NoError(t, d.DB.QueryRow(`SELECT calls FROM pg_stat_user_functions WHERE funcname = 'allot_load'`).Scan(&calls))
		return calls
	}
	before, second := loadsBy(first), d.AddNode()
	rig.Must(second.RemoveAssignee(ctx, "ana", client.Note{}))
	require.Equal(t, 2, loadsBy(second)-before)
}
