// Package jobs works off a workspace's long work. A job is a row in Postgres, so any node can go on with it.
package jobs

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"allot/internal/cadence"
	"allot/internal/eventlog"
	"allot/internal/store"
)

const (
	// page is how many jobs get a turn before the oldest has its next.
	page       = 100
	retryPause = time.Second
	// poll is how soon a job that came with no signal is picked up, as after a restore.
	poll = 30 * time.Second
)

// ErrMore ends a turn that went well, of a job that needs another.
var ErrMore = errors.New("the job has more to do")

// Work is one turn at a job. It may start over at any point, on two nodes at once, and it marks the job done itself.
type Work func(context.Context, store.Job, *store.Progress) error

// Runner is for the node that has the workspace's lease.
type Runner struct {
	Store store.Workspace
	Tail  *eventlog.Tail
	Log   *slog.Logger
	Work  map[store.JobKind]Work
	// OfDeployment has it take the deployment's jobs instead. The default workspace keeps those, but its own must not wait for them.
	OfDeployment bool
}

// Run gives each job a turn, oldest first, until ctx is done.
func (r *Runner) Run(ctx context.Context) {
	outage := cadence.Outage{Log: r.Log, Of: "jobs"}
	for ctx.Err() == nil {
		_, signalled := r.Tail.Signal()
		jobs, err := r.Store.RunningJobs(ctx, r.OfDeployment, page)
		for _, job := range jobs {
			err = errors.Join(err, r.Store.WorkOn(ctx, job, func(progress *store.Progress) error { return r.turn(ctx, job, progress) }))
		}
		if outage.Note(ctx, err) {
			cadence.Sleep(ctx, retryPause)
		} else if len(jobs) == 0 {
			cadence.Wait(ctx, poll, signalled)
		}
	}
}

func (r *Runner) turn(ctx context.Context, job store.Job, progress *store.Progress) error {
	work, known := r.Work[job.Kind]
	if !known {
		return errors.New("this release has no job of the kind " + string(job.Kind))
	}
	if err := work(ctx, job, progress); !errors.Is(err, ErrMore) {
		return err
	}
	return nil
}
