package command

import (
	"context"
	"errors"
	"slices"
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
func (b *Batcher) settle(ctx context.Context, batch []*pending) {
	for misses := 0; ; {
		if batch = slices.DeleteFunc(batch, expire); len(batch) == 0 {
			return
		}
		now := time.Now()
		locked := now.Before(b.lockedUntil) || misses >= missesBeforeLocking || batch[0].needs.UsersOf != ""
		if locked || now.Before(b.coldUntil) || !b.view.warm() {
			b.view.reset()
		}
		outcomes, err := b.attempt(ctx, batch, locked)
		if err == nil {
			for i, p := range batch {
				p.done <- outcomes[i]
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
	if time.Since(p.arrived) < maxWait {
		return false
	}
	p.done <- refused(desk.CodeUnavailable, "Postgres did not take the command in time; nothing was applied")
	return true
}

func (b *Batcher) fail(ctx context.Context, batch []*pending, err error) {
	var outcome Outcome
	switch {
	case errors.Is(err, store.ErrUnknown):
		b.log.Error("a batch's outcome is unknown", "commands", len(batch), "error", err)
		outcome = refused(desk.CodeOutcomeUnknown,
			"Postgres was lost while committing, so the command may have been applied; send it again with the same Idempotency-Key")
	case store.Unavailable(err):
		b.log.Debug("a batch was refused", "commands", len(batch), "error", err)
		outcome = refused(desk.CodeUnavailable, "Postgres is unavailable; nothing was applied")
	case len(batch) > 1:
		// Postgres objects to something in the batch. Halving finds the one command.
		b.settle(ctx, batch[:len(batch)/2])
		b.settle(ctx, batch[len(batch)/2:])
		return
	default:
		b.log.Error("Postgres rejected a command", "request_id", batch[0].CorrelationID, "error", err)
		outcome = refused(desk.CodeInternal, "Postgres rejected the command, and the node's log says why; nothing was applied")
	}
	for _, p := range batch {
		p.done <- outcome
	}
}

// attempt loads, decides and commits once.
func (b *Batcher) attempt(ctx context.Context, batch []*pending, locked bool) ([]Outcome, error) {
	turn, err := b.store.Begin(ctx, locked)
	if err != nil {
		return nil, err
	}
	defer turn.End()

	wanted := store.Wanted{Needs: desk.Needs{HeldBy: batch[0].needs.HeldBy, UsersOf: batch[0].needs.UsersOf}}
	for _, p := range batch {
		wanted.Refs = append(wanted.Refs, p.needs.Refs...)
		if p.Idempotency.given() {
			wanted.Keys = append(wanted.Keys, p.Idempotency.key)
		}
	}
	var (
		plan   *plan
		loaded *store.Loaded
	)
	for plan == nil || len(plan.missing) > 0 {
		if plan != nil {
			wanted.Refs = append(wanted.Refs, plan.missing...)
		}
		if loaded, err = b.view.fill(ctx, turn, wanted); err != nil {
			return nil, err
		}
		plan = decide(batch, &b.view, loaded)
	}

	follows := desk.Position{}
	commit := plan.batch(b.view.basis)
	if loaded != nil && len(commit.Records)+len(commit.Outcomes) == 0 {
		// Nothing to write, and decided from a snapshot newer than every command.
		follows.Sequence = loaded.Head
	} else {
		committed, err := turn.Commit(ctx, commit)
		if err != nil {
			return nil, err
		}
		follows = committed.Follows
		b.view.advance(commit, committed.Number, plan.changed)
	}
	for i, record := range commit.Records {
		record.Number(follows.Sequence + int64(i+1))
	}
	b.tail.Publish(follows, commit.Records)
	return plan.outcomes(follows.Sequence), nil
}
