package api

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// wrote sends a command, and names the events that came of it without their kind.
func (u user) wrote(request, body string) (answer, string) {
	u.t.Helper()
	head := u.head()
	a := u.ok(request, body)
	var names []string
	for _, what := range typesOf(u.events(fmt.Sprint("after=", head))) {
		_, name, _ := strings.Cut(string(what), ".")
		names = append(names, name)
	}
	return a, strings.Join(names, " ")
}

func TestPutTakesTheOrdinaryStepsFromEveryStatus(t *testing.T) {
	desk, u := start(t)
	u.hire("ana", 100)
	u.hire("ben", 100)
	bodies := []string{
		`{"status":"open"}`, `{"status":"open","assignee_id":null}`, `{"assignee_id":null}`,
		`{"assignee_id":"ana"}`, `{"status":"open","assignee_id":"ben"}`, `{"status":"parked"}`, `{"status":"closed"}`,
	}
	// Each cell is the status, the holder, and the events.
	for from, wants := range map[string][]string{
		"missing": {
			"open::created", "open::created", "open::created",
			"assigned:ana:created assigned", "assigned:ben:created assigned", "parked::created parked", "closed::created closed",
		},
		"open": {"open::", "open::", "open::", "assigned:ana:assigned", "assigned:ben:assigned", "parked::parked", "closed::closed"},
		"offered": {
			"offered:ana:", "open::released", "open::released", "assigned:ana:accepted", "assigned:ben:transferred", "parked::parked", "closed::closed",
		},
		"assigned": {"assigned:ana:", "open::released", "open::released", "assigned:ana:", "assigned:ben:transferred", "parked::parked", "closed::closed"},
		"parked":   {"open::reopened", "open::reopened", "parked::", "assigned:ana:assigned", "assigned:ben:assigned", "parked::", "closed::closed"},
		"closed": {
			"open::reopened", "open::reopened", "closed::",
			"assigned:ana:reopened assigned", "assigned:ben:reopened assigned", "parked::reopened parked", "closed::",
		},
	} {
		for i, body := range bodies {
			path := fmt.Sprint("/v1/tickets/", from, i)
			switch from {
			case "offered":
				u.ok("PUT "+path, "")
				u.ok("POST "+path+"/offer", ifRoom("ana"))
			case "assigned":
				u.ok("PUT "+path, `{"assignee_id":"ana"}`)
			case "open", "parked", "closed":
				u.ok("PUT "+path, `{"status":"`+from+`"}`)
			}
			a, events := u.wrote("PUT "+path, body)
			require.Equal(t, wants[i], fmt.Sprintf("%s:%s:%s", a.Ticket.Status, a.Ticket.AssigneeID, events), "%s from %s", body, from)
			require.Equal(t, from == "missing", a.HTTPStatus == 201)
			again, events := u.wrote("PUT "+path, body)
			require.Empty(t, events, "%s again, from %s", body, from)
			require.Equal(t, a.Ticket, again.Ticket)
			require.Equal(t, "true", again.member("applied"))
		}
	}
	desk.RequireSound()
}

