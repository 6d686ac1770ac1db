package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/google/uuid"
	"github.com/lib/pq"

	"allot/internal/desk"
)

// ReportsConsumer is the reports' name among the log's consumers.
const ReportsConsumer = "reports"

// ErrReportsMoved means that a step was not stored, as the reports are no longer as it found them.
var ErrReportsMoved = errors.New("the reports have moved")

// ReportMark is how far the reports have come.
type ReportMark struct {
	Position int64
	Stamp    uuid.UUID
	// Clearing means that a rebuild is yet to delete the old figures.
	Clearing        bool
	IncompleteAfter *int64
}

// ReportMark reads it.
func (w Workspace) ReportMark(ctx context.Context) (ReportMark, error) {
	mark, err := one[ReportMark](ctx, w.db, `SELECT position, stamp, clearing, incomplete_after FROM allot_reports WHERE workspace_id = $1`)
	return mark, orElse(err, ErrGone)
}

// DayKey names the figures of a day: a queue's own, or an assignee's in that queue.
type DayKey struct {
	Day                 int64
	QueueID, AssigneeID desk.ID
}

// DayPart is one row of them. Part 0 is the open one.
type DayPart struct {
	DayKey
	Part  int64
	Cells []byte
}

// TicketProgress is what the reports remember of a ticket.
type TicketProgress struct {
	ID  desk.ID
	Doc string
}

// ReportStep is what some events add to the reports.
type ReportStep struct {
	From            ReportMark
	To              desk.Position
	IncompleteAfter *int64
	Days            []DayPart
	Tickets         []TicketProgress
	// Settled are the tickets that need no more remembering.
	Settled []desk.ID
}

func dayColumns(parts []DayPart) []any {
	var (
		days, numbers     pq.Int64Array
		queues, assignees []desk.ID
		cells             pq.ByteaArray
	)
	for _, p := range parts {
		days, queues, assignees = append(days, p.Day), append(queues, p.QueueID), append(assignees, p.AssigneeID)
		numbers, cells = append(numbers, p.Part), append(cells, p.Cells)
	}
	return []any{days, texts(queues), texts(assignees), numbers, cells}
}

// OpenParts reads the open part of each of those days that has one.
func (w Workspace) OpenParts(ctx context.Context, days []DayPart) ([]DayPart, error) {
	if len(days) == 0 {
		return nil, nil
	}
	return all[DayPart](ctx, w.db, `SELECT d.* FROM unnest($2::bigint[], $3::text[], $4::text[]) k (day, queue_id, assignee_id), LATERAL (
		SELECT day, queue_id, assignee_id, cells FROM allot_report_days WHERE workspace_id = $1 AND of_assignee = (k.assignee_id <> '')
			AND day = k.day AND queue_id = k.queue_id AND assignee_id = k.assignee_id AND part = 0 LIMIT 1) d`, dayColumns(days)[:3]...)
}

// TicketProgress reads it for those of the tickets that have any.
func (w Workspace) TicketProgress(ctx context.Context, ids []desk.ID) ([]TicketProgress, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return all[TicketProgress](ctx, w.db, `SELECT id, doc FROM `+rowsByKeySQL("allot_report_tickets", "id", "$2::text[]")+` t`, texts(ids))
}

// reportingSQL spares a wait for the disk. If Postgres loses a step it loses the position too, and the events are counted again.
const reportingSQL = guardSQL + `; SET LOCAL synchronous_commit = off`

// settleSQL deletes the progress of the tickets $2.
const settleSQL = `DELETE FROM allot_report_tickets WHERE workspace_id = $1 AND ctid = ANY (ARRAY(SELECT t.ctid FROM unnest($2::text[]) wanted,
	LATERAL (SELECT ctid FROM allot_report_tickets WHERE workspace_id = $1 AND id = wanted LIMIT 1) t))`

// AdvanceReports stores a step and returns the mark after it. The step's last event must be this log's, and not one from before a restore.
func (w Workspace) AdvanceReports(ctx context.Context, step ReportStep) (ReportMark, error) {
	mark := ReportMark{Position: step.To.Sequence, Stamp: uuid.New(), IncompleteAfter: step.IncompleteAfter}
	ids, docs := make([]desk.ID, len(step.Tickets)), make([]string, len(step.Tickets))
	for i, ticket := range step.Tickets {
		ids[i], docs[i] = ticket.ID, ticket.Doc
	}
	return mark, w.db.runIn(ctx, nil, reportingSQL, func(tx session) error {
		if n, err := tx.exec(ctx, `
			UPDATE allot_reports SET position = $3, stamp = $5, incomplete_after = $6
			WHERE workspace_id = $1 AND stamp = $2 AND `+eventIDSQL("$3::bigint")+` = $4 AND NOT (SELECT paused FROM allot_logs WHERE workspace_id = $1)`,
			step.From.Stamp, mark.Position, step.To.EventID, mark.Stamp, mark.IncompleteAfter); err != nil || n == 0 {
			return errorOr(err, ErrReportsMoved)
		}
		return tx.doAll(ctx,
			statement{len(step.Days) > 0, `
				INSERT INTO allot_report_days (workspace_id, of_assignee, day, queue_id, assignee_id, part, cells)
				SELECT $1, assignee_id <> '', * FROM unnest($2::bigint[], $3::text[], $4::text[], $5::bigint[], $6::bytea[]) d (day, queue_id, assignee_id, part, cells)
				ON CONFLICT (workspace_id, of_assignee, day, queue_id, assignee_id, part) DO UPDATE SET cells = excluded.cells`, dayColumns(step.Days)},
			statement{len(ids) > 0, `
				INSERT INTO allot_report_tickets (workspace_id, id, doc) SELECT $1, * FROM unnest($2::text[], $3::text[])
				ON CONFLICT (workspace_id, id) DO UPDATE SET doc = excluded.doc`, []any{texts(ids), texts(docs)}},
			statement{len(step.Settled) > 0, settleSQL, []any{texts(step.Settled)}},
		)
	})
}

// ReportDays visits stored days in order, from the same snapshot as the mark that it returns. The cells last until the next visit.
func (w Workspace) ReportDays(ctx context.Context, ofAssignees bool, first, last int64, queue desk.ID, visit func(DayKey, []byte) error) (mark ReportMark, err error) {
	found := false
	err = w.Bulk().db.each(ctx, func(rows *sql.Rows) error {
		var (
			key   DayKey
			cells sql.RawBytes
			hole  *int64
		)
		if err := rows.Scan(&key.Day, (*string)(&key.QueueID), (*string)(&key.AssigneeID), &cells, &hole); err != nil {
			return err
		}
		if found {
			return visit(key, cells)
		}
		found, mark.Position, mark.IncompleteAfter = true, key.Day, hole
		return nil
	}, `SELECT position, '' COLLATE "C", '' COLLATE "C", NULL::bytea, incomplete_after FROM allot_reports WHERE workspace_id = $1
		UNION ALL (
			SELECT day, queue_id, assignee_id, cells, NULL::bigint FROM allot_report_days
			WHERE workspace_id = $1 AND of_assignee = $2 AND day BETWEEN $3 AND $4 AND ($5 = '' OR queue_id = $5)
				AND NOT (SELECT clearing FROM allot_reports WHERE workspace_id = $1)
			ORDER BY day)`, ofAssignees, first, last, string(queue))
	if err == nil && !found {
		err = ErrGone
	}
	return mark, err
}
