// Package operate is what an operator sees and does across components: the
// state of the read model, dead letters, and the audit.
package operate

import (
	"context"
	"sync"
	"time"

	"allot/internal/audit"
	"allot/internal/metrics"
	"allot/internal/query"
	"allot/internal/replicator"
	"allot/internal/store"
	"allot/internal/webhook"
)

// Service works on any node.
type Service struct {
	Store      *store.Store
	Replicator *replicator.Replicator
	Webhooks   *webhook.Service
	Queries    *query.Service
	Metrics    *metrics.Metrics
	// MaxLag is the default of max_lag_ms.
	MaxLag time.Duration

	verifying sync.Mutex
}

// Verify audits the log and the tables. A node runs one at a time.
func (s *Service) Verify(ctx context.Context) (audit.Report, error) {
	s.verifying.Lock()
	defer s.verifying.Unlock()
	report, err := audit.Verify(ctx, s.Store)
	if err == nil {
		s.Metrics.Violations.Set(float64(len(report.Violations)))
	}
	return report, err
}

// Readiness is the state of each store.
type Readiness struct {
	Postgres string `json:"postgres" enums:"ok,down"`
	// Unless it is ok, Postgres answers the queries.
	Redis string `json:"redis" enums:"ok,down,rebuilding"`
}

const readinessTimeout = time.Second

// Ready reports whether commands can commit, which takes only Postgres.
func (s *Service) Ready(ctx context.Context) (Readiness, bool) {
	ctx, cancel := context.WithTimeout(ctx, readinessTimeout)
	defer cancel()
	state := Readiness{"ok", "ok"}
	switch s.Queries.State() {
	case query.ModelDown:
		state.Redis = "down"
	case query.ModelUnusable:
		state.Redis = "rebuilding"
	case query.ModelReady, query.ModelUnchecked:
	}
	err := s.Store.Writable(ctx)
	if err != nil {
		state.Postgres = "down"
	}
	return state, err == nil
}

// Rebuild asks for a rebuild of the read model, and returns its state.
func (s *Service) Rebuild(ctx context.Context) (store.Job, error) {
	if err := s.Store.RequestJob(ctx, store.JobRebuild); err != nil {
		return store.Job{}, err
	}
	jobs, err := s.Store.Jobs(ctx)
	return jobs.Rebuild, err
}
