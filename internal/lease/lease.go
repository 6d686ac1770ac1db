// Package lease runs a role on one node at a time.
//
// A frozen node can outlive its lease unawares, so a lease only saves work:
// every role must stay correct while two run at once.
package lease

import (
	"context"
	"log/slog"
	"time"

	"github.com/google/uuid"

	"allot/internal/metrics"
	"allot/internal/pace"
	"allot/internal/store"
)

const (
	// Term plus interval is the longest that a dead node's role goes undone.
	Term     = 3 * time.Second
	interval = 400 * time.Millisecond
)

// Keeper competes for leases on behalf of one node.
type Keeper struct {
	Store   *store.Store
	Metrics *metrics.Metrics
	Log     *slog.Logger
}

// Run calls work whenever this node gains the role, and cancels it when the
// lease may have lapsed. It returns once ctx is done.
func (k Keeper) Run(ctx context.Context, role string, work func(context.Context)) {
	holder, held := uuid.New(), k.Metrics.Leases.WithLabelValues(role)
	for ctx.Err() == nil {
		asked := time.Now()
		if ok, _ := k.Store.TakeLease(ctx, role, holder, Term); !ok {
			pace.Sleep(ctx, interval)
			continue
		}
		k.Log.Debug("role gained", "role", role)
		held.Set(1)
		k.hold(ctx, role, holder, asked, work)
		held.Set(0)
		k.Log.Debug("role given up", "role", role)
	}
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = k.Store.DropLease(leaving, role, holder) // Failing that, it lapses.
}

func (k Keeper) hold(ctx context.Context, role string, holder uuid.UUID, asked time.Time, work func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	// Counted from before the request, this fires before Postgres lets another node in.
	lapse := time.AfterFunc(time.Until(asked.Add(Term)), cancel)
	defer lapse.Stop()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer cancel()
		work(ctx)
	}()
	for pace.Sleep(ctx, interval) {
		asked = time.Now()
		if ok, err := k.Store.TakeLease(ctx, role, holder, Term); ok {
			lapse.Reset(time.Until(asked.Add(Term)))
		} else if err == nil {
			cancel()
		}
	}
	<-done
}
