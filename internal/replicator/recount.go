package replicator

import (
	"context"
	"errors"
	"slices"

	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/readmodel"
)

// errUncountable means that an unreadable event lies between the tables and the
// watermark, so the counts can't be compared until the replicator has passed it.
var errUncountable = errors.New("an unreadable event is yet to be dead-lettered")

// tally is the true counts at a sequence.
type tally struct {
	counts    readmodel.Counts
	at, drops int64
}

// checkCounts makes the counters true, which closes the holes that were there at the start.
func (c *reconciliation) checkCounts(ctx context.Context, start readmodel.Watermark) error {
	census, err := c.Store.Census(ctx)
	if err != nil {
		return err
	}
	truth := &tally{countsOf(census), census.Head.Sequence, census.Drops}
	c.Checked += int64(len(truth.counts))
	step, err := c.recount(ctx, truth, start)
	if err == nil && (len(step.Totals) > 0 || len(start.Holes) > 0) {
		err = c.holding(ctx, func() (err error) {
			if step, err = c.recount(ctx, truth, start); err != nil {
				return err
			}
			return c.Model.Advance(ctx, step)
		})
	}
	if errors.Is(err, errUncountable) {
		return errNewHole
	}
	if err == nil {
		c.mended(int64(len(step.Totals)))
	}
	return err
}

// recount returns the step that corrects the counters and closes the holes. The
// two go together: a replay after the correction would count its event twice.
func (c *reconciliation) recount(ctx context.Context, truth *tally, start readmodel.Watermark) (*readmodel.Step, error) {
	mark, stored, err := c.Model.Counts(ctx)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(mark.Holes, func(hole int64) bool { return !slices.Contains(start.Holes, hole) }) {
		return nil, errNewHole
	}
	if err := c.move(ctx, truth, mark.Sequence); err != nil {
		return nil, err
	}
	if err := c.moveDrops(ctx, truth, mark.Drops); err != nil {
		return nil, err
	}
	step := readmodel.NewStep(mark)
	step.Held, step.To.Holes, step.Totals = true, nil, readmodel.Counts{}
	for _, names := range []readmodel.Counts{truth.counts, stored} {
		for name := range names {
			if truth.counts[name] != stored[name] {
				step.Totals[name] = truth.counts[name]
			}
		}
	}
	return step, nil
}

// move takes a tally forward or back through the log.
func (c *reconciliation) move(ctx context.Context, truth *tally, to int64) error {
	from, until, direction := truth.at, to, int64(1)
	if to < truth.at {
		from, until, direction = to, truth.at, -1
	}
	for from < until {
		_, records, err := c.Store.Log().Records(ctx, from, int(min(until-from, eventlog.PageSize)))
		if desk.HasCode(err, desk.CodePruned) {
			return errOvertaken
		}
		if err != nil {
			return err
		}
		if len(records) == 0 {
			return readmodel.ErrUnusable // The log has been cut back.
		}
		for _, record := range records {
			event, err := record.Event()
			if err != nil {
				return errUncountable
			}
			truth.counts.Apply(event, direction)
			from = record.Sequence
		}
	}
	truth.at = to
	return nil
}
