package store

import (
	"context"
	"fmt"
	"time"
)

const (
	// OutcomeRetention is how long an idempotency key is kept, at the least.
	OutcomeRetention = 25 * time.Hour
	// commitRetention far outlasts resolveTimeout, so a batch that is sent again is still known.
	commitRetention = 10 * time.Minute
	expiryPage      = 5000
)

// oldestOutcomesSQL is a subquery of that many from the start of each of the two indexes that outcomes are divided between.
// Sequences and times are both given under the log's lock, so they have one order, and expiry needs no index of its own.
func oldestOutcomesSQL(limit string) string {
	const oldest = `(SELECT ctid, stored_at FROM allot_outcomes WHERE workspace_id = $1 AND %s%s)`
	return "(" + fmt.Sprintf(oldest, "body IS NULL ORDER BY sequence", limitSQL(limit)) +
		" UNION ALL " + fmt.Sprintf(oldest, "body IS NOT NULL ORDER BY sequence, stored_at", limitSQL(limit)) + ") oldest"
}

// Expire deletes some old outcomes, the attributes that only they kept, and commits, and reports whether more remain.
func (w Workspace) Expire(ctx context.Context) (more bool, err error) {
	db := w.Bulk().db
	outcomes, err := expireOutcomes(ctx, db)
	if err != nil {
		return false, err
	}
	attributes, err := w.deleteRetired(ctx)
	if err != nil {
		return false, err
	}
	// A row goes only once its successor is old: until then a batch may name it as its basis.
	commits, err := db.exec(ctx, `
		DELETE FROM allot_commits WHERE workspace_id = $1 AND number < (
			SELECT max(number) FROM (SELECT number, committed_at FROM allot_commits WHERE workspace_id = $1 ORDER BY number LIMIT $3 + 1) oldest
			WHERE committed_at < now() - $2 * interval '1 second')`,
		commitRetention.Seconds(), expiryPage)
	return outcomes >= expiryPage || attributes == expiryPage || commits == expiryPage, err
}

// expireOutcomes leaves them while an upgrade builds their indexes, as each page would read the whole table.
func expireOutcomes(ctx context.Context, db session) (int64, error) {
	if pending, err := db.unscoped().exec(ctx, `SELECT FROM allot_pending_indexes WHERE on_table = 'allot_outcomes'`); err != nil || pending > 0 {
		return 0, err
	}
	return db.exec(ctx, `
		DELETE FROM allot_outcomes WHERE workspace_id = $1 AND ctid = ANY (ARRAY(
			SELECT ctid FROM `+oldestOutcomesSQL("$3")+` WHERE stored_at < now() - $2 * interval '1 second'))`,
		OutcomeRetention.Seconds(), expiryPage)
}
