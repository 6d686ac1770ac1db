package events

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// pages follows next_after to the head, and counts the pages.
func pages(t *testing.T, node *rig.Node, query client.EventQuery) (found []int64, n int) {
	t.Helper()
	for more := true; more; n++ {
		page := rig.Must(node.Events(t.Context(), query))
		require.Greater(t, page.NextAfter, query.After)
		found, query.After, more = append(found, sequences(page.Items)...), page.NextAfter, page.NextAfter < page.Head
	}
	return found, n
}

func TestFiltersAgreeWithAFoldOfTheLog(t *testing.T) {
	t.Parallel()
	d, ctx, random := rig.New(t), t.Context(), rand.New(rand.NewPCG(1, 2))
	// Each id is the start of another, or needs escaping in JSON or SQL.
	ids := []string{"a", "ab", `a"\'%?$1`, "é<\u2028>"}
	pick := func() string { return ids[random.IntN(len(ids))] }
	var live []*client.Stream
	for _, id := range ids {
		live = append(live, follow(t, d.Client, 0, client.EventFilter{Involving: id}), follow(t, d.Client, 0, client.EventFilter{QueueID: id}))
		rig.Must(d.CreateQueue(ctx, client.NewQueue{ID: id}))
		rig.Must(d.CreateAssignee(ctx, client.NewAssignee{ID: id}))
	}
	for range 300 {
		ticket, other := fmt.Sprint("T-", random.IntN(4)), rig.Must(json.Marshal(pick()))
		request := [][3]string{
			{"PUT", "", `{"queue_id":%s}`},
			{"PATCH", "", `{"attributes":{"queue_id":%s,"assignee_id":%[1]s}}`},
			{"POST", "/release", `{"queue_id":%s}`},
			{"PUT", "", `{"assignee_id":%s}`},
			{"POST", "/offer", `{"assignee_id":%s,"if_room":true}`},
			{"POST", "/accept", `{"assignee_id":%s}`},
			{"POST", "/touch", `{"reason":%s}`},
			{"POST", "/close", `{"reason":%s}`},
			{"POST", "/reopen", `{"reason":%s}`},
			{"POST", "/escalate", `{"queue_id":%s}`},
		}[random.IntN(10)]
		require.NotEqual(t, 400, rig.Must(d.Do(ctx, request[0], client.TicketPath(ticket)+request[1], fmt.Appendf(nil, request[2], other))).HTTPStatus)
	}

	log := rig.Must(d.Events(ctx, client.EventQuery{Limit: 1000})).Items
	involving, inQueue, last := map[string][]int64{}, map[string][]int64{}, map[string]client.Ticket{}
	for _, e := range log {
		var people, queues []string
		for _, assignee := range []*client.Assignee{e.Assignee, e.PreviousAssignee} {
			if assignee != nil {
				people = append(people, assignee.ID)
			}
		}
		if e.Queue != nil {
			queues = append(queues, e.Queue.ID)
		}
		if is := e.Ticket; is != nil {
			people, queues = append(people, last[is.ID].AssigneeID, is.AssigneeID), append(queues, last[is.ID].QueueID, is.QueueID)
			last[is.ID] = *is
		}
		for _, id := range ids {
			if slices.Contains(people, id) {
				involving[id] = append(involving[id], e.Sequence)
			}
			if slices.Contains(queues, id) {
				inQueue[id] = append(inQueue[id], e.Sequence)
			}
		}
	}
	check := func(query client.EventQuery, want []int64) {
		t.Helper()
		for _, query.Limit = range []int{3, 1000} {
			found, _ := pages(t, d.Node, query)
			require.Equal(t, want, found, "%+v", query)
		}
	}
	for i, id := range ids {
		require.Greater(t, len(involving[id]), len(rig.Must(d.Events(ctx, client.EventQuery{EventFilter: client.EventFilter{AssigneeID: id}})).Items))
		check(client.EventQuery{EventFilter: client.EventFilter{Involving: id}}, involving[id])
		check(client.EventQuery{EventFilter: client.EventFilter{QueueID: id}}, inQueue[id])
		require.Equal(t, involving[id], sequences(take(t, live[2*i], len(involving[id]))))
		require.Equal(t, inQueue[id], sequences(take(t, live[2*i+1], len(inQueue[id]))))

		since, until := log[random.IntN(50)].RecordedAt, log[len(log)-1-random.IntN(50)].RecordedAt
		check(client.EventQuery{
			EventFilter: client.EventFilter{Involving: id, QueueID: ids[0]},
			Since:       since.In(time.FixedZone("", 3600)).Format(time.RFC3339Nano), Until: until.Format(time.RFC3339Nano),
		}, append([]int64(nil), slices.DeleteFunc(slices.Clone(involving[id]), func(n int64) bool {
			return !slices.Contains(inQueue[ids[0]], n) || log[n-1].RecordedAt.Before(since) || !log[n-1].RecordedAt.Before(until)
		})...))
	}
	at := log[20].RecordedAt
	found, _ := pages(t, d.Node, client.EventQuery{Since: at.Format(time.RFC3339Nano), Until: at.Add(1).Format(time.RFC3339Nano)})
	require.Contains(t, found, log[20].Sequence, "since includes its own time")
	found, _ = pages(t, d.Node, client.EventQuery{Until: at.Format(time.RFC3339Nano)})
	require.NotContains(t, found, log[20].Sequence, "until leaves its own out")

	for _, path := range []string{
		"?since=yesterday", "?until=2026-01-01T00:00:00+01:00", "?since=2026-01-02T00:00:00Z&until=2026-01-01T00:00:00Z", "?involving=%00", "/stream?since=2026-01-01T00:00:00Z",
	} {
		require.Equal(t, 400, rig.Must(d.Do(ctx, "GET", "/v1/events"+path, nil)).HTTPStatus, path)
	}
}

