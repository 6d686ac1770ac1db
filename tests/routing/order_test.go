package routing

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestWhatWakesTheRouter(t *testing.T) {
	// Each starts from a ticket that the router has seen and can't place.
	woken := func(capacity int, who client.NewAssignee, ticket client.NewTicket, wake func(*scene)) func(*scene) {
		return func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.queue("other", client.NewQueue{})
			s.member("A", capacity, who)
			s.submit("T", ticket)
			s.expect(held{"T": ""})
			wake(s)
			s.expect(held{"T": "A"})
		}
	}
	freed := func(free func(*scene)) func(*scene) {
		return func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 1, available)
			s.member("B", 1, away)
			s.submitAll("T1", "T2")
			s.expect(held{"T1": "A", "T2": ""})
			free(s)
			s.expect(held{"T2": "A"})
		}
	}
	plain, inGerman := client.NewTicket{}, client.NewTicket{Skills: german}
	play(t, map[string]func(*scene){
		"the two oldest go to someone who comes back": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 2, away)
			s.submitAll("T3", "T2", "T1")
			s.expect(held{"T1": "", "T2": "", "T3": ""})
			s.status("A", client.Available)
			require.Equal(s, "router", s.first("T2", client.EventTicketAssigned).Actor)
			s.expect(held{"T3": "A", "T2": "A", "T1": ""})
		},
		"a reopened ticket whose assignee is away": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 2, available)
			s.submitAll("T")
			s.expect(held{"T": "A"})
			s.member("B", 2, available)
			s.close("T")
			s.status("A", client.Away)
			s.ok(s.api.Reopen(s.Context(), s.id("T"), client.Reopen{}))
			s.expect(held{"T": "B"})
		},
		"the tickets of someone removed": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 2, available)
			s.submitAll("T1", "T2")
			s.expect(held{"T1": "A", "T2": "A"})
			s.member("B", 1, available)
			s.ok(s.api.RemoveAssignee(s.Context(), s.id("A"), client.Note{}))
			s.expect(held{"T1": "B", "T2": ""})
			s.member("A", 2, available)
			s.expect(held{"T2": "A"})
		},
		"more capacity": woken(0, available, plain, func(s *scene) { s.change("A", client.AssigneePatch{Capacity: client.Set(1)}) }),
		"a new skill": woken(1, available, inGerman, func(s *scene) {
			s.change("A", client.AssigneePatch{Skills: client.Set([]string{"de"})})
		}),
		"joining the queue": woken(1, client.NewAssignee{Queues: []string{"other"}}, plain, func(s *scene) {
			s.change("A", client.AssigneePatch{Queues: client.Set(s.ids("q"))})
		}),
		"a ticket that needs less": woken(1, available, inGerman, func(s *scene) {
			s.ok(s.api.UpdateTicket(s.Context(), s.id("T"), client.TicketPatch{Skills: client.Null[[]string]()}))
		}),
		"a ticket that changes queue": woken(1, available, client.NewTicket{QueueID: "other"}, func(s *scene) {
			s.ok(s.api.UpdateTicket(s.Context(), s.id("T"), client.TicketPatch{QueueID: client.Set(s.id("q"))}))
		}),
		"a close":   freed(func(s *scene) { s.close("T1") }),
		"a park":    freed(func(s *scene) { s.ok(s.api.Park(s.Context(), s.id("T1"), client.Change{})) }),
		"a release": freed(func(s *scene) { s.ok(s.api.Release(s.Context(), s.id("T1"), client.Change{})) }),
		"a transfer": freed(func(s *scene) {
			s.ok(s.api.Transfer(s.Context(), s.id("T1"), client.Give{Holder: client.IfRoom(s.id("B"))}))
		}),
	})
}

