package routing

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// These need no setting: the first release got each of them wrong.
func TestResultsThatNeedNoSetting(t *testing.T) {
	play(t, map[string]func(*scene){
		"nobody reviews their own ticket": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 4, available)
			s.hand("A", "T")
			review := s.ok(s.escalate(long)).Ticket.Escalation.ReviewTicketID
			s.quiet()
			routing := rig.Must(s.api.Routing(s.Context(), review))
			require.Equal(s, client.OwnTicket, routing.Reason)
			require.Equal(s, []client.Candidate{{AssigneeID: s.id("A"), BlockedBy: []string{"own_ticket"}}}, routing.Candidates)
			require.Empty(s, s.next("A", ""))
			s.member("B", 4, available)
			require.Equal(s, review, s.await("B", 0, client.EventTicketAssigned).Ticket.ID)

			s.Log("nor a review of its review")
			second := s.ok(s.api.Escalate(s.Context(), review, client.Escalate{QueueID: s.id("q")})).Ticket.Escalation.ReviewTicketID
			s.quiet()
			require.Equal(s, client.OwnTicket, rig.Must(s.api.Routing(s.Context(), second)).Reason)
		},
		"a ticket is theirs while parked, and not once transferred": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 4, available)
			s.member("B", 4, away)
			s.hand("A", "T")
			review := s.ok(s.escalate(long)).Ticket.Escalation.ReviewTicketID
			s.ok(s.api.Park(s.Context(), s.id("T"), client.Change{}))
			s.quiet()
			require.Equal(s, client.OwnTicket, rig.Must(s.api.Routing(s.Context(), review)).Reason)
			s.ok(s.api.Reopen(s.Context(), s.id("T"), client.Reopen{}))
			moved := s.ok(s.api.Transfer(s.Context(), s.id("T"), client.Give{Holder: client.IfRoom(s.id("B"))}))
			require.Equal(s, review, s.await("A", moved.Sequence, client.EventTicketAssigned).Ticket.ID)
		},
		"a reopen costs no turn":                   returnIsNoTurn(client.RoundRobin, false),
		"a snooze costs no turn":                   returnIsNoTurn(client.RoundRobin, true),
		"a return costs no turn in a rotation too": returnIsNoTurn(client.Rotation, false),
		"digits in a tie compare as numbers": func(s *scene) {
			s.queue("q", client.NewQueue{})
			created := in(-time.Hour)
			for _, name := range []string{"10", "9", "x-100", "x-20"} {
				s.submit(name, client.NewTicket{CreatedAt: created})
			}
			require.Equal(s, []string{"9", "10", "x-20", "x-100"}, s.listed(true))
			require.Equal(s, []string{"10", "9", "x-100", "x-20"}, s.listed(false))
			s.member("A", 1, available)
			s.expect(held{"9": "A", "10": ""})
		},
		"a ticket that fits nobody is too heavy": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 2, available)
			s.submit("T", client.NewTicket{Weight: 3})
			s.waits("T", client.TooHeavy)
			s.blocked("T", "A", "too_heavy", "full")
			s.member("B", 3, away)
			s.hand("B", "light")
			s.status("B", client.Available)
			s.waits("T", client.AllFull)
		},
		"a skill that is nearly right is named": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 1, client.NewAssignee{Skills: []string{"Spanish", "vat"}, SkillLevels: map[string]int{"franc\u0327ais": 2}})
			s.submit("T", client.NewTicket{Skills: []string{"spanish", "vat", "fran\u00e7ais", "cobol"}})
			s.waits("T", client.MissingSkills)
			require.Equal(s, []client.UnknownSkill{
				{Skill: "spanish", DidYouMean: "Spanish"}, {Skill: "fran\u00e7ais", DidYouMean: "franc\u0327ais"}, {Skill: "cobol"},
			}, s.routing("T").UnknownSkills)
		},
	})
}

func returnIsNoTurn(strategy client.Strategy, snoozed bool) func(*scene) {
	return func(s *scene) {
		s.queue("q", client.NewQueue{Strategy: strategy})
		s.member("A", 4, available)
		s.member("B", 4, available)
		s.submitAll("T1", "T2")
		s.expect(held{"T1": "A", "T2": "B"})
		before := s.head()
		if snoozed {
			s.ok(s.api.Park(s.Context(), s.id("T1"), client.Change{Until: in(0)}))
		} else {
			s.ok(s.api.Park(s.Context(), s.id("T1"), client.Change{}))
			s.ok(s.api.Reopen(s.Context(), s.id("T1"), client.Reopen{}))
		}
		s.await("A", before, client.EventTicketAssigned)
		s.submitAll("T3")
		s.expect(held{"T1": "A", "T3": "A"})
	}
}

// listed names the open tickets of q, read two to a page.
func (s *scene) listed(inRoutingOrder bool) (names []string) {
	filter := client.TicketFilter{Status: client.Open, QueueID: s.id("q"), InRoutingOrder: inRoutingOrder}
	for page, err := range client.Pages(func(paging client.Paging) (client.Page[client.Ticket], error) {
		paging.Limit = 2
		return s.api.Tickets(s.Context(), filter, paging, client.Strong)
	}) {
		require.NoError(s, err)
		for _, ticket := range page.Items {
			names = append(names, s.name(ticket.ID))
		}
	}
	return names
}

