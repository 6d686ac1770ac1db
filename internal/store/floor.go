package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/go-json-experiment/json"

	"allot/internal/desk"
)

// Floor reads the last sequence that was pruned.
func (l Log) Floor(ctx context.Context) (int64, error) {
	floor, err := one[int64](ctx, l.w.db, `SELECT floor FROM allot_logs WHERE workspace_id = $1`)
	return floor, orElse(err, ErrGone)
}

// CheckFloor refuses a sequence unless every event after it is still there.
func (l Log) CheckFloor(ctx context.Context, after int64) error {
	floor, err := l.Floor(ctx)
	if err == nil && after < floor {
		err = desk.Pruned(after, floor)
	}
	return err
}

// startFrom moves a caller's position, if there is one, to where reading starts.
func (l Log) startFrom(ctx context.Context, after *int64) error {
	if after == nil {
		return nil
	}
	floor, err := l.Floor(ctx)
	if err == nil {
		*after, err = desk.StartFrom(*after, floor)
	}
	return err
}

// LastBefore returns a sequence in (after, until] up to which the log was recorded before a time, or else after.
func (l Log) LastBefore(ctx context.Context, limit time.Time, after, until int64) (int64, error) {
	return l.bisect(ctx, after, until, func(at time.Time) bool { return !at.IsZero() && at.Before(limit) })
}

// PrunedEvents reads the floor, and how many events of each type lay up to it.
func (w Workspace) PrunedEvents(ctx context.Context) (floor int64, counts map[desk.EventType]int64, err error) {
	err = w.db.each(ctx, func(rows *sql.Rows) error {
		var doc []byte
		if err := rows.Scan(&floor, &doc); err != nil {
			return err
		}
		return json.Unmarshal(doc, &counts)
	}, `SELECT floor, floor_events FROM allot_logs WHERE workspace_id = $1`)
	if counts == nil {
		return 0, nil, errorOr(err, ErrGone)
	}
	return floor, counts, err
}

// Checkpoints visits, as they were at the floor, the entities of a kind with ids in (after, last]. An empty last is no bound.
func (w Workspace) Checkpoints(ctx context.Context, kind desk.Kind, after, last desk.ID, visit func(Row) error) error {
	for w = w.Bulk(); ; {
		var (
			page  []Row
			taken pageBytes
		)
		if err := w.db.each(ctx, func(rows *sql.Rows) error {
			var (
				id       string
				sequence int64
				doc      sql.RawBytes
			)
			if err := rows.Scan(&id, &sequence, &doc); err != nil || doc == nil {
				return err
			}
			row := decodeRow(desk.Ref{Kind: kind, ID: desk.ID(id)}, doc)
			if row.Sequence = sequence; taken.take(row.Size) {
				page = append(page, row)
			}
			return nil
		}, `SELECT id, sequence, `+withinPageSQL("doc", "id")+` FROM (
			SELECT * FROM allot_checkpoints WHERE workspace_id = $1 AND kind = $2 AND id > $3 AND ($4 = '' OR id <= $4) ORDER BY id`+limitSQL("$5")+`) c
			ORDER BY id`, kind, string(after), string(last), rowPage); err != nil || len(page) == 0 {
			return err
		}
		if err := w.complete(ctx, page); err != nil {
			return err
		}
		for _, row := range page {
			if err := visit(row); err != nil {
				return err
			}
			after = row.Ref.ID
		}
	}
}

// Drop is a ticket that pruning has dropped.
type Drop struct{ TicketID, QueueID desk.ID }

// Ticket has as much of it as lists filter by.
func (d Drop) Ticket() *desk.Ticket {
	return &desk.Ticket{ID: d.TicketID, QueueID: d.QueueID, Status: desk.TicketClosed}
}

// Drops reads those with numbers in (after, until], in order. Any that the read model has taken may be missing.
func (w Workspace) Drops(ctx context.Context, after, until int64) ([]Drop, error) {
	return all[Drop](ctx, w.db, `SELECT ticket_id, queue_id FROM allot_drops WHERE workspace_id = $1 AND number > $2 AND number <= $3 ORDER BY number`, after, until)
}

// ForgetDrops deletes those up to a number. A read model that has yet to take any of them is then of no use.
func (w Workspace) ForgetDrops(ctx context.Context, until int64) error {
	// In this order and apart, so that the log's lock is held for one statement, and no row is missing unannounced.
	if err := w.db.do(ctx, `UPDATE allot_logs SET drops_taken = $2 WHERE workspace_id = $1 AND drops_taken < $2 AND $2 <= drops`, until); err != nil {
		return err
	}
	return w.Bulk().db.do(ctx, `DELETE FROM allot_drops WHERE workspace_id = $1 AND number <= (SELECT drops_taken FROM allot_logs WHERE workspace_id = $1)`)
}
