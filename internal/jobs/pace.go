package jobs

import (
	"context"
	"time"

	"allot/internal/cadence"
	"allot/internal/eventlog"
)

// longestRest keeps a step that only waited for a lock from being paid for twice.
const longestRest = time.Second

// Pace returns what a job calls after each step. While commands are at their peak, it rests for some times as long as the step took.
func Pace(tail *eventlog.Tail, times time.Duration) func(context.Context) error {
	began := time.Now()
	return func(ctx context.Context) error {
		if tail.Crowded() {
			cadence.Sleep(ctx, times*min(longestRest, time.Since(began)))
		}
		began = time.Now()
		return ctx.Err()
	}
}
