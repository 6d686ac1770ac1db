package replicator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/readmodel"
	"allot/internal/store"
)

const (
	// maxRounds bounds how often a reconciliation starts over because the read model was lost under it.
	maxRounds = 5
	// maxRepairTries bounds the race between a repair and other writers.
	maxRepairTries = 10
	// rebuildWait is how long a reconciliation waits for a rebuild that it needs.
	rebuildWait = 10 * time.Minute
)

var (
	errNewHole   = errors.New("an event was dead-lettered during the reconciliation")
	errOvertaken = errors.New("the log was pruned during the reconciliation")
)

// Report is the result of a reconciliation. It counts entities, stray keys,
// index members and counters alike. A read model that was lost whole counts as one.
type Report struct {
	Checked  int64 `json:"checked"`
	Diverged int64 `json:"diverged"`
	Repaired int64 `json:"repaired"`
}

type reconciliation struct {
	*Replicator
	Report
	progress *store.Progress
	// scans is false if it doesn't look for keys that shouldn't exist.
	scans bool
}

func (c *reconciliation) mended(n int64) {
	c.Diverged += n
	c.Repaired += n
	c.Metrics.Repairs.Add(float64(n))
}

// Reconcile compares Redis with Postgres, and returns once it is repaired.
//
// Everything is compared as of the watermark that it was read with, so lag is
// never taken for divergence, and a repair is never ahead of the watermark.
func (r *Replicator) Reconcile(ctx context.Context) (Report, error) { return r.reconcile(ctx, true) }

func (r *Replicator) reconcile(ctx context.Context, scans bool) (Report, error) {
	r.working.Add(1)
	defer r.working.Add(-1)
	r.reconciling.Lock()
	defer r.reconciling.Unlock()
	c := &reconciliation{Replicator: r, scans: scans}
	err := r.Store.Run(ctx, store.RunReconcile, func(progress *store.Progress) (err error) {
		c.progress = progress
		for range maxRounds {
			err = c.round(ctx)
			if errors.Is(err, readmodel.ErrDamaged) {
				err = c.discardDamaged(ctx)
			}
			if !errors.Is(err, readmodel.ErrUnusable) && !errors.Is(err, errNewHole) && !errors.Is(err, errOvertaken) {
				break
			}
		}
		return err
	})
	r.eraseFormat1(ctx)
	if c.Repaired > 0 {
		r.Log.Warn("repaired the read model", "divergences", c.Repaired)
	}
	if _, refusal := errors.AsType[*desk.Error](err); err != nil && !refusal {
		return c.Report, desk.Refuse(desk.CodeUnavailable, "the reconciliation did not finish: %v", err)
	}
	return c.Report, err
}

func (c *reconciliation) round(ctx context.Context) error {
	start, err := c.usable(ctx)
	if err != nil {
		return err
	}
	stats, _, err := c.Store.Reader().Stats(ctx)
	if err != nil {
		return err
	}
	// Each entity is met twice: among the keys, and among the rows.
	c.progress.Total = 2 * (stats.Events[desk.EventAssigneeCreated] + stats.Events[desk.EventQueueCreated] +
		stats.Events[desk.EventScheduleCreated] + min(1, stats.Events[desk.EventSettingsUpdated]))
	for _, tickets := range stats.Tickets {
		c.progress.Total += 2 * tickets
	}

	indexes, err := c.scan(ctx, start)
	if err != nil {
		return err
	}
	if err := c.Store.Walk(ctx, func(kind desk.Kind, rows []desk.Entity) error { return c.checkRows(ctx, kind, rows) }); err != nil {
		return err
	}
	if err := c.checkCounts(ctx, start); err != nil {
		return err
	}
	// Every true member is now in its indexes, so only one that is too large can hold a false one.
	trimmed, err := c.Model.Trim(ctx, start, indexes)
	c.mended(trimmed)
	if err != nil {
		return err
	}
	return c.Store.MendDeadLetters(ctx, start.Sequence)
}

// scan checks every key that Redis has for the workspace, and returns the names of its indexes.
func (c *reconciliation) scan(ctx context.Context, start readmodel.Watermark) (indexes []string, err error) {
	if !c.scans {
		return nil, nil
	}
	defer c.Scans.spend(time.Now())
	err = c.Model.Scan(ctx, start, func(keys readmodel.Keys) error {
		indexes = append(indexes, keys.Indexes...)
		c.mended(keys.Dropped)
		return c.checkKeys(ctx, keys)
	})
	return indexes, err
}

