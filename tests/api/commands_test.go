package api

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
)

// plainAssignee is the rest of an assignee for whom nothing has been set.
const plainAssignee = `"name":null,"status":"available","capacity":4,"load":0,"queues":[],"skills":[],
	"skill_levels":{},"channel_limits":{},"channel_loads":{},"presence_timeout_seconds":null,"present":true,
	"schedule_id":null,"on_shift":true,"away_until":null,"wrap_up_until":null,"missed_offers":0,"source_version":null`

func TestAssigneeCommands(t *testing.T) {
	desk, u := start(t)

	u.run("defaults", func(t *testing.T, u user) {
		a := u.ok("POST /v1/assignees", "")
		require.Equal(t, http.StatusCreated, a.HTTPStatus)
		require.JSONEq(t, fmt.Sprintf(`{"ticket":null,"previous_assignee":null,"queue":null,"schedule":null,"settings":null,"sequence":1,"applied":true,
			"assignee":{"id":%q,"update_id":0,%s}}`, a.Assignee.ID, plainAssignee), string(a.Body))
		require.NotEqual(t, a.Assignee.ID, u.ok("POST /v1/assignees", "").Assignee.ID)
	})

	u.run("a capacity of zero is kept", func(t *testing.T, u user) {
		u.hire("none", 0)
		require.Zero(t, u.assignee("none").Capacity)
		u.refused(client.AtCapacity, "POST /v1/tickets", ifRoom("none"))
	})

	u.run("a patch keeps what is absent and clears what is null", func(t *testing.T, u user) {
		u.ok("POST /v1/assignees", `{"id":"pat","name":"Pat","capacity":7}`)
		a := u.ok("PATCH /v1/assignees/pat", `{"status":"away","update_id":0}`)
		require.Equal(t, "Pat", *a.Assignee.Name)
		require.Equal(t, 7, a.Assignee.Capacity)
		require.Equal(t, a.Assignee, u.refused(client.StaleUpdateID, "PATCH /v1/assignees/pat", `{"capacity":1,"update_id":0}`).Assignee)
		require.JSONEq(t, `{"id":"pat","update_id":2,`+plainAssignee+`}`,
			u.ok("PATCH /v1/assignees/pat", `{"name":null,"capacity":null,"status":null}`).member("assignee"))
	})

	u.run("capacity may drop below the load", func(t *testing.T, u user) {
		u.hire("cut", 3, "cut-1", "cut-2", "cut-3")
		require.Equal(t, 3, u.ok("PATCH /v1/assignees/cut", `{"capacity":1}`).Assignee.Load)
		for _, id := range []string{"cut-1", "cut-2", "cut-3"} {
			u.refused(client.AtCapacity, "POST /v1/tickets", ifRoom("cut"))
			u.ok("POST /v1/tickets/"+id+"/close", "")
		}
		u.ok("POST /v1/tickets", ifRoom("cut"))
	})

	u.run("removal opens their tickets, and revival keeps update_id rising", func(t *testing.T, u user) {
		u.hire("gone", 4, "gone-1", "gone-2")
		before := u.head()
		removed := u.ok("DELETE /v1/assignees/gone", "")
		require.Equal(t, []client.EventType{"ticket.released", "ticket.released", "assignee.removed"}, typesOf(u.events(fmt.Sprint("after=", before))))
		require.Equal(t, before+3, removed.Sequence)
		require.Equal(t, client.Removed, u.assignee("gone").Status)
		require.Equal(t, client.Open, u.ticket("gone-2").Status)

		u.refused(client.AssigneeRemoved, "DELETE /v1/assignees/gone", "")
		u.refused(client.AssigneeRemoved, "PATCH /v1/assignees/gone", `{"status":"available"}`)
		u.refused(client.AssigneeRemoved, "POST /v1/tickets/gone-1/assign", ifRoom("gone"))

		revived := u.ok("POST /v1/assignees", `{"id":"gone"}`)
		require.Equal(t, http.StatusCreated, revived.HTTPStatus)
		require.EqualValues(t, 6, revived.Assignee.UpdateID)
		require.Equal(t, revived.Assignee, u.refused(client.AlreadyExists, "POST /v1/assignees", `{"id":"gone"}`).Assignee)
		u.refused(client.StaleUpdateID, "POST /v1/tickets/gone-1/assign", `{"assignee_id":"gone","update_id":0}`)
	})
	desk.RequireSound()
}

