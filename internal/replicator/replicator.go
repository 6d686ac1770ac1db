// Package replicator keeps the read model true to the log: it applies events,
// rebuilds from the tables, and reconciles the two.
package replicator

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"allot/internal/eventlog"
	"allot/internal/metrics"
	"allot/internal/pace"
	"allot/internal/readmodel"
	"allot/internal/store"
)

const (
	// idleInterval keeps lag near zero, and bounds how long damage goes unnoticed, when nothing is written.
	idleInterval = 100 * time.Millisecond
	// passInterval lets events gather, as a pass costs much the same for one as for fifty.
	passInterval = 4 * time.Millisecond
	// crowdedInterval takes its place at the peak, where commands wait about as long anyway and need the time.
	crowdedInterval = 25 * time.Millisecond
)

// Replicator's methods work on any node. Run is for the one that holds the lease.
type Replicator struct {
	Store   *store.Store
	Model   *readmodel.Model
	Tail    *eventlog.Tail
	Metrics *metrics.Metrics
	Log     *slog.Logger
	// ReconcileEvery is the longest time between reconciliations.
	ReconcileEvery time.Duration

	// advancing keeps the live generation from overtaking the next while that is switched in.
	advancing sync.Mutex
	// reconciling queues this node's reconciliations.
	reconciling sync.Mutex
	suspected   suspicion
}

// Run follows the log until ctx is done.
func (r *Replicator) Run(ctx context.Context) {
	var background sync.WaitGroup
	defer background.Wait()
	rebuild, reconcile := make(chan struct{}), make(chan struct{})
	background.Go(func() { r.rebuildWhenAsked(ctx, rebuild) })
	background.Go(func() { r.reconcileWhenDue(ctx, reconcile) })

	outage := pace.Outage{Log: r.Log, Of: "replicator"}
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
		switch {
		case errors.Is(err, readmodel.ErrMoved):
			pace.Sleep(ctx, passInterval)
		case unusable || outage.Note(ctx, err) || pass.Paused:
			pace.Sleep(ctx, idleInterval/2)
		case pass.complete:
			interval := passInterval
			if r.Tail.Crowded() {
				interval = crowdedInterval
			}
			pace.Wait(ctx, idleInterval, moved)
			pace.Sleep(ctx, interval-time.Since(started))
		}
	}
}

// offer wakes a worker that is idle. A busy one is asked again by a later pass, if need be.
func offer(worker chan<- struct{}) {
	select {
	case worker <- struct{}{}:
	default:
	}
}

// Pause stops the read model for all nodes.
func (r *Replicator) Pause(ctx context.Context) error {
	if err := r.Store.SetPaused(ctx, true); err != nil {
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
func (r *Replicator) Resume(ctx context.Context) error { return r.Store.SetPaused(ctx, false) }
