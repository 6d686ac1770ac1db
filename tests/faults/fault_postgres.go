package main

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"allot/internal/local"
	"allot/tests/faults/judge"
	"allot/tests/internal/client"
)

const (
	// writesBeforeCrash is how long the clients write after a checkpoint, all of which recovery must replay.
	writesBeforeCrash = 300 * time.Millisecond
	// lostCommands is how far a restore leaves Redis ahead of Postgres.
	lostCommands = 10
)

func (t *trial) crashPostgres() error {
	// This bounds the time that recovery takes.
	if _, err := t.db.ExecContext(t.ctx, `CHECKPOINT`); err != nil {
		return err
	}
	t.rest(writesBeforeCrash)
	kept := t.newTicket()
	t.probes.send(kept, anywhere)
	if err := t.Postgres.Crash(); err != nil {
		return err
	}
	if t.dice.IntN(2) == 0 {
		t.stayDown()
	}
	if err := t.Postgres.Restart(t.ctx); err != nil {
		return err
	}
	for node := range t.nodes {
		t.write(node)
	}
	return t.await("an acknowledged ticket", func() error { return shows(t.lookUp(kept.Target, client.Strong, anywhere), client.FromOwner) })
}

// openTransaction leaves a transaction with an id and a snapshot open, until the next one or a crash.
func (t *trial) openTransaction() error {
	if t.idler != nil {
		_ = t.idler.Rollback() // A crash may have ended it.
	}
	idler, err := t.db.BeginTx(t.ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return err
	}
	t.idler = idler
	if _, err := idler.ExecContext(t.ctx, `SELECT pg_current_xact_id()`); err != nil {
		return err
	}
	return t.awaitHealing()
}

// restorePostgres moves the running nodes to a new cluster made from a dump, while Redis keeps later changes.
// Losing those is what a restore means, so they are in no cell, and the clients and the follower sit it out.
func (t *trial) restorePostgres() error {
	t.release()
	if err := t.drain(); err != nil {
		return err
	}
	defer t.open.Release(maxOpenCells)
	if _, err := t.catchUp(); err != nil {
		return err
	}
	t.follower.reading.Lock()
	defer t.follower.reading.Unlock()

	dir, err := os.MkdirTemp(t.Dir, "restored-")
	if err != nil {
		return err
	}
	dump := filepath.Join(dir, "dump")
	if err := t.runPostgresProgram("pg_dump", "--format=custom", "--compress=0", "--no-sync", "--file="+dump, t.DatabaseURL); err != nil {
		return err
	}
	lost, err := t.writePastDump()
	if err != nil {
		return err
	}
	if err := t.replacePostgres(dir, dump); err != nil {
		return err
	}
	for _, w := range t.workspaces {
		if err := w.findKeyFamily(); err != nil {
			return err
		}
	}
	// Nothing is written meanwhile, so the nodes must notice by themselves.
	for node := range t.nodes {
		if err := t.await("the lost changes to leave Redis", func() error { return t.forgot(node, lost) }); err != nil {
			return err
		}
	}
	return nil
}

// writePastDump makes queues, as no feed takes their events, and returns the last once Redis has it.
func (t *trial) writePastDump() (last client.Result, err error) {
	for i := range lostCommands {
		if last, err = t.own(i%nodeCount).CreateQueue(t.ctx, client.NewQueue{}); err != nil {
			return last, err
		}
	}
	return last, t.awaitWatermark(anywhere, last.Sequence)
}

func (t *trial) replacePostgres(dir, dump string) error {
	restored, err := local.StartPostgres(t.ctx, dir, t.disk.postgresOptions())
	if err != nil {
		return err
	}
	old := t.Postgres
	t.Postgres, t.DatabaseURL = restored, strings.Replace(t.DatabaseURL, old.Addr(), restored.Addr(), 1)
	if err := errors.Join(old.Crash(), old.Stop(), t.db.Close()); err != nil {
		return err
	}
	if t.db, err = sql.Open("postgres", t.DatabaseURL); err != nil {
		return err
	}
	if err := t.runPostgresProgram("pg_restore", "--create", "--exit-on-error", "--dbname="+restored.URL("postgres"), dump); err != nil {
		return err
	}
	for _, n := range t.nodes {
		err = errors.Join(err, n.postgres.Redirect(restored.Addr()))
	}
	return err
}

// forgot is nil once a node answers from a read model without the lost command, and refuses its token.
func (t *trial) forgot(node int, lost client.Result) error {
	stats, err := fetch[client.Stats](t.workspace, via(node), "/v1/stats")
	if at := stats.Projection; err != nil || at.Source != client.FromReadModel || at.Sequence != lost.Sequence-lostCommands {
		return cmp.Or(err, fmt.Errorf("the %s answers at %d", at.Source, at.Sequence))
	}
	var plain, withToken judge.View
	raw, err := exchange(t.workspace, via(node), http.MethodGet, client.QueuePath(lost.Queue.ID), nil, &plain)
	_, tokenErr := exchange(t.workspace, via(node), http.MethodGet, fmt.Sprintf("/v1/stats?min_sequence=%d", lost.Sequence), nil, &withToken)
	return cmp.Or(err, tokenErr,
		unless(plain.Code == client.NotFound, "a lost queue is served as %s", raw.Body),
		unless(withToken.Code == client.UnknownSequence, "a lost token is answered with %q", withToken.Code))
}

func (t *trial) runPostgresProgram(name string, args ...string) error {
	program, err := local.PostgresProgram(name)
	if err != nil {
		return err
	}
	if output, err := exec.CommandContext(t.ctx, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", name, err, output)
	}
	return nil
}
