package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"allot/tests/internal/client"
)

const (
	maxPruneTickets = 5_000_000
	leastPeakShare  = 0.7
	eventsPerTicket = 3
)

type pruneCommand struct {
	Part string `help:"rate, steady or both." enum:"rate,steady,both" default:"both"`

	Tickets  int           `help:"Closed tickets for the rate part to prune, of three events each." default:"200000"`
	Clients  int           `help:"Clients that send commands as fast as they are answered." default:"256"`
	Duration time.Duration `help:"How long each rate is measured, at most." default:"10s"`

	Rate    int           `help:"Commands a second in the steady part." default:"1000"`
	Span    time.Duration `help:"How much of the log the steady part keeps. It runs for ten times this." default:"3m"`
	Naptime time.Duration `help:"Postgres's autovacuum_naptime, for a span under a minute. The default is Postgres's own."`
	KeepAll bool          `help:"Prune nothing in the steady part, to see what it would come to."`
}

func (c *pruneCommand) Validate() error {
	if c.Span < time.Second || c.Duration <= 0 || c.Naptime != 0 && c.Naptime < time.Second {
		return errors.New("--span and --naptime must be 1s or more, and --duration more than 0")
	}
	return cmp.Or(within("tickets", c.Tickets, 1, maxPruneTickets), within("clients", c.Clients, 1, maxClients), within("rate", c.Rate, 1, 50_000))
}

// Run gives each part a deployment of its own, so that neither inherits the other's free space.
func (c *pruneCommand) Run(ctx context.Context, screen console) error {
	for _, part := range []struct {
		name string
		run  func(context.Context, console, *system) error
	}{{"rate", c.rate}, {"steady", c.steady}} {
		if c.Part != part.name && c.Part != "both" {
			continue
		}
		if err := (targetFlags{Nodes: 1}).use(ctx, screen, func(t *target) error {
			s := allotOf(t.own)
			if err := s.keepRouterBusy(ctx); err != nil {
				return err
			}
			if err := part.run(ctx, screen, s); err != nil {
				return err
			}
			return s.requireSound(ctx, screen)
		}); err != nil {
			return err
		}
	}
	return nil
}

// lives is clients that each take one ticket after another through being created, assigned and closed.
func (s *system) lives(ctx context.Context, clients int, keyed bool) ([]actor, error) {
	c, err := s.cast(ctx, clients, 0, func() {})
	return actorsOf(clients, func(i int) actor {
		applied := 0
		return func(w *wire) (err error) {
			w.unkeyed = !keyed
			switch id := c.ticket(i) + "-" + strconv.Itoa(applied/eventsPerTicket); applied % eventsPerTicket {
			case 0:
				_, err = w.call("/v1/tickets", `{"id":"`+id+`","subject":"Cannot sign in"}`)
			case 1:
				_, err = w.call("/v1/tickets/"+id+"/assign", ifRoom(c.assignee(i)))
			default:
				_, err = w.call("/v1/tickets/"+id+"/close", "{}")
			}
			if err == nil {
				applied++
			}
			return err
		}
	}), err
}

func (s *system) prune(ctx context.Context, through int64) (client.AdminJob, error) {
	started, err := s.api.Prune(ctx, through)
	if err != nil {
		return started.Job, err
	}
	job, err := s.api.AwaitJob(ctx, started.Job.ID)
	if err == nil && len(job.HeldBackBy) > 0 {
		err = fmt.Errorf("pruning was held back by %v", job.HeldBackBy)
	}
	return job, err
}

// rate measures the peak before and after, as the log's size and the machine both drift.
func (c *pruneCommand) rate(ctx context.Context, screen console, s *system) error {
	through, err := c.fill(ctx, screen, s)
	if err != nil {
		return err
	}
	actors, err := s.spread(ctx, c.Clients)
	if err != nil {
		return err
	}
	peak := thenSettle(s.closedLoop(actors), s)
	before, err := peak(ctx, c.Duration)
	if err != nil {
		return err
	}

	var (
		pruning     errgroup.Group
		over, began = make(chan struct{}), time.Now()
	)
	pruning.Go(func() error {
		defer close(over)
		_, err := s.prune(ctx, through)
		return err
	})
	during, err := s.closedLoopUntil(ctx, actors, c.Duration, over)
	loaded := time.Since(began)
	floor, unknown := s.api.Floor(ctx)
	if err = errors.Join(err, unknown, pruning.Wait()); err != nil {
		return err
	}
	idle := time.Since(began) - loaded
	after, err := peak(ctx, c.Duration)
	if err != nil {
		return err
	}

	rows := []row{
		{"Peak, before and after", number(int(before.rate)) + " and " + number(int(after.rate)) + " commands a second"},
		{"While pruning", fmt.Sprintf("%s commands a second for %.1f s; p99 %v, against %v before", number(int(during.rate)), loaded.Seconds(),
			during.p99.Round(time.Millisecond), before.p99.Round(time.Millisecond))},
		atLeast("Share of the mean peak", 2*during.rate/(before.rate+after.rate), leastPeakShare),
		{"Events pruned meanwhile", rate(int(floor), loaded)},
	}
	if floor < through {
		rows = append(rows, row{"And with no commands", rate(int(through-floor), idle)})
	}
	screen.section("Pruning "+number(through)+" events", rows...)
	return nil
}

// fill sends every command with an idempotency key, so pruning has an outcome to copy for each event.
func (c *pruneCommand) fill(ctx context.Context, screen console, s *system) (head int64, _ error) {
	actors, err := s.lives(ctx, seedClients, true)
	if err != nil {
		return 0, err
	}
	var turns atomic.Int64
	filling := screen.progress("Filling the log", eventsPerTicket*c.Tickets)
	defer filling.finish()
	if _, _, err := s.drive(ctx, actors, seedTimeout, func() {}, func() (time.Time, bool) {
		filling.step()
		return time.Now(), turns.Add(1) <= int64(eventsPerTicket*c.Tickets)
	}); err != nil {
		return 0, err
	}
	if err := s.settle(ctx); err != nil {
		return 0, err
	}
	return s.api.Head(ctx)
}

func (s *system) requireSound(ctx context.Context, screen console) error {
	checking := screen.progress("Verifying and reconciling", unknownTotal)
	defer checking.finish()
	api := s.api.WithTimeout(seedTimeout)
	verified, err := api.Verify(ctx)
	if err != nil {
		return err
	}
	reconciled, err := api.Reconcile(ctx)
	if err != nil {
		return err
	}
	checking.finish()
	screen.section("Afterwards", none("Violations", len(verified.Violations)), none("Divergences", int(reconciled.Diverged)))
	if len(verified.Violations) > 0 || reconciled.Diverged > 0 {
		return errAuditFailed
	}
	return nil
}
