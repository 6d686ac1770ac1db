package replicator

import (
	"context"
	"errors"
	"fmt"
	"time"

	"allot/internal/eventlog"
	"allot/internal/readmodel"
	"allot/internal/store"
)

// maxHoles is how many dead letters a generation takes before a rebuild, which
// reads the tables and so needs none of them, is the better way on.
const maxHoles = 64

var errReplaced = errors.New("another rebuild has taken this one's place")

type pass struct {
	store.Status
	// mark is where the pass left the generation.
	mark readmodel.Watermark
	// complete means that it then held the whole log.
	complete bool
}

// advance applies one page of the log to a slot, which must hold the generation
// if one is named. It is safe beside any other replicator: each step applies
// only to the watermark that it was made from.
func (r *Replicator) advance(ctx context.Context, slot readmodel.Slot, generation string) (p pass, err error) {
	mark, unusable := r.Model.Watermark(ctx, slot)
	if unusable != nil && !errors.Is(unusable, readmodel.ErrUnusable) {
		return p, fmt.Errorf("redis: %w", unusable)
	}
	if p.Status, err = r.Store.Status(ctx, mark.Position); err != nil {
		return p, fmt.Errorf("postgres: %w", err)
	}
	switch {
	case unusable != nil:
		return p, unusable
	case generation != "" && mark.Generation != generation:
		return p, errReplaced
	case mark.Sequence < p.Floor || mark.Drops < p.DropsTaken:
		return p, r.discard(ctx, mark, "pruning has overtaken it")
	case !p.Holds || !p.HoldsDrops(mark.Drops):
		return p, r.discard(ctx, mark, "it is from another history of the database")
	case mark.Erasures < p.Forgotten:
		return p, r.discard(ctx, mark, "it is from before an erasure")
	case mark.Drops < p.Drops:
		// Before any later event, which may be of a new ticket with the same id.
		return p, r.shed(ctx, mark, p.Status)
	case p.Paused:
		p.mark = mark
		return p, nil
	}

	step := readmodel.NewStep(mark)
	if p.Head.Sequence > mark.Sequence {
		if err := r.gather(ctx, step, p.Status); err != nil {
			return p, err
		}
		if len(step.To.Holes) > maxHoles {
			return p, r.discard(ctx, mark, "too many events could not be applied")
		}
	}
	// The clock was read before the head was, so the stamp never claims too much.
	if p.complete = step.To.Sequence >= p.Head.Sequence; p.complete {
		step.To.CompleteAt = mark.ReadAt
	}
	p.mark = step.To
	return p, r.Model.Advance(ctx, step)
}

// gather adds the next events to a step.
func (r *Replicator) gather(ctx context.Context, step *readmodel.Step, status store.Status) error {
	// A tail that has missed a signal may hold events as they were before an erasure.
	signal, _ := r.Tail.Signal()
	if known, _ := r.Tail.Head(); known.Sequence < status.Head.Sequence || signal != status.Signal {
		if _, err := r.Tail.Refresh(ctx); err != nil {
			return fmt.Errorf("postgres: %w", err)
		}
	}
	records, err := r.Tail.Read(ctx, step.To.Position)
	if errors.Is(err, eventlog.ErrForked) {
		return readmodel.ErrMoved // The next pass finds out.
	}
	if err != nil {
		return fmt.Errorf("postgres: %w", err)
	}
	for i, record := range records {
		if record.Sequence > status.Head.Sequence {
			break // It may follow a drop that the status knows nothing of.
		}
		if record.Sequence != step.To.Sequence+1 {
			return r.discard(ctx, step.To, "an event is missing from the log")
		}
		event, poison := record.Event()
		if poison == nil {
			step.Add(record.Position, event)
			continue
		}
		// A hole is a step by itself. Within a longer one, its effect would be
		// counted with its neighbours', and again when it is replayed.
		if i > 0 {
			return nil
		}
		r.Log.Error("an event can't be applied, and is dead-lettered", "sequence", record.Sequence, "error", poison)
		step.To.Position, step.To.Holes = record.Position, append(step.To.Holes, record.Sequence)
		return r.Store.AddDeadLetter(ctx, store.Failure{Record: record, Reason: poison.Error(), Since: time.Now(), Attempts: 1})
	}
	return nil
}

func (r *Replicator) discard(ctx context.Context, mark readmodel.Watermark, why string) error {
	r.Log.Warn("discarding the read model", "because", why, "sequence", mark.Sequence)
	if err := r.Model.Discard(ctx, mark.Slot, mark.Generation); err != nil {
		return err
	}
	return readmodel.ErrUnusable
}
