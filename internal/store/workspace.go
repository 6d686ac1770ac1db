package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/google/uuid"

	"allot/internal/desk"
)

// WorkspaceID is the number that a workspace's rows carry. None is ever used twice.
type WorkspaceID int32

// Default is the workspace that always exists.
const Default WorkspaceID = 0

// ErrGone means that the workspace has been deleted.
var ErrGone = &desk.Error{Code: desk.CodeNotFound, Resource: "workspace", Detail: "the workspace has been deleted"}

// Workspace is one desk's part of the store. Every statement that it runs is given its id.
type Workspace struct {
	ID    WorkspaceID
	store *Store
	db    session
}

// Workspace returns the handle for a workspace's background work.
func (s *Store) Workspace(id WorkspaceID) Workspace { return Workspace{id, s, s.background.of(id)} }

// ForRequests returns the handle for work that a caller asks for, and so could ask for in floods.
func (w Workspace) ForRequests() Workspace { return w.using(w.store.requests) }

// Bulk returns the handle for work that walks whole tables.
func (w Workspace) Bulk() Workspace { return w.using(w.store.bulk) }

func (w Workspace) using(db session) Workspace {
	w.db = db.of(w.ID)
	return w
}

// headSQL is the sequence of a workspace's last event.
const headSQL = `coalesce((SELECT sequence FROM allot_events WHERE workspace_id = $1 ORDER BY sequence DESC LIMIT 1), 0)`

// eventIDSQL is the id of the event at a sequence, or null beyond the head and below the floor. The log's origin stands in for event 0.
func eventIDSQL(sequence string) string {
	return `coalesce((SELECT id FROM allot_events WHERE workspace_id = $1 AND sequence = ` + sequence + `),
		(SELECT origin FROM allot_logs WHERE workspace_id = $1 AND ` + sequence + ` = 0 AND floor = 0))`
}

// Status is a workspace's log as seen from a position in it, and what operators have asked for.
type Status struct {
	Head desk.Position
	// Holds is false if the position asked about is from another history, beyond the head or below the floor.
	Holds bool
	// Signal rises with anything but an event that background work must hear of.
	Signal         int64
	Paused, Asleep bool
	// RebuildWanted is true from a request until a rebuild has finished.
	RebuildWanted, ReconcileWanted bool
	// Forgotten is the number of the last erasure that is over in both stores.
	Forgotten int64
	// Floor is the last event that was pruned.
	Floor int64
	// Drops counts the tickets that were dropped. Those up to DropsTaken can no longer be listed.
	Drops, DropsTaken int64
}

// HoldsDrops reports whether a read model that has taken so many drops can go on from there.
func (s Status) HoldsDrops(taken int64) bool { return s.DropsTaken <= taken && taken <= s.Drops }

// Status checks a position against the log.
func (w Workspace) Status(ctx context.Context, at desk.Position) (s Status, err error) {
	found := false
	err = w.db.each(ctx, func(rows *sql.Rows) error {
		var id uuid.NullUUID
		err := rows.Scan(&s.Head.Sequence, &s.Head.EventID, &id, &s.Paused, &s.Asleep, &s.Signal, &s.RebuildWanted, &s.ReconcileWanted, &s.Forgotten,
			&s.Floor, &s.Drops, &s.DropsTaken)
		found, s.Holds = true, id.Valid && id.UUID == at.EventID
		return err
	}, `SELECT * FROM allot_status($1, $2)`, at.Sequence)
	if err == nil && !found {
		err = ErrGone
	}
	return s, err
}

// Pause stops the replicator, for all nodes. With a length it ends by itself, but it never shortens a pause that is in force.
func (w Workspace) Pause(ctx context.Context, actor string, length time.Duration) error {
	return w.change(ctx, Entry{Actor: actor, Action: ActionPaused}, func(tx session) error {
		return tx.do(ctx, `UPDATE allot_logs SET paused = true, paused_until = CASE WHEN $2::float8 > 0 AND (NOT paused OR paused_until IS NOT NULL)
			THEN greatest(paused_until, (SELECT clock_timestamp() + $2::float8 * interval '1 second')) END WHERE workspace_id = $1`, length.Seconds())
	})
}

// Resume ends any pause.
func (w Workspace) Resume(ctx context.Context, actor string) error {
	return w.resumeIf(ctx, actor, "true")
}

// ResumeIfDue ends a pause whose time is up.
func (w Workspace) ResumeIfDue(ctx context.Context) error {
	const due = `paused_until <= (SELECT clock_timestamp())`
	if n, err := w.db.exec(ctx, `SELECT FROM allot_logs WHERE workspace_id = $1 AND `+due); err != nil || n == 0 {
		return err
	}
	return w.resumeIf(ctx, ActorAllot, due)
}

func (w Workspace) resumeIf(ctx context.Context, actor, condition string) error {
	return w.change(ctx, Entry{Actor: actor, Action: ActionResumed}, func(tx session) error {
		return tx.do(ctx, `UPDATE allot_logs SET paused = false, paused_until = NULL WHERE workspace_id = $1 AND `+condition)
	})
}

// Now reads Postgres's clock.
func (w Workspace) Now(ctx context.Context) (time.Time, error) {
	now, err := one[time.Time](ctx, w.db, `SELECT clock_timestamp() FROM allot_logs WHERE workspace_id = $1`)
	return now, orElse(err, ErrGone)
}
