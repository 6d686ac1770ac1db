package store

import (
	"context"
	"database/sql"
	"math"

	"allot/internal/desk"
)

// Tables is all but the tickets, at one position, for verify to compare with the log.
type Tables struct {
	Head  int64
	Stats desk.Stats
	// Rows are those of every other kind.
	Rows []Row
	// Held is the weight of the tickets that name each assignee.
	Held map[desk.ID]int64
}

// Tables reads them from one short snapshot.
func (w Workspace) Tables(ctx context.Context) (tables Tables, err error) {
	tables.Held = map[desk.ID]int64{}
	err = w.Bulk().db.snapshot(ctx, func(tx session) (err error) {
		if tables.Stats, tables.Head, err = readStats(ctx, tx); err != nil {
			return err
		}
		for _, kind := range []desk.Kind{desk.KindAssignee, desk.KindQueue, desk.KindSchedule, desk.KindSettings} {
			if err := w.using(tx).walk(ctx, kind, "true", nil, func(rows []Row) error {
				tables.Rows = append(tables.Rows, rows...)
				return nil
			}); err != nil {
				return err
			}
		}
		return tx.each(ctx, func(rows *sql.Rows) error {
			var (
				id     string
				weight int64
			)
			err := rows.Scan(&id, &weight)
			tables.Held[desk.ID(id)] = weight
			return err
		}, `SELECT assignee_id, sum(weight) FROM allot_tickets WHERE workspace_id = $1 AND assignee_id IS NOT NULL GROUP BY assignee_id`)
	})
	return tables, err
}

// TicketRows reads the page of tickets after an id, and the head that they are as of.
func (w Workspace) TicketRows(ctx context.Context, after desk.ID) (rows []Row, head int64, err error) {
	w = w.Bulk()
	err = w.db.snapshot(ctx, func(tx session) (err error) {
		if head, err = one[int64](ctx, tx, `SELECT `+headSQL); err == nil {
			rows, err = w.using(tx).page(ctx, desk.KindTicket, after, "true")
		}
		return err
	})
	if err != nil {
		return nil, 0, err
	}
	return rows, head, w.complete(ctx, rows)
}

// TicketHistories visits the records, up to a sequence, of the tickets with ids
// in (after, last], ticket by ticket and in order. An empty last is no bound.
func (w Workspace) TicketHistories(ctx context.Context, after, last desk.ID, until int64, visit func(*desk.Record)) error {
	const limit = 2000
	for id, sequence, more := after, int64(math.MaxInt64), true; more; {
		page, err := w.Bulk().records(ctx, selectRecords("ticket_id, sequence")+`allot_events
			WHERE workspace_id = $1 AND (ticket_id, sequence) > ($2, $3) AND ticket_id IS NOT NULL AND ($4 = '' OR ticket_id <= $4) AND sequence + 0 <= $5
			ORDER BY ticket_id, sequence`+limitSQL("$6"), string(id), sequence, string(last), until, limit)
		if err != nil {
			return err
		}
		for _, record := range page.Records {
			id, sequence = record.TicketID, record.Sequence
			visit(record)
		}
		more = page.Cut || len(page.Records) == limit
	}
	return nil
}
