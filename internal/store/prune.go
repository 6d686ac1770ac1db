package store

import (
	"context"
	"errors"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"

	"allot/internal/desk"
)

// ErrNotNow means that a slice was not pruned, and may be on another try.
var ErrNotNow = errors.New("something else is at work on the log")

// pruningSQL has a slice give way: it takes the log's lock last, so whoever has that may be waiting for one of its rows.
const pruningSQL = forgettingSQL + `; SET LOCAL citus.propagate_set_commands = 'local'; SET LOCAL lock_timeout = '250ms'`

// logState is what must not change between reading a slice and pruning it.
type logState struct{ Floor, Drops, Rewrites, Erasures int64 }

// Prune drops one slice of the log, at most through a sequence, and returns the new floor.
//
// The slice is read, and all but its tickets deleted, before the log's lock is taken. Under
// the lock it checks that nothing it rests on has changed, so two nodes may try at once.
func (w Workspace) Prune(ctx context.Context, through int64) (floor int64, err error) {
	w = w.Bulk()
	before, err := w.quietState(ctx, "")
	if err != nil || before.Floor >= through {
		return before.Floor, err
	}
	s, err := w.readSlice(ctx, before, through)
	if err != nil {
		return 0, err
	}
	err = w.db.runIn(ctx, nil, pruningSQL, func(tx session) error {
		if w.store.citus.Load() {
			if err := tx.do(ctx, pinSQL); err != nil {
				return err
			}
		}
		if err := s.write(ctx, tx); err != nil {
			return err
		}
		if err := w.store.lockLog(ctx, tx); err != nil {
			return err
		}
		return s.seal(ctx, w.using(tx))
	})
	if pq.As(err, pqerror.LockNotAvailable, pqerror.TRDeadlockDetected) != nil {
		err = ErrNotNow
	}
	return s.through, err
}

// quietState fails with ErrNotNow while an erasure is changing the log, or a run is reading it. A run that has
// gone quiet, or is paused, isn't waited for: it starts over if it is overtaken.
func (w Workspace) quietState(ctx context.Context, lock string) (logState, error) {
	if n, err := w.db.exec(ctx, `SELECT FROM allot_jobs WHERE workspace_id = $1 AND state = 'running' AND kind IN ($2, $3) LIMIT 1`,
		JobEraseTicket, JobEraseAssignee); err != nil || n > 0 {
		return logState{}, errorOr(err, ErrNotNow)
	}
	log, err := one[struct {
		logState
		Paused bool
	}](ctx, w.db, `SELECT floor, drops, rewrites, erasures, paused FROM allot_logs WHERE workspace_id = $1`)
	if err != nil {
		return logState{}, orElse(err, ErrGone)
	}
	running, err := all[RunName](ctx, w.db, `
		SELECT CASE WHEN state = 'running' AND updated_at > now() - interval '10 seconds' THEN name ELSE '' END FROM allot_runs WHERE workspace_id = $1 `+lock)
	for _, name := range running {
		if name != "" && (name != RunRebuild || !log.Paused) {
			return logState{}, ErrNotNow
		}
	}
	return log.logState, err
}