func TestPutKeepsWhatIsLeftOutAndWhatCannotChange(t *testing.T) {
	_, u := start(t)
	u.hire("ana", 4)
	u.hire("ben", 4)
	u.ok("PUT /v1/queues/q", `{"targets":{"high":60}}`)
	const first = `{"id":"T","subject":"a","priority":"high","queue_id":"q","due_at":null,"weight":2,"channel":"chat","created_at":"2999-01-01T00:00:00Z"}`
	was := u.ok("PUT /v1/tickets/T", first).Ticket
	require.NotNil(t, was.DueAt)
	_, events := u.wrote("PUT /v1/tickets/T", first)
	require.Empty(t, events)

	is := u.ok("PUT /v1/tickets/T", `{"subject":null,"weight":3,"channel":"email","created_at":"2021-01-01T00:00:00Z"}`).Ticket
	was.Subject, was.Version, was.UpdatedAt = nil, 2, is.UpdatedAt
	require.Equal(t, was, is)

	require.Equal(t, "ben", u.ok("PUT /v1/tickets/T", `{"last_assignee_id":"ben"}`).Ticket.LastAssigneeID)
	require.Equal(t, "ana", u.ok("PUT /v1/tickets/T", `{"assignee_id":"ana","last_assignee_id":"ben"}`).Ticket.LastAssigneeID)
	closed := u.ok("PUT /v1/tickets/T", `{"status":"closed","assignee_id":"ben"}`).Ticket
	require.Equal(t, []string{"", "ben"}, []string{closed.AssigneeID, closed.LastAssigneeID})
	require.Equal(t, "ben", u.ok("POST /v1/tickets/T/reopen", "").Ticket.AssigneeID)

	for _, year := range []int{2998, 2999} {
		parked := u.ok("PUT /v1/tickets/T", fmt.Sprintf(`{"status":"parked","parked_until":"%d-01-01T00:00:00Z"}`, year)).Ticket
		require.Equal(t, year, parked.ParkedUntil.Year())
	}
}

func TestARefusedPutLeavesNothing(t *testing.T) {
	_, u := start(t)
	u.hire("full", 1, "held")
	u.hire("gone", 1)
	u.ok("DELETE /v1/assignees/gone", "")
	u.ok("PUT /v1/assignees/away", `{"status":"away"}`)
	was := u.ok("PUT /v1/tickets/T", `{"status":"closed","source_version":1}`).Ticket
	head := u.head()
	for body, code := range map[string]client.Code{
		`"assignee_id":"full"`:                    client.AtCapacity,
		`"assignee_id":"gone"`:                    client.AssigneeRemoved,
		`"assignee_id":"away","if_eligible":true`: client.NotEligible,
		`"assignee_id":"away","update_id":9`:      client.StaleUpdateID,
		`"assignee_id":"nobody"`:                  client.NotFound,
		`"last_assignee_id":"nobody"`:             client.NotFound,
		`"queue_id":"nowhere"`:                    client.NotFound,
		`"status":"assigned"`:                     client.InvalidRequest,
		`"status":"assigned","assignee_id":null`:  client.InvalidRequest,
		`"status":"offered"`:                      client.InvalidRequest,
		`"parked_until":"2999-01-01T00:00:00Z"`:   client.InvalidRequest,
		`"id":"other"`:                            client.InvalidRequest,
	} {
		body = `{"subject":"new","source_version":2,` + body + `}`
		if a := u.refused(code, "PUT /v1/tickets/T", body); a.HTTPStatus == 409 {
			require.Equal(t, was, a.Ticket, "a conflict shows what is committed")
		}
		require.Nil(t, u.refused(code, "PUT /v1/tickets/new", body).Ticket)
	}
	u.refused(client.InvalidRequest, "PUT /v1/assignees/new", `{"away_until":"2999-01-01T00:00:00Z"}`)
	require.Equal(t, head, u.head())
}

func TestSourceVersionLetsOnlyANewerPutApply(t *testing.T) {
	desk, u := start(t)
	for kind, field := range map[string]string{"ticket": "subject", "assignee": "name", "queue": "name"} {
		request := "PUT /v1/" + kind + "s/x"
		for _, step := range []struct{ version, text, applied, events, stored string }{
			{"5", "a", "true", "created", "5"},
			{"5", "b", "false", "", "5"},
			{"4", "b", "false", "", "5"},
			{"6", "a", "true", "updated", "6"},
			{"null", "a", "true", "", "6"},
			{"null", "b", "true", "updated", "6"},
			{"9007199254740993", "c", "true", "updated", "9007199254740993"},
		} {
			a, events := u.wrote(request, fmt.Sprintf(`{"source_version":%s,%q:%q}`, step.version, field, step.text))
			require.Equal(t, []string{step.applied, step.events}, []string{a.member("applied"), events}, "%s %v", kind, step)
			require.Contains(t, a.member(kind), `"source_version":`+step.stored)
		}
		first := u.ok(request, `{"source_version":1}`, client.IdempotencyKey(kind))
		require.JSONEq(t, string(first.Body), string(u.ok(request, `{"source_version":1}`, client.IdempotencyKey(kind)).Body))
		if kind != "ticket" {
			u.ok("DELETE /v1/"+kind+"s/x", "")
			_, events := u.wrote(request, `{"source_version":7}`)
			require.Empty(t, events, "a late PUT revives nothing")
			require.Equal(t, 201, u.ok(request, `{"source_version":9007199254740994}`).HTTPStatus)
		}
	}
	desk.RequireSound()
}

