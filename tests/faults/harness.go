package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"allot/tests/faults/judge"
)

const (
	// patience bounds every wait for the service. Running out of it is a violation.
	patience  = time.Minute
	pollEvery = 25 * time.Millisecond
	// maxJobWaits bounds the wait for a job that keeps starting over.
	maxJobWaits = 5
	// maxOpenCells bounds memory: if judging falls behind, the clients wait.
	maxOpenCells = 400
)

// harness is one run: a cluster, its clients and observers, and the verdict so far.
type harness struct {
	options
	*cluster
	// ctx ends early if the run is interrupted or can't go on.
	ctx     context.Context
	abort   context.CancelCauseFunc
	status  io.Writer
	began   time.Time
	verdict judge.Verdict
	tally   tally

	balancer balancer
	nemesis  nemesis
	evidence evidence
	// workspaces starts with the default one. Only a fault that runs alone may change it.
	workspaces []*workspace

	// open has a unit taken for each cell that is yet to be judged.
	open *semaphore.Weighted
	// draining has the clients leave their cells early, and ending has them take no more.
	draining, ending atomic.Bool
	// rollbacks rises before and after Redis is put back to a snapshot.
	rollbacks atomic.Int64
}

// start returns with the clients at work. ctx covers the whole run.
func start(ctx context.Context, o options, status io.Writer) (*harness, error) {
	c, err := startCluster(ctx)
	if err != nil {
		return nil, err
	}
	h := &harness{options: o, cluster: c, status: status, began: time.Now(), open: semaphore.NewWeighted(maxOpenCells)}
	h.ctx, h.abort = context.WithCancelCause(ctx)
	h.nemesis.injected, h.nemesis.timings = map[string]int{}, map[promise][]time.Duration{}
	if err := h.openWorkspaces(); err != nil {
		return nil, errors.Join(err, h.stop())
	}
	return h, nil
}

// finish stops the clients, judges what is left, and ends the deployment.
func (h *harness) finish() error {
	h.tally.loadTime = time.Since(h.began)
	h.ending.Store(true)
	err := h.drain()
	if err == nil {
		h.open.Release(maxOpenCells)
		var endings errgroup.Group
		for _, w := range h.workspaces {
			endings.Go(func() error {
				w.dismissClients()
				return w.judgeEnding()
			})
		}
		err = endings.Wait()
	}
	if cause := context.Cause(h.ctx); cause != nil {
		err = cause
	}
	h.verdict.Lateness()
	h.checkNodeLogs()
	if err != nil || len(h.verdict.Violations()) > 0 {
		h.keepLogs()
	}
	return errors.Join(err, h.stop())
}

// drain returns once every cell has been judged, holding all of open.
func (h *harness) drain() error {
	h.draining.Store(true)
	defer h.draining.Store(false)
	return h.open.Acquire(h.ctx, maxOpenCells)
}

func (h *harness) stop() error {
	h.abort(nil)
	for _, w := range h.workspaces {
		w.dismissClients()
		w.dismissObservers()
	}
	return h.cluster.stop()
}

// busyWorkspaces starts with the default one.
func (h *harness) busyWorkspaces() []*workspace {
	return slices.DeleteFunc(slices.Clone(h.workspaces), func(w *workspace) bool { return w.habit != busy })
}

// random is one of the seed's independent streams.
func (h *harness) random(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(h.Seed, stream)) }

// rest reports false if the run has ended.
func (h *harness) rest(d time.Duration) bool {
	if d <= 0 {
		return h.ctx.Err() == nil
	}
	select {
	case <-h.ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// await polls until check is nil.
func (h *harness) await(what string, check func() error) error {
	for deadline := time.Now().Add(patience); ; {
		err := check()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("waited %v for %s: %w", patience, what, err)
		}
		if !h.rest(pollEvery) {
			return h.ctx.Err()
		}
	}
}

// awaitProgress is await for jobs. They take turns and give way to commands, so it has patience anew while their count changes.
func (h *harness) awaitProgress(what string, check func() (done int64, err error)) (err error) {
	var progress, before int64
	for range maxJobWaits {
		err = h.await(what, func() error {
			done, err := check()
			progress, before = cmp.Or(done, progress), cmp.Or(before, done)
			return err
		})
		if err == nil || progress == before {
			break
		}
		before = progress
	}
	return err
}

// unless is nil if a condition holds.
func unless(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}
