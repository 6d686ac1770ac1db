package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"allot/tests/internal/client"
)

const (
	// keepUpTarget is the longest that an event may take to reach a receiver that is keeping up.
	keepUpTarget = time.Second
	maxBatchSize = 1000
	maxCallTime  = 5 * time.Second
)

type webhooksCommand struct {
	Target    targetFlags   `embed:""`
	Rate      int           `help:"Events a second." default:"2000"`
	Timing    timingFlags   `embed:""`
	BatchSize int           `help:"The subscription's batch_size." default:"500"`
	CallTime  time.Duration `help:"How long the receiver takes over each call." default:"100ms"`
	Clients   int           `help:"Clients that send the commands." default:"256"`
}

func (c *webhooksCommand) Validate() error {
	switch {
	case slices.ContainsFunc(c.Target.URL, isRemote):
		return errors.New("the webhook receiver listens on loopback, so each --url must be on loopback too")
	case c.CallTime < 0 || c.CallTime > maxCallTime:
		return fmt.Errorf("--call-time must be from 0s to %v", maxCallTime)
	}
	return cmp.Or(c.Timing.check(c.Rate), within("batch-size", c.BatchSize, 1, maxBatchSize), within("clients", c.Clients, 1, maxClients))
}

func (c *webhooksCommand) Run(ctx context.Context, screen console) error {
	c.Target.env = []string{"ALLOT_WEBHOOK_ALLOW=" + receiverHost}
	return c.Target.use(ctx, screen, func(t *target) error {
		screen.section("Allot: " + t.String())
		if err := c.keepUp(ctx, screen, t, t.crew(c.Clients)); err != nil {
			return err
		}
		if err := t.inspect(ctx, screen); err != nil {
			return err
		}
		return screen.verdict(t.audit)
	})
}

// keepUp sends commands of one event each in an open loop, while a slow receiver takes them all.
func (c *webhooksCommand) keepUp(ctx context.Context, screen console, t *target, senders crew) error {
	head, err := t.rest(ctx)
	if err != nil {
		return err
	}
	var (
		plan      schedule
		reached   string
		sequences []int64
		arrivals  []time.Time
	)
	hook := &receiver{at: head, batched: c.BatchSize > 1, callTime: c.CallTime, step: func() { arrivals = append(arrivals, time.Now()) }}
	err = hook.serve(ctx, t, c.BatchSize, func(ctx context.Context) (last int64, err error) {
		plan = c.Timing.start(c.Rate)
		sequences = make([]int64, plan.total)
		bar := screen.progress("Sending", plan.total)
		defer bar.finish()
		reached, err = plan.follow(ctx, senders, func(ctx context.Context, s *sender, i int) (err error) {
			defer bar.step()
			sequences[i], err = s.createTicket(ctx, client.NewTicket{ID: t.id("delivered", i)})
			return err
		})
		return slices.Max(sequences), err
	})
	if err != nil {
		return err
	}

	hook.mu.Lock()
	defer hook.mu.Unlock()
	var delays latencies
	for i := plan.unmeasured; i < plan.total; i++ {
		delays.add(arrivals[sequences[i]-head-1].Sub(plan.due(i)))
	}
	screen.section(fmt.Sprintf("A receiver that takes %v a call, with a batch_size of %s", c.CallTime, number(c.BatchSize)),
		row{"Commands", fmt.Sprintf("%s measured; %s a second due, %s sent", number(len(delays)), number(c.Rate), reached)},
		row{"Deliveries", fmt.Sprintf("%s events in %s calls, in order and verified; repeats: %s", number(len(arrivals)), number(hook.calls), number(hook.repeats))},
		judged("Commit to receiver", delays.String(), delays.percentile(100) < keepUpTarget, "all under "+keepUpTarget.String()),
		row{"Command latency", senders.takeTally().commands.String()},
		row{"Timed from before the command is sent until the receiver is done, so the times can only overstate."})
	return nil
}
