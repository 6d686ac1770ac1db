// Package api tests the core of the HTTP contract from outside. Requests are
// written as text, the way a user would send them.
package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

var statusOf = map[client.Code]int{
	client.InvalidRequest: 400, client.UnknownSequence: 400,
	client.Unauthenticated: 401, client.Forbidden: 403, client.NotFound: 404, client.MethodNotAllowed: 405,
	client.AlreadyExists: 409, client.StaleUpdateID: 409, client.StaleVersion: 409, client.AlreadyAssigned: 409,
	client.InvalidState: 409, client.AssigneeRemoved: 409, client.NotEligible: 409, client.AtCapacity: 409,
	client.CodePruned: 410, client.TooLarge: 413, client.IdempotencyKeyReused: 422, client.RateLimited: 429,
	client.Overloaded: 503, client.Unavailable: 503, client.OutcomeUnknown: 503,
}

// answer has the members of every response that these tests look into.
type answer struct {
	client.Raw `json:"-"`

	Ticket           *client.Ticket        `json:"ticket"`
	Assignee         *client.Assignee      `json:"assignee"`
	PreviousAssignee *client.Assignee      `json:"previous_assignee"`
	Sequence         int64                 `json:"sequence"`
	Projection       *client.Projection    `json:"projection"`
	Items            []struct{ ID string } `json:"items"`
	NextCursor       *string               `json:"next_cursor"`
	Code             client.Code           `json:"code"`
	Detail           string                `json:"detail"`
	Resource         string                `json:"resource"`
}

func (a answer) ids() []string {
	ids := []string{}
	for _, item := range a.Items {
		ids = append(ids, item.ID)
	}
	return ids
}

// member returns one member of the body, as it was sent.
func (a answer) member(name string) string {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(a.Body, &members) // Any other body has no members.
	return string(members[name])
}

// user sends requests such as "POST /v1/tickets" to one node.
type user struct {
	t      *testing.T
	client *client.Client
}

// start gives a parallel test a deployment of its own.
func start(t *testing.T) (*rig.Desk, user) {
	t.Helper()
	t.Parallel()
	desk := rig.New(t)
	return desk, user{t, desk.Client}
}

func (u user) withKey(key string) user { return user{u.t, u.client.WithKey(key)} }

func (u user) run(name string, test func(*testing.T, user)) {
	u.t.Run(name, func(t *testing.T) { test(t, user{t, u.client}) })
}

// send takes any status. Unlike the other methods, it may be called from any goroutine.
func (u user) send(request, body string, headers ...client.Header) (a answer) {
	u.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	var content []byte
	if body != "" {
		content = []byte(body)
	}
	var err error
	a.Raw, err = u.client.Do(u.t.Context(), method, path, content, headers...)
	if assert.NoError(u.t, err) && strings.HasSuffix(a.Header.Get("Content-Type"), "json") {
		assert.NoError(u.t, json.Unmarshal(a.Body, &a), "%s answered %s", request, a.Body)
	}
	return a
}

func (u user) ok(request, body string, headers ...client.Header) answer {
	u.t.Helper()
	a := u.send(request, body, headers...)
	require.Contains(u.t, []int{http.StatusOK, http.StatusCreated}, a.HTTPStatus, "%s %.200s answered %s", request, body, a.Body)
	return a
}

func (u user) refused(code client.Code, request, body string, headers ...client.Header) answer {
	u.t.Helper()
	a := u.send(request, body, headers...)
	require.Equal(u.t, code, a.Code, "%s %.200s answered %.500s", request, body, a.Body)
	require.Equal(u.t, statusOf[code], a.HTTPStatus)
	require.Equal(u.t, fmt.Sprint(a.HTTPStatus), a.member("status"))
	require.Equal(u.t, "application/problem+json", a.Header.Get("Content-Type"))
	require.NotEmpty(u.t, a.Detail)
	require.NotEmpty(u.t, a.RequestID)
	return a
}

func (u user) get(path string) answer {
	u.t.Helper()
	return u.ok("GET "+path, "")
}

func (u user) assignee(id string) *client.Assignee {
	u.t.Helper()
	return u.get(client.AssigneePath(id) + "?consistency=strong").Assignee
}

func (u user) ticket(id string) *client.Ticket {
	u.t.Helper()
	return u.get(client.TicketPath(id) + "?consistency=strong").Ticket
}

func (u user) head() int64 {
	u.t.Helper()
	return u.get("/v1/stats?consistency=strong").Projection.Sequence
}

func (u user) events(query string) (page client.EventPage) {
	u.t.Helper()
	require.NoError(u.t, json.Unmarshal(u.get("/v1/events?"+query).Body, &page))
	return page
}

// hire creates an assignee who holds the tickets named.
func (u user) hire(id string, capacity int, tickets ...string) {
	u.t.Helper()
	u.ok("POST /v1/assignees", fmt.Sprintf(`{"id":%q,"capacity":%d}`, id, capacity))
	for _, ticket := range tickets {
		u.ok("POST /v1/tickets", fmt.Sprintf(`{"id":%q,"assignee_id":%q,"if_room":true}`, ticket, id))
	}
}

func (u user) open(tickets ...string) {
	u.t.Helper()
	for _, ticket := range tickets {
		u.ok("POST /v1/tickets", fmt.Sprintf(`{"id":%q}`, ticket))
	}
}

func ifRoom(assignee string) string {
	return fmt.Sprintf(`{"assignee_id":%q,"if_room":true}`, assignee)
}

func asRead(assignee *client.Assignee) string {
	return fmt.Sprintf(`{"assignee_id":%q,"update_id":%d}`, assignee.ID, assignee.UpdateID)
}

// together releases n calls from a barrier.
func together[T any](n int, call func(i int) T) []T {
	results, barrier := make([]T, n), make(chan struct{})
	var done sync.WaitGroup
	for i := range n {
		done.Go(func() {
			<-barrier
			results[i] = call(i)
		})
	}
	close(barrier)
	done.Wait()
	return results
}

// succeeded is the code of an answer that is no refusal.
const succeeded client.Code = ""

type tally map[client.Code]int

func count(answers []answer) tally {
	codes := tally{}
	for _, a := range answers {
		codes[a.Code]++
	}
	return codes
}

func typesOf(page client.EventPage) (types []client.EventType) {
	for _, event := range page.Items {
		types = append(types, event.Type)
	}
	return types
}
