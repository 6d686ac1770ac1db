package store

import "context"

// maxEarly is how many of the write path's connections may wait behind a commit of their own workspace.
const maxEarly = 2

// Landing is how a commit ended.
type Landing struct {
	Committed
	Err error
}

// CommitEarly sends a batch that rests on one that is still committing, so that it starts the moment that the log's lock is free.
// If it gets there first, or the other fails, it ends in ErrMissed. The turn must not be locked.
//
// It returns nil, having sent nothing, if too many are waiting or the other may be waiting to share a transaction.
func (t *Turn) CommitEarly(ctx context.Context, message, committing *Message) <-chan Landing {
	if committing.size() <= maxSharedBytes || !t.w.store.early.TryAcquire(1) {
		return nil
	}
	landing := make(chan Landing, 1)
	go func() {
		committed, err := t.resolve(ctx, message, t.sendAlone(ctx, message))
		t.w.store.early.Release(1)
		landing <- Landing{committed, err}
	}()
	return landing
}