// write does all that needs no lock on the log.
func (s *slice) write(ctx context.Context, tx session) error {
	var (
		ids, queues = s.droppedColumns()
		kinds       []desk.Kind
		kept, above []desk.ID
		sequences   pq.Int64Array
		docs        []string
	)
	for ref, c := range s.checkpoints {
		kinds, kept, above = append(kinds, ref.Kind), append(kept, ref.ID), append(above, c.reviewOf)
		sequences, docs = append(sequences, c.sequence), append(docs, c.doc)
	}
	return tx.doAll(ctx,
		statement{true, `DELETE FROM allot_events WHERE workspace_id = $1 AND sequence >= $2 AND sequence < $3`, []any{s.before.Floor, s.through}},
		statement{true, `UPDATE allot_events SET type = '', ticket_id = NULL, assignee_id = NULL, previous_assignee_id = NULL, queue_id = NULL, body = '{}'
			WHERE workspace_id = $1 AND sequence = $2`, []any{s.through}},
		// Citus 14 takes a bare subscript here for an assignment to an element, and crashes.
		statement{len(s.outcomes) > 0, `UPDATE allot_outcomes SET body = '' || ($4::text[])[sequence - $2::bigint]
			WHERE workspace_id = $1 AND sequence > $2 AND sequence <= $3 AND body IS NULL`, []any{s.before.Floor, s.through, texts(s.outcomes)}},
		statement{
			len(docs) > 0, `
			INSERT INTO allot_checkpoints (workspace_id, kind, id, sequence, doc, review_of)
			SELECT $1, kind, id, sequence, doc, nullif(review_of, '')
			FROM unnest($2::text[], $3::text[], $4::bigint[], $5::text[], $6::text[]) c (kind, id, sequence, doc, review_of)
			ON CONFLICT (workspace_id, kind, id) DO UPDATE SET sequence = excluded.sequence, doc = excluded.doc`,
			[]any{texts(kinds), texts(kept), sequences, texts(docs), texts(above)},
		},
		statement{len(ids) > 0, `DELETE FROM allot_checkpoints WHERE workspace_id = $1 AND kind = 'ticket' AND id = ANY ($2)`, []any{texts(ids)}},
		statement{len(ids) > 0, settleSQL, []any{texts(ids)}},
		// A conflict is with another node's slice, which seal finds. Citus would report it with no code of its own.
		statement{
			len(ids) > 0, `INSERT INTO allot_drops (workspace_id, number, ticket_id, queue_id)
			SELECT $1, $2::bigint + n, ticket_id, queue_id FROM unnest($3::text[], $4::text[]) WITH ORDINALITY d (ticket_id, queue_id, n) ON CONFLICT DO NOTHING`,
			[]any{s.before.Drops, texts(ids), texts(queues)},
		},
	)
}

// seal does the rest, under the log's lock.
func (s *slice) seal(ctx context.Context, w Workspace) error {
	// A run that starts now waits for its row, and then sees this slice as pruned.
	if now, err := w.quietState(ctx, "FOR SHARE"); err != nil || now != s.before {
		return errorOr(err, ErrNotNow)
	}
	if behind, err := w.ConsumersBefore(ctx, s.through); err != nil || len(behind) > 0 {
		return errorOr(err, ErrNotNow)
	}
	ids, _ := s.droppedColumns()
	var commit int64
	if len(ids) > 0 {
		n, err := w.db.exec(ctx, `DELETE FROM allot_tickets WHERE workspace_id = $1 AND id = ANY ($2) AND sequence <= $3`, texts(ids), s.through)
		if err != nil || n != int64(len(ids)) {
			return errorOr(err, ErrNotNow) // One has been touched since it was read.
		}
		if commit, err = addCommit(ctx, w.db, len(ids)); err != nil {
			return err
		}
	}
	unused, err := w.unreferred(ctx, s.retired, s.head)
	if err != nil {
		return err
	}
	tickets, digests := attributeColumns(unused)
	return w.db.doAll(ctx,
		statement{
			len(unused) > 0, `UPDATE allot_attributes SET retired_at = statement_timestamp() FROM unnest($2::text[], $3::uuid[]) u (id, retired)
			WHERE workspace_id = $1 AND ticket_id = ANY ($2) AND ticket_id = u.id AND digest = u.retired`,
			[]any{tickets, digests},
		},
		statement{true, `UPDATE allot_logs SET floor = $2, floor_events = $3::text::jsonb, drops = drops + $4, drop_commit = greatest(drop_commit, $5), rewrites = rewrites + 1
			WHERE workspace_id = $1`, []any{s.through, string(desk.MustMarshal(s.counts)), len(ids), commit}},
	)
}

// statement is one that is run only if it is needed.
type statement struct {
	needed bool
	sql    string
	args   []any
}

func (s session) doAll(ctx context.Context, statements ...statement) error {
	for _, one := range statements {
		if !one.needed {
			continue
		}
		if err := s.do(ctx, one.sql, one.args...); err != nil {
			return err
		}
	}
	return nil
}
