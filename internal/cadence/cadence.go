// Package cadence times background loops.
package cadence

import (
	"context"
	"log/slog"
	"time"
)

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool { return Wait(ctx, d, nil) }

// Wait waits for d or for wake, and reports false if ctx has ended.
func Wait(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Outage logs when a loop starts failing and when it recovers, not every pass between.
type Outage struct {
	Log *slog.Logger
	// Of names the loop.
	Of      string
	failing bool
}

// Note takes the result of a pass, and reports whether it failed.
func (o *Outage) Note(ctx context.Context, err error) (failed bool) {
	switch {
	case ctx.Err() != nil:
		return err != nil
	case err != nil && !o.failing:
		o.Log.Warn("failing, and will keep trying", "component", o.Of, "error", err)
	case err == nil && o.failing:
		o.Log.Info("recovered", "component", o.Of)
	}
	o.failing = err != nil
	return o.failing
}
