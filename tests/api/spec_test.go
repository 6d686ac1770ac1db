package api

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

const specFile = "../../docs/swagger/openapi.json"

// spec is the committed spec, made strict: an object may hold only the fields that it lists.
type spec struct{ *openapi3.T }

func loadSpec(t *testing.T) spec {
	t.Helper()
	loaded, err := openapi3.NewLoader().LoadFromFile(specFile)
	require.NoError(t, err)
	require.NoError(t, loaded.Validate(t.Context()))
	for _, schema := range loaded.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return spec{loaded}
}

// routes names every operation, as in "GET /v1/tickets/{id}".
func (s spec) routes() (routes []string) {
	for path, item := range s.Paths.Map() {
		for method := range item.Operations() {
			routes = append(routes, method+" "+path)
		}
	}
	slices.Sort(routes)
	return routes
}

func (s spec) operation(route string) *openapi3.Operation {
	method, path, _ := strings.Cut(route, " ")
	if item := s.Paths.Value(path); item != nil {
		return item.GetOperation(method)
	}
	return nil
}

func (s spec) validate(ctx context.Context, route string, raw client.Raw) error {
	operation := s.operation(route)
	if operation == nil {
		return fmt.Errorf("the spec has no route %s", route)
	}
	return openapi3filter.ValidateResponse(ctx, &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: &http.Request{}, Route: &routers.Route{Spec: s.T, Operation: operation}},
		Status:                 raw.HTTPStatus, Header: raw.Header, Body: io.NopCloser(bytes.NewReader(raw.Body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true},
	})
}

// tour validates each response, and keeps those of the spec's successes that it has not yet seen.
type tour struct {
	user
	spec   spec
	unseen map[string]bool
}

// example is sent in place of a body to send the one that Swagger UI shows.
const example = "the spec's example"

func exampleBody(operation *openapi3.Operation) string {
	if operation.RequestBody == nil {
		return ""
	}
	if media := operation.RequestBody.Value.Content.Get("application/json"); media != nil {
		return string(rig.Must(json.Marshal(media.Example)))
	}
	return fmt.Sprint(operation.RequestBody.Value.Content.Get("text/csv").Example)
}

// visit takes a route and any query string, with the id to put in its path.
func (r tour) visit(status int, request, id, body string, headers ...client.Header) answer {
	r.t.Helper()
	route, _, _ := strings.Cut(request, "?")
	if body == example {
		body = exampleBody(r.spec.operation(route))
	}
	a := r.send(pathParameter.ReplaceAllString(request, id), body, headers...)
	require.Equal(r.t, status, a.HTTPStatus, "%s answered %s", request, a.Body)
	require.NoError(r.t, r.spec.validate(r.t.Context(), route, a.Raw), "%s answered %s", request, a.Body)
	delete(r.unseen, fmt.Sprint(route, " ", status))
	return a
}

func TestEveryRouteAnswersAsTheSpecSays(t *testing.T) {
	t.Parallel()
	desk := rig.New(t, allowLoopback)
	u := user{t, desk.Client}
	r := tour{u, loadSpec(t), map[string]bool{}}
	require.Equal(t, rig.Must(os.ReadFile(specFile)), u.get("/swagger/openapi.json").Body)
	for _, route := range r.spec.routes() {
		for status := range r.spec.operation(route).Responses.Map() {
			if status[0] == '2' {
				r.unseen[route+" "+status] = true
			}
		}
	}
	r.commands()
	r.duty()
	r.sync()
	r.queries(desk)
	r.subscriptions()
	r.operating(desk)
	r.erasure()
	r.workspaces()
	require.Empty(t, slices.Sorted(maps.Keys(r.unseen)), "these responses in the spec were never seen: add them to this tour")

	for _, route := range r.spec.routes() {
		if strings.Contains(route, " /v1/") {
			r.visit(400, route+"?unknown=1", "x", "")
			r.visit(401, route, "x", "", client.Header{Name: "Authorization", Value: "Bearer wrong"})
		}
	}
}

