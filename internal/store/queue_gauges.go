package store

import (
	"context"

	"allot/internal/desk"
)

// FirstQueues returns the ids of the first queues, in byte order.
func (w Workspace) FirstQueues(ctx context.Context, limit int) ([]desk.ID, error) {
	return all[desk.ID](ctx, w.db, `SELECT id FROM allot_queues WHERE workspace_id = $1 AND NOT deleted ORDER BY id LIMIT $2`, limit)
}

// QueueCount is a number of one queue's tickets.
type QueueCount struct {
	QueueID desk.ID
	Tickets int64
}

// OverdueTickets counts those that are desk.Ticket.Late. Its cost follows their number.
func (w Workspace) OverdueTickets(ctx context.Context) ([]QueueCount, error) {
	return all[QueueCount](ctx, w.db, `SELECT coalesce(queue_id, '') AS queue_id, count(*) AS tickets FROM allot_tickets WHERE workspace_id = $1 AND late GROUP BY 1`)
}
