package command

import (
	"context"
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
func (b *Batcher) draftAhead(ctx context.Context, turn *store.Turn, committing int, landed <-chan struct{}) {
	if b.gather(committing*3/4, landed) && !b.next[0].searches() {
		b.ahead, _ = b.draft(ctx, turn, b.next) // After an error it is decided in its turn.
	}
}
