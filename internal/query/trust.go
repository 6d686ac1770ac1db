package query

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"allot/internal/cadence"
	"allot/internal/readmodel"
	"allot/internal/store"
)

const (
	trustedPoll    = 200 * time.Millisecond
	distrustedPoll = 25 * time.Millisecond
	// recheckTimeout bounds what a read with a token pays while Postgres is silent.
	recheckTimeout = 100 * time.Millisecond
	// A workspace that can sleep is checked only while it is read. A read checks first if the last check is older than this.
	checkHolds = LagTarget / 2
	// wakingTime is how long its replicator has to catch up before answers are marked stale.
	wakingTime = 2 * time.Second
	// wakeGap is the least time between one node's requests to wake it.
	wakeGap = time.Second
)

// ModelState is what this node last found of the read model.
type ModelState int32

const (
	// ModelDown means that Redis doesn't answer. Queries don't try it, so none pays a timeout.
	ModelDown ModelState = iota
	// ModelUnusable means that it is empty, dirty, from another history of the database, or from before an erasure.
	ModelUnusable
	// ModelWaking means that the first events after a quiet time are yet to be applied. Its
	// last stamp is from before that time, so its answers would seem far older than they are.
	ModelWaking
	ModelReady
	// ModelUnchecked is ModelReady while Postgres, which may come back restored, is out of reach.
	ModelUnchecked
)

// trust is what this node's checks have found.
type trust struct {
	state atomic.Int32
	// read is true if there has been a query since the last check.
	read      atomic.Bool
	checkedAt atomic.Pointer[time.Time]
	// erasures is compared by each read, as Redis may be restored between two checks.
	erasures atomic.Pointer[erasures]
	// complete is the last watermark that was found to hold the whole log, with the time when it did.
	complete atomic.Pointer[readmodel.Watermark]

	// checking lets reads that come together share a check.
	checking sync.Mutex

	mu                   sync.Mutex
	behindSince, wokenAt time.Time
}

// State returns what the last check found.
func (s *Service) State() ModelState { return ModelState(s.trust.state.Load()) }

func (s *Service) setState(state ModelState) { s.trust.state.Store(int32(state)) }

// Watch checks the read model until ctx is done. Every node does, because a
// reader can't wait for the replicator, which may be dead, to notice.
func (s *Service) Watch(ctx context.Context) {
	outage := cadence.Outage{Log: s.Log, Of: "redis"}
	for interval := distrustedPoll; cadence.Sleep(ctx, interval); {
		if interval = trustedPoll; s.Wake == nil || s.trust.read.Swap(false) {
			if outage.Note(ctx, s.Check(ctx)); s.State() < ModelReady {
				interval = distrustedPoll
			}
		}
	}
}

// Check compares the watermark with the log, and fails only if Redis is out of reach.
func (s *Service) Check(ctx context.Context) error {
	defer s.trust.checkedAt.Store(new(time.Now()))
	mark, unusable := s.Model.Watermark()
	if unusable != nil {
		if s.distrust(unusable); !errors.Is(unusable, readmodel.ErrUnusable) {
			return unusable
		}
		if s.Wake == nil {
			return nil
		}
	}
	status, err := s.status(ctx, mark)
	if err != nil {
		s.trust.state.CompareAndSwap(int32(ModelReady), int32(ModelUnchecked))
		return nil //nolint:nilerr // Redis has answered.
	}
	state := ModelUnusable
	if unusable == nil && status.Holds && status.HoldsDrops(mark.Drops) && mark.Erasures >= status.Forgotten {
		state = ModelReady
	}
	if s.Wake != nil && !status.Paused {
		state = s.standIn(state, mark, status)
	}
	s.setState(state)
	return nil
}

// standIn does for an idle workspace what a replicator that never rested would: it notes
// when the read model holds the whole log, and has it brought up to date when it doesn't.
func (s *Service) standIn(state ModelState, mark readmodel.Watermark, status store.Status) ModelState {
	t := &s.trust
	t.mu.Lock()
	defer t.mu.Unlock()
	if state == ModelReady && mark.Position == status.Head {
		mark.CompleteAt = mark.ReadAt // The clock was read before the head was, so this never claims too much.
		t.complete.Store(&mark)
		t.behindSince = time.Time{}
		return state
	}
	if (status.Asleep || state == ModelUnusable && !status.RebuildWanted) && time.Since(t.wokenAt) > wakeGap {
		t.wokenAt = time.Now()
		go func() { _ = s.Wake(context.Background()) }() // If that fails, a later check asks again.
	}
	if state != ModelReady || vouch(mark, t.complete.Load()).Lag() <= checkHolds {
		t.behindSince = time.Time{}
		return state
	}
	if t.behindSince.IsZero() {
		t.behindSince = time.Now()
	}
	if time.Since(t.behindSince) < wakingTime {
		return ModelWaking
	}
	return state
}

// vouch brings a watermark's stamp forward to when this node last found it to hold the whole log.
// known must be taken before the watermark is read: a check that ends in between leaves a later time, which is of no use.
func vouch(mark readmodel.Watermark, known *readmodel.Watermark) readmodel.Watermark {
	if known != nil && known.Generation == mark.Generation &&
		known.Sequence <= mark.Sequence && known.CompleteAt.After(mark.CompleteAt) && !known.CompleteAt.After(mark.ReadAt) {
		mark.CompleteAt = known.CompleteAt.UTC()
	}
	return mark
}

func (s *Service) distrust(err error) {
	state := ModelDown
	if errors.Is(err, readmodel.ErrUnusable) {
		state = ModelUnusable
	}
	s.setState(state)
}

func (s *Service) trusts(ctx context.Context, f Freshness) bool {
	if s.Wake != nil {
		s.checkIfOld(ctx)
	}
	// A token from a restored database would seem to be met by a Redis from before the restore.
	if s.State() == ModelUnchecked && f.MinSequence > 0 {
		ctx, cancel := context.WithTimeout(ctx, recheckTimeout)
		defer cancel()
		_ = s.Check(ctx) // It sets the state.
	}
	return s.State() >= ModelReady
}

// checkIfOld leaves it to Watch while either store is known to be out of reach, so that reads don't pay its timeouts.
func (s *Service) checkIfOld(ctx context.Context) {
	t := &s.trust
	if !t.read.Load() {
		t.read.Store(true)
	}
	old := func() bool {
		at := t.checkedAt.Load()
		return at == nil || time.Since(*at) > checkHolds && s.State() != ModelDown && s.State() != ModelUnchecked
	}
	if !old() {
		return
	}
	t.checking.Lock()
	defer t.checking.Unlock()
	if old() {
		_ = s.Check(ctx) // It sets the state.
	}
}
