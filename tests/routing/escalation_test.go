package routing

import (
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// escalated makes the ticket T, held by "agent", and returns the id of its review in the queue q.
func (s *scene) escalated(queue client.NewQueue, deadlineSeconds int) (review string) {
	s.Helper()
	s.queue("q", queue)
	s.queue("front", client.NewQueue{})
	s.member("agent", 1, client.NewAssignee{Queues: []string{"front"}})
	s.submit("T", client.NewTicket{QueueID: "front", Priority: client.High, Holder: client.IfRoom("agent")})
	answer := s.ok(s.escalate(deadlineSeconds))
	require.Equal(s, s.id("T"), answer.Ticket.ID)
	require.Equal(s, s.id("agent"), answer.Ticket.AssigneeID)
	require.Equal(s, client.AwaitingReviewer, answer.Ticket.Escalation.State)

	review = answer.Ticket.Escalation.ReviewTicketID
	created := s.history(review, client.EventTicketCreated)[0]
	require.Equal(s, answer.Sequence-1, created.Sequence)
	require.Equal(s, s.id("q"), created.Ticket.QueueID)
	require.Equal(s, client.High, created.Ticket.Priority)
	return review
}

func (s *scene) escalate(deadlineSeconds int) (client.Result, error) {
	return s.api.Escalate(s.Context(), s.id("T"), client.Escalate{QueueID: s.id("q"), DeadlineSeconds: deadlineSeconds})
}

// states requires the changes that T's escalation has been through.
func (s *scene) states(want ...client.EscalationState) {
	s.Helper()
	s.quiet()
	var got []client.EscalationState
	for _, event := range s.history(s.id("T"), client.EventTicketEscalationChanged) {
		got = append(got, event.Ticket.Escalation.State)
	}
	require.Equal(s, want, got)
}

func TestEscalation(t *testing.T) {
	play(t, map[string]func(*scene){
		"reviewed, and escalated again": func(s *scene) {
			review := s.escalated(client.NewQueue{}, 600)
			s.refused(client.InvalidState)(s.escalate(600))
			s.member("reviewer", 1, available)
			s.states(client.InReview)
			s.refused(client.InvalidState)(s.escalate(600))
			s.ok(s.api.Close(s.Context(), review, client.Change{}))
			s.states(client.InReview, client.Reviewed)
			require.NotEqual(s, review, s.ok(s.escalate(600)).Ticket.Escalation.ReviewTicketID)
		},
		"a review that is released awaits again": func(s *scene) {
			review := s.escalated(client.NewQueue{}, 600)
			s.member("reviewer", 1, available)
			s.quiet()
			s.ok(s.api.Release(s.Context(), review, client.Change{}))
			s.states(client.InReview, client.AwaitingReviewer)
		},
		"an offer is not yet a reviewer": func(s *scene) {
			review := s.escalated(client.NewQueue{OfferTimeoutSeconds: 600}, 600)
			s.member("reviewer", 1, available)
			s.states()
			s.ok(s.api.Accept(s.Context(), review, s.answer("reviewer")))
			s.states(client.InReview)
		},
		"overdue, then taken up, then dropped": func(s *scene) {
			review := s.escalated(client.NewQueue{}, 1)
			overdue := s.first("T", client.EventTicketEscalationChanged)
			require.False(s, overdue.RecordedAt.Before(*overdue.Ticket.Escalation.Deadline))
			s.member("reviewer", 1, available)
			s.quiet()
			s.ok(s.api.Release(s.Context(), review, client.Change{}))
			s.states(client.Overdue, client.InReview, client.Overdue)
		},
		"closing the original cancels the review": func(s *scene) {
			review := s.escalated(client.NewQueue{}, 600)
			s.member("reviewer", 1, available)
			s.quiet()
			closed := s.ok(s.api.Close(s.Context(), s.id("T"), client.Change{}))
			require.Equal(s, client.Cancelled, closed.Ticket.Escalation.State)
			require.Equal(s, s.id("agent"), closed.Assignee.ID)
			require.Len(s, s.history(review, client.EventTicketClosed), 1)
			require.Zero(s, s.load("reviewer"))
			s.refused(client.InvalidState)(s.escalate(600))
			s.ok(s.api.Reopen(s.Context(), review, client.Reopen{}))
			s.states(client.InReview, client.Cancelled)
		},
		"into a queue that doesn't exist": func(s *scene) {
			s.ok(s.api.CreateTicket(s.Context(), client.NewTicket{ID: s.id("T")}))
			require.Equal(s, "queue", s.refused(client.NotFound)(s.escalate(600)).Resource)
			require.Nil(s, s.ticket("T").Escalation)
		},
	})
}

func TestDeadlinesOutliveTheNodeThatSetThem(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	s := newScene(t, d.Node)
	s.escalated(client.NewQueue{}, 2)
	s.queue("slow", client.NewQueue{OverflowQueueID: "q", OverflowAfterSeconds: new(2)})
	s.submit("waiting", client.NewTicket{QueueID: "slow"})
	s.member("A", 1, away)
	s.submitAll("offered")
	s.ok(d.Offer(t.Context(), s.id("offered"), client.Offer{Holder: client.IfRoom(s.id("A")), TimeoutSeconds: 2}))
	require.NoError(t, d.App.Stop())

	next := d.AddNode()
	s = s.on(next)
	s.first("offered", client.EventTicketOfferExpired)
	s.first("waiting", client.EventTicketOverflowed)
	s.first("T", client.EventTicketEscalationChanged)
	require.Equal(t, 1.0, next.Sample(t, "allot_escalations_overdue"))
	s.close("T")
	require.Zero(t, next.Sample(t, "allot_escalations_overdue"))
}
