package routing

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

type command func() (client.Result, error)

// race releases two commands from a barrier, and returns their errors.
func race(first, second command) (errs [2]error) {
	var both sync.WaitGroup
	start := make(chan struct{})
	for i, send := range []command{first, second} {
		both.Go(func() {
			<-start
			_, errs[i] = send()
		})
	}
	close(start)
	both.Wait()
	return errs
}

// twoNodes returns a desk whose first node routes, and its second node.
func twoNodes(t *testing.T) (*rig.Desk, *rig.Node) {
	t.Parallel()
	d := rig.New(t)
	d.AwaitRole(t, "router")
	return d, d.AddNode()
}

func TestTwoNodes(t *testing.T) {
	d, other := twoNodes(t)
	rig.Together(t, map[string]func(*testing.T){
		"one slot, and a ticket from each": func(t *testing.T) {
			s := newScene(t, other)
			s.queue("q", client.NewQueue{})
			s.member("A", 1, available)
			create := func(node *rig.Node, name string) command {
				return func() (client.Result, error) {
					return node.CreateTicket(t.Context(), client.NewTicket{ID: s.id(name), QueueID: s.id("q")})
				}
			}
			require.Zero(t, race(create(d.Node, "T1"), create(other, "T2")))
			s.quiet()
			require.ElementsMatch(t, []client.TicketStatus{client.Assigned, client.Open}, []client.TicketStatus{s.ticket("T1").Status, s.ticket("T2").Status})
			require.Len(t, append(s.history(s.id("T1"), client.EventTicketAssigned), s.history(s.id("T2"), client.EventTicketAssigned)...), 1)
		},
		"a change on the other node wakes the router": func(t *testing.T) {
			s := newScene(t, other)
			s.queue("q", client.NewQueue{})
			s.member("A", 1, away)
			s.submitAll("T")
			s.expect(held{"T": ""})
			s.status("A", client.Available)
			s.first("T", client.EventTicketAssigned)
		},
		"a queue is deleted or used, never both": func(t *testing.T) {
			s := newScene(t, d.Node)
			for i := range 21 {
				name := fmt.Sprint("q", i)
				s.queue(name, client.NewQueue{})
				use := []command{
					func() (client.Result, error) {
						return other.CreateTicket(t.Context(), client.NewTicket{QueueID: s.id(name)})
					},
					func() (client.Result, error) {
						return other.CreateAssignee(t.Context(), client.NewAssignee{Queues: s.ids(name)})
					},
					func() (client.Result, error) {
						return other.CreateQueue(t.Context(), client.NewQueue{OverflowQueueID: s.id(name)})
					},
				}[i%3]
				errs := race(func() (client.Result, error) { return s.deleteQueue(name) }, use)
				require.True(t, errs[0] == nil && client.CodeOf(errs[1]) == client.NotFound ||
					errs[1] == nil && client.CodeOf(errs[0]) == client.InvalidState, "%v", errs)
			}
		},
		"two halves of a cycle": func(t *testing.T) {
			s := newScene(t, d.Node)
			for i := range 10 {
				a, b := fmt.Sprint("a", i), fmt.Sprint("b", i)
				s.queue(a, client.NewQueue{})
				s.queue(b, client.NewQueue{})
				errs := race(
					func() (client.Result, error) { return s.overflowInto(a, b) },
					func() (client.Result, error) { return s.on(other).overflowInto(b, a) })
				require.ElementsMatch(t, []client.Code{"", client.InvalidState}, []client.Code{client.CodeOf(errs[0]), client.CodeOf(errs[1])})
			}
		},
	})
	d.RequireSound()
}

func TestTurnsSurviveATakeover(t *testing.T) {
	d, other := twoNodes(t)
	s := newScene(t, other)
	s.queue("q", client.NewQueue{Strategy: client.RoundRobin})
	for _, name := range []string{"A", "B", "C"} {
		s.member(name, 6, available)
	}
	s.submitAll("T1", "T2")
	s.quiet()
	require.NoError(t, d.App.Stop())
	s.submitAll("T3", "T4")
	s.quiet()

	require.NoError(t, other.App.Stop())
	s = s.on(d.AddNode())
	s.submitAll("T5", "T6")
	s.expect(held{"T1": "A", "T2": "B", "T3": "C", "T4": "A", "T5": "B", "T6": "C"})
}

