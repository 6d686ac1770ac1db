package query

import (
	"context"
	"errors"
	"time"

	"allot/internal/pace"
	"allot/internal/readmodel"
)

const (
	trustedPoll    = 200 * time.Millisecond
	distrustedPoll = 25 * time.Millisecond
	// recheckTimeout bounds what a read with a token pays while Postgres is silent.
	recheckTimeout = 100 * time.Millisecond
)

// ModelState is what this node last found of the read model.
type ModelState int32

const (
	// ModelDown means that Redis doesn't answer. Queries don't try it, so none pays a timeout.
	ModelDown ModelState = iota
	// ModelUnusable means that it is empty, dirty, or from another history of the database.
	ModelUnusable
	ModelReady
	// ModelUnchecked is ModelReady while Postgres, which may come back restored, is out of reach.
	ModelUnchecked
)

// State returns what the last check found.
func (s *Service) State() ModelState { return ModelState(s.state.Load()) }

// Watch checks the read model until ctx is done. Every node does, because a
// reader can't wait for the replicator, which may be dead, to notice.
func (s *Service) Watch(ctx context.Context) {
	outage := pace.Outage{Log: s.log, Of: "redis"}
	for {
		outage.Note(ctx, s.Check(ctx))
		interval := trustedPoll
		if s.State() < ModelReady {
			interval = distrustedPoll
		}
		if !pace.Sleep(ctx, interval) {
			return
		}
	}
}

// Check compares the watermark with the log, and fails only if Redis is out of reach.
func (s *Service) Check(ctx context.Context) error {
	mark, err := s.model.Watermark()
	if err != nil {
		if s.distrust(err); errors.Is(err, readmodel.ErrUnusable) {
			return nil
		}
		return err
	}
	switch status, err := s.history.Status(ctx, mark.Position); {
	case err != nil:
		s.state.CompareAndSwap(int32(ModelReady), int32(ModelUnchecked))
	case status.Holds:
		s.state.Store(int32(ModelReady))
	default:
		s.state.Store(int32(ModelUnusable))
	}
	return nil
}

func (s *Service) distrust(err error) {
	state := ModelDown
	if errors.Is(err, readmodel.ErrUnusable) {
		state = ModelUnusable
	}
	s.state.Store(int32(state))
}

func (s *Service) trusts(ctx context.Context, f Freshness) bool {
	// A token from a restored database would seem to be met by a Redis from before the restore.
	if s.State() == ModelUnchecked && f.MinSequence > 0 {
		ctx, cancel := context.WithTimeout(ctx, recheckTimeout)
		defer cancel()
		_ = s.Check(ctx) // It sets the state.
	}
	return s.State() >= ModelReady
}
