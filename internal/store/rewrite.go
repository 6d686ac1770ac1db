package store

import (
	"context"

	"github.com/google/uuid"
)

// forgettingSQL lets a transaction past the trigger that keeps the log append-only.
const forgettingSQL = guardSQL + `; SET LOCAL allot.forgetting = on`

// rewrite runs a transaction that may change the log. It holds the log's lock, so commands wait for it.
func (w Workspace) rewrite(ctx context.Context, work func(tx session) error) error {
	return w.db.runIn(ctx, nil, forgettingSQL, func(tx session) error {
		if n, err := tx.exec(ctx, `UPDATE allot_logs SET rewrites = rewrites + 1 WHERE workspace_id = $1`); err != nil || n == 0 {
			return errorOr(err, ErrGone)
		}
		return work(tx)
	})
}

// barrier adds a commit that no batch from before it can follow. Guards compare revisions, so they would miss
// a row that has changed in place, and a node would write its old copy back. It needs the log's lock.
func barrier(ctx context.Context, tx session) error {
	number, err := addCommit(ctx, tx, 0)
	if err != nil {
		return err
	}
	return tx.do(ctx, `UPDATE allot_logs SET barrier = $2 WHERE workspace_id = $1`, number)
}

// addCommit adds one that has no event, and takes some dropped tickets off the running counts. It needs the log's lock.
func addCommit(ctx context.Context, tx session, dropped int) (number int64, _ error) {
	return one[int64](ctx, tx, `
		INSERT INTO allot_commits (workspace_id, number, batch, base, committed_at, stats)
		SELECT workspace_id, number + 1, $2, `+headSQL+`, clock_timestamp(),
			jsonb_set(stats, '{tickets,closed}', to_jsonb(coalesce((stats #> '{tickets,closed}')::bigint, 0) - $3::bigint))
		FROM allot_commits WHERE workspace_id = $1 ORDER BY number DESC LIMIT 1
		RETURNING number`, uuid.New(), dropped)
}
