package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	maxRate     = 20_000
	maxDuration = 10 * time.Minute
	// patience is how long something that is due may fail to come.
	patience = 30 * time.Second
)

// timingFlags say how long an open loop runs.
type timingFlags struct {
	Duration time.Duration `help:"How long to measure for." default:"10s"`
	WarmUp   time.Duration `help:"How long to send at the same rate before measuring." default:"1s"`
}

func (f timingFlags) check(perSecond int) error {
	if f.WarmUp < 0 || f.Duration <= 0 || max(f.Duration, f.WarmUp) > maxDuration {
		return fmt.Errorf("--duration must be above 0s and --warm-up at least 0s, and neither above %v", maxDuration)
	}
	return within("rate", perSecond, 1, maxRate)
}

// schedule is an open loop: each request is due at a fixed time, whatever became
// of the others. Timing from then counts every delay in sending, too.
type schedule struct {
	began     time.Time
	perSecond int
	// Of the total, the first unmeasured requests are the warm-up.
	total, unmeasured int
}

func (f timingFlags) start(perSecond int) schedule {
	count := func(d time.Duration) int { return int(d * time.Duration(perSecond) / time.Second) }
	return schedule{time.Now(), perSecond, count(f.WarmUp) + max(count(f.Duration), 1), count(f.WarmUp)}
}

func (p schedule) due(i int) time.Time {
	return p.began.Add(time.Duration(i) * time.Second / time.Duration(p.perSecond))
}

// follow has the crew send each request, never before it is due, and gives the rate that it reached.
func (p schedule) follow(ctx context.Context, senders crew, send func(context.Context, *sender, int) error) (reached string, err error) {
	group, ctx := errgroup.WithContext(ctx)
	due := make(chan int, p.total)
	group.Go(func() error {
		defer close(due)
		for i := range p.total {
			select {
			case <-time.After(time.Until(p.due(i))):
				due <- i
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	group.Go(func() error {
		return senders.each(ctx, func(ctx context.Context, s *sender) error {
			for i := range due {
				if err := send(ctx, s, i); err != nil {
					return err
				}
			}
			return nil
		})
	})
	err = group.Wait()
	return rate(p.total, max(time.Since(p.began), p.due(p.total).Sub(p.began))), err
}

// share has the crew do n jobs as fast as it can.
func (c crew) share(ctx context.Context, screen console, label string, n int, job func(context.Context, *sender, int) error) error {
	bar := screen.progress(label, n)
	defer bar.finish()
	var taken atomic.Int64
	return c.each(ctx, func(ctx context.Context, s *sender) error {
		for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
			if err := job(ctx, s, i); err != nil {
				return err
			}
			bar.step()
		}
		return nil
	})
}

// observe runs send and watch side by side. Once send is done, watch has patience
// to finish. The stream that it reads must have been opened with a context that stop cancels.
func observe(ctx context.Context, stop context.CancelCauseFunc, send, watch func() error) error {
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		if err := watch(); err != nil {
			stop(err)
		}
	}()
	if err := send(); err != nil {
		stop(err)
	}
	late := time.AfterFunc(patience, func() { stop(fmt.Errorf("events were still missing %v after the last command", patience)) })
	defer late.Stop()
	<-watched
	return context.Cause(ctx)
}
