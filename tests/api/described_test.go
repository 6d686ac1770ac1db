package api

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestBothFormatsAreServedWithTheSameRoutesAndSchemas(t *testing.T) {
	_, u := start(t)
	served, s := u.get("/swagger/doc.json").Body, loadSpec(t)
	require.Equal(t, rig.Must(os.ReadFile("../../docs/swagger/swagger.json")), served)
	var swagger openapi2.T
	require.NoError(t, json.Unmarshal(served, &swagger))
	require.Equal(t, "2.0", swagger.Swagger)
	var routes []string
	for path, item := range swagger.Paths {
		for method := range item.Operations() {
			routes = append(routes, method+" "+path)
		}
	}
	require.ElementsMatch(t, s.routes(), routes)
	require.ElementsMatch(t, slices.Collect(maps.Keys(s.Components.Schemas)), slices.Collect(maps.Keys(swagger.Definitions)))
}

func TestEachErrorHasOneMediaTypeAndAnExampleOfItsStatus(t *testing.T) {
	t.Parallel()
	s := loadSpec(t)
	statuses := maps.Clone(statusOf)
	statuses["rate_limited"], statuses["internal"] = 429, 500
	for _, route := range s.routes() {
		for status, response := range s.operation(route).Responses.Map() {
			problem := response.Value.Content["application/problem+json"]
			if status[0] == '2' {
				assert.Nil(t, problem, "%s %s", route, status)
				continue
			}
			require.Len(t, response.Value.Content, 1, "%s %s", route, status)
			var shown struct {
				Status int
				Title  string
				Code   client.Code
			}
			require.NoError(t, json.Unmarshal(rig.Must(json.Marshal(problem.Example)), &shown))
			assert.Equal(t, strings.Replace(status, "default", "500", 1), fmt.Sprint(shown.Status), route)
			assert.Equal(t, statuses[shown.Code], shown.Status, route)
			assert.Equal(t, http.StatusText(shown.Status), shown.Title, route)
		}
	}
}

func TestEachRouteAdmitsTheRoleThatItNames(t *testing.T) {
	_, admin := start(t)
	s, roles := loadSpec(t), []string{"reader", "writer", "admin"}
	for rank, role := range roles {
		holder := admin.withKey(rig.Must(admin.client.CreateKey(t.Context(), client.Key{Name: "a " + role, Role: role})).Secret)
		for _, route := range s.routes() {
			operation := s.operation(route)
			_, named, _ := strings.Cut(operation.Description, "**Role:** ")
			// The unknown parameter stops an admitted request before it does anything.
			request := pathParameter.ReplaceAllString(route, "x") + "?unknown=1"
			least, needsKey := operation.Extensions["x-role"].(string)
			if !needsKey {
				require.Contains(t, named, "no key", route)
				admin.withKey("").ok(request, "")
				continue
			}
			require.True(t, strings.HasPrefix(named, "`"+least+"`"), "%s names %q", route, named)
			closed := rank < slices.Index(roles, least) || strings.Contains(named, "key of the deployment")
			assert.Equal(t, closed, holder.send(request, "").Code == client.Forbidden, "%s as a %s", route, role)
		}
	}

	t.Log("an agent gets past the role on just the routes that name it, and what it may do there is for other tests")
	agent := admin.agentKey("x")
	for _, route := range s.routes() {
		operation := s.operation(route)
		if operation.Extensions["x-role"] != nil {
			detail := agent.send(pathParameter.ReplaceAllString(route, "x")+"?unknown=1", "").Detail
			admitted := !strings.Contains(detail, "has the role agent")
			assert.Equal(t, admitted, operation.Extensions["x-agent"] == true, route)
			assert.Equal(t, admitted, strings.Contains(operation.Description, "or an `agent`"), route)
		}
	}
}

