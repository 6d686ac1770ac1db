package planner

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/desk"
)

var (
	someQueues  = []desk.ID{"q1", "q2", "q3"}
	someSkills  = []desk.ID{"de", "fr", "vat"}
	someMembers = []desk.ID{"A", "B", "C", "D", "E"}
)

func one[T any](r *rand.Rand, of []T) T { return of[r.IntN(len(of))] }

func some(r *rand.Rand, of []desk.ID, chance float64) (chosen []desk.ID) {
	for _, i := range r.Perm(len(of)) {
		if r.Float64() < chance {
			chosen = append(chosen, of[i])
		}
	}
	return chosen
}

func maybe[T any](r *rand.Rand, value T) desk.Patch[T] {
	if r.IntN(3) > 0 {
		return desk.Patch[T]{}
	}
	return desk.Set(value)
}

// anyCommand may well be one that the rules refuse.
func anyCommand(r *rand.Rand, w *world) desk.Command {
	id, who, queue := desk.ID(fmt.Sprint("T", r.IntN(20))), one(r, someMembers), one(r, someQueues)
	reply := desk.Reply{AssigneeID: who, OnTicket: on(id)}
	if ticket := w.ticket(id); ticket == nil {
		return &desk.CreateTicket{
			ID: id, QueueID: queue, Priority: one(r, desk.Priorities), Skills: some(r, someSkills, .2), Weight: number(one(r, []int{1, 1, 2, 3})),
		}
	} else if ticket.AssigneeID != "" {
		reply.AssigneeID = ticket.AssigneeID
	}
	change := &desk.UpdateAssignee{
		OnAssignee: desk.OnAssignee{AssigneeID: who}, Status: maybe(r, one(r, desk.AssigneeStatuses[:2])),
		Capacity: maybe(r, number(r.IntN(7))), Queues: maybe(r, some(r, someQueues, .6)), Skills: maybe(r, some(r, someSkills, .6)),
	}
	join := &desk.CreateAssignee{ID: who, Queues: some(r, someQueues, .7), Skills: some(r, someSkills, .6)}
	reopen := &desk.Reopen{OnTicket: on(id), ToLastAssignee: new(r.IntN(3) == 0)}
	return one(r, []desk.Command{
		change, change, change, join, join, join, reopen, reopen, reopen,
		&desk.RemoveAssignee{OnAssignee: desk.OnAssignee{AssigneeID: who}},
		&desk.UpdateTicket{
			OnTicket: on(id), Priority: maybe(r, one(r, desk.Priorities)), QueueID: maybe(r, queue), Skills: maybe(r, some(r, someSkills, .2)),
		},
		&desk.UpdateQueue{
			OnQueue: desk.OnQueue{QueueID: queue}, Strategy: maybe(r, one(r, desk.Strategies)), OfferTimeoutSeconds: maybe(r, number(20*r.IntN(2))),
			OverflowQueueID: maybe(r, one(r, someQueues)), OverflowAfterSeconds: maybe(r, number(r.IntN(60))),
		},
		&desk.Assign{Handover: handTo(who, id)},
		&desk.Transfer{Handover: handTo(who, id)},
		&desk.Offer{Handover: handTo(who, id), TimeoutSeconds: number(10)},
		&desk.Accept{Reply: reply},
		&desk.Decline{Reply: reply},
		&desk.Release{OnTicket: on(id)},
		&desk.Release{OnTicket: on(id)},
		&desk.Park{OnTicket: on(id)},
		&desk.Close{OnTicket: on(id)},
		&desk.Escalate{OnTicket: on(id), QueueID: queue, DeadlineSeconds: number(15)},
	})
}

// The board looks only at what changed, and must still plan as if it had looked at everything.
func TestBoardPlansAsBruteForceDoes(t *testing.T) {
	placed := 0
	for seed := range uint64(25) {
		r, w := rand.New(rand.NewPCG(seed, 0)), newWorld()
		for _, id := range someQueues {
			w.do(&desk.CreateQueue{ID: id, Strategy: one(r, desk.Strategies)})
		}
		for step := range 150 {
			for range r.IntN(5) {
				w.do(anyCommand(r, w))
			}
			w.now = w.now.Add(time.Duration(r.IntN(5)) * time.Second)
			if r.IntN(50) == 0 {
				w.takeOver()
			}
			limit := one(r, []int{1, 2, maxProposals})
			want, plan := w.bruteForce(limit), w.plan(limit)
			require.Equal(t, want, plan.Proposals, "seed %d, step %d", seed, step)
			overtaken := r.IntN(4) == 0 && w.do(anyCommand(r, w)) != nil
			// Placing a review changes the ticket under review, whose own proposal must then be made again.
			reviews := slices.ContainsFunc(want, func(p desk.Proposal) bool { return w.ticket(p.TicketID).ReviewOf != "" })
			n := w.carryOut(plan)
			require.True(t, overtaken || n == len(want) || reviews && n > 0, "seed %d, step %d: the rules refused a fresh plan", seed, step)
			placed += n
			if r.IntN(3) == 0 {
				requireTimersCoverDeadlines(t, w)
			}
		}
	}
	require.Greater(t, placed, 1000, "too little was routed for the test to mean much")
}

// requireTimersCoverDeadlines acts on the deadlines that the board knows of, which must be all of them.
func requireTimersCoverDeadlines(t *testing.T, w *world) {
	t.Helper()
	// A deadline that a plan has named, or put off, comes up again only after retryAfter.
	for range 2 {
		w.now = w.now.Add(retryAfter)
		w.settle()
	}
	for _, ticket := range all[*desk.Ticket](w) {
		if held := w.board.tickets[ticket.ID]; held != nil && held.deadline.Equal(w.now.Add(retryAfter)) {
			continue
		}
		require.Empty(t, desk.Decide(&desk.Wake{Refs: []desk.Ref{ticket.Ref()}}, w, w.now).Events, "%s has no timer", ticket.ID)
	}
}
