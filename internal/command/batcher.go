// Package command is the write side. It decides many commands in Go and commits
// them in one call, under a compare-and-set on every row that they read.
package command

import (
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/metrics"
	"allot/internal/store"
)

const (
	maxQueued = 1024
	maxBatch  = 512
	// maxBatchBytes ends a batch of large commands early.
	maxBatchBytes = 2 << 20
	// maxWait is how long a command may go without being sent to Postgres.
	maxWait     = 4 * time.Second
	gatherEvery = 25 * time.Millisecond
)

var (
	overloaded = refused(desk.CodeOverloaded, "too many commands are waiting; nothing was applied, so try again shortly")
	unknown    = refused(desk.CodeOutcomeUnknown,
		"Postgres was lost while committing, so the command may have been applied; send it again with the same Idempotency-Key")
)

// Request is a checked command, and who sent it.
type Request struct {
	Command       desk.Command
	Actor         string
	OnBehalfOf    *string
	CorrelationID string
	// Agent is set if the sender may act only as that assignee.
	Agent *desk.Agent
	// Size is that of the command's body, in bytes.
	Size int
	// Idempotency is zero if the command has no key.
	Idempotency Idempotency
}

// Scope is whose the request's idempotency key is. No actor's name has a control character, so none is an assignee's scope.
func (r Request) Scope() string {
	if r.Agent != nil {
		return "\x01" + string(r.Agent.AssigneeID)
	}
	return r.Actor
}

// Outcome is a command's answer or its refusal.
type Outcome struct {
	desk.Answer
	// Sequence is the token: that of the command's last event.
	Sequence int64
	Refusal  *desk.Error
	Replayed bool
}

// Undecided reports whether the command has to be sent again.
func (o Outcome) Undecided() bool { return o.Refusal != nil && o.Refusal.Passes() }

type pending struct {
	Request
	needs   desk.Needs
	arrived time.Time
	done    chan Outcome
	// series is nil for a command that came by itself.
	series *series
}

func (p *pending) searches() bool { return len(p.needs.Searches) > 0 }

func (p *pending) answer(outcome Outcome) {
	if p.series != nil && outcome.Undecided() {
		p.series.broken = true
	} else if p.series != nil && p.series.broken {
		outcome = unknown // It was sent early. The caller sends all again from the first that has no outcome.
	}
	p.done <- outcome
}

// Batcher is the one way to change a workspace's desk.
type Batcher struct {
	// OnRemoval, if set, is told of removed assignees after the commit and before the answer. It holds up no other command.
	OnRemoval func([]desk.ID)

	store   store.Workspace
	tail    *eventlog.Tail
	metrics *metrics.Metrics
	log     *slog.Logger
	queue   chan *pending
	stopped chan struct{}
	limiter atomic.Pointer[rate.Limiter]
	// seriesRoom is the part of the queue that series may take.
	seriesRoom *semaphore.Weighted

	// The rest belongs to Run, which lends it to draftAhead for the length of a commit.
	view                   view
	coldUntil, lockedUntil time.Time
	// next is the coming batch, as far as it has left the queue. A command that searches is a batch by itself, and waits aside.
	next  []*pending
	aside *pending
	// ahead is next, if that was decided beside the last commit.
	ahead *draft
}

// NewBatcher returns a Batcher that answers nothing until it is Run.
func NewBatcher(s store.Workspace, tail *eventlog.Tail, m *metrics.Metrics, log *slog.Logger) *Batcher {
	return &Batcher{
		store: s, tail: tail, metrics: m, log: log,
		queue: make(chan *pending, maxQueued), stopped: make(chan struct{}), seriesRoom: semaphore.NewWeighted(maxQueued / 2),
	}
}

// Do returns the command's outcome once that is committed. A full queue refuses it.
func (b *Batcher) Do(request Request) Outcome {
	p := newPending(request)
	select {
	case b.queue <- p:
	default:
		return b.count(overloaded)
	}
	outcome := b.await(p)
	b.noteRemovals(outcome)
	return outcome
}

func (b *Batcher) noteRemovals(outcomes ...Outcome) {
	var removed []desk.ID
	for _, outcome := range outcomes {
		removed = outcome.Removed(removed)
	}
	if removed != nil && b.OnRemoval != nil {
		b.OnRemoval(removed)
	}
}

// DoTogether is Do for a command that comes in thousands and can wait a moment, as a heartbeat
// does. Those of each gatherEvery share a batch, where they would otherwise have a commit each.
func (b *Batcher) DoTogether(request Request) Outcome {
	time.Sleep(time.Until(time.Now().Truncate(gatherEvery).Add(gatherEvery)))
	return b.Do(request)
}

// DoInTurn is Do for Allot's own commands, which wait for room in the queue.
func (b *Batcher) DoInTurn(request Request) Outcome {
	p := newPending(request)
	b.join(p)
	return b.await(p)
}

func (b *Batcher) join(p *pending) {
	select {
	case b.queue <- p:
	case <-b.stopped:
	}
}

func newPending(request Request) *pending {
	if request.Agent != nil {
		request.Command = request.Agent.Confine(request.Command)
	}
	return &pending{request, request.Command.Needs(), time.Now(), make(chan Outcome, 1), nil}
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
	if outcome.Refusal == desk.ErrOvertaken {
		return outcome // It is sent again, and counted then.
	} else if outcome.Replayed {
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
