package audit

import (
	"cmp"
	"maps"
	"slices"

	"allot/tests/internal/client"
)

// Fold takes the next event of the unfiltered log.
func (a *Audit) Fold(event client.Event) {
	if event.Sequence != a.Head+1 {
		a.Violate(OrderedLog, "sequence %d follows %d", event.Sequence, a.Head)
	}
	a.Head = event.Sequence
	a.Events++

	if event.Type == client.EventQueueCreated && a.covers(event.Queue.ID) {
		a.queues = append(a.queues, event.Queue.ID)
	}

	var holders []string
	var gainer string
	if ticket := event.Ticket; ticket != nil && a.covers(ticket.ID) {
		before := a.tickets[ticket.ID]
		a.foldTicket(event, before, *ticket)
		a.foldRouting(event, before, *ticket)
		holders = []string{before.AssigneeID, ticket.AssigneeID}
		if ticket.AssigneeID != before.AssigneeID {
			gainer = ticket.AssigneeID
		}
	}
	for _, assignee := range []*client.Assignee{event.Assignee, event.PreviousAssignee} {
		if assignee != nil && a.covers(assignee.ID) {
			a.foldAssignee(event, *assignee)
			holders = append(holders, assignee.ID)
		}
	}

	slices.Sort(holders)
	for _, id := range slices.Compact(holders) {
		if id == "" || !a.covers(id) {
			continue
		}
		assignee, held := a.assignees[id], a.held[id]
		a.PeakLoad = max(a.PeakLoad, held)
		if assignee.Load != held {
			a.Violate(SingleHolder, "at sequence %d, %q has load %d but holds tickets weighing %d", event.Sequence, id, assignee.Load, held)
		}
		// Only a gain counts, since capacity may be lowered below the load.
		if id == gainer && held > assignee.Capacity {
			a.Violate(Capacity, "at sequence %d, %q was taken to %d with capacity %d", event.Sequence, id, held, assignee.Capacity)
		}
	}

	if result, ok := a.acknowledged[event.Sequence]; ok {
		delete(a.acknowledged, event.Sequence)
		if result.Ticket != nil && !same(result.Ticket, event.Ticket) {
			a.Violate(Durable, "sequence %d was acknowledged as %s, but the log has %s", event.Sequence, show(result.Ticket), show(event.Ticket))
		} else if result.Assignee != nil && event.Assignee != nil && !same(result.Assignee, event.Assignee) {
			a.Violate(Durable, "sequence %d was acknowledged as %s, but the log has %s", event.Sequence, show(result.Assignee), show(event.Assignee))
		}
	}
}

func (a *Audit) foldTicket(event client.Event, before, after client.Ticket) {
	if after.Version != before.Version+1 {
		a.Violate(OrderedLog, "at sequence %d, ticket %q went from version %d to %d", event.Sequence, after.ID, before.Version, after.Version)
	}
	if counts := after.Status == client.Assigned || after.Status == client.Offered; counts != (after.AssigneeID != "") {
		a.Violate(SingleHolder, "at sequence %d, ticket %q is %s with holder %q", event.Sequence, after.ID, after.Status, after.AssigneeID)
	}
	if event.Type == client.EventTicketAssigned && before.AssigneeID != "" {
		a.Violate(SingleHolder, "at sequence %d, ticket %q was assigned to %q while %q held it", event.Sequence, after.ID, after.AssigneeID, before.AssigneeID)
	}
	a.held[before.AssigneeID] -= cmp.Or(before.Weight, 1)
	a.held[after.AssigneeID] += cmp.Or(after.Weight, 1)
	a.tickets[after.ID] = after
}

func (a *Audit) foldAssignee(event client.Event, after client.Assignee) {
	var want int64
	if before, known := a.assignees[after.ID]; known {
		want = before.UpdateID + 1
	}
	if after.UpdateID != want {
		a.Violate(OrderedLog, "at sequence %d, %q has update_id %d instead of %d", event.Sequence, after.ID, after.UpdateID, want)
	}
	a.assignees[after.ID] = after
}

// EndOfLog notes every acknowledged command that no event accounted for.
func (a *Audit) EndOfLog() {
	for _, sequence := range slices.Sorted(maps.Keys(a.acknowledged)) {
		a.Violate(Durable, "sequence %d was acknowledged, but is not in the log", sequence)
	}
	clear(a.acknowledged)
}
