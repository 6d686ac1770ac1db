package command

import (
	"context"
	"slices"
)

// Run commits batches until ctx is done. It finishes the commands that are waiting.
func (b *Batcher) Run(ctx context.Context) {
	defer close(b.stopped)
	for b.step(ctx) {
		continue
	}
}

// step settles one batch, and is false if ctx ended before there was one.
func (b *Batcher) step(ctx context.Context) bool {
	if len(b.next) == 0 && b.aside != nil {
		b.next, b.aside = []*pending{b.aside}, nil
	}
	if b.ahead == nil && !b.awaitCommands(ctx) {
		return false
	}
	batch, ahead := b.next, b.ahead
	b.next, b.ahead = nil, nil
	b.settle(context.WithoutCancel(ctx), batch, ahead, true)
	return true
}

// awaitCommands lets go of a large view once it has gone cold, as thousands of workspaces may each have one.
func (b *Batcher) awaitCommands(ctx context.Context) bool {
	if len(b.queue) == 0 && b.view.bytes > minViewBytes {
		warm, cancel := context.WithTimeout(ctx, warmFor)
		defer cancel()
		if b.gather(1, warm.Done()) {
			return true
		}
		b.view.reset()
	}
	return b.gather(1, ctx.Done())
}

// gather waits until next has enough commands or can take no more, and adds whatever else is waiting.
// It is false if stop came first. It has no timer, so a lone command waits for nothing.
func (b *Batcher) gather(enough int, stop <-chan struct{}) bool {
	size := 0
	for _, p := range b.next {
		size += p.Size
	}
	for len(b.next) < maxBatch && size < maxBatchBytes && b.aside == nil && (len(b.next) == 0 || !b.next[0].searches()) {
		var p *pending
		switch {
		case len(b.queue) > 0:
			p = <-b.queue
		case len(b.next) >= enough:
			return true
		default:
			select {
			case p = <-b.queue:
			case <-stop:
				return false
			}
		}
		if len(b.next) > 0 && p.searches() {
			b.aside = p
		} else {
			b.next, size = append(b.next, p), size+p.Size
		}
	}
	return true
}

// topUp adds the commands that came while the batch waited for the log's lock.
func (b *Batcher) topUp(batch []*pending) []*pending {
	if len(b.next) > 0 {
		return batch
	}
	b.next = batch
	b.gather(0, nil)
	if more := b.next[len(batch):]; slices.ContainsFunc(more, (*pending).expired) {
		b.next = more // They are answered in their turn.
	} else {
		batch, b.next = b.next, nil
	}
	return slices.Clip(batch)
}
