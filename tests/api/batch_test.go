package api

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// batchOf takes commands such as `POST /v1/tickets {"id":"T"}`.
func batchOf(atomic bool, commands ...string) string {
	batch := client.Batch{Atomic: atomic, Commands: []client.Command{}}
	for _, command := range commands {
		parts := append(strings.SplitN(command, " ", 3), "null")
		batch.Commands = append(batch.Commands, client.Command{Method: parts[0], Path: parts[1], Body: json.RawMessage(parts[2])})
	}
	return string(rig.Must(json.Marshal(batch)))
}

func (a answer) results() (statuses []int, bodies []answer) {
	var batch client.BatchResult
	_ = json.Unmarshal(a.Body, &batch) // Any other body has no results.
	for _, result := range batch.Results {
		body := answer{Raw: client.Raw{Body: result.Body}}
		_ = json.Unmarshal(result.Body, &body)
		statuses, bodies = append(statuses, result.Status), append(bodies, body)
	}
	return statuses, bodies
}

func TestABatchAppliesInOrderAndAnswersAsEachRouteWould(t *testing.T) {
	desk, u := start(t)
	a := u.ok("POST /v1/batch", batchOf(false,
		`POST /v1/queues {"id":"q","mode":"pull"}`,
		`PUT /v1/assignees/ana {"capacity":1,"queues":["q"]}`,
		`PUT /v1/tickets/OPS%2F1 {"assignee_id":"ana"}`,
		`POST /v1/tickets {"id":"T","assignee_id":"ana","if_room":true}`,
		`POST /v1/tickets {"id":"T","colour":"red"}`,
		`POST /v1/tickets {"id":"T","subject":"\u0000"}`,
		`POST /v1/tickets/absent/close`,
		`POST /v1/tickets {"id":"T","queue_id":"q"}`,
		`POST /v1/tickets/OPS%2F1/close`,
		`post /v1/assignees/ana/next`,
		`DELETE /v1/assignees/ana`,
	), client.Actor("someone"))
	statuses, bodies := a.results()
	require.Equal(t, []int{201, 201, 201, 409, 400, 400, 404, 201, 200, 200, 200}, statuses)
	require.Equal(t, "OPS/1", bodies[2].Ticket.ID)
	require.Equal(t, 1, bodies[3].Assignee.Load)
	require.Equal(t, "T", bodies[9].Ticket.ID)
	require.Equal(t, u.head(), a.Sequence)
	require.JSONEq(t, string(u.send("POST /v1/tickets/absent/close", "").Body), string(bodies[6].Body))
	for _, event := range u.events("").Items {
		require.Equal(t, "someone", *event.OnBehalfOf)
	}
	desk.RequireSound()
}

func TestABatchTakesOnlyCommandsOnTheDesk(t *testing.T) {
	_, u := start(t)
	u.hire("ana", 1)
	for _, command := range []string{
		"GET /v1/tickets", "POST /v1/assignees/ana/heartbeat", "PATCH /v1/settings", "POST /v1/schedules", "POST /v1/batch", "POST /v1/admin/keys",
		"POST /v1/tickets/T/erase", "PUT /v1/tickets/T?x=1", "PUT /v1/tickets/", "PUT /v1/tickets/%zz", "PUT /v1/tickets/..", "POST tickets", "POST ",
	} {
		statuses, _ := u.ok("POST /v1/batch", batchOf(false, command)).results()
		require.Equal(t, []int{400}, statuses, command)
		require.Equal(t, "1", u.refused(client.InvalidRequest, "POST /v1/batch", batchOf(true, "POST /v1/tickets", command)).member("index"), command)
	}
	u.refused(client.InvalidRequest, "POST /v1/batch", batchOf(true, "POST /v1/assignees/ana/next"))
	u.refused(client.InvalidRequest, "POST /v1/batch", "")
	u.refused(client.InvalidRequest, "POST /v1/batch", batchOf(false, slices.Repeat([]string{"POST /v1/tickets"}, 1001)...))
	u.refused(client.InvalidRequest, "POST /v1/batch", batchOf(false, "POST /v1/tickets"), client.IdempotencyKey("k"))
	u.refused(client.InvalidRequest, "POST /v1/batch", `{"atomic":true,"commands":[{"method":"POST","path":"/v1/tickets","idempotency_key":"k"}]}`)
	require.Equal(t, "[]", u.ok("POST /v1/batch", batchOf(true)).member("results"))
	require.EqualValues(t, 1, u.head())
}

