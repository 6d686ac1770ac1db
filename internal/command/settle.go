package command

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"allot/internal/desk"
	"allot/internal/store"
)

const (
	// missesBeforeLocking is how often a batch loses a race before it takes the
	// log's lock first, so that no node starves.
	missesBeforeLocking = 2
	// After a miss the next is likely too, so the costlier way is kept for a while.
	coldFor   = time.Second
	lockedFor = 500 * time.Millisecond
)

// settle answers every command of the batch, and only after its commit: even a
// refusal may rest on an earlier command of the same batch.
func (b *Batcher) settle(ctx context.Context, batch []*pending, ahead *draft) {
	for misses := 0; ; ahead = nil {
		if batch = slices.DeleteFunc(batch, expire); len(batch) == 0 {
			return
		}
		if ahead != nil && (len(ahead.plan.results) != len(batch) || !b.view.at(ahead.batch.Basis)) {
			ahead = nil
		}
		now := time.Now()
		locked := now.Before(b.lockedUntil) || misses >= missesBeforeLocking || batch[0].needs.Locks()
		if ahead == nil && (locked || now.Before(b.coldUntil) || !b.view.warm(b.tail.Peers())) {
			b.view.reset()
		}
		outcomes, err := b.attempt(ctx, batch, ahead, locked)
		if err == nil {
			for i, p := range batch {
				p.answer(outcomes[i])
			}
			return
		}
		b.view.reset()
		switch {
		case errors.Is(err, store.ErrMissed):
			b.metrics.GuardMisses.Inc()
			b.coldUntil = time.Now().Add(coldFor)
			// If locking has only just been given up, one miss shows that it is still needed.
			if misses++; misses >= missesBeforeLocking || now.Sub(b.lockedUntil) < lockedFor {
				b.lockedUntil = time.Now().Add(lockedFor)
			}
		case errors.Is(err, store.ErrBusy):
		default:
			b.fail(ctx, batch, err)
			return
		}
	}
}

func expire(p *pending) bool {
	switch {
	case p.series != nil && p.series.broken:
		p.answer(NotTried)
	case time.Since(p.arrived) >= maxWait:
		p.answer(refused(desk.CodeUnavailable, "Postgres did not take the command in time; nothing was applied"))
	default:
		return false
	}
	return true
}

func (b *Batcher) fail(ctx context.Context, batch []*pending, err error) {
	var outcome Outcome
	switch {
	case errors.Is(err, store.ErrUnknown):
		b.log.Error("a batch's outcome is unknown", "commands", len(batch), "error", err)
		outcome = refused(desk.CodeOutcomeUnknown,
			"Postgres was lost while committing, so the command may have been applied; send it again with the same Idempotency-Key")
	case errors.Is(err, store.ErrGone):
		outcome = Outcome{Refusal: store.ErrGone}
	case errors.Is(err, store.ErrOutdated):
		outcome = Outcome{Refusal: store.ErrOutdated}
	case store.Unavailable(err):
		b.log.Debug("a batch was refused", "commands", len(batch), "error", err)
		outcome = refused(desk.CodeUnavailable, "Postgres is unavailable; nothing was applied")
	case len(batch) > 1:
		// Postgres objects to something in the batch. Halving finds the one command.
		b.settle(ctx, batch[:len(batch)/2], nil)
		b.settle(ctx, batch[len(batch)/2:], nil)
		return
	default:
		b.log.Error("Postgres rejected a command", "request_id", batch[0].CorrelationID, "error", err)
		outcome = refused(desk.CodeInternal, "Postgres rejected the command, and the node's log says why; nothing was applied")
	}
	for _, p := range batch {
		p.answer(outcome)
	}
}

// attempt loads and decides, unless that was done ahead, and commits once.
func (b *Batcher) attempt(ctx context.Context, batch []*pending, d *draft, locked bool) ([]Outcome, error) {
	turn, err := b.store.Begin(ctx, locked)
	if err != nil {
		return nil, err
	}
	defer turn.End()
	if batch[0].needs.Holdings() {
		// Holdings are loaded without their large attributes, so neither those rows nor their events may be kept.
		defer b.view.reset()
	}
	if d == nil {
		if d, err = b.draft(ctx, turn, batch); err != nil {
			return nil, err
		}
		if d.loaded != nil && !d.batch.Writes() {
			// Nothing to write, and decided from a snapshot newer than every command.
			return d.plan.outcomes(d.loaded.Head), nil
		}
	}

	expected := b.view.advance(d.batch, d.plan.changed)
	var drafting sync.WaitGroup
	landed := make(chan struct{})
	if !locked && b.mayDraftAhead(len(batch)) {
		drafting.Go(func() { b.draftAhead(ctx, turn, len(batch), landed) })
	}
	defer b.tail.Committing()()
	committed, err := turn.Commit(ctx, d.message)
	close(landed)
	if drafting.Wait(); err != nil {
		return nil, err
	}
	if committed.Number == expected {
		b.view.confirm()
	} else {
		b.view.reset() // Another node committed in between.
	}
	for i, record := range d.batch.Records {
		record.Number(committed.Follows.Sequence + int64(i+1))
	}
	if n := len(d.batch.Records); n > 0 && batch[0].needs.Holdings() {
		b.tail.Announce(d.batch.Records[n-1].Position)
	} else {
		b.tail.Publish(committed.Follows, d.batch.Records)
	}
	return d.plan.outcomes(committed.Follows.Sequence), nil
}