func TestAnyOrderOfTheSamePutsEndsAlike(t *testing.T) {
	desk, u := start(t)
	const histories, orders, length = 25, 4, 6
	people := []string{"ana", "ben", "cy"}
	for _, id := range people {
		u.hire(id, histories*orders)
	}
	random := rand.New(rand.NewPCG(13, 1))
	for history := range histories {
		puts := make([]client.TicketState, length)
		var status client.TicketStatus
		var holder string
		for i := range puts {
			status = []client.TicketStatus{client.Open, client.Assigned, client.Parked, client.Closed}[random.IntN(4)]
			puts[i], holder = client.TicketState{Status: status, AssigneeID: client.Null[string](), SourceVersion: new(int64(i))}, ""
			if status == client.Assigned || random.IntN(3) == 0 {
				named := people[random.IntN(len(people))]
				if puts[i].AssigneeID = client.Set(named); status == client.Assigned || status == client.Open {
					status, holder = client.Assigned, named
				}
			}
		}
		for order := range orders {
			id := fmt.Sprint(history, "-", order)
			// Each comes once or twice. The last order is all at once.
			sent := append(random.Perm(length), random.Perm(length)[:2]...)
			random.Shuffle(len(sent), func(i, j int) { sent[i], sent[j] = sent[j], sent[i] })
			put := func(i int) error {
				_, err := desk.PutTicket(t.Context(), id, puts[sent[i]])
				return err
			}
			if order == orders-1 {
				require.NoError(t, cmp.Or(together(len(sent), put)...))
			} else {
				for i := range sent {
					require.NoError(t, put(i))
				}
			}
			ticket := u.ticket(id)
			require.Equal(t, fmt.Sprint(status, holder, length-1), fmt.Sprint(ticket.Status, ticket.AssigneeID, *ticket.SourceVersion), "%s, in the order %v", id, sent)
		}
	}
	desk.RequireSound()
}

func TestALateOpenDoesNotUndoRouting(t *testing.T) {
	_, u := start(t)
	u.ok("PUT /v1/queues/q", "")
	u.ok("PUT /v1/assignees/ana", `{"queues":["q"]}`)
	u.ok("PUT /v1/tickets/T", `{"queue_id":"q","status":"open","source_version":1}`)
	rig.Await(t, "the router", func() bool { return u.ticket("T").AssigneeID == "ana" })
	a, events := u.wrote("PUT /v1/tickets/T", `{"queue_id":"q","status":"open","source_version":2}`)
	require.Equal(t, []string{"ana", "updated"}, []string{a.Ticket.AssigneeID, events})
}

func TestARevivalKeepsTheSourceVersion(t *testing.T) {
	desk, u := start(t)
	for _, kind := range []string{"assignees", "queues"} {
		path := "/v1/" + kind + "/x"
		u.ok("PUT "+path, `{"source_version":0}`)
		for _, revival := range []string{"PUT " + path, "POST /v1/" + kind} {
			u.ok("DELETE "+path, "")
			u.ok(revival, `{"id":"x"}`)
			require.Equal(t, "false", u.ok("PUT "+path, `{"source_version":0,"name":"late"}`).member("applied"), revival)
		}
	}
	desk.RequireSound()
}
