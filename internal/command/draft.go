package command

import (
	"context"
	"slices"
	"time"

	"allot/internal/store"
)

// minOverlap is the smallest batch that takes long enough to be worth deciding ahead.
const minOverlap = 32

// draft is a batch that has been decided, and is ready to send.
type draft struct {
	plan    *plan
	batch   *store.Batch
	message *store.Message
	// loaded is nil if the view had all that was needed.
	loaded *store.Loaded
	found  findings

	// These are set as it is sent. expected is its commit's number if no other node commits first.
	turn     *store.Turn
	expected int64
	// landing is nil unless it was sent early.
	landing <-chan store.Landing
}

func (d *draft) land(ctx context.Context) (store.Committed, error) {
	if d.landing == nil {
		return d.turn.Commit(ctx, d.message)
	}
	landed := <-d.landing
	return landed.Committed, landed.Err
}

func (b *Batcher) draft(ctx context.Context, turn *store.Turn, batch []*pending) (d *draft, err error) {
	var wanted store.Wanted
	mustLoad := batch[0].searches()
	for _, p := range batch {
		wanted.Refs = append(wanted.Refs, p.needs.Refs...)
		wanted.Keys = p.Idempotency.appendKeys(wanted.Keys)
		mustLoad = mustLoad || p.Idempotency.hasFormer()
	}
	for d = new(draft); d.plan == nil || len(d.plan.missing) > 0; d.plan = decide(batch, &b.view, d.loaded, d.found) {
		if d.plan != nil {
			wanted.Refs = append(wanted.Refs, d.plan.missing...)
		}
		if d.loaded, d.found, err = b.view.search(ctx, turn, wanted, batch[0].needs.Searches, mustLoad); err != nil {
			return nil, err
		}
	}
	d.batch = d.plan.batch(b.view.basis)
	d.message = turn.Encode(d.batch)
	return d, nil
}

func (b *Batcher) mayDraftAhead(committing int) bool {
	return committing >= minOverlap && len(b.next) == 0 && b.aside == nil && time.Now().After(b.coldUntil) && b.view.warm(b.tail.Peers())
}

// draftAhead decides the next batch while Postgres commits this one, as if that had succeeded.
// The draft names this batch as its basis, so Postgres would refuse it otherwise.
//
// It waits for nearly as many commands as are being committed. With fewer, batches
// would shrink, and those who came just after would wait one commit longer.
func (b *Batcher) draftAhead(ctx context.Context, committing *draft, landed <-chan struct{}) {
	if !b.gather(len(committing.plan.results)*3/4, landed) || b.next[0].searches() {
		return
	}
	d, err := b.draft(ctx, committing.turn, b.next)
	if err != nil {
		return // It is decided in its turn.
	}
	// With any other basis, Postgres could take it without the batch before it.
	if b.ahead = d; d.batch.Basis.Batch != committing.batch.ID || slices.ContainsFunc(b.next, (*pending).expired) {
		return
	}
	if d.landing = committing.turn.CommitEarly(ctx, d.message, committing.message); d.landing != nil {
		d.turn, d.expected = committing.turn, b.view.advance(d.batch, d.plan.changed)
	}
}