func (r tour) commands() {
	r.visit(201, "POST /v1/queues", "", example)
	r.visit(409, "POST /v1/queues", "", example)
	r.visit(201, "POST /v1/assignees", "", `{"id":"ana","capacity":1}`, client.IdempotencyKey("k"))
	r.visit(422, "POST /v1/assignees", "", "", client.IdempotencyKey("k"))
	r.visit(200, "GET /v1/commands/{key}", "k", "")
	r.visit(409, "POST /v1/assignees", "", `{"id":"ana","capacity":1}`)
	r.visit(201, "POST /v1/assignees", "", `{"id":"ben","skills":["go"]}`)
	r.visit(201, "POST /v1/tickets", "", `{"id":"T-1"}`)
	r.visit(409, "POST /v1/tickets", "", `{"id":"T-1"}`)
	const byAna = `{"assignee_id":"ana"}`
	bodies := map[string]string{
		"assign": `{"assignee_id":"ana","update_id":0}`, "transfer": ifRoom("ben"), "offer": ifRoom("ana"), "decline": byAna, "accept": byAna,
	}
	for _, verb := range []string{"assign", "transfer", "park", "reopen", "release", "offer", "decline", "offer", "accept", "escalate", "close"} {
		route, body := "POST /v1/tickets/{id}/"+verb, cmp.Or(bodies[verb], example)
		r.visit(404, route, "absent", body)
		r.visit(200, route, "T-1", body, client.Actor("someone"))
		r.visit(409, route, "T-1", body)
	}
	r.visit(200, "PATCH /v1/tickets/{id}", "T-1", example)
	r.visit(409, "PATCH /v1/tickets/{id}", "T-1", `{"version":1}`)
	r.visit(200, "PATCH /v1/queues/{id}", "support", example)
	r.visit(200, "PATCH /v1/assignees/{id}", "ana", `{"capacity":4,"queues":["support"]}`)
	r.visit(409, "DELETE /v1/queues/{id}", "support", "")
	r.visit(201, "POST /v1/queues", "", `{"id":"spare","overflow_queue_id":"support","overflow_after_seconds":60}`)
	r.visit(200, "DELETE /v1/queues/{id}", "spare", "")
	r.visit(201, "POST /v1/tickets", "", `{"id":"waiting","queue_id":"support","skills":["cobol"],"attributes":{"a":[1]}}`)
	r.visit(201, "POST /v1/tickets", "", ifRoom("ana"))
	r.visit(200, "DELETE /v1/assignees/{id}", "ben", "")
	r.visit(409, "DELETE /v1/assignees/{id}", "ben", "")
	r.visit(409, "PATCH /v1/assignees/{id}", "ben", "")
}

func (r tour) duty() {
	r.visit(201, "POST /v1/schedules", "", example)
	r.visit(409, "POST /v1/schedules", "", example)
	r.visit(200, "PATCH /v1/schedules/{id}", "nights", example)
	r.visit(201, "POST /v1/schedules", "", `{"id":"spare"}`)
	r.visit(200, "DELETE /v1/schedules/{id}", "spare", "")
	r.visit(200, "PATCH /v1/settings", "", example)
	r.visit(409, "PATCH /v1/settings", "", `{"version":0}`)
	r.visit(201, "POST /v1/queues", "", `{"id":"pull","mode":"pull","schedule_id":"nights","targets":{"normal":60},"steps":[{"skill_levels":{"es":2}}]}`)
	r.visit(409, "DELETE /v1/schedules/{id}", "nights", "")
	r.visit(201, "POST /v1/assignees", "", `{"id":"cy","queues":["pull"],"skill_levels":{"es":2},"channel_limits":{"chat":1},"presence_timeout_seconds":600}`)
	r.visit(201, "POST /v1/tickets", "", `{"id":"chat","queue_id":"pull","channel":"chat"}`)
	r.visit(409, "POST /v1/tickets/{id}/assign", "chat", `{"assignee_id":"ana","if_room":true,"if_eligible":true}`)
	r.visit(200, "POST /v1/assignees/{id}/heartbeat", "cy", "")
	r.visit(200, "POST /v1/assignees/{id}/next", "cy", "")
	r.visit(200, "POST /v1/tickets/{id}/touch", "chat", "")
	r.visit(200, "POST /v1/assignees/{id}/next", "cy", "")
	r.visit(200, "POST /v1/assignees/{id}/release", "cy", "")
	r.visit(200, "GET /v1/tickets/{id}/routing?assignee_id=ana", "chat", "")
	r.visit(200, "GET /v1/tickets?status=open&order=routing&limit=1", "", "")
}

func (r tour) sync() {
	for _, route := range []string{"PUT /v1/tickets/{id}", "PUT /v1/assignees/{id}", "PUT /v1/queues/{id}"} {
		r.visit(201, route, "synced", example)
		r.visit(200, route, "synced", example)
	}
	r.visit(409, "PUT /v1/tickets/{id}", "synced", `{"assignee_id":"ben"}`)
	r.visit(200, "POST /v1/batch", "", example)
	for _, kind := range []string{"tickets", "assignees"} {
		r.visit(200, "POST /v1/import/"+kind, "", example)
		r.visit(400, "POST /v1/import/"+kind, "", "id,status\n1,odd")
		r.visit(200, "GET /v1/export/"+kind, "", "")
	}
	r.visit(409, "POST /v1/batch", "", `{"atomic":true,"commands":[{"method":"POST","path":"/v1/tickets/T-1/close"}]}`)
}

