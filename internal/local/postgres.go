package local

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/lib/pq"
)

const (
	postgresName = "postgres"
	superuser    = "allot"
	// socketPort only names the socket file when no TCP port is open.
	socketPort          = 5432
	maintenanceDatabase = "postgres"
)

// PostgresOptions are for tests; the zero value is what local mode runs.
type PostgresOptions struct {
	// TCP also listens on a free loopback port, which any local user can reach
	// without a password.
	TCP bool
	// Settings are server parameters, each as "name=value".
	Settings []string
	// Env holds more variables for the server, each as "NAME=value".
	Env []string
}

// Postgres is one running cluster.
type Postgres struct {
	server
	bin     string
	account account
	options PostgresOptions
	port    int
}

// PostgresDataDir is where StartPostgres keeps dir's cluster. A cluster put
// there beforehand, by pg_basebackup for one, is used as it is.
func PostgresDataDir(dir string) string { return filepath.Join(dir, postgresName) }

// StartPostgres runs the cluster in dir, creating it if need be, and returns
// once it answers. A server still running there is taken for an orphan and ended.
func StartPostgres(ctx context.Context, dir string, options PostgresOptions) (*Postgres, error) {
	forgetVariables()
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	p := &Postgres{options: options, port: socketPort}
	p.server = server{
		name: postgresName, dir: dir,
		clean: syscall.SIGINT, abrupt: syscall.SIGQUIT,
		command: p.serveCommand, ready: p.ping,
	}
	if p.bin, err = findPostgres(firstLineInt(filepath.Join(PostgresDataDir(dir), "PG_VERSION"))); err != nil {
		return nil, err
	}
	if p.account, err = postgresAccount(); err != nil {
		return nil, err
	}
	if err := p.start(ctx); err != nil {
		return nil, errors.Join(err, p.Stop())
	}
	return p, nil
}

// forgetVariables takes the PG variables out of this process, since they are meant for some other
// server. No URL can shut them all out: lib/pq lets PGSERVICE override one, and refuses others on sight.
func forgetVariables() {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PG") {
			_ = os.Unsetenv(name) // It can't fail for a name that is set.
		}
	}
}

func (p *Postgres) start(ctx context.Context) (err error) {
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return err
	}
	data := PostgresDataDir(p.dir)
	if _, err := os.Stat(data); errors.Is(err, fs.ErrNotExist) {
		if err := p.initialize(ctx); err != nil {
			return err
		}
	}
	if p.sockets, err = makeSockets(p.dir, p.name); err != nil {
		return err
	}
	if err := errors.Join(p.account.give(data), p.account.give(p.sockets)); err != nil {
		return err
	}
	if p.options.TCP {
		if p.port, err = FreePort(); err != nil {
			return err
		}
	}
	return p.Restart(ctx)
}

// initialize builds the cluster under another name, so that a kill midway
// leaves nothing that looks like one.
func (p *Postgres) initialize(ctx context.Context) error {
	draft := PostgresDataDir(p.dir) + ".new"
	initdb, err := p.spawn(ctx, func() (*exec.Cmd, error) {
		if err := errors.Join(os.RemoveAll(draft), os.Mkdir(draft, 0o700), p.account.give(draft)); err != nil {
			return nil, err
		}
		return p.account.command(filepath.Join(p.bin, "initdb"), draft,
			"--username="+superuser, "--auth=trust", "--encoding=UTF8", "--locale=C")
	})
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return errors.Join(ctx.Err(), initdb.End(p.clean))
	case <-initdb.Done():
	}
	if err := initdb.Wait(); err != nil {
		return p.failure(fmt.Errorf("initdb: %w", err))
	}
	if err := os.Rename(draft, PostgresDataDir(p.dir)); err != nil {
		return err
	}
	// Were the rename lost to a power cut, the next start would discard the cluster as a draft.
	parent, err := os.Open(p.dir)
	if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

// serveCommand runs under the claim, which proves our last server gone. Its
// lock files must go too: Postgres trusts them while any process, even a zombie
// or a stranger, has that pid.
func (p *Postgres) serveCommand() (*exec.Cmd, error) {
	data := PostgresDataDir(p.dir)
	for _, stale := range []string{
		filepath.Join(data, "postmaster.pid"),
		filepath.Join(p.sockets, fmt.Sprintf(".s.PGSQL.%d.lock", p.port)),
	} {
		if firstLineInt(stale) == firstLineInt(p.pidPath()) {
			_ = os.Remove(stale)
		}
	}

	listen := ""
	if p.options.TCP {
		listen = "127.0.0.1"
	}
	var args []string
	for _, setting := range append([]string{
		"listen_addresses=" + listen,
		"port=" + strconv.Itoa(p.port),
		"unix_socket_directories=" + p.sockets,
		"unix_socket_permissions=0700",
		"fsync=on",
		"synchronous_commit=on",
		"logging_collector=off",
		// Until it has log files to reuse, a server would otherwise stop all commits to fill each new one with zeros.
		"wal_init_zero=off",
	}, p.options.Settings...) {
		args = append(args, "-c", setting)
	}
	cmd, err := p.account.command(filepath.Join(p.bin, "postgres"), data, args...)
	if err == nil {
		cmd.Env = append(cmd.Env, p.options.Env...)
	}
	return cmd, err
}

// Addr is the server's host:port, if it was started with TCP.
func (p *Postgres) Addr() string {
	if !p.options.TCP {
		return ""
	}
	return loopback(p.port)
}

// URL reaches a database as its superuser, through lib/pq or libpq.
func (p *Postgres) URL(database string) string {
	if !p.options.TCP {
		return socketURL(p.sockets, database)
	}
	address := url.URL{Scheme: "postgres", User: url.User(superuser), Host: p.Addr(), Path: "/" + database, RawQuery: "sslmode=disable"}
	return address.String()
}

func socketURL(sockets, database string) string {
	query := url.Values{"host": {sockets}, "port": {strconv.Itoa(socketPort)}, "user": {superuser}, "sslmode": {"disable"}}
	address := url.URL{Scheme: "postgres", Path: "/" + database, RawQuery: query.Encode()}
	return address.String()
}

// CreateDatabase makes an empty database with a name of its own, and gives its URL.
func (p *Postgres) CreateDatabase(ctx context.Context) (string, error) {
	name := "allot_" + strings.ToLower(rand.Text())
	return p.URL(name), p.ensureDatabase(ctx, name)
}

func (p *Postgres) ensureDatabase(ctx context.Context, name string) error {
	return p.administer(func(db *sql.DB) error {
		var exists bool
		err := db.QueryRowContext(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", name).Scan(&exists)
		if err == nil && !exists {
			_, err = db.ExecContext(ctx, "CREATE DATABASE "+pq.QuoteIdentifier(name))
		}
		if err != nil {
			return fmt.Errorf("create database %s: %w", name, err)
		}
		return nil
	})
}

func (p *Postgres) ping(ctx context.Context) error {
	return p.administer(func(db *sql.DB) error { return db.PingContext(ctx) })
}

func (p *Postgres) administer(do func(*sql.DB) error) error {
	db, err := sql.Open("postgres", p.URL(maintenanceDatabase)+"&connect_timeout=5")
	if err != nil {
		return err
	}
	return errors.Join(do(db), db.Close())
}
