package command

import (
	"time"

	"golang.org/x/time/rate"

	"allot/internal/desk"
)

// Shed refuses n commands while the queue is full, or past the workspace's
// rate if it has one, so that the caller needn't even decode them.
func (b *Batcher) Shed(perSecond *int64, n int) *desk.Error {
	switch {
	case len(b.queue) >= maxQueued:
		return b.count(overloaded).Refusal
	case perSecond != nil && int64(n) > *perSecond:
		return b.count(Outcome{Refusal: desk.Refuse(desk.CodeRateLimited,
			"the workspace may send a node %d commands a second, so never %d at once; nothing was applied", *perSecond, n)}).Refusal
	case perSecond != nil && !b.limiterAt(*perSecond).AllowN(time.Now(), n):
		return b.count(Outcome{Refusal: desk.Refuse(desk.CodeRateLimited,
			"the workspace may send a node %d commands a second; nothing was applied, so try again shortly", *perSecond)}).Refusal
	}
	return nil
}

// limiterAt lets a second's worth of commands come at once.
func (b *Batcher) limiterAt(perSecond int64) *rate.Limiter {
	limiter := b.limiter.Load()
	if limiter == nil || limiter.Burst() != int(perSecond) {
		b.limiter.CompareAndSwap(limiter, rate.NewLimiter(rate.Limit(perSecond), int(perSecond)))
		return b.limiter.Load()
	}
	return limiter
}
