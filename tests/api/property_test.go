package api

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"allot/tests/internal/client"
)

// The same runs every time, unless -rapid.seed or -rapid.checks asks for others.
func init() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "20", "rapid.steps": "50", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// trial is one run of random commands. Its ids are its own, so runs share a desk.
type trial struct {
	model
	nodes             [2]user
	people, ticketIDs []string
	start             int64
	outcomes          tally
}

func (r *trial) node(t *rapid.T) *client.Client {
	return r.nodes[rapid.IntRange(0, 1).Draw(t, "node")].client
}

// revision draws the right one, a wrong one or none.
func revision(t *rapid.T, label string, current int64) *int64 {
	return rapid.SampledFrom([]*int64{nil, &current, nil, &current, new(current + 1)}).Draw(t, label)
}

func (r *trial) drawAssignee(t *rapid.T) (client.Holder, guards) {
	id, current := rapid.SampledFrom(r.people).Draw(t, "assignee"), int64(0)
	if a := r.assignees[id]; a != nil {
		current = a.updateID
	}
	updateID := revision(t, "update_id", current)
	return client.Holder{AssigneeID: id, UpdateID: updateID, IfRoom: updateID == nil}, guards{updateID: updateID}
}

func (r *trial) drawTicket(t *rapid.T, g *guards) (id string, version int64) {
	id, current := rapid.SampledFrom(r.ticketIDs).Draw(t, "ticket"), int64(1)
	if ticket := r.tickets[id]; ticket != nil {
		current = ticket.version
	}
	if g.version = revision(t, "version", current); g.version != nil {
		version = *g.version
	}
	return id, version
}

func (r *trial) matches(t *rapid.T, ticket *client.Ticket, assignees ...*client.Assignee) {
	if ticket != nil {
		require.Equal(t, r.tickets[ticket.ID], &modelTicket{ticket.Status, ticket.Priority, ticket.AssigneeID, ticket.LastAssigneeID, ticket.Weight, ticket.Version})
	}
	for _, a := range assignees {
		if a != nil {
			require.Equal(t, r.assignees[a.ID], &modelAssignee{a.Status, a.Capacity, a.UpdateID})
			require.Equal(t, r.load(a.ID), a.Load)
		}
	}
}

// expect returns a check that the service answers as the model did.
func (r *trial) expect(t *rapid.T, want client.Code) func(client.Result, error) {
	return func(result client.Result, err error) {
		r.outcomes[want]++
		require.Equal(t, want, client.CodeOf(err), "%v", err)
		if problem := client.ProblemOf(err); problem != nil {
			r.matches(t, problem.Ticket, problem.Assignee)
			return
		}
		require.NoError(t, err)
		require.Equal(t, r.start+int64(len(r.events)), result.Sequence)
		r.matches(t, result.Ticket, result.Assignee, result.PreviousAssignee)
	}
}

func (r *trial) hire(t *rapid.T, id string) {
	capacity := rapid.SampledFrom([]int{2, 3, 1, 0}).Draw(t, "capacity")
	r.expect(t, r.createAssignee(id, capacity))(r.node(t).CreateAssignee(t.Context(), client.NewAssignee{ID: id, Capacity: &capacity}))
}

func (r *trial) file(t *rapid.T, id string) {
	holder, g := r.drawAssignee(t)
	if rapid.Bool().Draw(t, "unassigned") {
		holder = client.Holder{}
	}
	weight := rapid.IntRange(1, 2).Draw(t, "weight")
	r.expect(t, r.createTicket(id, weight, holder.AssigneeID, g))(r.node(t).CreateTicket(t.Context(), client.NewTicket{ID: id, Weight: weight, Holder: holder}))
}

