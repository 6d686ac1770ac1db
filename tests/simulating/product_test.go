package simulating

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/desk"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// mixedDesk has no timed rule, so a node can play its hour in seconds.
const mixedDesk = `{"seed": 3, "hours": 1,
	"queues": [{"id": "chat", "strategy": "rotation", "offer_timeout_seconds": 3600}, {"id": "mail"}, {"id": "billing", "strategy": "round_robin"}],
	"assignees": [
		{"id": "ana", "capacity": 3, "queues": ["chat", "mail"], "skills": ["es"], "channel_limits": {"chat": 1}},
		{"id": "ben", "capacity": 2, "queues": ["chat", "mail", "billing"]},
		{"id": "cy", "capacity": 4, "queues": ["mail", "billing"], "skills": ["es"]}],
	"arrivals": [
		{"queue_id": "chat", "channel": "chat", "priority": "high", "per_hour": 15, "handle_seconds": 300},
		{"queue_id": "mail", "per_hour": 20, "handle_seconds": 400},
		{"queue_id": "mail", "skills": ["es"], "weight": 2, "per_hour": 8, "handle_seconds": 400},
		{"queue_id": "billing", "priority": "low", "per_hour": 15, "handle_seconds": 400}]}`

func eventsOf(t *testing.T, scenario string) (events []*desk.Event, lines []string) {
	q := question(t, scenario)
	q.Observe = func(e *desk.Event) {
		if e.Ticket != nil {
			events, lines = append(events, e), append(lines, fmt.Sprint(e.Type, " ", e.Ticket.ID, " ", e.Ticket.AssigneeID))
		}
	}
	rig.Must(q.Run(t.Context()))
	return events, lines
}

// TestANodeMakesTheSameAssignments sends a node what the simulated customers and people did, and leaves the routing to it.
func TestANodeMakesTheSameAssignments(t *testing.T) {
	t.Parallel()
	node := rig.New(t)
	var lists struct{ Queues, Assignees []json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(mixedDesk), &lists))
	for _, queue := range lists.Queues {
		send(t, node, "POST /v1/queues", string(queue))
	}
	for _, assignee := range lists.Assignees {
		send(t, node, "POST /v1/assignees", string(assignee))
	}
	events, simulated := eventsOf(t, mixedDesk)
	start, waited := rig.Must(node.Head(t.Context())), 0
	for i, e := range events {
		ticket, path := e.Ticket, "POST "+client.TicketPath(string(e.Ticket.ID))
		switch e.Type {
		case desk.EventTicketCreated:
			send(t, node, "POST /v1/tickets", fmt.Sprintf(`{"id": %q, "queue_id": %q, "priority": %q, "weight": %d, "channel": %s, "skills": %s}`,
				ticket.ID, ticket.QueueID, ticket.Priority, ticket.Weight, desk.MustMarshal(ticket.Channel), desk.MustMarshal(ticket.Skills)))
		case desk.EventTicketAccepted:
			send(t, node, path+"/accept", fmt.Sprintf(`{"assignee_id": %q}`, ticket.AssigneeID))
		case desk.EventTicketClosed:
			send(t, node, path+"/close", "{}")
		default:
			if e.OccurredAt.After(ticket.CreatedAt) {
				waited++
			}
			rig.Await(t, "the router to place "+string(ticket.ID), func() bool { return rig.Must(node.Head(t.Context())) > start+int64(i) })
		}
	}
	require.Greater(t, waited, 10, "the order of service has to matter")
	var onNode []string
	for e, err := range node.Log(t.Context(), start, client.EventFilter{}) {
		require.NoError(t, err)
		onNode = append(onNode, fmt.Sprint(e.Type, " ", e.Ticket.ID, " ", e.Ticket.AssigneeID))
	}
	require.Equal(t, onNode, simulated)

	_, simulated = eventsOf(t, strings.Replace(mixedDesk, `{"id": "mail"}`, `{"id": "mail", "strategy": "round_robin"}`, 1))
	require.NotEqual(t, onNode, simulated, "the comparison must notice another strategy")
}
