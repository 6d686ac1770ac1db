package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"allot/internal/desk"
)

// Row is an entity as its table has it. With no Entity it doesn't exist, unless it is Unreadable.
type Row struct {
	Ref        desk.Ref
	Entity     desk.Entity
	Unreadable error
	// Size is about how many bytes the entity takes.
	Size int
	// Sequence is the entity's last event, and LastGiven the one that was an assignee's last turn.
	Sequence, LastGiven int64

	// inline marks large attributes that format 1 left in the row, and allot_attributes lacks.
	inline bool
	// columns is set by page.
	columns *columns
}

// RowOf returns the row that a commit leaves for an entity.
func RowOf(entity desk.Entity) Row {
	const typical = 200
	row := Row{Ref: entity.Ref(), Entity: entity, Size: typical}
	if ticket := row.ticket(); ticket != nil {
		row.Size += len(ticket.Attributes)
	}
	return row
}

func decodeRow(ref desk.Ref, doc []byte) Row {
	row := Row{Ref: ref, Size: len(doc)}
	if row.Entity, row.Unreadable = desk.DecodeEntity(ref.Kind, doc); row.Entity != nil && row.Entity.Ref() != ref {
		row.Entity, row.Unreadable = nil, fmt.Errorf("the row of %s holds %s", ref, row.Entity.Ref())
	}
	if ticket := row.ticket(); ticket != nil {
		row.Size, row.inline = row.Size+referredSize(ticket), len(ticket.Attributes) > maxInlineAttributes
	}
	return row
}

func (r *Row) ticket() *desk.Ticket {
	ticket, _ := r.Entity.(*desk.Ticket)
	return ticket
}

func (r *Row) checkAttached() {
	if err := attached(r.ticket()); err != nil {
		r.Entity, r.Unreadable = nil, err
	}
}

// complete gives the rows' tickets their attributes.
func (w Workspace) complete(ctx context.Context, rows []Row) error {
	var tickets []*desk.Ticket
	for i := range rows {
		if ticket := rows[i].ticket(); ticket != nil {
			tickets = append(tickets, ticket)
		}
	}
	err := w.attach(ctx, tickets)
	for i := range rows {
		rows[i].checkAttached()
	}
	return err
}

func tableOf(kind desk.Kind) string { return "allot_" + string(kind) + "s" }

// withinPageSQL is a document's column, or null once those before it in an order have filled a page.
// Postgres knows a value's length without reading it, so what is left out costs next to nothing.
func withinPageSQL(column, order string) string {
	return fmt.Sprintf(`CASE WHEN sum(octet_length(%[1]s)) OVER (ORDER BY %[2]s ROWS UNBOUNDED PRECEDING) - octet_length(%[1]s) < %[3]d THEN %[1]s END`,
		column, order, desk.MaxPageBytes)
}

// pageBytes counts what a page has taken.
type pageBytes int

// take reports whether there was still room, and then counts an item.
func (taken *pageBytes) take(size int) bool {
	if *taken >= desk.MaxPageBytes {
		return false
	}
	*taken += pageBytes(size)
	return true
}

// rowPage is how many rows a walk holds at once, unless they are large.
const rowPage = 500

// page reads the next rows that meet a condition, in order of id. Their large attributes are still references.
// It is empty only at the end. The condition's arguments start at $4.
func (w Workspace) page(ctx context.Context, kind desk.Kind, after desk.ID, where string, args ...any) (page []Row, err error) {
	var taken pageBytes
	err = w.db.each(ctx, func(rows *sql.Rows) error {
		var (
			id     string
			doc    sql.RawBytes
			stated columns
		)
		if err := rows.Scan(append([]any{&id, &doc}, stated.targets()...)...); err != nil || doc == nil {
			return err
		}
		row := decodeRow(desk.Ref{Kind: kind, ID: desk.ID(id)}, doc)
		if row.Sequence, row.LastGiven, row.columns = stated.sequence, stated.lastGiven, &stated; taken.take(row.Size) {
			page = append(page, row)
		}
		return nil
	}, `SELECT id, `+withinPageSQL("doc", "id")+`, `+columnsSQL[kind]+`
		FROM (SELECT * FROM `+tableOf(kind)+` WHERE workspace_id = $1 AND id > $2 AND `+where+` ORDER BY id`+limitSQL("$3")+`) r ORDER BY id`,
		append([]any{string(after), rowPage}, args...)...)
	return page, err
}

// walk visits every page.
func (w Workspace) walk(ctx context.Context, kind desk.Kind, where string, args []any, visit func([]Row) error) error {
	for after := desk.ID(""); ; {
		var rows []Row
		err := w.db.impatiently(ctx, func(db session) (err error) {
			rows, err = w.using(db).page(ctx, kind, after, where, args...)
			return err
		})
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := visit(rows); err != nil {
			return err
		}
		after = rows[len(rows)-1].Ref.ID
	}
}

// columns are what a row repeats of its document, and its place in the log.
type columns struct {
	sequence, lastGiven, revision int64
	wakeAt                        sql.NullTime
	// rest is the other columns, joined by newlines.
	rest string
}

func (c *columns) targets() []any {
	return []any{&c.sequence, &c.lastGiven, &c.revision, &c.wakeAt, &c.rest}
}

var columnsSQL = map[desk.Kind]string{
	desk.KindAssignee: `sequence, last_given, update_id, NULL::timestamptz, concat_ws(E'\n', load, status, coalesce(schedule_id, ''), array_to_string(queues, E'\n'))`,
	desk.KindQueue:    `sequence, 0, version, NULL::timestamptz, concat(deleted::text, E'\n', overflow_queue_id, E'\n', schedule_id)`,
	desk.KindSchedule: `sequence, 0, version, NULL::timestamptz, deleted::text`,
	desk.KindSettings: `sequence, 0, version, NULL::timestamptz, ''`,
	desk.KindTicket: `sequence, 0, version, wake_at, concat(weight, E'\n', status, E'\n', assignee_id, E'\n', queue_id, E'\n',
		escalation, E'\n', late::text, E'\n', (extract(epoch FROM created_at) * 1000000)::bigint)`,
}

// ColumnsAgree reports whether the columns of a row from a walk are what a commit would have made of its document.
func (r *Row) ColumnsAgree() bool {
	var (
		rest     string
		deadline time.Time
	)
	switch e := r.Entity.(type) {
	case *desk.Assignee:
		queues := make([]string, len(e.Queues))
		for i, id := range e.Queues {
			queues[i] = string(id)
		}
		rest = fmt.Sprintf("%d\n%s\n%s\n%s", e.Load, e.Status, e.ScheduleID, strings.Join(queues, "\n"))
	case *desk.Ticket:
		rest = fmt.Sprintf("%d\n%s\n%s\n%s\n%s\n%t\n%d", e.Weight, e.Status, e.AssigneeID, e.QueueID, escalationState(e), e.Late(), e.CreatedAt.UnixMicro())
		deadline = desk.OwnDeadline(e)
	case *desk.Queue:
		rest = fmt.Sprintf("%t\n%s\n%s", e.Deleted, e.OverflowQueueID, e.ScheduleID)
	case *desk.Schedule:
		rest = fmt.Sprint(e.Deleted)
	}
	wakeAt := r.columns.wakeAt
	return rest == r.columns.rest && r.revision() == r.columns.revision && (deadline.IsZero() || wakeAt.Valid && !wakeAt.Time.After(deadline))
}
