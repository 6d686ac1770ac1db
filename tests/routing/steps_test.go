package routing

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
)

func spanish(level int) map[string]int { return map[string]int{"es": level} }

func TestSteps(t *testing.T) {
	play(t, map[string]func(*scene){
		"a level is a skill, and a skill is level 1": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 1, client.NewAssignee{SkillLevels: spanish(4)})
			require.Empty(s, s.assignee("A").Skills)
			s.submit("T1", client.NewTicket{Skills: []string{"es"}})
			s.expect(held{"T1": "A"})
			s.member("B", 4, client.NewAssignee{Skills: []string{"es"}})
			s.submit("T2", client.NewTicket{Steps: []client.Step{{SkillLevels: spanish(2)}}})
			s.submit("T3", client.NewTicket{Steps: []client.Step{{SkillLevels: spanish(1)}}})
			s.expect(held{"T2": "", "T3": "B"})
			s.change("B", client.AssigneePatch{SkillLevels: client.Set(spanish(2))})
			s.expect(held{"T2": "B"})
		},
		"they apply in turn from queued_at, and then none does": func(s *scene) {
			s.queue("q", client.NewQueue{Steps: []client.Step{{Seconds: 1, Assignees: s.ids("named")}, {Seconds: 1, SkillLevels: spanish(4)}}})
			s.member("anyone", 4, available)
			queued := *s.submit("T", client.NewTicket{CreatedAt: in(-time.Hour)}).QueuedAt
			given := s.first("T", client.EventTicketAssigned)
			s.notBefore(queued.Add(2*time.Second), given)
			require.Equal(s, &client.Decision{Strategy: client.LeastLoaded}, given.Decision)
			require.Len(s, s.history(s.id("T")), 2, "a change of step is no event")
		},
		"a step keeps the ticket for those whom it prefers": func(s *scene) {
			s.queue("q", client.NewQueue{OfferTimeoutSeconds: long})
			s.member("anyone", 4, client.NewAssignee{SkillLevels: spanish(3)})
			queued := *s.submit("T", client.NewTicket{Steps: []client.Step{{Seconds: 1, Assignees: s.ids("named")}, {Seconds: long, SkillLevels: spanish(4)}}}).QueuedAt
			s.reach(queued.Add(time.Second))
			s.waits("T", client.Preferring)
			s.blocked("T", "anyone", "not_preferred")
			require.Equal(s, 2, s.routing("T").Step)
			require.Empty(s, s.next("anyone", ""))
			s.member("expert", 4, client.NewAssignee{SkillLevels: spanish(4)})
			offer := s.first("T", client.EventTicketOffered)
			require.Equal(s, s.id("expert"), offer.Assignee.ID)
			require.Equal(s, &client.Decision{Strategy: client.LeastLoaded, Step: 2}, offer.Decision)
			s.ok(s.api.Decline(s.Context(), s.id("T"), s.answer("expert")))
			require.Equal(s, 2, s.routing("T").Step, "the wait runs on through offers")
		},
		"naming someone waives neither membership nor skills": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("outsider", 4, client.NewAssignee{Queues: []string{}, Skills: []string{"de"}})
			s.member("unskilled", 4, available)
			s.submit("T", client.NewTicket{Skills: []string{"de"}, Steps: []client.Step{{Assignees: s.ids("outsider", "unskilled")}}})
			s.waits("T", client.MissingSkills)
			s.blocked("T", "outsider", "not_member")
			s.change("outsider", client.AssigneePatch{Queues: client.Set(s.ids("q"))})
			s.expect(held{"T": "outsider"})
		},
		"a ticket's own steps replace its queue's, and either may change": func(s *scene) {
			nobody := []client.Step{{Assignees: s.ids("nobody")}}
			s.queue("q", client.NewQueue{Steps: nobody})
			s.member("A", 4, available)
			require.Empty(s, s.submit("plain", client.NewTicket{}).Steps)
			s.submit("own", client.NewTicket{Steps: []client.Step{{Assignees: s.ids("A")}}})
			s.submit("stuck", client.NewTicket{Steps: nobody})
			s.expect(held{"plain": "", "own": "A", "stuck": ""})
			s.changeQueue("q", client.QueuePatch{Steps: client.Null[[]client.Step]()})
			s.expect(held{"plain": "A", "stuck": ""})
			s.changeTicket("stuck", client.TicketPatch{Steps: client.Null[[]client.Step]()})
			s.expect(held{"stuck": "A"})
		},
		"a last step with queues widens, where overflow would move": func(s *scene) {
			s.queue("tier-2", client.NewQueue{})
			s.queue("q", client.NewQueue{Steps: []client.Step{{Seconds: 1}, {Queues: s.ids("tier-2")}}})
			s.member("own", 1, away)
			s.member("other", 1, client.NewAssignee{Status: client.Away, Queues: []string{"tier-2"}})
			s.submitAll("T1")
			s.reach(s.submit("T2", client.NewTicket{}).QueuedAt.Add(time.Second))
			s.waits("T1", client.NoneAvailable)
			require.Equal(s, 2, s.routing("T1").CandidatesTotal)
			s.status("own", client.Available)
			s.expect(held{"T1": "own", "T2": ""})
			s.status("other", client.Available)
			s.expect(held{"T2": "other"})
			require.Equal(s, s.id("q"), s.ticket("T2").QueueID)
		},
		"the other queue's members wait for their step": func(s *scene) {
			s.queue("tier-2", client.NewQueue{})
			s.queue("q", client.NewQueue{Steps: []client.Step{{Seconds: 1}, {Queues: s.ids("tier-2")}}})
			s.member("other", 1, client.NewAssignee{Queues: []string{"tier-2"}})
			queued := *s.submit("T", client.NewTicket{}).QueuedAt
			s.notBefore(queued.Add(time.Second), s.first("T", client.EventTicketAssigned))
		},
		"a step's queue must exist, but may be deleted later": func(s *scene) {
			steps := []client.Step{{Queues: s.ids("spare")}}
			s.refused(client.NotFound)(s.api.CreateQueue(s.Context(), client.NewQueue{Steps: steps}))
			s.refused(client.NotFound)(s.api.CreateTicket(s.Context(), client.NewTicket{Steps: steps}))
			s.queue("spare", client.NewQueue{})
			s.queue("q", client.NewQueue{Steps: steps})
			s.submitAll("T")
			s.ok(s.deleteQueue("spare"))
			s.waits("T", client.NoMembers)
			s.member("A", 1, available)
			s.expect(held{"T": "A"})
		},
	})
}
