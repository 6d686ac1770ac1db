package store

import (
	"context"
	"database/sql"
	"errors"

	"allot/internal/desk"
)

const (
	// KeepDaysTarget is the target of a prune that the setting asked for.
	KeepDaysTarget = "keep_days"
	// maxPrunes keeps prunes, which wait for erasures, from taking all of the runner's turns.
	maxPrunes = 10
)

// Consumer is something that must take each event before it is pruned.
type Consumer struct {
	// Name is as dead letters have it.
	Name     desk.ID
	Position int64
	// Stalled means that it is paused or failing, so that waiting for it would be in vain.
	Stalled bool
}

// consumersSQL lists every Consumer whose position is in Postgres. A position may go
// back only under the log's lock, and not below the floor: see startFrom.
const consumersSQL = `SELECT id AS name, position, paused OR failing_since IS NOT NULL AS stalled FROM allot_subscriptions WHERE workspace_id = $1
	UNION ALL SELECT '` + ReportsConsumer + `', position, (SELECT paused FROM allot_logs WHERE workspace_id = $1) FROM allot_reports WHERE workspace_id = $1`

// ConsumersBefore reads those that are short of a sequence, but for the read model, whose position only Redis has.
func (w Workspace) ConsumersBefore(ctx context.Context, sequence int64) ([]Consumer, error) {
	return all[Consumer](ctx, w.db, `SELECT * FROM (`+consumersSQL+`) c WHERE position < $2 ORDER BY name`, sequence)
}

// FloorWanted reads how far the latest prune was asked to go.
func (w Workspace) FloorWanted(ctx context.Context) (int64, error) {
	wanted, err := one[int64](ctx, w.db, `SELECT floor_wanted FROM allot_logs WHERE workspace_id = $1`)
	return wanted, orElse(err, ErrGone)
}

// KeepDays reads the setting, which is 0 for null.
func (w Workspace) KeepDays(ctx context.Context) (int64, error) {
	rows, err := w.page(ctx, desk.KindSettings, "", "true")
	if err != nil || len(rows) == 0 {
		return 0, err
	}
	settings, readable := rows[0].Entity.(*desk.Settings)
	if !readable {
		return 0, rows[0].Unreadable
	}
	return settings.KeepDays.Or(0), nil
}

// AddPrune stores a job that prunes through a sequence, or returns the one that is running with that target.
// A job of the setting's takes the place of its last one.
func (w Workspace) AddPrune(ctx context.Context, target string, through int64, entry Entry) (job Job, err error) {
	err = w.change(ctx, entry, func(tx session) (err error) {
		const running = selectJobs + ` AND state = 'running' AND kind = $2`
		if job, err = one[Job](ctx, tx, running+` AND target = $3`, JobPrune, target); !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if n, err := tx.exec(ctx, running, JobPrune); err != nil || n >= maxPrunes {
			return errorOr(err, desk.Refuse(desk.CodeInvalidState, "%d prunes are running already, which is the limit", maxPrunes))
		}
		floor, err := one[int64](ctx, tx, `UPDATE allot_logs SET floor_wanted = $2 WHERE workspace_id = $1 RETURNING floor`, through)
		if err != nil {
			return err
		}
		if target == KeepDaysTarget {
			if err := tx.do(ctx, `DELETE FROM allot_jobs WHERE workspace_id = $1 AND kind = $2 AND target = $3`, JobPrune, target); err != nil {
				return err
			}
		}
		job = NewJob(JobPrune, target)
		job.Through, job.Total = through, max(0, through-floor)
		job, err = addJob(ctx, tx, job)
		return err
	})
	return job, err
}

// FinishPrune clears away what the slices left, and marks the job done. It reports false if that takes another call.
func (w Workspace) FinishPrune(ctx context.Context, job Job, floor int64, heldBackBy []desk.ID) (finished bool, _ error) {
	db := w.Bulk().db
	letters, err := db.exec(ctx, `
		DELETE FROM allot_dead_letters WHERE workspace_id = $1 AND state <> 'open' AND id = ANY (ARRAY(
			SELECT id FROM allot_dead_letters WHERE workspace_id = $1 AND state <> 'open' AND sequence <= $2 LIMIT $3))`, floor, expiryPage)
	if err != nil || letters == expiryPage {
		return false, err
	}
	if _, err := w.deleteRetired(ctx); err != nil {
		return false, err
	}
	if n, err := db.exec(ctx, `SELECT FROM allot_attributes WHERE workspace_id = $1 AND `+unkeptSQL+` LIMIT 1`); err != nil || n > 0 {
		return false, err
	}
	// The signal empties every node's window of recent events.
	return true, w.change(ctx, Entry{}, func(tx session) error {
		return tx.do(ctx, `UPDATE allot_jobs SET state = 'done', error = NULL, done = greatest(0, total - $3::bigint), held_back_by = $4
			WHERE workspace_id = $1 AND id = $2 AND state = 'running'`, job.ID, max(0, job.Through-floor), texts(heldBackBy))
	})
}

// unkeptSQL holds for retired attributes once every outcome that may refer to them has expired.
var unkeptSQL = `retired_at < coalesce((SELECT min(stored_at) FROM ` + oldestOutcomesSQL("1") + `), 'infinity')`

// deleteRetired deletes a page of those. It spares them for a second, for a reader that has just been given a reference.
func (w Workspace) deleteRetired(ctx context.Context) (int64, error) {
	return w.Bulk().db.exec(ctx, `
		DELETE FROM allot_attributes WHERE workspace_id = $1 AND retired_at IS NOT NULL AND ctid = ANY (ARRAY(
			SELECT ctid FROM allot_attributes WHERE workspace_id = $1 AND `+unkeptSQL+` AND retired_at < now() - interval '1 second' LIMIT $2))`, expiryPage)
}