// The index by type has only the first event of each run, which the pages start before, within and after.
func TestTypesAreFoundWithinTheRunsOfABatch(t *testing.T) {
	t.Parallel()
	d, ctx, random := rig.New(t), t.Context(), rand.New(rand.NewPCG(3, 4))
	batch := client.Batch{Atomic: true}
	for i := range 700 {
		status := []string{"open", "open", "parked", "closed"}[random.IntN(3+i/500)]
		batch.Commands = append(batch.Commands, client.Command{Method: "PUT", Path: fmt.Sprint("/v1/tickets/T-", random.IntN(40)), Body: []byte(`{"status":"` + status + `"}`)})
	}
	rig.Must(d.SendBatch(ctx, batch))
	log := rig.Must(d.Events(ctx, client.EventQuery{Limit: 1000})).Items
	var indexed int
	require.NoError(t, d.DB.QueryRow(`SELECT count(*) FROM allot_events WHERE run IS DISTINCT FROM 0`).Scan(&indexed))
	require.Less(t, indexed, len(log)/10)
	require.Greater(t, len(log), 300)

	check := func(from int64) {
		for _, types := range [][]client.EventType{{client.EventTicketParked}, {client.EventTicketCreated}, {client.EventTicketClosed, client.EventTicketReopened}} {
			want := sequences(slices.DeleteFunc(slices.Clone(log), func(e client.Event) bool { return e.Sequence <= from || !slices.Contains(types, e.Type) }))
			for _, limit := range []int{7, 1000} {
				found, _ := pages(t, d.Node, client.EventQuery{EventFilter: client.EventFilter{Types: types}, After: from, Limit: limit})
				require.True(t, slices.Equal(want, found), "%v after %d: want %v, found %v", types, from, want, found)
			}
		}
	}
	check(0)
	d.Settle()
	d.AwaitReports(t)
	rig.Must(d.AwaitJob(ctx, rig.Must(d.Prune(ctx, 50)).Job.ID))
	check(50)
}

// plant appends copies of the first event at some sequences, each recorded at 2020 plus as many seconds as an expression of n gives.
// Every other one names that time as format 1 did.
func plant(d *rig.Desk, series, seconds string) {
	rig.Must(d.DB.Exec(`
		INSERT INTO allot_events (workspace_id, sequence, id, type, ticket_id, body)
		SELECT 0, n, gen_random_uuid(), type, ticket_id, regexp_replace(body, '"@":"[^"]*"',
			to_char(timestamp '2020-01-01' + (` + seconds + `) * interval '1 second', CASE WHEN n % 2 = 0 THEN '"\"@' ELSE '"\"recorded_at' END || '\":\""YYYY-MM-DD"T"HH24:MI:SS"Z\""'))
		FROM allot_events, ` + series + ` n WHERE sequence = 1`))
}

func TestTimesAreFoundThoughTheyAreNotQuiteInOrder(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	create(t, d.Node, "T-1")
	d.WithholdLeases()
	plant(d, "generate_series(2, 3000)", "n - n % 3 * 10")
	start := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	for since := int64(100); since < 3100; since += 271 {
		var want []int64
		for n := int64(2); n <= 3000; n++ {
			if at := n - n%3*10; since <= at && at < since+40 {
				want = append(want, n)
			}
		}
		at := start.Add(time.Duration(since) * time.Second)
		found, _ := pages(t, d.Node, client.EventQuery{After: 1, Since: at.Format(time.RFC3339), Until: at.Add(40 * time.Second).Format(time.RFC3339)})
		require.Equal(t, want, found)
	}
}

func TestASearchOfALongLogComesInBoundedPages(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t), t.Context()
	rig.Must(d.CreateQueue(ctx, client.NewQueue{ID: "rare"}))
	d.WithholdLeases()
	// A page is bounded by sequences, so a gap stands for a million events that don't match.
	rig.Must(d.DB.Exec(`INSERT INTO allot_events (workspace_id, sequence, id, type, queue_id, body)
		SELECT 0, n, gen_random_uuid(), type, queue_id, body FROM allot_events, unnest(ARRAY[10000, 10001, 10002, 1200000]) n`))
	want, filter := []int64{1, 10000, 10001, 10002, 1200000}, client.EventFilter{QueueID: "rare"}
	found, n := pages(t, d.Node, client.EventQuery{EventFilter: filter, Wait: time.Second})
	require.Equal(t, want, found)
	require.GreaterOrEqual(t, n, 3)
	stream := follow(t, d.Client, 0, filter)
	require.Equal(t, want[:4], sequences(take(t, stream, 4)))
}
