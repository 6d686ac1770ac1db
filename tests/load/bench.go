package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"allot/internal/local"
	"allot/tests/internal/stack"
)

// Every system runs on a Postgres with these settings. fsync and synchronous_commit stay on.
var benchPostgres = local.PostgresOptions{Settings: []string{"shared_buffers=1GB", "max_wal_size=8GB"}}

type benchCommand struct {
	Only    []string      `help:"Parts to run." enum:"commands,batches,nodes,outcomes,reads,lag,overload,curve,scale,release,workspaces,idle,fairness,removal,pages,heartbeats,erasure,reports,reporting" default:"commands,batches,nodes,outcomes,reads,lag,overload,curve,scale,release,workspaces,idle,fairness,removal,pages,heartbeats,erasure,reports,reporting"`
	Rounds  int           `help:"Rounds of each comparison, of which the median is reported." default:"3"`
	Round   time.Duration `help:"Length of a round." default:"4s"`
	Hold    time.Duration `help:"How long the peak rate is held." default:"60s"`
	Clients int           `help:"Clients that send commands. A quarter as many read." default:"256"`
	Tickets int           `help:"Tickets in the large desk. It has a hundredth as many assignees, and the small desk a tenth of both." default:"1000000"`
	Events  int           `help:"Events in the log for erasure and reports, and outcomes that are stored." default:"5000000"`
	NoLog   bool          `help:"For reports, store the figures directly, and don't time counting them from a log."`
	Idle    int           `help:"Idle workspaces." default:"1000"`
	Large   int           `help:"Tickets with 16 KiB attributes, for removal and pages." default:"4000"`
	Roster  rosterFlags   `embed:""`
	Against string        `help:"Another build of cmd/api, for release, removal and pages to measure too." placeholder:"BINARY" type:"existingfile"`
	WAL     int           `name:"wal-mb" help:"Write-ahead log files to make beforehand, as a Postgres in service has them." default:"2048"`
	Plot    string        `help:"Write the curve to this SVG file." placeholder:"FILE" type:"path"`
}

// bench is one run. It only ever aims at processes that it started, on loopback.
type bench struct {
	benchCommand
	screen          console
	stack           *stack.Stack
	allot, textbook *system
	// peak is Allot's commands a second, once measured.
	peak float64
	// bare is pgbench's database and its best number of clients, once found.
	bare struct {
		url     string
		clients int
	}
}

func (c benchCommand) Run(ctx context.Context, screen console) (err error) {
	if err := cmp.Or(
		within("rounds", c.Rounds, 1, 15), within("clients", c.Clients, 4, maxClients), within("tickets", c.Tickets, 1000, 10_000_000),
		within("round", int(c.Round.Milliseconds()), 100, 60_000), within("hold", int(c.Hold.Milliseconds()), 100, 600_000),
		within("events", c.Events, 1000, 50_000_000), within("wal-mb", c.WAL, 0, 8192), within("idle", c.Idle, 1, 10_000), within("large", c.Large, 1, maxCapacity), c.Roster.check(),
	); err != nil {
		return err
	}
	b := &bench{benchCommand: c, screen: screen}
	if b.stack, err = b.startStack(ctx, stack.Options{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.stack.Stop()) }()
	b.allot = allotOf(b.stack)
	stopTextbook, err := b.startTextbook(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stopTextbook()) }()
	if err := b.allot.keepRouterBusy(ctx); err != nil {
		return err
	}

	_, _ = fmt.Fprintf(screen.out, "Medians of %d rounds of %v, on %d cores that clients, service, Postgres and Redis share.\n", c.Rounds, c.Round, runtime.NumCPU())
	for _, part := range []struct {
		name string
		run  func(context.Context) error
	}{
		{"commands", b.commands},
		{"batches", b.batches},
		{"nodes", b.nodes},
		{"outcomes", b.outcomes},
		{"reads", b.reads},
		{"lag", b.lag},
		{"overload", b.overload},
		{"curve", b.curve},
		{"scale", b.scale},
		{"release", b.release},
		{"workspaces", b.workspaces},
		{"fairness", b.fairness},
		{"idle", b.idle},
		{"removal", b.removal},
		{"pages", b.pages},
		{"heartbeats", b.heartbeats},
		{"erasure", b.erasure},
		{"reports", b.reports},
		{"reporting", b.reporting},
	} {
		if slices.Contains(c.Only, part.name) {
			// The checkpoint frees the last part's write-ahead log for reuse.
			if err := cmp.Or(runSQL(ctx, b.stack.DatabaseURL, "CHECKPOINT"), part.run(ctx)); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
	}
	return nil
}

func (b *bench) startStack(ctx context.Context, options stack.Options) (*stack.Stack, error) {
	defer b.screen.progress("Building Allot and starting its stores", unknownTotal).finish()
	options.Postgres = benchPostgres
	s, err := stack.Start(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := reserveWAL(ctx, s.DatabaseURL, b.WAL); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// figure is one round's result, or the medians of several.
type figure struct {
	rate     float64
	p50, p99 time.Duration
	// slowest and fastest are the rates of the extreme rounds.
	slowest, fastest float64
}

func (f figure) row(name string) row {
	return row{
		name, number(int(f.rate)) + " a second", fmt.Sprintf("(%s to %s)", number(int(f.slowest)), number(int(f.fastest))),
		"p50 " + millis(f.p50), "p99 " + millis(f.p99),
	}
}

func millis(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

// contender is something that can be measured for a length of time.
type contender func(context.Context, time.Duration) (figure, error)

// alternate warms each contender up, then gives them turns, so that the machine's moods hit all alike.
func (b *bench) alternate(ctx context.Context, label string, length time.Duration, contenders ...contender) ([]figure, error) {
	running := b.screen.progress(label, (b.Rounds+1)*len(contenders))
	defer running.finish()
	rounds := make([][]figure, len(contenders))
	for round := range b.Rounds + 1 {
		for i, measure := range contenders {
			length := length
			if round == 0 {
				length /= 4
			}
			f, err := measure(ctx, length)
			if err != nil {
				return nil, err
			}
			if running.step(); round > 0 {
				rounds[i] = append(rounds[i], f)
			}
		}
	}
	medians := make([]figure, len(contenders))
	for i, figures := range rounds {
		rates := sorted(figures, func(f figure) float64 { return f.rate })
		medians[i] = figure{
			rate: rates[len(rates)/2], slowest: rates[0], fastest: rates[len(rates)-1],
			p50: sorted(figures, func(f figure) time.Duration { return f.p50 })[len(rates)/2],
			p99: sorted(figures, func(f figure) time.Duration { return f.p99 })[len(rates)/2],
		}
	}
	return medians, nil
}

func sorted[T cmp.Ordered](figures []figure, of func(figure) T) []T {
	values := make([]T, len(figures))
	for i, f := range figures {
		values[i] = of(f)
	}
	slices.Sort(values)
	return values
}

// judged sets a result beside its target. A miss is reported, and is no error: it depends on the machine.
func judged(name, value string, met bool, target string) row {
	if met {
		return row{name, value, "met: " + target}
	}
	return row{name, value, "MISSED: " + target}
}

func atLeast(name string, ratio, least float64) row {
	return judged(name, fmt.Sprintf("%.2f×", math.Floor(100*ratio)/100), ratio >= least, fmt.Sprintf("%g× or more", least))
}

func under(name string, d, limit time.Duration) row {
	return judged(name, d.Round(limit/1000).String(), d < limit, "under "+limit.String())
}

func none(name string, count int) row { return judged(name, number(count), count == 0, "none") }
