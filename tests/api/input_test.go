package api

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func nested(levels int) string {
	return strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels)
}

func attributesOfSize(bytes int) string {
	return `{"a":"` + strings.Repeat("x", bytes-len(`{"a":""}`)) + `"}`
}

func quoted(text string) string { return string(rig.Must(json.Marshal(text))) }

func TestBadInputIsRefusedByName(t *testing.T) {
	_, u := start(t)
	u.hire("ana", 4)
	u.open("T-1")
	head := u.head()

	const assignees, tickets, assign = "POST /v1/assignees", "POST /v1/tickets", "POST /v1/tickets/T-1/assign"
	for _, bad := range []struct{ request, body, names string }{
		{tickets, `{"subject":`, "JSON"},
		{tickets, `{"subject":"a",}`, "JSON"},
		{tickets, `{'subject':'a'}`, "JSON"},
		{tickets, `{} {}`, "JSON"},
		{tickets, `[{}]`, "object"},
		{tickets, `null`, "object"},
		{tickets, `subject=a&priority=high`, "JSON"},
		{tickets, "\xff\xfe{\x00}\x00", "UTF-8"},
		{tickets, "{\"subject\":\"caf\xe9\"}", "UTF-8"},
		{tickets, `{"subject":"\ud83d"}`, "subject"},
		{tickets, `{"subjet":"a"}`, "subjet"},
		{tickets, `{"Subject":"a"}`, "Subject"},
		{tickets, `{"subject":"a","subject":"b"}`, "subject"},
		{tickets, `{"subject":7}`, "subject"},
		{tickets, `{"subject":"a\u0000"}`, "subject"},
		{tickets, `{"subject":"` + strings.Repeat("é", 1001) + `"}`, "subject"},
		{tickets, `{"reason":"` + strings.Repeat("é", 1001) + `"}`, "reason"},
		{tickets, `{"priority":"asap"}`, "urgent"},
		{tickets, `{"priority":1}`, "priority"},
		{tickets, `{"priority":{}}`, "priority"},
		{tickets, `{"status":"closed"}`, "status"},
		{tickets, `{"attributes":[]}`, "attributes"},
		{tickets, `{"attributes":{"a":["\u0000"]}}`, "attributes.a.0"},
		{tickets, `{"attributes":{"\u0000":1}}`, "attributes"},
		{tickets, `{"attributes":` + nested(33) + `}`, "32 levels"},
		{tickets, `{"attributes":` + nested(20_000) + `}`, "attributes"},
		{tickets, `{"attributes":` + attributesOfSize(16<<10+1) + `}`, "attributes"},
		{tickets, `{"created_at":"2026-03-01"}`, "created_at"},
		{tickets, `{"created_at":"2026-03-01T09:30:00"}`, "zone"},
		{tickets, `{"created_at":"2026-03-01T09:30:00+090"}`, "created_at"},
		{tickets, `{"created_at":"2026-03-01T09:30:00+2500"}`, "created_at"},
		{tickets, `{"created_at":"2026-03-01T09:30:00 CST"}`, "zone"},
		{tickets, `{"created_at":"2026-03-01T09:30:00[Asia/Tokyo]"}`, "zone"},
		{tickets, `{"created_at":"2026-02-30T09:30:00Z"}`, "created_at"},
		{tickets, `{"created_at":"0000-01-01T00:00:00Z"}`, "created_at"},
		{tickets, `{"occurred_at":"9999-12-31T23:59:59-10:00"}`, "occurred_at"},
		{tickets, `{"occurred_at":1772357400}`, "occurred_at"},
		{tickets, `{"skills":"go"}`, "skills"},
		{tickets, `{"skills":[null]}`, "skills"},
		{tickets, `{"id":""}`, "id"},
		{tickets, `{"id":"."}`, "id"},
		{tickets, `{"id":".."}`, "id"},
		{tickets, `{"id":" T-2"}`, "space"},
		{tickets, `{"id":"T-2\u00a0"}`, "space"},
		{tickets, `{"id":"T\t2"}`, "control"},
		{tickets, `{"id":1.5}`, "id"},
		{tickets, `{"id":true}`, "id"},
		{tickets, `{"id":{"a":1}}`, "id"},
		{tickets, `{"id":"` + strings.Repeat("é", 129) + `"}`, "128"},
		{tickets, `{"assignee_id":"ana"}`, "if_room"},
		{tickets, `{"update_id":0}`, "assignee_id"},
		{assignees, `{"capacity":-1}`, "capacity"},
		{assignees, `{"capacity":10001}`, "capacity"},
		{assignees, `{"capacity":1.5}`, "capacity"},
		{assignees, `{"capacity":"4"}`, "capacity"},
		{assignees, `{"capacity":1e400}`, "capacity"},
		{assignees, `{"load":0}`, "load"},
		{assignees, `{"status":"removed"}`, "DELETE"},
		{assignees, `{"name":"` + strings.Repeat("é", 1001) + `"}`, "name"},
		{"PATCH /v1/assignees/ana", `{"status":"removed"}`, "DELETE"},
		{"PATCH /v1/assignees/ana", `{"name":7}`, "name"},
		{"PATCH /v1/assignees/ana", `{"capacity":[4]}`, "capacity"},
		{"PATCH /v1/tickets/T-1", `{"assignee_id":"ana"}`, "assignee_id"},
		{"PATCH /v1/tickets/T-1", `{"attributes":` + nested(33) + `}`, "attributes"},
		{assign, ``, "assignee_id"},
		{assign, `{"assignee_id":"ana"}`, "update_id"},
		{assign, `{"assignee_id":"ana","update_id":null}`, "if_room"},
		{assign, `{"assignee_id":"ana","if_room":false}`, "update_id"},
		{assign, `{"assignee_id":"ana","if_room":"true"}`, "if_room"},
		{assign, `{"assignee_id":"ana","update_id":0,"if_room":true}`, "not both"},
		{assign, `{"assignee_id":"ana","update_id":-1}`, "update_id"},
		{assign, `{"assignee_id":"ana","update_id":9223372036854775808}`, "update_id"},
		{assign, `{"assignee_id":"ana","updateId":0}`, "updateId"},
		{"POST /v1/tickets/T-1/transfer", `{"assignee_id":"ana"}`, "if_room"},
		{"POST /v1/tickets/T-1/close?version=1", ``, "version"},
		{"POST /v1/tickets/T%00/close", ``, "path"},
		{"GET /v1/tickets/%ff", ``, "UTF-8"},
		{"GET /v1/tickets/100%", ``, "percent"},
		{"GET /v1/tickets?state=open", ``, "state"},
		{"GET /v1/tickets?status=pending", ``, "parked"},
		{"GET /v1/tickets?status=open&status=closed", ``, "status"},
		{"GET /v1/tickets?assignee_id=%00", ``, "assignee_id"},
		{"GET /v1/tickets?assignee_id=%zz", ``, "percent"},
		{"GET /v1/tickets?limit=0", ``, "limit"},
		{"GET /v1/tickets?limit=1001", ``, "limit"},
		{"GET /v1/tickets?limit=ten", ``, "limit"},
		{"GET /v1/tickets?cursor=T-1", ``, "cursor"},
		{"GET /v1/tickets/T-1?limit=1", ``, "limit"},
		{"GET /v1/stats?consistency=linear", ``, "consistency"},
		{"GET /v1/stats?min_sequence=-1", ``, "min_sequence"},
		{"GET /v1/stats?min_sequence=9223372036854775808", ``, "min_sequence"},
		{"GET /v1/stats?wait_ms=30001", ``, "wait_ms"},
		{"GET /v1/stats?max_lag_ms=1s", ``, "max_lag_ms"},
		{"GET /v1/stats?on_lag=wait", ``, "on_lag"},
		{"GET /v1/events?after=-1", ``, "after"},
		{"GET /v1/events?type=ticket.created,ticket.lost", ``, "ticket.lost"},
		{"GET /v1/commands/%00", ``, "key"},
	} {
		u.run(fmt.Sprintf("%s %+.50q", bad.request, bad.body), func(t *testing.T, u user) {
			detail := u.refused(client.InvalidRequest, bad.request, bad.body).Detail
			require.Contains(t, detail, bad.names)
			require.Less(t, len(detail), 500, "a message must not echo a long input whole")
		})
	}

	for _, bad := range []client.Header{
		client.IdempotencyKey(strings.Repeat("k", 256)), client.Actor(strings.Repeat("a", 256)), client.Actor("Ren\xe9"),
		client.RequestID(strings.Repeat("r", 256)),
		{Name: "Content-Encoding", Value: "gzip"},
	} {
		require.Contains(t, u.refused(client.InvalidRequest, tickets, "{}", bad).Detail, bad.Name)
	}
	require.Contains(t, u.refused(client.TooLarge, tickets, "{}"+strings.Repeat(" ", 256<<10-1)).Detail, "256 KiB")
	u.refused(client.TooLarge, "GET /v1/tickets?cursor="+strings.Repeat("c", 17<<10), "")
	require.Contains(t, u.refused(client.NotFound, "GET /v1/tickets/OPS/12", "").Detail, "%2F")
	require.Contains(t, u.refused(client.MethodNotAllowed, "DELETE /v1/tickets/T-1", "").Header.Get("Allow"), "PATCH")
	require.Equal(t, head, u.head())
}

