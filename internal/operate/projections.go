package operate

import (
	"context"

	"allot/internal/desk"
	"allot/internal/query"
)

// View is the contract of one kind of query.
type View struct {
	Name string `json:"name" example:"assignees"`
	// The component that keeps it.
	Owner         string `json:"owner" example:"replicator"`
	SourceOfTruth string `json:"source_of_truth"`
	// Beyond this, answers are marked stale.
	LagTargetMS int64 `json:"lag_target_ms" example:"1000"`
	// Beyond this, on_lag applies, unless the query gives its own max_lag_ms.
	MaxLagMS   int64  `json:"max_lag_ms" example:"60000"`
	WhenBehind string `json:"when_behind"`
	NotFor     string `json:"not_for"`
	// The live watermark. Its source is owner while the read model is unusable.
	Projection query.Projection `json:"projection"`
}

// Projections is the state of the read side.
type Projections struct {
	Items []View `json:"items"`
	// The end of the log.
	Head                  int64   `json:"head"`
	LagEvents             int64   `json:"lag_events"`
	Paused                bool    `json:"paused"`
	ReconcileEverySeconds float64 `json:"reconcile_every_seconds" example:"300"`
	Runs
}

// Projections describes every view by the settings in force.
func (s *Service) Projections(ctx context.Context) (Projections, error) {
	projection, usable := s.Queries.Watermark(ctx)
	status, err := s.db().Status(ctx, desk.Position{})
	if err != nil {
		return Projections{}, err
	}
	if !usable {
		projection = query.OfOwner(status.Head.Sequence)
	}
	state := Projections{
		Head: status.Head.Sequence, LagEvents: max(0, status.Head.Sequence-projection.Sequence),
		Paused: status.Paused, ReconcileEverySeconds: s.Replicator.ReconcileEvery.Seconds(),
	}
	for _, view := range []struct{ name, truth, notFor string }{
		{"assignees", "the assignees table in Postgres", "Deciding that someone has room. Send update_id or if_room, and the command decides."},
		{"tickets", "the tickets table in Postgres", "Deciding that a ticket is free, or counting a load. Send version, and the command decides."},
		{"queues", "the queues and tickets tables in Postgres", "Deciding that a queue is unused, or who is served next."},
		{"stats", "the event log in Postgres", "Billing or audit. Read the events instead."},
	} {
		state.Items = append(state.Items, View{
			Name: view.name, Owner: "replicator", SourceOfTruth: view.truth, NotFor: view.notFor, Projection: projection,
			LagTargetMS: query.LagTarget.Milliseconds(), MaxLagMS: s.Node.MaxLag.Milliseconds(),
			WhenBehind: "Past the target, answers are marked stale. Past the maximum, Postgres answers, unless on_lag is stale or not_ready.",
		})
	}
	reports, err := s.Reports.Watermark(ctx)
	if err != nil {
		return state, err
	}
	state.Items = append(state.Items, View{
		Name: "reports", Owner: "reporter", SourceOfTruth: "the event log in Postgres, and the reports themselves for what has been pruned", Projection: reports,
		NotFor: "Following one ticket, or anything finer than a quarter-hour. Read the events instead.", LagTargetMS: query.LagTarget.Milliseconds(),
		WhenBehind: "Past the target, answers are marked stale. There is no maximum: only an unmet min_sequence answers 202.",
	})
	state.Runs, err = s.runs(ctx)
	return state, err
}
