package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"allot/internal/app"
	"allot/internal/cadence"
	"allot/internal/local"
	proxy "allot/tests/faults/wire"
	"allot/tests/internal/client"
	"allot/tests/internal/stack"
)

const (
	idleMemoryLimit = 300e6
	// idleCallers work at once, each on its share of the workspaces.
	idleCallers = 8
	// sleepTimeout is how long the workspaces have to fall asleep.
	sleepTimeout = 2 * time.Minute
)

// storeCalls counts the messages that a node sends to each store. A pipeline that is sent at once is one.
type storeCalls struct{ postgres, redis atomic.Int64 }

// perSecond watches the counts for a length of time.
func (c *storeCalls) perSecond(ctx context.Context, length time.Duration) (postgres, redis float64) {
	c.postgres.Store(0)
	c.redis.Store(0)
	cadence.Sleep(ctx, length)
	return float64(c.postgres.Load()) / length.Seconds(), float64(c.redis.Load()) / length.Seconds()
}

// countCalls opens a proxy to the store at addr, and returns the URL that leads through it.
func countCalls(url, addr string, count *atomic.Int64) (proxied string, stop func(), err error) {
	link, err := proxy.Open(addr)
	if err != nil {
		return "", nil, err
	}
	link.Requests.Add(func(proxy.Chunk) proxy.Fate {
		count.Add(1)
		return proxy.Pass
	})
	return strings.Replace(url, addr, link.Addr(), 1), link.Close, nil
}

func (b *bench) idle(ctx context.Context) (err error) {
	s, err := stack.Start(ctx, stack.Options{Nodes: -1, Postgres: local.PostgresOptions{TCP: true}, Redis: local.RedisOptions{TCP: true}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()
	var calls storeCalls
	postgres, closePostgres, err := countCalls(s.DatabaseURL, s.Postgres.Addr(), &calls.postgres)
	if err != nil {
		return err
	}
	defer closePostgres()
	redis, closeRedis, err := countCalls(s.RedisURL, s.Redis.Addr(), &calls.redis)
	if err != nil {
		return err
	}
	defer closeRedis()
	node, err := s.NewNode("DATABASE_URL="+postgres, "REDIS_URL="+redis)
	if err != nil {
		return err
	}
	if err := node.Restart(ctx); err != nil {
		return err
	}
	return errors.Join(b.measureIdle(ctx, allotOf(s), &calls), node.Stop())
}

// measureIdle watches the default workspace alone, and then with the others beside it. Each has a ticket that waits in a queue.
func (b *bench) measureIdle(ctx context.Context, s *system, calls *storeCalls) error {
	defer b.screen.progress("Watching "+number(b.Idle)+" idle workspaces", unknownTotal).finish()
	watch := time.Duration(b.Rounds) * b.Round
	if err := s.keepRouterBusy(ctx); err != nil {
		return err
	}
	// A log is polled more often for a time after it has moved, which the sleepers' wait outlasts too.
	cadence.Sleep(ctx, min(watch, app.DefaultIdleAfter*3/2))
	onePostgres, oneRedis := calls.perSecond(ctx, watch)

	desks := make([]*system, b.Idle)
	each := func(work func(i int) error) error {
		return together(ctx, idleCallers, func(_ context.Context, first int) (err error) {
			for i := first; i < len(desks) && err == nil; i += idleCallers {
				err = work(i)
			}
			return err
		})
	}
	making, err := s.peakMemory(ctx, func() error {
		if err := each(func(i int) (err error) {
			if desks[i], err = s.newWorkspace(ctx, "idle-"+strconv.Itoa(i)); err != nil {
				return err
			}
			return desks[i].keepRouterBusy(ctx)
		}); err != nil {
			return err
		}
		return s.awaitSleepers(ctx)
	})
	if err != nil {
		return err
	}
	manyPostgres, manyRedis := calls.perSecond(ctx, watch)
	resting, err := s.peakMemory(ctx, func() error { return nil })
	if err != nil {
		return err
	}

	var stale, fromOwner atomic.Int64
	reading, err := s.peakMemory(ctx, func() error {
		return each(func(i int) error {
			view, err := desks[i].api.Ticket(ctx, "waiting", client.Freshness{})
			if view.Projection.Stale {
				stale.Add(1)
			}
			if view.Projection.Source == client.FromOwner {
				fromOwner.Add(1)
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	within2x := func(name string, one, many float64) row {
		return judged(name, fmt.Sprintf("%.1f a second, against %.1f", many, one), many <= 2*one, "2× or less")
	}
	b.screen.section(number(b.Idle)+" idle workspaces, against one",
		within2x("Calls to Postgres", onePostgres, manyPostgres), within2x("Calls to Redis", oneRedis, manyRedis),
		memory("Node's memory, at rest", resting, idleMemoryLimit),
		memory("  while they were made", making, idleMemoryLimit), memory("  while each was read", reading, idleMemoryLimit),
		none("Reads marked stale", int(stale.Load())), row{"Reads that Postgres answered", number(fromOwner.Load())})
	return nil
}

// awaitSleepers returns once the node attends only the default workspace.
func (s *system) awaitSleepers(ctx context.Context) error {
	for deadline := time.Now().Add(sleepTimeout); time.Now().Before(deadline); cadence.Sleep(ctx, time.Second) {
		if attended, err := s.gauge(ctx, "allot_workspaces_attended"); err != nil || attended == 1 {
			return err
		}
	}
	return fmt.Errorf("some workspaces were still awake after %v", sleepTimeout)
}
