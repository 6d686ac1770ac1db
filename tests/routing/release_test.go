package routing

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
)

func TestReleaseWhenAway(t *testing.T) {
	leaving := func(leave func(*scene)) func(*scene) {
		return func(s *scene) {
			s.queue("q", client.NewQueue{ReleaseWhenAway: client.ReleaseAll})
			s.member("A", 2, available)
			old := s.submit("assigned", client.NewTicket{Holder: client.IfRoom("A"), CreatedAt: in(-time.Hour)})
			s.changeQueue("q", client.QueuePatch{OfferTimeoutSeconds: client.Set(long)})
			s.submitAll("offered", "newer")
			s.expect(held{"offered": "A", "newer": ""})
			leave(s)
			require.Equal(s, old.CreatedAt, s.first("assigned", client.EventTicketReleased).Ticket.CreatedAt)
			s.first("offered", client.EventTicketReleased)
			s.member("B", 2, available)
			s.expect(held{"assigned": "B", "offered": "B", "newer": ""})
		}
	}
	play(t, map[string]func(*scene){
		"away":   leaving(func(s *scene) { s.status("A", client.Away) }),
		"silent": leaving(func(s *scene) { s.change("A", timeout(1)) }),
		"off shift": leaving(func(s *scene) {
			s.change("A", client.AssigneePatch{ScheduleID: client.Set(s.schedule("never", client.NewSchedule{}))})
		}),
		"each queue has its own rule and grace": func(s *scene) {
			s.queue("q", client.NewQueue{Mode: client.Pull, ReleaseWhenAway: client.ReleaseOffers, AwayGraceSeconds: 1})
			s.queue("none", pull)
			s.member("A", 4, available)
			s.hand("A", "assigned")
			s.submitAll("offered")
			s.submit("kept", client.NewTicket{QueueID: "none"})
			s.offer("offered", "A", long)
			s.offer("kept", "A", long)
			s.status("A", client.Away)
			s.notBefore(s.await("A", 0, client.EventAssigneeUpdated).RecordedAt.Add(time.Second), s.first("offered", client.EventTicketReleased))
			s.reach(time.Now())
			s.expect(held{"assigned": "A", "kept": "A"})
			s.changeQueue("q", client.QueuePatch{ReleaseWhenAway: client.Set(client.ReleaseAll)})
			s.first("assigned", client.EventTicketReleased)
		},
		"coming back within the grace keeps all": func(s *scene) {
			s.queue("q", client.NewQueue{ReleaseWhenAway: client.ReleaseAll, AwayGraceSeconds: long})
			s.member("A", 1, away)
			s.hand("A", "T")
			s.status("A", client.Available)
			s.changeQueue("q", client.QueuePatch{AwayGraceSeconds: client.Set(0)})
			s.reach(time.Now())
			require.Empty(s, s.history(s.id("T"), client.EventTicketReleased))
		},
		"they may have it again at once": func(s *scene) {
			s.queue("q", client.NewQueue{ReleaseWhenAway: client.ReleaseAll})
			s.member("A", 1, available)
			s.hand("A", "T")
			s.status("A", client.Away)
			s.first("T", client.EventTicketReleased)
			s.status("A", client.Available)
			s.expect(held{"T": "A"})
		},
	})
}

