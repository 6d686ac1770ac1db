package audit

import (
	"context"
	"fmt"
	"time"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// catchUpTime is how long the read model gets to reach the end of the log.
const catchUpTime = 30 * time.Second

// Compare holds the owner's lists against the folded log, and the read model's
// against the owner's: whole, by status, by assignee and by queue, as each is
// an index of its own. It calls step after each list. An error means that it could not look.
func (a *Audit) Compare(ctx context.Context, api *client.Client, step func()) error {
	// With on_lag=stale a late read model answers for itself, where the default
	// would have the owner compared with the owner.
	cached := client.Freshness{MinSequence: a.Head(), Wait: new(catchUpTime), OnLag: client.ServeStale}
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
	if stats.Projection.Sequence == ownerStats.Projection.Sequence {
		a.Check(model.Convergence, func(f *model.Finding) {
			f.SameCounts("the owner", model.Counts{Tickets: ownerStats.Tickets, Events: ownerStats.Events},
				"the read model", model.Counts{Tickets: stats.Tickets, Events: stats.Events})
		})
	}

	for list, logged := range a.desk.Lists() {
		owner, err := a.read(ctx, api, reading{list, client.Strong, client.FromOwner, model.OrderedLog})
		if err != nil {
			return err
		}
		readModel, err := a.read(ctx, api, reading{list, cached, client.FromReadModel, model.Convergence})
		if err != nil {
			return err
		}
		a.Check(model.OrderedLog, func(f *model.Finding) { f.SameList(list, "the log", logged, "the owner", owner) })
		a.Check(model.Convergence, func(f *model.Finding) { f.SameList(list, "the owner", owner, "the read model", readModel) })
		a.Lists++
		step()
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

// reading is one list from one source, and the guarantee that is broken if another answers or the order is wrong.
type reading struct {
	list      model.List
	fresh     client.Freshness
	source    client.Source
	guarantee model.Guarantee
}

// read returns the items of a list that the audit covers.
func (a *Audit) read(ctx context.Context, api *client.Client, r reading) ([]model.Entity, error) {
	switch list := r.list; list.Of {
	case model.Tickets:
		filter := client.TicketFilter{Status: client.TicketStatus(list.Status), AssigneeID: list.AssigneeID, QueueID: list.QueueID}
		return collect(a, r, func(p client.Paging) (client.Page[client.Ticket], error) { return api.Tickets(ctx, filter, p, r.fresh) })
	case model.Assignees:
		filter := client.AssigneeFilter{Status: client.AssigneeStatus(list.Status), QueueID: list.QueueID}
		return collect(a, r, func(p client.Paging) (client.Page[client.Assignee], error) {
			return api.Assignees(ctx, filter, p, r.fresh)
		})
	default:
		return collect(a, r, func(p client.Paging) (client.Page[client.Queue], error) { return api.Queues(ctx, p, r.fresh) })
	}
}

func collect[T model.Served](a *Audit, r reading, read func(client.Paging) (client.Page[T], error)) (found []model.Entity, _ error) {
	last := ""
	for page, err := range client.Pages(read) {
		if err != nil {
			return nil, fmt.Errorf("list %s: %w", r.list, err)
		}
		if at := page.Projection; at.Source != r.source || at.Sequence < a.Head() {
			a.violate(r.guarantee, "%s was answered by %q at sequence %d, and not by %q at %d or later", r.list, at.Source, at.Sequence, r.source, a.Head())
		}
		for i := range page.Items {
			item := model.EntityOf(&page.Items[i])
			if item.ID <= last {
				a.violate(r.guarantee, "%s from %q has %q after %q", r.list, r.source, item.ID, last)
				return found, nil
			}
			if last = item.ID; a.desk.Covers(item.ID) {
				found = append(found, *item)
			} else if item.ID > a.prefix {
				return found, nil
			}
		}
	}
	return found, nil
}
