package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/google/uuid"
	"github.com/lib/pq"
)

// Gap is how long all nodes must be silent for that to count as an outage.
const Gap = 1500 * time.Millisecond

// Roster is what a node learns when it checks in.
type Roster struct {
	// Nodes counts those that are alive, and Awake the workspaces that need one.
	Nodes, Awake int
	// Held are the workspaces whose lease this node has, and Free those that nobody has.
	Held, Free []WorkspaceID
	// ServingSince is the end of the last time that no node checked in for a Gap.
	ServingSince time.Time
}

// CheckIn keeps a node's leases for another term, by Postgres's clock. A workspace
// counts as awake from some time ahead of its wake, so that its holder is ready by then.
func (s *Store) CheckIn(ctx context.Context, node uuid.UUID, term, ahead time.Duration) (r Roster, err error) {
	var held, free pq.Int32Array
	err = s.control.each(ctx, func(rows *sql.Rows) error { return rows.Scan(&r.Nodes, &r.Awake, &held, &free, &r.ServingSince) }, `
		WITH renewed AS (
			INSERT INTO allot_nodes
			SELECT $1, now() + $2 * interval '1 second', coalesce(min(serving_since), now())
			FROM allot_nodes WHERE expires_at > now() + ($2::float8 - $4) * interval '1 second'
			ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at, serving_since = excluded.serving_since
			RETURNING serving_since),
		others AS (SELECT id FROM allot_nodes WHERE expires_at >= now() AND id <> $1)
		SELECT 1 + (SELECT count(*) FROM others), count(*),
			array_agg(workspace_id ORDER BY workspace_id) FILTER (WHERE holder = $1),
			array_agg(workspace_id ORDER BY workspace_id) FILTER (WHERE holder IS NULL OR holder <> $1 AND holder NOT IN (TABLE others)),
			(TABLE renewed)
		FROM allot_leases WHERE wake_at <= now() + $3 * interval '1 second'`, node, term.Seconds(), ahead.Seconds(), Gap.Seconds())
	r.Held, r.Free = convert[WorkspaceID](held), convert[WorkspaceID](free)
	return r, err
}

// TakeLeases gives the node those of the leases that are still free, and returns them.
func (s *Store) TakeLeases(ctx context.Context, node uuid.UUID, workspaces []WorkspaceID) ([]WorkspaceID, error) {
	return all[WorkspaceID](ctx, s.control, `
		UPDATE allot_leases SET holder = $1 WHERE workspace_id IN (
			SELECT workspace_id FROM allot_leases l
			WHERE workspace_id = ANY ($2) AND NOT EXISTS (SELECT FROM allot_nodes WHERE id = l.holder AND id <> $1 AND expires_at >= now())
			FOR UPDATE SKIP LOCKED)
		RETURNING workspace_id`, node, pq.Int32Array(convert[int32](workspaces)))
}

// DropLeases lets other nodes take some workspaces over at once.
func (s *Store) DropLeases(ctx context.Context, node uuid.UUID, workspaces []WorkspaceID) error {
	return s.control.do(ctx, `UPDATE allot_leases SET holder = NULL WHERE holder = $1 AND workspace_id = ANY ($2)`,
		node, pq.Int32Array(convert[int32](workspaces)))
}

// CheckOut ends all of a node's leases. It also forgets nodes that died long ago.
func (s *Store) CheckOut(ctx context.Context, node uuid.UUID) error {
	return s.control.do(ctx, `DELETE FROM allot_nodes WHERE id = $1 OR expires_at < now() - interval '1 hour'`, node)
}

// Attendance counts the deployment's workspaces. Unattended ones are awake, and no node has their lease.
type Attendance struct{ Workspaces, Awake, Unattended int64 }

// Attendance reads those counts.
func (s *Store) Attendance(ctx context.Context) (Attendance, error) {
	return one[Attendance](ctx, s.requests, `
		SELECT count(*) AS workspaces, count(*) FILTER (WHERE wake_at <= now()) AS awake,
			count(*) FILTER (WHERE wake_at <= now() AND NOT EXISTS (SELECT FROM allot_nodes WHERE id = holder AND expires_at >= now())) AS unattended
		FROM allot_leases`)
}

func convert[To, From ~int32](from []From) []To {
	to := make([]To, len(from))
	for i, n := range from {
		to[i] = To(n)
	}
	return to
}
