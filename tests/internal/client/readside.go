package client

import (
	"context"
	"time"
)

// ViewContract is what one kind of query promises.
type ViewContract struct {
	Name          string     `json:"name"`
	Owner         string     `json:"owner"`
	SourceOfTruth string     `json:"source_of_truth"`
	LagTargetMS   int64      `json:"lag_target_ms"`
	MaxLagMS      int64      `json:"max_lag_ms"`
	WhenBehind    string     `json:"when_behind"`
	NotFor        string     `json:"not_for"`
	Projection    Projection `json:"projection"`
}

// JobState is how far a Job has come.
type JobState string

// The states of a job.
const (
	JobIdle      JobState = "idle"
	JobRequested JobState = "requested"
	JobRunning   JobState = "running"
	JobDone      JobState = "done"
	JobFailed    JobState = "failed"
)

// Job is the latest rebuild, reconciliation or verification.
type Job struct {
	State      JobState  `json:"state"`
	Done       int64     `json:"done"`
	Total      int64     `json:"total"`
	StartedAt  time.Time `json:"started_at"`
	FinishedAt time.Time `json:"finished_at"`
	Error      string    `json:"error"`
}

// ReadSide is the whole answer of /v1/projections.
type ReadSide struct {
	Reply
	Items                 []ViewContract `json:"items"`
	Head                  int64          `json:"head"`
	LagEvents             int64          `json:"lag_events"`
	Paused                bool           `json:"paused"`
	ReconcileEverySeconds float64        `json:"reconcile_every_seconds"`
	Rebuild               Job            `json:"rebuild"`
	Reconcile             Job            `json:"reconcile"`
	Verify                Job            `json:"verify"`
}

// ReadSide reads the views' contracts and the state of long work.
func (c *Client) ReadSide(ctx context.Context) (ReadSide, error) {
	return get[ReadSide](ctx, c, "/v1/projections", nil)
}