func TestIdleRelease(t *testing.T) {
	// restarted shows that a command puts the release off.
	restarted := func(command func(*scene) client.Result) func(*scene) {
		return func(s *scene) {
			s.queue("q", client.NewQueue{Mode: client.Pull, IdleReleaseSeconds: long})
			s.member("A", 1, available)
			s.hand("A", "T")
			s.reach(in(500 * time.Millisecond))
			last := command(s).Ticket.UpdatedAt
			s.changeQueue("q", client.QueuePatch{IdleReleaseSeconds: client.Set(1)})
			s.notBefore(last.Add(time.Second), s.first("T", client.EventTicketReleased))
			s.blocked("T", "A", "cooling_off")
		}
	}
	play(t, map[string]func(*scene){
		"a touch restarts the time": restarted(func(s *scene) client.Result {
			touched := s.ok(s.api.Touch(s.Context(), s.id("T"), client.Change{}))
			require.Equal(s, touched.Sequence, s.first("T", client.EventTicketTouched).Sequence)
			return touched
		}),
		"so does an edit": restarted(func(s *scene) client.Result {
			return s.ok(s.api.UpdateTicket(s.Context(), s.id("T"), client.TicketPatch{Subject: client.Set("Changed")}))
		}),
		"turning overdue doesn't": func(s *scene) {
			s.queue("q", client.NewQueue{Mode: client.Pull})
			s.member("A", 1, available)
			s.submit("T", client.NewTicket{Holder: client.IfRoom("A"), DueAt: in(2 * time.Second)})
			s.reach(s.first("T", client.EventTicketOverdue).Ticket.CreatedAt.Add(2 * time.Second))
			s.changeQueue("q", client.QueuePatch{IdleReleaseSeconds: client.Set(2)})
			s.reach(time.Now())
			require.Equal(s, client.Open, s.ticket("T").Status)
		},
		"only an assigned ticket is idle or touched": func(s *scene) {
			s.queue("q", client.NewQueue{Mode: client.Pull, IdleReleaseSeconds: 1})
			s.member("A", 1, available)
			s.submitAll("T")
			s.refused(client.InvalidState)(s.api.Touch(s.Context(), s.id("T"), client.Change{}))
			s.reach(s.offer("T", "A", long).UpdatedAt.Add(time.Second))
			s.refused(client.InvalidState)(s.api.Touch(s.Context(), s.id("T"), client.Change{}))
			accepted := s.ok(s.api.Accept(s.Context(), s.id("T"), s.answer("A"))).Ticket.UpdatedAt
			s.notBefore(accepted.Add(time.Second), s.first("T", client.EventTicketReleased))
		},
	})
}

func TestReleaseByCommand(t *testing.T) {
	play(t, map[string]func(*scene){
		"all that they hold, or one queue's": func(s *scene) {
			release := func(queue string) (client.Result, error) {
				return s.api.ReleaseHeld(s.Context(), s.id("A"), client.OfQueue{QueueID: s.id(queue)})
			}
			s.refused(client.NotFound)(release(""))
			s.queue("q", client.NewQueue{OfferTimeoutSeconds: long})
			s.queue("other", client.NewQueue{})
			s.member("A", 4, available)
			s.hand("A", "assigned")
			s.submitAll("offered")
			s.submit("elsewhere", client.NewTicket{QueueID: "other", Holder: client.IfRoom("A")})
			s.ok(s.api.CreateTicket(s.Context(), client.NewTicket{ID: s.id("loose"), Holder: client.IfRoom(s.id("A"))}))
			s.expect(held{"offered": "A"})
			s.refused(client.NotFound)(release("absent"))

			require.Equal(s, 2, s.ok(release("q")).Assignee.Load)
			s.expect(held{"assigned": "", "offered": "", "elsewhere": "A", "loose": "A"})
			emptied := s.ok(release("")).Assignee
			require.Zero(s, emptied.Load)
			require.Equal(s, client.Available, emptied.Status)
			require.Equal(s, emptied, s.ok(release("")).Assignee)
			require.Len(s, s.events("A", 0, client.EventTicketReleased), 4)
		},
		"to another queue, in one commit": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.queue("billing", client.NewQueue{})
			s.member("A", 1, available)
			s.submit("T", client.NewTicket{Holder: client.IfRoom("A"), Skills: []string{"de"}})
			s.member("colleague", 1, client.NewAssignee{Skills: []string{"de", "vat"}})
			s.member("clerk", 1, client.NewAssignee{Queues: []string{"billing"}, Skills: []string{"vat"}})
			s.refused(client.NotFound)(s.api.Release(s.Context(), s.id("T"), client.Change{QueueID: client.Set(s.id("absent"))}))
			s.expect(held{"T": "A"})

			before := s.ticket("T")
			moved := s.ok(s.api.Release(s.Context(), s.id("T"), client.Change{QueueID: client.Set(s.id("billing")), Skills: client.Set([]string{"vat"})})).Ticket
			require.Equal(s, before.Version+1, moved.Version)
			require.Equal(s, before.CreatedAt, moved.CreatedAt)
			s.expect(held{"T": "clerk"})
		},
	})
}
