package erasure

import (
	"database/sql"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/stack"
)

// A lock on a row stops a job as it comes to that table. The node is killed at each such stop.
func TestAnErasureOutlivesAKillAtEachTable(t *testing.T) {
	rig.SkipOnCitus(t, "it reads one server's locks")
	t.Parallel()
	s := stack.ForTest(t, stack.Options{Env: []string{"ALLOT_WEBHOOK_ALLOW=127.0.0.1"}})
	ctx, node := t.Context(), s.Nodes[0]
	db, server := rig.Must(sql.Open("postgres", s.DatabaseURL)), redis.NewClient(rig.Must(redis.ParseURL(s.RedisURL)))
	defer func() { _, _ = db.Close(), server.Close() }()
	w := worldOn(t, db, server, node.Client)
	w.plant(plainly)

	killAtEach := func(of owner, path string, tables ...string) {
		locks := map[int]*sql.Tx{}
		for _, table := range tables {
			tx, pid := rig.Must(db.BeginTx(ctx, nil)), 0
			require.NoError(t, tx.QueryRow(`SELECT pg_backend_pid() FROM `+table+` r WHERE strpos(r::text, $1) > 0 LIMIT 1 FOR UPDATE`, "mark_"+of).Scan(&pid)) //nolint:gosec // It is the test's own.
			locks[pid] = tx
		}
		// The answer may be lost with the node.
		var asked sync.WaitGroup
		asked.Go(func() { _, _ = w.Do(ctx, "POST", path+"/erase", nil) })
		for len(locks) > 0 {
			var blocker int
			rig.Await(t, "a job to come to a lock", func() bool {
				blocker = scalar[int](w, `SELECT coalesce(min(b), 0) FROM pg_stat_activity, unnest(pg_blocking_pids(pid)) b WHERE $1::jsonb @> to_jsonb(b)`,
					asJSON(slices.Collect(maps.Keys(locks))))
				return blocker != 0
			})
			require.NoError(t, node.Kill())
			asked.Wait()
			require.NoError(t, locks[blocker].Rollback())
			delete(locks, blocker)
			rig.Must(db.Exec(`UPDATE allot_nodes SET expires_at = now()`)) // It saves waiting for the dead node's lease.
			require.NoError(t, node.Restart(ctx))
		}
		w.await(fromJSON[client.Page[client.AdminJob]](w.get(w.Client, "/v1/admin/jobs?limit=1")).Items...)
		w.requireGone(w.search(), of)
		w.requireSound()
	}
	for _, id := range slices.Delete(slices.Clone(w.doomed), 1, 2) {
		w.await(w.started(w.EraseTicket(ctx, id)))
	}
	killAtEach(ofTicket, client.TicketPath(w.doomed[1]), "allot_events", "allot_outcomes", "allot_attributes")
	killAtEach(ofPerson, client.AssigneePath(person),
		"allot_events", "allot_outcomes", "allot_tickets", "allot_queues", "allot_keys", "allot_dead_letters", "allot_heartbeats")
	require.EqualValues(t, 1, rig.Must(w.Stats(ctx, client.Strong)).Events[client.EventAssigneeErased])
}
