package audit

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"allot/tests/internal/client"
)

// coolOff is how long the router keeps a ticket from whoever gave it back, plus the second that a deadline may take.
const coolOff = 31 * time.Second

// pairing is a ticket and someone who gave it back, or who could take it.
type pairing struct{ ticket, assignee string }

func (a *Audit) foldRouting(event client.Event, before, after client.Ticket) {
	if event.Actor == "router" && before.AssigneeID == "" && after.AssigneeID != "" {
		a.Routed++
	}
	if before.AssigneeID != "" && after.Status == client.Open {
		a.passes[pairing{after.ID, before.AssigneeID}] = event.RecordedAt
	}
}

func waits(ticket client.Ticket) bool { return ticket.Status == client.Open && ticket.QueueID != "" }

// Queues is the number of queues that the log has created under the prefix.
func (a *Audit) Queues() int { return len(a.queues) }

// Waiting is the number of open tickets in queues, as of the last event folded.
func (a *Audit) Waiting() (n int) {
	for _, ticket := range a.tickets {
		if waits(ticket) {
			n++
		}
	}
	return n
}

func (a *Audit) idle(now time.Time) (pairs []pairing) {
	free := map[string][]client.Assignee{}
	for _, id := range slices.Sorted(maps.Keys(a.assignees)) {
		if member := a.assignees[id]; member.Status == client.Available && a.held[id] < member.Capacity {
			for _, queue := range member.Queues {
				free[queue] = append(free[queue], member)
			}
		}
	}
	for _, ticket := range a.tickets {
		if !waits(ticket) {
			continue
		}
		members := free[ticket.QueueID]
		for i := range members {
			if a.couldTake(&members[i], &ticket, now) {
				pairs = append(pairs, pairing{ticket.ID, members[i].ID})
				break
			}
		}
	}
	slices.SortFunc(pairs, func(x, y pairing) int { return cmp.Compare(x.ticket, y.ticket) })
	return pairs
}

func (a *Audit) couldTake(member *client.Assignee, ticket *client.Ticket, now time.Time) bool {
	for _, skill := range ticket.Skills {
		if !slices.Contains(member.Skills, skill) {
			return false
		}
	}
	return a.held[member.ID]+cmp.Or(ticket.Weight, 1) <= member.Capacity && now.Sub(a.passes[pairing{ticket.ID, member.ID}]) > coolOff
}

// AwaitRouter folds the rest of the log until the router has nothing left to do,
// and finds NoIdleWait broken if it places nothing for as long as patience.
// Only its placements count as progress, as other callers may keep the log moving.
func (a *Audit) AwaitRouter(ctx context.Context, api *client.Client, patience time.Duration) error {
	for deadline := time.Now().Add(patience); ; {
		pairs := a.idle(time.Now())
		if len(pairs) == 0 {
			return nil
		}
		if time.Now().After(deadline) {
			for _, pair := range pairs {
				a.Violate(NoIdleWait, "at sequence %d, ticket %q still waits although %q could take it", a.Head, pair.ticket, pair.assignee)
			}
			return nil
		}
		page, err := api.Events(ctx, client.EventQuery{After: a.Head, Limit: client.MaxLimit, Wait: min(patience, time.Second)})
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
