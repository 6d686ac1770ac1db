package replicator

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/readmodel"
	"allot/internal/store"
)

const maxRebuildPause = 10 * time.Second

func (r *Replicator) rebuildWhenAsked(ctx context.Context, asked <-chan struct{}) {
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.MaxInterval = pollInterval, maxRebuildPause
	for {
		select {
		case <-asked:
		case <-ctx.Done():
			return
		}
		started := time.Now()
		err := r.runRebuild(ctx)
		switch {
		case ctx.Err() != nil:
		case err != nil:
			r.Metrics.Rebuilds.WithLabelValues("failed").Inc()
			r.Log.Warn("a rebuild failed, and will start again", "error", err)
			cadence.Sleep(ctx, pause.NextBackOff())
		default:
			r.Metrics.Rebuilds.WithLabelValues("done").Inc()
			r.Log.Info("rebuilt the read model", "took", time.Since(started).Round(time.Millisecond))
			pause.Reset()
		}
		// Let a pass that saw this rebuild still running go by unheard.
		r.advancing.Lock()
		r.advancing.Unlock() //nolint:staticcheck // Waiting is the point.
	}
}

func (r *Replicator) runRebuild(ctx context.Context) error {
	r.working.Add(1)
	defer r.working.Add(-1)
	runs, err := r.Store.Runs(ctx)
	if err != nil {
		return err
	}
	// A sweep scans all of Redis, and a workspace that has never had a read model has nothing there to find.
	sweep := r.Model.Sweep
	if runs[store.RunRebuild].StartedAt == nil && r.Store.ID != store.Default {
		sweep = func(context.Context) error { return nil }
	}
	return r.Store.Run(ctx, store.RunRebuild, func(progress *store.Progress) error { return r.rebuild(ctx, sweep, progress) })
}

// rebuild copies the tables into a new generation, catches up, and switches to it.
//
// The counts are taken at one position, and the rows afterwards, page by page.
// A row may be newer than that position; replaying the log from there skips it by
// its version and still moves the counts, so at the head the two agree.
func (r *Replicator) rebuild(ctx context.Context, sweep func(context.Context) error, progress *store.Progress) error {
	census, err := r.Store.Census(ctx)
	if err != nil {
		return err
	}
	progress.Total = census.Entities()
	// Make room first: a rebuild that was killed left its generation behind.
	if err := r.abandon(ctx, "", sweep); err != nil {
		return err
	}
	generation, err := r.Model.Begin(ctx, census.Head, census.Erasures, census.Drops)
	if err != nil {
		return err
	}
	if err := r.build(ctx, generation, census, progress); err != nil {
		// If it failed by filling Redis, the live generation is stuck until it is gone.
		return errors.Join(err, r.abandon(ctx, generation, r.Model.Sweep))
	}
	return errors.Join(r.Store.MendDeadLetters(ctx, census.Head.Sequence), sweep(ctx))
}

func (r *Replicator) abandon(ctx context.Context, generation string, sweep func(context.Context) error) error {
	if err := r.Model.Discard(ctx, readmodel.Next, generation); err != nil {
		return err
	}
	return sweep(ctx)
}

func (r *Replicator) build(ctx context.Context, generation string, census store.Census, progress *store.Progress) (err error) {
	if err := r.fill(ctx, generation, func(step *readmodel.Step) { step.Totals = countsOf(census) }); err != nil {
		return err
	}
	if err := r.Store.Walk(ctx, func(_ desk.Kind, page []desk.Entity) error {
		if err := r.fill(ctx, generation, func(step *readmodel.Step) { step.Fill(page) }); err != nil {
			return err
		}
		return progress.Add(ctx, len(page))
	}); err != nil {
		return err
	}
	for last, done := (pass{}), false; !done; {
		if last, done, err = r.catchUp(ctx, generation, last.complete); err != nil && !errors.Is(err, readmodel.ErrMoved) {
			return err
		}
		if last.Paused {
			cadence.Sleep(ctx, pollInterval)
		}
		if err := progress.Add(ctx, 0); err != nil {
			return err
		}
	}
	return nil
}

func countsOf(census store.Census) readmodel.Counts {
	counts := readmodel.Counts{}
	for what, n := range census.Events {
		counts.AddEvents(what, n)
	}
	for _, group := range census.Groups {
		counts.AddEntities(group.Like, group.Count)
	}
	return counts
}

// fill writes one step to the generation being built.
func (r *Replicator) fill(ctx context.Context, generation string, prepare func(*readmodel.Step)) error {
	for {
		mark, err := r.Model.Watermark(ctx, readmodel.Next)
		if err != nil {
			return err
		}
		if mark.Generation != generation {
			return errReplaced
		}
		step := readmodel.NewStep(mark)
		prepare(step)
		if err := r.Model.Advance(ctx, step); !errors.Is(err, readmodel.ErrMoved) {
			return err
		}
	}
}

// catchUp makes one pass. When near the head it stops the live generation
// meanwhile and switches, so that the watermark that readers see never goes back.
func (r *Replicator) catchUp(ctx context.Context, generation string, near bool) (p pass, switched bool, err error) {
	if near {
		r.advancing.Lock()
		defer r.advancing.Unlock()
	}
	if p, err = r.advance(ctx, readmodel.Next, generation); err != nil || !near || !p.complete {
		return p, false, err
	}
	err = r.Model.Switch(ctx, p.mark)
	return p, err == nil, err
}
