package store

import (
	"context"
	"errors"
	"fmt"

	"allot/internal/desk"
)

var errNoRow = errors.New("its row is missing")

// WalkRouting visits what the router follows: every ticket that is desk.Ticket.Routed, with everyOpen all that
// are open, and the other entities. A ticket may lack its attributes. As with Walk, a row may be newer than the start.
func (w Workspace) WalkRouting(ctx context.Context, everyOpen bool, visit func(Row)) error {
	open := `status = 'open' AND queue_id IS NOT NULL`
	if everyOpen {
		open = `status = 'open'`
	}
	for _, part := range []struct {
		kind  desk.Kind
		where string
	}{
		{desk.KindSettings, `true`},
		{desk.KindSchedule, `NOT deleted`},
		{desk.KindQueue, `NOT deleted`},
		// All of them, as one who joins a queue later keeps their place in the turn.
		{desk.KindAssignee, `true`},
		{desk.KindTicket, open},
		{desk.KindTicket, `status = 'assigned' AND queue_id IS NOT NULL`},
		{desk.KindTicket, `escalation = 'in_review'`},
		{desk.KindTicket, `escalation = 'overdue'`},
		// Among these are the tickets on offer, and those that await a reviewer.
		{desk.KindTicket, `wake_at IS NOT NULL`},
	} {
		if err := w.using(w.db.within(bulkTimeout)).walk(ctx, part.kind, part.where, nil, func(rows []Row) error {
			for _, row := range rows {
				visit(usable(row))
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// ReadRouting visits each of these entities once, whole and whatever its status. One that has no row is unreadable.
func (w Workspace) ReadRouting(ctx context.Context, refs []desk.Ref, visit func(Row)) error {
	ids, missing := map[desk.Kind][]desk.ID{}, map[desk.Ref]bool{}
	for _, ref := range refs {
		ids[ref.Kind], missing[ref] = append(ids[ref.Kind], ref.ID), true
	}
	for kind, ids := range ids {
		if err := w.walk(ctx, kind, `id = ANY ($4)`, []any{texts(ids)}, func(rows []Row) error {
			if err := w.complete(ctx, rows); err != nil {
				return err
			}
			for _, row := range rows {
				delete(missing, row.Ref)
				visit(usable(row))
			}
			return nil
		}); err != nil {
			return err
		}
	}
	for ref := range missing {
		visit(Row{Ref: ref, Unreadable: errNoRow})
	}
	return nil
}

// Heartbeats returns those of the heartbeats that there have been.
func (w Workspace) Heartbeats(ctx context.Context, refs []desk.Ref) ([]Row, error) {
	loaded, err := w.load(ctx, Wanted{Refs: refs})
	if err != nil {
		return nil, err
	}
	return loaded.Rows, nil
}

// usable also calls a row unreadable if it decodes, but no command on it could pass the commit's guard.
func usable(row Row) Row {
	if e := row.Entity; e != nil && e.Revision() != row.columns.revision {
		row.Entity, row.Unreadable = nil, fmt.Errorf("its row is at revision %d, but its document at %d", row.columns.revision, e.Revision())
	}
	return row
}