func TestABatchSharesIdempotencyKeysWithTheRoutes(t *testing.T) {
	_, u := start(t)
	alone := u.ok("POST /v1/tickets", `{"subject": "a"}`, client.IdempotencyKey("one"))
	const body = `{"commands":[
		{"method":"POST","path":"/v1/tickets","body":{"subject":"a"},"idempotency_key":"one"},
		{"method":"POST","path":"/v1/tickets","idempotency_key":"two"},
		{"method":"POST","path":"/v1/queues","idempotency_key":"two"}]}`
	first := u.ok("POST /v1/batch", body)
	statuses, bodies := first.results()
	require.Equal(t, []int{201, 201, 422}, statuses)
	require.JSONEq(t, string(alone.Body), string(bodies[0].Body))
	require.JSONEq(t, string(first.Body), string(u.ok("POST /v1/batch", body).Body))
	require.EqualValues(t, 2, u.head())
}

func TestLargeBatchesAtOnceEachKeepTheirOrder(t *testing.T) {
	desk, u := start(t)
	other := user{t, desk.AddNode().Client}
	u.hire("ana", 4)
	answers := together(4, func(i int) answer {
		commands := []string{fmt.Sprint("PUT /v1/tickets/", i)}
		for len(commands) < 599 {
			commands = append(commands, fmt.Sprintf("POST /v1/tickets/%d/assign %s", i, ifRoom("ana")), fmt.Sprintf("POST /v1/tickets/%d/release", i))
		}
		return []user{u, other}[i%2].send("POST /v1/batch", batchOf(false, commands...))
	})
	for _, a := range answers {
		statuses, _ := a.results()
		require.Equal(t, append([]int{201}, slices.Repeat([]int{200}, 598)...), statuses)
	}
	desk.RequireSound()
}

func TestAnAtomicBatchCommitsAllOrNothing(t *testing.T) {
	desk, u := start(t)
	u.hire("ana", 1, "A")
	u.hire("ben", 1, "B")
	swap := []string{
		`PUT /v1/tickets/A {"assignee_id":null,"reason":"swap","attributes":{"text":"` + strings.Repeat("x", 2000) + `"}}`,
		`POST /v1/tickets/B/transfer ` + ifRoom("ana"), `POST /v1/tickets/A/assign ` + ifRoom("ben"), `PUT /v1/tickets/C`,
	}
	head := u.head()
	for range 2 {
		refusal := u.refused(client.AtCapacity, "POST /v1/batch", batchOf(true, append(swap, `PUT /v1/tickets/C {"assignee_id":"ana"}`)...), client.IdempotencyKey("no"))
		require.Equal(t, []string{"4", "null", "null"}, []string{refusal.member("index"), refusal.member("ticket"), refusal.member("assignee")})
	}
	require.Equal(t, head, u.head())

	first := u.ok("POST /v1/batch", batchOf(true, swap...), client.IdempotencyKey("yes"))
	statuses, bodies := first.results()
	require.Equal(t, []int{200, 200, 200, 201}, statuses)
	require.Equal(t, client.Open, bodies[0].Ticket.Status, "each result is as of its own command")
	require.Equal(t, []int64{head + 2, head + 3, head + 4, head + 5}, []int64{bodies[0].Sequence, bodies[1].Sequence, bodies[2].Sequence, first.Sequence})
	events := u.events(fmt.Sprint("after=", head)).Items
	require.Equal(t, []string{"put_ticket", "swap", "transfer"}, []string{events[1].Command, *events[1].Reason, events[2].Command})
	require.Nil(t, events[2].Reason)

	again := u.ok("POST /v1/batch", batchOf(true, swap...), client.IdempotencyKey("yes"))
	require.True(t, again.Replayed)
	require.JSONEq(t, string(first.Body), string(again.Body))
	require.JSONEq(t, string(first.Body), u.get("/v1/commands/yes").member("body"))
	u.refused(client.IdempotencyKeyReused, "POST /v1/batch", batchOf(true, swap[0]), client.IdempotencyKey("yes"))
	desk.RequireSound()
}

