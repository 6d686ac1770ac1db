package api

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func requireReplayOf(t *testing.T, first, again answer) {
	t.Helper()
	require.False(t, first.Replayed)
	require.True(t, again.Replayed)
	require.Equal(t, first.HTTPStatus, again.HTTPStatus)
	require.Equal(t, first.Header.Get("Content-Type"), again.Header.Get("Content-Type"))
	require.Equal(t, string(first.Body), string(again.Body))
}

func TestAKeyKeepsItsFirstOutcomeAfterTheDeskHasMovedOn(t *testing.T) {
	desk, nodes := twoNodes(t)
	steps := []struct {
		request, body string
		status        int
	}{
		{"POST /v1/tickets/T-1/close", "", 404},
		{"POST /v1/assignees", `{"id":"ana","capacity":1}`, 201},
		{"POST /v1/assignees", `{"id":"ben"}`, 201},
		{"POST /v1/tickets", `{"attributes":{"n":1.10,"text":"<\u2028>"}}`, 201},
		{"POST /v1/tickets", `{"id":"T-1","assignee_id":"ana","update_id":0}`, 201},
		{"POST /v1/tickets", ifRoom("ana"), 409},
		{"PATCH /v1/tickets/T-1", `{"priority":"high"}`, 200},
		{"PATCH /v1/tickets/T-1", `{"priority":"high"}`, 200},
		{"POST /v1/tickets/T-1/transfer", ifRoom("ben"), 200},
		{"POST /v1/tickets/T-1/park", "", 200},
		{"POST /v1/tickets/T-1/reopen", "", 200},
		{"PATCH /v1/assignees/ben", `{"capacity":9}`, 200},
		{"DELETE /v1/assignees/ben", "", 200},
		{"POST /v1/queues", `{"id":"support"}`, 201},
		{"DELETE /v1/queues/support", "", 200},
	}
	firsts := make([]answer, len(steps))
	for i, step := range steps {
		key := client.IdempotencyKey(fmt.Sprint(i))
		require.Equal(t, "command", nodes[1].refused(client.NotFound, "GET /v1/commands/"+key.Value, "").Resource)
		firsts[i] = nodes[0].send(step.request, step.body, key)
		require.Equal(t, step.status, firsts[i].HTTPStatus, "%s", firsts[i].Body)
		requireReplayOf(t, firsts[i], nodes[0].send(step.request, step.body, key))
	}
	head := nodes[0].head()
	for i, step := range steps {
		requireReplayOf(t, firsts[i], nodes[1].send(step.request, step.body, client.IdempotencyKey(fmt.Sprint(i))))
		stored := nodes[1].get(fmt.Sprint("/v1/commands/", i))
		require.Equal(t, fmt.Sprint(step.status), stored.member("status"))
		require.JSONEq(t, string(firsts[i].Body), stored.member("body"))
	}
	require.Equal(t, head, nodes[0].head())
	desk.RequireSound()
}

func TestOneKeySentAtOnceToTwoNodesHasOneOutcome(t *testing.T) {
	desk, nodes := twoNodes(t)
	const rounds, copies = 8, 12
	for round := range rounds {
		// With generated ids no two copies share a row, so only the key can stop them.
		answers := together(copies, func(i int) answer {
			return nodes[i%2].send("POST /v1/tickets", "", client.IdempotencyKey(fmt.Sprint("same-", round)))
		})
		replays := 0
		for _, a := range answers {
			require.Equal(t, 201, a.HTTPStatus, "%s", a.Body)
			require.Equal(t, string(answers[0].Body), string(a.Body))
			if a.Replayed {
				replays++
			}
		}
		require.Equal(t, copies-1, replays)

		require.Equal(t, tally{succeeded: 1, client.IdempotencyKeyReused: copies - 1}, count(together(copies, func(i int) answer {
			return nodes[i%2].send("POST /v1/tickets", fmt.Sprintf(`{"subject":"%d"}`, i), client.IdempotencyKey(fmt.Sprint("rival-", round)))
		})))
	}
	require.EqualValues(t, 2*rounds, nodes[0].head())
	desk.RequireSound()
}

func TestWhatCountsAsTheSameRequest(t *testing.T) {
	desk, u := start(t)
	u.open("T-1", "T-2")
	key := client.IdempotencyKey("k")
	const body = `{"reason":"café","version":1}`

	u.refused(client.InvalidRequest, "POST /v1/tickets/T-1/park", `{"reasn":"a 400 stores nothing"}`, key)
	first := u.ok("POST /v1/tickets/T-1/park", body, key)
	requireReplayOf(t, first, u.send("POST /v1/tickets/T%2D1/park", "\uFEFF"+`{ "version": 1, "reason": "caf\u00e9" }`, key, client.Actor("someone")))
	for _, other := range [][2]string{
		{"POST /v1/tickets/T-1/park", strings.Replace(body, "café", "tea", 1)},
		{"POST /v1/tickets/T-2/park", body},
		{"POST /v1/tickets/T-1/close", body},
		{"PATCH /v1/tickets/T-1", body},
	} {
		require.False(t, u.refused(client.IdempotencyKeyReused, other[0], other[1], key).Replayed)
	}

	empty := client.IdempotencyKey("K")
	requireReplayOf(t, u.ok("POST /v1/tickets", "", empty), u.send("POST /v1/tickets", "{}", empty))

	_, err := desk.DB.ExecContext(t.Context(), `UPDATE allot_outcomes SET stored_at = now() - interval '23 hours 59 minutes'`)
	require.NoError(t, err)
	require.NoError(t, desk.App.Stop())
	requireReplayOf(t, first, user{t, desk.AddNode().Client}.send("POST /v1/tickets/T-1/park", body, key))
}

