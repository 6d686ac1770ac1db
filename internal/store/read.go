package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/uptrace/bun"

	"allot/internal/desk"
)

// Reader is the part of a Workspace that can't write. Each read takes
// its rows and its head from one statement, so the head is exactly what they hold.
type Reader struct{ w Workspace }

// Reader returns the handle for queries.
func (w Workspace) Reader() Reader { return Reader{w.ForRequests()} }

// Found is an entity as it is served.
type Found struct {
	// JSON is nil if there is no such entity.
	JSON []byte
	// Changed is the sequence of its last event.
	Changed int64
	Head    int64
}

// Get reads one entity.
func (r Reader) Get(ctx context.Context, ref desk.Ref) (found Found, err error) {
	var rows []Row
	if err := r.w.db.each(ctx, func(result *sql.Rows) error {
		var doc sql.RawBytes
		err := result.Scan(&found.Head, &found.Changed, &doc)
		if doc != nil {
			rows = append(rows, decodeRow(ref, doc))
		}
		return err
	}, `SELECT head, coalesce(r.sequence, 0), r.doc FROM (SELECT `+headSQL+` AS head) h
		LEFT JOIN `+tableOf(ref.Kind)+` r ON r.workspace_id = $1 AND r.id = $2`, string(ref.ID)); err != nil || rows == nil {
		return found, err
	}
	if err := r.w.completeAll(ctx, rows); err != nil {
		return found, err
	}
	found.JSON = desk.JSON(rows[0].Entity)
	return found, nil
}

// completeAll is complete for rows that must all be readable.
func (w Workspace) completeAll(ctx context.Context, rows []Row) error {
	err := w.complete(ctx, rows)
	for _, row := range rows {
		if err == nil && row.Unreadable != nil {
			err = fmt.Errorf("%s: %w", row.Ref, row.Unreadable)
		}
	}
	return err
}

// Stats reads the running counts.
func (r Reader) Stats(ctx context.Context) (desk.Stats, int64, error) { return readStats(ctx, r.w.db) }

func readStats(ctx context.Context, db session) (stats desk.Stats, head int64, err error) {
	stats = desk.NewStats()
	err = db.each(ctx, func(rows *sql.Rows) error {
		var doc []byte
		if err := rows.Scan(&head, &doc); err != nil {
			return err
		}
		return json.Unmarshal(doc, &stats)
	}, `SELECT `+headSQL+`, stats FROM allot_commits WHERE workspace_id = $1 ORDER BY number DESC LIMIT 1`)
	return stats, head, err
}

// listed is a row of a listing, which has no document if the page was full before it.
type listed struct {
	What    string
	ID      desk.ID
	Doc     []byte
	Waiting int64
	Oldest  time.Time
}

// List reads one page.
func (r Reader) List(ctx context.Context, listing desk.Listing) (page desk.Page, head int64, err error) {
	backlog := `0 AS waiting, NULL::timestamptz AS oldest`
	if listing.Kind == desk.KindQueue {
		backlog = `count(*) AS waiting, min(created_at) AS oldest FROM allot_tickets WHERE workspace_id = $1 AND queue_id = item.id AND status = 'open'`
	}
	found, err := all[listed](ctx, r.w.db, `
		SELECT 'item' AS what, id, `+withinPageSQL("doc", "id")+` AS doc, waiting, oldest
		FROM `+rowsByKeySQL(tableOf(listing.Kind), "id", firstOfSQL(idsOf(listing)))+` item, LATERAL (SELECT `+backlog+`) backlog
		UNION ALL SELECT 'head', '', '', `+headSQL+`, NULL
		UNION ALL SELECT 'assignee', id, doc, 0, NULL FROM allot_assignees WHERE workspace_id = $1 AND id = $3
		UNION ALL SELECT 'queue', id, doc, 0, NULL FROM allot_queues WHERE workspace_id = $1 AND id = $4 AND NOT deleted`,
		listing.Limit+1, string(listing.AssigneeID), string(listing.QueueID))
	if err != nil {
		return page, 0, err
	}
	slices.SortFunc(found, func(a, b listed) int { return strings.Compare(string(a.ID), string(b.ID)) })
	var (
		rows  []Row
		taken pageBytes
	)
	for _, one := range found {
		var unreadable error
		switch one.What {
		case "head":
			head = one.Waiting
		case "assignee":
			page.Assignee, unreadable = serve(desk.KindAssignee, one.Doc)
		case "queue":
			page.Queue, unreadable = serve(desk.KindQueue, one.Doc)
		default:
			row := decodeRow(desk.Ref{Kind: listing.Kind, ID: one.ID}, one.Doc)
			if page.More = page.More || len(rows) == listing.Limit || one.Doc == nil || !taken.take(row.Size); !page.More {
				rows, page.Items = append(rows, row), append(page.Items, desk.Item{ID: one.ID, Waiting: one.Waiting, OldestCreatedAt: one.Oldest})
			}
		}
		err = errors.Join(err, unreadable)
	}
	if err = errors.Join(err, r.w.completeAll(ctx, rows)); err != nil {
		return desk.Page{}, 0, err
	}
	for i, row := range rows {
		page.Items[i].JSON = desk.JSON(row.Entity)
	}
	return page, head, nil
}

// serve turns what is stored for an assignee or a queue into what is served.
func serve(kind desk.Kind, doc []byte) ([]byte, error) {
	entity, err := desk.DecodeEntity(kind, doc)
	if err != nil {
		return nil, err
	}
	return desk.JSON(entity), nil
}

// idsOf returns queries that each walk one index in order, and together cover the listing.
func idsOf(listing desk.Listing) []*bun.SelectQuery {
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
		q := selectFrom(tableOf(listing.Kind), "id").Where("id > ?", listing.After)
		if status != "" {
			q.Where("status = ?", status)
		}
		if listing.AssigneeID != "" {
			q.Where("assignee_id = ?", listing.AssigneeID)
		}
		if listing.Overdue {
			q.Where("late")
		}
		if listing.Only != "" {
			q.Where("id = ?", listing.Only)
		}
		if len(listing.Among) > 0 {
			q.Where("id IN (?)", bun.List(listing.Among))
		}
		switch {
		case listing.Kind == desk.KindQueue || listing.Kind == desk.KindSchedule:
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

// Entities reads some entities in the order given, and a head that they all hold. One that doesn't exist is left out.
// It stops at the one that fills a page, and then reports that there are more.
func (r Reader) Entities(ctx context.Context, refs []desk.Ref) (entities []desk.Entity, more bool, head int64, err error) {
	// A document's size isn't known until it is read, so they are asked for a few at a time.
	const part = 128
	var taken pageBytes
	for refs := range slices.Chunk(refs, part) {
		loaded, err := r.w.load(ctx, Wanted{Refs: refs})
		if err != nil {
			return nil, false, 0, err
		}
		rows := make(map[desk.Ref]Row, len(loaded.Rows))
		for _, row := range loaded.Rows {
			rows[row.Ref] = row
		}
		head = cmp.Or(head, loaded.Head)
		for _, ref := range refs {
			switch row := rows[ref]; {
			case row.Unreadable != nil:
				return nil, false, 0, fmt.Errorf("%s: %w", ref, row.Unreadable)
			case row.Entity == nil:
			case !taken.take(row.Size):
				return entities, true, head, nil
			default:
				entities = append(entities, row.Entity)
			}
		}
	}
	return entities, false, head, nil
}
