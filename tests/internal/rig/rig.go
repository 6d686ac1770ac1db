// Package rig boots the real program inside a test, on a fresh database of a
// Postgres that the package shares, and a Redis of its own.
package rig

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"testing"
	"time"

	_ "github.com/lib/pq" // The driver of Desk.DB.
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/internal/local"
	"allot/tests/internal/client"
)

// AdminKey is every node's ALLOT_ADMIN_KEY.
const AdminKey = "the-admin-key-of-the-tests"

// Patience bounds every wait. It is long because it is only ever reached by a failure.
const Patience = 30 * time.Second

var shared struct {
	once     sync.Once
	dir      string
	postgres *local.Postgres
	err      error
}

// Main is a package's TestMain. It calls the cleanups before it exits.
func Main(m *testing.M, cleanups ...func()) {
	code := m.Run()
	for _, cleanup := range cleanups {
		cleanup()
	}
	err := stopCitus()
	if shared.postgres != nil {
		// A clean shutdown would sync every file of every database that is about to be deleted.
		err = errors.Join(err, shared.postgres.Crash(), shared.postgres.Stop(), os.RemoveAll(shared.dir))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// NewDatabase returns the URL of an empty database.
func NewDatabase(t testing.TB) string {
	t.Helper()
	shared.once.Do(func() {
		if shared.dir, shared.err = os.MkdirTemp("", "allot-rig-"); shared.err == nil {
			shared.postgres, shared.err = local.StartPostgres(context.Background(), shared.dir, local.PostgresOptions{})
		}
	})
	require.NoError(t, shared.err)
	url, err := shared.postgres.CreateDatabase(t.Context())
	require.NoError(t, err)
	return url
}

// Desk is a deployment. Its embedded Node is the first one.
type Desk struct {
	*Node
	// Config is what the next node starts with.
	Config app.Config
	// DB and Redis reach past the service, to look and to do damage.
	DB          *sql.DB
	Redis       *redis.Client
	RedisServer *local.Redis

	t testing.TB
	// root is the KeyRoot of the database at rootOf.
	root, rootOf string
}

// Node is a running node, with a client that has the admin key.
type Node struct {
	*client.Client
	App *app.App
}

// New starts a deployment of one node, which ends with the test.
func New(t testing.TB, configure ...func(*app.Config)) *Desk {
	t.Helper()
	d := Stores(t)
	for _, change := range configure {
		change(&d.Config)
	}
	d.Node = d.AddNode()
	d.Settle()
	return d
}

// Stores is New without a node.
func Stores(t testing.TB) *Desk {
	t.Helper()
	d := &Desk{t: t, Config: app.Config{Addr: "127.0.0.1:0", AdminKey: AdminKey}}
	d.Config.DatabaseURL = newDeskDatabase(t)
	var err error
	d.RedisServer, err = local.StartRedis(t.Context(), t.TempDir(), local.RedisOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.RedisServer.Stop()) })
	d.Config.RedisURL = d.RedisServer.URL()

	d.DB, err = sql.Open("postgres", d.Config.DatabaseURL)
	require.NoError(t, err)
	options, err := redis.ParseURL(d.Config.RedisURL)
	require.NoError(t, err)
	d.Redis = redis.NewClient(options)
	t.Cleanup(func() { require.NoError(t, errors.Join(d.DB.Close(), d.Redis.Close())) })
	return d
}

// AddNode starts another node on the same stores. It logs to the test.
func (d *Desk) AddNode() *Node {
	d.t.Helper()
	node, err := app.Start(d.t.Context(), d.Config, slog.New(slog.NewTextHandler(d.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})))
	require.NoError(d.t, err)
	api, err := client.New(node.URL, d.Config.AdminKey)
	require.NoError(d.t, err)
	d.t.Cleanup(func() {
		api.CloseIdle()
		require.NoError(d.t, node.Stop())
	})
	return &Node{api, node}
}

// Settle waits until the first node answers from a read model that holds the whole log.
func (d *Desk) Settle() {
	d.t.Helper()
	Await(d.t, "the read model to reach the head", func() bool {
		head, err := d.Head(d.t.Context())
		require.NoError(d.t, err)
		stats, err := d.Stats(d.t.Context(), client.Freshness{})
		require.NoError(d.t, err)
		return stats.Projection.Source == "read_model" && stats.Projection.Sequence >= head
	})
}

// RequireSound fails unless verify finds no violation and reconcile no divergence.
func (d *Desk) RequireSound() {
	d.t.Helper()
	verification, err := d.Verify(d.t.Context())
	require.NoError(d.t, err)
	require.Empty(d.t, verification.Violations)
	reconciliation, err := d.Reconcile(d.t.Context())
	require.NoError(d.t, err)
	require.Zero(d.t, reconciliation.Diverged)
}

// SkipIfShort leaves a test to make test ALL=1.
func SkipIfShort(t testing.TB, why string) {
	t.Helper()
	if testing.Short() {
		t.Skip("left to make test ALL=1, as " + why)
	}
}

// Await polls a condition on the test's own goroutine, so the condition may use require.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

// Must returns a value, or panics with the error that came with it.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
