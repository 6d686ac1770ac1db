package replicator

import (
	"context"
	"time"

	"allot/internal/cadence"
	"allot/internal/store"
)

// abandonedAfter is far longer than a replicator of format 1 goes without stamping its watermark.
const abandonedAfter = time.Second

// eraseFormat1 deletes the read model that this deployment had in format 1. It runs when the default
// workspace's replicator starts and with each reconciliation, as Redis may come back from an older snapshot.
func (r *Replicator) eraseFormat1(ctx context.Context) {
	if r.Store.ID != store.Default {
		return
	}
	ours, err := r.ownsFormat1(ctx)
	if ours {
		err = r.Model.EraseFormat1(ctx)
	}
	if err != nil {
		r.Log.Debug("could not look for the keys of format 1", "error", err) // An ACL may well forbid them.
	}
}

// ownsFormat1 is false if the keys may be another deployment's: their watermark is from another history, or is
// still being stamped, as when this database is a copy of theirs. Keys under no watermark are of no use to anyone.
// Below the floor no history can be told from another, and they may hold what was pruned.
func (r *Replicator) ownsFormat1(ctx context.Context) (bool, error) {
	for waited := false; ; waited = true {
		marks, err := r.Model.Format1Watermarks(ctx)
		if err != nil {
			return false, err
		}
		var wait time.Duration
		for _, mark := range marks {
			if status, err := r.Store.Status(ctx, mark.Position); err != nil || !status.Holds && mark.Sequence >= status.Floor {
				return false, err
			}
			wait = max(wait, abandonedAfter-mark.Lag())
		}
		if wait == 0 || waited || !cadence.Sleep(ctx, wait+pollInterval) {
			return wait == 0, nil
		}
	}
}
