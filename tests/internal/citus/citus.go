// Package citus runs a Citus cluster on loopback: a coordinator and two workers.
package citus

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"allot/internal/local"
	"allot/internal/store"
)

// Wanted reports whether tests are to run on distributed tables, in place of a plain Postgres.
func Wanted() bool { return os.Getenv("ALLOT_TEST_CITUS") != "" }

var settings = []string{
	// As docs/scaling.md has them.
	"shared_preload_libraries=citus", "wal_level=logical", "citus.recover_2pc_interval=5s",
	// For many small databases on one machine.
	"citus.shard_count=8", "citus.local_hostname=127.0.0.1", "citus.node_conninfo=sslmode=disable",
	"max_connections=400", "max_worker_processes=64",
}

// Cluster is the servers. Each database is a Citus cluster of its own across them.
type Cluster struct {
	// Servers has the coordinator first.
	Servers [3]*local.Postgres

	// Adding a worker rewrites its roles, which all databases share.
	adding sync.Mutex
}

// Start runs the servers in dir.
func Start(ctx context.Context, dir string) (*Cluster, error) {
	c := new(Cluster)
	var starting errgroup.Group
	for i := range c.Servers {
		starting.Go(func() (err error) {
			c.Servers[i], err = local.StartPostgres(ctx, filepath.Join(dir, "citus-"+strconv.Itoa(i)), local.PostgresOptions{TCP: true, Settings: settings})
			return err
		})
	}
	if err := starting.Wait(); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Stop ends the servers without saving anything.
func (c *Cluster) Stop() (err error) {
	for _, server := range c.Servers {
		if server != nil {
			err = errors.Join(err, server.Crash(), server.Stop())
		}
	}
	return err
}

// Coordinator is the server that clients connect to.
func (c *Cluster) Coordinator() *local.Postgres { return c.Servers[0] }

// Everywhere runs a statement in a database on each server.
func (c *Cluster) Everywhere(ctx context.Context, database, statement string) error {
	var running errgroup.Group
	for _, server := range c.Servers {
		running.Go(func() error { return run(ctx, server.URL(database), statement) })
	}
	return running.Wait()
}

// Join makes a cluster of a database that each server has.
func (c *Cluster) Join(ctx context.Context, database string) error {
	err := c.Everywhere(ctx, database, `CREATE EXTENSION citus`)
	c.adding.Lock()
	defer c.adding.Unlock()
	for i, server := range c.Servers {
		function := "citus_add_node"
		if i == 0 {
			function = "citus_set_coordinator_host"
		}
		if host, port, _ := net.SplitHostPort(server.Addr()); err == nil {
			err = run(ctx, c.Coordinator().URL(database), fmt.Sprintf(`SELECT %s('%s', %s)`, function, host, port))
		}
	}
	return err
}

// NewDeployment makes a database that has Allot's tables, empty and distributed, and returns its name.
func (c *Cluster) NewDeployment(ctx context.Context) (database string, err error) {
	database = "allot_" + strings.ToLower(rand.Text())
	if err := c.Everywhere(ctx, "postgres", `CREATE DATABASE `+database); err != nil {
		return "", err
	}
	if err := c.Join(ctx, database); err != nil {
		return "", err
	}
	db, err := store.Open(ctx, c.Coordinator().URL(database))
	if err != nil {
		return "", err
	}
	if err = db.Migrate(ctx, slog.Default()); err == nil {
		_, err = db.Distribute(ctx, slog.Default())
	}
	return database, errors.Join(err, db.Close())
}

// Drop removes a database. Each has a process of Citus's on every server for as long as it exists.
func (c *Cluster) Drop(ctx context.Context, database string) error {
	return c.Everywhere(ctx, "postgres", `DROP DATABASE `+database+` WITH (FORCE)`)
}

func run(ctx context.Context, url, statement string) error {
	db, err := sql.Open("postgres", url)
	if err != nil {
		return err
	}
	if _, err = db.ExecContext(ctx, statement); err != nil {
		err = fmt.Errorf("%s: %w", statement, err)
	}
	return errors.Join(err, db.Close())
}
