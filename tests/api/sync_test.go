package api

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// Each batch is sent twice under one key, so that its stored outcome is read back too.
func TestVerifyAcceptsWhatPutsAndBatchesWrite(t *testing.T) {
	desk, u := start(t)
	large := func(letter string) string { return `"attributes":{"text":"` + strings.Repeat(letter, 2000) + `"}` }
	sent := 0
	all := func(commands ...string) []answer {
		t.Helper()
		sent++
		key := client.IdempotencyKey(fmt.Sprint(sent))
		first := u.ok("POST /v1/batch", batchOf(true, commands...), key)
		require.JSONEq(t, string(first.Body), string(u.ok("POST /v1/batch", batchOf(true, commands...), key).Body))
		_, results := first.results()
		return results
	}
	review := "/v1/tickets/" + all(
		`PUT /v1/queues/q {"mode":"pull","wrap_up_seconds":60,"pace_seconds":60,"targets":{"normal":3600},"source_version":0}`,
		`PUT /v1/queues/reviews {"mode":"pull"}`,
		`PUT /v1/assignees/ana {"channel_limits":{"chat":1},"source_version":0}`, `PUT /v1/assignees/ben`,
		`PUT /v1/tickets/T {"queue_id":"q","channel":"chat","assignee_id":"ana","source_version":0,`+large("a")+`}`,
		`POST /v1/tickets/T/escalate {"queue_id":"reviews"}`,
	)[5].Ticket.Escalation.ReviewTicketID
	all(`PUT `+review+` {"assignee_id":"ben",`+large("r")+`}`, `PUT `+review+` {"status":"closed"}`, `PUT `+review+` {"assignee_id":"ben"}`)
	all(`DELETE /v1/assignees/ben`, `PUT /v1/assignees/ben`, `PUT `+review+` {"assignee_id":"ben"}`)
	all(`POST /v1/assignees/ben/release`, `PUT `+review+` {"assignee_id":"ben"}`, `PUT /v1/tickets/T {"status":"closed","assignee_id":"ben",`+large("b")+`}`,
		`DELETE /v1/queues/reviews`, `DELETE /v1/queues/q`, `PUT /v1/tickets/T {"subject":"closed, in a deleted queue","due_at":null,`+large("a")+`}`)
	all(`PUT `+review+` {"status":"parked","parked_until":"2999-01-01T00:00:00Z"}`, `PUT /v1/tickets/T {"status":"open"}`,
		`POST /v1/tickets/T/offer `+ifRoom("ana"), `PUT /v1/tickets/T {"assignee_id":"ana"}`, `PUT /v1/queues/q {"mode":"pull"}`)
	all(`PUT /v1/tickets/U {"channel":"chat","assignee_id":"ben",`+large("u")+`}`, `DELETE /v1/assignees/ana`, `PUT /v1/assignees/ana`,
		`PUT /v1/tickets/U {"assignee_id":"ana"}`, `PUT /v1/tickets/T {"status":"parked","parked_until":"2000-01-01T00:00:00Z","assignee_id":"ben"}`)
	rig.Await(t, "the snooze's end", func() bool { return u.ticket("T").AssigneeID == "ben" })
	require.JSONEq(t, `{`+large("a")+`}`, `{"attributes":`+string(u.ticket("T").Attributes)+`}`)
	for range 2 {
		require.Equal(t, "0", u.refused(client.AlreadyExists, "POST /v1/batch", batchOf(true, `POST /v1/tickets {"id":"T"}`), client.IdempotencyKey("no")).member("index"))
	}
	desk.RequireSound()
}