func TestOnlyOldOutcomesExpire(t *testing.T) {
	desk, u := start(t)
	// One of each pair points at an event, and the other, a refusal, has a body.
	for _, key := range []string{"old", "new"} {
		u.ok("POST /v1/tickets", `{"id":"`+key+`"}`, client.IdempotencyKey(key))
		u.refused(client.NotFound, "POST /v1/tickets/none/close", "", client.IdempotencyKey(key+" refusal"))
		rig.Must(desk.DB.ExecContext(t.Context(), `UPDATE allot_outcomes SET stored_at = (stored_at AT TIME ZONE 'UTC' - interval '13 hours') AT TIME ZONE 'UTC'`))
	}
	require.NoError(t, desk.App.Stop())
	u = user{t, desk.AddNode().Client}
	rig.Await(t, "expiry", func() bool { return u.send("GET /v1/commands/old", "").HTTPStatus == 404 })
	for key, status := range map[string]int{"old%20refusal": 404, "new": 200, "new%20refusal": 200} {
		require.Equal(t, status, u.send("GET /v1/commands/"+key, "").HTTPStatus, key)
	}
}

func TestAKeyInQuotesIsTheKeyWithoutThem(t *testing.T) {
	_, u := start(t)
	long := strings.Repeat("k", 255)
	for spelled, key := range map[string]string{`"k"`: "k", `"a \"b\" \\"`: `a "b" \`, `"` + long + `"`: long} {
		first := u.ok("POST /v1/tickets", "", client.IdempotencyKey(spelled))
		for _, same := range []string{spelled, key} {
			requireReplayOf(t, first, u.send("POST /v1/tickets", "", client.IdempotencyKey(same)))
			require.JSONEq(t, string(first.Body), u.get("/v1/commands/"+url.PathEscape(same)).member("body"))
		}
	}
	for _, itsOwn := range []string{`"k`, `k"`, `"\k"`, `"k"k"`, `""`} {
		requireReplayOf(t, u.ok("POST /v1/tickets", "", client.IdempotencyKey(itsOwn)), u.send("POST /v1/tickets", "", client.IdempotencyKey(itsOwn)))
	}
}

// The first release stored `"k"` with its quotes. Today that key is spelled `"\"k\""`, which lets a test store one.
func TestAKeyThatWasStoredWithItsQuotesStillReplays(t *testing.T) {
	_, u := start(t)
	u.open("T-1")
	const request, body = "PATCH /v1/tickets/T-1", `{"subject":"first"}`
	former := u.ok(request, body, client.IdempotencyKey(`"\"k\""`))
	// Straight after a change to the ticket, the node has all that it needs to decide without a load.
	for i := range 10 {
		u.ok(request, fmt.Sprintf(`{"subject":"%d"}`, i))
		requireReplayOf(t, former, u.send(request, body, client.IdempotencyKey(`"k"`)))
	}

	bare := u.ok(request, `{"subject":"another"}`, client.IdempotencyKey("k"))
	requireReplayOf(t, bare, u.send(request, `{"subject":"another"}`, client.IdempotencyKey("k")))
	requireReplayOf(t, former, u.send(request, body, client.IdempotencyKey(`"k"`)))
	require.JSONEq(t, string(bare.Body), u.get("/v1/commands/k").member("body"))
	require.JSONEq(t, string(former.Body), u.get("/v1/commands/%22k%22").member("body"))
}

// Stored outcomes outlive a release. If these hashes change, a retry across an upgrade applies twice or gets a 422.
func TestTheStoredHashesOfAKeyNeverChange(t *testing.T) {
	desk, u := start(t)
	u.refused(client.NotFound, "POST /v1/tickets/OPS%2F12/assign", `{"update_id": 7, "assignee_id": "Ив\u0430н"}`, client.IdempotencyKey("retry-1"))
	var key, fingerprint string
	require.NoError(t, desk.DB.QueryRowContext(t.Context(), `SELECT key, fingerprint FROM allot_outcomes`).Scan(&key, &fingerprint))
	require.Equal(t, "cb24ba57-8b71-1370-8be8-ca0423043986", key)
	require.Equal(t, "e5018b66-623e-f3ee-a83d-f9a175cfadf9", fingerprint)
}
