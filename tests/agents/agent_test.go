package agents

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestAnAgentKeyNeedsALiveAssignee(t *testing.T) {
	o := open(t)
	const create = "POST /v1/admin/keys"
	o.admin.expect(400, create, `{"name":"k","role":"agent"}`)
	o.admin.expect(400, create, `{"name":"k","assignee_id":"ana"}`)
	require.Contains(t, o.admin.expect(404, create, `{"role":"agent","assignee_id":"absent"}`), `"resource":"assignee"`)
	require.Contains(t, o.admin.expect(201, create, `{"name":"laptop","role":"agent","assignee_id":"ben"}`), `"name":"laptop","role":"agent","assignee_id":"ben"`)
	o.admin.expect(200, "DELETE /v1/assignees/ben", "")
	require.Contains(t, o.admin.expect(409, create, `{"role":"agent","assignee_id":"ben"}`), "assignee_removed")

	require.JSONEq(t, `{"name":"ana","role":"agent","workspace":"default","assignee_id":"ana","local":false}`, o.ana.expect(200, "GET /v1/me", ""))
	require.Contains(t, o.admin.expect(200, "GET /v1/me", ""), `"assignee_id":null`)
}

func TestAnAgentWorksTheirOwnTickets(t *testing.T) {
	o := open(t)
	ana := o.ana
	ana.expect(200, "POST /v1/assignees/ana/heartbeat", "")
	ana.expect(200, "PATCH /v1/assignees/ana", `{"status":"away","away_until":"2999-01-01T00:00:00Z","reason":"lunch"}`)
	ana.expect(200, "PATCH /v1/assignees/ana", `{"status":"available","wrap_up_until":null}`)
	for _, id := range []string{"T-1", "T-2", "T-3"} {
		o.give(id, "")
	}
	require.Contains(t, ana.expect(200, "POST /v1/assignees/ana/next", ""), `"id":"T-1"`)
	ana.expect(200, "POST /v1/tickets/T-1/touch", "")
	review := decode[client.Result](t, ana.expect(200, "POST /v1/tickets/T-1/escalate", `{"queue_id":"review"}`)).Ticket.Escalation.ReviewTicketID
	ana.expect(403, "GET /v1/tickets/"+review, "")
	o.admin.expect(200, "POST /v1/tickets/"+review+"/assign", ifRoom("ben"))
	for _, id := range []string{"T-2", "T-3"} {
		o.admin.expect(200, "POST /v1/tickets/"+id+"/offer", ifRoom("ana"))
	}
	ana.expect(403, "POST /v1/tickets/T-2/accept", `{"assignee_id":"ben"}`)
	ana.expect(200, "POST /v1/tickets/T-2/accept", "")
	require.Contains(t, ana.expect(409, "POST /v1/tickets/T-2/accept", ""), "invalid_state")
	ana.expect(200, "POST /v1/tickets/T-3/decline", `{"assignee_id":"ana"}`)
	require.Len(t, decode[client.Page[client.Ticket]](t, ana.expect(200, "GET /v1/tickets?assignee_id=ana", "")).Items, 2)
	require.Contains(t, ana.expect(200, "POST /v1/tickets/T-2/release", `{"queue_id":"review"}`), `"queue_id":"review"`)
	require.NotContains(t, ana.expect(200, "POST /v1/tickets/T-1/close", ""), "ben", "it closes ben's review too")
	ana.expect(403, "GET /v1/tickets/T-1", "")
	require.NotContains(t, ana.expect(200, "GET /v1/events?involving=ana", ""), `"id":"`+review)
	o.RequireSound()
}

func TestAnAgentMaySayNoMoreThanIsGranted(t *testing.T) {
	o := open(t)
	o.give("own", "ana")
	o.give("theirs", "ben")
	head := o.head()
	for _, body := range []string{
		`{"capacity":9}`, `{"capacity":null}`, `{"capacity":-1}`, `{"status":"away","name":"A"}`, `{"queues":[]}`, `{"skills":null}`, `{"skill_levels":null}`,
		`{"channel_limits":{}}`, `{"presence_timeout_seconds":null}`, `{"schedule_id":null}`, `{"status":"away","occurred_at":"2020-01-01T00:00:00Z"}`,
	} {
		o.ana.expect(403, "PATCH /v1/assignees/ana", body)
	}
	o.ana.expect(400, "PATCH /v1/assignees/ana", `{"status":"removed"}`)
	o.ana.expect(403, "POST /v1/tickets/own/close", `{"occurred_at":"2020-01-01T00:00:00Z"}`)
	o.ana.expect(403, "POST /v1/tickets/own/close", "", client.Actor("ben"))
	o.ana.expect(403, "POST /v1/tickets/own/close", "", client.Header{Name: "X-Actor-Encoded", Value: "ben"})
	o.ana.expect(403, "GET /v1/events?involving=ana&assignee_id=ben", "")
	o.ana.expect(403, "GET /v1/tickets?status=open&order=routing", "")
	o.ana.expect(403, "POST /v1/batch", `{"commands":[{"method":"POST","path":"/v1/tickets/own/close"}]}`)

	t.Log("a colleague's ticket and one that doesn't exist get the same answer, whatever else is wrong")
	for request, body := range map[string]string{"GET /v1/tickets/ID": "", "POST /v1/tickets/ID/close": `{"version":99}`, "POST /v1/tickets/ID/release": `{"queue_id":"absent"}`} {
		ask := func(id string) string {
			return strings.ReplaceAll(o.ana.expect(403, strings.Replace(request, "ID", id, 1), body), id, "ID")
		}
		require.Equal(t, ask("nobodys"), ask("theirs"))
	}
	require.Equal(t, head, o.head())
}