func TestANewRouterSweepsWhatWaits(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	s := newScene(t, d.Node)
	d.AwaitRole(t, "router")
	free := d.WithholdLeases()
	rig.Await(t, "the router to stand down", func() bool { return d.Sample(t, `allot_lease_held{role="router"}`) == 0 })
	s.queue("q", client.NewQueue{})
	s.member("A", 1, available)
	s.submitAll("T1", "T2")
	require.Equal(t, client.Routable, s.reason("T1"))

	free()
	s.first("T1", client.EventTicketAssigned)
	s.expect(held{"T1": "A", "T2": ""})
}

// overtake commits trigger on the routing node, lets the router decide, and then commits rival,
// on another node, ahead of it. It lines them up on the log's lock, which is granted in order
// of asking. Nodes give up their place after a while, so it reports whether it was quick enough.
func overtake(t *testing.T, d *rig.Desk, trigger, rival command) (staged bool) {
	ctx, began := context.WithoutCancel(t.Context()), time.Now()
	inTime := func() bool { return time.Since(began) < time.Second }
	awaitLine := func(length int) {
		rig.Await(t, "a line at the log's lock", func() bool {
			var n int
			require.NoError(t, d.DB.QueryRowContext(ctx, `SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid)
				WHERE datname = current_database() AND relation = 'allot_logs'::regclass AND mode = 'RowShareLock'
				AND (state = 'idle in transaction' OR wait_event_type = 'Lock')`).Scan(&n))
			return n == length || !inTime()
		})
	}
	var line sync.WaitGroup
	gate := func() (open func()) {
		opened := make(chan struct{})
		line.Go(func() {
			tx := rig.Must(d.DB.BeginTx(ctx, nil))
			_, _ = tx.ExecContext(ctx, `SELECT FROM allot_logs FOR UPDATE`) // It fails only when out of time.
			<-opened
			_ = tx.Rollback()
		})
		return sync.OnceFunc(func() { close(opened) })
	}
	var errs [2]error
	triggered := make(chan struct{})

	openFirst := gate()
	defer openFirst()
	awaitLine(1)
	line.Go(func() {
		defer close(triggered)
		_, errs[0] = trigger()
	})
	awaitLine(2)
	openSecond := gate()
	defer openSecond()
	awaitLine(3)
	line.Go(func() { _, errs[1] = rival() })
	awaitLine(4)
	openFirst()
	<-triggered
	awaitLine(3) // The second gate, the rival, and now the router.
	openSecond()
	staged = inTime()
	if line.Wait(); staged {
		require.Zero(t, errs)
	}
	return staged
}

func TestTheRouterIsOvertaken(t *testing.T) {
	rig.SkipOnCitus(t, "it watches the locks of one server")
	t.Parallel()
	d := rig.New(t)
	d.AwaitRole(t, "router")
	other := d.AddNode()
	retry := func(name string, attempt func(*scene) bool) {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, d.Node)
			rig.Await(t, "the commands to line up in time", func() bool {
				s.prefix += "."
				s.queue("q", client.NewQueue{})
				return attempt(s)
			})
		})
	}
	retry("by a manual choice", func(s *scene) bool {
		s.member("A", 1, away)
		s.member("B", 1, away)
		s.submitAll("T1", "T2")
		if !overtake(s.T, d, func() (client.Result, error) {
			return d.UpdateAssignee(s.Context(), s.id("A"), client.AssigneePatch{Status: client.Set(client.Available)})
		}, func() (client.Result, error) {
			return other.Assign(s.Context(), s.id("T1"), client.Give{Holder: client.IfRoom(s.id("B"))})
		}) {
			return false
		}
		s.expect(held{"T1": "B", "T2": "A"})
		require.Len(s, s.history(s.id("T1"), client.EventTicketAssigned), 1)
		return true
	})
	retry("by its choice going away", func(s *scene) bool {
		s.member("A", 1, available)
		if !overtake(s.T, d, func() (client.Result, error) {
			return d.CreateTicket(s.Context(), client.NewTicket{ID: s.id("T"), QueueID: s.id("q")})
		}, func() (client.Result, error) {
			return other.UpdateAssignee(s.Context(), s.id("A"), client.AssigneePatch{Status: client.Set(client.Away)})
		}) {
			return false
		}
		s.expect(held{"T": ""})
		s.member("B", 1, available)
		s.expect(held{"T": "B"})
		return true
	})
	d.RequireSound()
}
