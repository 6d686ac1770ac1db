package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/schema"

	"allot/internal/desk"
	"allot/internal/fields"
)

const (
	// scanSize is how much of the log one Search covers for a filter that no index serves.
	scanSize = 10_000
	// maxDisorder is how far recorded_at may go back from one event to any later one. An event is timed when it is
	// decided, and a commit is given up well within this.
	maxDisorder = 30 * time.Second

	// recordedAtSQL is text that sorts as the time does. A packed event starts with it, and format 1 wrote it before any entity. Both are in UTC.
	recordedAtSQL    = `split_part(substr(body, CASE WHEN starts_with(body, '{"` + fields.Origin + `":"') THEN 7 ELSE strpos(body, '"recorded_at":"') + 15 END, 32), 'Z', 1) COLLATE "C"`
	recordedAtLayout = "2006-01-02T15:04:05.999999999"
)

// Findings are all the records that a filter selects, from where a search began up to a sequence.
type Findings struct {
	Records []*desk.Record
	Through int64
}

// Search returns, in order, up to limit records in (after, until] that the filter selects.
// Its work is bounded, so it may stop short of until with fewer, or with none.
// It finds nothing of what was pruned, so the caller must compare after with the floor afterwards.
func (l Log) Search(ctx context.Context, filter desk.EventFilter, after, until int64, limit int) (Findings, error) {
	if filter.ReadsBodies() && filter.TicketID == "" {
		until = min(until, after+scanSize)
	}
	branch := func(until int64) *bun.SelectQuery {
		return mayMatch(selectFrom("allot_events", "sequence").Where("sequence > ? AND sequence <= ?", after, until), filter)
	}
	// Each branch walks one index in order, which an OR could not.
	var branches []*bun.SelectQuery
	switch {
	case filter.AssigneeID != "":
		branches = append(branches,
			branch(until).Where("assignee_id = ?", filter.AssigneeID),
			branch(until).Where("previous_assignee_id = ?", filter.AssigneeID))
	case filter.TicketID != "" || len(filter.Types) == 0 || filter.ReadsBodies():
		branches = append(branches, branch(until))
	default:
		// This one has the rest of any run that began earlier.
		branches = append(branches, branch(min(until, after+longestRun)))
		for _, what := range filter.Types {
			branches = append(branches, ofType(what, after, until))
		}
	}
	page, err := l.w.records(ctx, selectRecords("sequence")+rowsByKeySQL("allot_events", "sequence", firstOfSQL(branches))+` e ORDER BY sequence`, limit)
	if n := len(page.Records); page.Cut || n == limit {
		until = page.Records[n-1].Sequence
	}
	return Findings{slices.DeleteFunc(page.Records, func(r *desk.Record) bool { return !filter.Matches(r) }), until}, err
}

// mayMatch spares the node most of the events that the filter would skip. It looks for text in their bodies,
// which needs no index and can't fail on a damaged one. It lets too many through, never too few.
func mayMatch(q *bun.SelectQuery, filter desk.EventFilter) *bun.SelectQuery {
	if len(filter.Types) > 0 {
		q.Where("type IN (?)", bun.List(filter.Types))
	}
	if filter.TicketID != "" {
		q.Where("ticket_id = ?", filter.TicketID)
	}
	if id := filter.Involving; id != "" {
		// An event that changes an assignee and a ticket changes every holder that the ticket has before or after.
		q.Where("assignee_id = ?0 OR previous_assignee_id = ?0 OR assignee_id IS NULL AND ?1", id, ticketHas("assignee_id", id))
	}
	if id := filter.QueueID; id != "" {
		q.Where("queue_id = ? OR ticket_id IS NOT NULL AND ?", id, ticketHas("queue_id", id))
	}
	if filter.Since != nil {
		q.Where(recordedAtSQL+" >= ?", filter.Since.UTC().Format(recordedAtLayout))
	}
	if filter.Until != nil {
		q.Where(recordedAtSQL+" < ?", filter.Until.UTC().Format(recordedAtLayout))
	}
	return q
}

// ticketHas looks for a ticket's field under its packed name, and under the one that format 1 wrote.
func ticketHas(name string, id desk.ID) schema.QueryWithArgs {
	return bun.SafeQuery("(strpos(body, ?) > 0 OR strpos(body, ?) > 0)", desk.Member(fields.ShortName[desk.Ticket](name), id), desk.Member(name, id))
}

// Span narrows (after, until] to the part that can hold an event between the filter's times.
func (l Log) Span(ctx context.Context, filter desk.EventFilter, after, until int64) (from, to int64, err error) {
	if filter.Since != nil {
		early := filter.Since.Add(-maxDisorder)
		after, err = l.bisect(ctx, after, until, func(at time.Time) bool { return !at.IsZero() && at.Before(early) })
	}
	if filter.Until != nil && err == nil {
		late := filter.Until.Add(maxDisorder)
		until, err = l.bisect(ctx, after, until, func(at time.Time) bool { return at.Before(late) })
	}
	return after, until, err
}

// bisect returns a sequence from low to high that is low or passes the test, and is high or followed by one that fails it.
// The test is given the zero time for an event whose own can't be read.
func (l Log) bisect(ctx context.Context, low, high int64, test func(recordedAt time.Time) bool) (int64, error) {
	for low < high {
		var at time.Time
		middle := low + (high-low+1)/2
		if err := l.w.db.each(ctx, func(rows *sql.Rows) error {
			var text string
			err := rows.Scan(&text)
			at, _ = time.Parse(recordedAtLayout, text)
			return err
		}, `SELECT `+recordedAtSQL+` FROM allot_events WHERE workspace_id = $1 AND sequence = $2`, middle); err != nil {
			return 0, err
		}
		if test(at) {
			low = middle
		} else {
			high = middle - 1
		}
	}
	return low, nil
}
