package planner

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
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

// dice make up commands, which the rules may well refuse.
type dice struct {
	*rand.Rand
	w *world
}

func one[T any](d dice, of ...T) T { return of[d.IntN(len(of))] }

func (d dice) some(of []desk.ID, chance float64) []byte {
	return desk.MustMarshal(slices.DeleteFunc(slices.Clone(of), func(desk.ID) bool { return d.Float64() > chance }))
}

// fields joins each member with a chance of one in odds, after a reason that is always there.
func (d dice) fields(odds int, members ...string) string {
	return strings.Join(append([]string{`"reason":null`}, slices.DeleteFunc(members, func(string) bool { return d.IntN(odds) > 0 })...), ",")
}

func (d dice) soon() []byte {
	return desk.MustMarshal(d.w.now.Add(time.Duration(d.IntN(30)) * time.Second))
}

func (d dice) steps() string {
	return `"steps":` + one(d, "null", "null",
		fmt.Sprintf(`[{"seconds":5,"assignees":%s},{"seconds":8,"skill_levels":{"de":2}}]`, d.some(someMembers, .3)),
		fmt.Sprintf(`[{"seconds":6},{"queues":%s}]`, d.some(someQueues, .5)))
}

func (d dice) ticketFields(odds int) string {
	return d.fields(odds, fmt.Sprintf(`"priority":%q`, one(d, desk.Priorities...)), fmt.Sprintf(`"skills":%s`, d.some(someSkills, .2)),
		d.steps(), fmt.Sprintf(`"due_at":%s`, d.soon()))
}

func (d dice) assigneeFields() string {
	return d.fields(4,
		one(d, `"status":"available"`, `"status":"available"`, `"status":"away"`, fmt.Sprintf(`"status":"away","away_until":%s`, d.soon())),
		fmt.Sprintf(`"capacity":%d`, d.IntN(7)), fmt.Sprintf(`"skills":%s`, d.some(someSkills, .7)), fmt.Sprintf(`"skill_levels":{"de":%d}`, 1+d.IntN(3)),
		fmt.Sprintf(`"channel_limits":{"chat":%d}`, d.IntN(3)), `"presence_timeout_seconds":`+one(d, "null", "null", "20"),
		`"schedule_id":`+one(d, "null", "null", `"s"`), `"wrap_up_until":`+one(d, "null", string(d.soon())),
	) + fmt.Sprintf(`,"queues":%s`, d.some(someQueues, .7))
}

func (d dice) queueFields() string {
	seconds := func(name string, most int) string { return fmt.Sprintf(`%q:%d`, name, d.IntN(2)*d.IntN(most)) }
	return d.fields(4,
		fmt.Sprintf(`"strategy":%q`, one(d, desk.Strategies...)), `"mode":`+one(d, "null", "null", "null", `"pull"`), d.steps(),
		fmt.Sprintf(`"overflow_queue_id":%q`, one(d, someQueues...)), `"release_when_away":`+one(d, "null", `"offers"`, `"all"`), `"targets":{"high":20}`,
		seconds("overflow_after_seconds", 60), seconds("offer_timeout_seconds", 20), seconds("pace_seconds", 10), seconds("wrap_up_seconds", 10),
		seconds("away_grace_seconds", 10), seconds("idle_release_seconds", 40), fmt.Sprintf(`"hold_room_after_seconds":%d`, d.IntN(6)))
}

