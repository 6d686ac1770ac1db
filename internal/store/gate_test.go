package store

import (
	"context"
	"database/sql"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/local"
)

func TestACommitThatHangsKeepsItsSlot(t *testing.T) {
	ctx := t.Context()
	server, err := local.StartPostgres(ctx, t.TempDir(), local.PostgresOptions{Settings: []string{"synchronous_standby_names=absent"}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Stop()) })
	admin, err := sql.Open("postgres", server.URL("postgres"))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, admin.Close()) })

	hosts, err := parseAddress(server.URL("postgres"))
	require.NoError(t, err)
	var seenHanging atomic.Int64
	pool := (&connector{hosts: hosts, ask: func(ctx context.Context, query string) (yes bool, err error) {
		err = admin.QueryRowContext(ctx, query).Scan(&yes)
		if yes {
			seenHanging.Add(1)
		}
		return yes, err
	}}).pool(1)
	t.Cleanup(func() { require.NoError(t, pool.Close()) })
	within := func(limit time.Duration) context.Context {
		limited, cancel := context.WithTimeout(ctx, limit)
		t.Cleanup(cancel)
		return limited
	}

	tx, err := pool.BeginTx(ctx, nil)
	require.NoError(t, err)
	_, err = tx.ExecContext(within(callTimeout), `CREATE TABLE written ()`)
	require.NoError(t, err)
	require.Error(t, tx.Commit())

	require.Eventually(t, func() bool { return seenHanging.Load() >= 2 }, 30*time.Second, 10*time.Millisecond, "the commit is left to wait")
	require.ErrorIs(t, pool.PingContext(within(100*time.Millisecond)), errUnreachable)

	_, err = admin.ExecContext(ctx, `SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`)
	require.NoError(t, err)
	require.NoError(t, pool.PingContext(within(time.Minute)))
}
