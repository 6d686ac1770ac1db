package store

import (
	"context"

	"allot/internal/desk"
)

// finish runs an erasure's last transaction, under the log's lock, and gives the erasure its number.
// The signal makes every node drop the events that it holds.
func (e *Eraser) finish(ctx context.Context, work func(tx session) error) error {
	return e.transact(ctx, true, func(tx session) (err error) {
		e.locked = &tx
		defer func() { e.locked = nil }()
		if err := work(tx); err != nil {
			return err
		}
		// A hash would confirm a guess at what has gone, and the replicator's reason may quote it.
		if err := tx.do(ctx, `
			UPDATE allot_dead_letters d SET payload_hash = '', reason = CASE WHEN subscription_id = '' THEN 'its event has been erased' ELSE reason END
			WHERE workspace_id = $1 AND payload_hash <> '' AND (
				SELECT body LIKE '%"redacted":true}' OR body = 'erased' FROM allot_events WHERE workspace_id = $1 AND sequence = d.sequence)`); err != nil {
			return err
		}
		if err := tx.do(ctx, `UPDATE allot_runs SET error = 'the reason went with an erasure' WHERE workspace_id = $1 AND error IS NOT NULL`); err != nil {
			return err
		}
		e.Job.Erasure, err = one[int64](ctx, tx, `UPDATE allot_logs SET erasures = erasures + 1, signal = signal + 1 WHERE workspace_id = $1 RETURNING erasures`)
		if err != nil {
			return err
		}
		return tx.do(ctx, `UPDATE allot_jobs SET erasure = $3 WHERE workspace_id = $1 AND id = $2`, e.Job.ID, e.Job.Erasure)
	})
}

// Forgotten records that an erasure is over in Redis too. No node trusts a read model from before it.
func (w Workspace) Forgotten(ctx context.Context, erasure int64) error {
	return w.db.do(ctx, `UPDATE allot_logs SET forgotten = greatest(forgotten, $2), signal = signal + 1 WHERE workspace_id = $1`, erasure)
}

// Rewrites returns a number that rises whenever something that the log holds is changed in place.
func (w Workspace) Rewrites(ctx context.Context) (int64, error) {
	n, err := one[int64](ctx, w.db, `SELECT rewrites FROM allot_logs WHERE workspace_id = $1`)
	return n, orElse(err, ErrGone)
}

// RunningErasures reads those that are yet to finish in Postgres.
func (w Workspace) RunningErasures(ctx context.Context) ([]Job, error) {
	return all[Job](ctx, w.db, selectJobs+` AND `+erasingSQL)
}

const erasingSQL = `state = 'running' AND erasure = 0 AND kind IN ('erase_ticket', 'erase_assignee')`

// readEntity returns nil for one that doesn't exist. It leaves large attributes as references.
func readEntity[E desk.Entity](ctx context.Context, db session, kind desk.Kind, id desk.ID) (entity E, err error) {
	docs, err := all[string](ctx, db, `SELECT doc FROM `+rowsByKeySQL(tableOf(kind), "id", "$2::text[]")+` r`, texts([]desk.ID{id}))
	if err != nil || len(docs) == 0 {
		return entity, err
	}
	row := decodeRow(desk.Ref{Kind: kind, ID: id}, []byte(docs[0]))
	entity, _ = row.Entity.(E)
	return entity, row.Unreadable
}
