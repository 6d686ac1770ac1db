package api

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func sequencesOf(page client.EventPage) []int64 {
	sequences := []int64{}
	for _, event := range page.Items {
		sequences = append(sequences, event.Sequence)
	}
	return sequences
}

func TestTheEventList(t *testing.T) {
	desk, nodes := twoNodes(t)
	u := nodes[0]
	require.JSONEq(t, `{"items":[],"next_after":0,"floor":0,"head":0}`, string(u.get("/v1/events").Body))
	u.hire("ana", 4)
	u.hire("ben", 4)
	u.open("T-1", "T-2")
	assigned := u.ok("POST /v1/tickets/T-1/assign", `{"assignee_id":"ana","update_id":0,"reason":"her customer","occurred_at":"2026-03-01T10:30:00+01:00"}`,
		client.Actor("Иван"), client.RequestID("trace-1"))
	edited := u.ok("PATCH /v1/tickets/T-1", `{"priority":"high"}`)
	moved := u.ok("POST /v1/tickets/T-1/transfer", ifRoom("ben"))

	u.run("an event says what changed, from what, by whom and why", func(t *testing.T, u user) {
		events := u.events("after=4").Items
		event := events[0]
		require.Equal(t, "trace-1", assigned.RequestID)
		require.NoError(t, uuid.Validate(event.ID))
		require.Equal(t, client.Event{
			Sequence: assigned.Sequence, ID: event.ID, Type: "ticket.assigned", Command: "assign", Reason: new("her customer"),
			OccurredAt: time.Date(2026, 3, 1, 9, 30, 0, 0, time.UTC), RecordedAt: assigned.Ticket.UpdatedAt,
			Actor: "admin", OnBehalfOf: new("Иван"), CorrelationID: "trace-1",
			Ticket: assigned.Ticket, Assignee: assigned.Assignee, Before: event.Before,
		}, event)
		require.JSONEq(t, `{"load":0,"update_id":0}`, string(event.Before.Assignee))
		require.Contains(t, string(event.Before.Ticket), `"status":"open"`)
		require.Contains(t, string(event.Before.Ticket), `"assignee_id":null`)
		require.NotContains(t, string(event.Before.Ticket), "priority")

		require.Nil(t, events[1].Assignee)
		require.Nil(t, events[1].OnBehalfOf)
		require.Equal(t, edited.RequestID, events[1].CorrelationID)
		require.Equal(t, events[1].RecordedAt, events[1].OccurredAt)
		require.Equal(t, moved.PreviousAssignee, events[2].PreviousAssignee)
	})

	// The node that wrote the events has them in memory, and the other doesn't.
	for _, node := range nodes {
		for _, page := range []struct {
			query string
			want  []int64
			next  int64
		}{
			{"", []int64{1, 2, 3, 4, 5, 6, 7}, 7},
			{"after=2&limit=2", []int64{3, 4}, 4},
			{"after=7", []int64{}, 7},
			{"after=7&wait_ms=10", []int64{}, 7},
			{"type=ticket.created", []int64{3, 4}, 7},
			{"type=ticket.created&limit=1", []int64{3}, 3},
			{"type=TICKET.ASSIGNED,+assignee.created", []int64{1, 2, 5}, 7},
			{"type=ticket.closed", []int64{}, 7},
			{"ticket_id=T-1", []int64{3, 5, 6, 7}, 7},
			{"assignee_id=ana", []int64{1, 5, 7}, 7},
			{"assignee_id=ben&ticket_id=T-1&type=ticket.transferred", []int64{7}, 7},
		} {
			got := node.events(page.query)
			require.Equal(t, page.want, sequencesOf(got), page.query)
			require.Equal(t, page.next, got.NextAfter, page.query)
			require.EqualValues(t, 7, got.Head, page.query)
		}
		node.refused(client.UnknownSequence, "GET /v1/events?after=8", "")
	}

	u.run("a long poll ends with the first match, from any node", func(t *testing.T, u user) {
		polled := make(chan answer)
		go func() { polled <- nodes[1].send("GET /v1/events?after=7&type=ticket.closed&wait_ms=30000", "") }()
		u.send("POST /v1/tickets", "")
		closed := u.send("POST /v1/tickets/T-2/close", "")
		a := <-polled
		require.Len(t, a.Items, 1)
		require.Equal(t, fmt.Sprint(closed.Sequence), a.member("next_after"))
	})

	t.Run("can't be rewritten", func(t *testing.T) {
		rig.SkipOnCitus(t, "the log has no trigger there")
		for _, rewrite := range []string{"UPDATE allot_events SET type = 'x'", "DELETE FROM allot_events", "TRUNCATE allot_events"} {
			_, err := desk.DB.ExecContext(t.Context(), rewrite)
			require.ErrorContains(t, err, "append-only")
		}
	})
}

func TestAReaderOfTheLogMeetsNoGapWhileTwoNodesWrite(t *testing.T) {
	_, nodes := twoNodes(t)
	const writers, each = 10, 15
	written := make(chan []answer, 1)
	go func() {
		written <- together(writers, func(i int) (a answer) {
			for range each {
				a = nodes[i%2].send("POST /v1/tickets", "")
			}
			return a
		})
	}()
	for after, turn := int64(0), 0; after < writers*each; turn++ {
		page := nodes[turn%2].events(fmt.Sprintf("after=%d&limit=7&wait_ms=30000", after))
		require.NotEmpty(t, page.Items)
		for _, event := range page.Items {
			after++
			require.Equal(t, after, event.Sequence)
		}
		require.Equal(t, after, page.NextAfter)
	}
	require.Equal(t, tally{succeeded: writers}, count(<-written))
}
