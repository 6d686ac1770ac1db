package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// recreateWorkspace deletes a busy workspace while commands come in, kills the node that does the
// deleting, and makes a workspace of the same id. Its clients then use the same ids and idempotency keys again.
func (t *trial) recreateWorkspace() error {
	victim, err := t.in(t.workspaces[0], (*trial).replicator) // Deletions go with the default workspace's lease.
	if err != nil {
		return err
	}
	t.release()
	doomed := oneOf(t.dice, t.busyWorkspaces()[1:]...)
	doomed.dismissClients()
	if err := doomed.judgeEnding(); err != nil {
		return err
	}
	doomed.dismissObservers()
	t.workspaces = slices.DeleteFunc(t.workspaces, func(w *workspace) bool { return w == doomed })

	if err := t.deleteThroughKill(doomed, victim); err != nil {
		return err
	}
	t.verdict.Note(model.Isolation, doomed.leftovers())
	if err := t.openWorkspace(doomed.ID, busy, doomed.groups); err != nil {
		return err
	}
	for node := range t.nodes {
		_, err := doomed.own(node).Head(t.ctx)
		t.verdict.Note(model.Isolation, unless(client.CodeOf(err) == client.Unauthenticated, "a key of the deleted %s is answered by its successor with %v", doomed.ID, err))
	}
	_, err = t.in(t.workspaces[len(t.workspaces)-1], (*trial).replicator)
	return err
}

// in finds something out with probes of another workspace.
func (t *trial) in(w *workspace, find func(*trial) (int, error)) (int, error) {
	probes := w.openCell()
	if probes == nil {
		return 0, t.ctx.Err()
	}
	defer probes.close()
	return find(&trial{workspace: w, dice: t.dice, probes: probes})
}

// deleteThroughKill returns once the job is done.
func (t *trial) deleteThroughKill(doomed *workspace, victim int) error {
	var (
		writers  sync.WaitGroup
		refusals [nodeCount]error
		survivor = t.nodes[t.otherThan(victim)].Client
	)
	defer writers.Wait()
	for node := range t.nodes {
		writers.Go(func() { refusals[node] = doomed.writeUntilRefused(node) })
	}
	t.rest(4 * pollEvery)
	started, err := survivor.DeleteWorkspace(t.ctx, doomed.ID)
	if err != nil {
		return err
	}
	t.rest(time.Duration(t.dice.Int64N(int64(maxCalm))))
	if err := t.nodes[victim].Kill(); err != nil {
		return err
	}
	err = t.awaitProgress("the deletion", func() (int64, error) {
		view, err := survivor.AdminJob(t.ctx, started.Job.ID)
		return view.Job.Done, cmp.Or(err, unless(view.Job.State == "done", "its job is %+v", view.Job))
	})
	err = errors.Join(err, t.nodes[victim].Restart(t.ctx))
	writers.Wait()
	if errors.Is(refusals[victim], syscall.ECONNREFUSED) {
		refusals[victim] = doomed.writeUntilRefused(victim) // It may have been down for longer than its writer's patience.
	}
	return errors.Join(err, errors.Join(refusals[:]...))
}

// writeUntilRefused sends commands that are in no cell, as the workspace's last has been judged, until its key is unknown.
func (w *workspace) writeUntilRefused(node int) error {
	var outside error
	serial := 0
	err := w.await("the deleted workspace's key to be refused", func() error {
		serial++
		_, err := w.own(node).CreateAssignee(w.ctx, client.NewAssignee{Name: w.Mark}, client.IdempotencyKey(fmt.Sprint("last-", node, "-", serial)))
		switch code := client.CodeOf(err); {
		case code == client.Unauthenticated:
			return nil
		case code != "" && code != client.NotFound && client.ProblemOf(err).RetryAfter == "":
			outside = fmt.Errorf("a command to a workspace that is being deleted: %w", err)
		}
		return cmp.Or(err, errors.New("it still works"))
	})
	return cmp.Or(err, outside)
}

// leftovers names whatever either store still has of a workspace whose deletion is done.
func (w *workspace) leftovers() error {
	var tables string
	err := w.db.QueryRowContext(w.ctx, `
		SELECT coalesce(string_agg(table_name, ', '), '') FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
		WHERE column_name = 'workspace_id' AND table_type = 'BASE TABLE'
		  AND query_to_xml(format('SELECT 1 FROM %I WHERE workspace_id = %s LIMIT 1', table_name, $1::text), false, true, '')::text <> ''`,
		strconv.Itoa(w.number)).Scan(&tables)
	keys, keysErr := w.cache.Keys(w.ctx, w.keyFamily()+"*").Result()
	return cmp.Or(err, keysErr,
		unless(tables == "", "the deleted %s still has rows in %s", w.ID, tables),
		unless(len(keys) == 0, "the deleted %s still has %d keys in Redis", w.ID, len(keys)))
}
