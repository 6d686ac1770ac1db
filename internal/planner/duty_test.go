package planner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/desk"
)

// The router was away, and comes back to deadlines of assignees and of tickets together.
func TestDutyIsBroughtUpToDateBeforeTickets(t *testing.T) {
	const afterAStep = `"steps":[{"seconds":3600,"assignees":["nobody"]}]`
	const overflowing = `"overflow_queue_id":"spare","overflow_after_seconds":3600`
	for name, c := range map[string]struct {
		assignee, queue string
		holder          desk.ID
	}{
		"a shift has ended":    {`"schedule_id":"early"`, afterAStep, ""},
		"they fell silent":     {`"presence_timeout_seconds":60`, afterAStep, ""},
		"they are still there": {`"presence_timeout_seconds":9000`, afterAStep, "A"},
		"a shift has started":  {`"schedule_id":"late"`, overflowing, "A"},
		"they have come back":  {`"status":"away","away_until":"2030-01-01T09:30:00Z"`, overflowing, "A"},
	} {
		t.Run(name, func(t *testing.T) {
			w := staffed(1, "A")
			w.do(&desk.CreateQueue{ID: "spare"})
			w.do(command[desk.CreateSchedule]("", `{"id":"early","hours":[{"days":["tue"],"from":"08:00","to":"09:30"}]}`))
			w.do(command[desk.CreateSchedule]("", `{"id":"late","hours":[{"days":["tue"],"from":"09:30","to":"17:00"}]}`))
			require.NotEmpty(t, w.do(command[desk.UpdateAssignee]("A", `{%s}`, c.assignee)))
			require.NotEmpty(t, w.do(command[desk.UpdateQueue]("q", `{%s}`, c.queue)))
			w.submit("T", 1)
			w.settle()

			w.now = w.now.Add(2 * time.Hour)
			w.takeOver()
			w.settle()
			require.Equal(t, c.holder, w.ticket("T").AssigneeID)
			require.EqualValues(t, "q", w.ticket("T").QueueID)
		})
	}
}

// Each reading of Postgres's clock has an error of its own, so the router's time can step back.
func TestARestThatHasEndedIsNotLostToAStepBackInTime(t *testing.T) {
	w := staffed(1, "A")
	end := w.now.Add(time.Minute)
	w.do(command[desk.UpdateAssignee]("A", `{"wrap_up_until":%s}`, desk.MustMarshal(end)))
	w.submit("T", 1)
	w.settle()

	w.board.Explain("T", nil, end)
	w.now = end.Add(time.Millisecond)
	w.carryOut(w.board.Plan(end.Add(-time.Millisecond), 1))
	w.settle()
	require.EqualValues(t, "A", w.ticket("T").AssigneeID)
}
