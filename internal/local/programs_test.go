package local

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// hide leaves an empty PATH, and nothing in one list of usual places.
func hide(t *testing.T, places *[]string) {
	t.Helper()
	t.Setenv("PATH", t.TempDir())
	saved := *places
	*places = nil
	t.Cleanup(func() { *places = saved })
}

func TestNoPostgresNamesTheInstallCommand(t *testing.T) {
	hide(t, &postgresGlobs)
	_, err := Start(t.Context(), t.TempDir(), quiet)
	require.ErrorIs(t, err, ErrNoPostgres)
	require.ErrorContains(t, err, "apt-get install postgresql")
}

func TestDataOfAnotherVersionNamesThatVersion(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(PostgresDataDir(dir), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(PostgresDataDir(dir), "PG_VERSION"), []byte("99\n"), 0o600))
	_, err := Start(t.Context(), dir, quiet)
	require.ErrorContains(t, err, "install Postgres 99")
}

func TestNoRedisRunsAPrivateOneInProcess(t *testing.T) {
	bin, err := findPostgres(0)
	require.NoError(t, err)
	hide(t, &redisDirs)
	require.NoError(t, os.Symlink(filepath.Join(bin, "initdb"), filepath.Join(os.Getenv("PATH"), "initdb")))

	var said bytes.Buffer
	stores, err := Start(t.Context(), t.TempDir(), slog.New(slog.NewTextHandler(&said, nil)))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, stores.Stop()) })
	require.True(t, stores.InProcessRedis)
	require.Contains(t, said.String(), "miniredis")

	cache := dialRedis(t, stores.RedisURL)
	require.NoError(t, cache.Set(t.Context(), "lease", "held", time.Millisecond).Err())
	require.Eventually(t, func() bool { return cache.Exists(t.Context(), "lease").Val() == 0 }, patience, pollInterval)

	stranger := redis.NewClient(&redis.Options{Addr: cache.Options().Addr})
	defer func() { _ = stranger.Close() }()
	require.ErrorContains(t, stranger.Get(t.Context(), "lease").Err(), "NOAUTH")
}

func TestAPostgresThatIsTooOldIsPassedOver(t *testing.T) {
	usable, err := findPostgres(0)
	require.NoError(t, err)
	hide(t, &postgresGlobs)
	old := os.Getenv("PATH")
	for _, program := range []string{"initdb", "postgres", "dnf"} {
		require.NoError(t, os.WriteFile(filepath.Join(old, program), []byte("#!/bin/sh\necho 'postgres (PostgreSQL) 13.20'\n"), 0o700)) //nolint:gosec // It is a program.
	}
	saved := osRelease
	t.Cleanup(func() { osRelease = saved })
	osRelease = filepath.Join(old, "os-release")
	require.NoError(t, os.WriteFile(osRelease, []byte("ID=\"rhel\"\nPLATFORM_ID=\"platform:el9\"\n"), 0o600))

	_, err = Start(t.Context(), t.TempDir(), quiet)
	require.ErrorContains(t, err, "has Postgres 13, and Allot needs 14 or later: install one with `sudo dnf install @postgresql:16/server`")

	postgresGlobs = []string{usable}
	found, err := findPostgres(0)
	require.NoError(t, err)
	require.Equal(t, usable, found)
}