func TestAnAtomicBatchSearchesWhatItsEarlierCommandsLeave(t *testing.T) {
	desk, u := start(t)
	u.ok("PUT /v1/queues/q", `{"mode":"pull"}`)
	u.hire("ana", 4, "A1", "A2")
	u.hire("ben", 4, "B1")
	for _, id := range []string{"1", "2", "3"} {
		u.ok("PUT /v1/tickets/"+id, `{"queue_id":"q"}`)
	}
	emptying := []string{"POST /v1/tickets/1/close", `PATCH /v1/tickets/2 {"queue_id":null}`, "POST /v1/tickets/3/close"}
	for _, commands := range [][]string{emptying[:2], append(slices.Clone(emptying), `PUT /v1/assignees/cy {"queues":["q"]}`)} {
		u.refused(client.InvalidState, "POST /v1/batch", batchOf(true, append(slices.Clone(commands), "DELETE /v1/queues/q")...))
	}
	u.ok("POST /v1/batch", batchOf(true, append(emptying, "DELETE /v1/queues/q",
		`PUT /v1/tickets/new {"assignee_id":"ana"}`, "POST /v1/tickets/A1/transfer "+ifRoom("ben"), "POST /v1/assignees/ben/release",
		"POST /v1/tickets/A2/transfer "+ifRoom("ben"), "DELETE /v1/assignees/ana")...))
	require.Equal(t, []string{"A2"}, u.get("/v1/tickets?consistency=strong&status=assigned").ids())
	desk.RequireSound()
}

func TestRacingAtomicBatchesNeverShowHalfOfOne(t *testing.T) {
	desk, u := start(t)
	nodes := []user{u, {t, desk.AddNode().Client}}
	u.hire("ana", 5)
	answers := together(12, func(i int) answer {
		return nodes[i%2].send("POST /v1/batch", batchOf(true,
			fmt.Sprintf(`PUT /v1/tickets/a%d {"assignee_id":"ana"}`, i), fmt.Sprintf(`PUT /v1/tickets/b%d {"assignee_id":"ana"}`, i)))
	})
	require.Equal(t, tally{succeeded: 2, client.AtCapacity: 10}, count(answers))
	require.Len(t, u.get("/v1/tickets?consistency=strong").Items, 4)
}

func TestEachCommandOfABatchCountsAgainstTheRate(t *testing.T) {
	desk, u := start(t)
	u.ok("POST /v1/workspaces", `{"id":"slow","commands_per_second":3}`)
	u = user{t, desk.In("slow")}
	commands := slices.Repeat([]string{"POST /v1/tickets"}, 100)
	u.refused(client.RateLimited, "POST /v1/batch", batchOf(true, commands...))
	statuses, _ := u.ok("POST /v1/batch", batchOf(false, commands...)).results()
	applied := int(u.head())
	require.GreaterOrEqual(t, applied, 3)
	require.Less(t, applied, 100)
	require.Equal(t, slices.Concat(slices.Repeat([]int{201}, applied), slices.Repeat([]int{429}, 100-applied)), statuses)
}

