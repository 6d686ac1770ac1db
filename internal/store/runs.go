package store

import (
	"github.com/lib/pq/oid"
	"github.com/uptrace/bun"

	"allot/internal/desk"
)

// A busy desk writes long runs of the same few types of event, so the index by type has only the first of each run.
// That one's `run` says how many events further the last lies, and the others have 0. An event by itself has null.
// Only the events of tickets form runs, and only within a batch.
const (
	longestRun = 128
	alone      = -1

	// byTypeSQL is the condition of that index.
	byTypeSQL = `run IS DISTINCT FROM 0`
)

func runsOf(records []*desk.Record) []int {
	runs, firsts := make([]int, len(records)), map[desk.EventType]int{}
	for i, record := range records {
		if first, begun := firsts[record.Type]; begun && i-first <= longestRun && record.TicketID != "" {
			runs[first] = i - first
		} else {
			runs[i], firsts[record.Type] = alone, i
		}
	}
	return runs
}

func (t *table) run(length int) *table {
	if length == alone {
		return t.null(oid.T_int2)
	}
	t.bytes = append(t.column(oid.T_int2, 2), 0, byte(length)) //nolint:gosec // It is at most longestRun.
	return t
}

// ofType selects, in order, the sequences in (after, until] of the first $2 runs of a type that begin there.
// A lateral join can only be a nested loop, which keeps the order.
func ofType(what desk.EventType, after, until int64) *bun.SelectQuery {
	firsts := selectFrom("allot_events", "sequence").Column("run").Where("type = ? AND sequence > ? AND sequence <= ? AND "+byTypeSQL, what, after, until)
	members := selectFrom("allot_events", "sequence").Where("type || '' = ? AND sequence BETWEEN f.sequence AND least(f.sequence + coalesce(f.run, 0), ?)", what, until)
	return orm.NewSelect().ColumnExpr("e.sequence").TableExpr("(?"+limitSQL("$2")+") f, LATERAL (? OFFSET 0) e", firsts, members)
}
