package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/google/uuid"

	"allot/internal/desk"
)

// Control is what the replicator must know before each pass.
type Control struct {
	LogStatus
	Paused bool
	// RebuildWanted is true from a request until a rebuild has finished.
	RebuildWanted   bool
	ReconcileWanted bool
}

// Control checks a position against the log, and reads what operators have asked for.
func (s *Store) Control(ctx context.Context, at desk.Position) (c Control, err error) {
	err = each(ctx, s.db.DB, callTimeout, func(rows *sql.Rows) error {
		var id uuid.NullUUID
		err := rows.Scan(&c.Head.Sequence, &c.Head.EventID, &id, &c.Paused, &c.RebuildWanted, &c.ReconcileWanted)
		c.Holds = id.Valid && id.UUID == at.EventID
		return err
	}, `SELECT * FROM allot_control($1)`, at.Sequence)
	return c, err
}

// SetPaused pauses or resumes the replicator, for all nodes.
func (s *Store) SetPaused(ctx context.Context, paused bool) error {
	_, err := s.exec(ctx, `UPDATE deployment SET paused = ?`, paused)
	return err
}

// TakeLease takes or renews a lease, by Postgres's clock, and reports whether holder has it.
func (s *Store) TakeLease(ctx context.Context, name string, holder uuid.UUID, term time.Duration) (bool, error) {
	n, err := s.exec(ctx, `
		INSERT INTO leases AS l VALUES (?0, ?1, now() + ?2 * interval '1 millisecond')
		ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
		WHERE l.holder = excluded.holder OR l.expires_at < now()`, name, holder, term.Milliseconds())
	return n == 1, err
}

// DropLease lets another node take over at once.
func (s *Store) DropLease(ctx context.Context, name string, holder uuid.UUID) error {
	_, err := s.exec(ctx, `DELETE FROM leases WHERE name = ? AND holder = ?`, name, holder)
	return err
}

// Now reads Postgres's clock.
func (s *Store) Now(ctx context.Context) (now time.Time, err error) {
	err = each(ctx, s.db, callTimeout, func(rows *sql.Rows) error { return rows.Scan(&now) }, `SELECT clock_timestamp()`)
	return now, err
}

const (
	// OutcomeRetention is how long an idempotency key is kept, at the least.
	OutcomeRetention = 25 * time.Hour
	// commitRetention far outlasts resolveTimeout, so a batch that is sent again is still known.
	commitRetention = 10 * time.Minute
	prunePage       = 5000
)

// Prune deletes some expired outcomes and old commits, and reports whether more remain.
func (s *Store) Prune(ctx context.Context) (more bool, err error) {
	outcomes, err := s.exec(ctx, `
		DELETE FROM outcomes WHERE ctid = ANY (ARRAY(
			SELECT ctid FROM outcomes WHERE stored_at < now() - ? * interval '1 second' ORDER BY stored_at LIMIT ?))`,
		OutcomeRetention.Seconds(), prunePage)
	if err != nil {
		return false, err
	}
	// A row goes only once its successor is old: until then a batch may name it as its basis.
	commits, err := s.exec(ctx, `
		DELETE FROM commits WHERE number < (
			SELECT max(number) FROM (SELECT number, committed_at FROM commits ORDER BY number LIMIT ?1 + 1) oldest
			WHERE committed_at < now() - ?0 * interval '1 second')`,
		commitRetention.Seconds(), prunePage)
	return outcomes == prunePage || commits == prunePage, err
}
