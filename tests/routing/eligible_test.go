package routing

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

var german = []string{"de"}

// lapses are the ways in which A, a German-speaking member of q, stops being eligible, by the blocker that each makes.
var lapses = map[string]func(*scene){
	"not_member":     func(s *scene) { s.change("A", client.AssigneePatch{Queues: client.Null[[]string]()}) },
	"missing_skills": func(s *scene) { s.change("A", client.AssigneePatch{Skills: client.Null[[]string]()}) },
	"away":           func(s *scene) { s.status("A", client.Away) },
	"off_shift": func(s *scene) {
		s.change("A", client.AssigneePatch{ScheduleID: client.Set(s.schedule("never", client.NewSchedule{}))})
	},
	"absent": func(s *scene) {
		s.change("A", timeout(1))
		s.await("A", 0, client.EventAssigneeAbsent)
	},
}

func (s *scene) ifEligible(name string) client.Holder {
	return client.Holder{AssigneeID: s.id(name), IfRoom: true, IfEligible: true}
}

func TestIfEligible(t *testing.T) {
	stories := map[string]func(*scene){
		"it ranks between assignee_removed and at_capacity": func(s *scene) {
			s.queue("q", pull)
			s.member("A", 0, away)
			s.submitAll("T")
			assign := func() (client.Result, error) {
				return s.api.Assign(s.Context(), s.id("T"), client.Give{Holder: s.ifEligible("A")})
			}
			s.refused(client.NotEligible)(assign())
			s.status("A", client.Available)
			s.refused(client.AtCapacity)(assign())
			s.ok(s.api.RemoveAssignee(s.Context(), s.id("A"), client.Note{}))
			s.refused(client.AssigneeRemoved)(assign())
		},
		"it asks no membership without a queue, and no preference": func(s *scene) {
			s.queue("q", client.NewQueue{Steps: []client.Step{{Assignees: s.ids("nobody")}}})
			s.member("A", 2, client.NewAssignee{SkillLevels: map[string]int{"de": 1}})
			s.ok(s.api.CreateTicket(s.Context(), client.NewTicket{Holder: s.ifEligible("A"), Skills: german}))
			s.ok(s.api.CreateTicket(s.Context(), client.NewTicket{Holder: s.ifEligible("A"), QueueID: s.id("q")}))
		},
	}
	for blocker, lapse := range lapses {
		stories[blocker] = func(s *scene) {
			ctx, toA := s.Context(), s.ifEligible("A")
			s.queue("q", pull)
			s.member("A", 4, client.NewAssignee{Skills: german})
			s.member("B", 4, available)
			s.submit("open", client.NewTicket{Skills: german})
			s.submit("held", client.NewTicket{Skills: german, Holder: client.IfRoom("B")})
			lapse(s)
			refused := func(result client.Result, err error) {
				s.Helper()
				problem := s.refused(client.NotEligible)(result, err)
				require.Equal(s, 409, problem.HTTPStatus)
				require.Equal(s, []string{blocker}, problem.BlockedBy)
				require.Equal(s, s.assignee("A"), *problem.Assignee)
			}
			for range 2 {
				refused(s.api.CreateTicket(ctx, client.NewTicket{ID: s.id("new"), QueueID: s.id("q"), Skills: german, Holder: toA}, client.IdempotencyKey(s.id("k"))))
			}
			require.Empty(s, s.history(s.id("new")))
			refused(s.api.Assign(ctx, s.id("open"), client.Give{Holder: toA}))
			refused(s.api.Offer(ctx, s.id("open"), client.Offer{Holder: toA}))
			refused(s.api.Transfer(ctx, s.id("held"), client.Give{Holder: toA}))
			s.ok(s.api.Assign(ctx, s.id("open"), client.Give{Holder: client.IfRoom(s.id("A"))}))
		}
	}
	play(t, stories)
}