func (d dice) command() desk.Command {
	id, who, queue := desk.ID(fmt.Sprint("T", d.IntN(20))), one(d, someMembers...), one(d, someQueues...)
	ticket := d.w.ticket(id)
	if ticket == nil {
		return command[desk.CreateTicket]("", `{"id":%q,"queue_id":%q,"weight":%d,"channel":%s,%s}`,
			id, queue, one(d, 1, 1, 2, 3), one(d, "null", `"chat"`), d.ticketFields(2))
	}
	if ticket.Escalation.Active() && d.IntN(2) == 0 {
		ticket = d.w.ticket(ticket.Escalation.ReviewTicketID)
		id = ticket.ID
	}
	clock := func(seconds int) string {
		return d.w.now.Add(time.Duration(seconds) * time.Second).Format(time.TimeOnly)
	}
	// Those that are decoded cost more than the board does, so only the one that is chosen is made.
	switch d.IntN(29) {
	case 0, 1, 2:
		return command[desk.UpdateAssignee](who, `{%s}`, d.assigneeFields())
	case 3, 4, 5:
		return command[desk.CreateAssignee]("", `{"id":%q,%s}`, who, d.assigneeFields())
	case 6:
		return command[desk.UpdateTicket](id, `{"queue_id":%q,%s}`, queue, d.ticketFields(3))
	case 7, 8:
		return command[desk.UpdateQueue](queue, `{%s}`, d.queueFields())
	case 9:
		return command[desk.UpdateSchedule]("s", `{"hours":[{"days":["tue"],"from":%q,"to":%q}]}`, clock(d.IntN(20)-10), clock(20+d.IntN(60)))
	case 10:
		return command[desk.UpdateSettings]("", `{"order":%q,"away_after_missed_offers":%s}`, one(d, "priority", "due"), one(d, "null", "1"))
	case 11:
		return command[desk.Park](id, `{"until":%s}`, one(d, "null", string(d.soon())))
	}
	reply, person := desk.Reply{AssigneeID: cmp.Or(ticket.AssigneeID, who), OnTicket: on(id)}, desk.OnAssignee{AssigneeID: who}
	reopen, beat := &desk.Reopen{OnTicket: on(id), ToLastAssignee: new(d.IntN(3) == 0), IfEligible: d.IntN(2) == 0}, &desk.Beat{OnAssignee: person}
	return one[desk.Command](d,
		reopen, reopen, reopen, beat, beat,
		&desk.RemoveAssignee{OnAssignee: person},
		&desk.ReleaseHeld{OnAssignee: person},
		&desk.Assign{Handover: handTo(who, id)},
		&desk.Transfer{Handover: handTo(who, id)},
		&desk.Offer{Handover: handTo(who, id), TimeoutSeconds: number(10)},
		&desk.Accept{Reply: reply},
		&desk.Decline{Reply: reply},
		&desk.Release{OnTicket: on(id)},
		&desk.Touch{OnTicket: on(id)},
		&desk.Close{OnTicket: on(id)},
		&desk.Close{OnTicket: on(id)},
		&desk.Escalate{OnTicket: on(id), QueueID: queue, DeadlineSeconds: number(15)},
	)
}

// The board looks only at what changed, and must still plan and answer as if it had looked at everything.
func TestBoardPlansAsBruteForceDoes(t *testing.T) {
	placed, blockers := 0, map[desk.Blocker]bool{}
	for seed := range uint64(20) {
		d := dice{rand.New(rand.NewPCG(seed, 0)), newWorld()}
		w := d.w
		w.do(&desk.CreateSchedule{ID: "s"})
		for _, id := range someQueues {
			w.do(command[desk.CreateQueue]("", `{"id":%q,"strategy":%q}`, id, one(d, desk.Strategies...)))
		}
		for step := range 150 {
			where := fmt.Sprintf("seed %d, step %d", seed, step)
			for range d.IntN(5) {
				w.now = w.now.Add(time.Microsecond)
				w.do(d.command())
			}
			w.now = w.now.Add(time.Microsecond + time.Duration(d.IntN(5))*time.Second)
			if d.IntN(50) == 0 {
				w.takeOver()
			}
			if d.IntN(3) == 0 {
				requireAnswers(t, w, one(d, someMembers...), blockers, where)
			}
			placed += requirePlan(t, d, where)
			if d.IntN(3) == 0 {
				requireTimersCoverDeadlines(t, w, where)
			}
		}
	}
	require.Greater(t, placed, 600, "too little was routed for the test to mean much")
	require.Len(t, blockers, 14, "some blocker never came up")
}

