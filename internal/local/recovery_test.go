package local

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	parentDirVariable = "LOCAL_TEST_PARENT_DIR"
	patience          = 30 * time.Second
)

// TestMain doubles as the parent process that the tests kill.
func TestMain(m *testing.M) {
	dir := os.Getenv(parentDirVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	stores, err := Start(context.Background(), dir, quiet)
	if err != nil {
		panic(err)
	}
	fmt.Println(stores.DatabaseURL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func running(dir, name string) bool {
	file, err := lock(context.Background(), filepath.Join(dir, name+".pid"), 0)
	if err == nil {
		_ = file.Close()
	}
	return err != nil
}

func TestStoresEndWithAKilledParentAndStartAgain(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), parentDirVariable+"="+dir)
	parent.Stderr = os.Stderr
	_, err := parent.StdinPipe()
	require.NoError(t, err)
	output, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	url, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	query(t, strings.TrimSpace(url), writeNote)

	for _, name := range []string{postgresName, redisName} {
		require.True(t, running(dir, name))
		group, err := syscall.Getpgid(firstLineInt(filepath.Join(dir, name+".pid")))
		require.NoError(t, err)
		require.NotEqual(t, syscall.Getpgrp(), group, "a terminal's Ctrl-C would reach %s", name)
	}

	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	require.Eventually(t, func() bool { return !running(dir, postgresName) && !running(dir, redisName) }, patience, pollInterval)
	require.Equal(t, "Иван", query(t, start(t, dir).DatabaseURL, readNote))
}

func TestStartClearsWhatAnEarlierRunLeft(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(PostgresDataDir(dir)+".new", "half-made"), 0o700))
	orphan, err := StartPostgres(t.Context(), dir, PostgresOptions{})
	require.NoError(t, err)
	query(t, orphan.URL(maintenanceDatabase), writeNote)
	require.NoError(t, syscall.Kill(orphan.PID(), syscall.SIGSTOP))

	// As after a reboot, the recorded pid is now somebody else's.
	stranger, err := Spawn(exec.Command("sleep", "600"), syscall.SIGKILL)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "redis.pid"), fmt.Appendln(nil, stranger.PID()), 0o600))

	stores := start(t, dir)
	<-orphan.current().Done()
	require.Equal(t, "Иван", query(t, strings.Replace(stores.DatabaseURL, "/allot?", "/postgres?", 1), readNote))
	// Not SIGHUP, which a process started under nohup ignores.
	require.NoError(t, stranger.End(syscall.SIGUSR1))
	require.EqualError(t, stranger.Wait(), "signal: user defined signal 1", "the stranger was left alone until now")
}

func TestAStoreThatDiesIsRestarted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	stores := start(t, dir)
	query(t, stores.DatabaseURL, writeNote)
	cache := dialRedis(t, stores.RedisURL)
	require.NoError(t, cache.Set(t.Context(), "k", "v", 0).Err())
	const startedAt = "SELECT pg_postmaster_start_time()::text"
	before := query(t, stores.DatabaseURL, startedAt)

	for _, name := range []string{postgresName, redisName} {
		require.NoError(t, syscall.Kill(firstLineInt(filepath.Join(dir, name+".pid")), syscall.SIGKILL))
	}
	require.Eventually(t, func() bool {
		after, pgErr := tryQuery(stores.DatabaseURL, startedAt)
		keys, redisErr := cache.DBSize(t.Context()).Result()
		return pgErr == nil && after != before && redisErr == nil && keys == 0
	}, patience, pollInterval)
	require.Equal(t, "Иван", query(t, stores.DatabaseURL, readNote))
}

func TestPostgresCrashesAndReturnsOnItsAddress(t *testing.T) {
	t.Parallel()
	pg, err := StartPostgres(t.Context(), t.TempDir(), PostgresOptions{TCP: true, Settings: []string{"work_mem=7MB"}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, pg.Stop()) })
	url, err := pg.CreateDatabase(t.Context())
	require.NoError(t, err)
	require.Contains(t, url, pg.Addr())
	require.Equal(t, "7MB", query(t, url, "SHOW work_mem"))
	query(t, url, writeNote)

	require.NoError(t, pg.Crash())
	_, err = tryQuery(url, readNote)
	require.Error(t, err)
	require.NoError(t, pg.Restart(t.Context()))
	log, err := os.ReadFile(pg.LogPath())
	require.NoError(t, err)
	require.Contains(t, string(log), "automatic recovery")
	require.Equal(t, "Иван", query(t, url, readNote))

	fresh, err := pg.CreateDatabase(t.Context())
	require.NoError(t, err)
	_, err = tryQuery(fresh, readNote)
	require.ErrorContains(t, err, "does not exist")

	basebackup, err := PostgresProgram("pg_basebackup")
	require.NoError(t, err)
	standbyDir := t.TempDir()
	output, err := exec.Command(basebackup, "-d", url, "-D", PostgresDataDir(standbyDir), "-R", "--no-sync", "--checkpoint=fast").CombinedOutput()
	require.NoError(t, err, "%s", output)
	standby, err := StartPostgres(t.Context(), standbyDir, PostgresOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, standby.Stop()) })
	require.Equal(t, "true", query(t, standby.URL(maintenanceDatabase), "SELECT pg_is_in_recovery()"))
}

func TestRedisReturnsWithItsLastExplicitSnapshot(t *testing.T) {
	t.Parallel()
	server, err := StartRedis(t.Context(), t.TempDir(), RedisOptions{TCP: true, Args: []string{"--maxmemory", "9000000"}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Stop()) })
	cache := dialRedis(t, server.URL())
	require.Equal(t, "9000000", cache.ConfigGet(t.Context(), "maxmemory").Val()["maxmemory"])
	require.NoError(t, cache.Set(t.Context(), "k", "old", 0).Err())
	require.NoError(t, cache.Save(t.Context()).Err())
	require.NoError(t, cache.Set(t.Context(), "k", "new", 0).Err())

	require.NoError(t, server.Crash())
	require.NoError(t, server.Restart(t.Context()))
	require.Equal(t, "old", cache.Get(t.Context(), "k").Val())
}

func TestAFailedStartQuotesTheServer(t *testing.T) {
	t.Parallel()
	_, err := StartRedis(t.Context(), t.TempDir(), RedisOptions{Args: []string{"--no-such-setting", "1"}})
	require.ErrorContains(t, err, "redis did not start")
	require.ErrorContains(t, err, "no-such-setting")
}