func TestWhereAReturningTicketGoes(t *testing.T) {
	stories := map[string]func(*scene){}
	// Each runs twice: with a reopen that asks if_eligible, and with a snooze.
	add := func(name, want string, meanwhile func(*scene)) {
		begin := func(s *scene) {
			s.queue("q", pull)
			s.member("A", 1, client.NewAssignee{Skills: german})
			s.submit("T", client.NewTicket{Skills: german, Holder: client.IfRoom("A")})
			meanwhile(s)
		}
		stories["reopen, "+name] = func(s *scene) {
			begin(s)
			s.close("T")
			require.Equal(s, s.id(want), s.ok(s.api.Reopen(s.Context(), s.id("T"), client.Reopen{IfEligible: true})).Ticket.AssigneeID)
		}
		stories["snooze, "+name] = func(s *scene) {
			begin(s)
			until := in(time.Second)
			require.Equal(s, &until, s.ok(s.api.Park(s.Context(), s.id("T"), client.Change{Until: until})).Ticket.ParkedUntil)
			reopened := s.first("T", client.EventTicketReopened)
			s.notBefore(until, reopened)
			require.Nil(s, reopened.Ticket.ParkedUntil)
			require.Equal(s, s.id(want), s.ticket("T").AssigneeID)
		}
	}
	release := func(s *scene) { s.ok(s.api.Release(s.Context(), s.id("T"), client.Change{})) }
	for blocker, lapse := range lapses {
		add(blocker, "", lapse)
	}
	add("still eligible", "A", func(*scene) {})
	add("released", "", release)
	add("released in bulk", "", func(s *scene) { s.ok(s.api.ReleaseHeld(s.Context(), s.id("A"), client.OfQueue{})) })
	add("released as idle", "", func(s *scene) {
		s.changeQueue("q", client.QueuePatch{IdleReleaseSeconds: client.Set(1)})
		s.first("T", client.EventTicketReleased)
	})
	add("released when away", "A", func(s *scene) {
		s.changeQueue("q", client.QueuePatch{ReleaseWhenAway: client.Set(client.ReleaseAll)})
		s.status("A", client.Away)
		s.first("T", client.EventTicketReleased)
		s.status("A", client.Available)
	})
	add("released and taken again", "A", func(s *scene) {
		release(s)
		s.ok(s.api.Assign(s.Context(), s.id("T"), client.Give{Holder: client.IfRoom(s.id("A"))}))
	})

	stories["a plain reopen asks only for duty and room"] = func(s *scene) {
		s.queue("q", pull)
		s.member("A", 1, client.NewAssignee{Queues: []string{}})
		s.submit("T", client.NewTicket{Skills: german, Holder: client.IfRoom("A")})
		release(s)
		s.close("T")
		require.Equal(s, s.id("A"), s.ok(s.api.Reopen(s.Context(), s.id("T"), client.Reopen{})).Ticket.AssigneeID)
	}
	stories["a ticket that leaves its snooze early forgets it"] = func(s *scene) {
		s.queue("q", pull)
		s.submitAll("T")
		s.ok(s.api.Park(s.Context(), s.id("T"), client.Change{Until: in(time.Hour)}))
		require.Nil(s, s.ok(s.api.Reopen(s.Context(), s.id("T"), client.Reopen{})).Ticket.ParkedUntil)
		s.ok(s.api.Park(s.Context(), s.id("T"), client.Change{Until: in(time.Hour)}))
		require.Nil(s, s.ok(s.api.Close(s.Context(), s.id("T"), client.Change{})).Ticket.ParkedUntil)
	}
	stories["a snooze outside any queue"] = func(s *scene) {
		s.member("A", 1, client.NewAssignee{Queues: []string{}})
		s.ok(s.api.CreateTicket(s.Context(), client.NewTicket{ID: s.id("T"), Holder: client.IfRoom(s.id("A"))}))
		parked := s.ok(s.api.Park(s.Context(), s.id("T"), client.Change{Until: in(0)}))
		require.Nil(s, s.await("A", parked.Sequence, client.EventTicketAssigned).Decision)
	}
	play(t, stories)
}

func TestEveryTimedRuleOutlivesItsNode(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	s := newScene(t, d.Node)
	d.AwaitRole(t, "router")
	free := d.WithholdLeases()
	rig.Await(t, "the router to stand down", func() bool { return d.Sample(t, `allot_lease_held{role="router"}`) == 0 })
	soon := in(time.Second)
	s.queue("q", client.NewQueue{Mode: client.Pull, IdleReleaseSeconds: 1})
	s.queue("abandoned", client.NewQueue{ReleaseWhenAway: client.ReleaseAll})
	s.member("A", 2, away)
	s.member("back", 1, client.NewAssignee{Status: client.Away, AwayUntil: soon})
	s.member("shift", 1, client.NewAssignee{ScheduleID: s.schedule("S", client.NewSchedule{})})
	s.changeSchedule("S", client.SchedulePatch{Hours: client.Set(always)})
	s.hand("A", "idle")
	s.submit("abandoned", client.NewTicket{QueueID: "abandoned", Holder: client.IfRoom("A")})
	s.ok(d.CreateTicket(t.Context(), client.NewTicket{ID: s.id("due"), DueAt: soon}))
	s.submitAll("snoozed")
	s.ok(d.Park(t.Context(), s.id("snoozed"), client.Change{Until: soon}))
	last := s.head()
	require.NoError(t, d.App.Stop())
	free()

	d.Node = d.AddNode()
	s = s.on(d.Node)
	s.reach(in(time.Second))
	var got []string
	for _, event := range rig.Must(d.Events(t.Context(), client.EventQuery{After: last})).Items {
		if event.Ticket == nil {
			got = append(got, s.name(event.Assignee.ID)+" "+string(event.Type))
		} else if name := s.name(event.Ticket.ID); name != event.Ticket.ID {
			got = append(got, name+" "+string(event.Type))
		}
	}
	require.ElementsMatch(t, []string{
		"back assignee.updated", "shift assignee.shift_started", "idle ticket.released", "abandoned ticket.released", "due ticket.overdue", "snoozed ticket.reopened",
	}, got)
	d.RequireSound()
}
