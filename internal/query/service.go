package query

import (
	"context"
	"log/slog"
	"sync/atomic"

	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/metrics"
	"allot/internal/readmodel"
	"allot/internal/store"
)

// Service answers queries. It holds nothing that can write.
type Service struct {
	owner   store.Reader
	history store.Log
	model   *readmodel.Reader
	tail    *eventlog.Tail
	// suspect asks for the read model to be mended.
	suspect func()
	metrics *metrics.Metrics
	log     *slog.Logger

	state atomic.Int32
}

// New returns a Service that reads Postgres until a Check has passed.
func New(owner store.Reader, history store.Log, model *readmodel.Reader, tail *eventlog.Tail, suspect func(), m *metrics.Metrics, log *slog.Logger) *Service {
	return &Service{owner: owner, history: history, model: model, tail: tail, suspect: suspect, metrics: m, log: log}
}

// Get returns an assignee's or a ticket's JSON.
func (s *Service) Get(ctx context.Context, ref desk.Ref, f Freshness) ([]byte, Projection, error) {
	return ask(ctx, s, f, question[[]byte]{
		model: func() ([]byte, readmodel.Watermark, error) { return s.model.Get(ref) },
		owner: func(lackedAt int64) ([]byte, int64, error) {
			found, err := s.owner.Get(context.WithoutCancel(ctx), ref)
			switch {
			case err != nil:
			case found.JSON == nil:
				err = desk.NotFound(ref.Kind, ref.ID)
			case found.Changed <= lackedAt:
				s.suspect() // Lag doesn't explain its absence.
			}
			return found.JSON, found.Head, err
		},
	})
}

// List returns one page. An assignee or queue that the listing names must exist.
func (s *Service) List(ctx context.Context, listing desk.Listing, f Freshness) (desk.Page, Projection, error) {
	reading := context.WithoutCancel(ctx)
	return ask(ctx, s, f, question[desk.Page]{
		model: func() (desk.Page, readmodel.Watermark, error) { return s.model.List(reading, listing) },
		owner: func(int64) (desk.Page, int64, error) {
			page, head, err := s.owner.List(reading, listing)
			switch {
			case err != nil:
			case listing.AssigneeID != "" && page.Assignee == nil:
				err = desk.NotFound(desk.KindAssignee, listing.AssigneeID)
			case listing.QueueID != "" && page.Queue == nil:
				err = desk.NotFound(desk.KindQueue, listing.QueueID)
			case listing.Only != "" && len(page.Items) == 0:
				err = desk.NotFound(listing.Kind, listing.Only)
			}
			return page, head, err
		},
	})
}

// Stats returns the running counts.
func (s *Service) Stats(ctx context.Context, f Freshness) (desk.Stats, Projection, error) {
	reading := context.WithoutCancel(ctx)
	return ask(ctx, s, f, question[desk.Stats]{
		model: func() (desk.Stats, readmodel.Watermark, error) { return s.model.Stats(reading) },
		owner: func(int64) (desk.Stats, int64, error) { return s.owner.Stats(reading) },
	})
}

// Explain says why a ticket waits. It is always answered by the owner.
func (s *Service) Explain(ctx context.Context, id desk.ID, f Freshness) (desk.Explanation, Projection, error) {
	f.Strong = true
	return ask(ctx, s, f, question[desk.Explanation]{
		owner: func(int64) (desk.Explanation, int64, error) { return s.owner.Explain(context.WithoutCancel(ctx), id) },
	})
}

// Watermark returns the read model's projection, or false if it isn't being read.
func (s *Service) Watermark() (Projection, bool) {
	if s.State() < ModelReady {
		return Projection{}, false
	}
	mark, err := s.model.Watermark()
	return OfModel(mark), err == nil
}
