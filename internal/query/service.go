package query

import (
	"context"
	"log/slog"

	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/metrics"
	"allot/internal/readmodel"
	"allot/internal/store"
)

// Service answers one workspace's queries. It holds nothing that can write.
type Service struct {
	Owner   store.Reader
	History store.Log
	Model   *readmodel.Reader
	Tail    *eventlog.Tail
	Board   Board
	// Suspect asks for the read model to be mended.
	Suspect func()
	// Wake has a node attend the workspace. It is nil for the default workspace, which never sleeps.
	Wake    func(context.Context) error
	Metrics *metrics.Metrics
	Log     *slog.Logger

	trust trust
}

// Get returns the JSON of an assignee, a ticket or the settings.
func (s *Service) Get(ctx context.Context, ref desk.Ref, f Freshness) ([]byte, Projection, error) {
	return ask(ctx, s, f, question[[]byte]{
		model: func() ([]byte, readmodel.Watermark, error) { return s.Model.Get(ref) },
		owner: func(lackedAt int64) ([]byte, int64, error) {
			found, err := s.Owner.Get(context.WithoutCancel(ctx), ref)
			switch {
			case err != nil:
			case found.JSON == nil && ref.Kind == desk.KindSettings:
				found.JSON = desk.JSON(new(desk.Settings))
			case found.JSON == nil:
				err = desk.NotFound(ref.Kind, ref.ID)
			case found.Changed <= lackedAt:
				s.Suspect() // Lag doesn't explain its absence.
			}
			return found.JSON, found.Head, err
		},
	})
}

// List returns one page. An assignee or queue that the listing names must exist.
func (s *Service) List(ctx context.Context, listing desk.Listing, f Freshness) (desk.Page, Projection, error) {
	reading := context.WithoutCancel(ctx)
	f.Strong = f.Strong || len(listing.Among) > 0 || listing.Overdue
	return ask(ctx, s, f, question[desk.Page]{
		model: func() (desk.Page, readmodel.Watermark, error) { return s.Model.List(reading, listing) },
		owner: func(int64) (desk.Page, int64, error) {
			page, head, err := s.Owner.List(reading, listing)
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
		model: func() (desk.Stats, readmodel.Watermark, error) { return s.Model.Stats(reading) },
		owner: func(int64) (desk.Stats, int64, error) { return s.Owner.Stats(reading) },
	})
}

// Watermark returns the read model's projection, or false if it isn't being read.
func (s *Service) Watermark(ctx context.Context) (Projection, bool) {
	if !s.trusts(ctx, Freshness{}) {
		return Projection{}, false
	}
	known := s.trust.complete.Load()
	mark, err := s.Model.Watermark()
	return OfModel(vouch(mark, known)), err == nil
}
