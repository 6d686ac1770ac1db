package workspaces

import (
	"bytes"
	"database/sql"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/faults/wire"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/stack"
)

func (s space) asleep() bool {
	return value[bool](s, `SELECT asleep AND holder IS NULL FROM allot_logs JOIN allot_leases USING (workspace_id) WHERE workspace_id = $1`, s.number)
}

func (s space) awaitSleep() {
	s.t.Helper()
	rig.Await(s.t, s.id+" to fall asleep", s.asleep)
}

// calls counts the requests to a store, and those among them that name a workspace.
type calls struct{ all, naming atomic.Int64 }

func countCalls(t *testing.T, url *string, address string, number int) *calls {
	link, c, name := rig.Must(wire.Open(address)), new(calls), fmt.Append(nil, number)
	t.Cleanup(link.Close)
	link.Requests.Add(func(chunk wire.Chunk) wire.Fate {
		if c.all.Add(1); bytes.Contains(chunk.Data, name) {
			c.naming.Add(1)
		}
		return wire.Pass
	})
	*url = strings.Replace(*url, address, link.Addr(), 1)
	return c
}

func TestAnIdleWorkspaceMakesNoCallsToTheStores(t *testing.T) {
	t.Parallel()
	// Every call about a workspace has its number, and this one turns up nowhere by chance.
	const number = 1987654321
	options := stack.Options{Nodes: -1}
	options.Postgres.TCP, options.Redis.TCP = true, true
	stores, d := stack.ForTest(t, options), rig.Stores(t)
	d.Config.DatabaseURL, d.Config.RedisURL = stores.DatabaseURL, "redis://"+stores.Redis.Addr()
	postgres, redis := countCalls(t, &d.Config.DatabaseURL, stores.Postgres.Addr(), number), countCalls(t, &d.Config.RedisURL, stores.Redis.Addr(), number)
	allowLoopback(&d.Config)
	sleepSoon(&d.Config)
	root, second := space{d.AddNode().Client, t, rig.Must(sql.Open("postgres", stores.DatabaseURL)), "default", 0}, d.AddNode()
	t.Cleanup(func() { _ = root.db.Close() })
	rig.Must(root.db.ExecContext(t.Context(), fmt.Sprint(`ALTER TABLE allot_workspaces ALTER id RESTART WITH `, number)))

	acme, hook := root.add("acme").staff(), listen(t)
	acme.subscribe("crm", hook.URL)
	hook.await(t, client.EventTicketAssigned, acme.on(second.Client).route())
	acme.settle()
	require.Positive(t, postgres.naming.Load())
	require.Positive(t, redis.naming.Load())

	// The default workspace's calls are the clock: so many take longer than any loop of a workspace that is awake.
	const quietFor = 100
	named, since := int64(0), int64(0)
	rig.Await(t, "a long time with no call about the workspace", func() bool {
		if now := postgres.naming.Load() + redis.naming.Load(); now != named {
			named, since = now, redis.all.Load()
		}
		return redis.all.Load()-since > quietFor
	})
	require.True(t, acme.asleep())

	for _, s := range []space{acme, acme.on(second.Client)} {
		stats := rig.Must(s.Stats(t.Context(), client.Freshness{}))
		require.Equal(t, client.FromReadModel, stats.Projection.Source)
		require.False(t, stats.Projection.Stale)
		require.EqualValues(t, 1, stats.Tickets[client.Assigned])
	}
	require.True(t, acme.asleep(), "a read wakes nothing")
}

// wakers are each given a staffed workspace that is asleep, and wait for work that only a node that attends it does.
var wakers = map[string]func(*testing.T, *rig.Desk, space){
	"a command": func(t *testing.T, _ *rig.Desk, s space) {
		created := s.create(client.NewTicket{})
		read := rig.Must(s.Stats(t.Context(), client.Freshness{MinSequence: created.Sequence}))
		require.EqualValues(t, 1, read.Tickets[client.Open])
		s.route()
	},
	"a deadline": func(t *testing.T, _ *rig.Desk, s space) {
		s.create(client.NewTicket{ID: "T-1"})
		rig.Must(s.Offer(t.Context(), "T-1", client.Offer{Holder: client.IfRoom("ana"), TimeoutSeconds: 5}))
		// No request is sent meanwhile. On a slow machine the deadline may be too near for sleep.
		rig.Await(t, "the offer to expire", func() bool {
			return value[string](s, `SELECT status FROM allot_tickets WHERE workspace_id = $1`, s.number) == "open"
		})
	},
	"a new subscription": func(t *testing.T, _ *rig.Desk, s space) {
		hook := listen(t)
		rig.Must(s.Subscribe(t.Context(), client.NewSubscription{URL: hook.URL, After: new(int64(0))}))
		rig.Await(t, "the history", func() bool { return len(hook.got()) >= 2 })
	},
	"a resumed subscription": func(t *testing.T, _ *rig.Desk, s space) {
		hook := listen(t)
		s.expect(201, "POST /v1/subscriptions", `{"id":"crm","paused":true,"url":"`+hook.URL+`"}`)
		s.create(client.NewTicket{ID: "T-1"})
		s.awaitSleep()
		s.expect(200, "PATCH /v1/subscriptions/crm", `{"paused":false}`)
		hook.await(t, client.EventTicketCreated, "T-1")
	},
	"a resumed replicator": func(t *testing.T, _ *rig.Desk, s space) {
		require.NoError(t, s.PauseReplicator(t.Context()))
		s.create(client.NewTicket{})
		s.awaitSleep()
		require.NoError(t, s.ResumeReplicator(t.Context()))
		s.settle()
	},
	"a rebuild": func(t *testing.T, _ *rig.Desk, s space) {
		const finished = `SELECT coalesce(finished_at, 'epoch') FROM allot_runs WHERE workspace_id = $1 AND name = 'rebuild'`
		last := value[time.Time](s, finished, s.number)
		require.NoError(t, s.Rebuild(t.Context()))
		rig.Await(t, "the rebuild", func() bool { return value[time.Time](s, finished, s.number).After(last) })
	},
	"a read of an emptied Redis": func(t *testing.T, d *rig.Desk, s space) {
		require.NoError(t, d.Redis.Del(t.Context(), d.Redis.Keys(t.Context(), s.keysPattern()).Val()...).Err())
		require.Equal(t, "ana", rig.Must(s.Assignee(t.Context(), "ana", client.Freshness{})).Assignee.ID)
		s.settle()
	},
	"a read of a damaged Redis": func(t *testing.T, d *rig.Desk, s space) {
		require.NoError(t, d.Redis.Del(t.Context(), d.Redis.Keys(t.Context(), s.keysPattern()+":assignee:ana").Val()...).Err())
		rig.Await(t, "the repair", func() bool {
			return rig.Must(s.Assignee(t.Context(), "ana", client.Freshness{})).Projection.Source == client.FromReadModel
		})
	},
}

