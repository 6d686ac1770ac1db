package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"allot/internal/desk"
)

const routingPage = 5000

// RoutingRow is an entity as the router needs it, or the reason that it can't be had.
type RoutingRow struct {
	Ref desk.Ref
	// Entity is nil exactly if Unreadable is not.
	Entity     desk.Entity
	Unreadable error
	// LastGiven is the event that last gave an assignee a ticket.
	LastGiven int64
}

var errNoRow = errors.New("its row is missing")

// selectRouting starts a query whose rows scanRouting reads.
var selectRouting = map[desk.Kind]string{
	desk.KindQueue:    `SELECT id, version, 0, doc FROM queues WHERE `,
	desk.KindAssignee: `SELECT id, update_id, last_given, doc FROM assignees WHERE `,
	desk.KindTicket:   `SELECT id, version, 0, doc FROM tickets WHERE `,
}

// WalkRouting visits what the router follows: queues, their members, and tickets
// that wait or have a deadline. As with Walk, a row may be newer than the start.
func (s *Store) WalkRouting(ctx context.Context, visit func(RoutingRow)) error {
	for _, part := range []struct {
		kind  desk.Kind
		where string
	}{
		{desk.KindQueue, `NOT deleted`},
		// All of them, as one who joins a queue later keeps their place in the turn.
		{desk.KindAssignee, `true`},
		{desk.KindTicket, `status = 'open' AND queue_id IS NOT NULL`},
		{desk.KindTicket, `status = 'offered'`},
		{desk.KindTicket, `escalation = 'awaiting_reviewer'`},
	} {
		for after, n := desk.ID(""), routingPage; n == routingPage; {
			n = 0
			if err := each(ctx, s.db.DB, bulkTimeout, func(rows *sql.Rows) error {
				row, err := scanRouting(part.kind, rows)
				if err == nil {
					after, n = row.Ref.ID, n+1
					visit(row)
				}
				return err
			}, selectRouting[part.kind]+part.where+` AND id > $1 ORDER BY id LIMIT $2`, string(after), routingPage); err != nil {
				return err
			}
		}
	}
	return nil
}

// ReadRouting visits each of these entities once, whatever its status. One that has no row is unreadable.
func (s *Store) ReadRouting(ctx context.Context, refs []desk.Ref, visit func(RoutingRow)) error {
	ids, missing := map[desk.Kind][]desk.ID{}, map[desk.Ref]bool{}
	for _, ref := range refs {
		ids[ref.Kind], missing[ref] = append(ids[ref.Kind], ref.ID), true
	}
	for kind, ids := range ids {
		if err := each(ctx, s.db.DB, callTimeout, func(rows *sql.Rows) error {
			row, err := scanRouting(kind, rows)
			if err == nil {
				delete(missing, row.Ref)
				visit(row)
			}
			return err
		}, selectRouting[kind]+`id = ANY ($1)`, texts(ids, itself)); err != nil {
			return err
		}
	}
	for ref := range missing {
		visit(RoutingRow{Ref: ref, Unreadable: errNoRow})
	}
	return nil
}

func scanRouting(kind desk.Kind, rows *sql.Rows) (row RoutingRow, err error) {
	var (
		revision int64
		doc      sql.RawBytes
	)
	row.Ref.Kind = kind
	if err := rows.Scan((*string)(&row.Ref.ID), &revision, &row.LastGiven, &doc); err != nil {
		return row, err
	}
	switch entity, err := desk.DecodeEntity(kind, doc); {
	case err != nil:
		row.Unreadable = err
	case entity.Ref() != row.Ref || entity.Revision() != revision:
		// It decodes, but no command on it could pass the commit's guard.
		row.Unreadable = fmt.Errorf("its row is at revision %d, but holds %s at revision %d", revision, entity.Ref(), entity.Revision())
	default:
		row.Entity = entity
	}
	return row, nil
}
