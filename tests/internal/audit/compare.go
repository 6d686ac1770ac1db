package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"allot/tests/internal/client"
)

// catchUpTime is how long the read model gets to reach the end of the log.
const catchUpTime = 30 * time.Second

// Compare holds the owner's lists against the folded log, and the read model's
// against the owner's: whole, by status, by assignee and by queue, as each is
// an index of its own. It calls step after each list. An error means that it could not look.
func (a *Audit) Compare(ctx context.Context, api *client.Client, step func()) error {
	// With on_lag=stale a late read model answers for itself, where the default
	// would have the owner compared with the owner.
	cached := client.Freshness{MinSequence: a.Head, Wait: new(catchUpTime), OnLag: client.ServeStale}
	stats, err := a.awaitReadModel(ctx, api, cached)
	if err != nil {
		return err
	}
	// The wait is over: a read model that is still behind must not cost it again on every page.
	cached.Wait = nil

	ownerStats, err := api.Stats(ctx, client.Strong)
	if err != nil {
		return err
	}
	// The counts cover other callers too, so they can only be compared at one sequence.
	if stats.Projection.Sequence == ownerStats.Projection.Sequence && (!same(stats.Tickets, ownerStats.Tickets) || !same(stats.Events, ownerStats.Events)) {
		a.Violate(Convergence, "the read model counts %v %v, but the owner %v %v", stats.Tickets, stats.Events, ownerStats.Tickets, ownerStats.Events)
	}

	assigneeFilters := []client.AssigneeFilter{{}, {Status: client.Available}, {Status: client.Away}, {Status: client.Removed}}
	for _, queue := range a.queues {
		assigneeFilters = append(assigneeFilters, client.AssigneeFilter{QueueID: queue})
	}
	for _, filter := range assigneeFilters {
		members := map[string]client.Assignee{}
		for id, x := range a.assignees {
			if (x.Status == filter.Status || filter.Status == "" && x.Status != client.Removed) && (filter.QueueID == "" || slices.Contains(x.Queues, filter.QueueID)) {
				members[id] = x
			}
		}
		err := compare(a, cached, step, list[client.Assignee]{
			name:   fmt.Sprintf("assignees?status=%s&queue_id=%s", filter.Status, filter.QueueID),
			id:     func(x client.Assignee) string { return x.ID },
			logged: members,
			read: func(paging client.Paging, fresh client.Freshness) (client.Page[client.Assignee], error) {
				return api.Assignees(ctx, filter, paging, fresh)
			},
		})
		if err != nil {
			return err
		}
	}

	filters := []client.TicketFilter{{}}
	for _, status := range []client.TicketStatus{client.Open, client.Offered, client.Assigned, client.Parked, client.Closed} {
		filters = append(filters, client.TicketFilter{Status: status})
	}
	for _, id := range slices.Sorted(maps.Keys(a.assignees)) {
		filters = append(filters, client.TicketFilter{AssigneeID: id})
	}
	for _, queue := range a.queues {
		filters = append(filters, client.TicketFilter{QueueID: queue})
	}
	// One pass sorts the tickets onto their lists, of which there may be many thousands.
	logged := map[client.TicketFilter]map[string]client.Ticket{{}: a.tickets}
	for id, ticket := range a.tickets {
		for _, filter := range []client.TicketFilter{{Status: ticket.Status}, {AssigneeID: ticket.AssigneeID}, {QueueID: ticket.QueueID}} {
			if logged[filter] == nil {
				logged[filter] = map[string]client.Ticket{}
			}
			logged[filter][id] = ticket
		}
	}
	for _, filter := range filters {
		err := compare(a, cached, step, list[client.Ticket]{
			name:   fmt.Sprintf("tickets?status=%s&assignee_id=%s&queue_id=%s", filter.Status, filter.AssigneeID, filter.QueueID),
			id:     func(x client.Ticket) string { return x.ID },
			logged: logged[filter],
			read: func(paging client.Paging, fresh client.Freshness) (client.Page[client.Ticket], error) {
				return api.Tickets(ctx, filter, paging, fresh)
			},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitReadModel polls, because the owner answers at once while Redis is being filled.
func (a *Audit) awaitReadModel(ctx context.Context, api *client.Client, cached client.Freshness) (client.Stats, error) {
	for deadline := time.Now().Add(catchUpTime); ; time.Sleep(50 * time.Millisecond) {
		stats, err := api.Stats(ctx, cached)
		if err != nil || stats.Projection.Source == client.FromReadModel || time.Now().After(deadline) {
			return stats, err
		}
	}
}

// list is one filter of a list route, with what the log says should be on it.
type list[T any] struct {
	name   string
	id     func(T) string
	logged map[string]T
	read   func(client.Paging, client.Freshness) (client.Page[T], error)
}

func compare[T any](a *Audit, cached client.Freshness, step func(), l list[T]) error {
	owner, err := collect(a, l, client.Strong, client.FromOwner, OrderedLog)
	if err != nil {
		return err
	}
	readModel, err := collect(a, l, cached, client.FromReadModel, Convergence)
	if err != nil {
		return err
	}
	diff(a, OrderedLog, l.name, "the log", l.logged, "the owner", owner)
	diff(a, Convergence, l.name, "the owner", owner, "the read model", readModel)
	a.Lists++
	step()
	return nil
}

func collect[T any](a *Audit, l list[T], fresh client.Freshness, source client.Source, guarantee Guarantee) (map[string]T, error) {
	found, last := map[string]T{}, ""
	for page, err := range client.Pages(func(paging client.Paging) (client.Page[T], error) { return l.read(paging, fresh) }) {
		if err != nil {
			return nil, fmt.Errorf("list %s: %w", l.name, err)
		}
		if at := page.Projection; at.Source != source || at.Sequence < a.Head {
			a.Violate(guarantee, "%s was answered by %q at sequence %d, and not by %q at %d or later", l.name, at.Source, at.Sequence, source, a.Head)
		}
		for _, item := range page.Items {
			id := l.id(item)
			if id <= last {
				a.Violate(guarantee, "%s from %q has %q after %q", l.name, source, id, last)
				return found, nil
			}
			last = id
			if a.covers(id) {
				found[id] = item
			} else if id > a.prefix {
				return found, nil
			}
		}
	}
	return found, nil
}

func diff[T any](a *Audit, guarantee Guarantee, list, truthName string, truth map[string]T, copyName string, copied map[string]T) {
	for _, id := range slices.Sorted(maps.Keys(truth)) {
		if entity, ok := copied[id]; !ok {
			a.Violate(guarantee, "on %s, %s has %q but %s doesn't", list, truthName, id, copyName)
		} else if !same(truth[id], entity) {
			a.Violate(guarantee, "on %s, %s has %s but %s has %s", list, truthName, show(truth[id]), copyName, show(entity))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(copied)) {
		if _, ok := truth[id]; !ok {
			a.Violate(guarantee, "on %s, %s has %q but %s doesn't", list, copyName, id, truthName)
		}
	}
}
