package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"allot/tests/internal/client"
)

// floodFactor times the usual clients is more connections than Allot's queue and batch can hold.
const floodFactor = 10

// sample calls take at an interval while work runs, and once after.
func sample(ctx context.Context, every time.Duration, take, work func() error) error {
	done := make(chan struct{})
	var group errgroup.Group
	group.Go(func() error {
		for finished := false; !finished; {
			select {
			case <-done:
				finished = true
			case <-time.After(every):
			}
			if err := take(); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	err := work()
	close(done)
	return errors.Join(err, group.Wait())
}

// findPeak measures the peak rate, unless the commands part has.
func (b *bench) findPeak(ctx context.Context) error {
	if b.peak > 0 {
		return nil
	}
	actors, err := b.allot.spread(ctx, b.Clients)
	if err != nil {
		return err
	}
	figures, err := b.alternate(ctx, "Finding the peak rate", b.Round, b.allot.closedLoop(actors))
	if err == nil {
		b.peak = figures[0].rate
	}
	return err
}

func (b *bench) lag(ctx context.Context) error {
	if err := b.findPeak(ctx); err != nil {
		return err
	}
	actors, err := b.allot.spread(ctx, b.Clients)
	if err != nil {
		return err
	}
	visible, err := b.alternate(ctx, "Commit to visible, at half the peak rate", b.Round, b.visibility(actors))
	if err != nil {
		return err
	}

	holding := b.screen.progress("Holding the peak rate for "+b.Hold.String(), unknownTotal)
	defer holding.finish()
	var (
		held figure
		lags latencies
	)
	before, err := b.allot.storedBytes(ctx)
	if err != nil {
		return err
	}
	resident, err := b.allot.peakMemory(ctx, func() error {
		return sample(ctx, 50*time.Millisecond, func() error {
			view, err := b.allot.api.Ticket(ctx, "waiting", client.Freshness{})
			if err == nil && view.Projection.Source != "read_model" {
				err = errors.New("the read model fell out of use")
			}
			lags.add(time.Duration(view.Projection.LagSeconds * float64(time.Second)))
			return err
		}, func() (err error) {
			held, err = b.allot.closedLoop(actors)(ctx, b.Hold)
			return err
		})
	})
	if err != nil {
		return err
	}
	after, err := b.allot.storedBytes(ctx)
	if holding.finish(); err != nil {
		return err
	}
	third, stored := max(1, len(lags)/3), int(float64(after-before)/(held.rate*b.Hold.Seconds()))
	early, late := slices.Clone(lags[:third]).percentile(50), slices.Clone(lags[len(lags)-third:]).percentile(50)
	b.screen.section("Lag",
		row{"Commit to visible at " + number(int(visible[0].rate)) + " a second, p50", millis(visible[0].p50)},
		under("The same, p99", visible[0].p99, 15*time.Millisecond),
		row{"Rate held for " + b.Hold.String(), number(int(held.rate)) + " a second", "p50 " + millis(held.p50) + ", p99 " + millis(held.p99)},
		under("Highest lag meanwhile", lags.percentile(100), time.Second),
		row{"Median lag, first and last third", millis(early) + " and " + millis(late)},
		memory("Node's memory", resident, memoryLimit),
		judged("Postgres's growth", number(stored)+" bytes a command", stored <= 900, "900 or less"),
	)
	return nil
}

// visibility times one probe after another under background load. It counts
// from a ticket's updated_at, which is before its commit, so it can only overstate.
func (b *bench) visibility(background []actor) contender {
	return func(ctx context.Context, length time.Duration) (f figure, err error) {
		var (
			delays latencies
			load   offered
			api    = b.allot.api
		)
		err = sample(ctx, time.Millisecond, func() error {
			created, err := api.CreateTicket(ctx, client.NewTicket{})
			for seen := int64(0); err == nil && seen < created.Sequence; {
				var view client.TicketView
				if view, err = api.Ticket(ctx, "waiting", client.Freshness{}); view.Projection.Source == "read_model" {
					seen = view.Projection.Sequence
				}
			}
			if err == nil {
				delays.add(time.Since(created.Ticket.UpdatedAt))
			}
			return err
		}, func() (err error) {
			load, err = b.allot.openLoop(ctx, background, b.peak/2, length)
			return err
		})
		f = figureOf(delays, length)
		f.rate = load.accepted.rate
		return f, err
	}
}

// overload takes turns between the peak and half as much again, so that each is judged by its own moment's peak.
func (b *bench) overload(ctx context.Context) error {
	usual, err := b.allot.spread(ctx, b.Clients)
	if err != nil {
		return err
	}
	flood, err := b.allot.spread(ctx, floodFactor*b.Clients)
	if err != nil {
		return err
	}
	var (
		peak    figure
		rounds  []offered
		figures []figure
	)
	atPeak := func(ctx context.Context, length time.Duration) (_ figure, err error) {
		peak, err = b.allot.closedLoop(usual)(ctx, length)
		return peak, err
	}
	beyond := func(ctx context.Context, length time.Duration) (figure, error) {
		round, err := b.allot.openLoop(ctx, flood, 1.5*peak.rate, length)
		rounds = append(rounds, round)
		return round.accepted, err
	}
	resident, err := b.allot.peakMemory(ctx, func() (err error) {
		figures, err = b.alternate(ctx, "Offering 1.5 times the peak rate", b.Round*3/2, atPeak, beyond)
		return err
	})
	if err != nil {
		return err
	}
	median := rounds[slices.IndexFunc(rounds, func(o offered) bool { return o.accepted.rate == figures[1].rate })]
	b.screen.section(fmt.Sprintf("Offered 1.5 times the peak over %s connections, open loop", number(len(flood))),
		figures[0].row("The peak"), figures[1].row("Accepted"), median.refused.row("Refused as overloaded"))
	b.screen.section("Overload",
		atLeast("Accepted, against the peak", figures[1].rate/figures[0].rate, 0.7),
		memory("Node's memory", resident, memoryLimit),
		row{"Never sent, as every connection was busy", fmt.Sprintf("%.1f%%", 100*median.unsent)},
	)
	return nil
}
