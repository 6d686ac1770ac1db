package app

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"allot/internal/cadence"
	"allot/internal/jobs"
	"allot/internal/lease"
	"allot/internal/retention"
	"allot/internal/store"
)

const (
	expiryInterval = time.Minute
	// expiryRest still lets outcomes go faster than they can come.
	expiryRest = 12
	indexPause = 250 * time.Millisecond
	// longestSleep has even an idle workspace's old outcomes expired, its log pruned, and its read model reconciled.
	longestSleep = 24 * time.Hour
)

// attend does a workspace's background work while this node has its lease, or until the workspace has gone to sleep.
func (n *node) attend(ctx context.Context, id store.WorkspaceID) {
	r, err := n.runtimes.hold(ctx, id)
	if err != nil {
		return // The next check-in tries again.
	}
	defer n.runtimes.letGo(id)
	n.metrics.Attended.Inc()
	defer n.metrics.Attended.Dec()

	var expiring atomic.Bool
	keeper := &retention.Keeper{Store: r.db}
	followRemovals := func(ctx context.Context) { n.keys.FollowRemovals(ctx, r.db, r.Events, r.Router.Log) }
	runner := &jobs.Runner{Store: r.db, Tail: r.Events, Log: r.Router.Log, Work: map[store.JobKind]jobs.Work{
		store.JobEraseTicket:   r.Forget.WorkOnTicket,
		store.JobEraseAssignee: r.Forget.WorkOnAssignee,
		store.JobPrune:         r.Operator.Retention.Work,
	}}
	defer run(ctx, r.replicator.Run, r.Router.Run, r.Webhooks.Run, r.Operator.Reports.Run, runner.Run, followRemovals, func(ctx context.Context) { r.expire(ctx, keeper, &expiring) })()
	if id != store.Default {
		r.awaitSleep(ctx, n.config.IdleAfter, keeper, &expiring)
		return
	}
	// The default workspace never sleeps, so the deployment's own work goes with it.
	deletions := &jobs.Runner{Store: r.db, Tail: r.Events, Log: r.Router.Log, OfDeployment: true, Work: map[store.JobKind]jobs.Work{
		store.JobDeleteWorkspace: n.workspaces.Remove,
	}}
	defer run(ctx, n.buildIndexes, deletions.Run)()
	n.showRoles(1)
	defer n.showRoles(0)
	<-ctx.Done()
}

func (n *node) showRoles(held float64) {
	for _, role := range []string{"replicator", "router", "webhooks", "pruner"} {
		n.metrics.Leases.WithLabelValues(role).Set(held)
	}
}

// buildIndexes finishes what a migration left to be done while commands go on.
func (n *node) buildIndexes(ctx context.Context) {
	outage := cadence.Outage{Log: n.log, Of: "indexes"}
	for {
		left, err := n.db.BuildIndex(ctx, n.log)
		if !outage.Note(ctx, err) && left == 0 || !cadence.Sleep(ctx, indexPause) {
			return
		}
	}
}

// expire deletes what is too old, and keeps behind set while there is more.
func (r *runtime) expire(ctx context.Context, keeper *retention.Keeper, behind *atomic.Bool) {
	outage := cadence.Outage{Log: r.Router.Log, Of: "pruner"}
	for ctx.Err() == nil {
		rest := jobs.Pace(r.Events, expiryRest)
		more, err := r.db.Expire(ctx)
		err = errors.Join(err, keeper.Look(ctx))
		if behind.Store(more); outage.Note(ctx, err) || !more {
			cadence.Sleep(ctx, expiryInterval)
		} else {
			_ = rest(ctx) // The loop checks ctx.
		}
	}
}

// awaitSleep returns once the workspace has been quiet for a time and has been put to sleep, or ctx is done.
func (r *runtime) awaitSleep(ctx context.Context, quiet time.Duration, keeper *retention.Keeper, expiring *atomic.Bool) {
	_, moved := r.Events.Head()
	for since := time.Now(); cadence.Sleep(ctx, quiet/checksPerIdle); {
		select {
		case <-moved:
			_, moved = r.Events.Head()
			since = time.Now().Add(-quiet / checksPerIdle)
		default:
		}
		if time.Since(since) < quiet || expiring.Load() {
			continue
		}
		// keep_days may have been set since the last look. A job that this starts keeps the workspace awake, and expire reports a failure.
		if _ = keeper.Look(ctx); r.sleep(ctx, quiet) {
			return
		}
	}
}

// sleep puts the workspace to sleep, unless it has work in hand or a deadline soon.
func (r *runtime) sleep(ctx context.Context, soon time.Duration) bool {
	head, signal, replicated := r.replicator.Resting()
	at, until, routed := r.Router.Resting()
	if latest := time.Now().Add(longestSleep); until.IsZero() || until.After(latest) {
		until = latest
	}
	if !replicated || !routed || at != head || time.Until(until) < soon+lease.Ahead {
		return false
	}
	asleep, _ := r.db.Sleep(ctx, head, signal, until) // It is tried again.
	return asleep
}
