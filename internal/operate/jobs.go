package operate

import (
	"context"
	"time"

	"github.com/google/uuid"

	"allot/internal/auth"
	"allot/internal/desk"
	"allot/internal/store"
)

// Run is the latest run of some long work.
type Run struct {
	// A run whose node has gone quiet for a minute shows as failed.
	State      string     `json:"state" enums:"idle,requested,running,done,failed"`
	Done       int64      `json:"done"`
	Total      int64      `json:"total"`
	StartedAt  *time.Time `json:"started_at" format:"date-time" extensions:"x-nullable"`
	FinishedAt *time.Time `json:"finished_at" format:"date-time" extensions:"x-nullable"`
	// Why it failed. A verify that is done has one if it found violations.
	Error *string `json:"error" extensions:"x-nullable"`
}

// Runs holds the latest run of each kind.
type Runs struct {
	Rebuild   Run `json:"rebuild"`
	Reconcile Run `json:"reconcile"`
	Verify    Run `json:"verify"`
}

func (s *Service) runs(ctx context.Context) (Runs, error) {
	stored, err := s.db().Runs(ctx)
	shown := func(name store.RunName) Run {
		run := stored[name]
		return Run{run.State, run.Done, run.Total, run.StartedAt, run.FinishedAt, run.Error}
	}
	return Runs{shown(store.RunRebuild), shown(store.RunReconcile), shown(store.RunVerify)}, err
}

// Job is long work that survives any crash.
type Job struct {
	ID   desk.ID `json:"id"`
	Kind string  `json:"kind" enums:"delete_workspace,erase_ticket,erase_assignee,prune"`
	// The id of what it works on. For erase_assignee, the id that replaces theirs. For a prune, the sequence that was asked for, or "keep_days".
	Target string `json:"target" example:"acme"`
	State  string `json:"state" enums:"running,done,failed"`
	Done   int64  `json:"done"`
	Total  int64  `json:"total"`
	// Why the last try failed. While the job is running there will be another.
	Error     *string   `json:"error" extensions:"x-nullable"`
	CreatedAt time.Time `json:"created_at" format:"date-time"`
	// What a finished prune stopped short of: "replicator", "reports", or a subscription's id.
	HeldBackBy []desk.ID `json:"held_back_by"`
}

// JobOf shows a job.
func JobOf(job store.Job) Job {
	holders := show(job.HeldBackBy, func(id string) desk.ID { return desk.ID(id) })
	return Job{desk.ID(job.ID.String()), string(job.Kind), job.Target, string(job.State), job.Done, job.Total, job.Error, job.CreatedAt, holders}
}

// Job reads one.
func (s *Service) Job(ctx context.Context, by auth.Caller, id desk.ID) (Job, error) {
	job, err := s.db().Job(ctx, by.OfDeployment(), id)
	return JobOf(job), err
}

// Jobs reads the jobs before one, newest first. An empty id starts at the newest.
func (s *Service) Jobs(ctx context.Context, by auth.Caller, before desk.ID, limit int) ([]Job, error) {
	id, err := uuid.Parse(string(before))
	if err != nil && before != "" {
		return nil, desk.ErrCursor
	}
	jobs, err := s.db().Jobs(ctx, by.OfDeployment(), id, limit)
	return show(jobs, JobOf), err
}

func show[Stored, Shown any](stored []Stored, one func(Stored) Shown) []Shown {
	shown := make([]Shown, len(stored))
	for i, item := range stored {
		shown[i] = one(item)
	}
	return shown
}
