package replicator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"allot/internal/desk"
	"allot/internal/readmodel"
)

// mendPage is how many entities an erasure mends at a time.
const mendPage = 500

var errReconnected = errors.New("it may have restarted while it was being mended")

// Forget takes out of Redis what erasure number n has taken out of Postgres. It works while the replicator is paused.
// The live generation is mended at its watermark if it can be, and any other is deleted.
func (r *Replicator) Forget(ctx context.Context, n int64, redaction desk.Redaction) error {
	r.working.Add(1)
	defer r.working.Add(-1)
	err := errReconnected
	for round := 0; round < maxRounds && errors.Is(err, errReconnected); round++ {
		err = r.forget(ctx, n, redaction)
	}
	if err != nil {
		return fmt.Errorf("redis: %w", err)
	}
	return nil
}

func (r *Replicator) forget(ctx context.Context, n int64, redaction desk.Redaction) error {
	connections := r.Model.Connections()
	// A step or a repair that is on its way may carry what has been erased.
	if err := r.Model.Fence(ctx); err != nil {
		return err
	}
	// The next generation comes first, as it may become the live one at any moment.
	if next, err := r.Model.Watermark(ctx, readmodel.Next); err != nil || next.Erasures < n {
		if err := r.Model.Discard(ctx, readmodel.Next, next.Generation); err != nil {
			return err
		}
	}
	live, err := r.Model.Watermark(ctx, readmodel.Live)
	if err == nil && live.Erasures < n {
		if err = r.mendErased(ctx, live, n, redaction); err == nil {
			err = r.markErased(ctx, live, n, connections)
		}
	}
	if errors.Is(err, readmodel.ErrUnusable) || errors.Is(err, readmodel.ErrDamaged) || errors.Is(err, errNewHole) {
		err = r.Model.Discard(ctx, readmodel.Live, live.Generation)
	}
	if err != nil {
		return err
	}
	tidy, err := r.Model.Tidy(ctx)
	if err == nil && !tidy {
		err = r.Model.Sweep(ctx)
	}
	if marks, _ := r.Model.Format1Watermarks(ctx); !tidy || len(marks) > 0 {
		r.eraseFormat1(ctx)
	}
	return cmp.Or(err, r.sameRedis(connections))
}

// sameRedis fails if there has been a new connection since there were so many.
func (r *Replicator) sameRedis(connections int64) error {
	if r.Model.Connections() != connections {
		return errReconnected
	}
	return nil
}

// mendErased fails with ErrUnusable if the generation may differ from the log in more than this erasure.
func (r *Replicator) mendErased(ctx context.Context, live readmodel.Watermark, n int64, redaction desk.Redaction) error {
	status, err := r.Store.Status(ctx, live.Position)
	if err != nil {
		return err
	}
	if !status.Holds || !status.HoldsDrops(live.Drops) || len(live.Holes) > 0 || live.Erasures < n-1 {
		return readmodel.ErrUnusable
	}
	mend := func(kind desk.Kind, ids []desk.ID) error {
		for page := range slices.Chunk(ids, mendPage) {
			if _, err := r.mend(ctx, kind, page); err != nil {
				return err
			}
		}
		return nil
	}
	if err := mend(desk.KindTicket, redaction.Tickets); err != nil {
		return err
	}
	if redaction.Former == "" {
		return nil
	}
	return r.mendAlias(ctx, live, redaction, mend)
}

// markErased records that a mended generation is clean of erasure n. A repair leaves the watermark as it was, so that
// doesn't show whether Redis has gone back to before one. Going back takes a new connection, though. If there has been
// none by the end of a fence, every state of Redis that has passed that fence holds the repairs.
func (r *Replicator) markErased(ctx context.Context, live readmodel.Watermark, n, connections int64) error {
	if err := r.Model.Fence(ctx); err != nil {
		return err
	}
	fenced, err := r.Model.Watermark(ctx, readmodel.Live)
	if err = cmp.Or(err, r.sameRedis(connections)); err != nil {
		return err
	}
	return r.holding(ctx, func() error {
		mark, err := r.Model.Watermark(ctx, readmodel.Live)
		if err != nil {
			return err
		}
		if mark.Generation != live.Generation || !mark.Continues(fenced) {
			return errors.New("the read model was replaced while it was being mended")
		}
		step := readmodel.NewStep(mark)
		step.Held, step.To.Erasures = true, n
		return r.Model.Advance(ctx, step)
	})
}

func (r *Replicator) mendAlias(ctx context.Context, live readmodel.Watermark, redaction desk.Redaction, mend func(desk.Kind, []desk.ID) error) error {
	if err := mend(desk.KindAssignee, []desk.ID{redaction.Former, redaction.Alias}); err != nil {
		return err
	}
	if err := r.Store.Naming(ctx, redaction.Alias, live.Sequence, mend); err != nil {
		return err
	}
	// A read model that is behind may have counted tickets as held under the old id.
	if err := (&reconciliation{Replicator: r}).checkCounts(ctx, live); err != nil {
		return err
	}
	return r.Model.DropHeld(ctx, redaction.Former)
}
