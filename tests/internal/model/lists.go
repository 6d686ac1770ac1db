package model

import (
	"maps"
	"net/url"
	"slices"

	"allot/tests/internal/client"
)

// Kind is the last segment of a list's route.
type Kind string

// The kinds of entity.
const (
	Tickets   Kind = "tickets"
	Assignees Kind = "assignees"
	Queues    Kind = "queues"
)

// List is a list route with at most one filter.
type List struct {
	Of                  Kind
	Status              Status
	AssigneeID, QueueID string
}

// String is the path and the query.
func (l List) String() string {
	query := url.Values{}
	for name, value := range map[string]string{"status": string(l.Status), "assignee_id": l.AssigneeID, "queue_id": l.QueueID} {
		if value != "" {
			query.Set(name, value)
		}
	}
	return "/v1/" + string(l.Of) + "?" + query.Encode()
}

// Lists is what each list should hold, for every filter that is an index of its own. Empty lists are there too.
func (d *Desk) Lists() map[List][]Entity {
	lists := map[List][]Entity{{Of: Tickets}: nil, {Of: Assignees}: nil, {Of: Queues}: nil}
	add := func(entity Entity, to ...List) {
		for _, list := range to {
			// A list that isn't there is by an assignee or a queue that the desk doesn't have.
			if items, found := lists[list]; found {
				lists[list] = append(items, entity)
			}
		}
	}
	for _, status := range []Status{Open, Offered, Assigned, Parked, Closed} {
		lists[List{Of: Tickets, Status: status}] = nil
	}
	for _, status := range []Status{Available, Away, Removed} {
		lists[List{Of: Assignees, Status: status}] = nil
	}
	for _, queue := range byID(d.Queues) {
		if !queue.Deleted {
			lists[List{Of: Tickets, QueueID: queue.ID}], lists[List{Of: Assignees, QueueID: queue.ID}] = nil, nil
			add(queue, List{Of: Queues})
		}
	}
	for _, assignee := range byID(d.Assignees) {
		lists[List{Of: Tickets, AssigneeID: assignee.ID}] = nil
		add(assignee, List{Of: Assignees, Status: assignee.Status})
		if assignee.Status != Removed {
			add(assignee, List{Of: Assignees})
			for queue := range assignee.Queues.ids() {
				add(assignee, List{Of: Assignees, QueueID: queue})
			}
		}
	}
	for _, ticket := range byID(d.Tickets) {
		add(ticket, List{Of: Tickets}, List{Of: Tickets, Status: ticket.Status})
		if ticket.AssigneeID != "" {
			add(ticket, List{Of: Tickets, AssigneeID: ticket.AssigneeID})
		}
		if ticket.QueueID != "" {
			add(ticket, List{Of: Tickets, QueueID: ticket.QueueID})
		}
	}
	return lists
}

func byID(entities map[string]Entity) []Entity {
	sorted := make([]Entity, 0, len(entities))
	for _, id := range slices.Sorted(maps.Keys(entities)) {
		sorted = append(sorted, entities[id])
	}
	return sorted
}

// SameList holds the items that a source serves against those of one that is trusted.
func (f *Finding) SameList(list List, trusted string, want []Entity, source string, got []Entity) {
	if !f.Fails(slices.Equal(want, got)) {
		return
	}
	want, got = append(slices.Clip(want), Entity{}), append(slices.Clip(got), Entity{})
	i := 0
	for i < min(len(want), len(got))-1 && want[i] == got[i] {
		i++
	}
	f.Say("on %s, %s has %v where %s has %v", list, source, got[i], trusted, want[i])
}

// Counts is what /v1/stats says.
type Counts struct {
	Tickets map[client.TicketStatus]int64
	Events  map[client.EventType]int64
}

// Counts is right for a desk that covers the whole log.
func (d *Desk) Counts() Counts {
	counts := Counts{map[client.TicketStatus]int64{}, maps.Clone(d.Events)}
	for _, ticket := range d.Tickets {
		counts.Tickets[client.TicketStatus(ticket.Status)]++
	}
	return counts
}

// SameCounts is SameList for the counts.
func (f *Finding) SameCounts(trusted string, want Counts, source string, got Counts) {
	if f.Fails(sameCounts(want.Tickets, got.Tickets) && sameCounts(want.Events, got.Events)) {
		f.Say("%s counts %v, and %s %v", source, got, trusted, want)
	}
}

// sameCounts takes an absent count for zero.
func sameCounts[K comparable](a, b map[K]int64) bool {
	for _, counts := range []map[K]int64{a, b} {
		for name := range counts {
			if a[name] != b[name] {
				return false
			}
		}
	}
	return true
}
