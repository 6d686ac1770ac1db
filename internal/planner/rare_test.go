package planner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/desk"
)

// These are too rare for the property test's dice.

func TestAReviewIsRoutedOnceItsOriginalIsNoLongerTheirs(t *testing.T) {
	w := staffed(2, "A")
	w.do(&desk.CreateTicket{ID: "T", To: desk.To{AssigneeID: "A", IfRoom: true}})
	w.do(&desk.Park{OnTicket: on("T")})
	w.do(&desk.Escalate{OnTicket: on("T"), QueueID: "q"})
	review := w.ticket("T").Escalation.ReviewTicketID
	w.settle()
	require.Empty(t, w.ticket(review).AssigneeID)

	w.do(&desk.Reopen{OnTicket: on("T"), ToLastAssignee: new(false)})
	w.settle()
	require.EqualValues(t, "A", w.ticket(review).AssigneeID)
}

func TestAPaceThatIsLengthenedAfterItEndedEndsAgain(t *testing.T) {
	w := staffed(2, "A")
	w.do(command[desk.UpdateQueue]("q", `{"pace_seconds":5}`))
	w.submit("T1", 1)
	w.settle()
	given := w.now
	w.now = given.Add(6 * time.Second)
	w.settle()

	w.do(command[desk.UpdateQueue]("q", `{"pace_seconds":60}`))
	w.submit("T2", 1)
	w.settle()
	require.Empty(t, w.ticket("T2").AssigneeID)
	require.Equal(t, given.Add(time.Minute), w.board.NextPlanAt())
}

func TestThoseWhomAStepAddsAreRankedByTheTicketsQueue(t *testing.T) {
	w := staffed(4, "A", "B", "C")
	// In turn they are C, A, B, and by load A, B, C.
	for i, id := range []desk.ID{"C", "A", "B"} {
		w.do(&desk.CreateTicket{ID: id, Birth: desk.Birth{Weight: number([]int{3, 1, 2}[i])}, To: desk.To{AssigneeID: id, IfRoom: true}})
	}
	w.do(command[desk.CreateQueue]("", `{"id":"own","strategy":"round_robin","steps":[{"queues":["q"]}]}`))
	w.do(command[desk.CreateTicket]("", `{"id":"T","queue_id":"own"}`))
	w.settle()
	require.EqualValues(t, "C", w.ticket("T").AssigneeID)
}
