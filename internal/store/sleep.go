package store

import (
	"context"
	"time"
)

// A workspace with nothing to do is asleep: no node holds its lease or polls it.
//
// Postgres refuses a commit to it until it has been woken, and waking and falling asleep both
// change allot_logs and allot_leases in one transaction, under the log's lock. So whatever
// crashes, a workspace that has work is one that the nodes find in allot_leases.

// maxWoken bounds the news that waits for the node. The rest is found at its next check-in.
const maxWoken = 1024

// Woken yields the workspaces that this node has just woken or signalled.
func (s *Store) Woken() <-chan WorkspaceID { return s.woken }

// Wake has a node attend the workspace, and its background work take a fresh look.
func (w Workspace) Wake(ctx context.Context) error {
	return w.change(ctx, Entry{}, func(session) error { return nil })
}

// change makes a change that background work must hear of. The entry, unless it is zero, goes in the audit trail with it.
func (w Workspace) change(ctx context.Context, entry Entry, work func(tx session) error) error {
	err := w.db.transact(ctx, func(tx session) error {
		if n, err := tx.exec(ctx, `UPDATE allot_logs SET asleep = false, signal = signal + 1 WHERE workspace_id = $1`); err != nil || n == 0 {
			return errorOr(err, ErrGone)
		}
		if err := tx.do(ctx, `UPDATE allot_leases SET wake_at = 'epoch' WHERE workspace_id = $1 AND wake_at > 'epoch'`); err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return err
		}
		return entry.record(ctx, tx)
	})
	if err == nil {
		select {
		case w.store.woken <- w.ID:
		default:
		}
	}
	return err
}

func errorOr(err, otherwise error) error {
	if err != nil {
		return err
	}
	return otherwise
}

// Sleep gives up the workspace until a time, and reports whether it could. It can't if the log
// or the signal has moved from what the caller has dealt with, or the reports, a subscription, a run or a job are still at work.
func (w Workspace) Sleep(ctx context.Context, head, signal int64, until time.Time) (asleep bool, err error) {
	err = w.db.transact(ctx, func(tx session) error {
		// Locked first, so that the next statement sees every commit that came before.
		if err := w.store.lockLog(ctx, tx); err != nil {
			return err
		}
		if n, err := tx.exec(ctx, `SELECT FROM allot_jobs WHERE workspace_id = $1 AND state = 'running' LIMIT 1`); err != nil || n > 0 {
			return err
		}
		n, err := tx.exec(ctx, `
			UPDATE allot_logs SET asleep = true
			WHERE workspace_id = $1 AND `+headSQL+` = $2 AND signal = $3 AND paused_until IS NULL
			  AND NOT EXISTS (SELECT FROM allot_subscriptions WHERE workspace_id = $1 AND NOT paused AND position < $2)
			  AND NOT EXISTS (SELECT FROM allot_reports WHERE workspace_id = $1 AND NOT allot_logs.paused AND (position < $2 OR clearing))
			  AND NOT EXISTS (SELECT FROM allot_runs WHERE workspace_id = $1 AND name <> 'verify' AND NOT allot_logs.paused
			                  AND (requested OR name = 'rebuild' AND state IN ('running', 'failed')))`, head, signal)
		if asleep = n == 1; !asleep {
			return err
		}
		return tx.do(ctx, `UPDATE allot_leases SET wake_at = $2, holder = NULL WHERE workspace_id = $1`, until)
	})
	return asleep && err == nil, err
}