func TestWhatWakesAWorkspace(t *testing.T) {
	t.Parallel()
	d := rig.New(t, allowLoopback, sleepSoon)
	nodes, tests := map[string]*rig.Node{"the same node": d.Node, "another node": d.AddNode()}, map[string]func(*testing.T){}
	for name, wake := range wakers {
		for where, node := range nodes {
			id := fmt.Sprint("w", len(tests))
			tests[name+" on "+where] = func(t *testing.T) {
				s := home(t, d).add(id).staff()
				s.awaitSleep()
				wake(t, d, s.on(node.Client))
				s.awaitSleep()
				s.requireSound()
			}
		}
	}
	rig.Together(t, tests)
}

func TestASleepingWorkspacesDeadlineIsKeptInPostgres(t *testing.T) {
	t.Parallel()
	d := rig.New(t, sleepSoon)
	acme := home(t, d).add("acme").staff()
	acme.create(client.NewTicket{ID: "T-1"})
	offered := rig.Must(acme.Offer(t.Context(), "T-1", client.Offer{Holder: client.IfRoom("ana"), TimeoutSeconds: 3600}))
	acme.awaitSleep()
	require.NoError(t, d.App.Stop())
	require.WithinDuration(t, *offered.Ticket.OfferExpiresAt, value[time.Time](acme, `SELECT wake_at FROM allot_leases WHERE workspace_id = $1`, acme.number), 0)
}

func TestNoCommandIsLostToAWorkspaceThatIsFallingAsleep(t *testing.T) {
	t.Parallel()
	d := rig.Stores(t)
	allowLoopback(&d.Config)
	d.Config.IdleAfter = 8 * time.Millisecond
	d.Node = d.AddNode()
	nodes, tests := []*rig.Node{d.Node, d.AddNode()}, map[string]func(*testing.T){}
	for _, id := range []string{"a", "b", "c"} {
		tests[id] = func(t *testing.T) {
			s, hook := home(t, d).add(id).staff(), listen(t)
			s.subscribe("crm", hook.URL)
			for i := range 20 {
				// Only the receiver is watched, so nothing but the command itself can have woken the workspace.
				hook.await(t, client.EventTicketAssigned, s.on(nodes[i%2].Client).create(client.NewTicket{QueueID: "support"}).Ticket.ID)
				if i%4 == 0 {
					s.awaitSleep()
				}
			}
			s.requireSound()
		}
	}
	rig.Together(t, tests)
}

func TestAReadOfASleepingWorkspaceStaysFreshWhenACheckOvertakesIt(t *testing.T) {
	t.Parallel()
	options := stack.Options{Nodes: -1}
	options.Redis.TCP = true
	d, ctx := rig.Stores(t), t.Context()
	link := rig.Must(wire.Open(stack.ForTest(t, options).Redis.Addr()))
	t.Cleanup(link.Close)
	d.Config.RedisURL = "redis://" + link.Addr()
	sleepSoon(&d.Config)
	d.Node = d.AddNode()
	acme := home(t, d).add("acme").staff()
	acme.create(client.NewTicket{ID: "T-1", Subject: "held on its way"})
	acme.settle()
	acme.awaitSleep()
	checkedAt := func() time.Time {
		return *rig.Must(acme.Assignee(ctx, "ana", client.Freshness{})).Projection.ProcessedAt
	}
	awaitCheck := func() (at time.Time) {
		last := checkedAt()
		rig.Await(t, "another check", func() bool { at = checkedAt(); return at.After(last) })
		return at
	}
	before := awaitCheck()

	trap := wire.Hold(func(reply []byte) bool { return bytes.Contains(reply, []byte("held on its way")) }, link.Replies)
	defer trap.Release()
	answered := make(chan client.Projection, 1)
	go func() {
		answered <- rig.Must(acme.Tickets(ctx, client.TicketFilter{}, client.Paging{}, client.Freshness{})).Projection
	}()
	select {
	case <-trap.Sprung:
	case <-time.After(rig.Patience):
		require.Fail(t, "the list did not come from Redis")
	}
	awaitCheck()
	trap.Release()
	require.False(t, (<-answered).ProcessedAt.Before(before), "it has the stamp from before the workspace fell asleep")
}