// usable returns the live watermark, once there is one from this database's history.
func (c *reconciliation) usable(ctx context.Context) (readmodel.Watermark, error) {
	// A workspace's first read model is built when it is first wanted, so until then none has been lost.
	runs, err := c.Store.Runs(ctx)
	if err != nil {
		return readmodel.Watermark{}, err
	}
	built := c.Store.ID == store.Default || runs[store.RunRebuild].FinishedAt != nil
	for deadline, waited := time.Now().Add(rebuildWait), false; ; waited = true {
		mark, unusable := c.Model.Watermark(ctx, readmodel.Live)
		if unusable != nil && !errors.Is(unusable, readmodel.ErrUnusable) {
			return mark, fmt.Errorf("redis: %w", unusable)
		}
		status, err := c.Store.Status(ctx, mark.Position)
		switch {
		case err != nil:
			return mark, err
		case unusable == nil && status.Holds && status.HoldsDrops(mark.Drops) && mark.Erasures >= status.Forgotten:
			if waited && built {
				c.mended(1)
			}
			return mark, nil
		case status.Paused:
			return mark, desk.Refuse(desk.CodeInvalidState, "the read model needs a rebuild, and the replicator is paused: resume it first")
		case time.Now().After(deadline) || !cadence.Sleep(ctx, pollInterval/2):
			return mark, errors.New("the read model has not been rebuilt yet")
		}
		if !waited {
			// It is the replicator that rebuilds, and an idle workspace's may not have noticed.
			if err := c.Store.Wake(ctx); err != nil {
				return mark, err
			}
		}
		if err := c.progress.Add(ctx, 0); err != nil {
			return mark, err
		}
	}
}

// discardDamaged gives up a generation whose counts are unreadable.
func (c *reconciliation) discardDamaged(ctx context.Context) error {
	mark, _, err := c.Model.Counts(ctx)
	if errors.Is(err, readmodel.ErrDamaged) {
		return c.discard(ctx, mark, "its counts are lost or unreadable")
	}
	return cmp.Or(err, readmodel.ErrUnusable)
}

// checkKeys finds entities that only Redis has.
func (c *reconciliation) checkKeys(ctx context.Context, keys readmodel.Keys) error {
	for kind, ids := range keys.Entities {
		orphans, err := c.Store.Missing(ctx, kind, ids)
		if err != nil {
			return err
		}
		c.Checked += int64(len(orphans))
		if err := errors.Join(c.mendSuspects(ctx, kind, orphans), c.progress.Add(ctx, len(ids))); err != nil {
			return err
		}
	}
	return nil
}

func (c *reconciliation) checkRows(ctx context.Context, kind desk.Kind, rows []desk.Entity) error {
	ids := make([]desk.ID, len(rows))
	for i, row := range rows {
		ids[i] = row.Ref().ID
	}
	_, found, err := c.Model.Inspect(ctx, kind, ids)
	if err != nil {
		return err
	}
	var suspects []desk.ID
	for i, row := range rows {
		if !found[i].Is(row) {
			suspects = append(suspects, ids[i])
		}
	}
	c.Checked += int64(len(rows))
	return errors.Join(c.mendSuspects(ctx, kind, suspects), c.progress.Add(ctx, len(rows)))
}

func (c *reconciliation) mendSuspects(ctx context.Context, kind desk.Kind, ids []desk.ID) error {
	n, err := c.mend(ctx, kind, ids)
	c.mended(int64(n))
	return err
}

// mend repairs those of the entities that aren't what they were at the watermark, and counts them.
func (r *Replicator) mend(ctx context.Context, kind desk.Kind, ids []desk.ID) (int, error) {
	if len(ids) == 0 {
		return 0, nil
	}
	// Most suspects have only changed since they were read, and needn't hold anything up.
	if _, fixes, err := r.diagnose(ctx, kind, ids); err != nil || len(fixes) == 0 {
		return 0, err
	}
	repaired := 0
	err := r.holding(ctx, func() error {
		mark, fixes, err := r.diagnose(ctx, kind, ids)
		if err == nil {
			err = r.Model.Repair(ctx, mark, fixes)
		}
		if err == nil {
			repaired = len(fixes)
		}
		return err
	})
	return repaired, err
}

func (r *Replicator) diagnose(ctx context.Context, kind desk.Kind, ids []desk.ID) (mark readmodel.Watermark, fixes []readmodel.Fix, err error) {
	mark, found, err := r.Model.Inspect(ctx, kind, ids)
	if err != nil {
		return mark, nil, err
	}
	truths, err := r.Store.AsOf(ctx, kind, ids, mark.Sequence)
	if err != nil {
		return mark, nil, err
	}
	// One whose state can't be told is removed: Postgres then answers for it, until its next event.
	for _, f := range found {
		if truth := truths[f.Ref.ID]; !f.Is(truth) {
			fixes = append(fixes, readmodel.Fix{Found: f, Truth: truth})
		}
	}
	if len(fixes) > 0 {
		fixes, err = r.withoutDropped(ctx, mark, fixes)
	}
	return mark, fixes, err
}

// holding runs a repair with the replicator held back, again if it still loses the race.
func (r *Replicator) holding(ctx context.Context, repair func() error) (err error) {
	for range maxRepairTries {
		if err = r.Model.Hold(ctx, repair); !errors.Is(err, readmodel.ErrMoved) {
			break
		}
	}
	return err
}
