package store

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/lib/pq"

	"allot/internal/desk"
)

// ownTables are those that a workspace may have many rows in, each with the columns that one of its indexes has next.
var ownTables = []ownTable{
	{"allot_keys", "id"},
	{"allot_subscriptions", "id"},
	{"allot_dead_letters", "id"},
	{"allot_runs", "name"},
	{"allot_outcomes", "key"},
	{"allot_events", "sequence"},
	{"allot_checkpoints", "kind, id"},
	{"allot_drops", "number"},
	{"allot_reports", "workspace_id"},
	reportDays,
	reportTickets,
	{"allot_attributes", "ticket_id"},
	{"allot_tickets", "id"},
	{"allot_assignees", "id"},
	{"allot_queues", "id"},
	{"allot_schedules", "id"},
	{"allot_settings", "id"},
	{"allot_heartbeats", "id"},
	{"allot_commits", "number"},
	{"allot_jobs", "id"},
	{"allot_audit", "at"},
}

var (
	reportDays    = ownTable{"allot_report_days", "of_assignee, day, queue_id, assignee_id"}
	reportTickets = ownTable{"allot_report_tickets", "id"}
)

type ownTable struct{ name, order string }

const (
	removalPage = 5000
	// inOrderSQL keeps statistics that know little of a workspace from having each page sort all of its rows, on a Citus worker too.
	inOrderSQL = `SET LOCAL citus.propagate_set_commands = 'local'; SET LOCAL enable_sort = off; SET LOCAL enable_seqscan = off; SET LOCAL jit = off`
)

// deletePage starts after a place in the table's order, or with nil at the first row. It returns where it ended, or nil if no row is left.
// Always starting at the first would pass every deleted row again, for as long as some snapshot keeps those in the index.
func (t ownTable) deletePage(ctx context.Context, tx session, after []string) (deleted int64, end []string, err error) {
	if err := tx.unscoped().do(ctx, inOrderSQL); err != nil {
		return 0, nil, err
	}
	rows, args := `FROM `+t.name+` WHERE workspace_id = $1`, []any(nil)
	bound := func(operator string, place []string) {
		var values []string
		for _, value := range place {
			args = append(args, value)
			values = append(values, "$"+strconv.Itoa(len(args)+1))
		}
		if place != nil {
			rows += ` AND (` + t.order + `) ` + operator + ` (` + strings.Join(values, ", ") + `)`
		}
	}
	bound(">", after)
	last, err := one[struct{ Place pq.StringArray }](ctx, tx, `SELECT ARRAY[`+t.order+`]::text[] AS place `+rows+` ORDER BY `+t.order+` OFFSET `+strconv.Itoa(removalPage-1)+` LIMIT 1`, args...)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return 0, nil, err
	}
	bound("<=", last.Place)
	deleted, err = tx.exec(ctx, `DELETE `+rows, args...)
	return deleted, last.Place, err
}

// BeginRemoval closes a workspace at once, and returns the job that removes its data. Asked again, it returns the same job.
func (s *Store) BeginRemoval(ctx context.Context, actor, slug string) (job Job, err error) {
	home := s.Workspace(Default).ForRequests()
	err = home.db.transact(ctx, func(deployment session) (err error) {
		tx := deployment.unscoped()
		if err := tx.do(ctx, lockDirectorySQL); err != nil {
			return err
		}
		const running = selectJobs + ` AND state = 'running' AND kind = $2 AND target = $3`
		if job, err = one[Job](ctx, deployment, running, JobDeleteWorkspace, slug); !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		id, err := one[WorkspaceID](ctx, tx, `UPDATE allot_workspaces SET deleting = true WHERE slug = $1 RETURNING id`, slug)
		if err != nil {
			return orElse(err, desk.NotFound("workspace", slug))
		}
		// Without its log's row nothing can commit, and without its lease no node attends it. Its keys admit nobody while it is deleting.
		for _, table := range []string{"allot_logs", "allot_leases"} {
			if err := tx.of(id).do(ctx, `DELETE FROM `+table+` WHERE workspace_id = $1`); err != nil {
				return err
			}
		}
		if job, err = addJob(ctx, deployment, NewJob(JobDeleteWorkspace, slug)); err != nil {
			return err
		}
		return recordOfWorkspace(ctx, tx, actor, ActionWorkspaceDeleted, slug)
	})
	if err == nil {
		// Only now, or the default workspace's log would be locked while this waited for the other's.
		_ = home.Wake(ctx) // Without the signal, the job is found by a poll.
	}
	return job, err
}

// Removal is a workspace that is being deleted.
type Removal struct {
	Workspace WorkspaceID
	// Age is the time since its job began.
	Age time.Duration

	job Job
	db  session
}

// Removal finds the workspace of a job that is still running.
func (s *Store) Removal(ctx context.Context, job Job) (Removal, error) {
	found, err := one[struct {
		ID      WorkspaceID
		Seconds float64
	}](ctx, s.bulk, `
		SELECT w.id, extract(epoch FROM now() - j.created_at) AS seconds FROM allot_workspaces w, allot_jobs j
		WHERE j.workspace_id = 0 AND j.id = $1 AND j.state = 'running' AND w.slug = j.target AND w.deleting`, job.ID)
	return Removal{found.ID, time.Duration(found.Seconds * float64(time.Second)), job, s.bulk.of(found.ID)}, err
}

// DeleteRows deletes all of the workspace's rows, a page at a time.
func (r Removal) DeleteRows(ctx context.Context, progress *Progress) error {
	progress.Total = progress.done
	for _, table := range ownTables {
		n, err := one[int64](ctx, r.db, `SELECT count(*) FROM `+table.name+` WHERE workspace_id = $1`)
		if err != nil {
			return err
		}
		progress.Total += n
	}
	for _, table := range ownTables {
		var end []string
		for first := true; first || end != nil; first = false {
			var deleted int64
			err := r.db.runIn(ctx, nil, forgettingSQL, func(tx session) (err error) {
				deleted, end, err = table.deletePage(ctx, tx, end)
				return err
			})
			if err = errors.Join(err, progress.Add(ctx, int(deleted))); err != nil {
				return err
			}
		}
	}
	return nil
}

// Finish frees the workspace's slug and ends the job, unless a row is left, as when two nodes were deleting the same page.
func (r Removal) Finish(ctx context.Context, progress *Progress) error {
	for _, table := range ownTables {
		if n, err := r.db.exec(ctx, `SELECT FROM `+table.name+` WHERE workspace_id = $1 ORDER BY `+table.order+` LIMIT 1`); err != nil || n > 0 {
			return errorOr(err, errors.New("some rows are left in "+table.name))
		}
	}
	return r.db.transact(ctx, func(tx session) error {
		if err := tx.do(ctx, `DELETE FROM allot_workspaces WHERE id = $1 AND deleting`); err != nil {
			return err
		}
		return tx.of(Default).do(ctx, `UPDATE allot_jobs SET state = 'done', error = NULL, done = $3, total = $3 WHERE workspace_id = $1 AND id = $2`,
			r.job.ID, progress.done)
	})
}
