package store

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/lib/pq"

	"allot/internal/desk"
)

// JobKind says what a job does.
type JobKind string

const (
	// JobDeleteWorkspace has the workspace's slug as its target.
	JobDeleteWorkspace JobKind = "delete_workspace"
	JobEraseTicket     JobKind = "erase_ticket"
	// JobEraseAssignee has the id that replaces theirs as its target.
	JobEraseAssignee JobKind = "erase_assignee"
	// JobPrune has the sequence that was asked for as its target, or KeepDaysTarget.
	JobPrune JobKind = "prune"
)

// JobState is how far a job has come.
type JobState string

const (
	JobRunning JobState = "running"
	JobDone    JobState = "done"
	JobFailed  JobState = "failed"
)

// Job is long work that outlives any node: whichever has its workspace's lease goes on with it.
type Job struct {
	ID          uuid.UUID
	Kind        JobKind
	Target      string
	State       JobState
	Done, Total int64
	// Error is why the last try failed, even if there will be another.
	Error     *string
	CreatedAt time.Time
	// Actor is that of the events that it writes.
	Actor string
	// FormerID is an assignee's own id, until their erasure is done.
	FormerID desk.ID
	// Through is the last event that the job concerns, if it has such a bound.
	Through int64
	// Erasure is its number among the workspace's erasures, once it is over in Postgres.
	Erasure int64
	// HeldBackBy names the consumers that a prune stopped short of. bun's own arrays would misread an id such as "[a]b".
	HeldBackBy pq.StringArray
}

// NewJob returns a job that is yet to be stored.
func NewJob(kind JobKind, target string) Job {
	return Job{ID: uuid.Must(uuid.NewV7()), Kind: kind, Target: target}
}

const (
	jobColumns = `id, kind, target, state, done, total, error, created_at AT TIME ZONE 'UTC' AS created_at, actor, former_id, through, erasure, held_back_by`
	selectJobs = `SELECT ` + jobColumns + ` FROM allot_jobs WHERE workspace_id = $1`
)

// AddJob stores a job, and has the workspace's node take it up.
func (w Workspace) AddJob(ctx context.Context, job Job, entry Entry) (added Job, err error) {
	err = w.change(ctx, entry, func(tx session) (err error) {
		added, err = addJob(ctx, tx, job)
		return err
	})
	return added, err
}

func addJob(ctx context.Context, tx session, job Job) (Job, error) {
	return one[Job](ctx, tx, `INSERT INTO allot_jobs (workspace_id, id, of_deployment, kind, target, former_id, through, actor, total)
		VALUES ($1, $2, $3, $4, $5, nullif($6, ''), $7, $8, $9) RETURNING `+jobColumns,
		job.ID, job.Kind == JobDeleteWorkspace, job.Kind, job.Target, job.FormerID, job.Through, job.Actor, job.Total)
}

// FinishJob marks a job done.
func (w Workspace) FinishJob(ctx context.Context, job Job, progress *Progress) error {
	return w.db.do(ctx, `UPDATE allot_jobs SET state = 'done', error = NULL, former_id = NULL, done = $3, total = $3
		WHERE workspace_id = $1 AND id = $2 AND state = 'running'`, job.ID, progress.done)
}

// FailJob ends a job that no other try could finish.
func (w Workspace) FailJob(ctx context.Context, job Job, why error) error {
	return w.db.do(ctx, `UPDATE allot_jobs SET state = 'failed', error = $3 WHERE workspace_id = $1 AND id = $2 AND state = 'running'`, job.ID, storable(why.Error()))
}

// Jobs reads the jobs before one, newest first. A zero id starts at the newest.
func (w Workspace) Jobs(ctx context.Context, withDeployment bool, before uuid.UUID, limit int) ([]Job, error) {
	if before == uuid.Nil {
		before = uuid.Max
	}
	return all[Job](ctx, w.db, selectJobs+` AND (NOT of_deployment OR $2) AND id < $3 ORDER BY id DESC LIMIT $4`, withDeployment, before, limit)
}

// Job reads one.
func (w Workspace) Job(ctx context.Context, withDeployment bool, id desk.ID) (Job, error) {
	parsed, _ := uuid.Parse(string(id)) // No job has the zero id.
	job, err := one[Job](ctx, w.db, selectJobs+` AND (NOT of_deployment OR $2) AND id = $3`, withDeployment, parsed)
	return job, orElse(err, desk.NotFound("job", id))
}

// RunningJobs reads the oldest of those that are yet to finish: the deployment's, or the workspace's own.
func (w Workspace) RunningJobs(ctx context.Context, ofDeployment bool, limit int) ([]Job, error) {
	return all[Job](ctx, w.db, selectJobs+` AND state = 'running' AND of_deployment = $2 ORDER BY allot_jobs.created_at LIMIT $3`, ofDeployment, limit)
}

// WorkOn makes one try at a job, and records its progress. The work itself marks it done, in its last transaction.
func (w Workspace) WorkOn(ctx context.Context, job Job, work func(*Progress) error) error {
	err := work(&Progress{Total: job.Total, done: job.Done, publish: func(ctx context.Context, done, total int64) error {
		return w.db.do(ctx, `UPDATE allot_jobs SET done = $3, total = $4, error = NULL WHERE workspace_id = $1 AND id = $2 AND state = 'running'`, job.ID, done, total)
	}})
	if err != nil && ctx.Err() == nil {
		err = errors.Join(err, w.db.do(ctx, `UPDATE allot_jobs SET error = $3 WHERE workspace_id = $1 AND id = $2 AND state = 'running'`, job.ID, storable(err.Error())))
	}
	return err
}
