package topology

import (
	"database/sql"
	"fmt"
	"net"
	"os/exec"
	"testing"

	"github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"allot/internal/local"
	"allot/tests/internal/rig"
)

func startPostgres(t *testing.T, dir string) (*local.Postgres, *sql.DB) {
	t.Helper()
	server, err := local.StartPostgres(t.Context(), dir, local.PostgresOptions{TCP: true})
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, server.Crash())
		require.NoError(t, server.Stop())
	})
	return server, connect(t, server.URL("postgres"))
}

func set(db *sql.DB, name, value string) {
	rig.Must(db.Exec(`ALTER SYSTEM SET ` + name + ` = ` + pq.QuoteLiteral(value)))
	rig.Must(db.Exec(`SELECT pg_reload_conf()`))
}

func awaitTrue(t *testing.T, db *sql.DB, condition string) {
	t.Helper()
	rig.Await(t, condition, func() (holds bool) {
		require.NoError(t, db.QueryRow(`SELECT `+condition).Scan(&holds))
		return holds
	})
}

func TestPromotingASynchronousStandbyLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	primary, onPrimary := startPostgres(t, t.TempDir())
	dir := t.TempDir()
	output, err := exec.CommandContext(t.Context(), rig.Must(local.PostgresProgram("pg_basebackup")), "--dbname="+primary.URL("postgres"),
		"--pgdata="+local.PostgresDataDir(dir), "--write-recovery-conf", "--checkpoint=fast", "--no-sync").CombinedOutput()
	require.NoError(t, err, "%s", output)
	standby, onStandby := startPostgres(t, dir)
	set(onPrimary, "synchronous_standby_names", "*")
	awaitTrue(t, onPrimary, `EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync')`)

	d := rig.Stores(t)
	// The standby is named first, so every connection has to pass it over.
	d.Config.DatabaseURL = fmt.Sprintf("postgres://allot@%s,%s/postgres?target_session_attrs=read-write", standby.Addr(), primary.Addr())
	busy := start(t, d)

	// From here the primary has commits that the standby never gets: an early answer would be lost.
	set(onStandby, "primary_conninfo", "")
	awaitTrue(t, onPrimary, `NOT EXISTS (SELECT FROM pg_stat_replication)`)
	awaitTrue(t, onPrimary, `EXISTS (SELECT FROM pg_stat_activity JOIN pg_locks USING (pid)
		WHERE wait_event = 'SyncRep' AND relation = 'allot_logs'::regclass AND mode = 'RowShareLock')`)
	require.NoError(t, primary.Crash())
	awaitTrue(t, onStandby, `pg_promote()`)

	busy.Await(10)
	d.Settle()
	finish(t, d, busy)
}

// A machine that has died refuses nothing: it only fails to answer.
func TestASilentHostIsPassedOver(t *testing.T) {
	t.Parallel()
	silent := rig.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { require.NoError(t, silent.Close()) })
	d := rig.Stores(t)
	live := rig.Must(pq.NewConfig(d.Config.DatabaseURL))
	d.Config.DatabaseURL = fmt.Sprintf("postgres://%s@/%s?host=127.0.0.1,%s&port=%d,%d&target_session_attrs=read-write",
		live.User, live.Database, live.Host, silent.Addr().(*net.TCPAddr).Port, live.Port)
	d.Node = d.AddNode()
	d.Settle()
	require.NoError(t, d.Ready(t.Context()))
}
