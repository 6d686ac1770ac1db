package store

import (
	"context"
	"database/sql"

	"github.com/google/uuid"
	"github.com/lib/pq"

	"allot/internal/desk"
)

// Census counts the tables at one position.
type Census struct {
	Head   desk.Position
	Events map[desk.EventType]int64
	Groups []Group
	// Erasures is the number of the last erasure that was over in Postgres.
	Erasures int64
	// Drops counts the tickets that had been dropped.
	Drops int64
}

// Group is a number of entities that are alike in all that lists filter by.
type Group struct {
	// Like has only those fields set.
	Like  desk.Entity
	Count int64
}

// Entities is the number of rows counted.
func (c Census) Entities() (n int64) {
	for _, group := range c.Groups {
		n += group.Count
	}
	return n
}

// Census counts the tables.
func (w Workspace) Census(ctx context.Context) (census Census, err error) {
	err = w.Bulk().db.snapshot(ctx, func(tx session) error {
		stats, head, err := readStats(ctx, tx)
		if err != nil {
			return err
		}
		census.Events, census.Head.Sequence = stats.Events, head
		if err := tx.each(ctx, func(rows *sql.Rows) error { return rows.Scan(&census.Head.EventID) }, `SELECT `+eventIDSQL("$2"), head); err != nil {
			return err
		}
		if census.Head.EventID == uuid.Nil {
			return ErrGone
		}
		if err := tx.each(ctx, func(rows *sql.Rows) error { return rows.Scan(&census.Erasures, &census.Drops) },
			`SELECT erasures, drops FROM allot_logs WHERE workspace_id = $1`); err != nil {
			return err
		}
		return tx.each(ctx, census.add, `
			SELECT 'ticket', count(*), status, coalesce(assignee_id, ''), coalesce(queue_id, ''), NULL::text[]
			FROM allot_tickets WHERE workspace_id = $1 GROUP BY status, assignee_id, queue_id
			UNION ALL SELECT 'assignee', count(*), status, '', '', queues FROM allot_assignees WHERE workspace_id = $1 GROUP BY status, queues
			UNION ALL SELECT 'queue', count(*), deleted::text, '', '', NULL FROM allot_queues WHERE workspace_id = $1 GROUP BY deleted
			UNION ALL SELECT 'schedule', count(*), deleted::text, '', '', NULL FROM allot_schedules WHERE workspace_id = $1 GROUP BY deleted
			UNION ALL SELECT 'setting', count(*), '', '', '', NULL FROM allot_settings WHERE workspace_id = $1`)
	})
	return census, err
}

func (c *Census) add(rows *sql.Rows) error {
	var (
		kind            desk.Kind
		group           Group
		status          string
		holder, queueID desk.ID
		queues          pq.StringArray
	)
	if err := rows.Scan(&kind, &group.Count, &status, &holder, &queueID, &queues); err != nil {
		return err
	}
	switch kind {
	case desk.KindTicket:
		group.Like = &desk.Ticket{Status: desk.TicketStatus(status), AssigneeID: holder, QueueID: queueID}
	case desk.KindAssignee:
		assignee := &desk.Assignee{Status: desk.AssigneeStatus(status)}
		for _, id := range queues {
			assignee.Queues = append(assignee.Queues, desk.ID(id))
		}
		group.Like = assignee
	case desk.KindQueue:
		group.Like = &desk.Queue{Deleted: status == "true"}
	case desk.KindSchedule:
		group.Like = &desk.Schedule{Deleted: status == "true"}
	case desk.KindSettings, desk.KindHeartbeat: // No list has them.
	}
	c.Groups = append(c.Groups, group)
	return nil
}

// Walk visits every entity, a page at a time. Each page is its own snapshot, so a
// walk never keeps Postgres from clearing away old rows, and a row may be newer than the start.
func (w Workspace) Walk(ctx context.Context, visit func(desk.Kind, []desk.Entity) error) error {
	w = w.Bulk()
	for _, kind := range desk.Kinds {
		if err := w.walk(ctx, kind, "true", nil, func(rows []Row) error {
			if err := w.completeAll(ctx, rows); err != nil {
				return err
			}
			entities := make([]desk.Entity, len(rows))
			for i, row := range rows {
				entities[i] = row.Entity
			}
			return visit(kind, entities)
		}); err != nil {
			return err
		}
	}
	return nil
}

// Missing returns those of the ids that name no entity.
func (w Workspace) Missing(ctx context.Context, kind desk.Kind, ids []desk.ID) ([]desk.ID, error) {
	return all[desk.ID](ctx, w.Bulk().db, `
		SELECT wanted FROM unnest($2::text[]) wanted WHERE (SELECT true FROM `+tableOf(kind)+` WHERE workspace_id = $1 AND id = wanted) IS NULL`, texts(ids))
}