func TestWhoGetsWhat(t *testing.T) {
	play(t, map[string]func(*scene){
		"priority, age and id, across queues": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.queue("r", client.NewQueue{Strategy: client.RoundRobin})
			s.member("A", 6, client.NewAssignee{Status: client.Away, Queues: []string{"q", "r"}})
			old := time.Now().Add(-time.Hour)
			s.submit("low", client.NewTicket{Priority: client.Low, CreatedAt: old.Add(-time.Hour)})
			s.submit("new", client.NewTicket{QueueID: "r"})
			s.submit("old-b", client.NewTicket{CreatedAt: old})
			s.submit("old-a", client.NewTicket{QueueID: "r", CreatedAt: old})
			s.submit("high", client.NewTicket{Priority: client.High})
			s.submit("urgent", client.NewTicket{QueueID: "r", Priority: client.Urgent})
			s.status("A", client.Available)
			var last int64
			for _, name := range []string{"urgent", "high", "old-a", "old-b", "new", "low"} {
				sequence := s.first(name, client.EventTicketAssigned).Sequence
				require.Greater(s, sequence, last, name)
				last = sequence
			}
		},
		"a ticket that returns keeps its age": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.submitAll("older", "newer")
			s.ok(s.api.Park(s.Context(), s.id("older"), client.Change{}))
			s.ok(s.api.Reopen(s.Context(), s.id("older"), client.Reopen{}))
			s.member("A", 1, available)
			s.expect(held{"older": "A", "newer": ""})
		},
		"least_loaded goes by share, then by turn, then by id": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("B", 4, available)
			s.member("A", 2, available)
			s.submitAll("T1", "T2", "T3", "T4", "T5", "T6", "T7")
			s.expect(held{"T1": "A", "T2": "B", "T3": "B", "T4": "A", "T5": "B", "T6": "B", "T7": ""})
		},
		"a tie goes to whoever has waited longest": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 2, available)
			s.member("B", 2, available)
			s.submit("by hand", client.NewTicket{Holder: client.IfRoom("A")})
			s.close("by hand")
			s.submitAll("T")
			s.expect(held{"T": "B"})
		},
		"round_robin ignores load, and skips the full": func(s *scene) {
			s.queue("q", client.NewQueue{Strategy: client.RoundRobin})
			s.member("A", 100, available)
			s.member("B", 2, available)
			s.member("C", 1, available)
			s.submitAll("T1", "T2", "T3", "T4", "T5", "T6", "T7")
			s.expect(held{"T1": "A", "T2": "B", "T3": "C", "T4": "A", "T5": "B", "T6": "A", "T7": "A"})
		},
		"a light ticket passes a heavy one only while that fits nowhere": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 3, available)
			s.submit("first", client.NewTicket{Weight: 2})
			s.submit("heavy", client.NewTicket{Weight: 2})
			s.submitAll("light", "last")
			s.expect(held{"first": "A", "heavy": "", "light": "A", "last": ""})
			s.close("first")
			s.expect(held{"heavy": "A", "last": ""})
			require.Equal(s, 3, s.load("A"))
		},
		"every skill is required": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 4, client.NewAssignee{Skills: []string{"de"}})
			s.member("B", 1, client.NewAssignee{Skills: []string{"vat", "fr", "de"}})
			s.submit("T1", client.NewTicket{Skills: []string{"vat", "de"}})
			s.submit("T2", client.NewTicket{Skills: []string{"de", "vat"}})
			s.submit("T3", client.NewTicket{Skills: []string{"de"}})
			s.expect(held{"T1": "B", "T2": "", "T3": "A"})
		},
		"every reason": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.ok(s.api.CreateTicket(s.Context(), client.NewTicket{ID: s.id("loose")}))
			require.Equal(s, client.NoQueue, s.reason("loose"))
			s.submit("T", client.NewTicket{Skills: []string{"de"}})
			s.member("gone", 1, away)
			s.ok(s.api.RemoveAssignee(s.Context(), s.id("gone"), client.Note{}))
			require.Equal(s, client.NoMembers, s.reason("T"))
			s.member("A", 1, away)
			s.submit("filler", client.NewTicket{Holder: client.IfRoom("A")})
			routing := rig.Must(s.api.Routing(s.Context(), s.id("T")))
			require.Equal(s, client.NoneAvailable, routing.Reason)
			require.Equal(s, []client.Candidate{{AssigneeID: s.id("A"), BlockedBy: []string{"away", "missing_skills", "full"}}}, routing.Candidates)
			s.status("A", client.Available)
			require.Equal(s, client.MissingSkills, s.reason("T"))
			s.change("A", client.AssigneePatch{Skills: client.Set([]string{"de"})})
			require.Equal(s, client.AllFull, s.reason("T"))
			s.close("filler")
			s.expect(held{"T": "A"})
			require.Equal(s, client.NotWaiting, s.reason("T"))
			s.ok(s.api.Release(s.Context(), s.id("T"), client.Change{}))
			require.Equal(s, client.CoolingOff, s.reason("T"))
			s.expect(held{"T": ""})
			_, err := s.api.Routing(s.Context(), s.id("unknown"))
			require.Equal(s, client.NotFound, client.CodeOf(err))
		},
		"the reason and the total count members beyond the hundred listed": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.submitAll("T")
			s.many(100, func(i int) (client.Result, error) {
				return s.api.CreateAssignee(s.Context(), client.NewAssignee{ID: s.id(fmt.Sprint("A", i)), Status: client.Away, Queues: s.ids("q")})
			})
			s.member("Z", 0, available)
			routing := rig.Must(s.api.Routing(s.Context(), s.id("T")))
			require.Equal(s, client.TooHeavy, routing.Reason)
			require.Len(s, routing.Candidates, 100)
			require.Equal(s, 101, routing.CandidatesTotal)
		},
	})
}

// many sends n commands, enough at a time to share commits.
func (s *scene) many(n int, send func(i int) (client.Result, error)) {
	s.Helper()
	var senders errgroup.Group
	senders.SetLimit(64)
	for i := range n {
		senders.Go(func() error {
			_, err := send(i)
			return err
		})
	}
	require.NoError(s, senders.Wait())
}

func TestAnUnroutableBacklogHoldsNothingUp(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	s := newScene(t, d.Node)
	require.NoError(t, d.PauseReplicator(t.Context()))
	s.queue("q", client.NewQueue{})
	s.member("A", 2, available)
	s.many(5000, func(int) (client.Result, error) {
		return d.CreateTicket(t.Context(), client.NewTicket{QueueID: s.id("q"), Skills: []string{"nobody's"}})
	})
	s.submitAll("T")
	require.Equal(t, s.id("A"), s.first("T", client.EventTicketAssigned).Assignee.ID)
	rig.Await(t, "the gauge of waiting tickets", func() bool { return d.Sample(t, "allot_router_waiting_tickets") == 5000 })
}
