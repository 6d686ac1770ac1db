package routing

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

var pull = client.NewQueue{Mode: client.Pull}

func TestNext(t *testing.T) {
	play(t, map[string]func(*scene){
		"it assigns the first that they may have": func(s *scene) {
			s.queue("q", client.NewQueue{Mode: client.Pull, OfferTimeoutSeconds: long})
			s.queue("second", pull)
			s.queue("foreign", pull)
			s.member("A", 3, client.NewAssignee{Queues: []string{"q", "second"}})
			s.submit("foreign", client.NewTicket{QueueID: "foreign", Priority: client.Urgent})
			s.submit("german", client.NewTicket{Skills: []string{"de"}, Priority: client.Urgent})
			s.submit("heavy", client.NewTicket{Weight: 4, Priority: client.Urgent})
			s.submitAll("T1", "T2", "T3")
			s.submit("high", client.NewTicket{QueueID: "second", Priority: client.High})
			s.waits("T1", client.AwaitingPull)
			s.blocked("T1", "A")
			require.Equal(s, client.AwaitingPull, s.reason("german"))

			answer := s.ok(s.api.Next(s.Context(), s.id("A"), client.OfQueue{QueueID: s.id("q")}))
			require.Equal(s, s.id("T1"), answer.Ticket.ID)
			require.Equal(s, client.Assigned, answer.Ticket.Status)
			require.Equal(s, 1, answer.Assignee.Load)
			given := s.first("T1", client.EventTicketAssigned)
			require.Equal(s, answer.Sequence, given.Sequence)
			require.Equal(s, "admin", given.Actor)
			require.Nil(s, given.Decision)
			require.Empty(s, s.next("A", "foreign"))
			require.Equal(s, []string{"high", "T2", ""}, []string{s.next("A", ""), s.next("A", ""), s.next("A", "")})
		},
		"with none it is 200, and writes nothing": func(s *scene) {
			s.queue("q", pull)
			s.member("A", 1, available)
			require.Equal(s, "null", s.send(http.StatusOK, "POST "+client.AssigneePath(s.id("A"))+"/next", "")["ticket"])
			require.Zero(s, s.assignee("A").UpdateID)
			s.submitAll("T")
			s.status("A", client.Away)
			require.Empty(s, s.next("A", ""))
		},
		"it passes over what they have just given back": func(s *scene) {
			s.queue("q", pull)
			s.member("A", 1, available)
			s.hand("A", "T1")
			s.submitAll("T2")
			s.ok(s.api.Release(s.Context(), s.id("T1"), client.Change{}))
			require.Equal(s, "T2", s.next("A", ""))
		},
		"a retry takes no second ticket": func(s *scene) {
			s.queue("q", pull)
			s.member("A", 2, available)
			s.submitAll("T1", "T2")
			for range 2 {
				require.Equal(s, s.id("T1"), s.ok(s.api.Next(s.Context(), s.id("A"), client.OfQueue{}, client.IdempotencyKey(s.id("k")))).Ticket.ID)
			}
			require.Equal(s, "T2", s.next("A", ""))
		},
		"refusals": func(s *scene) {
			s.refused(client.NotFound)(s.api.Next(s.Context(), s.id("A"), client.OfQueue{}))
			s.member("A", 1, client.NewAssignee{Queues: []string{}})
			require.Equal(s, "queue", s.refused(client.NotFound)(s.api.Next(s.Context(), s.id("A"), client.OfQueue{QueueID: s.id("q")})).Resource)
			s.ok(s.api.RemoveAssignee(s.Context(), s.id("A"), client.Note{}))
			s.refused(client.AssigneeRemoved)(s.api.Next(s.Context(), s.id("A"), client.OfQueue{}))
		},
		"a pull queue overflows, and pushes once it is told to": func(s *scene) {
			s.queue("q", pull)
			s.queue("front", client.NewQueue{Mode: client.Pull, OverflowQueueID: "q", OverflowAfterSeconds: new(0)})
			s.member("A", 1, client.NewAssignee{Queues: []string{"q", "front"}})
			s.submit("T", client.NewTicket{QueueID: "front"})
			s.first("T", client.EventTicketOverflowed)
			s.expect(held{"T": ""})
			s.changeQueue("q", client.QueuePatch{Mode: client.Null[client.Mode]()})
			s.expect(held{"T": "A"})
		},
	})
}