func TestTicketCommands(t *testing.T) {
	desk, u := start(t)

	u.run("defaults", func(t *testing.T, u user) {
		a := u.ok("POST /v1/tickets", "")
		require.Equal(t, http.StatusCreated, a.HTTPStatus)
		require.Equal(t, &client.Ticket{
			ID: a.Ticket.ID, Priority: client.Normal, Status: client.Open, Attributes: []byte("{}"), Version: 1,
			CreatedAt: a.Ticket.UpdatedAt, UpdatedAt: a.Ticket.UpdatedAt, Skills: []string{}, Weight: 1, Steps: []client.Step{},
		}, a.Ticket)
		require.Contains(t, a.member("ticket"), `"assignee_id":null`)
	})

	u.run("a create that assigns is all or nothing", func(t *testing.T, u user) {
		u.ok("POST /v1/assignees", `{"id":"away","status":"away","capacity":1}`)
		before := u.head()
		a := u.ok("POST /v1/tickets", `{"assignee_id":"away","update_id":0}`)
		require.EqualValues(t, 2, a.Ticket.Version)
		require.Equal(t, []client.EventType{"ticket.created", "ticket.assigned"}, typesOf(u.events(fmt.Sprint("after=", before))))

		full := u.refused(client.AtCapacity, "POST /v1/tickets", `{"id":"never","assignee_id":"away","update_id":1}`)
		require.Equal(t, "null", full.member("ticket"))
		require.Equal(t, a.Assignee, full.Assignee)
		u.refused(client.NotFound, "GET /v1/tickets/never?consistency=strong", "")
		require.Equal(t, before+2, u.head())
	})

	u.run("a patch replaces attributes whole", func(t *testing.T, u user) {
		u.ok("POST /v1/tickets", `{"id":"edit","subject":"Old","attributes":{"a":1,"b":2}}`)
		a := u.ok("PATCH /v1/tickets/edit", `{"attributes":{"c":3}}`)
		require.JSONEq(t, `{"c":3}`, string(a.Ticket.Attributes))
		require.Equal(t, "Old", *a.Ticket.Subject)
		a = u.ok("PATCH /v1/tickets/edit", `{"subject":null,"attributes":null}`)
		require.Nil(t, a.Ticket.Subject)
		require.Equal(t, "{}", string(a.Ticket.Attributes))
	})

	u.run("a patch that changes nothing writes nothing", func(t *testing.T, u user) {
		created := u.ok("POST /v1/tickets", `{"id":"same","priority":"high","attributes":{"a":1,"b":2}}`)
		head := u.ok("POST /v1/tickets", "").Sequence
		for _, body := range []string{"", `{"priority":"HIGH","reason":"again"}`, `{"attributes":{"b":2, "a":1}}`} {
			a := u.ok("PATCH /v1/tickets/same", body)
			require.Equal(t, created.Ticket, a.Ticket)
			require.Equal(t, head, a.Sequence)
		}
		require.Equal(t, head, u.head())
	})

	u.run("a 404 names what is missing", func(t *testing.T, u user) {
		u.open("here")
		for _, verb := range []string{"release", "park", "close", "reopen"} {
			require.Equal(t, "ticket", u.refused(client.NotFound, "POST /v1/tickets/absent/"+verb, "").Resource)
		}
		require.Equal(t, "assignee", u.refused(client.NotFound, "POST /v1/tickets/here/assign", ifRoom("absent")).Resource)
		require.Equal(t, "assignee", u.refused(client.NotFound, "DELETE /v1/assignees/absent", "").Resource)
		require.Equal(t, "queue", u.refused(client.NotFound, "POST /v1/tickets", `{"queue_id":"absent"}`).Resource)
	})
	desk.RequireSound()
}

func TestATransferToAFullAssigneeChangesNothing(t *testing.T) {
	_, u := start(t)
	u.hire("ana", 4, "T-1")
	u.hire("ben", 1, "T-2")
	ana, ben, ticket, head := u.assignee("ana"), u.assignee("ben"), u.ticket("T-1"), u.head()

	refusal := u.refused(client.AtCapacity, "POST /v1/tickets/T-1/transfer", asRead(ben))
	require.Equal(t, ticket, refusal.Ticket)
	require.Equal(t, ben, refusal.Assignee)
	require.Equal(t, ana, u.assignee("ana"))
	require.Equal(t, ben, u.assignee("ben"))
	require.Equal(t, ticket, u.ticket("T-1"))
	require.Equal(t, head, u.head())

	moved := u.ok("POST /v1/tickets/T-1/transfer", asRead(u.ok("POST /v1/tickets/T-2/close", "").Assignee))
	require.Equal(t, u.assignee("ben"), moved.Assignee)
	require.Equal(t, u.assignee("ana"), moved.PreviousAssignee)
	require.Zero(t, moved.PreviousAssignee.Load)
}

func TestAParkedTicketThatWakesOnAFullAssigneeStaysOpen(t *testing.T) {
	_, u := start(t)
	u.hire("ana", 1, "T-1")
	require.Zero(t, u.ok("POST /v1/tickets/T-1/park", "").Assignee.Load)
	full := u.ok("POST /v1/tickets", `{"id":"T-2","assignee_id":"ana","if_room":true}`).Assignee

	woken := u.ok("POST /v1/tickets/T-1/reopen", "")
	require.Equal(t, client.Open, woken.Ticket.Status)
	require.Empty(t, woken.Ticket.AssigneeID)
	require.Nil(t, woken.Assignee)
	require.Equal(t, full, u.assignee("ana"))

	u.ok("POST /v1/tickets/T-1/park", "")
	u.ok("POST /v1/tickets/T-2/close", "")
	require.Equal(t, "ana", u.ok("POST /v1/tickets/T-1/reopen", "").Ticket.AssigneeID)
}

// Each request mends the conflict that the one before was told of, and keeps the others.
func TestOfSeveralConflictsTheFirstInTheContractWins(t *testing.T) {
	_, u := start(t)
	u.hire("ana", 4, "held", "closed")
	u.open("open")
	u.ok("POST /v1/tickets/closed/close", "")
	u.hire("gone", 0)
	u.ok("DELETE /v1/assignees/gone", "")
	u.hire("full", 0)

	u.refused(client.AlreadyExists, "POST /v1/tickets", `{"id":"held","assignee_id":"gone","update_id":9}`)
	u.refused(client.StaleUpdateID, "POST /v1/tickets/held/assign", `{"assignee_id":"gone","update_id":9,"version":9}`)
	u.refused(client.StaleVersion, "POST /v1/tickets/held/assign", `{"assignee_id":"gone","update_id":1,"version":9}`)
	u.refused(client.AlreadyAssigned, "POST /v1/tickets/held/assign", ifRoom("gone"))
	u.refused(client.InvalidState, "POST /v1/tickets/closed/assign", ifRoom("gone"))
	u.refused(client.AssigneeRemoved, "POST /v1/tickets/open/assign", ifRoom("gone"))
	u.refused(client.AtCapacity, "POST /v1/tickets/open/assign", ifRoom("full"))
}