func (r tour) queries(desk *rig.Desk) {
	desk.Settle()
	r.visit(200, "POST /v1/admin/replicator/pause", "", "")
	for _, query := range [][2]string{
		{"GET /v1/assignees?", ""},
		{"GET /v1/assignees/{id}?", "ana"},
		{"GET /v1/queues?", ""},
		{"GET /v1/queues/{id}?", "support"},
		{"GET /v1/tickets?limit=2&", ""},
		{"GET /v1/tickets?assignee_id=ana&", ""},
		{"GET /v1/tickets/{id}?", "T-1"},
		{"GET /v1/stats?", ""},
		{"GET /v1/schedules?", ""},
		{"GET /v1/schedules/{id}?", "nights"},
		{"GET /v1/settings?", ""},
	} {
		for _, source := range sources {
			r.visit(200, query[0]+source, query[1], "")
		}
		r.visit(202, query[0]+"max_lag_ms=0&on_lag=not_ready", query[1], "")
		if query[1] != "" {
			r.visit(404, query[0], "absent", "")
		}
	}
	token := "?min_sequence=" + r.visit(201, "POST /v1/tickets", "", `{"id":"uncounted"}`).member("sequence")
	reports := []string{"GET /v1/reports/queues", "GET /v1/reports/assignees"}
	for _, route := range reports {
		r.visit(202, route+token+"&wait_ms=0", "", "")
	}
	r.visit(200, "POST /v1/admin/replicator/resume", "", "")
	for _, route := range reports {
		require.NotEqual(r.t, "[]", r.visit(200, route+token+"&wait_ms=30000", "", "").member("items"))
		r.visit(200, route+"?format=csv", "", "")
	}
	r.visit(202, "POST /v1/admin/reports/rebuild", "", "")
	r.visit(200, "GET /v1/tickets/{id}/routing", "waiting", "")
	r.visit(200, "GET /v1/tickets/{id}/routing", "T-1", "")
	r.visit(200, "GET /v1/events", "", "")

	// A stream never ends, so its first event is checked against the schema of an event.
	const route = "GET /v1/events/stream"
	request := rig.Must(http.NewRequestWithContext(r.t.Context(), http.MethodGet, r.client.URL()+"/v1/events/stream?after=0", nil))
	request.Header.Set("Authorization", "Bearer "+rig.AdminKey)
	response, err := new(http.Transport).RoundTrip(request)
	require.NoError(r.t, err)
	defer func() { _ = response.Body.Close() }()
	require.NotNil(r.t, r.spec.operation(route).Responses.Status(response.StatusCode).Value.Content.Get(response.Header.Get("Content-Type")))
	for lines := bufio.NewScanner(response.Body); r.unseen[route+" 200"] && lines.Scan(); {
		if data, found := bytes.CutPrefix(lines.Bytes(), []byte("data:")); found {
			var event map[string]any
			require.NoError(r.t, json.Unmarshal(data, &event))
			require.NoError(r.t, r.spec.Components.Schemas["desk.Event"].Value.VisitJSON(event))
			delete(r.unseen, route+" 200")
		}
	}
}

func (r tour) subscriptions() {
	body := fmt.Sprintf(`{"id":"hook","url":%q}`, receiver(r.t))
	r.visit(201, "POST /v1/subscriptions", "", body)
	r.visit(409, "POST /v1/subscriptions", "", body)
	r.visit(200, "GET /v1/subscriptions", "", "")
	r.visit(200, "PATCH /v1/subscriptions/{id}", "hook", example)
	rig.Await(r.t, "a delivery", func() bool {
		return !strings.Contains(r.visit(200, "GET /v1/subscriptions/{id}", "hook", "").member("subscription"), `"last_delivered_at":null`)
	})
	r.visit(200, "POST /v1/subscriptions/{id}/rotate", "hook", example)
	r.visit(200, "DELETE /v1/subscriptions/{id}", "hook", "")
	r.visit(404, "GET /v1/subscriptions/{id}", "hook", "")
}