func (u user) agentKey(assignee string) user {
	u.hire(assignee, 1)
	var created struct{ Secret string }
	require.NoError(u.t, json.Unmarshal(u.ok("POST /v1/admin/keys", fmt.Sprintf(`{"name":"desk","role":"agent","assignee_id":%q}`, assignee)).Body, &created))
	return u.withKey(created.Secret)
}

// Each body is cut down to what its schema requires, and then by each of those fields in turn.
func TestABodyRequiresJustWhatItsSchemaSays(t *testing.T) {
	t.Parallel()
	u, s, cuts := user{t, rig.New(t, allowLoopback).Client}, loadSpec(t), 0
	for _, route := range s.routes() {
		operation := s.operation(route)
		if operation.RequestBody == nil || operation.RequestBody.Value.Content.Get("application/json") == nil {
			continue
		}
		required := operation.RequestBody.Value.Content.Get("application/json").Schema.Value.Required
		require.Equal(t, len(required) > 0, operation.RequestBody.Value.Required, route)
		var example map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(exampleBody(operation)), &example))
		sendWithout := func(field string) answer {
			body := maps.Clone(example)
			maps.DeleteFunc(body, func(name string, _ json.RawMessage) bool {
				// Generators understand no schema that requires one of two guards, or a name of every key but an agent's.
				conditional := name == "update_id" || name == "if_room" || name == "name" && operation.OperationID == "createKey"
				return name == field || !conditional && !slices.Contains(required, name)
			})
			if body["url"] != nil {
				body["url"] = rig.Must(json.Marshal(receiver(t)))
			}
			return u.send(pathParameter.ReplaceAllString(route, "absent"), string(rig.Must(json.Marshal(body))))
		}
		least := sendWithout("")
		assert.NotEqual(t, client.InvalidRequest, least.Code, "%s answered %s", route, least.Body)
		for _, field := range required {
			refusal := sendWithout(field)
			assert.Equal(t, client.InvalidRequest, refusal.Code, "%s without %s", route, field)
			assert.Contains(t, refusal.Detail, field)
			cuts++
		}
	}
	require.Positive(t, cuts)
}

func TestAnActorOutsideASCIICanBeSentEncoded(t *testing.T) {
	_, u := start(t)
	encoded := func(value string) client.Header { return client.Header{Name: "X-Actor-Encoded", Value: value} }
	for header, want := range map[client.Header]string{
		encoded("UTF-8''Jos%C3%A9%20%E6%9D%8E"):            "José 李",
		encoded("utf-8'es'O'Neil+100%25"):                  "O'Neil+100%",
		encoded("UTF-8''" + strings.Repeat("%C3%A9", 255)): strings.Repeat("é", 255),
		client.Actor("José 李"):                             "José 李",
		client.Actor("UTF-8''Jos%C3%A9"):                   "UTF-8''Jos%C3%A9",
	} {
		created := u.ok("POST /v1/tickets", "", header)
		require.Equal(t, &want, u.events("ticket_id=" + created.Ticket.ID).Items[0].OnBehalfOf)
	}
	agent := u.agentKey("ana")
	agent.ok("POST /v1/assignees/ana/heartbeat", "")
	agent.refused(client.Forbidden, "POST /v1/assignees/ana/heartbeat", "", encoded("UTF-8''ben"))
	head := u.head()
	for _, value := range []string{
		"Jos%C3%A9", "ISO-8859-1''Jos%E9", "UTF-8''Jos%E9", "UTF-8''José", "UTF-8''100%", "UTF-8''a%0Ab", "UTF-8''%00", "UTF-8''" + strings.Repeat("a", 256),
	} {
		require.Contains(t, u.refused(client.InvalidRequest, "POST /v1/tickets", "", encoded(value)).Detail, "X-Actor-Encoded")
	}
	require.Contains(t, u.refused(client.InvalidRequest, "POST /v1/tickets", "", encoded("UTF-8''a"), client.Actor("b")).Detail, "not both")
	require.Equal(t, head, u.head())
}
