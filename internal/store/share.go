package store

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// maxSharedBytes is the size above which a batch fills a transaction by itself.
	maxSharedBytes = 48 << 10
	maxSharers     = 128
	// maxSharedWait is how long a transaction that is stuck, on a lock for one, holds up the next.
	maxSharedWait = 40 * time.Millisecond
)

// sharedCommits lets the small batches of many workspaces share a transaction, which
// costs Postgres about as little as one large batch. One such transaction runs at a time,
// and those that arrive meanwhile form the next. Nothing waits for company.
type sharedCommits struct {
	mu      sync.Mutex
	running bool
	waiting []*sharer
}

type sharer struct {
	message *Message
	sent    sending
	shared  bool
	done    chan struct{}
}

// share commits a batch with whichever others are waiting. If that fails for certain, it reports
// false: the fault may have been another's, so the batch must be sent again alone.
func (s *Store) share(ctx context.Context, message *Message) (sent sending, shared bool) {
	// On Citus, workspaces are on different servers.
	if s.citus.Load() || message.size() > maxSharedBytes {
		return sent, false
	}
	me := &sharer{message: message, done: make(chan struct{})}
	s.shared.mu.Lock()
	s.shared.waiting = append(s.shared.waiting, me)
	leads := !s.shared.running
	s.shared.running = true
	s.shared.mu.Unlock()
	if leads {
		s.commitWaiting(ctx)
	}
	<-me.done
	return me.sent, me.shared
}

// commitWaiting sends one transaction, and hands whatever has come since to another goroutine.
func (s *Store) commitWaiting(ctx context.Context) {
	s.shared.mu.Lock()
	n := min(len(s.shared.waiting), maxSharers)
	group := slices.Clone(s.shared.waiting[:n])
	s.shared.waiting = slices.Delete(s.shared.waiting, 0, n)
	s.shared.mu.Unlock()

	slices.SortFunc(group, func(a, b *sharer) int { return cmp.Compare(a.message.workspace, b.message.workspace) })
	messages := make([]*Message, len(group))
	for i, member := range group {
		messages[i] = member.message
	}
	startNext := sync.OnceFunc(func() {
		s.shared.mu.Lock()
		defer s.shared.mu.Unlock()
		if s.shared.running = len(s.shared.waiting) > 0; s.shared.running {
			go s.commitWaiting(ctx)
		}
	})
	stuck := time.AfterFunc(maxSharedWait, startNext)
	landed, doubt, err := s.commit(ctx, messages...)
	stuck.Stop()
	startNext()
	for i, member := range group {
		if member.sent, member.shared = (sending{doubt: doubt, err: err}), err == nil || doubt || len(group) == 1; err == nil {
			member.sent.Committed = landed[i]
		}
		close(member.done)
	}
}
