package local

import (
	"database/sql"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

var quiet = slog.New(slog.DiscardHandler)

func start(t *testing.T, dir string) *Stores {
	t.Helper()
	stores, err := Start(t.Context(), dir, quiet)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, stores.Stop()) })
	return stores
}

func tryQuery(url, statement string) (string, error) {
	db, err := sql.Open("postgres", url)
	if err != nil {
		return "", err
	}
	defer func() { _ = db.Close() }()
	var value string
	err = db.QueryRow(statement).Scan(&value)
	return value, err
}

func query(t *testing.T, url, statement string) string {
	t.Helper()
	value, err := tryQuery(url, statement)
	require.NoError(t, err)
	return value
}

const (
	writeNote = "CREATE TABLE notes AS SELECT 'Иван' AS note; SELECT 'done'"
	readNote  = "SELECT note FROM notes"
)

func dialRedis(t *testing.T, url string) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(url)
	require.NoError(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func TestStoresArePrivateDurableAndExclusive(t *testing.T) {
	closed := filepath.Join(t.TempDir(), "closed")
	require.NoError(t, os.Mkdir(closed, 0o700))
	dir := filepath.Join(closed, `Ana's "data", $HOME é `+strings.Repeat("long", 30))
	t.Setenv("PGPORT", "1")
	t.Setenv("PGUSER", "stranger")
	t.Setenv("PGDATA", "/nowhere")
	t.Setenv("PGCHANNELBINDING", "require")

	stores := start(t, dir)
	require.False(t, stores.InProcessRedis)
	for setting, want := range map[string]string{"fsync": "on", "synchronous_commit": "on", "server_encoding": "UTF8", "listen_addresses": ""} {
		require.Equal(t, want, query(t, stores.DatabaseURL, "SHOW "+setting), setting)
	}
	cache := dialRedis(t, stores.RedisURL)
	for setting, want := range map[string]string{"port": "0", "save": "", "appendonly": "no"} {
		require.Equal(t, map[string]string{setting: want}, cache.ConfigGet(t.Context(), setting).Val())
	}
	for _, path := range []string{closed, dir, socketLink(dir, postgresName), socketLink(dir, redisName)} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.Equal(t, os.FileMode(0o700), info.Mode().Perm(), path)
	}
	query(t, stores.DatabaseURL, writeNote)

	_, err := Start(t.Context(), dir, quiet)
	require.ErrorContains(t, err, "another Allot is already running on "+dir)

	url, release, err := Database(t.Context(), dir, quiet)
	require.NoError(t, err)
	require.Equal(t, stores.DatabaseURL, url)
	require.NoError(t, release())
	require.Equal(t, "Иван", query(t, url, readNote), "release leaves a running service's Postgres alone")

	sockets, err := os.Readlink(socketLink(dir, postgresName))
	require.NoError(t, err)
	require.NoError(t, stores.Stop())
	require.NoDirExists(t, sockets)

	url, release, err = Database(t.Context(), dir, quiet)
	require.NoError(t, err)
	require.Equal(t, "Иван", query(t, url, readNote))
	require.NoError(t, release())
	_, err = tryQuery(url, readNote)
	require.Error(t, err, "release stops a Postgres that was started for it")

	require.Equal(t, "Иван", query(t, start(t, dir).DatabaseURL, readNote))
}
