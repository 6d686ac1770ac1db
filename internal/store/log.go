package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/google/uuid"
	"github.com/lib/pq"

	"allot/internal/desk"
)

// Log is the part of a Workspace that only reads the log.
type Log struct{ w Workspace }

// Log returns the handle for following the log.
func (w Workspace) Log() Log { return Log{w} }

// ForRequests is Workspace.ForRequests.
func (l Log) ForRequests() Log { return Log{l.w.ForRequests()} }

// ForPolling returns a handle that doesn't wait behind the workspace's other calls, as one poller serves all workspaces.
func (l Log) ForPolling() Log {
	l.w.db.quota = nil
	return l
}

// Status checks a position against the log.
func (l Log) Status(ctx context.Context, at desk.Position) (Status, error) {
	return l.w.Status(ctx, at)
}

// Head is the end of a workspace's log, and its Status.Signal.
type Head struct {
	desk.Position
	Signal int64
}

// Heads asks once for the heads of many workspaces. It leaves out those that have been deleted.
func (s *Store) Heads(ctx context.Context, workspaces []WorkspaceID) (map[WorkspaceID]Head, error) {
	heads := make(map[WorkspaceID]Head, len(workspaces))
	read := func(db session) error {
		return db.each(ctx, func(rows *sql.Rows) error {
			var (
				id   WorkspaceID
				head Head
			)
			err := rows.Scan(&id, &head.Signal, &head.Sequence, &head.EventID)
			heads[id] = head
			return err
		}, `SELECT l.workspace_id, l.signal, coalesce(e.sequence, 0), coalesce(e.id, l.origin) FROM allot_logs l
			LEFT JOIN LATERAL (SELECT sequence, id FROM allot_events WHERE workspace_id = l.workspace_id ORDER BY sequence DESC LIMIT 1) e ON true
			WHERE l.workspace_id = ANY ($1)`, pq.Int32Array(convert[int32](workspaces)))
	}
	if s.citus.Load() {
		// Citus would open more connections to each worker for every poll, which costs far more than the query.
		return heads, s.background.runIn(ctx, nil, `SET LOCAL citus.max_adaptive_executor_pool_size = 1; SET LOCAL citus.select_opens_transaction_block = off`, read)
	}
	return heads, read(s.background)
}

// Records returns the records after a sequence, in order and with no gap, and
// the id of the event that they follow. That id is zero beyond the head. Below the floor it refuses.
func (l Log) Records(ctx context.Context, after int64, limit int) (follows uuid.UUID, records []*desk.Record, err error) {
	page, err := l.w.records(ctx, `SELECT * FROM allot_records($1, $2, $3, $4)`, after, limit, desk.MaxPageBytes)
	if err == nil && page.Records[0].EventID == uuid.Nil {
		err = l.CheckFloor(ctx, after)
	}
	if err != nil {
		return follows, nil, err
	}
	return page.Records[0].EventID, page.Records[1:], nil
}

// RecordPage is some records in order. Cut means that it ended early, because they are large.
type RecordPage struct {
	Records []*desk.Record
	Cut     bool
}

// selectRecords starts a query, in that order, for the records of the table that follows. The database's format comes from the same
// snapshot, so a node can't pass on a newer release's event without the fields that it doesn't know. The function allot_records has the same columns.
func selectRecords(order string) string {
	return `SELECT sequence, id, type, coalesce(ticket_id, ''), coalesce(assignee_id, ''), coalesce(previous_assignee_id, ''), ` +
		withinPageSQL("body", order) + `, (SELECT format FROM allot_deployment) FROM `
}

// scanRecord reads a row of selectRecords. Its body, which is yet to be decoded, is nil if the page was full before it.
func scanRecord(rows *sql.Rows) (r *desk.Record, body []byte, err error) {
	var format int
	r = new(desk.Record)
	err = rows.Scan(&r.Sequence, &r.EventID, (*string)(&r.Type), (*string)(&r.TicketID), (*string)(&r.AssigneeID), (*string)(&r.PreviousAssigneeID), &body, &format)
	if format > desk.Format {
		err = ErrOutdated
	}
	return r, body, err
}

// records reads one page, decoded and with its attributes.
func (w Workspace) records(ctx context.Context, query string, args ...any) (page RecordPage, err error) {
	var (
		taken   pageBytes
		tickets []*desk.Ticket
		// apart has the body of each record that refers to attributes.
		apart = map[*desk.Record][]byte{}
	)
	if err := w.db.each(ctx, func(rows *sql.Rows) error {
		r, body, err := scanRecord(rows)
		if page.Cut = page.Cut || body == nil || taken >= desk.MaxPageBytes; err != nil || page.Cut {
			return err
		}
		r.Decode(body)
		if event, err := r.Event(); err == nil && attached(event.Ticket, event.Was.Ticket) != nil {
			tickets, apart[r] = append(tickets, event.Ticket, event.Was.Ticket), body
			r.Size += max(referredSize(event.Ticket), referredSize(event.Was.Ticket))
		}
		taken.take(r.Size)
		page.Records = append(page.Records, r)
		return nil
	}, query, args...); err != nil {
		return RecordPage{}, err
	}
	if err := w.attach(ctx, tickets); err != nil {
		return RecordPage{}, err
	}
	for r, body := range apart {
		event, _ := r.Event()
		if err := attached(event.Ticket, event.Was.Ticket); err != nil {
			r.Spoil(body, err)
		}
	}
	return page, nil
}