func TestATransferredTicketIsOutOfReachAtOnce(t *testing.T) {
	o := open(t)
	elsewhere := o.ana.on(o.AddNode())
	o.give("T-1", "ana")
	o.Settle()
	o.admin.expect(200, "POST /v1/admin/replicator/pause", "")
	elsewhere.expect(200, "POST /v1/tickets/T-1/touch", "")
	o.admin.expect(200, "POST /v1/tickets/T-1/transfer", ifRoom("ben"))
	require.NotContains(t, elsewhere.expect(403, "POST /v1/tickets/T-1/close", ""), "ben")
	elsewhere.expect(403, "GET /v1/tickets/T-1?on_lag=stale", "")
	require.Contains(t, elsewhere.expect(200, "GET /v1/tickets?assignee_id=ana&on_lag=stale", ""), `"items":[]`)

	t.Log("in a race exactly one of the two applies, as a closed ticket can't be transferred")
	for i := range 40 {
		path := fmt.Sprint("POST /v1/tickets/race-", i)
		o.give(fmt.Sprint("race-", i), "ana")
		elsewhere.expect(200, path+"/touch", "") // The node now has the ticket in its view.
		var (
			racers           sync.WaitGroup
			closed, transfer int
		)
		racers.Go(func() { closed = elsewhere.send(path+"/close", "").HTTPStatus })
		racers.Go(func() { transfer = o.admin.send(path+"/transfer", ifRoom("ben")).HTTPStatus })
		racers.Wait()
		require.Contains(t, [][2]int{{200, 409}, {403, 200}}, [2]int{closed, transfer})
	}
}

func TestEventsShowOnlyAColleaguesID(t *testing.T) {
	o := open(t)
	from := o.head()
	request := rig.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, fmt.Sprint(o.URL(), "/v1/events/stream?involving=ana&after=", from), nil))
	request.Header.Set("Authorization", "Bearer "+o.ana.secret)
	stream, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = stream.Body.Close() }()

	o.give("T-1", "ana")
	o.admin.expect(200, "POST /v1/tickets/T-1/transfer", ifRoom("ben"))
	o.admin.expect(200, "PATCH /v1/tickets/T-1", `{"subject":"`+private+`"}`)
	o.admin.expect(200, "PATCH /v1/tickets/T-1", `{"subject":null}`)
	o.admin.expect(200, "POST /v1/tickets/T-1/transfer", ifRoom("ana"))
	o.give("theirs", "ben")

	type page struct{ Items []json.RawMessage }
	path := fmt.Sprint("GET /v1/events?involving=ana&after=", from)
	seen, whole := decode[page](t, o.ana.expect(200, path, "")).Items, decode[page](t, o.admin.expect(200, path, "")).Items
	require.Len(t, seen, 3)
	require.Equal(t, whole[0], seen[0])
	for i, colleague := range map[int]string{1: "assignee", 2: "previous_assignee"} {
		want := decode[map[string]json.RawMessage](t, string(whole[i]))
		require.Contains(t, string(want[colleague]), private)
		before := decode[map[string]json.RawMessage](t, string(want["before"]))
		delete(before, colleague)
		want[colleague], want["before"] = json.RawMessage(`{"id":"ben"}`), rig.Must(json.Marshal(before))
		require.JSONEq(t, string(rig.Must(json.Marshal(want))), string(seen[i]))
	}

	var streamed strings.Builder
	for !strings.Contains(streamed.String(), string(seen[2])) {
		_, err := io.CopyN(&streamed, stream.Body, 1)
		require.NoError(t, err)
		require.NotContains(t, streamed.String(), private)
	}
	require.Contains(t, streamed.String(), string(seen[1]))
	require.Equal(t, 3, strings.Count(streamed.String(), "\ndata: "))
}

