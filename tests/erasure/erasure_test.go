package erasure

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestNoMarkOutlivesItsErasure(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	ctx := t.Context()
	w.thorough = true
	w.plant(plainly, encodedActor, inABatch, atomically)

	planted, before := w.search(), w.state()
	w.requirePlantedEverywhere(planted)
	everywhere := []string{
		"allot_events", "allot_tickets", "allot_outcomes", "Redis", "a retry", "GET /v1/commands/{key}",
		"GET /v1/events", "GET /v1/events/stream", "GET /v1/tickets", "GET /v1/tickets/{id}", "GET /v1/export/tickets",
	}
	require.Subset(t, planted.places(ofTicket), append(everywhere, "allot_attributes"))
	require.Subset(t, planted.places(ofPerson), append(everywhere, "allot_assignees", "allot_queues", "allot_heartbeats", "allot_keys", "allot_dead_letters",
		"GET /v1/assignees/{id}", "GET /v1/queues", "GET /v1/admin/keys", "GET /v1/admin/dead-letters",
		"allot_report_days", "GET /v1/reports/assignees"))

	t.Log("the tickets")
	var jobs []client.AdminJob
	for _, id := range w.doomed {
		jobs = append(jobs, w.started(w.EraseTicket(ctx, id, client.Actor(w.mark(ofTicket)))))
		require.Equal(t, []string{"erase_ticket", id}, []string{jobs[len(jobs)-1].Kind, jobs[len(jobs)-1].Target})
	}
	w.await(jobs...)
	found := w.search()
	w.requireGone(found, ofTicket)
	require.Equal(t, planted.of(ofBystander), found.of(ofBystander))
	require.Equal(t, planted.places(ofPerson), found.places(ofPerson))
	const reviewsOfAStory = 5
	events := w.requireOnly(before, withoutText, client.EventTicketErased)
	require.Len(t, events, len(w.doomed)+4*reviewsOfAStory)
	for _, event := range events {
		require.Equal(t, client.Closed, event.Ticket.Status)
	}
	w.requireSound()

	t.Log("the assignee")
	before, was := w.state(), rig.Must(w.Assignee(ctx, person, client.Strong)).Assignee
	job := w.started(w.EraseAssignee(ctx, person, client.Actor(person)))
	require.Equal(t, "erase_assignee", job.Kind)
	require.Regexp(t, `^erased-.`, job.Target)
	w.await(job)
	found = w.search()
	w.requireGone(found, ofTicket, ofPerson)
	require.Equal(t, planted.of(ofBystander), found.of(ofBystander))
	events = w.requireOnly(before, withoutPerson(job.Target), client.EventAssigneeErased)
	was.ID, was.Name, was.UpdateID = job.Target, nil, was.UpdateID+1
	require.Len(t, events, 1)
	require.Equal(t, was, *events[0].Assignee)
	for _, fresh := range []client.Freshness{{}, client.Strong} {
		_, err := w.Assignee(ctx, person, fresh)
		require.Equal(t, client.NotFound, client.CodeOf(err))
	}
	w.requireSound()

	trail := string(w.get(w.Client, "/v1/admin/audit?limit=1000"))
	require.Equal(t, len(w.doomed), strings.Count(trail, `"action":"ticket.erased"`))
	require.Contains(t, trail, `"action":"assignee.erased","target":`+asJSON(job.Target))
}

func TestTheFiltersFollowTheNewID(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	w.plant(plainly)
	sequences := func(id string) (all [2][]int64) {
		for i, filter := range []client.EventFilter{{AssigneeID: id}, {Involving: id}} {
			for event, err := range w.Log(t.Context(), 0, filter) {
				require.NoError(t, err)
				if event.Type != client.EventAssigneeErased {
					all[i] = append(all[i], event.Sequence)
				}
			}
		}
		return all
	}
	before := sequences(person)
	require.NotEmpty(t, before[0])
	job := w.started(w.EraseAssignee(t.Context(), person))
	w.await(job)
	require.Equal(t, before, sequences(job.Target))
	require.Zero(t, sequences(person))
}

