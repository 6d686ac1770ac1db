// Package local runs a private Postgres and Redis as child processes, for local
// mode and for tests.
package local

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	databaseName = "allot"
	// ownerLock is held by whoever runs the stores of a data directory.
	ownerLock = "owner.lock"
	// gateLock is held during start-up and while Database has borrowed the
	// directory. Whoever holds it and finds ownerLock taken has therefore found
	// a service whose Postgres is up, and not one about to come or go.
	gateLock = "gate.lock"

	reviveDelay = time.Second
)

// Stores are the running stores of one data directory.
type Stores struct {
	DatabaseURL string
	RedisURL    string
	// InProcessRedis is set when no Redis is installed and miniredis stands in.
	InProcessRedis bool

	stop func() error
}

// DefaultDir is where local mode keeps its data unless told otherwise.
func DefaultDir() string {
	if base := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "allot")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ".allot"
	}
	return filepath.Join(home, ".local", "share", "allot")
}

// Start runs the stores of dir, creating them on first use, and restarts any
// that dies. ctx bounds only the start: they run until Stop, or until this
// process ends.
func Start(ctx context.Context, dir string, log *slog.Logger) (_ *Stores, err error) {
	gate, err := enter(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = gate.Close() }()

	var undo cleanups
	defer func() {
		if err != nil {
			err = errors.Join(err, undo.run())
		}
	}()

	owner, err := own(ctx, dir)
	if errors.Is(err, errLocked) {
		return nil, fmt.Errorf("another Allot is already running on %s: stop it, or set ALLOT_DATA_DIR to another directory", dir)
	} else if err != nil {
		return nil, err
	}
	undo.add(owner.Close)

	pg, url, err := startDatabase(ctx, dir, log)
	if err != nil {
		return nil, err
	}
	undo.add(pg.Stop)
	undo.add(pg.supervise(log))
	stores := &Stores{DatabaseURL: url}

	switch redis, err := StartRedis(ctx, dir, RedisOptions{}); {
	case errors.Is(err, ErrNoRedis):
		log.Warn("neither redis-server nor valkey-server is installed, so the read model runs in-process on miniredis, which is slower; no data is at risk",
			"install", installCommand(redisPackages))
		mini, err := startMiniredis()
		if err != nil {
			return nil, err
		}
		undo.add(mini.stop)
		stores.RedisURL, stores.InProcessRedis = mini.url, true
	case err != nil:
		return nil, err
	default:
		undo.add(redis.Stop)
		undo.add(redis.supervise(log))
		stores.RedisURL = redis.URL()
	}

	stores.stop = sync.OnceValue(undo.run)
	return stores, nil
}

// Stop shuts the stores down cleanly and frees the directory. It may be called twice.
func (s *Stores) Stop() error { return s.stop() }

// Database gives the URL of dir's Postgres: that of the service running there,
// or else of one that runs until release is called.
func Database(ctx context.Context, dir string, log *slog.Logger) (url string, release func() error, err error) {
	forgetVariables()
	gate, err := enter(ctx, dir)
	if err != nil {
		return "", nil, err
	}
	owner, err := own(ctx, dir)
	if err != nil {
		defer func() { _ = gate.Close() }()
		if !errors.Is(err, errLocked) {
			return "", nil, err
		}
		sockets, err := os.Readlink(socketLink(dir, postgresName))
		if err != nil {
			return "", nil, fmt.Errorf("the Allot on %s is shutting down, so try again: %w", dir, err)
		}
		return socketURL(sockets, databaseName), func() error { return nil }, nil
	}

	undo := cleanups{gate.Close, owner.Close}
	pg, url, err := startDatabase(ctx, dir, log)
	if err != nil {
		return "", nil, errors.Join(err, undo.run())
	}
	undo.add(pg.Stop)
	return url, sync.OnceValue(undo.run), nil
}

func enter(ctx context.Context, dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data directory (set ALLOT_DATA_DIR to one you can write): %w", err)
	}
	gate, err := lock(ctx, filepath.Join(dir, gateLock), startTimeout)
	if err != nil {
		return nil, fmt.Errorf("cannot use the data directory (set ALLOT_DATA_DIR to one of your own): %w", err)
	}
	return gate, nil
}

// own waits briefly, because the lock of a process that was just killed
// outlives it by a moment.
func own(ctx context.Context, dir string) (*os.File, error) {
	return lock(ctx, filepath.Join(dir, ownerLock), 250*time.Millisecond)
}

func startDatabase(ctx context.Context, dir string, log *slog.Logger) (*Postgres, string, error) {
	log.Info("starting a private Postgres", "dir", dir)
	pg, err := StartPostgres(ctx, dir, PostgresOptions{})
	if err != nil {
		return nil, "", err
	}
	log.Info("the private Postgres is up", "programs", pg.bin)
	if err := pg.ensureDatabase(ctx, databaseName); err != nil {
		return nil, "", errors.Join(err, pg.Stop())
	}
	return pg, pg.URL(databaseName), nil
}

// cleanups run last to first.
type cleanups []func() error

func (c *cleanups) add(f func() error) { *c = append(*c, f) }

func (c *cleanups) run() error {
	var errs []error
	for i := len(*c) - 1; i >= 0; i-- {
		errs = append(errs, (*c)[i]())
	}
	return errors.Join(errs...)
}
