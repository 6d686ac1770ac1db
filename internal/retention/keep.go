package retention

import (
	"context"
	"sync"
	"time"

	"allot/internal/desk"
	"allot/internal/store"
)

// keepEvery is the least time between two prunes under the same keep_days. A job keeps its workspace awake.
const keepEvery = 10 * time.Minute

// Keeper prunes as settings.keep_days says. It is for the node that has the workspace's lease.
type Keeper struct {
	Store store.Workspace

	mu       sync.Mutex
	days     int64
	lookedAt time.Time
}

// Look starts a job if any event is older than the setting allows.
func (k *Keeper) Look(ctx context.Context) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	days, err := k.Store.KeepDays(ctx)
	if err != nil || days == 0 || days == k.days && time.Since(k.lookedAt) < keepEvery {
		return err
	}
	status, err := k.Store.Status(ctx, desk.Position{})
	if err != nil {
		return err
	}
	now, err := k.Store.Now(ctx)
	if err != nil {
		return err
	}
	through, err := k.Store.Log().LastBefore(ctx, now.UTC().AddDate(0, 0, -int(days)), status.Floor, status.Head.Sequence)
	if err == nil && through > status.Floor {
		_, err = k.Store.AddPrune(ctx, store.KeepDaysTarget, through, store.Entry{})
	}
	if err == nil {
		k.days, k.lookedAt = days, time.Now()
	}
	return err
}
