package importing

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/internal/desk"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

var oddTexts = []string{
	"=1+1", "+34 600", "-", "@here", "'quoted", "''", "No Agent", "2 553", "007", "1.23457E+11", "a/b?c#d%2F", `say "hi", ok; go`, "Billing", "billing",
	"Jose\u0301", "two  spaces", "Total", "id", `="x"`, "x<br>y", "null", "😀", "$1", `back\slash`,
}

// kept is the entities without the fields that say when and how often they were changed.
func (s space) kept(kind string) []map[string]json.RawMessage {
	all := items[map[string]json.RawMessage](s, "/v1/"+kind+"?consistency=strong&limit=1000")
	for _, entity := range all {
		for _, field := range []string{"version", "update_id", "updated_at", "queued_at", "offer_expires_at"} {
			delete(entity, field)
		}
	}
	return all
}

func TestAnExportImportsBackToTheSameDesk(t *testing.T) {
	_, s := start(t)
	for i, text := range oddTexts {
		quoted, path := string(rig.Must(json.Marshal(text))), strings.TrimPrefix(client.TicketPath(text), "/v1/tickets")
		s.do("PUT /v1/queues"+path, fmt.Sprintf(`PUT /v1/assignees%s {"name":%s,"queues":[%[2]s],"skills":[%[2]s],"status":"away"}`, path, quoted),
			fmt.Sprintf(`PUT /v1/tickets%s {"subject":%s,"queue_id":%[2]s,"assignee_id":%[2]s,"channel":%[2]s,"status":%q}`, path, quoted, []string{"open", "parked", "closed"}[i%3]))
	}
	for i, subject := range []string{``, ` padded `, `a\r\nb\rc\nd`, `\t=x`, `\r`, `\ufeff`} {
		s.do(fmt.Sprintf(`PUT /v1/tickets/s%d {"subject":"%s"}`, i, subject))
	}
	s.do("PUT /v1/queues/q", "PUT /v1/queues/old", "PUT /v1/assignees/gone", "PUT /v1/assignees/ben",
		`PUT /v1/assignees/ana {"capacity":9,"skill_levels":{"es":4},"channel_limits":{"chat":2},"presence_timeout_seconds":3600,
			"status":"away","away_until":"2999-01-01T00:00:00Z","wrap_up_until":"2999-01-01T00:00:00.5Z","source_version":1735689600123}`,
		`PUT /v1/tickets/full {"assignee_id":"ana","weight":7,"priority":"urgent","queue_id":"q","skills":["b","a"],"attributes":{"n":12345678901234567890,"t":"=x\r\n"},
			"steps":[{"seconds":5,"assignees":["ana"]},{"queues":["old"]}],"created_at":"2020-01-02T03:04:05.123456Z","due_at":"2999-01-01T00:00:00Z","source_version":0}`,
		`PUT /v1/tickets/snoozed {"status":"parked","parked_until":"2999-01-01T00:00:00Z"}`, `PUT /v1/tickets/waits {"queue_id":"q","last_assignee_id":"ana"}`,
		`PUT /v1/tickets/offered {"last_assignee_id":"ana"}`, `POST /v1/tickets/offered/offer {"assignee_id":"ben","if_room":true}`,
		`PUT /v1/tickets/history {"status":"closed","assignee_id":"gone","queue_id":"old"}`,
		"DELETE /v1/assignees/gone", "DELETE /v1/queues/old", `PATCH /v1/assignees/ana {"capacity":2}`)

	assignees, tickets, head := s.export("assignees"), s.export("tickets"), s.head()
	for _, file := range []string{assignees, tickets} {
		for _, cell := range slices.Concat(rig.Must(csv.NewReader(strings.NewReader(file)).ReadAll())...) {
			require.NotRegexp(t, `^(\s*[=+@-]|0\d|\d{12})`, cell)
		}
	}
	for kind, file := range map[string]string{"assignees": assignees, "tickets": tickets} {
		r := s.send(200, kind, file)
		require.Equal(t, r.Rows, r.Unchanged)
		require.Empty(t, r.Ignored)
		require.Equal(t, "\ufeff"+file, s.export(kind+"?bom=true"))
	}
	require.Equal(t, head, s.head())

	empty := s.another()
	empty.send(200, "assignees", assignees)
	require.Contains(t, empty.send(400, "tickets", tickets).Errors[0].Detail, `"ana" would have a load of 7, which is 5 over`)
	empty.send(200, "tickets?over_capacity=keep", tickets)
	require.Equal(t, s.kept("assignees"), empty.kept("assignees"))
	require.Equal(t, s.kept("tickets"), empty.kept("tickets"))
	require.Equal(t, items[struct{ ID string }](s, "/v1/queues?consistency=strong"), items[struct{ ID string }](empty, "/v1/queues?consistency=strong"))
	require.Contains(t, empty.expect(200, "GET /v1/assignees/gone?consistency=strong", ""), `"status":"removed"`)
	require.Equal(t, tickets, empty.export("tickets"))
	empty.requireSound()
}

func TestAnExportHasEveryFieldThatAPutTakes(t *testing.T) {
	_, s := start(t)
	ofTheRequest := []string{"", "import", "reason", "occurred_at", "update_id", "if_room", "if_eligible"}
	for kind, put := range map[string]reflect.Type{"tickets": reflect.TypeFor[desk.PutTicket](), "assignees": reflect.TypeFor[desk.PutAssignee]()} {
		header := strings.Split(strings.TrimSpace(s.export(kind)), ",")
		for _, field := range reflect.VisibleFields(put) {
			if name := field.Tag.Get("json"); !slices.Contains(ofTheRequest, name) {
				require.Contains(t, header, name)
			}
		}
	}
}

func TestASlowExportKeepsItsWorkspaceAndARevokedOneIsNotTakenForWhole(t *testing.T) {
	t.Parallel()
	const idle, rows = 100 * time.Millisecond, 1000
	d := rig.New(t, func(config *app.Config) { config.IdleAfter = idle })
	s := space{d.Client, t, "default"}.another()
	// This is far more than a socket's buffers hold.
	s.send(200, "tickets", numbered("id,attributes", `%d,{"a":"`+strings.Repeat("x", 16_000)+`"}`, rows))
	key := rig.Must(s.CreateKey(t.Context(), client.Key{Name: "reader", Role: "reader"}))
	open := func() io.ReadCloser {
		request := rig.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, s.URL()+"/v1/export/tickets", nil))
		request.Header.Set("Authorization", "Bearer "+key.Secret)
		return rig.Must(new(http.Transport).RoundTrip(request)).Body //nolint:bodyclose // The caller does.
	}
	slow, revoked := open(), open()
	defer func() { _, _ = slow.Close(), revoked.Close() }()
	time.Sleep(5 * idle) // Nothing may happen in this time, so there is no condition to wait on.
	require.Equal(t, rows+1, strings.Count(string(rig.Must(io.ReadAll(slow))), "\n"))

	s.expect(200, "DELETE /v1/admin/keys/"+key.Key.ID, "")
	_, err := io.ReadAll(revoked)
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)

	for range 20 {
		s.expect(200, "HEAD /v1/export/assignees", "") // Each must give its place back.
	}
}
