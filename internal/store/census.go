package store

import (
	"context"
	"database/sql"

	"github.com/lib/pq"
	"github.com/uptrace/bun"

	"allot/internal/desk"
)

// Census counts the tables at one position.
type Census struct {
	Head   desk.Position
	Events map[desk.EventType]int64
	Groups []Group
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
func (s *Store) Census(ctx context.Context) (census Census, err error) {
	err = s.snapshot(ctx, func(ctx context.Context, tx bun.Tx) error {
		stats, head, err := readStats(ctx, tx)
		if err != nil {
			return err
		}
		census.Events, census.Head.Sequence = stats.Events, head
		if err := tx.QueryRowContext(ctx, `SELECT allot_event_id(?)`, head).Scan(&census.Head.EventID); err != nil {
			return err
		}
		return each(ctx, tx, bulkTimeout, census.add, `
			SELECT 'ticket', count(*), status, coalesce(assignee_id, ''), coalesce(queue_id, ''), NULL::text[]
			FROM tickets GROUP BY status, assignee_id, queue_id
			UNION ALL SELECT 'assignee', count(*), status, '', '', queues FROM assignees GROUP BY status, queues
			UNION ALL SELECT 'queue', count(*), deleted::text, '', '', NULL FROM queues GROUP BY deleted`)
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
	}
	c.Groups = append(c.Groups, group)
	return nil
}

// walkPage is how many rows Walk holds at once.
const walkPage = 500

// Walk visits every entity, a page at a time. Each page is its own snapshot, so
// a walk never stops Postgres pruning, and a row may be newer than the start.
func (s *Store) Walk(ctx context.Context, visit func(desk.Kind, []desk.Entity) error) error {
	for _, kind := range desk.Kinds {
		for after := desk.ID(""); ; {
			var page []desk.Entity
			err := each(ctx, s.db.DB, callTimeout, func(rows *sql.Rows) error {
				var doc sql.RawBytes
				if err := rows.Scan(&after, &doc); err != nil {
					return err
				}
				entity, err := desk.DecodeEntity(kind, doc)
				page = append(page, entity)
				return err
			}, `SELECT id, doc FROM `+table(kind)+` WHERE id > $1 ORDER BY id LIMIT $2`, string(after), walkPage)
			if err != nil {
				return err
			}
			if len(page) == 0 {
				break
			}
			if err := visit(kind, page); err != nil {
				return err
			}
		}
	}
	return nil
}

// Missing returns those of the ids that name no entity.
func (s *Store) Missing(ctx context.Context, kind desk.Kind, ids []desk.ID) (missing []desk.ID, err error) {
	err = each(ctx, s.db.DB, callTimeout, func(rows *sql.Rows) error {
		missing = append(missing, "")
		return rows.Scan(&missing[len(missing)-1])
	}, `SELECT wanted FROM unnest($1::text[]) wanted WHERE (SELECT true FROM `+table(kind)+` WHERE id = wanted) IS NULL`, texts(ids, itself))
	return missing, err
}