func TestIdempotencyKeysAreTheAssigneesOwn(t *testing.T) {
	o := open(t)
	key := client.IdempotencyKey("k")
	o.give("own", "ana")
	o.give("theirs", "ben")
	// All three are named ana.
	ben, writer := o.keyed(client.Key{Name: "ana", Role: "agent", AssigneeID: "ben"}), o.keyed(client.Key{Name: "ana"})
	ben.expect(200, "POST /v1/tickets/theirs/touch", "", key)
	writer.expect(404, "GET /v1/commands/k", "")
	require.False(t, writer.send("POST /v1/tickets/theirs/touch", "", key).Replayed)
	require.NotContains(t, o.ana.expect(403, "POST /v1/tickets/theirs/touch", "", key), private)

	key = client.IdempotencyKey("closing")
	first := o.ana.expect(200, "POST /v1/tickets/own/close", "", key)
	again := o.keyed(client.Key{Name: "phone", Role: "agent", AssigneeID: "ana"}).send("POST /v1/tickets/own/close", "", key)
	require.True(t, again.Replayed)
	require.Equal(t, first, string(again.Body))
}

func TestRemovingTheAssigneeRevokesTheKeyForGood(t *testing.T) {
	const remove, revive = `{"method":"DELETE","path":"/v1/assignees/ana"}`, `{"method":"PUT","path":"/v1/assignees/ana"}`
	for name, requests := range map[string][][2]string{
		"alone":     {{"DELETE /v1/assignees/ana", ""}, {"POST /v1/assignees", `{"id":"ana"}`}},
		"in order":  {{"POST /v1/batch", `{"commands":[` + remove + `,` + revive + `]}`}},
		"in atomic": {{"POST /v1/batch", `{"atomic":true,"commands":[` + remove + `,` + revive + `]}`}},
	} {
		t.Run(name, func(t *testing.T) {
			o := open(t)
			ben, elsewhere := o.keyed(client.Key{Role: "agent", AssigneeID: "ben"}), o.ana.on(o.AddNode())
			stream := rig.Must(elsewhere.Stream(t.Context(), o.head(), client.EventFilter{Involving: "ana", TicketID: "none"}))
			for _, request := range requests {
				require.Less(t, o.admin.send(request[0], request[1]).HTTPStatus, 300)
				o.ana.expect(401, "GET /v1/me", "")
			}
			key := client.IdempotencyKey("k")
			elsewhere.expect(401, "PATCH /v1/assignees/ana", `{"status":"away"}`, key)
			o.keyed(client.Key{Role: "agent", AssigneeID: "ana"}).expect(200, "PATCH /v1/assignees/ana", `{"status":"away"}`, key)
			_, err := stream.Next()
			require.ErrorIs(t, err, io.EOF)
			elsewhere.expect(401, "GET /v1/me", "")
			ben.expect(200, "GET /v1/me", "")
			require.Equal(t, 1, strings.Count(o.admin.expect(200, "GET /v1/admin/keys", ""), `"revoked_at":"`))
			require.Equal(t, 1, strings.Count(o.admin.expect(200, "GET /v1/admin/audit", ""), `"actor":"allot","action":"key.revoked"`))
			o.RequireSound()
		})
	}
}

func TestARevocationThatFailsAfterTheRemovalIsMadeUpFor(t *testing.T) {
	o := open(t)
	rig.Must(o.DB.Exec(`ALTER TABLE allot_keys ADD CONSTRAINT stuck CHECK (revoked_at IS NULL)`))
	o.admin.expect(200, "DELETE /v1/assignees/ana", "")
	o.admin.expect(201, "POST /v1/assignees", `{"id":"ana"}`)
	o.give("T-1", "ana")
	o.ana.expect(200, "GET /v1/me", "")
	o.ana.expect(401, "POST /v1/tickets/T-1/close", "")

	bystander := o.keyed(client.Key{Role: "reader", Name: "bystander"})
	rig.Must(o.DB.Exec(`ALTER TABLE allot_keys DROP CONSTRAINT stuck`))
	rig.Await(t, "the revocation", func() bool { return o.ana.send("GET /v1/me", "").HTTPStatus == 401 })
	bystander.expect(200, "GET /v1/me", "")
}

func TestAKeyMadeDuringTheRemovalIsNotLeftLive(t *testing.T) {
	o := open(t)
	// The key's transaction waits for this lock once it has found the assignee.
	holder := rig.Must(o.DB.Begin())
	defer func() { _ = holder.Rollback() }()
	rig.Must(holder.Exec(`SELECT FROM allot_directory FOR UPDATE`))
	made := make(chan client.Raw, 1)
	go func() { made <- o.admin.send("POST /v1/admin/keys", `{"role":"agent","assignee_id":"ben"}`) }()
	rig.Await(t, "the key to wait", func() (waiting bool) {
		require.NoError(t, o.DB.QueryRow(`SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`).Scan(&waiting))
		return waiting
	})
	o.admin.expect(200, "DELETE /v1/assignees/ben", "")
	require.NoError(t, holder.Commit())
	require.Contains(t, string((<-made).Body), "assignee_removed")
	require.Equal(t, 1, strings.Count(o.admin.expect(200, "GET /v1/admin/keys", ""), `"revoked_at":"`))
}
