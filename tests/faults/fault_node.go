package main

import (
	"bytes"
	"cmp"
	"database/sql"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"allot/tests/faults/wire"
	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

func (t *trial) killNode() error {
	victim := t.someNode()
	if err := t.nodes[victim].Kill(); err != nil {
		return err
	}
	t.write(t.otherThan(victim))
	return t.nodes[victim].Restart(t.ctx)
}

func (t *trial) killAllNodes() error {
	for _, n := range t.nodes {
		if err := n.Kill(); err != nil {
			return err
		}
	}
	t.stayDown()
	var restarts errgroup.Group
	for _, n := range t.nodes {
		restarts.Go(func() error { return n.Restart(t.ctx) })
	}
	if err := restarts.Wait(); err != nil {
		return err
	}
	return t.awaitHealing()
}

func (t *trial) killReplicator() error {
	victim, err := t.replicator()
	if err != nil {
		return err
	}
	if err := t.nodes[victim].Kill(); err != nil {
		return err
	}
	_, late := t.awaitTakeover(t.otherThan(victim))
	return cmp.Or(t.nodes[victim].Restart(t.ctx), late)
}

// freezeReplicator thaws a node that still believes in its lease, and holds stale commands.
func (t *trial) freezeReplicator() error {
	victim, err := t.replicator()
	if err != nil {
		return err
	}
	if err := t.nodes[victim].Freeze(); err != nil {
		return err
	}
	blocked, late := t.awaitTakeover(t.otherThan(victim))
	return cmp.Or(t.nodes[victim].Thaw(), late, t.within(unblocked, blocked))
}

// awaitTakeover times a new command into the read model, and returns how long its commit took.
func (t *trial) awaitTakeover(survivor int) (blocked time.Duration, err error) {
	began := time.Now()
	token, blocked := t.write(survivor)
	if err := t.awaitWatermark(via(survivor), token); err != nil {
		return blocked, err
	}
	return blocked, t.within(takeover, time.Since(began))
}

const idleLockHolders = `
SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE relation = 'allot_logs'::regclass AND mode = 'RowShareLock' AND granted AND state = 'idle in transaction' AND datname = current_database()`

// freezeLockHolder stops a node that has the log's lock, as it sends its next statement.
func (t *trial) freezeLockHolder() error {
	victim := t.someNode()
	n, queue := t.nodes[victim], t.probes.name+"-q-of-"+t.Mark
	trap := wire.Hold(func(data []byte) bool { return bytes.Contains(data, []byte(queue)) }, n.postgres.Requests)
	var sending sync.WaitGroup
	defer sending.Wait()
	defer trap.Release()
	// Deleting a queue always takes the lock first.
	sending.Go(func() {
		t.probes.send(t.probes.command(model.DeleteQueue, queue, model.Body{}), via(victim))
	})
	if _, err := t.spring(trap.Sprung); err != nil {
		return err
	}
	began := time.Now()
	if err := n.Freeze(); err != nil {
		return err
	}
	var holders int
	err := t.db.QueryRowContext(t.ctx, idleLockHolders).Scan(&holders)
	trap.Release()
	t.write(t.otherThan(victim))
	blocked := time.Since(began)
	return cmp.Or(n.Thaw(), err, unless(holders > 0, "%w: the lock was not held", errMissed), t.within(unblocked, blocked))
}

// killInMigration starts a fourth node on a new database, and kills it with some of its tables made.
func (t *trial) killInMigration() error {
	url, err := t.Postgres.CreateDatabase(t.ctx)
	if err != nil {
		return err
	}
	db, err := sql.Open("postgres", url)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	n, err := t.NewNode("DATABASE_URL="+url, "REDIS_URL="+t.RedisURL+"/1")
	if err != nil {
		return err
	}
	defer func() { _ = n.Kill() }()

	// An uncommitted table of the same name stops the third migration.
	obstacle, err := db.BeginTx(t.ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = obstacle.Rollback() }()
	if _, err := obstacle.ExecContext(t.ctx, `CREATE TABLE dead_letters ()`); err != nil {
		return err
	}
	if err := n.Launch(); err != nil {
		return err
	}
	var count int
	if err := t.await("the migration to get halfway", func() error {
		err := db.QueryRowContext(t.ctx, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'`).Scan(&count)
		return cmp.Or(err, unless(count > 0, "nothing waits"))
	}); err != nil {
		return err
	}
	if err := errors.Join(n.Kill(), obstacle.Rollback()); err != nil {
		return err
	}
	err = db.QueryRowContext(t.ctx, `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`).Scan(&count)
	if err := cmp.Or(err, unless(count == 0, "the kill left %d tables", count), n.Restart(t.ctx)); err != nil {
		return err
	}
	first, err := n.Client.CreateTicket(t.ctx, client.NewTicket{})
	return cmp.Or(err, unless(first.Sequence == 1, "the first command has the sequence %d", first.Sequence))
}

// killInRebuild kills the node whose new generation has its counts and a first page.
func (t *trial) killInRebuild() error {
	leader, err := t.replicator()
	if err != nil {
		return err
	}
	old, err := t.generation()
	if err != nil {
		return err
	}
	var steps atomic.Int64
	trap := wire.Hold(func(data []byte) bool { return t.isStep(data, "next") && steps.Add(1) >= 3 }, t.redisRequests()...)
	defer trap.Release()
	if err := t.own(leader).Rebuild(t.ctx); err != nil {
		return err
	}
	victim, err := t.spring(trap.Sprung)
	if err != nil {
		return err
	}
	if err := t.nodes[victim].Kill(); err != nil {
		return err
	}
	trap.Release()
	if err := t.nodes[victim].Restart(t.ctx); err != nil {
		return err
	}
	return t.await("a new generation to replace both others", func() error {
		live, err := t.generation()
		if err != nil || live == old {
			return cmp.Or(err, errors.New("the old one is live"))
		}
		keys := t.cache.Scan(t.ctx, 0, t.keyRoot()+"*:*", scanPage).Iterator()
		for keys.Next(t.ctx) {
			if !strings.HasPrefix(keys.Val(), live) {
				return unless(false, "%s is left", keys.Val())
			}
		}
		return keys.Err()
	})
}
