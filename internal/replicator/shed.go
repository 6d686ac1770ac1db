package replicator

import (
	"context"
	"errors"
	"math"
	"slices"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/readmodel"
	"allot/internal/store"
)

// shedPage is the most dropped tickets that one script takes out.
const shedPage = 500

// shed takes the next dropped tickets out of a generation. Pruning never passes the
// watermark, so their events have all been applied. It goes on while the replicator is paused.
func (r *Replicator) shed(ctx context.Context, mark readmodel.Watermark, status store.Status) error {
	until := min(status.Drops, mark.Drops+shedPage)
	drops, err := r.Store.Drops(ctx, mark.Drops, until)
	if err != nil {
		return err
	}
	if int64(len(drops)) < until-mark.Drops {
		return readmodel.ErrMoved // The next pass finds out.
	}
	tickets := make([]*desk.Ticket, len(drops))
	for i, drop := range drops {
		tickets[i] = drop.Ticket()
	}
	return r.Model.Shed(ctx, mark, tickets)
}

// Shed returns once the live generation has no ticket that was dropped before the call, and Postgres lists none.
func (r *Replicator) Shed(ctx context.Context) error {
	for {
		status, err := r.Store.Status(ctx, desk.Position{})
		if err != nil || status.DropsTaken == status.Drops {
			return err
		}
		r.advancing.Lock()
		p, err := r.advance(ctx, readmodel.Live, "")
		r.advancing.Unlock()
		switch {
		case errors.Is(err, readmodel.ErrUnusable) || err == nil && p.mark.Drops >= status.Drops:
			return r.Store.ForgetDrops(ctx, status.Drops) // What takes a lost generation's place is made from the tables.
		case err != nil && !errors.Is(err, readmodel.ErrMoved):
			return err
		case err != nil && !cadence.Sleep(ctx, passInterval):
			return ctx.Err()
		}
	}
}

// Consumer says how much of the log the read model no longer needs.
func (r *Replicator) Consumer(ctx context.Context) (store.Consumer, store.Status, error) {
	mark, unusable := r.Model.Watermark(ctx, readmodel.Live)
	status, err := r.Store.Status(ctx, mark.Position)
	c := store.Consumer{Name: store.ReplicatorConsumer, Position: status.Floor, Stalled: status.Paused}
	switch {
	case unusable != nil && !errors.Is(unusable, readmodel.ErrUnusable):
		c.Stalled = true
	case unusable != nil || !status.Holds || !status.HoldsDrops(mark.Drops):
	case len(mark.Holes) > 0:
		c.Position, c.Stalled = *mark.IncompleteAfter(), true
	default:
		c.Position = mark.Sequence
	}
	return c, status, err
}

// withoutDropped leaves out the fixes of tickets that the generation is about to shed.
func (r *Replicator) withoutDropped(ctx context.Context, mark readmodel.Watermark, fixes []readmodel.Fix) ([]readmodel.Fix, error) {
	drops, err := r.Store.Drops(ctx, mark.Drops, math.MaxInt64)
	dropped := make(map[desk.Ref]bool, len(drops))
	for _, drop := range drops {
		dropped[drop.Ticket().Ref()] = true
	}
	return slices.DeleteFunc(fixes, func(fix readmodel.Fix) bool { return dropped[fix.Found.Ref] }), err
}

// moveDrops takes a tally forward or back through the dropped tickets.
func (c *reconciliation) moveDrops(ctx context.Context, truth *tally, to int64) error {
	if to == truth.drops {
		return nil
	}
	from, until, direction := truth.drops, to, int64(-1)
	if to < truth.drops {
		from, until, direction = to, truth.drops, 1
	}
	drops, err := c.Store.Drops(ctx, from, until)
	if err != nil {
		return err
	}
	if int64(len(drops)) < until-from {
		return errOvertaken
	}
	for _, drop := range drops {
		truth.counts.AddEntities(drop.Ticket(), direction)
	}
	truth.drops = to
	return nil
}