// The ids are short, or words that the JSON has elsewhere, or need escaping.
func TestNamesakesAreLeftAlone(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	ctx := t.Context()
	for n, id := range []string{"an", "closed", "assignee_id", "7", "%", `a"b\c`, "<é\u2028😀>", "admin"} {
		longer, own, shared := id+"a", fmt.Sprint("own key ", n), fmt.Sprint("shared key ", n)
		rig.Must(w.CreateQueue(ctx, client.NewQueue{ID: id, Steps: []client.Step{{Assignees: []string{id, longer}}}}))
		for _, who := range []string{id, longer} {
			rig.Must(w.CreateAssignee(ctx, client.NewAssignee{ID: who, Name: "Name of " + who, Skills: []string{id}, SkillLevels: map[string]int{id: 2}}, client.Actor(who)))
		}
		rig.Must(w.CreateTicket(ctx, client.NewTicket{
			Note: client.Note{Reason: id}, ID: id, Subject: id, QueueID: id, Channel: id, Skills: []string{id}, Holder: client.IfRoom(id),
			Attributes: []byte(asJSON(map[string]string{"assignee_id": id})),
		}, client.RequestID("an")))
		touch := func(who, key string) {
			agent := w.WithKey(rig.Must(w.CreateKey(ctx, client.Key{Role: "agent", AssigneeID: who, Name: key})).Secret)
			rig.Must(agent.Touch(ctx, id, client.Change{}))
		}
		touch(id, own)
		touch(id, shared)
		rig.Must(w.Transfer(ctx, id, client.Give{Holder: client.IfRoom(longer)}))
		touch(longer, shared)
		rig.Must(w.RemoveAssignee(ctx, id, client.Note{}))
		key := client.IdempotencyKey(own)
		_, err := w.CreateTicket(ctx, client.NewTicket{ID: id}, key)
		refusal := client.ProblemOf(err)

		before, job := w.state(), w.started(w.EraseAssignee(ctx, id))
		w.await(job)
		w.requireOnly(before, func(event leaves, path, value string) string {
			holdsAnAssignee := strings.Contains(path, ".assignees.") || slices.ContainsFunc(
				[]string{"assignee.id", "assignee_id", ".on_behalf_of"}, func(end string) bool { return strings.HasSuffix(path, end) })
			switch {
			case value == "Name of "+id:
				return ""
			case value == id && holdsAnAssignee && !strings.Contains(path, ".attributes."),
				value == own, value == shared && event[".ticket.assignee_id"] == id:
				return job.Target
			}
			return value
		}, client.EventAssigneeErased)

		_, err = w.CreateTicket(ctx, client.NewTicket{ID: id}, key)
		require.Equal(t, refusal.Detail, client.ProblemOf(err).Detail)
		names := map[string][]string{}
		for _, key := range fromJSON[client.Page[client.Key]](w.get(w.Client, "/v1/admin/keys?limit=1000")).Items {
			names[key.AssigneeID] = append(names[key.AssigneeID], key.Name)
		}
		require.Equal(t, [][]string{nil, {shared}, {job.Target, job.Target}}, [][]string{names[id], names[longer], names[job.Target]})
	}
	w.requireSound()
}

func TestATicketTakesOnlyItsOwnReviews(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	w.furnish()
	kept, doomed := teller{world: w, way: plainly, text: ofBystander}, teller{world: w, way: plainly, text: ofTicket}
	// The subject is given after the review was made, so that has no copy.
	kept.do("POST /v1/tickets", "", `{"id":"original"}`)
	review := kept.do("POST /v1/tickets/{id}/escalate", "original", `{"queue_id":"unstaffed"}`).Ticket.Escalation.ReviewTicketID
	kept.do("PATCH /v1/tickets/{id}", "original", `{"subject":$text}`)
	doomed.do("PATCH /v1/tickets/{id}", review, `{"subject":$text}`)
	rig.Must(w.Close(t.Context(), review, client.Change{}))

	t.Log("a review that is erased leaves its original")
	w.await(w.started(w.EraseTicket(t.Context(), review)))
	w.requireGone(w.search(), ofTicket)
	require.NotNil(t, rig.Must(w.Ticket(t.Context(), "original", client.Strong)).Ticket.Subject)

	t.Log("an original that is erased takes a review that has been reopened")
	doomed.do("POST /v1/tickets", "", `{"id":"second","subject":$text}`)
	review = doomed.do("POST /v1/tickets/{id}/escalate", "second", `{"queue_id":"unstaffed"}`).Ticket.Escalation.ReviewTicketID
	doomed.do("POST /v1/tickets/{id}/close", "second", "")
	doomed.do("POST /v1/tickets/{id}/reopen", review, "")
	doomed.do("POST /v1/tickets/{id}/assign", review, toColleague)
	before := w.state()
	w.await(w.started(w.EraseTicket(t.Context(), "second")))
	w.requireGone(w.search(), ofTicket)
	require.Equal(t, before.loads, w.state().loads)
	w.requireSound()
}
