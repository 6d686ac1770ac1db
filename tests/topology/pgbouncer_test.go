package topology

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"allot/internal/local"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// The pool is far smaller than the nodes' own, and is wiped after every
// transaction, so anything that a node kept in a session would fail at once.
const pgbouncerConfig = `
[databases]
allot = host=%s port=%d dbname=%s user=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 4
server_reset_query = DISCARD ALL
server_reset_query_always = 1
`

// startPgBouncer returns the URL that leads to a database through it.
func startPgBouncer(t *testing.T, databaseURL string) string {
	t.Helper()
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // Debian keeps it off a user's PATH.
	}
	server, port := rig.Must(pq.NewConfig(databaseURL)), rig.Must(local.FreePort())

	// PgBouncer refuses to be root, and only the owner of Postgres's socket directory can enter it.
	config := filepath.Join(server.Host, "pgbouncer.ini")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, pgbouncerConfig, server.Host, server.Port, server.Database, server.User, port), 0o600))
	cmd := exec.Command(program, config)
	if os.Geteuid() == 0 {
		owner := rig.Must(os.Stat(server.Host)).Sys().(*syscall.Stat_t)
		require.NoError(t, os.Chown(config, int(owner.Uid), int(owner.Gid)))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
	}
	log := rig.Must(os.Create(filepath.Join(t.TempDir(), "pgbouncer.log")))
	defer func() { _ = log.Close() }()
	cmd.Stdout, cmd.Stderr = log, log
	child, err := local.Spawn(cmd, syscall.SIGKILL)
	require.NoError(t, err, "install it with: scripts/need pgbouncer")
	t.Cleanup(func() { require.NoError(t, child.End(syscall.SIGKILL)) })

	url := fmt.Sprintf("postgres://%s@127.0.0.1:%d/allot", server.User, port)
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	require.NoError(t, child.AwaitReady(ctx, connect(t, url+"?sslmode=disable").PingContext), local.LogTail(log.Name()))
	return url
}

func connect(t *testing.T, url string) *sql.DB {
	db := rig.Must(sql.Open("postgres", url))
	t.Cleanup(func() { _ = db.Close() }) // Its server may be gone.
	return db
}

func TestPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	d := rig.Stores(t)
	d.Config.DatabaseURL = startPgBouncer(t, d.Config.DatabaseURL)
	busy := start(t, d) // The migrations run through it too.
	busy.Await(20)
	require.Positive(t, d.Sample(t, "allot_guard_misses_total"))
	require.Zero(t, busy.Retries.Load(), "no request was turned away")

	t.Log("PgBouncer loses its servers, and makes up errors for the calls in flight")
	for range 3 {
		rig.Must(d.DB.Exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`))
		busy.Await(4)
	}
	finish(t, d, busy)
}

func TestLockedTablesCostNoMoreThanThePool(t *testing.T) {
	t.Parallel()
	for name, route := range map[string]func(*testing.T, string) string{
		"directly":          func(_ *testing.T, url string) string { return url },
		"through PgBouncer": startPgBouncer,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// A server of its own, as this test fills every pool.
			server := rig.Must(local.StartPostgres(t.Context(), t.TempDir(), local.PostgresOptions{}))
			t.Cleanup(func() {
				require.NoError(t, server.Crash())
				require.NoError(t, server.Stop())
			})
			d := rig.Stores(t)
			d.Config.DatabaseURL = route(t, server.URL("postgres"))
			d.Node = d.AddNode()
			d.Settle()
			requirePoolHolds(t, d, connect(t, server.URL("postgres")+"&application_name=test"))
		})
	}
}

func requirePoolHolds(t *testing.T, d *rig.Desk, db *sql.DB) {
	const poolSize = 22
	lock := func() *sql.Tx {
		var tables pq.StringArray
		require.NoError(t, db.QueryRow(`SELECT array_agg(relid::regclass::text) FROM pg_stat_user_tables`).Scan(&tables))
		var tx *sql.Tx
		rig.Await(t, "every table to be locked", func() bool {
			tx = rig.Must(db.Begin())
			_, err := tx.Exec(`LOCK ` + strings.Join(tables, ", ") + ` NOWAIT`)
			if err != nil {
				require.NoError(t, tx.Rollback())
			}
			return err == nil
		})
		t.Cleanup(func() { _ = tx.Rollback() })
		return tx
	}
	// waiting counts the queries that began by then and still wait for the lock.
	waiting := func(by string) (blocked int) {
		var sessions int
		require.NoError(t, db.QueryRow(`SELECT count(*), count(*) FILTER (WHERE wait_event_type = 'Lock' AND query_start <= $1)
			FROM pg_stat_activity WHERE backend_type = 'client backend' AND application_name <> 'test'`, by).Scan(&sessions, &blocked))
		require.LessOrEqual(t, sessions, poolSize)
		return blocked
	}

	held := lock()
	flood, stop := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	defer callers.Wait()
	defer stop()
	for range poolSize {
		callers.Go(func() {
			for flood.Err() == nil {
				_, _ = d.Stats(flood, client.Strong) // It times out.
			}
		})
	}
	for range 2 {
		rig.Await(t, "queries to wait", func() bool { return waiting("infinity") >= 4 })
		var now string
		require.NoError(t, db.QueryRow(`SELECT now()::text`).Scan(&now))
		rig.Await(t, "those queries to end on the server", func() bool { return waiting(now) == 0 })
	}
	stop()
	require.NoError(t, held.Rollback())
	rig.Await(t, "commands to work again", func() bool {
		_, err := d.CreateTicket(t.Context(), client.NewTicket{})
		return err == nil
	})
}