func TestInputAsPeopleSendItIsTaken(t *testing.T) {
	desk, u := start(t)

	u.run("any content type, and a byte-order mark", func(t *testing.T, u user) {
		for _, kind := range []string{"text/plain", "application/x-www-form-urlencoded", "multipart/form-data; boundary=x", "application/json; charset=UTF-8"} {
			a := u.ok("POST /v1/tickets", "\uFEFF\r\n{\"subject\": \"a&b=c\"}\r\n", client.Header{Name: "Content-Type", Value: kind})
			require.Equal(t, "a&b=c", *a.Ticket.Subject)
		}
	})

	u.run("other spellings of a value", func(t *testing.T, u user) {
		require.Equal(t, 3, u.ok("POST /v1/assignees", `{"id":12345678901234567890123,"status":"AWAY","capacity":3.0}`).Assignee.Capacity)
		require.Equal(t, []string{"12345678901234567890123"}, u.get("/v1/assignees?status=Away&consistency=STRONG&cursor=").ids())
		for _, at := range []string{
			"2026-03-01T11:30:00.5+02:00", "2026-03-01 09:30:00.500z", "2026-03-01T18:30:00.500+0900", "2026-03-01 18:30:00.5+09",
			"2026-03-01 06:00:00.5 -0330", "2026-03-01t09:30:00,5 UTC", "2026-03-01T18:30:00.5+09:00[Asia/Tokyo]",
		} {
			a := u.ok("POST /v1/tickets", `{"priority":"Urgent","created_at":"`+at+`"}`)
			require.Contains(t, a.member("ticket"), `"created_at":"2026-03-01T09:30:00.5Z"`)
			require.Equal(t, client.Urgent, a.Ticket.Priority)
		}
	})

	u.run("a time without seconds", func(t *testing.T, u user) {
		require.Contains(t, u.ok("POST /v1/tickets", `{"created_at":"2026-03-01T18:30+09:00"}`).member("ticket"), `"created_at":"2026-03-01T09:30:00Z"`)
	})

	u.run("the cookies of a shared domain", func(_ *testing.T, u user) {
		u.ok("POST /v1/tickets", "", client.Header{Name: "Cookie", Value: "session=" + strings.Repeat("c", 15<<10)})
	})

	u.run("values at each limit", func(t *testing.T, u user) {
		u.ok("POST /v1/assignees", `{"capacity":10000,"name":"`+strings.Repeat("😀", 1000)+`"}`, client.IdempotencyKey(strings.Repeat("k", 255)))
		u.ok("POST /v1/tickets", `{"attributes":`+nested(32)+`,"created_at":"0001-01-01T00:00:00Z"}`)
		u.ok("POST /v1/tickets", `{"attributes":`+attributesOfSize(16<<10)+`,"created_at":"9999-12-31T23:59:59.999999999Z"}`)
		u.ok("POST /v1/tickets", "{}"+strings.Repeat(" ", 256<<10-2))
		u.get("/v1/tickets?limit=1000&wait_ms=30000&max_lag_ms=9223372036854775807")
	})
	desk.RequireSound()
}

