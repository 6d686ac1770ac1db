package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"allot/internal/cadence"
	"allot/internal/httpapi"
	"allot/internal/operate"
)

const progressPoll = 250 * time.Millisecond

// progress is how far some long work has come. A total of 0 shows nothing.
type progress struct {
	done, total int64
	over        bool
}

// follow shows progress until it is over, or ctx is done.
func follow(ctx context.Context, name string, look func() (progress, error)) error {
	// A log file gets a line now and then, where a terminal gets a bar.
	terminal := term.IsTerminal(int(os.Stderr.Fd()))
	bar := progressbar.NewOptions64(1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(name),
		progressbar.OptionSetVisibility(terminal), progressbar.OptionClearOnFinish())
	defer func() { _ = bar.Clear() }()
	for printed := time.Now(); ctx.Err() == nil; cadence.Sleep(ctx, progressPoll) {
		p, err := look()
		if err != nil || p.over {
			return err
		}
		if p.total == 0 {
			continue
		}
		bar.ChangeMax64(p.total + 1) // A full bar would take no more updates.
		_ = bar.Set64(p.done)        // Progress is only for show.
		if !terminal && time.Since(printed) > 2*time.Second {
			printed = time.Now()
			fmt.Fprintf(os.Stderr, "%s: %d%%\n", name, 100*p.done/p.total)
		}
	}
	return ctx.Err()
}

// followRun shows the progress of the run that look picks, until it says to stop.
func (r *Remote) followRun(ctx context.Context, name string, look func(operate.Projections) (run operate.Run, stop bool)) error {
	return follow(ctx, name, func() (progress, error) {
		state, err := r.projections(ctx)
		run, stop := look(state)
		if run.State != "running" {
			run.Total = 0
		}
		return progress{run.Done, run.Total, stop}, err
	})
}

// awaitRun posts to a route that answers when its run is done, and shows progress meanwhile.
func awaitRun[T any](ctx context.Context, r *Remote, name string, run func(operate.Projections) operate.Run) (T, error) {
	following, stop := context.WithCancel(ctx)
	var shown sync.WaitGroup
	shown.Go(func() {
		_ = r.followRun(following, name, func(state operate.Projections) (operate.Run, bool) { return run(state), false }) // The post reports faults.
	})
	defer shown.Wait()
	defer stop()
	return fetch[T](ctx, r, longCall, http.MethodPost, "/v1/admin/"+name)
}

// awaitJob shows a job's progress, and returns it once it has ended.
func (r *Remote) awaitJob(ctx context.Context, job operate.Job) (operate.Job, error) {
	path, told := "/v1/admin/jobs/"+string(job.ID), ""
	err := follow(ctx, job.Kind, func() (progress, error) {
		answer, err := patiently(ctx, func() (httpapi.JobResponse, error) {
			return fetch[httpapi.JobResponse](ctx, r, quickCall, http.MethodGet, path)
		})
		if err != nil {
			return progress{}, fmt.Errorf("lost sight of job %s, which goes on: %w", job.ID, err)
		}
		if job = answer.Job; job.Error != nil && *job.Error != told {
			told = *job.Error
			fmt.Fprintf(os.Stderr, "The last try failed: %q\n", told)
		}
		return progress{job.Done, job.Total, job.State != "running"}, nil
	})
	if err == nil && job.State != "done" {
		err = fmt.Errorf("job %s has failed", job.ID)
	}
	return job, err
}