func TestNextTakesFromAPushQueueToo(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	s := newScene(t, d.Node)
	d.AwaitRole(t, "router")
	defer d.WithholdLeases()()
	rig.Await(t, "the router to stand down", func() bool { return d.Sample(t, `allot_lease_held{role="router"}`) == 0 })
	s.queue("q", client.NewQueue{})
	s.member("A", 1, available)
	s.submitAll("T")
	require.Equal(t, "T", s.next("A", ""))
}

func TestCallersOfNextOnTwoNodesGetATicketEach(t *testing.T) {
	const callers = 24
	d, other := twoNodes(t)
	s := newScene(t, d.Node)
	s.queue("q", pull)
	for i := range callers {
		s.member(fmt.Sprint("A", i), 1, available)
		s.submitAll(fmt.Sprint("T", i))
	}
	s.many(callers, func(i int) (result client.Result, err error) {
		for result, err = (client.Result{}), error(&client.Problem{Code: client.Overloaded}); client.CodeOf(err) == client.Overloaded; {
			result, err = []*rig.Node{d.Node, other}[i%2].Next(t.Context(), s.id(fmt.Sprint("A", i)), client.OfQueue{})
		}
		return result, err
	})
	require.Empty(t, s.listed(false))
	d.RequireSound()
}

// A call that can't succeed must not hide the ticket that it picked from one that can.
func TestNextFindsATicketThatAFailingCallPicked(t *testing.T) {
	t.Parallel()
	const rounds = 20
	for name, behind := range map[string]int{"the only ticket": 0, "with later ones waiting": 2} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := rig.New(t)
			s := newScene(t, d.Node)
			s.queue("q", pull)
			s.member("stale", 1, available)
			s.member("A", rounds, available)
			for i := range behind {
				s.submit(fmt.Sprint("later", i), client.NewTicket{Priority: client.Low})
			}
			for i := range rounds {
				s.submitAll(fmt.Sprint("T", i))
				var answer client.Result
				errs := race(func() (client.Result, error) {
					_, err := d.Do(t.Context(), http.MethodPost, client.AssigneePath(s.id("stale"))+"/next", []byte(`{"update_id":9}`))
					return client.Result{}, err
				}, func() (_ client.Result, err error) {
					answer, err = d.Next(t.Context(), s.id("A"), client.OfQueue{})
					return answer, err
				})
				require.Zero(t, errs)
				require.NotNil(t, answer.Ticket, "round %d", i)
				require.Equal(t, s.id(fmt.Sprint("T", i)), answer.Ticket.ID)
			}
		})
	}
}

// Each erasure of an assignee has the board loaded again, and the next may come during that load.
func TestNextOutlastsErasuresInARow(t *testing.T) {
	t.Parallel()
	const leavers = 16
	d := rig.New(t)
	ctx, s := t.Context(), newScene(t, d.Node)
	s.queue("q", pull)
	s.member("A", 1, client.NewAssignee{Status: client.Away})
	s.many(3000, func(int) (client.Result, error) { return d.CreateTicket(ctx, client.NewTicket{QueueID: s.id("q")}) })
	for i := range leavers {
		s.member(fmt.Sprint("L", i), 1, available)
		s.ok(d.RemoveAssignee(ctx, s.id(fmt.Sprint("L", i)), client.Note{}))
	}
	nodes := []*rig.Node{d.Node, d.AddNode()}
	var last client.AdminJob
	for i := range leavers {
		last = rig.Must(d.EraseAssignee(ctx, s.id(fmt.Sprint("L", i)))).Job
	}
	rig.Await(t, "the erasures", func() bool {
		for _, node := range nodes {
			if _, err := node.Next(ctx, s.id("A"), client.OfQueue{}); client.CodeOf(err) != client.Overloaded {
				require.NoError(t, err)
			}
		}
		return rig.Must(d.AdminJob(ctx, last.ID)).Job.State == string(client.JobDone)
	})
}
