package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"allot/tests/internal/client"
)

const (
	streamTarget = 50 * time.Millisecond
	maxStreams   = 5000
)

type eventsCommand struct {
	Target  targetFlags `embed:""`
	Rate    int         `help:"Commands a second." default:"200"`
	Timing  timingFlags `embed:""`
	Streams int         `help:"Open streams, spread over the nodes." default:"100"`
	Backlog int         `help:"Events that a new subscriber catches up on. 0 skips it." default:"10000"`
	Clients int         `help:"Clients that send the commands." default:"64"`
}

func (c *eventsCommand) Validate() error {
	if c.Backlog > 0 && slices.ContainsFunc(c.Target.URL, isRemote) {
		return errors.New("the webhook receiver listens on loopback, so each --url must be on loopback too; --backlog 0 skips webhooks")
	}
	return cmp.Or(c.Timing.check(c.Rate), within("streams", c.Streams, 1, maxStreams),
		within("backlog", c.Backlog, 0, maxEntities), within("clients", c.Clients, 1, maxClients))
}

func (c *eventsCommand) Run(ctx context.Context, screen console) error {
	c.Target.env = []string{"ALLOT_WEBHOOK_ALLOW=" + receiverHost}
	return c.Target.use(ctx, screen, func(t *target) error {
		senders := t.crew(c.Clients)
		screen.section("Allot: " + t.String())
		if err := c.broadcast(ctx, screen, t, senders); err != nil {
			return fmt.Errorf("the streams: %w", err)
		}
		if c.Backlog > 0 {
			if err := c.catchUp(ctx, screen, t, senders); err != nil {
				return fmt.Errorf("the subscriber: %w", err)
			}
		}
		if err := t.inspect(ctx, screen); err != nil {
			return err
		}
		return screen.verdict(t.audit)
	})
}

// broadcast sends commands of one event each in an open loop, while every stream reads the whole log.
func (c *eventsCommand) broadcast(ctx context.Context, screen console, t *target, senders crew) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	head, err := t.rest(ctx)
	if err != nil {
		return err
	}
	streams := make([]*client.Stream, c.Streams)
	for i := range streams {
		stream, err := t.node(i).Stream(ctx, head, client.EventFilter{})
		if err != nil {
			return err
		}
		defer func() { _ = stream.Close() }()
		streams[i] = stream
	}

	plan := c.Timing.start(c.Rate)
	bar := screen.progress("Streaming", plan.total)
	defer bar.finish()
	var (
		reached   string
		last      atomic.Int64
		sequences = make([]int64, plan.total)
		arrivals  = make([][]time.Time, c.Streams)
	)
	last.Store(math.MaxInt64)
	err = observe(ctx, stop, func() (err error) {
		reached, err = plan.follow(ctx, senders, func(ctx context.Context, s *sender, i int) (err error) {
			defer bar.step()
			sequences[i], err = s.createTicket(ctx, client.NewTicket{ID: t.id("streamed", i)})
			return err
		})
		if err != nil {
			return err
		}
		// One more event wakes the readers, to find that they are past the end.
		last.Store(slices.Max(sequences))
		_, err = senders[0].createTicket(ctx, client.NewTicket{ID: t.id("streamed", plan.total)})
		return err
	}, func() error {
		return together(ctx, c.Streams, func(_ context.Context, i int) (err error) {
			if arrivals[i], err = readInOrder(streams[i].NextSequence, head, &last); err != nil {
				stop(fmt.Errorf("stream %d: %w", i+1, err))
			}
			return err
		})
	})
	if err != nil {
		return err
	}

	var delays latencies
	for _, arrived := range arrivals {
		for i := plan.unmeasured; i < plan.total; i++ {
			delays.add(arrived[sequences[i]-head-1].Sub(plan.due(i)))
		}
	}
	bar.finish()
	screen.section("Streams",
		row{"Commands", fmt.Sprintf("%s measured; %s a second due, %s sent", number(plan.total-plan.unmeasured), number(c.Rate), reached)},
		row{"Deliveries", fmt.Sprintf("%s to %s streams, with no gap or repeat", number(len(delays)), number(c.Streams))},
		judged("Commit to reader", delays.String(), delays.percentile(99) < streamTarget, "p99 under "+streamTarget.String()),
		row{"Command latency", senders.takeTally().commands.String()},
		row{"Timed from before the command is sent, so the times include its commit and can only overstate."})
	return nil
}

// readInOrder gives the time at which each event after head arrived, until one is beyond last.
func readInOrder(next func() (int64, error), head int64, last *atomic.Int64) (arrived []time.Time, err error) {
	for at := head; at <= last.Load(); at++ {
		sequence, err := next()
		if err != nil {
			return nil, fmt.Errorf("it ended after sequence %d: %w", at, err)
		}
		if sequence != at+1 {
			return nil, fmt.Errorf("sequence %d follows %d", sequence, at)
		}
		arrived = append(arrived, time.Now())
	}
	return arrived, nil
}
