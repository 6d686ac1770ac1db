package api

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
	"allot/tests/internal/rig"
)

// The same runs every time, unless -rapid.seed or -rapid.checks asks for others.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "20", "rapid.steps": "50", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// trial is one run of random commands. Its ids are its own, so runs share a deployment.
type trial struct {
	desk              *model.Desk
	events            []client.EventType
	nodes             [2]user
	people, ticketIDs []string
	outcomes          tally
}

func (r *trial) node(t *rapid.T) *client.Client {
	return r.nodes[rapid.IntRange(0, 1).Draw(t, "node")].client
}

// revision draws the right one, a wrong one or none.
func revision(t *rapid.T, label string, current int64) *int64 {
	return rapid.SampledFrom([]*int64{nil, &current, nil, &current, new(current + 1)}).Draw(t, label)
}

// drawAssignee returns a body that names one, with a guard.
func (r *trial) drawAssignee(t *rapid.T) model.Body {
	id := rapid.SampledFrom(r.people).Draw(t, "assignee")
	updateID := revision(t, "update_id", r.desk.Assignees[id].UpdateID)
	return model.Body{AssigneeID: id, UpdateID: updateID, IfRoom: updateID == nil}
}

func (r *trial) drawTicket(t *rapid.T) (id string, version int64) {
	id = rapid.SampledFrom(r.ticketIDs).Draw(t, "ticket")
	return id, *cmp.Or(revision(t, "version", max(1, r.desk.Tickets[id].Version)), new(int64))
}

func (r *trial) matches(t *rapid.T, shown *model.Entity) {
	require.Equal(t, r.desk.Get(shown.ID), shown.Predicted())
}

// do gives a command to the model and to the service, which must answer alike.
func (r *trial) do(t *rapid.T, verb model.Verb, target string, body model.Body) {
	request := model.NewRequest(verb, target, body)
	events, refusal := r.desk.Apply(request)
	for _, event := range events {
		r.events = append(r.events, event.Type)
	}
	r.outcomes[refusal]++

	method, path := request.Route()
	raw, err := r.node(t).Do(t.Context(), method, path, rig.Must(json.Marshal(request.Body)))
	require.NoError(t, err)
	var answer model.Answer
	require.NoError(t, json.Unmarshal(raw.Body, &answer))
	require.Equal(t, refusal, answer.Code, "%s", raw.Body)
	if refusal == succeeded {
		require.Equal(t, r.desk.Head, answer.Sequence)
	}
	for shown := range answer.All() {
		r.matches(t, shown)
	}
}

func (r *trial) hire(t *rapid.T, id string) {
	r.do(t, model.CreateAssignee, id, model.Body{Capacity: new(rapid.SampledFrom([]int{2, 3, 1, 0}).Draw(t, "capacity"))})
}

func (r *trial) file(t *rapid.T, id string) {
	body := r.drawAssignee(t)
	if rapid.Bool().Draw(t, "unassigned") {
		body = model.Body{}
	}
	body.Weight = rapid.IntRange(1, 2).Draw(t, "weight")
	r.do(t, model.CreateTicket, id, body)
}

func (r *trial) actions() map[string]func(*rapid.T) {
	actions := map[string]func(*rapid.T){
		"create assignee": func(t *rapid.T) { r.hire(t, rapid.SampledFrom(r.people).Draw(t, "assignee")) },
		"create ticket":   func(t *rapid.T) { r.file(t, rapid.SampledFrom(r.ticketIDs).Draw(t, "ticket")) },
		"patch or remove assignee": func(t *rapid.T) {
			who := r.drawAssignee(t)
			status := rapid.SampledFrom([]model.Status{model.Available, model.Away, model.Removed}).Draw(t, "status")
			if status == model.Removed {
				r.do(t, model.RemoveAssignee, who.AssigneeID, model.Body{})
				return
			}
			capacity := rapid.IntRange(0, 4).Draw(t, "capacity")
			r.do(t, model.UpdateAssignee, who.AssigneeID, model.Body{Status: status, Capacity: &capacity, UpdateID: who.UpdateID})
		},
		"patch ticket": func(t *rapid.T) {
			id, version := r.drawTicket(t)
			priority := rapid.SampledFrom([]client.Priority{client.Normal, client.Urgent}).Draw(t, "priority")
			r.do(t, model.UpdateTicket, id, model.Body{Priority: priority, Version: version})
		},
		"read your writes": func(t *rapid.T) {
			id := r.drawAssignee(t).AssigneeID
			page, err := r.node(t).Tickets(t.Context(), client.TicketFilter{AssigneeID: id}, client.Paging{}, client.Freshness{MinSequence: r.desk.Head})
			if !r.desk.Get(id).Exists() {
				require.Equal(t, client.NotFound, client.CodeOf(err))
				return
			}
			require.NoError(t, err)
			var held []model.Entity
			for _, ticket := range page.Items {
				held = append(held, model.EntityOf(&ticket).Predicted())
			}
			require.Equal(t, r.desk.Lists()[model.List{Of: model.Tickets, AssigneeID: id}], held)
			r.matches(t, model.EntityOf(page.Assignee))
		},
	}
	for _, verb := range []model.Verb{model.Assign, model.Transfer, model.Release, model.Park, model.Close, model.Reopen} {
		actions[string(verb)] = func(t *rapid.T) { r.actOnTicket(t, verb) }
	}
	return actions
}

func (r *trial) actOnTicket(t *rapid.T, verb model.Verb) {
	var body model.Body
	switch verb {
	case model.Assign, model.Transfer:
		body = r.drawAssignee(t)
	case model.Reopen:
		body.ToLastAssignee = rapid.SampledFrom([]*bool{nil, new(true), new(false)}).Draw(t, "to_last_assignee")
	default:
	}
	id, version := r.drawTicket(t)
	body.Version = version
	r.do(t, verb, id, body)
}

func TestRandomCommandsAgreeWithASimpleModel(t *testing.T) {
	desk, nodes := twoNodes(t)
	outcomes, events, runs := tally{}, map[client.EventType]int64{}, 0
	rapid.Check(t, func(t *rapid.T) {
		runs++
		head, err := desk.Head(t.Context())
		require.NoError(t, err)
		r := &trial{desk: model.NewDesk("", head), nodes: nodes, outcomes: outcomes}
		for i := range 3 {
			r.people = append(r.people, fmt.Sprintf("%d-person-%d", runs, i))
		}
		for i := range 4 {
			r.ticketIDs = append(r.ticketIDs, fmt.Sprintf("%d-ticket-%d", runs, i))
		}
		// One of each is left to be missing at first.
		for _, id := range r.people[:2] {
			r.hire(t, id)
		}
		for _, id := range r.ticketIDs[:3] {
			r.file(t, id)
		}
		t.Repeat(r.actions())

		var logged []client.EventType
		for event, err := range desk.Log(t.Context(), head, client.EventFilter{}) {
			require.NoError(t, err)
			logged = append(logged, event.Type)
			events[event.Type]++
		}
		require.Equal(t, r.events, logged)
	})

	require.Len(t, outcomes, 9, "success, a 404 and every 409 should have occurred: %v", outcomes)
	require.Len(t, events, 11, "every event should have occurred: %v", slices.Sorted(maps.Keys(events)))
	desk.Settle()
	for _, fresh := range []client.Freshness{{}, client.Strong} {
		stats, err := desk.Stats(t.Context(), fresh)
		require.NoError(t, err)
		maps.DeleteFunc(stats.Events, func(_ client.EventType, n int64) bool { return n == 0 })
		require.Equal(t, events, stats.Events)
	}
	desk.RequireSound()
}
