package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/google/uuid"
	"github.com/lib/pq"
	"github.com/uptrace/bun"

	"allot/internal/desk"
)

// maxPageBytes ends a page of large events early.
const maxPageBytes = 4 << 20

// Log is a view of a Store that only reads the log.
type Log struct{ store *Store }

// Log returns the handle for following the log.
func (s *Store) Log() Log { return Log{s} }

// LogStatus is the head of the log, seen from a position in it.
type LogStatus struct {
	Head desk.Position
	// Holds is false if the position asked about is from another history, or beyond the head.
	Holds bool
}

// Status checks a position against the log.
func (l Log) Status(ctx context.Context, at desk.Position) (status LogStatus, err error) {
	err = each(ctx, l.store.db.DB, callTimeout, func(rows *sql.Rows) error {
		var id uuid.NullUUID
		err := rows.Scan(&status.Head.Sequence, &status.Head.EventID, &id)
		status.Holds = id.Valid && id.UUID == at.EventID
		return err
	}, `SELECT * FROM allot_log_status($1)`, at.Sequence)
	return status, err
}

// Records returns the records after a sequence, in order and with no gap, and
// the id of the event that they follow. That id is zero beyond the head.
func (l Log) Records(ctx context.Context, after int64, limit int) (follows uuid.UUID, records []*desk.Record, err error) {
	// One statement, so that the id and the records are from one history.
	records, err = readRecords(ctx, l.store.db.DB, `
		SELECT $1::bigint, coalesce(allot_event_id($1), '00000000-0000-0000-0000-000000000000'), '', '', '', '', ''
		UNION ALL (SELECT `+recordColumns+` FROM events WHERE sequence > $1 AND sequence <= $1 + $2 ORDER BY sequence)`, after, limit)
	if err != nil {
		return follows, nil, err
	}
	return records[0].EventID, records[1:], nil
}

// Search returns, in order, records in (after, until] that the filter selects.
// Unless the page is Full, those are all of them.
func (l Log) Search(ctx context.Context, filter desk.EventFilter, after, until int64, limit int) ([]*desk.Record, error) {
	db := l.store.reader.db
	branch := func() *bun.SelectQuery {
		q := db.NewSelect().Table("events").Column("sequence").
			Where("sequence > ? AND sequence <= ?", after, until).Order("sequence").Limit(int64(limit))
		if filter.TicketID != "" {
			q.Where("ticket_id = ?", filter.TicketID)
		}
		return q
	}
	ofTypes := func(q *bun.SelectQuery) *bun.SelectQuery {
		if len(filter.Types) > 0 {
			q.Where("type IN (?)", bun.List(filter.Types))
		}
		return q
	}
	// Each branch walks one index in order, which an OR could not.
	var branches []*bun.SelectQuery
	switch {
	case filter.AssigneeID != "":
		branches = append(branches,
			ofTypes(branch()).Where("assignee_id = ?", filter.AssigneeID),
			ofTypes(branch()).Where("previous_assignee_id = ?", filter.AssigneeID))
	case filter.TicketID != "" || len(filter.Types) == 0:
		branches = append(branches, ofTypes(branch()))
	default:
		for _, what := range filter.Types {
			branches = append(branches, branch().Where("type = ?", what))
		}
	}
	return readRecords(ctx, db, `SELECT `+recordColumns+` FROM events
		WHERE sequence = ANY (ARRAY(? ORDER BY 1 LIMIT ?)) ORDER BY sequence`, union(branches), limit)
}

// Full reports whether a page ended at its limit of records or of bytes.
func Full(page []*desk.Record, limit int) bool {
	size := 0
	for _, record := range page {
		size += len(record.Body)
	}
	return len(page) == limit || size > maxPageBytes
}

// union joins queries of one column. Wrapped, even a lone one can be ordered again.
func union(branches []*bun.SelectQuery) bun.Safe {
	parts := make([]string, len(branches))
	for i, branch := range branches {
		parts[i] = "(" + branch.String() + ")"
	}
	return bun.Safe("SELECT * FROM (" + strings.Join(parts, " UNION ALL ") + ") AS branches")
}

const recordColumns = `sequence, id, type, coalesce(ticket_id, ''), coalesce(assignee_id, ''), coalesce(previous_assignee_id, ''), body`

func scanRecord(rows *sql.Rows) (*desk.Record, error) {
	r := new(desk.Record)
	return r, rows.Scan(&r.Sequence, &r.EventID, (*string)(&r.Type),
		(*string)(&r.TicketID), (*string)(&r.AssigneeID), (*string)(&r.PreviousAssigneeID), &r.Body)
}

func readRecords(ctx context.Context, db querier, query string, args ...any) (records []*desk.Record, err error) {
	size := 0
	err = each(ctx, db, callTimeout, func(rows *sql.Rows) error {
		if size > maxPageBytes {
			return nil
		}
		record, err := scanRecord(rows)
		records, size = append(records, record), size+len(record.Body)
		return err
	}, query, args...)
	return records, err
}

// AsOf returns the entities as they were at a sequence. It leaves out one
// that didn't exist yet, and one that can't be told as its event is unreadable.
func (s *Store) AsOf(ctx context.Context, kind desk.Kind, ids []desk.ID, sequence int64) (map[desk.ID]desk.Entity, error) {
	last := func(column string) string {
		return fmt.Sprintf(`(SELECT max(sequence) FROM events WHERE %s = r.id AND sequence <= $2)`, column)
	}
	lastEvent := last(string(kind) + "_id")
	if kind == desk.KindAssignee {
		lastEvent = "greatest(" + lastEvent + ", " + last("previous_assignee_id") + ")"
	}
	entities := make(map[desk.ID]desk.Entity, len(ids))
	err := each(ctx, s.db.DB, callTimeout, func(rows *sql.Rows) error {
		var (
			id      desk.ID
			current bool
			doc     []byte
		)
		if err := rows.Scan(&id, &current, &doc); err != nil || doc == nil {
			return err
		}
		if current {
			entity, err := desk.DecodeEntity(kind, doc)
			entities[id] = entity
			return err
		}
		if event, err := desk.DecodeEvent(doc); err == nil {
			for _, change := range event.Changes() {
				if change.Is.Ref() == (desk.Ref{Kind: kind, ID: id}) {
					entities[id] = change.Is
				}
			}
		}
		return nil
	}, `SELECT id, sequence <= $2, CASE WHEN sequence <= $2 THEN doc ELSE (SELECT body FROM events WHERE sequence = `+lastEvent+`) END
		FROM `+pq.QuoteIdentifier(table(kind))+` r WHERE id = ANY ($1)`, texts(ids, itself), sequence)
	return entities, err
}

func table(kind desk.Kind) string { return string(kind) + "s" }