var awkwardIDs = []string{
	"ana+eu@example.com", "Resolver 89", "OPS/12", "Иван", "ana", "Ana", "e\u0301", "\u00e9", "50%", "%2F", "a?b#c&d=e", "?0", "$1", `o'neil`, `"q"`,
	`back\slash`, "{a,b}", "NULL", "null", "a:b", "*", "[x", "(x", "-", "+", "../x", "x/", "/", "...", "a;b", "<b>", "\uFFFD", strings.Repeat("😀", 128),
}

func TestTextComesBackAsItWasSent(t *testing.T) {
	desk, u := start(t)
	const (
		subject    = " '); DROP TABLE tickets; -- ? $1 \\u0000 \\ \"\t\r\n\x01\x7f\u2028 <script> 😀 "
		attributes = `{"big":12345678901234567890123,"exact":0.10000000000000000000001,"huge":1e999,"zero":-0.0,"list":[],"map":{},"none":null,"":"?"}`
	)
	for _, id := range awkwardIDs {
		u.ok("POST /v1/assignees", `{"id":`+quoted(id)+`}`)
		u.ok("POST /v1/tickets", fmt.Sprintf(`{"id":%s,"subject":%s,"attributes":%s}`, quoted(id), quoted(subject), attributes))
		u.ok("POST "+client.TicketPath(id)+"/assign", `{"update_id":0,"assignee_id":`+quoted(id)+`}`, client.IdempotencyKey(id), client.Actor(id))
	}
	desk.Settle()
	for _, id := range awkwardIDs {
		for source, query := range sources {
			one := u.get(client.TicketPath(id) + "?" + query)
			require.Equal(t, source, one.Projection.Source, id)
			require.Equal(t, id, one.Ticket.AssigneeID)
			require.Equal(t, subject, *one.Ticket.Subject)
			require.Equal(t, attributes, string(one.Ticket.Attributes))

			held := u.get("/v1/tickets?assignee_id=" + url.QueryEscape(id) + "&" + query)
			require.Equal(t, source, held.Projection.Source, id)
			require.Equal(t, []string{id}, held.ids())
		}
		history := u.events("type=ticket.assigned&ticket_id=" + url.QueryEscape(id)).Items
		require.Len(t, history, 1, id)
		require.Equal(t, id, *history[0].OnBehalfOf)
		require.Equal(t, attributes, string(history[0].Ticket.Attributes))
		u.get("/v1/commands/" + url.PathEscape(id))
	}
	require.Equal(t, "ana+eu@example.com", u.get("/v1/assignees/ana+eu@example.com").Assignee.ID)
	desk.RequireSound()
}
