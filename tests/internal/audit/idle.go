package audit

import (
	"context"
	"time"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// deadlineGrace is how late the router may act on a deadline, such as the end of a cool-off.
const deadlineGrace = time.Second

// Queues is the number of queues that the log has created under the prefix.
func (a *Audit) Queues() int { return len(a.desk.Queues) }

// Waiting is the number of open tickets in queues, as of the last event folded.
func (a *Audit) Waiting() (n int) {
	for _, ticket := range a.desk.Tickets {
		if ticket.Waits() {
			n++
		}
	}
	return n
}

// AwaitRouter folds the rest of the log until the router has nothing left to do,
// and finds NoIdleWait broken if it places nothing for as long as patience.
// Only its placements count as progress, as other callers may keep the log moving.
func (a *Audit) AwaitRouter(ctx context.Context, api *client.Client, patience time.Duration) error {
	for deadline := time.Now().Add(patience); ; {
		pairs := a.desk.Idle(time.Now().Add(-deadlineGrace))
		if len(pairs) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			for _, pair := range pairs {
				a.violate(model.NoIdleWait, "at sequence %d, ticket %q still waits although %q could take it", a.Head(), pair.Ticket, pair.Assignee)
			}
			return nil
		}
		page, err := api.Events(ctx, client.EventQuery{After: a.Head(), Limit: client.MaxLimit, Wait: min(patience, time.Second)})
		if err != nil {
			return err
		}
		routed := a.Routed
		for _, event := range page.Items {
			a.Fold(event)
		}
		if a.Routed > routed {
			deadline = time.Now().Add(patience)
		}
	}
}
