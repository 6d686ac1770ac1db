package replicator

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/readmodel"
	"allot/internal/store"
)

const (
	evictionPoll = time.Second
	// restFactor keeps a Redis that goes on losing keys from having the node do nothing but reconcile.
	restFactor = 4
	// suspicionGap is the least time between one node's requests for a reconciliation.
	suspicionGap = time.Second
	// scanRestFactor keeps scheduled scans to a twentieth of a node's time.
	scanRestFactor = 20
)

// ScanBudget spaces out the scans of Redis that nobody has asked for. Each reads the
// name of every key of every workspace, so with one for each the cost would be quadratic.
type ScanBudget struct{ next atomic.Int64 }

func (b *ScanBudget) allows() bool { return time.Now().UnixNano() >= b.next.Load() }

func (b *ScanBudget) spend(started time.Time) {
	b.next.Store(time.Now().Add(scanRestFactor * time.Since(started)).UnixNano())
}

type suspicion struct{ at atomic.Int64 }

// Suspect asks for a reconciliation soon, because a query has met damage. It doesn't wait.
func (r *Replicator) Suspect() {
	last, now := r.suspected.at.Load(), time.Now().UnixNano()
	if now-last < int64(suspicionGap) || !r.suspected.at.CompareAndSwap(last, now) {
		return
	}
	go func() {
		_ = r.Store.RequestRun(context.Background(), store.RunReconcile, store.Entry{}) // The next query that meets the damage asks again.
	}()
}

// evictionWatch finds out whether the keys that Redis evicts are this read model's, as they may all be another application's.
type evictionWatch struct {
	// seen starts from zero, which also covers evictions from before this node took over.
	seen int64
	// cursor is not 0 while a round of probes is under way. again asks for one more.
	cursor int64
	again  bool
}

func (w *evictionWatch) foundLoss(ctx context.Context, model *readmodel.Model) bool {
	if n := model.Evictions(ctx); n != w.seen {
		w.seen, w.again = n, true
	}
	if w.cursor == 0 && !w.again {
		return false
	}
	lacking, next, err := model.Probe(ctx, w.cursor)
	if err == nil {
		w.again, w.cursor = w.again && w.cursor != 0, next
	}
	return lacking
}

// reconcileWhenDue reconciles on schedule, when asked, and when Redis has evicted some of the read model.
func (r *Replicator) reconcileWhenDue(ctx context.Context, asked <-chan struct{}) {
	var evictions evictionWatch
	for due, suspected := r.nextReconcile(ctx), false; ; {
		select {
		case <-ctx.Done():
			return
		case <-asked:
			due, suspected = time.Now(), true
		case <-time.After(min(evictionPoll, r.ReconcileEvery)):
		}
		if evictions.foundLoss(ctx, r.Model) {
			due = time.Now()
		}
		if time.Now().Before(due) {
			continue
		}
		if status, err := r.Store.Status(ctx, desk.Position{}); err != nil || status.Paused {
			continue
		}
		started := time.Now()
		if _, err := r.reconcile(ctx, suspected || r.Store.ID == store.Default || r.Scans.allows()); err == nil {
			due, suspected = started.Add(r.ReconcileEvery), false
		} else if ctx.Err() == nil {
			r.Log.Warn("a reconciliation failed, and will start again", "error", err)
		}
		cadence.Sleep(ctx, min(restFactor*time.Since(started), r.ReconcileEvery/restFactor))
	}
}

// nextReconcile carries the schedule over from the last holder of the lease,
// or frequent takeovers would put it off for ever.
func (r *Replicator) nextReconcile(ctx context.Context) time.Time {
	last := time.Now()
	if runs, err := r.Store.Runs(ctx); err == nil {
		if started := cmp.Or(runs[store.RunReconcile].StartedAt, runs[store.RunRebuild].StartedAt); started != nil && started.Before(last) {
			last = *started
		}
	}
	return last.Add(r.ReconcileEvery)
}
