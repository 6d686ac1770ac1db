package replicator

import (
	"context"
	"errors"
	"slices"

	"allot/internal/desk"
	"allot/internal/readmodel"
)

// Replay applies a dead-lettered event and closes its hole. It returns why as
// a rejection if the event is still at fault.
func (r *Replicator) Replay(ctx context.Context, record *desk.Record) (rejection, err error) {
	event, rejection := record.Event()
	if rejection != nil {
		return rejection, nil
	}
	if err = r.closeHole(ctx, record.Sequence, event); err == nil || errors.Is(err, readmodel.ErrUnusable) {
		return nil, nil // A generation that is lost takes its holes with it.
	}
	return nil, desk.Refuse(desk.CodeUnavailable, "the event could not be applied to the read model: %v", err)
}

func (r *Replicator) closeHole(ctx context.Context, sequence int64, event *desk.Event) error {
	// Not the event's own states: if a newer one had been evicted, they would pass the version guard.
	for _, change := range event.Changes() {
		if _, err := r.mend(ctx, change.Is.Ref().Kind, []desk.ID{change.Is.Ref().ID}); err != nil {
			return err
		}
	}
	return r.holding(ctx, func() error {
		mark, err := r.Model.Watermark(ctx, readmodel.Live)
		if err != nil || !slices.Contains(mark.Holes, sequence) {
			return err
		}
		step := readmodel.NewStep(mark)
		step.Held = true
		step.To.Holes = slices.DeleteFunc(step.To.Holes, func(hole int64) bool { return hole == sequence })
		step.Counts.Apply(event, 1)
		return r.Model.Advance(ctx, step)
	})
}
