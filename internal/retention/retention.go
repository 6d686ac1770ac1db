// Package retention prunes a workspace's log, and drops the tickets that were closed by then.
package retention

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/jobs"
	"allot/internal/replicator"
	"allot/internal/store"
)

const (
	// turn is how long a job prunes before the others get theirs.
	turn = 200 * time.Millisecond
	// A consumer that is only behind is waited for until the job is this old. A dry run waits less.
	patience, dryPatience = 5 * time.Second, time.Second
	waitPause             = 25 * time.Millisecond
)

// Service is one workspace's, and works on any node.
type Service struct {
	Store      store.Workspace
	Tail       *eventlog.Tail
	Replicator *replicator.Replicator
}

// Request asks for a prune.
type Request struct {
	// The last event to drop.
	Through *desk.Int `json:"through" swaggertype:"integer" minimum:"0"`
}

// Check refuses what no state could make right.
func (r *Request) Check() error {
	if r.Through.Or(-1) < 0 {
		return desk.Invalid("through is required, and must not be negative: it is the sequence of the last event to drop")
	}
	return nil
}

func (s *Service) through(ctx context.Context, request Request) (int64, error) {
	head, err := s.Tail.RefreshForRequest(ctx)
	through := request.Through.Or(0)
	if err == nil && through > head.Sequence {
		err = desk.UnknownSequence("through", through, head.Sequence)
	}
	return through, err
}

// Prune starts a job.
func (s *Service) Prune(ctx context.Context, actor string, request Request) (store.Job, error) {
	through, err := s.through(ctx, request)
	if err != nil {
		return store.Job{}, err
	}
	target := strconv.FormatInt(through, 10)
	return s.Store.ForRequests().AddPrune(ctx, target, through, store.Entry{Actor: actor, Action: store.ActionPrune, Target: target})
}

// Preview is what a prune would do now.
type Preview struct {
	// What the floor would be.
	Through int64 `json:"through"`
	Events  int64 `json:"events"`
	Tickets int64 `json:"tickets"`
	// What it would stop short of: "replicator", "reports", or a subscription's id.
	HeldBackBy []desk.ID `json:"held_back_by"`
}

// Preview changes nothing.
func (s *Service) Preview(ctx context.Context, request Request) (Preview, error) {
	through, err := s.through(ctx, request)
	if err != nil {
		return Preview{}, err
	}
	r, err := s.reach(ctx, through)
	for began := time.Now(); err == nil && r.mayGrow() && time.Since(began) < dryPatience && cadence.Sleep(ctx, waitPause); {
		r, err = s.reach(ctx, through)
	}
	if err != nil {
		return Preview{}, err
	}
	preview := Preview{Through: r.limit, Events: r.limit - r.status.Floor, HeldBackBy: r.holders()}
	if preview.Events > 0 {
		preview.Tickets, err = s.Store.CountDroppable(ctx, r.limit)
	}
	return preview, err
}

// reach is how far pruning may go towards a sequence.
type reach struct {
	status store.Status
	limit  int64
	// behind are the consumers that are short of that sequence.
	behind []store.Consumer
}

// reach asks every consumer. The read model's position is in Redis, and the store lists the others.
func (s *Service) reach(ctx context.Context, through int64) (r reach, err error) {
	model, status, err := s.Replicator.Consumer(ctx)
	if r = (reach{status: status, limit: max(status.Floor, through)}); err != nil || through <= status.Floor {
		return r, err
	}
	if r.behind, err = s.Store.ConsumersBefore(ctx, through); model.Position < through {
		r.behind = append(r.behind, model)
	}
	for _, consumer := range r.behind {
		r.limit = max(status.Floor, min(r.limit, consumer.Position))
	}
	return r, err
}

// mayGrow reports whether the limit is set by consumers that are only behind.
func (r reach) mayGrow() bool {
	return len(r.behind) > 0 && !slices.ContainsFunc(r.behind, func(c store.Consumer) bool { return c.Stalled && c.Position <= r.limit })
}

// holders names the consumers at the limit, and those that would be in the way next.
func (r reach) holders() []desk.ID {
	names := []desk.ID{}
	for _, consumer := range r.behind {
		if consumer.Stalled || consumer.Position <= r.limit {
			names = append(names, consumer.Name)
		}
	}
	return names
}

// HeldBack returns, for each consumer that is paused or failing, how many events it keeps from the latest prune.
func (s *Service) HeldBack(ctx context.Context) (map[desk.ID]int64, error) {
	wanted, err := s.Store.ForRequests().FloorWanted(ctx)
	if err != nil || wanted == 0 {
		return nil, err
	}
	r, err := s.reach(ctx, wanted)
	held := map[desk.ID]int64{}
	for _, consumer := range r.behind {
		if consumer.Stalled {
			held[consumer.Name] = wanted - consumer.Position
		}
	}
	return held, err
}

// Work is a turn at a job of the kind store.JobPrune.
func (s *Service) Work(ctx context.Context, job store.Job, progress *store.Progress) error {
	rest := jobs.Pace(s.Tail, 1)
	for began := time.Now(); time.Since(began) < turn; {
		r, err := s.reach(ctx, job.Through)
		if err != nil {
			return err
		}
		if r.limit == r.status.Floor {
			return s.finish(ctx, job, r)
		}
		floor, err := s.Store.Prune(ctx, r.limit)
		if errors.Is(err, store.ErrNotNow) {
			return wait(ctx)
		}
		if err != nil {
			return err
		}
		if err := errors.Join(s.Replicator.Shed(ctx), progress.Reach(ctx, max(0, job.Total-max(0, job.Through-floor))), rest(ctx)); err != nil {
			return err
		}
	}
	return jobs.ErrMore
}

// finish ends a job that can go no further, unless it soon could.
func (s *Service) finish(ctx context.Context, job store.Job, r reach) error {
	if r.mayGrow() {
		now, err := s.Store.Now(ctx)
		if err != nil {
			return err
		}
		if now.Sub(job.CreatedAt) < patience || r.status.RebuildWanted && !r.status.Paused && slices.Contains(r.holders(), store.ReplicatorConsumer) {
			return wait(ctx)
		}
	}
	if err := s.Replicator.Shed(ctx); err != nil {
		return err
	}
	if finished, err := s.Store.FinishPrune(ctx, job, r.status.Floor, r.holders()); err != nil || finished {
		return err
	}
	return wait(ctx)
}

func wait(ctx context.Context) error {
	cadence.Sleep(ctx, waitPause)
	return jobs.ErrMore
}