func TestOnlyAWritersLargeBodyIsRead(t *testing.T) {
	desk, u := start(t)
	large := func(n int) string {
		return batchOf(false, slices.Repeat([]string{`POST /v1/tickets {"attributes":{"a":"` + strings.Repeat("x", 15_000) + `"}}`}, n)...)
	}
	statuses, _ := u.ok("POST /v1/batch", large(30)).results()
	require.Equal(t, slices.Repeat([]int{201}, 30), statuses)
	u.refused(client.TooLarge, "POST /v1/batch", large(300))
	u.refused(client.TooLarge, "POST /v1/tickets", large(30))

	var reader string
	require.NoError(t, json.Unmarshal([]byte(u.ok("POST /v1/admin/keys", `{"name":"r","role":"reader"}`).member("secret")), &reader))
	u.withKey(reader).refused(client.Forbidden, "POST /v1/batch", batchOf(false, "POST /v1/tickets"))
	u.withKey(reader).refused(client.Forbidden, "POST /v1/batch", large(200))
	for _, framing := range []string{"Content-Length: 4000000", "Transfer-Encoding: chunked", "Content-Length: 4000000\r\nExpect: 100-continue"} {
		for key, status := range map[string]int{"wrong": 401, reader: 403} {
			// No body is ever sent, so an answer shows that none was waited for.
			conn := rig.Must(new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(desk.URL(), "http://")))
			require.NoError(t, conn.SetDeadline(time.Now().Add(rig.Patience)))
			rig.Must(fmt.Fprintf(conn, "POST /v1/batch HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n%s\r\n\r\n", key, framing))
			response, err := http.ReadResponse(bufio.NewReader(conn), nil)
			require.NoError(t, err)
			require.Equal(t, status, response.StatusCode, framing)
			require.True(t, response.Close)
			require.NoError(t, response.Body.Close())
			require.NoError(t, conn.Close())
		}
	}
}

func TestABodyThatItsRouteCannotReadFailsOnlyItsOwnCommand(t *testing.T) {
	_, u := start(t)
	const good = `{"method":"PUT","path":"/v1/tickets/good"}`
	for _, body := range []string{`{"subject":"cut \ud83d"}`, "{\"subject\":\"caf\xe9\"}", `{"subject":"a","subject":"b"}`, `{"attributes":{"a":1,"a":2}}`} {
		commands := `"commands":[` + good + `,{"method":"PUT","body":` + body + `,"path":"/v1/tickets/bad"},` + good + `]}`
		_, results := u.ok("POST /v1/batch", `{`+commands).results()
		require.JSONEq(t, string(u.refused(client.InvalidRequest, "PUT /v1/tickets/bad", body).Body), string(results[1].Body))
		require.Equal(t, "good", results[2].Ticket.ID)
		require.Equal(t, "1", u.refused(client.InvalidRequest, "POST /v1/batch", `{"atomic":true,`+commands).member("index"))
	}
	for _, rest := range []string{`"path":"/v1/tickets/\ud83d"`, `"path":"/v1/tickets/a","path":"/v1/tickets/b"`, `"path":"/v1/tickets/a","body":{}`} {
		u.refused(client.InvalidRequest, "POST /v1/batch", `{"commands":[{"method":"PUT","body":{},`+rest+`}]}`)
	}
	require.EqualValues(t, 1, u.head())
}

func TestTurnsInOneCommitCountInTheirOrder(t *testing.T) {
	_, u := start(t)
	for _, atomic := range []bool{false, true} {
		named := strings.NewReplacer("#", fmt.Sprint(atomic)).Replace
		u.ok(named("PUT /v1/queues/q#"), `{"strategy":"rotation"}`)
		commands := []string{named(`PUT /v1/assignees/ana# {"queues":["q#"]}`), named(`PUT /v1/assignees/ben# {"queues":["q#"]}`)}
		for _, id := range []string{"ben", "ana"} {
			commands = append(commands, named(`PUT /v1/tickets/`+id+`# {"queue_id":"q#","assignee_id":"`+id+`#"}`))
		}
		u.ok("POST /v1/batch", batchOf(atomic, commands...))
		u.ok(named("PUT /v1/tickets/T#"), named(`{"queue_id":"q#"}`))
		rig.Await(t, "the router", func() bool { return u.ticket(named("T#")).AssigneeID != "" })
		require.Equal(t, named("ben#"), u.ticket(named("T#")).AssigneeID)
	}
}
