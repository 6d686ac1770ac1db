package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/uptrace/bun"

	"allot/internal/desk"
)

// Each read here is one statement, so its head is exactly what its data holds.

// Found is an entity's row.
type Found struct {
	// JSON is nil if there is no such entity.
	JSON []byte
	// Changed is the sequence of its last event.
	Changed int64
	Head    int64
}

// Get reads one entity.
func (r Reader) Get(ctx context.Context, ref desk.Ref) (found Found, err error) {
	err = each(ctx, r.db.DB, callTimeout, func(rows *sql.Rows) error {
		return rows.Scan(&found.Head, &found.Changed, &found.JSON)
	}, `SELECT h.sequence, coalesce(r.sequence, 0), r.doc FROM log_head h LEFT JOIN `+table(ref.Kind)+` r ON r.id = $1`, string(ref.ID))
	return found, err
}

// Stats reads the running counts.
func (r Reader) Stats(ctx context.Context) (desk.Stats, int64, error) { return readStats(ctx, r.db) }

func readStats(ctx context.Context, db querier) (stats desk.Stats, head int64, err error) {
	stats = desk.NewStats()
	err = each(ctx, db, callTimeout, func(rows *sql.Rows) error {
		var doc []byte
		if err := rows.Scan(&head, &doc); err != nil {
			return err
		}
		return json.Unmarshal(doc, &stats)
	}, `SELECT (SELECT sequence FROM log_head), stats FROM commits ORDER BY number DESC LIMIT 1`)
	return stats, head, err
}

// List reads one page.
func (r Reader) List(ctx context.Context, listing desk.Listing) (page desk.Page, head int64, err error) {
	backlog := `0 AS waiting, NULL::timestamptz AS oldest`
	if listing.Kind == desk.KindQueue {
		backlog = `count(*) AS waiting, min(created_at) AS oldest FROM tickets WHERE queue_id = item.id AND status = 'open'`
	}
	err = each(ctx, r.db, callTimeout, func(rows *sql.Rows) error {
		var (
			what   string
			item   desk.Item
			oldest sql.NullTime
		)
		if err := rows.Scan(&what, &item.ID, &item.JSON, &item.Waiting, &oldest); err != nil {
			return err
		}
		switch what {
		case "head":
			head = item.Waiting
		case "assignee":
			page.Assignee = item.JSON
		case "queue":
			page.Queue = item.JSON
		default:
			item.OldestCreatedAt = oldest.Time
			page.Items = append(page.Items, item)
		}
		return nil
	}, `SELECT 'item', id, doc, waiting, oldest FROM ? item, LATERAL (SELECT ?) backlog WHERE id = ANY (ARRAY(? ORDER BY 1 LIMIT ?))
		UNION ALL SELECT 'head', '', '', sequence, NULL FROM log_head
		UNION ALL SELECT 'assignee', id, doc, 0, NULL FROM assignees WHERE id = ?
		UNION ALL SELECT 'queue', id, doc, 0, NULL FROM queues WHERE id = ? AND NOT deleted`,
		bun.Ident(table(listing.Kind)), bun.Safe(backlog), union(r.idsOf(listing)), listing.Limit+1, listing.AssigneeID, listing.QueueID)
	slices.SortFunc(page.Items, func(a, b desk.Item) int { return strings.Compare(string(a.ID), string(b.ID)) })
	if len(page.Items) > listing.Limit {
		page.Items, page.More = page.Items[:listing.Limit], true
	}
	return page, head, err
}

// idsOf returns queries that each walk one index in order, and together cover the listing.
func (r Reader) idsOf(listing desk.Listing) []*bun.SelectQuery {
	statuses := []string{listing.Status}
	switch {
	case listing.Status != "":
	case listing.Kind == desk.KindAssignee:
		statuses = []string{string(desk.AssigneeAvailable), string(desk.AssigneeAway)}
	case listing.QueueID != "" && listing.AssigneeID == "":
		statuses = nil
		for _, status := range desk.TicketStatuses {
			statuses = append(statuses, string(status))
		}
	}
	var branches []*bun.SelectQuery
	for _, status := range statuses {
		q := r.db.NewSelect().Table(table(listing.Kind)).Column("id").Where("id > ?", listing.After).Order("id").Limit(int64(listing.Limit) + 1)
		if status != "" {
			q.Where("status = ?", status)
		}
		if listing.AssigneeID != "" {
			q.Where("assignee_id = ?", listing.AssigneeID)
		}
		if listing.Only != "" {
			q.Where("id = ?", listing.Only)
		}
		switch {
		case listing.Kind == desk.KindQueue:
			q.Where("NOT deleted")
		case listing.QueueID == "":
		case listing.Kind == desk.KindTicket:
			q.Where("queue_id = ?", listing.QueueID)
		default:
			q.Where("queues @> ARRAY[?]", listing.QueueID)
		}
		branches = append(branches, q)
	}
	return branches
}

// Explain says why a ticket waits.
func (r Reader) Explain(ctx context.Context, id desk.ID) (explanation desk.Explanation, head int64, err error) {
	var row struct {
		Head    int64
		Now     bun.NullTime
		Ticket  string
		Members []string `bun:",array"`
	}
	err = scan(ctx, r.db.NewRaw(`
		SELECT h.sequence AS head, now(), t.doc AS ticket, ARRAY(
			SELECT a.doc FROM assignees a
			WHERE t.status = 'open' AND a.queues @> ARRAY[t.queue_id COLLATE "default"] AND a.status <> 'removed' ORDER BY a.id) AS members
		FROM log_head h LEFT JOIN tickets t ON t.id = ?`, id), &row)
	if err != nil {
		return explanation, 0, err
	}
	if row.Ticket == "" {
		return explanation, row.Head, desk.NotFound(desk.KindTicket, id)
	}
	ticket, members := new(desk.Ticket), make([]*desk.Assignee, len(row.Members))
	if err := ticket.UnmarshalJSON([]byte(row.Ticket)); err != nil {
		return explanation, 0, fmt.Errorf("decode ticket: %w", err)
	}
	for i, doc := range row.Members {
		members[i] = new(desk.Assignee)
		if err := members[i].UnmarshalJSON([]byte(doc)); err != nil {
			return explanation, 0, fmt.Errorf("decode assignee: %w", err)
		}
	}
	return desk.Explain(ticket, members, row.Now.Time), row.Head, nil
}