func (r tour) operating(desk *rig.Desk) {
	for _, route := range []string{
		"GET /healthz", "GET /readyz", "GET /metrics", "GET /v1/me", "GET /v1/projections", "POST /v1/admin/verify", "POST /v1/admin/reconcile",
	} {
		r.visit(200, route, "", "")
	}
	rig.Must(desk.DB.ExecContext(r.t.Context(), `
		INSERT INTO allot_dead_letters (workspace_id, id, subscription_id, sequence, event_id, event_type, reason, first_failed_at, last_failed_at, attempts, payload_hash, state)
		SELECT 0, sequence, '', sequence, id, type, 'planted', now(), now(), 1, '', 'open' FROM allot_events WHERE sequence <= 2`))
	letters := r.visit(200, "GET /v1/admin/dead-letters", "", "").ids()
	require.Len(r.t, letters, 2)
	r.visit(200, "POST /v1/admin/dead-letters/{id}/skip", letters[0], "")
	r.visit(200, "POST /v1/admin/dead-letters/{id}/replay", letters[1], "")
	r.visit(200, "POST /v1/admin/prune?dry_run=true", "", example)
	r.visit(202, "POST /v1/admin/prune", "", `{"through":2}`)
	rig.Await(r.t, "the floor to rise", func() bool { return r.visit(200, "GET /v1/events", "", "").member("floor") == "2" })
	r.visit(410, "GET /v1/events?after=1", "", "")
	r.visit(409, "POST /v1/admin/reports/rebuild", "", "")
	r.visit(202, "POST /v1/admin/rebuild", "", "")
	r.visit(200, "GET /v1/projections", "", "")
}

func (r tour) erasure() {
	r.visit(201, "POST /v1/assignees", "", `{"id":"leaver"}`)
	r.visit(201, "POST /v1/tickets", "", `{"id":"private"}`)
	for _, target := range []struct{ route, id, end string }{
		{"POST /v1/tickets/{id}/erase", "private", "POST /v1/tickets/{id}/close"},
		{"POST /v1/assignees/{id}/erase", "leaver", "DELETE /v1/assignees/{id}"},
	} {
		r.visit(404, target.route, "absent", "")
		r.visit(409, target.route, target.id, "")
		r.visit(200, target.end, target.id, "")
		r.visit(200, target.route+"?dry_run=true", target.id, "")
		r.visit(202, target.route, target.id, "")
	}
}

func (r tour) workspaces() {
	r.visit(201, "POST /v1/workspaces", "", example)
	r.visit(409, "POST /v1/workspaces", "", example)
	r.visit(200, "PATCH /v1/workspaces/{id}", "acme", example)
	r.visit(200, "GET /v1/workspaces/{id}", "acme", "")
	r.visit(200, "GET /v1/workspaces?limit=1", "", "")
	r.visit(201, "POST /v1/admin/keys", "", example)
	r.visit(200, "DELETE /v1/admin/keys/{id}", r.visit(200, "GET /v1/admin/keys", "", "").ids()[0], "")
	r.visit(409, "DELETE /v1/workspaces/{id}", "default", "")
	r.visit(202, "DELETE /v1/workspaces/{id}", "acme", "")
	r.visit(404, "GET /v1/workspaces/{id}", "acme", "")
	r.visit(200, "GET /v1/admin/jobs/{id}", r.visit(200, "GET /v1/admin/jobs", "", "").ids()[0], "")
	r.visit(200, "GET /v1/admin/audit", "", "")
}

func TestTheValidatorCatchesEachKindOfDrift(t *testing.T) {
	t.Parallel()
	const (
		route = "POST /v1/assignees"
		good  = `{"ticket":null,"previous_assignee":null,"queue":null,"schedule":null,"settings":null,"sequence":1,"applied":true,
			"assignee":{"id":"ana","name":null,"status":"away","capacity":4,"load":0,"update_id":0,"queues":[],"skills":[],
			"skill_levels":{},"channel_limits":{},"channel_loads":{},"presence_timeout_seconds":null,"present":true,"schedule_id":null,
			"on_shift":true,"away_until":null,"wrap_up_until":null,"missed_offers":0,"source_version":null}}`
	)
	s := loadSpec(t)
	validate := func(status int, contentType, body string) error {
		return s.validate(t.Context(), route, client.Raw{Reply: client.Reply{HTTPStatus: status}, Header: http.Header{"Content-Type": {contentType}}, Body: []byte(body)})
	}
	require.NoError(t, validate(201, "application/json", good))
	require.Error(t, validate(200, "application/json", good))
	require.Error(t, validate(201, "text/plain", good))
	for from, to := range map[string]string{
		`"sequence":1`: `"sequence":1,"extra":1`,
		`"load":0`:     `"load":0,"extra":1`,
		`"name":null,`: ``,
		`"capacity":4`: `"capacity":"4"`,
		`"away"`:       `"asleep"`,
		`"skills":[]`:  `"skills":null`,
	} {
		require.Error(t, validate(201, "application/json", strings.Replace(good, from, to, 1)), "%s as %s", from, to)
	}
}
