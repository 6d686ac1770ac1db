package store

import (
	"context"
	"errors"
	"time"
)

// RunName names long work of which each workspace has only a latest run.
type RunName string

const (
	RunRebuild   RunName = "rebuild"
	RunReconcile RunName = "reconcile"
	RunVerify    RunName = "verify"
)

var runNames = []RunName{RunRebuild, RunReconcile, RunVerify}

const progressInterval = 250 * time.Millisecond

// Run is the latest run of some long work.
type Run struct {
	Name RunName
	// State is idle, requested, running, done or failed. A run whose node has gone quiet for a minute has failed.
	State                 string
	Done, Total           int64
	StartedAt, FinishedAt *time.Time
	Error                 *string
}

// Runs reads the state of all long work.
func (w Workspace) Runs(ctx context.Context) (map[RunName]Run, error) {
	rows, err := all[Run](ctx, w.db, `
		SELECT name, done, total, error, started_at AT TIME ZONE 'UTC' AS started_at, finished_at AT TIME ZONE 'UTC' AS finished_at,
			CASE WHEN state = 'running' AND updated_at > now() - interval '1 minute' THEN 'running'
				WHEN requested THEN 'requested' WHEN state = 'running' THEN 'failed' ELSE state END AS state
		FROM allot_runs WHERE workspace_id = $1`)
	runs := make(map[RunName]Run, len(rows))
	for _, run := range rows {
		runs[run.Name] = run
	}
	return runs, err
}

// RequestRun asks the workspace's replicator for a run that starts after now. The entry is zero unless an operator asks.
func (w Workspace) RequestRun(ctx context.Context, name RunName, entry Entry) error {
	return w.change(ctx, entry, func(tx session) error {
		return tx.do(ctx, `UPDATE allot_runs SET requested = true WHERE workspace_id = $1 AND name = $2 AND NOT requested`, name)
	})
}

// Progress publishes how far long work has come.
type Progress struct {
	// Total is how much there is to do.
	Total int64
	// Finding is what a run that went to its end has found wrong.
	Finding *string

	done      int64
	publish   func(ctx context.Context, done, total int64) error
	published time.Time
}

// Add counts work as done.
func (p *Progress) Add(ctx context.Context, n int) error {
	if p.done += int64(n); time.Since(p.published) < progressInterval {
		return nil
	}
	p.published = time.Now()
	return p.publish(ctx, p.done, max(p.done, p.Total))
}

// Reach is Add for work that knows how much of it is done in all.
func (p *Progress) Reach(ctx context.Context, done int64) error { return p.Add(ctx, int(done-p.done)) }

// Run runs work and records its start, progress and end. A run that is
// cancelled is left as it stands, for another node may have taken it over.
func (w Workspace) Run(ctx context.Context, name RunName, work func(*Progress) error) error {
	if err := w.db.do(ctx, `
		UPDATE allot_runs SET state = 'running', requested = false, done = 0, total = 0,
			started_at = now(), updated_at = now(), finished_at = NULL, error = NULL
		WHERE workspace_id = $1 AND name = $2`, name); err != nil {
		return err
	}
	progress := &Progress{publish: func(ctx context.Context, done, total int64) error {
		return w.db.do(ctx, `UPDATE allot_runs SET done = $3, total = $4, updated_at = now() WHERE workspace_id = $1 AND name = $2`, name, done, total)
	}}
	err := work(progress)
	state, failure := "done", progress.Finding
	if err != nil {
		state, failure = "failed", new(storable(err.Error()))
	}
	return errors.Join(err, w.db.do(ctx, `
		UPDATE allot_runs SET state = $3, error = $4, done = $5, total = CASE WHEN $3 = 'done' THEN $5 ELSE total END, finished_at = now()
		WHERE workspace_id = $1 AND name = $2`, name, state, failure, progress.done))
}
