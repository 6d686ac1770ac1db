package webhook

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/store"
)

const (
	// A page is the fewest whole batches that make minPage events.
	minPage = 200
	// saveEvery bounds what a crash sends again, and how long a paused subscription goes on.
	saveEvery  = 100 * time.Millisecond
	firstRetry = 250 * time.Millisecond
	lastRetry  = 30 * time.Second
	// brokenAfter dead letters in a row, the receiver is at fault and not the events.
	brokenAfter = 3
)

var (
	errSuperseded = errors.New("the subscription has changed")
	errStale      = errors.New("an erasure may have rewritten the events in hand")
)

type worker struct {
	*Service
	sub      store.Subscription
	progress store.Delivery
	saved    store.Delivery
	savedAt  time.Time
	// signal was the tail's before the events in hand were read.
	signal int64
	// tries outlasts a new read of the same events, so that jobs don't hurry a failing receiver.
	tries tries
}

// tries are those at the batch that starts at a sequence.
type tries struct {
	first   int64
	since   time.Time
	failed  bool
	backoff backoff.ExponentialBackOff
}

// work delivers until ctx is done, the subscription changes, or Postgres fails.
// Run then starts another worker from the saved position.
func (s *Service) work(ctx context.Context, sub store.Subscription) {
	w := &worker{Service: s, sub: sub}
	w.progress = store.Delivery{At: desk.Position{Sequence: sub.Position}, Attempts: sub.Attempts, DeadInARow: sub.DeadInARow}
	w.saved = w.progress
	if !cadence.Sleep(ctx, time.Duration(sub.RetryIn*float64(time.Second))) {
		return
	}
	err := w.run(ctx)
	for errors.Is(err, errStale) {
		err = w.run(ctx)
	}
	if w.progress != w.saved {
		_ = w.save(context.WithoutCancel(ctx)) // Failing that, a few events go out again.
	}
	s.log.Debug("delivery stopped", "subscription", sub.ID, "because", err)
}

func (w *worker) run(ctx context.Context) error {
	cursor := w.tail.From(w.progress.At, desk.EventFilter{Types: w.sub.Types})
	for {
		w.signal, _ = w.tail.Signal()
		records, err := w.read(ctx, cursor)
		if err != nil {
			return err
		}
		if len(records) == 0 {
			w.progress.At = cursor.At
		}
		// Saving after the read also proves that the settings stood when these events already existed.
		if len(records) > 0 || w.progress != w.saved {
			if err := w.save(ctx); err != nil {
				return err
			}
		}
		for len(records) > 0 {
			batch := firstBatch(w.sub, records)
			if err := w.deliver(ctx, batch); err != nil {
				return err
			}
			records = records[len(batch):]
		}
	}
}

// read returns the next page. The log comes in pieces, and sent as they come they would waste a slow receiver's calls.
func (w *worker) read(ctx context.Context, cursor *eventlog.Cursor) ([]*desk.Record, error) {
	batchSize := int(w.sub.BatchSize)
	pageSize := (minPage + batchSize - 1) / batchSize * batchSize
	page, err := cursor.Next(ctx, pageSize, saveEvery)
	for more := page; err == nil && len(more) > 0 && len(page) < batchSize && len(firstBatch(w.sub, page)) == len(page); {
		more, err = cursor.Next(ctx, batchSize-len(page), 0)
		page = append(page, more...)
	}
	return page, err
}

func (w *worker) save(ctx context.Context) error {
	current, err := w.store.SaveDelivery(ctx, w.sub, w.progress)
	if err != nil {
		return err
	}
	w.progress.Delivered, w.progress.Failure, w.progress.RetryIn = false, "", 0
	if w.saved, w.savedAt = w.progress, time.Now(); !current {
		return errSuperseded
	}
	return nil
}

// deliver returns nil once each event of the batch is delivered or dead-lettered.
func (w *worker) deliver(ctx context.Context, batch []*desk.Record) error {
	if w.tries.first != batch[0].Sequence {
		w.tries = tries{first: batch[0].Sequence, since: time.Now(), backoff: backoff.ExponentialBackOff{
			InitialInterval: firstRetry, MaxInterval: lastRetry, Multiplier: 2, RandomizationFactor: 0.2,
		}}
	}
	p, record := &w.progress, batch[len(batch)-1]
	for {
		if signal, _ := w.tail.Signal(); signal != w.signal {
			return errStale
		}
		failure := w.post(ctx, w.sub, batch...)
		if failure == nil {
			*p = store.Delivery{At: record.Position, Delivered: true}
			if time.Since(w.savedAt) < saveEvery {
				return nil
			}
			return w.save(ctx)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if failure.gone {
			// Progress is saved first, as saving a delivery would clear the reason for the pause.
			if err := w.save(ctx); err != nil {
				return err
			}
			return cmp.Or(w.pause(ctx, w.sub, failure), errSuperseded)
		}
		if !failure.outage && len(batch) > 1 {
			return w.deliverHalves(ctx, batch, failure)
		}
		if !w.tries.failed {
			w.tries.failed = true
			w.log.Warn("a webhook failed", "subscription", w.sub.ID, "sequence", batch[0].Sequence, "error", failure)
		}
		if !failure.outage && p.DeadInARow < brokenAfter {
			p.Attempts++
		}
		dead, wait := p.Attempts >= w.sub.MaxAttempts && !failure.outage, failure.retryAfter
		if !dead {
			wait = max(wait, w.tries.backoff.NextBackOff())
		}
		// The failure is saved before its dead letter exists, so that it can't land after a replay has cleared it.
		p.Failure, p.RetryIn = failure.Error(), wait
		if err := w.save(ctx); err != nil {
			return err
		}
		if dead {
			if err := w.store.AddDeadLetter(ctx, store.Failure{
				SubscriptionID: w.sub.ID, Record: record, Reason: failure.Error(), Since: w.tries.since, Attempts: p.Attempts,
			}); err != nil {
				return err
			}
			p.At, p.Attempts, p.DeadInARow = record.Position, 0, p.DeadInARow+1
			if err := w.save(ctx); err != nil {
				return err
			}
		}
		if !cadence.Sleep(ctx, wait) || dead {
			return ctx.Err()
		}
	}
}

// deliverHalves finds what the receiver objects to. Only the rejection of an event sent alone counts against it.
func (w *worker) deliverHalves(ctx context.Context, batch []*desk.Record, rejection *failure) error {
	if wait := rejection.retryAfter; wait > 0 {
		w.progress.Failure, w.progress.RetryIn = rejection.Error(), wait
		if err := w.save(ctx); err != nil || !cadence.Sleep(ctx, wait) {
			return cmp.Or(err, ctx.Err())
		}
	}
	if err := w.deliver(ctx, batch[:len(batch)/2]); err != nil {
		return err
	}
	return w.deliver(ctx, batch[len(batch)/2:])
}
