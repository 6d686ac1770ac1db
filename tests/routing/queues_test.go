package routing

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func (s *scene) deleteQueue(name string) (client.Result, error) {
	return s.api.DeleteQueue(s.Context(), s.id(name), client.Note{})
}

func (s *scene) overflowInto(from, to string) (client.Result, error) {
	return s.api.UpdateQueue(s.Context(), s.id(from), client.QueuePatch{OverflowQueueID: client.Set(s.id(to))})
}

// bothSources runs a check against the read model, once it has caught up, and against the owner.
func (s *scene) bothSources(check func(client.Freshness, client.Source)) {
	caughtUp := client.Freshness{MinSequence: rig.Must(s.api.Head(s.Context())), Wait: new(rig.Patience)}
	check(caughtUp, client.FromReadModel)
	check(client.Strong, client.FromOwner)
}

func TestQueues(t *testing.T) {
	inUse := func(use, stop func(*scene)) func(*scene) {
		return func(s *scene) {
			s.queue("q", client.NewQueue{})
			use(s)
			s.refused(client.InvalidState)(s.deleteQueue("q"))
			stop(s)
			s.ok(s.deleteQueue("q"))
		}
	}
	play(t, map[string]func(*scene){
		"create, change, delete and create again": func(s *scene) {
			created := s.ok(s.api.CreateQueue(s.Context(), client.NewQueue{ID: s.id("q"), Name: "Billing"}))
			require.Equal(s, http.StatusCreated, created.HTTPStatus)
			want := client.Queue{
				ID: s.id("q"), Name: new("Billing"), Strategy: client.LeastLoaded, Version: 1,
				Mode: client.Push, Steps: []client.Step{}, Targets: map[client.Priority]int{}, ReleaseWhenAway: client.ReleaseNone,
			}
			require.Equal(s, want, *created.Queue)
			s.refused(client.AlreadyExists)(s.api.CreateQueue(s.Context(), client.NewQueue{ID: s.id("q")}))

			want.Name, want.Strategy, want.Version = nil, client.RoundRobin, 2
			patch := client.QueuePatch{Name: client.Null[string](), Strategy: client.Set[client.Strategy]("ROUND_ROBIN")}
			require.Equal(s, want, *s.ok(s.api.UpdateQueue(s.Context(), s.id("q"), patch)).Queue)
			s.bothSources(func(fresh client.Freshness, _ client.Source) {
				require.Equal(s, want, rig.Must(s.api.Queue(s.Context(), s.id("q"), fresh)).Queue)
				require.Contains(s, rig.Must(s.api.Queues(s.Context(), client.Paging{}, fresh)).Items, want)
			})

			s.ok(s.deleteQueue("q"))
			s.refused(client.NotFound)(s.deleteQueue("q"))
			s.refused(client.NotFound)(s.api.CreateTicket(s.Context(), client.NewTicket{QueueID: s.id("q")}))
			s.refused(client.NotFound)(s.api.CreateAssignee(s.Context(), client.NewAssignee{Queues: s.ids("q")}))
			s.bothSources(func(fresh client.Freshness, _ client.Source) {
				_, err := s.api.Queue(s.Context(), s.id("q"), fresh)
				require.Equal(s, client.NotFound, client.CodeOf(err))
				require.NotContains(s, rig.Must(s.api.Queues(s.Context(), client.Paging{}, fresh)).Items, want)
			})

			s.queue("q", client.NewQueue{})
			s.member("A", 1, available)
			s.submitAll("T")
			s.expect(held{"T": "A"})
		},
		"in use by a member": inUse(func(s *scene) { s.member("A", 1, away) }, func(s *scene) {
			s.ok(s.api.RemoveAssignee(s.Context(), s.id("A"), client.Note{}))
		}),
		"in use by a parked ticket": inUse(func(s *scene) {
			s.submitAll("T")
			s.ok(s.api.Park(s.Context(), s.id("T"), client.Change{}))
		}, func(s *scene) { s.close("T") }),
		"in use by another queue": inUse(func(s *scene) { s.queue("r", client.NewQueue{OverflowQueueID: "q"}) }, func(s *scene) {
			s.ok(s.deleteQueue("r"))
		}),
		"a ticket reopens without its deleted queue": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.submitAll("T")
			s.close("T")
			s.ok(s.deleteQueue("q"))
			s.ok(s.api.Reopen(s.Context(), s.id("T"), client.Reopen{}))
			require.Equal(s, client.NoQueue, s.reason("T"))
		},
		"cycles are refused": func(s *scene) {
			s.queue("c", client.NewQueue{})
			s.queue("b", client.NewQueue{OverflowQueueID: "c"})
			s.queue("a", client.NewQueue{OverflowQueueID: "b"})
			s.refused(client.InvalidState)(s.overflowInto("c", "a"))
			s.refused(client.InvalidState)(s.overflowInto("c", "c"))
			s.refused(client.InvalidState)(s.api.CreateQueue(s.Context(), client.NewQueue{ID: s.id("d"), OverflowQueueID: s.id("d")}))
			s.refused(client.NotFound)(s.overflowInto("c", "unknown"))
		},
		"counts and filters agree between the sources": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.queue("r", client.NewQueue{})
			s.member("A", 1, available)
			s.member("B", 1, client.NewAssignee{Status: client.Away, Queues: []string{"q", "r"}})
			s.member("left", 0, available)
			s.change("left", client.AssigneePatch{Queues: client.Set(s.ids("r"))})
			s.submit("held", client.NewTicket{CreatedAt: time.Now().Add(-5 * time.Hour)})
			s.first("held", client.EventTicketAssigned)
			s.submit("old", client.NewTicket{CreatedAt: time.Now().Add(-time.Hour)})
			s.submitAll("new", "closed", "moved")
			s.close("closed")
			s.ok(s.api.UpdateTicket(s.Context(), s.id("moved"), client.TicketPatch{QueueID: client.Set(s.id("r"))}))

			s.bothSources(func(fresh client.Freshness, source client.Source) {
				view := rig.Must(s.api.Queue(s.Context(), s.id("q"), fresh))
				require.Equal(s, source, view.Projection.Source)
				require.Equal(s, 2, view.Queue.Waiting)
				require.InDelta(s, time.Hour.Seconds(), *view.Queue.OldestWaitingSeconds, 120)
				for filter, want := range map[client.TicketFilter][]string{
					{QueueID: s.id("q")}:                        {"closed", "held", "new", "old"},
					{QueueID: s.id("q"), Status: client.Open}:   {"new", "old"},
					{QueueID: s.id("q"), AssigneeID: s.id("A")}: {"held"},
					{QueueID: s.id("r"), AssigneeID: s.id("A")}: nil,
					{QueueID: s.id("r")}:                        {"moved"},
				} {
					page := rig.Must(s.api.Tickets(s.Context(), filter, client.Paging{}, fresh))
					var got []string
					for _, ticket := range page.Items {
						got = append(got, s.name(ticket.ID))
					}
					require.Equal(s, want, got, "%+v from %s", filter, source)
					require.Equal(s, source, page.Projection.Source, "%+v", filter)
				}
				for filter, want := range map[client.AssigneeFilter][]string{
					{QueueID: s.id("q")}:                      {"A", "B"},
					{QueueID: s.id("q"), Status: client.Away}: {"B"},
					{QueueID: s.id("r")}:                      {"B", "left"},
				} {
					page := rig.Must(s.api.Assignees(s.Context(), filter, client.Paging{}, fresh))
					var got []string
					for _, assignee := range page.Items {
						got = append(got, s.name(assignee.ID))
					}
					require.Equal(s, want, got, "%+v from %s", filter, source)
					require.Equal(s, source, page.Projection.Source, "%+v", filter)
				}
			})
		},
	})
}
