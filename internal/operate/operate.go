// Package operate is what an operator sees and does across components: the
// state of the read model, dead letters, and the audit.
package operate

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"allot/internal/audit"
	"allot/internal/desk"
	"allot/internal/query"
	"allot/internal/replicator"
	"allot/internal/reporter"
	"allot/internal/retention"
	"allot/internal/store"
	"allot/internal/webhook"
)

// Service is one workspace's, and works on any node.
type Service struct {
	Store      store.Workspace
	Replicator *replicator.Replicator
	Webhooks   *webhook.Service
	Queries    *query.Service
	Retention  *retention.Service
	Reports    *reporter.Reporter
	Node       *Node

	verifying sync.Mutex
	// completeAt, on this node's clock, lets the gauge of lag go on growing while Redis can't be asked.
	completeAt atomic.Pointer[time.Time]
}

// Node is what all workspaces' services share. It outlives them, as they last only while they are used.
type Node struct {
	Store *store.Store
	// MaxLag is the default of max_lag_ms.
	MaxLag time.Duration
	// Outdated fails while the database has a newer format than this node.
	Outdated func() error

	// violations has an int for each store.WorkspaceID whose latest verify here found any.
	violations sync.Map
}

// Explain names an upgrade as the cause of an error, if it is.
func (n *Node) Explain(ctx context.Context, err error) error { return n.Store.Explain(ctx, err) }

func (s *Service) db() store.Workspace { return s.Store.ForRequests() }

// Verify audits the log and the tables. A node runs one at a time for each workspace.
func (s *Service) Verify(ctx context.Context, actor string) (audit.Report, error) {
	s.verifying.Lock()
	defer s.verifying.Unlock()
	if err := s.db().Record(ctx, store.Entry{Actor: actor, Action: store.ActionVerify}); err != nil {
		return audit.Report{}, err
	}
	report, err := audit.Verify(ctx, s.Store)
	if n := len(report.Violations); err == nil && n > 0 {
		s.Node.violations.Store(s.Store.ID, n)
	} else if err == nil {
		s.Node.violations.Delete(s.Store.ID)
	}
	return report, err
}

// Reconcile compares Redis with Postgres, and repairs it.
func (s *Service) Reconcile(ctx context.Context, actor string) (replicator.Report, error) {
	if err := s.db().Record(ctx, store.Entry{Actor: actor, Action: store.ActionReconcile}); err != nil {
		return replicator.Report{}, err
	}
	return s.Replicator.Reconcile(ctx)
}

// Pause asks for the replicator to be paused.
type Pause struct {
	// If given, it resumes by itself after this long, unless it has also been paused for longer.
	Seconds *desk.Int `json:"seconds" validate:"optional" swaggertype:"integer" minimum:"1"`
	desk.Note
}

// Check refuses what no state could make right.
func (p *Pause) Check() error { return desk.CheckRange("seconds", p.Seconds, 1, desk.MaxSeconds) }

// Pause stops the replicator, for all nodes.
func (s *Service) Pause(ctx context.Context, actor string, pause Pause) error {
	return s.Replicator.Pause(ctx, actor, time.Duration(pause.Seconds.Or(0))*time.Second)
}

// Resume undoes Pause.
func (s *Service) Resume(ctx context.Context, actor string) error {
	return s.Replicator.Resume(ctx, actor)
}

// Readiness is the state of each store.
type Readiness struct {
	Postgres string `json:"postgres" enums:"ok,down"`
	// Unless it is ok, Postgres answers the queries.
	Redis string `json:"redis" enums:"ok,down,rebuilding"`
}

const readinessTimeout = time.Second

// Ready fails unless commands can commit, which takes only Postgres.
func (s *Service) Ready(ctx context.Context) (Readiness, error) {
	ctx, cancel := context.WithTimeout(ctx, readinessTimeout)
	defer cancel()
	state := Readiness{"ok", "ok"}
	switch s.Queries.State() {
	case query.ModelDown:
		state.Redis = "down"
	case query.ModelUnusable:
		state.Redis = "rebuilding"
	case query.ModelWaking, query.ModelReady, query.ModelUnchecked:
	}
	if s.Node.Store.Writable(ctx) != nil {
		state.Postgres = "down"
		return state, desk.Refuse(desk.CodeUnavailable, "Postgres is out of reach or read-only")
	}
	return state, s.Node.Outdated()
}

// Rebuild asks for a rebuild of the read model, and returns its state.
func (s *Service) Rebuild(ctx context.Context, actor string) (Run, error) {
	if err := s.db().RequestRun(ctx, store.RunRebuild, store.Entry{Actor: actor, Action: store.ActionRebuild}); err != nil {
		return Run{}, err
	}
	runs, err := s.runs(ctx)
	return runs.Rebuild, err
}
