package store

import (
	"context"
	"sync"
)

// quota keeps one workspace from filling a pool, or the line that waits for it. Each workspace may have
// one connection as of right, and all of them share the rest but two. So one whose calls come in a
// flood, or are stuck on a lock, leaves a connection free, and its other calls wait behind its own.
type quota struct {
	shared chan struct{}

	mu sync.Mutex
	// own has the workspaces that have a connection or want one.
	own map[WorkspaceID]*ownQuota
}

type ownQuota struct {
	first chan struct{}
	calls int
}

func newQuota(poolSize int) *quota {
	return &quota{shared: make(chan struct{}, poolSize-2), own: map[WorkspaceID]*ownQuota{}}
}

// take waits until the workspace may ask the pool for another connection. It may until done is called.
func (q *quota) take(ctx context.Context, workspace WorkspaceID) (done func(), err error) {
	own := q.count(workspace, 1)
	taken := own.first
	// Its own is tried first, as a select would choose at random.
	select {
	case own.first <- struct{}{}:
	default:
		select {
		case own.first <- struct{}{}:
		case q.shared <- struct{}{}:
			taken = q.shared
		case <-ctx.Done():
			q.count(workspace, -1)
			return nil, ctx.Err()
		}
	}
	return sync.OnceFunc(func() {
		<-taken
		q.count(workspace, -1)
	}), nil
}

func (q *quota) count(workspace WorkspaceID, calls int) *ownQuota {
	q.mu.Lock()
	defer q.mu.Unlock()
	own := q.own[workspace]
	if own == nil {
		own = &ownQuota{first: make(chan struct{}, 1)}
		q.own[workspace] = own
	}
	if own.calls += calls; own.calls == 0 {
		delete(q.own, workspace)
	}
	return own
}

// admit applies the quota to a workspace's call that needs a connection of the pool.
func (s session) admit(ctx context.Context) (done func(), err error) {
	if s.quota == nil || s.workspace == nil || s.on != s.pool {
		return func() {}, nil
	}
	return s.quota.take(ctx, *s.workspace)
}