// AsOf returns the entities as they were at a sequence, from the floor on. It leaves out one
// that didn't exist yet, and one that can't be told as its event is unreadable.
func (w Workspace) AsOf(ctx context.Context, kind desk.Kind, ids []desk.ID, sequence int64) (map[desk.ID]desk.Entity, error) {
	last := func(column string) string {
		return `(SELECT max(sequence) FROM allot_events WHERE workspace_id = $1 AND ` + column + ` = r.id AND sequence <= $3)`
	}
	lastEvent := last(string(kind) + "_id")
	if kind == desk.KindAssignee {
		lastEvent = "greatest(" + lastEvent + ", " + last("previous_assignee_id") + ")"
	}
	atFloor := `(SELECT doc FROM allot_checkpoints WHERE workspace_id = $1 AND kind = '` + string(kind) + `' AND id = r.id)`
	types, unindexed := unindexedTypes[kind]
	if unindexed {
		lastEvent, atFloor = "NULL::bigint", "NULL"
	}
	var current, past []Row
	if err := w.db.each(ctx, func(rows *sql.Rows) error {
		var (
			ref   = desk.Ref{Kind: kind}
			whole bool
			doc   []byte
		)
		if err := rows.Scan((*string)(&ref.ID), &whole, &doc); err != nil || doc == nil {
			return err
		}
		if whole {
			current = append(current, decodeRow(ref, doc))
			return nil
		}
		record := &desk.Record{Type: "any"}
		record.Decode(doc)
		if event, err := record.Event(); err == nil {
			for _, change := range event.Changes() {
				if change.Is.Ref() == ref {
					past = append(past, Row{Ref: ref, Entity: change.Is})
				}
			}
		}
		return nil
	}, `SELECT id, sequence <= $3 OR `+lastEvent+` IS NULL,
			CASE WHEN sequence <= $3 THEN doc WHEN `+lastEvent+` IS NULL THEN `+atFloor+`
				ELSE (SELECT body FROM allot_events WHERE workspace_id = $1 AND sequence = `+lastEvent+`) END
		FROM `+rowsByKeySQL(tableOf(kind), "id", "$2::text[]")+` r`, texts(ids), sequence); err != nil {
		return nil, err
	}
	if unindexed {
		wanted := map[desk.Ref]bool{}
		for _, id := range ids {
			wanted[desk.Ref{Kind: kind, ID: id}] = true
		}
		for _, row := range current {
			delete(wanted, row.Ref)
		}
		var err error
		if past, err = w.searchBack(ctx, types, wanted, sequence); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(w.completeAll(ctx, current), w.complete(ctx, past)); err != nil {
		return nil, err
	}
	entities := make(map[desk.ID]desk.Entity, len(ids))
	for _, row := range slices.Concat(current, past) {
		if row.Entity != nil {
			entities[row.Ref.ID] = row.Entity
		}
	}
	return entities, nil
}

// unindexedTypes are the events of the kinds whose ids the log has no column for.
var unindexedTypes = map[desk.Kind][]desk.EventType{
	desk.KindSchedule: {desk.EventScheduleCreated, desk.EventScheduleUpdated, desk.EventScheduleDeleted},
	desk.KindSettings: {desk.EventSettingsUpdated},
}

// searchBack finds the last version of each wanted entity in the events of some types, up to a
// sequence, or else in the checkpoint. It stops at an unreadable event, which could be the last of any that are left.
func (w Workspace) searchBack(ctx context.Context, types []desk.EventType, wanted map[desk.Ref]bool, sequence int64) (found []Row, _ error) {
	const limit = 200
	for more := true; more && len(wanted) > 0; {
		page, err := w.records(ctx, selectRecords("sequence DESC")+`allot_events
			WHERE workspace_id = $1 AND type = ANY ($2) AND `+byTypeSQL+` AND sequence <= $3 ORDER BY sequence DESC LIMIT $4`, texts(types), sequence, limit)
		if err != nil {
			return nil, err
		}
		for _, record := range page.Records {
			event, _ := record.Event()
			if event == nil {
				return found, nil
			}
			for _, change := range event.Changes() {
				if ref := change.Is.Ref(); wanted[ref] {
					delete(wanted, ref)
					found = append(found, Row{Ref: ref, Entity: change.Is})
				}
			}
			sequence = record.Sequence - 1
		}
		more = page.Cut || len(page.Records) == limit
	}
	for ref := range wanted {
		docs, err := all[string](ctx, w.db, `SELECT doc FROM allot_checkpoints WHERE workspace_id = $1 AND kind = $2 AND id = $3`, ref.Kind, ref.ID)
		if err != nil {
			return nil, err
		}
		for _, doc := range docs {
			found = append(found, decodeRow(ref, []byte(doc)))
		}
	}
	return found, nil
}
