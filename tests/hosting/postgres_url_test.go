package hosting

import (
	"database/sql"
	"net"
	"os"
	"syscall"
	"testing"

	"github.com/lib/pq"
	"github.com/stretchr/testify/require"

	"allot/internal/local"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// startTLSPostgres starts a server whose certificate is for localhost, and returns its port.
func startTLSPostgres(t *testing.T) (port string, db *sql.DB) {
	dir := t.TempDir()
	server := rig.Must(local.StartPostgres(t.Context(), dir, local.PostgresOptions{TCP: true}))
	t.Cleanup(func() {
		require.NoError(t, server.Crash())
		require.NoError(t, server.Stop())
	})
	data := local.PostgresDataDir(dir)
	owner := rig.Must(os.Stat(data)).Sys().(*syscall.Stat_t)
	require.NoError(t, os.Chown(certify(t, data, "localhost"), int(owner.Uid), int(owner.Gid)))

	db = rig.Must(sql.Open("postgres", server.URL("postgres")))
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	for _, setting := range []string{`ssl = on`, `ssl_cert_file = 'server.pem'`, `ssl_key_file = 'server.pem'`} {
		rig.Must(db.Exec(`ALTER SYSTEM SET ` + setting))
	}
	rig.Must(db.Exec(`SELECT pg_reload_conf()`))
	rig.Await(t, "TLS to be on", func() bool { return count(t, db, `WHERE current_setting('ssl')::boolean`) == 1 })
	_, port, _ = net.SplitHostPort(server.Addr())
	return port, db
}

func count(t *testing.T, db *sql.DB, rows string) (n int) {
	require.NoError(t, db.QueryRow(`SELECT count(*) `+rows).Scan(&n))
	return n
}

func TestPostgresURLsAsProvidersPrintThem(t *testing.T) {
	t.Parallel()
	port, db := startTLSPostgres(t)
	d := rig.Stores(t)
	base := "postgresql://allot@localhost:" + port + "/postgres?"
	verified := "sslmode=verify-full&sslrootcert=" + write(t, t.TempDir(), "authority.pem", string(authorityPEM))

	for address, want := range map[string]string{
		base + "sslmode=require&channel_binding=require":                 "channel_binding in DATABASE_URL can't be honoured",
		base + "schema=public":                                           `"schema"`,
		"postgresql://allot@127.0.0.1:" + port + "/postgres?" + verified: "certificate",
	} {
		d.Config.DatabaseURL = address
		require.ErrorContains(t, refusal(t, d.Config), want)
	}

	for name, query := range map[string]string{
		"bound":    "sslmode=require&channel_binding=prefer&gssencmode=disable",
		"kept":     "keepalives=1&keepalives_idle=30&keepalives_interval=10&keepalives_count=3&tcp_user_timeout=9000",
		"verified": verified,
		"public":   "sslrootcert=system",
	} {
		d.Config.DatabaseURL = base + query + "&application_name=" + name
		d.Node = d.AddNode()
		rig.Must(d.CreateTicket(t.Context(), client.NewTicket{}))
		require.Positive(t, count(t, db, `FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE ssl AND application_name = `+pq.QuoteLiteral(name)), name)
	}
}
