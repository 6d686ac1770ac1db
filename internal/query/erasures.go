package query

import (
	"context"

	"allot/internal/readmodel"
	"allot/internal/store"
)

// erasures is how many were over when Postgres was last asked, and how many connections to Redis had been made by then.
type erasures struct{ forgotten, connections int64 }

// status asks Postgres about a watermark, and notes the erasures.
func (s *Service) status(ctx context.Context, mark readmodel.Watermark) (store.Status, error) {
	connections := s.Model.Connections()
	status, err := s.History.Status(ctx, mark.Position)
	if err == nil {
		s.trust.erasures.Store(&erasures{status.Forgotten, connections})
	}
	return status, err
}

// predatesErasure is for a watermark that has just been read. An erasure may have ended since the last check, and Redis
// gone back to before it. That takes a new connection, so the first read after one asks Postgres, unless that is out of reach.
func (s *Service) predatesErasure(ctx context.Context, mark readmodel.Watermark) bool {
	t, connections := &s.trust, s.Model.Connections()
	outdated := func() bool { return t.erasures.Load().connections < connections && s.State() != ModelUnchecked }
	if outdated() {
		t.checking.Lock()
		defer t.checking.Unlock()
		if outdated() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkHolds)
			defer cancel()
			if _, err := s.status(ctx, mark); err != nil {
				t.state.CompareAndSwap(int32(ModelReady), int32(ModelUnchecked))
			}
		}
	}
	return mark.Erasures < t.erasures.Load().forgotten
}
