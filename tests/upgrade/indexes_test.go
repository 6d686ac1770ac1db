package upgrade

import (
	"context"
	"database/sql"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/stack"
	"allot/tests/internal/traffic"
)

// enlarge makes the tickets and the events too large for their indexes to be built within the migration. It adds only dead rows.
func enlarge(db *sql.DB) {
	rig.Must(db.Exec(`ALTER TABLE tickets SET (autovacuum_enabled = false); ALTER TABLE events SET (autovacuum_enabled = false)`))
	rig.Must(db.Exec(`BEGIN;
		INSERT INTO tickets SELECT n, 1, 1, now(), 1, '', NULL, NULL, NULL, repeat('x', 1800) FROM generate_series(1, 3000) n;
		INSERT INTO events SELECT -n, gen_random_uuid(), '', NULL, NULL, NULL, NULL, repeat('x', 1800) FROM generate_series(1, 3000) n;
		ROLLBACK`))
}

const (
	pendingSQL = `SELECT count(*) FROM allot_pending_indexes`
	indexesSQL = `SELECT string_agg(concat_ws(' ', pg_get_indexdef(indexrelid), indisvalid, indisprimary), E'\n' ORDER BY indexrelid::regclass::text)
		FROM pg_index WHERE indrelid::regclass::text LIKE 'allot\_%'`
)

func requireIndexesOfANewDatabase(t *testing.T, db *sql.DB) {
	t.Helper()
	fresh := rig.Stores(t)
	require.NoError(t, openStore(t, fresh.Config.DatabaseURL).Migrate(t.Context(), quiet))
	require.Equal(t, scalar[string](t, fresh.DB, indexesSQL), scalar[string](t, db, indexesSQL))
}

func TestAllButASecondWorkspaceWorksAtEachStepOfTheIndexes(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, format1), t.Context()
	d := f.stores()
	enlarge(d.DB)
	builder := openStore(t, d.Config.DatabaseURL)
	require.NoError(t, builder.Migrate(ctx, quiet))
	free := d.WithholdLeases()
	d.Node = d.AddNode()
	require.NotZero(t, scalar[int](t, d.DB, pendingSQL))
	f.requireAnswers(d.Client, f.Passing)

	busy := traffic.Start(t, d.Client, d.Client)
	for left := 1; left > 0; left = rig.Must(builder.BuildIndex(ctx, quiet)) {
		busy.Await(2)
		f.requireAnswers(d.Client, f.Commands)
		_, err := d.CreateWorkspace(ctx, client.Workspace{ID: "second"})
		require.Equal(t, client.Unavailable, client.CodeOf(err))
		require.ErrorContains(t, err, "indexes left to build")
	}
	free()
	awaitDeadlines(t, d.Client)
	busy.Finish()
	rig.Must(d.CreateWorkspace(ctx, client.Workspace{ID: "second"}))
	d.RequireSound()
	requireIndexesOfANewDatabase(t, d.DB)
}

// enlargedStack holds the enlarged fixture, and runs no node.
func enlargedStack(t *testing.T, options stack.Options) (*fixture, *stack.Stack, *sql.DB) {
	f := newFixture(t, format1)
	options.Nodes, options.Env = -1, []string{"ALLOT_WEBHOOK_ALLOW=127.0.0.1", "ALLOT_ADMIN_KEY=" + rig.AdminKey}
	s := stack.ForTest(t, options)
	s.AdminKey = rig.AdminKey
	f.restorePostgres(s.DatabaseURL)
	db := rig.Must(sql.Open("postgres", s.DatabaseURL))
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	enlarge(db)
	return f, s, db
}

// hold keeps a transaction open, with its snapshot and the locks that a statement takes.
func hold(t *testing.T, db *sql.DB, level sql.IsolationLevel, statement string) (release func()) {
	tx := rig.Must(db.BeginTx(t.Context(), &sql.TxOptions{Isolation: level}))
	rig.Must(tx.Exec(statement))
	return func() { require.NoError(t, tx.Rollback()) }
}

