package routing

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestExplanations(t *testing.T) {
	play(t, map[string]func(*scene){
		"the reason is that of whoever comes nearest": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.queue("front", client.NewQueue{})
			s.member("owner", 9, client.NewAssignee{Queues: []string{"front"}, Skills: german})
			s.submit("T", client.NewTicket{QueueID: "front", Holder: client.IfRoom("owner")})
			review := s.ok(s.escalate(long)).Ticket.Escalation.ReviewTicketID
			s.ok(s.api.UpdateTicket(s.Context(), review, client.TicketPatch{
				Skills: client.Set(german), Steps: client.Set([]client.Step{{Assignees: s.ids("full", "resting")}}),
			}))
			join := func(name string) { s.change(name, client.AssigneePatch{Queues: client.Set(s.ids("q"))}) }
			outside := client.NewAssignee{Queues: []string{}, Skills: german}
			s.member("full", 1, outside)
			s.hand("full", "filler")
			s.member("resting", 1, outside)
			s.change("resting", client.AssigneePatch{WrapUpUntil: client.Set(in(time.Hour))})
			s.member("away", 1, client.NewAssignee{Queues: []string{}, Status: client.Away})
			s.member("unskilled", 1, client.NewAssignee{Queues: []string{}})
			s.member("small", 0, outside)
			s.member("unnamed", 1, outside)

			var bestFirst []string
			for _, step := range []struct {
				name string
				want client.WaitReason
			}{
				{"away", client.NoneAvailable},
				{"unskilled", client.MissingSkills},
				{"owner", client.OwnTicket},
				{"small", client.TooHeavy},
				{"unnamed", client.Preferring},
				{"full", client.AllFull},
				{"resting", client.Resting},
			} {
				join(step.name)
				bestFirst = append([]string{step.name}, bestFirst...)
				routing := rig.Must(s.api.Routing(s.Context(), review))
				require.Equal(s, step.want, routing.Reason)
				require.Equal(s, bestFirst, s.candidates(routing))
				require.Equal(s, len(bestFirst), routing.CandidatesTotal)
			}
		},
		"blocked_by lists all that apply": func(s *scene) {
			s.queue("q", client.NewQueue{PaceSeconds: long, Steps: []client.Step{{Assignees: s.ids("nobody")}}})
			s.member("A", 2, client.NewAssignee{Queues: []string{}, Status: client.Away, PresenceTimeoutSeconds: 1, ScheduleID: s.schedule("never", client.NewSchedule{})})
			s.submit("T", client.NewTicket{Holder: client.IfRoom("A"), Channel: "chat", Weight: 2, Skills: german})
			s.ok(s.api.Release(s.Context(), s.id("T"), client.Change{}))
			s.change("A", client.AssigneePatch{Capacity: client.Set(1), ChannelLimits: client.Set(map[string]int{"chat": 0}), WrapUpUntil: client.Set(in(time.Hour))})
			s.await("A", 0, client.EventAssigneeAbsent)
			s.blocked("T", "A", "not_member", "away", "absent", "off_shift", "missing_skills", "too_heavy", "not_preferred",
				"full", "channel_full", "wrapping_up", "paced", "cooling_off")
			_, err := s.api.RoutingFor(s.Context(), s.id("T"), s.id("unknown"))
			require.Equal(s, client.NotFound, client.CodeOf(err))
		},
		"those who could have it come in the strategy's order": func(s *scene) {
			s.queue("q", pull)
			for _, name := range []string{"A", "B", "C"} {
				s.member(name, 4, available)
			}
			s.hand("A", "A1", "A2")
			s.hand("B", "B1")
			s.submitAll("T")
			require.Equal(s, []string{"C", "B", "A"}, s.candidates(s.routing("T")))
			s.changeQueue("q", client.QueuePatch{Strategy: client.Set(client.RoundRobin)})
			require.Equal(s, []string{"C", "A", "B"}, s.candidates(s.routing("T")))
		},
		"position counts the waiting tickets of its own queue": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.queue("other", client.NewQueue{})
			s.submit("elsewhere", client.NewTicket{QueueID: "other"})
			s.submitAll("parked", "T")
			s.ok(s.api.Park(s.Context(), s.id("parked"), client.Change{}))
			require.Equal(s, 1, s.routing("T").Position)
			s.submit("urgent", client.NewTicket{Priority: client.Urgent, Skills: german})
			require.Equal(s, 2, s.routing("T").Position)

			for name, want := range map[string][2]string{"T": {`"no_members"`, "2"}, "parked": {`"not_waiting"`, "null"}} {
				got := s.send(http.StatusOK, "GET "+client.TicketPath(s.id(name))+"/routing", "")
				delete(got, "projection")
				require.Equal(s, map[string]string{
					"reason": want[0], "position": want[1], "step": "null", "candidates": "[]", "candidates_total": "0", "unknown_skills": "[]",
				}, got)
			}
		},
		"only the router's choices have a decision": func(s *scene) {
			s.queue("q", client.NewQueue{Strategy: client.RoundRobin, Steps: []client.Step{{Seconds: long}}})
			s.member("A", 2, available)
			s.hand("A", "by hand")
			s.submitAll("T")
			require.Equal(s, &client.Decision{Strategy: client.RoundRobin, Step: 1}, s.first("T", client.EventTicketAssigned).Decision)
			require.Nil(s, s.first("T", client.EventTicketCreated).Decision)
			require.Nil(s, s.first("by hand", client.EventTicketAssigned).Decision)
		},
	})
}

func (s *scene) candidates(routing client.Routing) (names []string) {
	for _, candidate := range routing.Candidates {
		names = append(names, s.name(candidate.AssigneeID))
	}
	return names
}
