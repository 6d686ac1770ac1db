package replicator

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"allot/internal/desk"
	"allot/internal/pace"
	"allot/internal/store"
)

const (
	evictionPoll = time.Second
	// restFactor keeps a Redis that goes on losing keys from having the node do nothing but reconcile.
	restFactor = 4
	// suspicionGap is the least time between one node's requests for a reconciliation.
	suspicionGap = time.Second
)

type suspicion struct{ at atomic.Int64 }

// Suspect asks for a reconciliation soon, because a query has met damage. It doesn't wait.
func (r *Replicator) Suspect() {
	last, now := r.suspected.at.Load(), time.Now().UnixNano()
	if now-last < int64(suspicionGap) || !r.suspected.at.CompareAndSwap(last, now) {
		return
	}
	go func() {
		_ = r.Store.RequestJob(context.Background(), store.JobReconcile) // The next query that meets the damage asks again.
	}()
}

// reconcileWhenDue reconciles on schedule, when asked, and when Redis has evicted anything.
func (r *Replicator) reconcileWhenDue(ctx context.Context, asked <-chan struct{}) {
	// Starting from zero also covers evictions from before this node took over.
	var evictions int64
	due := r.nextReconcile(ctx)
	for {
		select {
		case <-ctx.Done():
			return
		case <-asked:
			due = time.Now()
		case <-time.After(min(evictionPoll, r.ReconcileEvery)):
		}
		if n, err := r.Model.Evictions(ctx); err == nil && n != evictions {
			evictions, due = n, time.Now()
		}
		if time.Now().Before(due) {
			continue
		}
		if control, err := r.Store.Control(ctx, desk.Position{}); err != nil || control.Paused {
			continue
		}
		started := time.Now()
		if _, err := r.Reconcile(ctx); err == nil {
			due = started.Add(r.ReconcileEvery)
		} else if ctx.Err() == nil {
			r.Log.Warn("a reconciliation failed, and will start again", "error", err)
		}
		pace.Sleep(ctx, min(restFactor*time.Since(started), r.ReconcileEvery/restFactor))
	}
}

// nextReconcile carries the schedule over from the last holder of the lease,
// or frequent takeovers would put it off for ever.
func (r *Replicator) nextReconcile(ctx context.Context) time.Time {
	last := time.Now()
	if jobs, err := r.Store.Jobs(ctx); err == nil {
		if started := cmp.Or(jobs.Reconcile.StartedAt, jobs.Rebuild.StartedAt); started != nil && started.Before(last) {
			last = *started
		}
	}
	return last.Add(r.ReconcileEvery)
}
