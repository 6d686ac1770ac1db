// Package query is the read side. Every answer says how fresh it is, and comes
// from Postgres when the read model can't be as fresh as was asked.
package query

import (
	"context"
	"errors"
	"time"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/readmodel"
)

const (
	// LagTarget is the lag beyond which an answer is marked stale.
	LagTarget   = time.Second
	DefaultWait = 500 * time.Millisecond

	firstPoll = time.Millisecond
	lastPoll  = 25 * time.Millisecond
)

// ErrNotReady comes with a projection and no data, for OnLagNotReady.
var ErrNotReady = errors.New("the read model is behind")

// OnLag is what to do when the read model is too far behind.
type OnLag string

const (
	OnLagOwner    OnLag = "owner"
	OnLagStale    OnLag = "stale"
	OnLagNotReady OnLag = "not_ready"
)

// Freshness is what a caller will accept.
type Freshness struct {
	Strong      bool
	MinSequence int64
	Wait        time.Duration
	MaxLag      time.Duration
	OnLag       OnLag
}

// Source is who answered.
type Source string

const (
	SourceReadModel Source = "read_model"
	SourceOwner     Source = "owner"
)

// Projection says how fresh an answer is.
type Projection struct {
	// read_model is Redis; owner is Postgres.
	Source Source `json:"source"`
	// The answer holds every change up to this. Pass it as min_sequence to never go back.
	Sequence int64 `json:"sequence" example:"8"`
	// When the source was last known to hold the whole log.
	ProcessedAt time.Time `json:"processed_at" format:"date-time"`
	LagSeconds  float64   `json:"lag_seconds" example:"0.004"`
	// True when lag is over 1 s, or min_sequence or max_lag_ms isn't met.
	Stale bool `json:"stale" example:"false"`
	// Set while a dead letter leaves a hole after this sequence.
	IncompleteAfter *int64 `json:"incomplete_after" extensions:"x-nullable"`
}

// OfOwner describes an answer from Postgres.
func OfOwner(head int64) Projection {
	return Projection{Source: SourceOwner, Sequence: head, ProcessedAt: time.Now().UTC().Truncate(time.Microsecond)}
}

// OfModel describes an answer from Redis.
func OfModel(mark readmodel.Watermark) Projection {
	return Projection{
		Source: SourceReadModel, Sequence: mark.Sequence, ProcessedAt: mark.CompleteAt,
		LagSeconds: float64(mark.Lag().Microseconds()) / 1e6, Stale: mark.Lag() > LagTarget, IncompleteAfter: mark.IncompleteAfter(),
	}
}

func (f Freshness) pastHole(mark readmodel.Watermark) bool {
	return len(mark.Holes) > 0 && f.MinSequence >= mark.Holes[0]
}

func (f Freshness) metBy(mark readmodel.Watermark) bool {
	return mark.Sequence >= f.MinSequence && !f.pastHole(mark) && mark.Lag() <= f.MaxLag
}

// question is one query, as each store answers it.
type question[T any] struct {
	model func() (T, readmodel.Watermark, error)
	// owner is told the watermark under which the read model lacked something, or -1.
	owner func(lackedAt int64) (answer T, head int64, err error)
}

// ask answers from the read model if it can, and otherwise as f says. When ctx
// ends it stops waiting, and still answers.
func ask[T any](ctx context.Context, s *Service, f Freshness, q question[T]) (answer T, p Projection, err error) {
	lackedAt := int64(-1)
	fromOwner := func(reason string) (T, Projection, error) {
		if reason != "" {
			s.Metrics.Fallbacks.WithLabelValues(reason).Inc()
		}
		answer, head, err := q.owner(lackedAt)
		if head < f.MinSequence && (err == nil || desk.HasCode(err, desk.CodeNotFound)) {
			err = desk.UnknownSequence("min_sequence", f.MinSequence, head)
		}
		return answer, OfOwner(head), err
	}
	if f.Strong {
		return fromOwner("")
	}
	if !s.trusts(ctx, f) {
		return fromOwner("unusable")
	}

	known := s.trust.complete.Load()
	answer, mark, err := q.model()
	if marked(err) && mark.Sequence < f.MinSequence {
		if refusal := s.checkToken(ctx, f.MinSequence); refusal != nil {
			return answer, p, refusal
		}
		if !f.pastHole(mark) && f.Wait > 0 {
			s.await(ctx, f)
			known = s.trust.complete.Load()
			answer, mark, err = q.model()
		}
	}
	if marked(err) && s.predatesErasure(ctx, mark) {
		err = readmodel.ErrUnusable
	}
	if !marked(err) {
		s.distrust(err)
		return fromOwner("unusable")
	}
	mark = vouch(mark, known)
	if p = OfModel(mark); !f.metBy(mark) {
		switch p.Stale = true; f.OnLag {
		case OnLagOwner:
			return fromOwner("behind")
		case OnLagNotReady:
			return answer, p, ErrNotReady
		case OnLagStale:
		}
	}
	switch {
	case errors.Is(err, readmodel.ErrMissing):
		lackedAt = mark.Sequence
		return fromOwner("missing")
	case errors.Is(err, readmodel.ErrDamaged):
		s.Suspect()
		return fromOwner("damaged")
	}
	return answer, p, nil
}

// marked reports whether a read that ended so came with a watermark.
func marked(err error) bool {
	return err == nil || errors.Is(err, readmodel.ErrMissing) || errors.Is(err, readmodel.ErrDamaged)
}

// checkToken refuses a token that waiting could never reach. With Postgres down, it can't tell.
func (s *Service) checkToken(ctx context.Context, token int64) error {
	if head, _ := s.Tail.Head(); token <= head.Sequence {
		return nil
	}
	if head, err := s.Tail.RefreshForRequest(ctx); err == nil && token > head.Sequence {
		return desk.UnknownSequence("min_sequence", token, head.Sequence)
	}
	return nil
}

// await returns once the token is reached, can't be, or has been waited for long enough.
func (s *Service) await(ctx context.Context, f Freshness) {
	s.Tail.Await()
	ctx, cancel := context.WithTimeout(ctx, f.Wait)
	defer cancel()
	for pause := firstPoll; cadence.Sleep(ctx, pause); pause = min(pause*5/4, lastPoll) {
		if mark, err := s.Model.Watermark(); err != nil || mark.Sequence >= f.MinSequence || f.pastHole(mark) {
			return
		}
	}
}
