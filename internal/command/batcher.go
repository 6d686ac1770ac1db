// Package command is the write side. It decides many commands in Go and commits
// them in one call, under a compare-and-set on every row that they read.
package command

import (
	"context"
	"log/slog"
	"time"

	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/metrics"
	"allot/internal/store"
)

const (
	maxQueued = 1024
	maxBatch  = 512
	// maxWait is how long a command may go without being sent to Postgres.
	maxWait = 4 * time.Second
)

// Request is a checked command, and who sent it.
type Request struct {
	Command       desk.Command
	Actor         string
	OnBehalfOf    *string
	CorrelationID string
	// Idempotency is zero if the command has no key.
	Idempotency Idempotency
}

// Outcome is a command's answer or its refusal.
type Outcome struct {
	desk.Answer
	// Sequence is the token: that of the command's last event.
	Sequence int64
	Refusal  *desk.Error
	Replayed bool
}

type pending struct {
	Request
	needs   desk.Needs
	arrived time.Time
	done    chan Outcome
}

// Batcher is the one way to change the desk.
type Batcher struct {
	store   *store.Store
	tail    *eventlog.Tail
	metrics *metrics.Metrics
	log     *slog.Logger
	queue   chan *pending
	stopped chan struct{}

	// The rest belongs to Run.
	view                   view
	coldUntil, lockedUntil time.Time
}

// NewBatcher returns a Batcher that answers nothing until it is Run.
func NewBatcher(s *store.Store, tail *eventlog.Tail, m *metrics.Metrics, log *slog.Logger) *Batcher {
	return &Batcher{store: s, tail: tail, metrics: m, log: log, queue: make(chan *pending, maxQueued), stopped: make(chan struct{})}
}

// Do returns the command's outcome once that is committed. A full queue refuses it.
func (b *Batcher) Do(request Request) Outcome {
	p := newPending(request)
	select {
	case b.queue <- p:
		return b.await(p)
	default:
		return b.count(refused(desk.CodeOverloaded, "too many commands are waiting; nothing was applied, so try again shortly"))
	}
}

// DoInTurn is Do for Allot's own commands, which wait for room in the queue.
func (b *Batcher) DoInTurn(request Request) Outcome {
	p := newPending(request)
	select {
	case b.queue <- p:
	case <-b.stopped:
	}
	return b.await(p)
}

func newPending(request Request) *pending {
	return &pending{request, request.Command.Needs(), time.Now(), make(chan Outcome, 1)}
}

func (b *Batcher) await(p *pending) Outcome {
	select {
	case outcome := <-p.done:
		return b.count(outcome)
	case <-b.stopped:
	}
	select {
	case outcome := <-p.done: // Run answers all that it takes before it stops.
		return b.count(outcome)
	default:
		return b.count(refused(desk.CodeUnavailable, "this node is shutting down; nothing was applied"))
	}
}

func (b *Batcher) count(outcome Outcome) Outcome {
	label := "ok"
	if outcome.Replayed {
		label = "replayed"
	} else if outcome.Refusal != nil {
		label = string(outcome.Refusal.Code)
	}
	b.metrics.Commands.WithLabelValues(label).Inc()
	return outcome
}

func refused(code desk.Code, detail string) Outcome {
	return Outcome{Refusal: &desk.Error{Code: code, Detail: detail}}
}

// Run commits batches until ctx is done. It finishes the batch in hand.
func (b *Batcher) Run(ctx context.Context) {
	defer close(b.stopped)
	var next *pending
	for {
		if next == nil {
			select {
			case next = <-b.queue:
			case <-ctx.Done():
				return
			}
		}
		var batch []*pending
		batch, next = b.gather(next)
		b.metrics.BatchSize.Observe(float64(len(batch)))
		b.settle(context.WithoutCancel(ctx), batch)
	}
}

// gather takes whatever is waiting. It has no timer, so a lone command waits for nothing.
func (b *Batcher) gather(first *pending) (batch []*pending, next *pending) {
	batch = append(make([]*pending, 0, 1+min(len(b.queue), maxBatch)), first)
	for len(batch) < maxBatch && !first.needs.Survey() {
		select {
		case p := <-b.queue:
			if p.needs.Survey() {
				return batch, p
			}
			batch = append(batch, p)
		default:
			return batch, nil
		}
	}
	return batch, nil
}
