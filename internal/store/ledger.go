package store

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/uptrace/bun"

	"allot/internal/desk"
)

// Row is an entity as its table has it.
type Row struct {
	ID  desk.ID
	Doc []byte
	// Sequence is the entity's last event.
	Sequence int64
	// ColumnsAgree is false if a column contradicts Doc.
	ColumnsAgree bool
	// LastGiven and Held, the weight of the tickets that name them, are an assignee's.
	LastGiven, Held int64
}

// Ledger is all but the tickets, at one position.
type Ledger struct {
	Head              int64
	Stats             desk.Stats
	Assignees, Queues []Row
}

func scanRow(into *[]Row, agree func(doc, columns []byte) bool) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		var (
			row     Row
			columns sql.RawBytes
		)
		err := rows.Scan(&row.ID, &row.Doc, &row.Sequence, &row.LastGiven, &row.Held, &columns)
		row.ColumnsAgree = agree(row.Doc, columns)
		*into = append(*into, row)
		return err
	}
}

// columnsAgree compares the columns, joined by newlines, with what the commit would have made of the document.
func columnsAgree(kind desk.Kind) func(doc, columns []byte) bool {
	return func(doc, columns []byte) bool {
		var want string
		switch e, _ := desk.DecodeEntity(kind, doc); e := e.(type) {
		case *desk.Assignee:
			want = fmt.Sprintf("%d\n%d\n%s\n%s", e.UpdateID, e.Load, e.Status, joinIDs(e.Queues))
		case *desk.Ticket:
			want = fmt.Sprintf("%d\n%d\n%s\n%s\n%s\n%s\n%d", e.Version, e.Weight, e.Status, e.AssigneeID, e.QueueID, escalationState(e), e.CreatedAt.UnixMicro())
		case *desk.Queue:
			want = fmt.Sprintf("%d\n%t\n%s", e.Version, e.Deleted, e.OverflowQueueID)
		}
		return want == string(columns)
	}
}

// Ledger reads the assignees, queues and counts from one short snapshot.
func (s *Store) Ledger(ctx context.Context) (ledger Ledger, err error) {
	err = s.snapshot(ctx, func(ctx context.Context, tx bun.Tx) (err error) {
		if ledger.Stats, ledger.Head, err = readStats(ctx, tx); err != nil {
			return err
		}
		if err := each(ctx, tx, bulkTimeout, scanRow(&ledger.Assignees, columnsAgree(desk.KindAssignee)), `
			SELECT id, doc, sequence, last_given, (SELECT coalesce(sum(weight), 0) FROM tickets WHERE assignee_id = a.id),
				concat_ws(E'\n', update_id, load, status, array_to_string(queues, E'\t'))
			FROM assignees a`); err != nil {
			return err
		}
		return each(ctx, tx, bulkTimeout, scanRow(&ledger.Queues, columnsAgree(desk.KindQueue)), `
			SELECT id, doc, sequence, 0, 0, concat_ws(E'\n', version, deleted::text, coalesce(overflow_queue_id, '')) FROM queues`)
	})
	return ledger, err
}

// TicketRows reads the page of tickets after an id, and the head that they are as of.
func (s *Store) TicketRows(ctx context.Context, after desk.ID) (rows []Row, head int64, err error) {
	err = s.snapshot(ctx, func(ctx context.Context, tx bun.Tx) error {
		if err := tx.QueryRowContext(ctx, `SELECT sequence FROM log_head`).Scan(&head); err != nil {
			return err
		}
		return each(ctx, tx.Tx, callTimeout, scanRow(&rows, columnsAgree(desk.KindTicket)), `
			SELECT id, doc, sequence, 0, 0, concat(version, E'\n', weight, E'\n', status, E'\n', assignee_id, E'\n', queue_id, E'\n',
				escalation, E'\n', (extract(epoch FROM created_at) * 1000000)::bigint)
			FROM tickets WHERE id > $1 ORDER BY id LIMIT $2`, string(after), walkPage)
	})
	return rows, head, err
}

// TicketHistories visits the records, up to a sequence, of the tickets with ids
// in (after, last], ticket by ticket and in order. An empty last is no bound.
func (s *Store) TicketHistories(ctx context.Context, after, last desk.ID, until int64, visit func(*desk.Record)) error {
	const page = 2000
	for id, sequence, n := after, int64(1<<63-1), page; n == page; {
		n = 0
		if err := each(ctx, s.db.DB, bulkTimeout, func(rows *sql.Rows) error {
			record, err := scanRecord(rows)
			if err == nil {
				id, sequence, n = record.TicketID, record.Sequence, n+1
				visit(record)
			}
			return err
		}, `SELECT `+recordColumns+` FROM events
			WHERE (ticket_id, sequence) > ($1, $2) AND ticket_id IS NOT NULL AND ($3 = '' OR ticket_id <= $3) AND sequence + 0 <= $4
			ORDER BY ticket_id, sequence LIMIT $5`, string(id), sequence, string(last), until, page); err != nil {
			return err
		}
	}
	return nil
}
