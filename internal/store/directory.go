package store

import (
	"context"
	"time"

	"allot/internal/desk"
)

// DefaultSlug is the API's id for the workspace Default.
const DefaultSlug = "default"

// Listing is a workspace as the directory has it.
type Listing struct {
	ID WorkspaceID
	// Slug is its id in the API.
	Slug              string
	Name              *string
	CommandsPerSecond *int64
	CreatedAt         time.Time
}

const listingColumns = `id, slug, name, commands_per_second, created_at AT TIME ZONE 'UTC' AS created_at`

// holdWorkspace keeps a workspace from being deleted until the transaction ends, so that nothing is added behind the deletion.
func holdWorkspace(ctx context.Context, tx session) error {
	if n, err := tx.exec(ctx, `SELECT FROM allot_workspaces WHERE id = $1 AND NOT deleting FOR SHARE`); err != nil || n == 0 {
		return errorOr(err, ErrGone)
	}
	return nil
}

// Listings reads the workspaces after a slug, in order.
func (s *Store) Listings(ctx context.Context, after string, limit int) ([]Listing, error) {
	return all[Listing](ctx, s.requests, selectListings+` AND slug > $1 ORDER BY slug LIMIT $2`, after, limit)
}

// Listing reads one workspace.
func (s *Store) Listing(ctx context.Context, slug string) (Listing, error) {
	listing, err := one[Listing](ctx, s.requests, selectListings+` AND slug = $1`, slug)
	return listing, orElse(err, desk.NotFound("workspace", slug))
}

func recordOfWorkspace(ctx context.Context, tx session, actor string, action Action, slug string) error {
	return Entry{Actor: actor, Action: action, Target: slug, OfDeployment: true}.record(ctx, tx.of(Default))
}

// AddWorkspace makes an empty workspace, which is asleep, unless there are limit already.
func (s *Store) AddWorkspace(ctx context.Context, actor string, wanted Listing, limit int) (added Listing, err error) {
	err = s.requests.transact(ctx, func(tx session) (err error) {
		if err := tx.do(ctx, lockDirectorySQL); err != nil {
			return err
		}
		if err := checkRoom(ctx, tx, wanted.Slug, limit); err != nil {
			return err
		}
		if added, err = one[Listing](ctx, tx, `INSERT INTO allot_workspaces (slug, name, commands_per_second) VALUES ($1, $2, $3) RETURNING `+listingColumns,
			wanted.Slug, wanted.Name, wanted.CommandsPerSecond); err != nil {
			return err
		}
		own := tx.of(added.ID)
		for _, statement := range []string{
			`INSERT INTO allot_logs (workspace_id, asleep) VALUES ($1, true)`,
			`INSERT INTO allot_reports (workspace_id) VALUES ($1)`,
			`INSERT INTO allot_leases (workspace_id, wake_at) VALUES ($1, 'infinity')`,
			`INSERT INTO allot_commits (workspace_id, number, batch, base, committed_at, stats)
			 VALUES ($1, 0, gen_random_uuid(), 0, now(), '{"tickets": {}, "events": {}}')`,
		} {
			if err := own.do(ctx, statement); err != nil {
				return err
			}
		}
		for _, name := range runNames {
			if err := own.do(ctx, `INSERT INTO allot_runs (workspace_id, name) VALUES ($1, $2)`, name); err != nil {
				return err
			}
		}
		return recordOfWorkspace(ctx, tx, actor, ActionWorkspaceCreated, added.Slug)
	})
	return added, err
}

func checkRoom(ctx context.Context, tx session, slug string, limit int) error {
	state, err := one[struct {
		Workspaces, PendingIndexes int
		Deleting                   *bool
	}](ctx, tx, `SELECT (SELECT count(*) FROM allot_workspaces) AS workspaces, (SELECT count(*) FROM allot_pending_indexes) AS pending_indexes,
		(SELECT deleting FROM allot_workspaces WHERE slug = $1) AS deleting`, slug)
	switch {
	case err != nil:
		return err
	case state.Deleting != nil && *state.Deleting:
		return desk.Refuse(desk.CodeAlreadyExists, "workspace %q is still being deleted; its id is free once that job is done", slug)
	case state.Deleting != nil:
		return desk.Refuse(desk.CodeAlreadyExists, "workspace %q already exists: choose another id", slug)
	case state.PendingIndexes > 0:
		return desk.Refuse(desk.CodeUnavailable, "the upgrade has %d indexes left to build, and a second workspace needs them; try again shortly", state.PendingIndexes)
	case state.Workspaces >= limit:
		return desk.Refuse(desk.CodeInvalidState, "there are already %d workspaces, which is the limit", limit)
	}
	return nil
}

// ChangeWorkspace replaces the fields that are given.
func (s *Store) ChangeWorkspace(ctx context.Context, actor, slug string, name desk.Patch[*string], rate desk.Patch[*int64]) (changed Listing, err error) {
	err = s.requests.transact(ctx, func(tx session) (err error) {
		if changed, err = one[Listing](ctx, tx, `
			UPDATE allot_workspaces SET name = CASE WHEN $2 THEN $3 ELSE name END, commands_per_second = CASE WHEN $4 THEN $5 ELSE commands_per_second END
			WHERE slug = $1 AND NOT deleting RETURNING `+listingColumns, slug, name.Given, name.Value, rate.Given, rate.Value); err != nil {
			return orElse(err, desk.NotFound("workspace", slug))
		}
		return recordOfWorkspace(ctx, tx, actor, ActionWorkspaceUpdated, slug)
	})
	return changed, err
}
