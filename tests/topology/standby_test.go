package topology

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"net"
	"os/exec"
	"sync/atomic"
	"testing"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/lib/pq"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/dns/dnsmessage"

	"allot/internal/app"
	"allot/internal/local"
	"allot/tests/internal/client"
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

func startStandby(t *testing.T, primary *local.Postgres) (*local.Postgres, *sql.DB) {
	t.Helper()
	dir := t.TempDir()
	output, err := exec.CommandContext(t.Context(), rig.Must(local.PostgresProgram("pg_basebackup")), "--dbname="+primary.URL("postgres"),
		"--pgdata="+local.PostgresDataDir(dir), "--write-recovery-conf", "--checkpoint=fast", "--no-sync").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return startPostgres(t, dir)
}

func TestPromotingASynchronousStandbyLosesNothingAcknowledged(t *testing.T) {
	t.Parallel()
	primary, onPrimary := startPostgres(t, t.TempDir())
	standby, onStandby := startStandby(t, primary)
	set(onPrimary, "synchronous_standby_names", "*")
	awaitTrue(t, onPrimary, `EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync')`)

	d := rig.Stores(t)
	// The standby is named first, so every connection has to pass it over.
	d.Config.DatabaseURL = fmt.Sprintf("postgres://allot@%s,%s/postgres", standby.Addr(), primary.Addr())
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

// A machine that has died refuses nothing: it only fails to answer. This one is given longer than a call may take.
func TestASilentHostIsPassedOver(t *testing.T) {
	t.Parallel()
	silent := rig.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { require.NoError(t, silent.Close()) })
	d := rig.Stores(t)
	live := rig.Must(pq.NewConfig(d.Config.DatabaseURL))
	d.Config.DatabaseURL = fmt.Sprintf("postgres://%s@/%s?host=127.0.0.1,%s&port=%d,%d&connect_timeout=4",
		live.User, live.Database, live.Host, silent.Addr().(*net.TCPAddr).Port, live.Port)
	d.Node = d.AddNode()
	d.Settle()
	require.NoError(t, d.Ready(t.Context()))
}

func TestACommitThatNoStandbyHasIsNeverAcknowledged(t *testing.T) {
	t.Parallel()
	const hanging = `FROM pg_stat_activity WHERE wait_event = 'SyncRep' AND query LIKE '%allot_commit(%'`
	// begin sends a command whose commit hangs. create sends it again.
	begin := func(t *testing.T) (db *sql.DB, answer chan error, create func() error) {
		primary, db := startPostgres(t, t.TempDir())
		d := rig.Stores(t)
		d.Config.DatabaseURL = primary.URL("postgres") + "&client_min_messages=error"
		d.Node = d.AddNode()
		d.Settle()
		set(db, "synchronous_standby_names", "absent")
		awaitTrue(t, db, `EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep')`)
		create = func() error {
			_, err := d.CreateTicket(t.Context(), client.NewTicket{ID: "T-1"}, client.IdempotencyKey("once"))
			return err
		}
		t.Cleanup(func() { set(db, "synchronous_standby_names", "") })
		answer = make(chan error, 1)
		go func() { answer <- create() }()
		awaitTrue(t, db, `EXISTS (SELECT `+hanging+`)`)
		return db, answer, create
	}
	rig.Together(t, map[string]func(*testing.T){
		"when it times out": func(t *testing.T) {
			db, answer, create := begin(t)
			require.Equal(t, client.OutcomeUnknown, client.CodeOf(<-answer))
			require.Error(t, create(), "a retry must not find the commit")
			set(db, "synchronous_standby_names", "")
			rig.Await(t, "the retry to be answered", func() bool { return create() == nil })
		},
		"when someone cancels its wait, which Postgres answers with success": func(t *testing.T) {
			db, answer, _ := begin(t)
			rig.Must(db.Exec(`SELECT pg_cancel_backend(pid) ` + hanging))
			require.Equal(t, client.OutcomeUnknown, client.CodeOf(<-answer))
		},
	})
}

