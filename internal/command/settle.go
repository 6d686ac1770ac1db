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
	coldFor        = time.Second
	interleavedFor = 150 * time.Millisecond
	lockedFor      = 500 * time.Millisecond
)

// settle answers every command of the batch, and only after its commit: even a
// refusal may rest on an earlier command of the same batch. A whole batch may take on more.
func (b *Batcher) settle(ctx context.Context, batch []*pending, ahead *draft, whole bool) {
	if ahead != nil && ahead.landing != nil {
		// A miss here says nothing of other nodes. Most likely the batch came too early.
		if outcomes, err := b.commit(ctx, batch, ahead); b.conclude(ctx, batch, outcomes, err) {
			return
		}
		ahead = nil
	}
	for misses := 0; ; ahead = nil {
		if batch = slices.DeleteFunc(batch, expire); len(batch) == 0 {
			return
		}
		var outcomes []Outcome
		began := time.Now()
		turn, err := b.store.Begin(ctx, began.Before(b.lockedUntil) || misses >= missesBeforeLocking || batch[0].needs.Locks())
		if err == nil {
			if turn.Locked() && whole {
				batch = b.topUp(batch)
			}
			outcomes, err = b.attempt(ctx, turn, batch, ahead)
			turn.End()
		}
		if b.conclude(ctx, batch, outcomes, err) {
			return
		}
		if errors.Is(err, store.ErrMissed) {
			misses++
			b.noteMiss(misses, began)
		}
	}
}

// conclude answers a batch that has been tried, and is false if it must be tried again.
func (b *Batcher) conclude(ctx context.Context, batch []*pending, outcomes []Outcome, err error) bool {
	if err == nil {
		b.metrics.BatchSize.Observe(float64(len(batch)))
		for i, p := range batch {
			p.answer(outcomes[i])
		}
		return true
	}
	b.view.reset()
	if errors.Is(err, store.ErrMissed) || errors.Is(err, store.ErrBusy) {
		return false
	}
	b.fail(ctx, batch, err)
	return true
}

// noteMiss makes the batches to come more careful, after a try that lost a race.
func (b *Batcher) noteMiss(misses int, began time.Time) {
	b.metrics.GuardMisses.Inc()
	b.stayCold(coldFor)
	// If locking has only just been given up, one miss shows that it is still needed.
	if misses >= missesBeforeLocking || began.Sub(b.lockedUntil) < lockedFor {
		b.lockedUntil = time.Now().Add(lockedFor)
	}
}

// stayCold has every batch load its rows afresh, and none be decided ahead, for a time.
func (b *Batcher) stayCold(length time.Duration) {
	if until := time.Now().Add(length); until.After(b.coldUntil) {
		b.coldUntil = until
	}
}

// expiry returns why a command is no longer to be sent, if it isn't.
func (p *pending) expiry() *desk.Error {
	switch {
	case p.series != nil && p.series.broken:
		return NotTried.Refusal
	case time.Since(p.arrived) >= maxWait:
		return desk.Refuse(desk.CodeUnavailable, "Postgres did not take the command in time; nothing was applied")
	}
	return nil
}

func (p *pending) expired() bool { return p.expiry() != nil }

func expire(p *pending) bool {
	why := p.expiry()
	if why != nil {
		p.answer(Outcome{Refusal: why})
	}
	return why != nil
}

func (b *Batcher) fail(ctx context.Context, batch []*pending, err error) {
	var outcome Outcome
	switch {
	case errors.Is(err, store.ErrUnknown):
		b.log.Error("a batch's outcome is unknown", "commands", len(batch), "error", err)
		outcome = unknown
	case errors.Is(err, store.ErrGone):
		outcome = Outcome{Refusal: store.ErrGone}
	case errors.Is(err, store.ErrOutdated):
		outcome = Outcome{Refusal: store.ErrOutdated}
	case store.Unavailable(err):
		b.log.Debug("a batch was refused", "commands", len(batch), "error", err)
		outcome = refused(desk.CodeUnavailable, "Postgres is unavailable; nothing was applied")
	case len(batch) > 1:
		// Postgres objects to something in the batch. Halving finds the one command.
		b.settle(ctx, batch[:len(batch)/2], nil, false)
		b.settle(ctx, batch[len(batch)/2:], nil, false)
		return
	default:
		b.log.Error("Postgres rejected a command", "request_id", batch[0].CorrelationID, "error", err)
		outcome = refused(desk.CodeInternal, "Postgres rejected the command, and the node's log says why; nothing was applied")
	}
	for _, p := range batch {
		p.answer(outcome)
	}
}

// attempt loads and decides, unless that was done ahead and still holds, and commits once.
func (b *Batcher) attempt(ctx context.Context, turn *store.Turn, batch []*pending, d *draft) (_ []Outcome, err error) {
	if d != nil && (turn.Locked() || len(d.plan.results) != len(batch) || !b.view.at(d.batch.Basis)) {
		d = nil
	}
	if d == nil && (turn.Locked() || time.Now().Before(b.coldUntil) || !b.view.warm(b.tail.Peers())) {
		b.view.reset()
	}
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
	d.turn, d.expected = turn, b.view.advance(d.batch, d.plan.changed)
	return b.commit(ctx, batch, d)
}

// commit sends a draft, or waits for one that was sent early, and decides the next meanwhile.
func (b *Batcher) commit(ctx context.Context, batch []*pending, d *draft) ([]Outcome, error) {
	var drafting sync.WaitGroup
	landed := make(chan struct{})
	if !d.turn.Locked() && b.mayDraftAhead(len(batch)) {
		drafting.Go(func() { b.draftAhead(ctx, d, landed) })
	}
	defer b.tail.Committing()()
	committed, err := d.land(ctx)
	close(landed)
	if drafting.Wait(); err != nil {
		return nil, err
	}
	if committed.Number == d.expected {
		b.view.confirm(d.expected)
	} else {
		// Another node committed in between, and is likely to again.
		b.view.reset()
		b.stayCold(interleavedFor)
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
