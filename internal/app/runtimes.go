package app

import (
	"context"
	"sync"
	"time"

	"allot/internal/cadence"
	"allot/internal/store"
)

// checksPerIdle is how often within Config.IdleAfter a node looks for idle workspaces.
const checksPerIdle = 8

// runtimes opens a workspace's runtime when it is first wanted, and closes it once it has gone unused.
type runtimes struct {
	open      func(context.Context, store.WorkspaceID) (*runtime, error)
	idleAfter time.Duration

	mu      sync.Mutex
	running map[store.WorkspaceID]*slot
}

type slot struct {
	// opened closes once runtime or err is set.
	opened  chan struct{}
	runtime *runtime
	err     error

	holds  int
	usedAt time.Time
}

// hold returns a runtime that stays open until its Release, or letGo, is called.
func (rs *runtimes) hold(ctx context.Context, id store.WorkspaceID) (*runtime, error) {
	rs.mu.Lock()
	s, found := rs.running[id]
	if !found {
		s = &slot{opened: make(chan struct{})}
		rs.running[id] = s
	}
	s.holds++
	rs.mu.Unlock()
	if !found {
		rs.fill(ctx, id, s)
	}
	<-s.opened
	return s.runtime, s.err
}

// fill goes on whatever becomes of ctx, as other requests wait for it too.
func (rs *runtimes) fill(ctx context.Context, id store.WorkspaceID, s *slot) {
	defer close(s.opened)
	if s.runtime, s.err = rs.open(context.WithoutCancel(ctx), id); s.err != nil {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		delete(rs.running, id)
		return
	}
	s.runtime.Release = func() {
		rs.mu.Lock()
		defer rs.mu.Unlock()
		s.holds--
		s.usedAt = time.Now()
	}
}

// letGo ends a hold that doesn't count as a use.
func (rs *runtimes) letGo(id store.WorkspaceID) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	rs.running[id].holds--
}

func (rs *runtimes) retireIdle(ctx context.Context) {
	for cadence.Sleep(ctx, rs.idleAfter/checksPerIdle) {
		rs.retire(func(s *slot) bool { return s.holds == 0 && time.Since(s.usedAt) > rs.idleAfter })
	}
}

func (rs *runtimes) closeAll() { rs.retire(func(*slot) bool { return true }) }

func (rs *runtimes) retire(which func(*slot) bool) {
	var closing sync.WaitGroup
	defer closing.Wait()
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for id, s := range rs.running {
		if !which(s) {
			continue
		}
		delete(rs.running, id)
		closing.Go(func() {
			if <-s.opened; s.err == nil {
				s.runtime.close()
			}
		})
	}
}