func TestAnUpgradeResumesAfterAKillAtEachStep(t *testing.T) {
	t.Parallel()
	f, s, db := enlargedStack(t, stack.Options{})
	ctx, node := t.Context(), rig.Must(s.NewNode())
	// stuckIn returns the session that waits for a lock in a statement.
	stuckIn := func(statement string) (pid int) {
		t.Helper()
		rig.Await(t, statement+" to wait", func() bool {
			pid = scalar[int](t, db, `SELECT coalesce(max(pid), 0) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND strpos(query, $1) > 0`, statement)
			return pid != 0
		})
		return pid
	}
	var acknowledged []string
	command := func() {
		t.Helper()
		acknowledged = append(acknowledged, rig.Must(node.Client.CreateTicket(ctx, client.NewTicket{})).Ticket.ID)
	}
	// restart spares the wait for the lease to lapse.
	restart := func() {
		t.Helper()
		rig.Must(db.Exec(`DELETE FROM allot_nodes`))
		require.NoError(t, node.Restart(ctx))
		command()
	}
	killWithSession := func(pid int) {
		t.Helper()
		require.NoError(t, node.Kill())
		rig.Must(db.Exec(`SELECT pg_terminate_backend($1, 30000)`, pid))
	}

	t.Log("killed in the migration")
	release := hold(t, db, sql.LevelDefault, `LOCK subscriptions IN ACCESS SHARE MODE`)
	require.NoError(t, node.Launch())
	stuckIn("Format 2")
	require.NoError(t, node.Kill())
	release()
	require.Equal(t, f.Head, scalar[int64](t, db, `SELECT sequence FROM log_head`), "format 1 is as it was")

	t.Log("killed with its session while it builds, which leaves an invalid index")
	releaseSnapshot := hold(t, db, sql.LevelRepeatableRead, `SELECT`)
	require.NoError(t, node.Restart(ctx))
	pid := stuckIn("INDEX CONCURRENTLY allot_")
	command()
	killWithSession(pid)

	t.Log("killed with its session while it drops that")
	release = hold(t, db, sql.LevelDefault, `LOCK allot_events IN ACCESS SHARE MODE`)
	restart()
	pid = stuckIn("DROP INDEX CONCURRENTLY")
	command()
	killWithSession(pid)
	release()

	t.Log("killed while it builds, and its session may go on")
	restart()
	stuckIn("INDEX CONCURRENTLY allot_")
	require.NoError(t, node.Kill())
	restart()

	t.Log("killed while it puts the index in place")
	stuckIn("INDEX CONCURRENTLY allot_")
	release = hold(t, db, sql.LevelDefault, `LOCK allot_events IN ACCESS SHARE MODE`)
	releaseSnapshot()
	stuckIn("DROP INDEX events_")
	command()
	require.NoError(t, node.Kill())
	release()

	restart()
	rig.Await(t, "the indexes", func() bool { return scalar[int](t, db, pendingSQL) == 0 })
	requireIndexesOfANewDatabase(t, db)
	for _, id := range acknowledged {
		rig.Must(node.Client.Ticket(ctx, id, client.Strong))
	}
	f.requireAnswers(node.Client, f.Lasting)
	require.Empty(t, rig.Must(node.Client.Verify(ctx)).Violations)
}

func TestAnUpgradeDoesNotWaitForAutovacuum(t *testing.T) {
	t.Parallel()
	var options stack.Options
	options.Postgres.Settings = []string{"autovacuum_naptime=1"}
	_, s, db := enlargedStack(t, options)
	// At this pace the table takes minutes.
	rig.Must(db.Exec(`ALTER TABLE events SET (autovacuum_enabled, autovacuum_vacuum_cost_limit = 1, autovacuum_vacuum_cost_delay = 100)`))
	awaitVacuum := func(table string) {
		rig.Await(t, "autovacuum on "+table, func() bool {
			return scalar[bool](t, db, `SELECT EXISTS (
				SELECT FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE relation = $1::regclass AND granted AND backend_type = 'autovacuum worker')`, table)
		})
	}
	builder := openStore(t, s.DatabaseURL)
	ctx, cancel := context.WithTimeout(t.Context(), 2*rig.Patience)
	defer cancel()

	awaitVacuum("events")
	require.NoError(t, builder.Migrate(ctx, quiet))
	left := rig.Must(builder.BuildIndex(ctx, quiet))
	awaitVacuum("allot_events")
	require.Equal(t, left-1, rig.Must(builder.BuildIndex(ctx, quiet)))
}
