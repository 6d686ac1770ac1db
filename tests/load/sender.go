package main

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"allot/tests/internal/client"
)

const (
	// retryTime is how long one request may go without a definite answer.
	retryTime = 20 * time.Second
	// maxStale is how often a client decides again before it asks only for room.
	maxStale = 20
)

// tally counts what one sender did, or several together.
type tally struct {
	commands, reads                   latencies
	applied, atCapacity, stale, retry int
}

func (t *tally) add(other tally) {
	t.commands = append(t.commands, other.commands...)
	t.reads = append(t.reads, other.reads...)
	t.applied += other.applied
	t.atCapacity += other.atCapacity
	t.stale += other.stale
	t.retry += other.retry
}

// sender is one well-behaved caller: it keys every command, repeats it until the
// answer is definite, and tells the audit what was acknowledged.
type sender struct {
	tally
	target *target
	api    *client.Client
	number int
	sent   int
}

// crew is a run's senders. There is one crew per run, as their numbers make their idempotency keys unique.
type crew []*sender

func (t *target) crew(size int) crew {
	senders := make(crew, size)
	for i := range senders {
		senders[i] = &sender{target: t, api: t.node(i), number: i}
	}
	return senders
}

// each runs work on all senders at once, and stops them at the first error.
func (c crew) each(ctx context.Context, work func(context.Context, *sender) error) error {
	return together(ctx, len(c), func(ctx context.Context, i int) error { return work(ctx, c[i]) })
}

// takeTally sums the senders' tallies and resets them.
func (c crew) takeTally() (total tally) {
	for _, s := range c {
		total.add(s.tally)
		s.tally = tally{}
	}
	return total
}

// together releases n goroutines from a barrier.
func together(ctx context.Context, n int, work func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	barrier := make(chan struct{})
	for i := range n {
		group.Go(func() error {
			<-barrier
			return work(ctx, i)
		})
	}
	close(barrier)
	return group.Wait()
}

// definite repeats a request through outages. Its time includes the repeats.
func definite[T any](ctx context.Context, s *sender, times *latencies, request func() (T, error)) (T, error) {
	began := time.Now()
	defer func() { times.add(time.Since(began)) }()
	return backoff.Retry(ctx, func() (T, error) {
		answer, err := request()
		if problem := client.ProblemOf(err); problem != nil && problem.RetryAfter == "" {
			err = backoff.Permanent(err)
		}
		return answer, err
	}, backoff.WithMaxElapsedTime(retryTime), backoff.WithNotify(func(error, time.Duration) { s.retry++ }))
}

func (s *sender) newKey() client.Header {
	s.sent++
	return client.IdempotencyKey(fmt.Sprintf("%s%d-%d", s.target.prefix, s.number, s.sent))
}

// command sends one that changes something. updateID is the one it names, if any.
func (s *sender) command(ctx context.Context, updateID *int64, send func(key client.Header) (client.Result, error)) (client.Result, error) {
	key := s.newKey()
	result, err := definite(ctx, s, &s.commands, func() (client.Result, error) { return send(key) })
	switch code := client.CodeOf(err); {
	case err == nil:
		s.applied++
		s.target.audit.Acknowledge(result, updateID)
	case code == client.AtCapacity:
		s.atCapacity++
	case code == client.StaleUpdateID:
		s.stale++
	}
	return result, err
}

func (s *sender) createQueue(ctx context.Context, queue client.NewQueue) error {
	_, err := s.command(ctx, nil, func(key client.Header) (client.Result, error) { return s.api.CreateQueue(ctx, queue, key) })
	return err
}

func (s *sender) createAssignee(ctx context.Context, assignee client.NewAssignee) error {
	_, err := s.command(ctx, nil, func(key client.Header) (client.Result, error) { return s.api.CreateAssignee(ctx, assignee, key) })
	return err
}

func (s *sender) createTicket(ctx context.Context, ticket client.NewTicket) (sequence int64, err error) {
	result, err := s.command(ctx, nil, func(key client.Header) (client.Result, error) { return s.api.CreateTicket(ctx, ticket, key) })
	return result.Sequence, err
}

// readAssignee reads as a helpdesk would, from a read model that may lag, but not from before the token.
func (s *sender) readAssignee(ctx context.Context, id string, token int64) (client.Assignee, error) {
	view, err := definite(ctx, s, &s.reads, func() (client.AssigneeView, error) {
		return s.api.Assignee(ctx, id, client.Freshness{MinSequence: token})
	})
	return view.Assignee, err
}

// give sends a command under compare-and-set, and after a stale update_id sends
// it again with the state in the refusal. Whether there is room is left to the
// service, since that is what is being tested.
func (s *sender) give(ctx context.Context, to client.Assignee, send func(client.Holder, client.Header) (client.Result, error)) (client.Result, error) {
	for attempt := 0; ; attempt++ {
		holder := client.AsRead(to)
		if attempt == maxStale {
			holder = client.IfRoom(to.ID)
		}
		result, err := s.command(ctx, holder.UpdateID, func(key client.Header) (client.Result, error) { return send(holder, key) })
		problem := client.ProblemOf(err)
		if problem == nil || problem.Code != client.StaleUpdateID || problem.Assignee == nil || holder.IfRoom {
			return result, err
		}
		to = *problem.Assignee
	}
}
