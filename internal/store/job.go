package store

import (
	"context"
	"errors"
	"time"
)

// JobName names a kind of long work.
type JobName string

const (
	JobRebuild   JobName = "rebuild"
	JobReconcile JobName = "reconcile"
	JobVerify    JobName = "verify"
)

const progressInterval = 250 * time.Millisecond

// Job is the latest run of some long work.
type Job struct {
	Name JobName `json:"-" swaggerignore:"true"`
	// A run whose node has gone quiet for a minute shows as failed.
	State      string     `json:"state" enums:"idle,requested,running,done,failed"`
	Done       int64      `json:"done"`
	Total      int64      `json:"total"`
	StartedAt  *time.Time `json:"started_at" format:"date-time" extensions:"x-nullable"`
	FinishedAt *time.Time `json:"finished_at" format:"date-time" extensions:"x-nullable"`
	Error      *string    `json:"error" extensions:"x-nullable"`
}

// Jobs holds one Job of each name.
type Jobs struct {
	Rebuild   Job `json:"rebuild"`
	Reconcile Job `json:"reconcile"`
	Verify    Job `json:"verify"`
}

// Jobs reads the state of all long work.
func (s *Store) Jobs(ctx context.Context) (jobs Jobs, err error) {
	var rows []Job
	err = scan(ctx, s.db.NewRaw(`
		SELECT name, done, total, error, started_at AT TIME ZONE 'UTC' AS started_at, finished_at AT TIME ZONE 'UTC' AS finished_at,
			CASE WHEN state = 'running' AND updated_at > now() - interval '1 minute' THEN 'running'
				WHEN requested THEN 'requested' WHEN state = 'running' THEN 'failed' ELSE state END AS state
		FROM jobs`), &rows)
	for _, job := range rows {
		switch job.Name {
		case JobRebuild:
			jobs.Rebuild = job
		case JobReconcile:
			jobs.Reconcile = job
		case JobVerify:
			jobs.Verify = job
		}
	}
	return jobs, err
}

// RequestJob asks the active replicator for a run that starts after now.
func (s *Store) RequestJob(ctx context.Context, name JobName) error {
	_, err := s.exec(ctx, `UPDATE jobs SET requested = true WHERE name = ? AND NOT requested`, name)
	return err
}

// Progress publishes how far a run has come.
type Progress struct {
	// Total is how much there is to do.
	Total int64

	store     *Store
	name      JobName
	done      int64
	published time.Time
}

// Add counts work as done.
func (p *Progress) Add(ctx context.Context, n int) error {
	if p.done += int64(n); time.Since(p.published) < progressInterval {
		return nil
	}
	p.published = time.Now()
	_, err := p.store.exec(ctx, `UPDATE jobs SET done = ?0, total = greatest(?0, ?1), updated_at = now() WHERE name = ?2`, p.done, p.Total, p.name)
	return err
}

// RunJob runs work and records its start, progress and end. A run that is
// cancelled is left as it stands, for another node may have taken it over.
func (s *Store) RunJob(ctx context.Context, name JobName, work func(*Progress) error) error {
	if _, err := s.exec(ctx, `
		UPDATE jobs SET state = 'running', requested = false, done = 0, total = 0,
			started_at = now(), updated_at = now(), finished_at = NULL, error = NULL
		WHERE name = ?`, name); err != nil {
		return err
	}
	progress := &Progress{store: s, name: name}
	state, failure := "done", (*string)(nil)
	err := work(progress)
	if err != nil {
		state, failure = "failed", new(err.Error())
	}
	_, recordErr := s.exec(ctx, `
		UPDATE jobs SET state = ?0, error = ?1, done = ?2, total = CASE WHEN ?0 = 'done' THEN ?2 ELSE total END, finished_at = now()
		WHERE name = ?3`, state, failure, progress.done, name)
	return errors.Join(err, recordErr)
}
