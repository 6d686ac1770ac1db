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
	"sync"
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

// Router is one workspace's. Run is for the node that holds its lease, and the other methods work on any node.
type Router struct {
	Store    store.Workspace
	Tail     *eventlog.Tail
	Commands *command.Batcher
	// ServingSince returns the end of the last outage, and is false during what may be one.
	ServingSince func() (time.Time, bool)
	Metrics      *metrics.Metrics
	Log          *slog.Logger

	rest atomic.Pointer[rest]
	// picked has the desk.ID of each ticket that a Next is about to take.
	picked sync.Map

	// mu guards loop, which is nil unless the router is running or has been asked something lately.
	mu      sync.Mutex
	loop    *loop
	running bool
	unused  *time.Timer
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

// loop is a board, and all that goes with keeping it up to date.
type loop struct {
	*Router
	// board is nil until it is loaded. It holds the log up to at.
	board  *planner.Board
	at     desk.Position
	damage damage
	// everyOpen is set once a list in routing order has been asked for.
	everyOpen bool
	// failedAt is when Postgres last failed the router, on its clock. Heartbeats may have failed too.
	failedAt time.Time
	// refusals counts the plans in a row of which nothing was carried out.
	refusals int

	// Postgres's clock, which deadlines are in, was ahead of this node's by skew.
	skew      time.Duration
	clockRead time.Time
}

// errLost means that the board must be loaded again.
var errLost = errors.New("the router has lost track of the desk")

// Run routes until ctx is done.
func (r *Router) Run(ctx context.Context) {
	waiting, unreadable := gaugeShare{gauge: r.Metrics.RouterWaiting}, gaugeShare{gauge: r.Metrics.RouterUnreadable}
	defer waiting.set(0)
	defer unreadable.set(0)
	r.setRunning(true)
	defer r.setRunning(false)
	outage := cadence.Outage{Log: r.Log, Of: "router"}
	for ctx.Err() == nil {
		_, moved := r.Tail.Head()
		var pause pause
		err := r.withLoop(func(l *loop) (err error) {
			if err = l.catchUp(ctx); err == nil {
				waiting.set(l.board.Waiting())
				unreadable.set(l.damage.reported())
				pause, err = l.pass(ctx)
			}
			if store.Unavailable(err) || desk.HasCode(err, desk.CodeUnavailable) || desk.HasCode(err, desk.CodeOutcomeUnknown) {
				l.failedAt = l.now()
			}
			return err
		})
		if errors.Is(err, errRenamed) {
			continue
		}
		if outage.Note(ctx, err) {
			cadence.Sleep(ctx, retryPause)
		} else if pause.longest > 0 {
			r.rest.Store(pause.rest)
			cadence.Wait(ctx, pause.longest, moved)
			r.rest.Store(nil)
		}
	}
}

// setRunning lets go of the board either way, so that a router starts from the tables.
func (r *Router) setRunning(running bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running, r.loop = running, nil
}

func (r *Router) withLoop(use func(*loop) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.loop == nil {
		r.loop = &loop{Router: r}
	}
	err := use(r.loop)
	if errors.Is(err, errLost) {
		r.loop.board = nil
	}
	return err
}

// catchUp brings the board to the head of the log as last known, and loads it if need be.
func (l *loop) catchUp(ctx context.Context) error {
	if l.board == nil {
		if err := l.load(ctx); err != nil {
			return err
		}
	}
	if err := l.readClock(ctx); err != nil {
		return err
	}
	head, _ := l.Tail.Head()
	if _, err := l.follow(ctx, head.Sequence, ""); err != nil {
		return err
	}
	return l.recheck(ctx)
}

// pause is how long the router may wait for the log to move. rest is nil while it watches for a row to be mended.
type pause struct {
	longest time.Duration
	rest    *rest
}

// pass routes and acts on deadlines. It returns a pause if there was nothing to do.
func (l *loop) pass(ctx context.Context) (pause, error) {
	now := l.now()
	since, serving := l.ServingSince()
	if !serving {
		since = now
	} else if l.failedAt.After(since) {
		since = l.failedAt
	}
	l.board.SetServingSince(since)
	if err := l.hear(ctx, now); err != nil {
		return pause{}, err
	}
	plan := l.board.Plan(now, maxPerCommand)
	if len(plan.Proposals)+len(plan.Due) == 0 {
		return l.pause(), nil
	}
	if err := l.carryOut(ctx, &plan); err != nil {
		return pause{}, err
	}
	return pause{}, l.wake(ctx, plan.Due, since)
}

// hear tells the board of heartbeats, which are not in the log.
func (l *loop) hear(ctx context.Context, now time.Time) error {
	unheard := l.board.Unheard(now)
	if len(unheard) == 0 {
		return nil
	}
	rows, err := l.Store.Heartbeats(ctx, unheard)
	for _, row := range rows {
		l.board.Put(row.Entity, 0)
	}
	return err
}

func (l *loop) pause() pause {
	until := l.board.NextPlanAt()
	p := pause{readClockEvery, &rest{l.at.Sequence, until}}
	if l.damage.watched() {
		p = pause{longest: time.Until(l.damage.recheckAt)}
	}
	if !until.IsZero() {
		p.longest = min(p.longest, until.Sub(l.now()))
	}
	return p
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
