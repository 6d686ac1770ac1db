// Package router is the loop that gives waiting tickets to assignees, and acts on deadlines.
//
// It only proposes. It follows the log into a planner.Board, and sends the board's
// plans as ordinary commands, which the write path decides from Postgres. So a
// board that is behind, or two routers at once, can waste work but break nothing.
package router

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"allot/internal/cadence"
	"allot/internal/command"
	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/metrics"
	"allot/internal/planner"
	"allot/internal/store"
)

const (
	// maxPerCommand bounds one command, so that callers' commands aren't kept waiting.
	maxPerCommand = 256
	retryPause    = 100 * time.Millisecond
	// clockMargin covers the small error between the router's reading of Postgres's clock and
	// the write path's. The router plans that far in the past, so that it never proposes too early.
	clockMargin    = 10 * time.Millisecond
	readClockEvery = 30 * time.Second
)

// Router is run by the node that holds its lease.
type Router struct {
	Store    store.Workspace
	Tail     *eventlog.Tail
	Commands *command.Batcher
	Metrics  *metrics.Metrics
	Log      *slog.Logger

	rest atomic.Pointer[rest]
}

type rest struct {
	at    int64
	until time.Time
}

// Resting reports whether the router has followed the log up to the sequence at, has
// nothing to propose, and needs to run again only when the log moves or at until. That is
// on Postgres's clock, and zero for never. It is false while the router watches for a
// damaged row to be mended, which no event announces. Any goroutine may call it.
func (r *Router) Resting() (at int64, until time.Time, ok bool) {
	if rest := r.rest.Load(); rest != nil {
		return rest.at, rest.until, true
	}
	return 0, time.Time{}, false
}

// loop is the state of one Run.
type loop struct {
	*Router
	// board is nil until it is loaded. It holds the log up to at.
	board  *planner.Board
	at     desk.Position
	damage damage
	// refusals counts the plans in a row of which nothing was carried out.
	refusals int

	// Postgres's clock, which deadlines are in, was ahead of this node's by skew.
	skew      time.Duration
	clockRead time.Time

	waiting, unreadable gaugeShare
}

// errLost means that the board must be loaded again.
var errLost = errors.New("the router has lost track of the desk")

// Run routes until ctx is done.
func (r *Router) Run(ctx context.Context) {
	l := &loop{Router: r, waiting: gaugeShare{gauge: r.Metrics.RouterWaiting}, unreadable: gaugeShare{gauge: r.Metrics.RouterUnreadable}}
	defer l.waiting.set(0)
	defer l.unreadable.set(0)
	outage := cadence.Outage{Log: r.Log, Of: "router"}
	for ctx.Err() == nil {
		var err error
		if l.board == nil {
			err = l.load(ctx)
		} else if err = l.pass(ctx); errors.Is(err, errLost) {
			l.board = nil
		}
		if outage.Note(ctx, err) {
			cadence.Sleep(ctx, retryPause)
		}
	}
}

// pass catches up, routes, acts on deadlines, and waits if there was nothing to do.
func (l *loop) pass(ctx context.Context) error {
	if err := l.readClock(ctx); err != nil {
		return err
	}
	head, moved := l.Tail.Head()
	if _, err := l.follow(ctx, head.Sequence, ""); err != nil {
		return err
	}
	if err := l.recheck(ctx); err != nil {
		return err
	}
	l.waiting.set(l.board.Waiting())
	l.unreadable.set(l.damage.reported())

	plan := l.board.Plan(l.now(), maxPerCommand)
	if len(plan.Proposals)+len(plan.Due) == 0 {
		l.wait(ctx, moved)
		return nil
	}
	if err := l.carryOut(ctx, &plan); err != nil {
		return err
	}
	return l.wake(ctx, plan.Due)
}

// wait returns when the log moves, or time gives the router something to do.
func (l *loop) wait(ctx context.Context, moved <-chan struct{}) {
	longest, until := readClockEvery, l.board.NextPlanAt()
	if l.damage.watched() {
		longest = time.Until(l.damage.recheckAt)
	} else {
		l.rest.Store(&rest{l.at.Sequence, until})
		defer l.rest.Store(nil)
	}
	if !until.IsZero() {
		longest = min(longest, until.Sub(l.now()))
	}
	cadence.Wait(ctx, longest, moved)
}

func (l *loop) readClock(ctx context.Context) error {
	if time.Since(l.clockRead) < readClockEvery {
		return nil
	}
	now, err := l.Store.Now(ctx)
	if err == nil {
		l.skew, l.clockRead = time.Until(now), time.Now()
	}
	return err
}

// now has no monotonic reading, as it is compared with stored times.
func (l *loop) now() time.Time { return time.Now().Add(l.skew - clockMargin).Round(0) }

// gaugeShare is one router's part of a gauge that all the routers of a process add to.
type gaugeShare struct {
	gauge prometheus.Gauge
	value int
}

func (g *gaugeShare) set(value int) {
	if value != g.value {
		g.gauge.Add(float64(value - g.value))
		g.value = value
	}
}