// requirePlan carries out a plan a proposal at a time, unless another command overtakes it, and counts what it placed.
func requirePlan(t *testing.T, d dice, where string) (placed int) {
	w, limit := d.w, one(d, 1, 2, maxProposals)
	plan := w.plan(limit)
	for len(plan.Proposals) == 0 && len(plan.Due) > 0 && plan.Due[0].Kind == desk.KindAssignee {
		w.do(&desk.Wake{Refs: plan.Due})
		plan = w.plan(limit)
	}
	if len(plan.Proposals) == 0 {
		require.Zero(t, w.bruteForce(), where)
	}
	if d.IntN(4) == 0 {
		w.now = w.now.Add(time.Microsecond)
		w.do(d.command())
		return w.carryOut(plan)
	}
	for _, proposal := range plan.Proposals {
		want := w.bruteForce()
		// Placing a review changes the ticket under review, whose own proposal must then be made again.
		if placed > 0 && want.TicketID == proposal.TicketID && want.Version != proposal.Version {
			w.board.Unfinished(&plan)
			break
		}
		require.Equal(t, want, proposal, where)
		require.NotEmpty(t, w.do(&desk.Route{Proposals: []desk.Proposal{proposal}}), "%s: the rules refused a fresh plan", where)
		w.now, placed = w.now.Add(1), placed+1
	}
	return placed
}

// requireAnswers checks the order of service, each ticket's position, who is free to have it, and one assignee's next.
func requireAnswers(t *testing.T, w *world, who desk.ID, blockers map[desk.Blocker]bool, where string) {
	var (
		next      desk.ID
		place     *desk.Ticket
		positions = map[desk.ID]int64{}
	)
	for wait, eligible := range w.eligible {
		id := wait.Ticket.ID
		following := w.board.InOrder("", place, 1)
		require.Equal(t, []*desk.Ticket{wait.Ticket.Place()}, following, where)
		place = following[0]

		e, _ := w.board.Explain(id, nil, w.now)
		positions[wait.QueueID]++
		require.Equal(t, positions[wait.QueueID], *e.Position, where)
		slices.SortFunc(eligible, wait.Rank)
		for i, candidate := range e.Candidates {
			require.Equal(t, i < len(eligible), candidate.BlockedBy == nil, where)
			require.True(t, i >= len(eligible) || eligible[i].ID == candidate.AssigneeID, where)
		}
		if a, exists := w.entities[desk.Ref{Kind: desk.KindAssignee, ID: who}].(*desk.Assignee); exists {
			e, _ := w.board.Explain(id, a, w.now)
			for _, blocker := range e.Candidates[0].BlockedBy {
				blockers[blocker] = true
			}
		}
		if next == "" && slices.ContainsFunc(eligible, func(c desk.Contender) bool { return c.ID == who }) {
			next = id
		}
	}
	require.Empty(t, w.board.InOrder("", place, 1), where)
	for _, w.board.maxFronts = range []int{1, maxFronts} {
		require.Equal(t, next, w.board.Next(who, "", func(desk.ID) bool { return false }, w.now).TicketID, where)
		var taken []desk.ID
		pick := w.board.Next(who, "", func(id desk.ID) bool {
			if id[len(id)-1]%3 == 0 {
				return false
			}
			taken = append(taken, id)
			return true
		}, w.now)
		require.Equal(t, next, append(w.board.Ahead(who, taken, pick), pick)[0].TicketID, where)
	}
}

// requireTimersCoverDeadlines acts on the deadlines that the board knows of, which must be all of them.
func requireTimersCoverDeadlines(t *testing.T, w *world, where string) {
	// A deadline that a plan has named, or put off, comes up again only after retryAfter.
	for range 2 {
		w.now = w.now.Add(retryAfter)
		w.settle()
	}
	require.Zero(t, w.bruteForce(), where)
	for ref := range w.entities {
		if held := w.board.tickets[ref.ID]; held != nil && held.deadline.Equal(w.now.Add(retryAfter)) {
			continue
		}
		require.Empty(t, desk.Decide(&desk.Wake{Refs: []desk.Ref{ref}}, w, w.now, 0).Events, "%s: %s has no timer", where, ref)
	}
}