func TestANodeLeavesAServerThatTurnsReadOnly(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	old, onOld := startPostgres(t, t.TempDir())
	next, onNext := startStandby(t, old)
	d := rig.Stores(t)
	d.Config.DatabaseURL = fmt.Sprintf("postgres://allot@%s,%s/postgres", old.Addr(), next.Addr())
	d.Node = d.AddNode()
	rig.Must(d.CreateTicket(ctx, client.NewTicket{ID: "before"}))

	t.Log("no server takes writes")
	set(onOld, "default_transaction_read_only", "on")
	rig.Await(t, "/readyz to fail", func() bool { return d.Ready(ctx) != nil })
	_, err := d.CreateTicket(ctx, client.NewTicket{ID: "refused"})
	require.Equal(t, client.Unavailable, client.CodeOf(err))
	rig.Must(d.Ticket(ctx, "before", client.Strong))

	t.Log("the standby is promoted, while the old primary keeps its connections")
	promote(t, onOld, onNext)
	requireWrites(t, d)
}

// addresses are those of every name that is not in the hosts file.
var addresses atomic.Pointer[[][4]byte]

// fakeDNS replaces the process's resolver, which is safe only before anything has dialled.
func fakeDNS() {
	addresses.Store(new([][4]byte))
	answer := func(socket net.Conn) {
		defer func() { _ = socket.Close() }()
		var message dnsmessage.Message
		packet := make([]byte, 512)
		n, err := socket.Read(packet)
		if err != nil || message.Unpack(packet[2:n]) != nil { // Over a stream, a message follows its length.
			return
		}
		message.Response, message.Authoritative = true, true
		for _, address := range *addresses.Load() {
			if q := message.Questions[0]; q.Type == dnsmessage.TypeA {
				message.Answers = append(message.Answers, dnsmessage.Resource{
					Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: address},
				})
			}
		}
		packet = rig.Must(message.Pack())
		_, _ = socket.Write(append([]byte{0, byte(len(packet))}, packet...)) //nolint:gosec // It is short.
	}
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		go answer(theirs)
		return ours, nil
	}}
}

func TestANodeFollowsItsNameToTheWritableServer(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	old, onOld := startPostgres(t, t.TempDir())
	next, onNext := startStandby(t, old)
	// The name's two addresses share a port: the second is a proxy for the standby.
	_, port, _ := net.SplitHostPort(old.Addr())
	first, second := [4]byte{127, 0, 0, 1}, [4]byte{127, 0, 0, 2}
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "second", "127.0.0.2:"+port, next.Addr())
	if err := proxy.Start(); err != nil {
		t.Skip("there is no second loopback address:", err)
	}
	t.Cleanup(proxy.Stop)
	addresses.Store(&[][4]byte{second})

	d := rig.Stores(t)
	d.Config.DatabaseURL = "postgres://allot@postgres.test:" + port + "/postgres"
	_, err := app.Start(ctx, d.Config, slog.New(slog.DiscardHandler))
	require.ErrorContains(t, err, "is a standby; name a server that takes writes")

	addresses.Store(&[][4]byte{second, first})
	d.Node = d.AddNode()
	rig.Must(d.CreateTicket(ctx, client.NewTicket{ID: "before"}))

	t.Log("the name changes only after the failover")
	addresses.Store(&[][4]byte{first})
	set(onOld, "default_transaction_read_only", "on")
	rig.Await(t, "/readyz to fail", func() bool { return d.Ready(ctx) != nil })
	promote(t, onOld, onNext)
	addresses.Store(&[][4]byte{second})
	requireWrites(t, d)
}

func promote(t *testing.T, onOld, onNext *sql.DB) {
	var written string
	require.NoError(t, onOld.QueryRow(`SELECT pg_current_wal_flush_lsn()`).Scan(&written))
	awaitTrue(t, onNext, `pg_last_wal_replay_lsn() >= `+pq.QuoteLiteral(written))
	awaitTrue(t, onNext, `pg_promote()`)
}

func requireWrites(t *testing.T, d *rig.Desk) {
	ctx := t.Context()
	rig.Await(t, "/readyz to pass", func() bool { return d.Ready(ctx) == nil })
	// A connection that was being opened during the switch may still lead to the old server.
	rig.Await(t, "a command to be taken", func() bool {
		_, err := d.CreateTicket(ctx, client.NewTicket{ID: "after"})
		if client.CodeOf(err) != client.Unavailable {
			require.NoError(t, err)
		}
		return err == nil
	})
	rig.Must(d.Ticket(ctx, "after", client.Strong))
	d.Settle()
	d.RequireSound()
}
