// Package replicator keeps the read model true to the log: it applies events,
// rebuilds from the tables, and reconciles the two.
package replicator

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"allot/internal/cadence"
	"allot/internal/eventlog"
	"allot/internal/metrics"
	"allot/internal/readmodel"
	"allot/internal/store"
)

const (
	// pollInterval is the time between passes over the default workspace while nothing is written.
	// It keeps lag near zero, and bounds how long damage goes unnoticed.
	pollInterval = 100 * time.Millisecond
	// idleInterval takes its place in the others, of which there may be thousands. Their readers check for themselves.
	idleInterval = 2 * time.Second
	// passInterval lets events gather, as a pass costs much the same for one as for fifty.
	passInterval = 4 * time.Millisecond
	// crowdedInterval takes its place at the peak, where commands wait about as long anyway and need the time.
	// It is longer while no query waits for a token: an entity is written once in a pass, however often it has changed.
	crowdedInterval, unawaitedInterval = 25 * time.Millisecond, 100 * time.Millisecond
	// Passes cost the same however few events they carry, so busy workspaces share about 300 a second, up to longestInterval apart.
	intervalPerPeer = 3 * time.Millisecond
	longestInterval = 250 * time.Millisecond
)

// Replicator's methods work on any node. Run is for the one that holds the lease.
type Replicator struct {
	Store   store.Workspace
	Model   *readmodel.Model
	Tail    *eventlog.Tail
	Metrics *metrics.Metrics
	Log     *slog.Logger
	// ReconcileEvery is the longest time between reconciliations.
	ReconcileEvery time.Duration
	// Scans is shared by all of a node's replicators.
	Scans *ScanBudget

	// advancing keeps the live generation from overtaking the next while that is switched in.
	advancing sync.Mutex
	// reconciling queues this node's reconciliations.
	reconciling sync.Mutex
	suspected   suspicion
	// working counts the rebuilds and reconciliations under way. rest is set after a pass that left nothing to do.
	working atomic.Int64
	rest    atomic.Pointer[store.Status]
}

// Resting reports whether the replicator has nothing to do until the log moves past a head, or the signal changes.
func (r *Replicator) Resting() (head, signal int64, ok bool) {
	if rest := r.rest.Load(); rest != nil && r.working.Load() == 0 {
		return rest.Head.Sequence, rest.Signal, true
	}
	return 0, 0, false
}

// Run follows the log until ctx is done.
func (r *Replicator) Run(ctx context.Context) {
	var background sync.WaitGroup
	defer background.Wait()
	rebuild, reconcile := make(chan struct{}), make(chan struct{})
	background.Go(func() { r.rebuildWhenAsked(ctx, rebuild) })
	background.Go(func() { r.reconcileWhenDue(ctx, reconcile) })
	background.Go(func() { r.eraseFormat1(ctx) })
	defer r.rest.Store(nil)

	idle := idleInterval
	if r.Store.ID == store.Default {
		idle = pollInterval
	}
	outage := cadence.Outage{Log: r.Log, Of: "replicator"}
	for ctx.Err() == nil {
		_, moved := r.Tail.Head()
		started := time.Now()
		r.advancing.Lock()
		pass, err := r.advance(ctx, readmodel.Live, "")
		// Asked under the lock, so never for a generation that has since been replaced.
		unusable := errors.Is(err, readmodel.ErrUnusable)
		if !pass.Paused && (unusable || pass.RebuildWanted) {
			offer(rebuild)
		}
		r.advancing.Unlock()
		if !pass.Paused && pass.ReconcileWanted {
			offer(reconcile)
		}
		if r.rest.Store(nil); pass.Paused || err == nil && pass.complete {
			r.rest.Store(&pass.Status)
		}
		switch {
		case errors.Is(err, readmodel.ErrMoved):
			cadence.Sleep(ctx, passInterval)
		case unusable && !pass.Paused:
			cadence.Sleep(ctx, pollInterval/2)
		case !unusable && outage.Note(ctx, err):
			cadence.Sleep(ctx, idle/2)
		case pass.Paused:
			_ = r.Store.ResumeIfDue(ctx) // The next pass tries again.
			cadence.Sleep(ctx, pollInterval/2)
			cadence.Wait(ctx, idle-pollInterval, moved)
		case pass.complete:
			cadence.Wait(ctx, idle, moved)
			cadence.Sleep(ctx, r.interval()-time.Since(started))
		}
	}
}

// interval is the least time from one pass to the next.
func (r *Replicator) interval() time.Duration {
	interval := passInterval
	if r.Tail.Crowded() {
		if interval = unawaitedInterval; r.Tail.Awaited() {
			interval = crowdedInterval
		}
	}
	return max(interval, min(longestInterval, time.Duration(r.Tail.Peers())*intervalPerPeer))
}

// offer wakes a worker that is idle. A busy one is asked again by a later pass, if need be.
func offer(worker chan<- struct{}) {
	select {
	case worker <- struct{}{}:
	default:
	}
}

// Pause stops the read model for all nodes, until Resume or for a length if that isn't 0.
func (r *Replicator) Pause(ctx context.Context, actor string, length time.Duration) error {
	if err := r.Store.ForRequests().Pause(ctx, actor, length); err != nil {
		return err
	}
	// A pass reads its watermark before it asks whether it is paused. So any pass
	// that missed the pause holds a watermark from before the fence, and is refused.
	if err := r.Model.Fence(ctx); err != nil {
		r.Log.Warn("paused without reaching Redis, so one more step may still apply", "error", err)
	}
	return nil
}

// Resume undoes Pause.
func (r *Replicator) Resume(ctx context.Context, actor string) error {
	return r.Store.ForRequests().Resume(ctx, actor)
}