func TestSharingOut(t *testing.T) {
	play(t, map[string]func(*scene){
		"a pace shares a backlog among those who arrive apart": func(s *scene) {
			s.queue("q", client.NewQueue{PaceSeconds: long})
			for i := range 18 {
				s.submitAll(fmt.Sprint("T", i+1))
			}
			people := []string{"A", "B", "C"}
			for _, name := range people {
				s.member(name, 18, available)
				s.quiet()
			}
			s.expect(held{"T1": "A", "T2": "B", "T3": "C"})
			s.waits("T4", client.Resting)
			s.blocked("T4", "A", "paced")
			require.Empty(s, s.next("A", ""))

			s.changeQueue("q", client.QueuePatch{PaceSeconds: client.Set(1)})
			rig.Await(s, "three tickets each", func() bool { return min(s.load("A"), s.load("B"), s.load("C")) >= 3 })
			for _, name := range people {
				given := s.events(name, 0, client.EventTicketAssigned)
				for i := range given[1:] {
					s.notBefore(given[i].RecordedAt.Add(time.Second), given[i+1])
				}
			}
		},
		"a pace starts by hand too, and binds only the routing of its own queue": func(s *scene) {
			s.queue("q", client.NewQueue{PaceSeconds: long})
			s.queue("other", client.NewQueue{})
			s.member("A", 4, client.NewAssignee{Queues: []string{"q", "other"}})
			s.hand("A", "T1", "T2")
			s.submitAll("T3")
			s.submit("elsewhere", client.NewTicket{QueueID: "other"})
			s.expect(held{"T3": "", "elsewhere": "A"})
			s.changeQueue("q", client.QueuePatch{PaceSeconds: client.Null[int]()})
			s.expect(held{"T3": "A"})
		},
		"a rotation counts only its own queue's turns": func(s *scene) {
			s.queue("q", client.NewQueue{Strategy: client.Rotation})
			s.queue("busy", client.NewQueue{})
			s.member("A", 20, client.NewAssignee{Queues: []string{"q", "busy"}})
			s.member("B", 20, available)
			for i, want := range []string{"A", "B", "A", "B"} {
				busy, quiet := fmt.Sprint("busy", i), fmt.Sprint("quiet", i)
				s.submit(busy, client.NewTicket{QueueID: "busy"})
				s.submitAll(quiet)
				s.expect(held{busy: "A", quiet: want})
			}
			require.Equal(s, &client.Decision{Strategy: client.Rotation}, s.first("quiet0", client.EventTicketAssigned).Decision)
		},
		"a rotation goes round a backlog, and counts a turn by hand": func(s *scene) {
			s.queue("q", client.NewQueue{Strategy: client.Rotation, Mode: client.Pull})
			for _, name := range []string{"A", "B", "C"} {
				s.member(name, 20, available)
			}
			s.hand("A", "by hand")
			s.submitAll("T1", "T2", "T3", "T4")
			s.changeQueue("q", client.QueuePatch{Mode: client.Set(client.Push)})
			s.expect(held{"T1": "B", "T2": "C", "T3": "A", "T4": "B"})
		},
	})
}

func TestHeldRoom(t *testing.T) {
	// holding returns once room may be held for the ticket "heavy".
	holding := func(s *scene, weight int) {
		s.changeQueue("q", client.QueuePatch{HoldRoomAfterSeconds: client.Set(1)})
		s.reach(s.submit("heavy", client.NewTicket{Weight: weight}).QueuedAt.Add(time.Second))
	}
	play(t, map[string]func(*scene){
		"a heavy ticket gets in": func(s *scene) {
			s.queue("q", client.NewQueue{HoldRoomAfterSeconds: long})
			s.member("A", 2, available)
			s.hand("A", "L1", "L2")
			heavy := s.submit("heavy", client.NewTicket{Weight: 2})
			s.submitAll("L3", "L4")
			s.close("L1")
			s.expect(held{"heavy": "", "L3": "A"})

			s.changeQueue("q", client.QueuePatch{HoldRoomAfterSeconds: client.Set(1)})
			s.reach(heavy.QueuedAt.Add(time.Second))
			s.close("L2")
			s.waits("L4", client.AllFull)
			s.blocked("L4", "A", "room_held")
			require.Empty(s, s.next("A", ""))
			s.close("L3")
			s.expect(held{"heavy": "A", "L4": ""})
		},
		"one that fits nobody holds none": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 2, available)
			holding(s, 3)
			s.submitAll("light")
			s.expect(held{"heavy": "", "light": "A"})
		},
		"only the member with the least to shed keeps room, in every queue": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.queue("other", client.NewQueue{})
			for name, tickets := range map[string][]string{"A": {"A1", "A2"}, "B": {"B1"}, "C": {"C1"}} {
				s.member(name, 3, client.NewAssignee{Queues: []string{"q", "other"}})
				s.hand(name, tickets...)
			}
			holding(s, 3)
			for i := range 4 {
				s.submit(fmt.Sprint("L", i), client.NewTicket{QueueID: "other"})
			}
			s.expect(held{"L3": ""})
			require.Equal(s, []int{3, 1, 3}, []int{s.load("A"), s.load("B"), s.load("C")})
		},
		"what comes before it still passes, and the room is freed when it leaves": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 3, available)
			s.hand("A", "first")
			holding(s, 3)
			s.submitAll("later")
			s.submit("urgent", client.NewTicket{Priority: client.Urgent})
			s.expect(held{"later": "", "urgent": "A"})
			s.close("heavy")
			s.expect(held{"later": "A"})
		},
	})
}
