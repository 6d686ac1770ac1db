package simulating

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

type figures struct {
	QueueID                   string `json:"queue_id"`
	AssigneeID                string `json:"assignee_id"`
	Created, Closed, Assigned int
	Wait                      struct{ Mean, Max float64 } `json:"wait_seconds"`
	Handle                    struct{ Mean, Max float64 } `json:"handle_seconds"`
}

type totals struct{ Queues, Assignees []figures }

type comparison struct {
	totals
	Happened, Unchanged totals
}

func compare(t *testing.T, node *rig.Desk, change, from, to string) (c comparison) {
	t.Helper()
	status, stdout, stderr := allot(t, change, "--url", node.URL(), "--from", from, "--to", to, "--json")
	require.Zero(t, status, stderr)
	require.NoError(t, json.Unmarshal([]byte(stdout), &c))
	return c
}

func TestAHistoryIsReplayedAndChanged(t *testing.T) {
	t.Parallel()
	node := rig.New(t)
	send(t, node, "POST /v1/queues", `{"id": "q", "mode": "pull"}`)
	send(t, node, "POST /v1/assignees", `{"id": "ana", "capacity": 3, "queues": ["q"]}`)
	send(t, node, "POST /v1/assignees", `{"id": "ben", "capacity": 3, "queues": ["q"]}`)
	send(t, node, "POST /v1/assignees", `{"id": "hired later", "queues": ["q"]}`)
	for _, row := range []string{
		"08:00 old assigned ana", "08:30 done assigned ben", "08:45 done closed", "09:10 old closed",
		"09:00 1 open", "09:05 1 assigned ana", "09:35 1 closed",
		"09:20 2 assigned ana", "09:30 2 assigned ben", "09:40 2 parked", "10:00 2 assigned ben", "10:10 2 closed",
		"10:20 3 open", "10:30 3 closed", "12:00 late assigned ana",
	} {
		part := append(strings.Fields(row), "")
		holder := "null"
		if part[3] != "" {
			holder = `"` + part[3] + `"`
		}
		send(t, node, "PUT /v1/tickets/"+part[1], fmt.Sprintf(
			`{"queue_id": "q", "status": %q, "assignee_id": %s, "created_at": "2020-03-02T%[3]s:00Z", "occurred_at": "2020-03-02T%[3]s:00Z"}`, part[2], holder, part[0]))
	}
	const from, to = "2020-03-02T09:00:00Z", "2020-03-02T11:00:00Z"
	c := compare(t, node, `{"assignees": [{"id": "*", "capacity": 1}]}`, from, to)
	for kind, rows := range map[string][]figures{"queues": c.Happened.Queues, "assignees": c.Happened.Assignees} {
		var served struct{ Items []figures }
		path := fmt.Sprintf("GET /v1/reports/%s?from=%s&to=%s&wait_ms=20000&min_sequence=%d", kind, from, to, rig.Must(node.Head(t.Context())))
		require.NoError(t, json.Unmarshal(send(t, node, path, ""), &served))
		require.Equal(t, served.Items, rows)
	}
	require.Equal(t, c.Happened, c.Unchanged)
	require.Equal(t, 150.0, c.Happened.Queues[0].Wait.Mean)
	// Ana holds the old ticket until 09:10, and then ticket 1 until 09:40. So 1 waits 10 minutes, and 2 waits 20.
	require.Equal(t, struct{ Mean, Max float64 }{900, 1200}, c.Queues[0].Wait)

	// An entry by id wins over the one for everyone.
	require.Equal(t, c.Happened.Queues, compare(t, node, `{"assignees": [{"id": "ana", "capacity": 2}, {"id": "*", "capacity": 1}]}`, from, to).Queues)
	routed := compare(t, node, `{"queues": [{"id": "*", "mode": "push"}], "assignees": [{"id": "new", "copies": 2, "queues": ["q"]}]}`, from, to)
	require.Zero(t, routed.Queues[0].Wait.Max)
	require.Len(t, routed.Assignees, 4)

	status, stdout, stderr := allot(t, `{}`, "--url", node.URL(), "--from", "2020-03-02", "--to", "2020-03-03")
	require.Zero(t, status, stderr)
	require.Regexp(t, `(?s)Happened +Unchanged +Changed\nCreated +6 +6 +6\n.*whoever holds it`, stdout)
	_, _, stderr = allot(t, `{}`, "--url", node.URL(), "--from", "2019-03-02", "--to", "2019-03-03")
	require.Contains(t, stderr, "no ticket")

	_, _, stderr = allot(t, `{"assignees": [{"id": "Ana", "capacity": 1}]}`, "--url", node.URL(), "--from", from, "--to", to)
	require.Contains(t, stderr, `assignees[0].id "Ana" is nobody's`)

	job := rig.Must(node.Prune(t.Context(), 8))
	rig.Must(node.AwaitJob(t.Context(), job.Job.ID))
	status, _, stderr = allot(t, `{}`, "--url", node.URL(), "--from", from, "--to", to)
	require.NotZero(t, status)
	require.Contains(t, stderr, "pruned through event 8")
}

// Here the router chose, so the unchanged desk has to choose again, and to know when its one assignee was away.
func TestARoutedHistoryIsRoutedAgain(t *testing.T) {
	t.Parallel()
	node, from := rig.New(t), time.Now().Add(-time.Minute).Format(time.RFC3339)
	send(t, node, "POST /v1/queues", `{"id": "q"}`)
	send(t, node, "POST /v1/assignees", `{"id": "ana", "capacity": 1, "queues": ["q"], "status": "away"}`)
	for id := range 5 {
		send(t, node, "POST /v1/tickets", fmt.Sprintf(`{"id": %d, "queue_id": "q"}`, id))
	}
	// Nothing has been handled yet, so a ticket that is given out is held to the end.
	to := time.Now().Add(time.Hour).Format(time.RFC3339)
	early := compare(t, node, `{"assignees": [{"id": "ana", "status": "available"}]}`, from, to)
	require.Equal(t, early.Happened, early.Unchanged)
	require.Equal(t, [3]int{5, 1, 0}, [3]int{early.Queues[0].Created, early.Queues[0].Assigned, early.Queues[0].Closed})

	send(t, node, "PATCH /v1/assignees/ana", `{"status": "available"}`)
	for id := range 5 {
		rig.Await(t, "the router", func() bool {
			return rig.Must(node.Ticket(t.Context(), fmt.Sprint(id), client.Freshness{Strong: true})).Ticket.Status == client.Assigned
		})
		send(t, node, fmt.Sprintf("POST /v1/tickets/%d/close", id), "{}")
	}
	c := compare(t, node, `{"assignees": [{"id": "ana", "capacity": 5, "status": "available"}]}`, from, to)
	happened, unchanged := c.Happened.Queues[0], c.Unchanged.Queues[0]
	require.Equal(t, 5, unchanged.Closed)
	require.Equal(t, happened.Handle, unchanged.Handle)
	// The simulated router takes no time.
	require.Positive(t, unchanged.Wait.Mean)
	require.LessOrEqual(t, unchanged.Wait.Mean, happened.Wait.Mean)
	require.Zero(t, c.Queues[0].Wait.Max)
}
