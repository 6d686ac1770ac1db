package planner

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/desk"
)

// staffed returns a world with the queue q and these members.
func staffed(capacity int, members ...desk.ID) *world {
	w := newWorld()
	w.do(&desk.CreateQueue{ID: "q"})
	for _, id := range members {
		w.do(command[desk.CreateAssignee]("", `{"id":%q,"capacity":%d,"queues":["q"]}`, id, capacity))
	}
	return w
}

func (w *world) submit(id desk.ID, weight int, skills ...desk.ID) {
	w.now = w.now.Add(time.Millisecond)
	w.do(command[desk.CreateTicket]("", `{"id":%q,"queue_id":"q","weight":%d,"skills":%s}`, id, weight, desk.MustMarshal(skills)))
}

func TestCoolingOffEndsByItself(t *testing.T) {
	w := staffed(1, "A")
	w.submit("T", 1)
	w.route()
	w.do(&desk.Release{OnTicket: on("T")})
	released := w.now

	w.now = released.Add(30*time.Second - time.Millisecond)
	require.Empty(t, w.plan(1).Proposals)
	w.now = w.board.NextPlanAt()
	require.Equal(t, released.Add(30*time.Second), w.now)
	w.route()
	require.EqualValues(t, "A", w.ticket("T").AssigneeID)
}

func TestWhoeverGaveATicketBackRanksBehind(t *testing.T) {
	w := staffed(4, "A")
	w.submit("T", 1)
	w.route()
	w.do(&desk.Release{OnTicket: on("T")})
	w.now = w.now.Add(time.Hour)
	w.do(command[desk.CreateAssignee]("", `{"id":"B","queues":["q"]}`))
	w.do(&desk.CreateTicket{ID: "B's own", Birth: desk.Birth{Weight: number(3)}, To: desk.To{AssigneeID: "B", IfRoom: true}})
	w.route()
	require.EqualValues(t, "B", w.ticket("T").AssigneeID)
}

func TestAnOfferIsDeadAtItsDeadlineWhetherOrNotThatIsRecorded(t *testing.T) {
	w := staffed(1, "A")
	w.submit("T", 1)
	w.do(&desk.Offer{Handover: handTo("A", "T")})
	w.now = w.now.Add(120 * time.Second)
	require.Empty(t, w.do(&desk.Accept{Reply: desk.Reply{AssigneeID: "A", OnTicket: on("T")}}))
	w.now = w.now.Add(-time.Millisecond)
	require.NotEmpty(t, w.do(&desk.Accept{Reply: desk.Reply{AssigneeID: "A", OnTicket: on("T")}}))
}

func TestAPlanIsVoidFromItsFirstStaleProposal(t *testing.T) {
	t.Run("whoever was picked gets the next ticket", func(t *testing.T) {
		w := staffed(2, "A", "B")
		w.submit("T1", 1)
		w.submit("T2", 1)
		stale := w.plan(maxProposals)
		w.do(&desk.Assign{Handover: handTo("B", "T1")})
		w.carryOut(stale)
		w.route()
		require.EqualValues(t, "B", w.ticket("T1").AssigneeID)
		require.EqualValues(t, "A", w.ticket("T2").AssigneeID)
	})
	t.Run("a light ticket doesn't pass a heavy one that now fits", func(t *testing.T) {
		w := staffed(2, "A")
		w.submit("first", 1)
		w.submit("heavy", 2)
		w.submit("light", 1)
		stale := w.plan(maxProposals)
		w.do(&desk.Close{OnTicket: on("first")})
		w.carryOut(stale)
		w.route()
		require.EqualValues(t, "A", w.ticket("heavy").AssigneeID)
	})
}

func TestTwoRoutersPlaceATicketOnce(t *testing.T) {
	w := staffed(2, "A")
	w.submit("T", 1)
	plan := w.plan(maxProposals)
	require.Equal(t, 1, w.carryOut(plan))
	require.Zero(t, w.carryOut(plan))
}

func TestWorkDoesNotGrowWithAnUnroutableBacklog(t *testing.T) {
	for name, skill := range map[string]func(i int) desk.ID{
		"one missing skill":    func(int) desk.ID { return "rare" },
		"a missing skill each": func(i int) desk.ID { return desk.ID(fmt.Sprint("rare", i)) },
	} {
		t.Run(name, func(t *testing.T) {
			// A round is a ticket that arrives, is routed and is closed.
			cost := func(backlog int) (examined int, allocations float64) {
				w := staffed(1, "A")
				for i := range backlog {
					w.submit(desk.ID(fmt.Sprint("old", i)), 1, skill(i))
				}
				w.route()
				round := 0
				allocations = testing.AllocsPerRun(50, func() {
					round++
					id := desk.ID(fmt.Sprint("new", round))
					w.submit(id, 1)
					plan := w.plan(maxProposals)
					require.Equal(t, 1, w.carryOut(plan))
					w.do(&desk.Close{OnTicket: on(id)})
					examined += len(plan.examined) + len(w.plan(maxProposals).examined)
				})
				return examined, allocations
			}
			fewExamined, fewAllocations := cost(10)
			manyExamined, manyAllocations := cost(5000)
			require.Equal(t, fewExamined, manyExamined)
			require.InEpsilon(t, fewAllocations, manyAllocations, 0.25)
		})
	}
}