func (r *trial) actions() map[string]func(*rapid.T) {
	actions := map[string]func(*rapid.T){
		"create assignee": func(t *rapid.T) { r.hire(t, rapid.SampledFrom(r.people).Draw(t, "assignee")) },
		"create ticket":   func(t *rapid.T) { r.file(t, rapid.SampledFrom(r.ticketIDs).Draw(t, "ticket")) },
		"patch or remove assignee": func(t *rapid.T) {
			who, g := r.drawAssignee(t)
			status := rapid.SampledFrom([]client.AssigneeStatus{client.Available, client.Away, client.Removed}).Draw(t, "status")
			if status == client.Removed {
				r.expect(t, r.changeAssignee(who.AssigneeID, status, 0, guards{}))(r.node(t).RemoveAssignee(t.Context(), who.AssigneeID, client.Note{}))
				return
			}
			capacity := rapid.IntRange(0, 4).Draw(t, "capacity")
			r.expect(t, r.changeAssignee(who.AssigneeID, status, capacity, g))(r.node(t).UpdateAssignee(t.Context(), who.AssigneeID,
				client.AssigneePatch{Status: client.Set(status), Capacity: client.Set(capacity), UpdateID: g.updateID}))
		},
		"patch ticket": func(t *rapid.T) {
			var g guards
			id, version := r.drawTicket(t, &g)
			priority := rapid.SampledFrom([]client.Priority{client.Normal, client.Urgent}).Draw(t, "priority")
			r.expect(t, r.patchTicket(id, priority, g))(r.node(t).UpdateTicket(t.Context(), id, client.TicketPatch{Priority: client.Set(priority), Version: version}))
		},
		"read your writes": func(t *rapid.T) {
			who, _ := r.drawAssignee(t)
			page, err := r.node(t).Tickets(t.Context(), client.TicketFilter{AssigneeID: who.AssigneeID}, client.Paging{},
				client.Freshness{MinSequence: r.start + int64(len(r.events))})
			if r.assignees[who.AssigneeID] == nil {
				require.Equal(t, client.NotFound, client.CodeOf(err))
				return
			}
			require.NoError(t, err)
			weight := 0
			for _, ticket := range page.Items {
				r.matches(t, &ticket)
				weight += ticket.Weight
			}
			r.matches(t, nil, page.Assignee)
			require.Equal(t, r.load(who.AssigneeID), weight)
		},
	}
	for verb := range verbs {
		actions[verb] = func(t *rapid.T) { r.actOnTicket(t, verb) }
	}
	return actions
}

func (r *trial) actOnTicket(t *rapid.T, verb string) {
	holder, g := r.drawAssignee(t)
	id, version := r.drawTicket(t, &g)
	node, ctx, give, change := r.node(t), t.Context(), client.Give{Holder: holder, Version: version}, client.Change{Version: version}
	switch verb {
	case "assign":
		r.expect(t, r.act(verb, id, holder.AssigneeID, false, g))(node.Assign(ctx, id, give))
	case "transfer":
		r.expect(t, r.act(verb, id, holder.AssigneeID, false, g))(node.Transfer(ctx, id, give))
	case "release":
		r.expect(t, r.act(verb, id, "", false, g))(node.Release(ctx, id, change))
	case "park":
		r.expect(t, r.act(verb, id, "", false, g))(node.Park(ctx, id, change))
	case "close":
		r.expect(t, r.act(verb, id, "", false, g))(node.Close(ctx, id, change))
	case "reopen":
		toLast := rapid.SampledFrom([]*bool{nil, new(true), new(false)}).Draw(t, "to_last_assignee")
		r.expect(t, r.act(verb, id, "", toLast == nil || *toLast, g))(node.Reopen(ctx, id, client.Reopen{ToLastAssignee: toLast, Version: version}))
	}
}

func TestRandomCommandsAgreeWithASimpleModel(t *testing.T) {
	desk, nodes := twoNodes(t)
	outcomes, events, runs := tally{}, map[client.EventType]int64{}, 0
	rapid.Check(t, func(t *rapid.T) {
		runs++
		head, err := desk.Head(t.Context())
		require.NoError(t, err)
		r := &trial{model: model{assignees: map[string]*modelAssignee{}, tickets: map[string]*modelTicket{}}, nodes: nodes, start: head, outcomes: outcomes}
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
