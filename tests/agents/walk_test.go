package agents

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// granted is every request of the walk that an agent may make. {id} is ana, or a ticket that she holds.
var granted = []string{
	"GET /v1/assignees/{id}", "GET /v1/events/stream?assignee_id=ana", "GET /v1/events/stream?involving=ana", "GET /v1/events?assignee_id=ana",
	"GET /v1/events?involving=ana", "GET /v1/me", "GET /v1/tickets/{id}", "GET /v1/tickets?assignee_id=ana", "PATCH /v1/assignees/{id}",
	"POST /v1/assignees/{id}/heartbeat", "POST /v1/assignees/{id}/next",
	"POST /v1/tickets/{id}/accept", "POST /v1/tickets/{id}/close", "POST /v1/tickets/{id}/decline", "POST /v1/tickets/{id}/escalate",
	"POST /v1/tickets/{id}/park", "POST /v1/tickets/{id}/release", "POST /v1/tickets/{id}/touch",
}

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// try returns the status and the body, or for a stream its first line.
func (u user) try(method, path, body string) (int, string) {
	request := rig.Must(http.NewRequestWithContext(u.t.Context(), method, u.URL()+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+u.secret)
	response, err := http.DefaultClient.Do(request)
	require.NoError(u.t, err)
	defer func() { _ = response.Body.Close() }()
	if response.Header.Get("Content-Type") == "text/event-stream" {
		return response.StatusCode, rig.Must(bufio.NewReader(response.Body).ReadString('\n'))
	}
	return response.StatusCode, string(rig.Must(io.ReadAll(response.Body)))
}

// walk sends a key to every route of the spec that needs one: with ids that are ana's, a colleague's and nobody's,
// with no body and with the spec's example. It returns the requests that weren't 403, and those that showed what is private.
func walk(o office, by user) (allowed, shown []string) {
	var spec openapi2.T
	require.NoError(by.t, json.Unmarshal(rig.Must(os.ReadFile("../../docs/swagger/swagger.json")), &spec))
	o.give("theirs", "ben")
	rig.Must(o.CreateTicket(by.t.Context(), client.NewTicket{ID: "waiting", Subject: private, QueueID: "review"}))
	for n, path := range slices.Sorted(maps.Keys(spec.Paths)) {
		for method, operation := range spec.Paths[path].Operations() {
			if operation.Security != nil && len(*operation.Security) == 0 {
				continue
			}
			bodies, queries, ids := []string{""}, []string{""}, map[string]string{"": "{id}"}
			if example := operation.Extensions["x-body"]; example != nil {
				bodies = append(bodies, string(rig.Must(json.Marshal(example))))
			}
			for _, p := range operation.Parameters {
				if p.In == "query" && (strings.HasSuffix(p.Name, "_id") || p.Name == "involving") {
					queries = append(queries, "?"+p.Name+"=ana", "?"+p.Name+"=ben")
				}
			}
			if pathParameter.MatchString(path) {
				own := "ana"
				if strings.HasPrefix(path, "/v1/tickets/") {
					own = fmt.Sprint("own-", n, method)
					o.give(own, "ana")
				}
				ids = map[string]string{own: "{id}", "ben": "ben", "theirs": "theirs", "waiting": "waiting", "support": "support", "absent": "absent"}
			}
			for id, label := range ids {
				for _, query := range queries {
					for _, body := range bodies {
						status, answer := by.try(method, pathParameter.ReplaceAllLiteralString(path, id)+query, body)
						request := method + " " + pathParameter.ReplaceAllLiteralString(path, label) + query
						// An escalation without a queue is malformed, whoever's ticket it names.
						if status != http.StatusForbidden && !strings.Contains(answer, "queue_id is required") {
							allowed = append(allowed, request)
						}
						if strings.Contains(answer, private) {
							shown = append(shown, request)
						}
					}
				}
			}
		}
	}
	slices.Sort(allowed)
	return slices.Compact(allowed), shown
}

func TestAnAgentIsRefusedEveryRouteThatIsNotGranted(t *testing.T) {
	o := open(t)
	allowed, shown := walk(o, o.ana)
	require.Equal(t, granted, allowed)
	require.Empty(t, shown)
	for _, request := range []string{"GET /v1/nothing", "PUT /v1/me", "HEAD /v1/tickets/theirs"} {
		o.ana.expect(403, request, "")
	}
	o.RequireSound()
}

func TestTheWalkFindsWhatAReaderIsAllowedAndShown(t *testing.T) {
	o := open(t)
	allowed, shown := walk(o, o.keyed(client.Key{Name: "dashboard", Role: "reader"}))
	require.Subset(t, allowed, []string{"GET /v1/queues", "GET /v1/tickets/absent", "GET /v1/events?involving=ben"})
	require.Subset(t, shown, []string{"GET /v1/assignees/ben", "GET /v1/tickets/theirs", "GET /v1/events"})
	require.NotContains(t, allowed, "POST /v1/tickets/{id}/close")
}
