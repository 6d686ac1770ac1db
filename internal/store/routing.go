package store

import (
	"context"
	"database/sql"

	"allot/internal/desk"
)

// WalkRouting visits what the router follows: queues, their members, and tickets
// that wait or have a deadline. As with Walk, a row may be newer than the start.
// lastGiven is the event that last gave an assignee a ticket.
func (s *Store) WalkRouting(ctx context.Context, visit func(entity desk.Entity, lastGiven int64)) error {
	for _, part := range []struct {
		kind  desk.Kind
		query string
	}{
		{desk.KindQueue, `SELECT id, 0, doc FROM queues WHERE NOT deleted`},
		// All of them, as one who joins a queue later keeps their place in the turn.
		{desk.KindAssignee, `SELECT id, last_given, doc FROM assignees WHERE true`},
		{desk.KindTicket, `SELECT id, 0, doc FROM tickets WHERE status = 'open' AND queue_id IS NOT NULL`},
		{desk.KindTicket, `SELECT id, 0, doc FROM tickets WHERE status = 'offered'`},
		{desk.KindTicket, `SELECT id, 0, doc FROM tickets WHERE escalation = 'awaiting_reviewer'`},
	} {
		const page = 5000
		for after, n := "", page; n == page; {
			n = 0
			if err := each(ctx, s.db.DB, bulkTimeout, func(rows *sql.Rows) error {
				var (
					lastGiven int64
					doc       sql.RawBytes
				)
				if err := rows.Scan(&after, &lastGiven, &doc); err != nil {
					return err
				}
				// No command could act on a row that is unreadable, and verify reports it.
				if entity, err := desk.DecodeEntity(part.kind, doc); err == nil {
					visit(entity, lastGiven)
				}
				n++
				return nil
			}, part.query+` AND id > $1 ORDER BY id LIMIT $2`, after, page); err != nil {
				return err
			}
		}
	}
	return nil
}
