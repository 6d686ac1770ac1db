package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"allot/tests/faults/judge"
)

const (
	// patience bounds every wait for the service. Running out of it is a violation.
	patience  = time.Minute
	pollEvery = 25 * time.Millisecond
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
	follower follower
	nemesis  nemesis
	evidence evidence
	feeds    []*judge.Feed

	cellCount atomic.Uint64
	// open has a unit taken for each cell that is yet to be judged.
	open *semaphore.Weighted
	// draining has the clients leave their cells early, and ending has them take no more.
	draining, ending   atomic.Bool
	clients, observers sync.WaitGroup
}

// start returns with the clients at work. ctx covers the whole run.
func start(ctx context.Context, o options, status io.Writer) (*harness, error) {
	c, err := startCluster(ctx)
	if err != nil {
		return nil, err
	}
	h := &harness{options: o, cluster: c, status: status, began: time.Now(), open: semaphore.NewWeighted(maxOpenCells)}
	h.ctx, h.abort = context.WithCancelCause(ctx)
	h.follower.journal = judge.NewJournal()
	h.nemesis.injected, h.nemesis.timings = map[string]int{}, map[promise][]time.Duration{}
	if err := h.startFeeds(); err != nil {
		return nil, errors.Join(err, h.stop())
	}
	h.observers.Go(h.follow)
	for range o.Clients / clientsPerCell {
		h.clients.Go(h.work)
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
		h.clients.Wait()
		err = h.judgeEnding()
	}
	if cause := context.Cause(h.ctx); cause != nil {
		err = cause
	}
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
	h.clients.Wait()
	h.observers.Wait()
	return h.cluster.stop()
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

// unless is nil if a condition holds.
func unless(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}