func TestOneLookSettlesAWholeBucket(t *testing.T) {
	w := staffed(1, "A")
	w.submit("first", 1, "rare")
	w.submit("second", 1, "rare")
	first := w.board.tickets["first"]
	best, anyoneMeets := w.board.choose(first.bucket, new(w.board.waitOf(first)))
	require.Nil(t, best)
	require.False(t, anyoneMeets)
	require.Same(t, w.board.tickets["first"].bucket, w.board.tickets["second"].bucket)
}

func TestAnEscalationIsNotDueWhileItsReviewIsOnOffer(t *testing.T) {
	for name, declinedAfter := range map[string]time.Duration{"before the deadline": time.Second, "after it": time.Minute} {
		t.Run(name, func(t *testing.T) {
			w := staffed(1, "A")
			w.do(&desk.CreateQueue{ID: "reviews"})
			w.do(&desk.CreateTicket{ID: "T"})
			w.do(&desk.Escalate{OnTicket: on("T"), QueueID: "reviews", DeadlineSeconds: number(10)})
			began, review := w.now, w.ticket("T").Escalation.ReviewTicketID
			w.do(&desk.Offer{Handover: handTo("A", review)})
			require.Equal(t, *w.ticket(review).OfferExpiresAt, w.board.NextPlanAt())

			w.now = began.Add(declinedAfter)
			require.Empty(t, w.plan(maxProposals).Due)
			w.do(&desk.Decline{Reply: desk.Reply{AssigneeID: "A", OnTicket: on(review)}})
			w.now = began.Add(time.Minute)
			w.settle()
			require.Equal(t, desk.EscalationOverdue, w.ticket("T").Escalation.State)
		})
	}
}

func TestOverflowWaitsUntilNobodyCanTakeTheTicket(t *testing.T) {
	overflowing := func() *world {
		w := staffed(2, "A")
		w.do(&desk.CreateQueue{ID: "spare"})
		w.do(command[desk.UpdateQueue]("q", `{"overflow_queue_id":"spare","overflow_after_seconds":0}`))
		for _, id := range []desk.ID{"T1", "T2", "T3"} {
			w.submit(id, 1)
		}
		return w
	}
	require.Empty(t, overflowing().plan(1).Due, "the limit left T2 undecided")

	w := overflowing()
	plan := w.plan(maxProposals)
	require.Equal(t, []desk.Ref{w.ticket("T3").Ref()}, plan.Due)
	w.board.Unfinished(&plan)
	require.Empty(t, plan.Due, "A may have room after all")
}

func TestWhatIsRemovedIsInNoPlanUntilItIsPutBack(t *testing.T) {
	for _, ref := range []desk.Ref{{Kind: desk.KindTicket, ID: "T"}, {Kind: desk.KindAssignee, ID: "A"}, {Kind: desk.KindQueue, ID: "q"}} {
		t.Run(string(ref.Kind), func(t *testing.T) {
			w := staffed(1, "A")
			w.submit("T", 1)
			w.board.Remove(ref)
			require.Empty(t, w.plan(maxProposals).Proposals)
			w.board.Put(w.entities[ref], 0)
			require.Len(t, w.plan(maxProposals).Proposals, 1)
		})
	}
}

// retained returns the bytes of heap that each of n results of build keeps alive.
func retained(n int, build func() *Board) int64 {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // The first only moves what pools hold aside.
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc) //nolint:gosec // Far below the limit.
	}
	boards, before := make([]*Board, n), heap()
	for i := range boards {
		boards[i] = build()
	}
	defer runtime.KeepAlive(boards)
	return (heap() - before) / int64(n)
}

func TestABoardIsSmall(t *testing.T) {
	require.Less(t, retained(1000, func() *Board { return NewBoard(time.Time{}, false) }), int64(1024), "an empty one")

	const tickets = 1000
	require.Less(t, retained(1, func() *Board {
		w := staffed(1)
		for i := range tickets {
			w.do(command[desk.CreateTicket]("", `{"id":%d,"queue_id":"q","subject":%q}`, i, strings.Repeat("x", 1000)))
		}
		return w.board
	})/tickets, int64(1000), "it must keep neither a ticket's text nor its JSON")
}
