package api

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func twoNodes(t *testing.T) (*rig.Desk, [2]user) {
	t.Helper()
	desk, first := start(t)
	return desk, [2]user{first, {t, desk.AddNode().Client}}
}

func TestTheSecondOfTwoStaleReadersIsRefused(t *testing.T) {
	desk, u := start(t)
	u.hire("ana", 4, "T-1", "T-2", "T-3")
	u.open("T-4", "T-5")
	desk.Settle()
	u.ok("POST /v1/admin/replicator/pause", "")

	first := u.get("/v1/assignees/ana")
	require.Equal(t, 3, first.Assignee.Load)
	won := u.ok("POST /v1/tickets/T-4/assign", asRead(first.Assignee))

	second := u.get("/v1/assignees/ana")
	require.Equal(t, client.FromReadModel, second.Projection.Source)
	require.Equal(t, first.Assignee, second.Assignee)
	lost := u.refused(client.StaleUpdateID, "POST /v1/tickets/T-5/assign", asRead(second.Assignee))
	require.Equal(t, won.Assignee, lost.Assignee)
	require.Equal(t, client.Open, lost.Ticket.Status)

	u.refused(client.AtCapacity, "POST /v1/tickets/T-5/assign", asRead(lost.Assignee))
	require.Equal(t, won.Sequence, u.head())
	u.ok("POST /v1/admin/replicator/resume", "")
	desk.Settle()
	require.Equal(t, 4, u.get("/v1/assignees/ana").Assignee.Load)
	desk.RequireSound()
}

func TestTwoHundredClientsOnTwoNodesLeaveFourTickets(t *testing.T) {
	desk, nodes := twoNodes(t)
	const clients = 200
	require.Equal(t, tally{succeeded: clients}, count(together(clients, func(i int) answer {
		return nodes[i%2].send("POST /v1/tickets", fmt.Sprintf(`{"id":"T-%d"}`, i))
	})))

	// Each client decides again from its refusal until it wins or sees no room.
	nodes[0].hire("ana", 4)
	read := nodes[0].assignee("ana")
	require.Equal(t, tally{succeeded: 4, client.StaleUpdateID: clients - 4}, count(together(clients, func(i int) answer {
		for ana := read; ; {
			a := nodes[i%2].send(fmt.Sprintf("POST /v1/tickets/T-%d/assign", i), asRead(ana))
			if ana = a.Assignee; a.Code != client.StaleUpdateID || ana.Load >= ana.Capacity {
				return a
			}
		}
	})))

	nodes[0].hire("ben", 4)
	require.Equal(t, tally{succeeded: 4, client.AtCapacity: clients - 4}, count(together(clients, func(i int) answer {
		return nodes[i%2].send("POST /v1/tickets", ifRoom("ben"))
	})))

	for _, id := range []string{"ana", "ben"} {
		held := nodes[1].get("/v1/tickets?consistency=strong&assignee_id=" + id)
		require.Len(t, held.Items, 4)
		require.Equal(t, 4, held.Assignee.Load)
		require.EqualValues(t, 4, held.Assignee.UpdateID)
	}
	desk.RequireSound()
}

func TestFortyClaimsOnOneTicketLeaveOneHolder(t *testing.T) {
	desk, nodes := twoNodes(t)
	const claims = 40
	nodes[0].open("T-1")
	together(claims, func(i int) answer { return nodes[i%2].send("POST /v1/assignees", fmt.Sprintf(`{"id":%d}`, i)) })

	answers := together(claims, func(i int) answer {
		return nodes[i%2].send("POST /v1/tickets/T-1/assign", fmt.Sprintf(`{"assignee_id":%d,"update_id":0}`, i))
	})
	require.Equal(t, tally{succeeded: 1, client.AlreadyAssigned: claims - 1}, count(answers))
	holder := nodes[0].ticket("T-1").AssigneeID
	for _, a := range answers {
		require.Equal(t, holder, a.Ticket.AssigneeID)
		require.Equal(t, a.Assignee.ID == holder, a.Assignee.Load == 1)
	}
	desk.RequireSound()
}

func TestOppositeTransfersDoNotDeadlock(t *testing.T) {
	desk, nodes := twoNodes(t)
	const tickets, rounds = 8, 6
	people := [2]string{"ana", "ben"}
	nodes[0].hire("ana", tickets, "0", "2", "4", "6")
	nodes[0].hire("ben", tickets, "1", "3", "5", "7")
	for round := range rounds {
		require.Equal(t, tally{succeeded: tickets}, count(together(tickets, func(i int) answer {
			return nodes[i%2].send(fmt.Sprintf("POST /v1/tickets/%d/transfer", i), ifRoom(people[(i+round+1)%2]))
		})))
	}
	for _, id := range people {
		require.Equal(t, tickets/2, nodes[0].assignee(id).Load)
		require.EqualValues(t, tickets/2+tickets*rounds, nodes[0].assignee(id).UpdateID)
	}
	desk.RequireSound()
}

func TestADoubleCloseFreesOneSlot(t *testing.T) {
	desk, nodes := twoNodes(t)
	nodes[0].hire("ana", 4, "T-1", "T-2")
	require.Equal(t, tally{succeeded: 1, client.InvalidState: 9}, count(together(10, func(i int) answer {
		return nodes[i%2].send("POST /v1/tickets/T-1/close", "")
	})))
	require.Equal(t, 1, nodes[0].assignee("ana").Load)

	require.Equal(t, tally{succeeded: 1, client.StaleVersion: 9}, count(together(10, func(i int) answer {
		return nodes[i%2].send("PATCH /v1/tickets/T-2", fmt.Sprintf(`{"subject":"edit %d","version":2}`, i))
	})))
	desk.RequireSound()
}

func TestARemovalThatRacesWithAssignmentsLeavesNothingHeld(t *testing.T) {
	desk, nodes := twoNodes(t)
	for round := range 5 {
		id := fmt.Sprint("temp-", round)
		nodes[0].hire(id, 100)
		codes := count(together(13, func(i int) answer {
			if i == 6 {
				return nodes[0].send("DELETE /v1/assignees/"+id, "")
			}
			return nodes[1].send("POST /v1/tickets", ifRoom(id))
		}))
		require.Equal(t, 13, codes[succeeded]+codes[client.AssigneeRemoved])
		held := nodes[1].get("/v1/tickets?consistency=strong&assignee_id=" + id)
		require.Empty(t, held.Items)
		require.Zero(t, held.Assignee.Load)
	}
	desk.RequireSound()
}

// A node may decide from rows that it remembers, which the other has changed a moment before.
func TestEachNodeSeesWhatTheOtherJustCommitted(t *testing.T) {
	desk, nodes := twoNodes(t)
	nodes[0].hire("ana", 1)
	for i := range 10 {
		a, b, path := nodes[i%2], nodes[1-i%2], fmt.Sprint("POST /v1/tickets/", i)
		a.refused(client.NotFound, path+"/assign", ifRoom("ana"))
		b.open(fmt.Sprint(i))
		a.ok(path+"/assign", ifRoom("ana"))
		b.refused(client.AtCapacity, "POST /v1/tickets", ifRoom("ana"))
		b.ok(path+"/close", "")
		a.refused(client.InvalidState, path+"/assign", ifRoom("ana"))
	}
	desk.RequireSound()
}
