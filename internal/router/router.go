// Package router gives waiting tickets to assignees, and acts on deadlines.
//
// It only proposes. It follows the log into a board in memory, plans from that,
// and sends ordinary commands, which the write path decides from Postgres. So a
// board that is behind, or two routers at once, can waste work but break nothing.
package router

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/google/uuid"

	"allot/internal/command"
	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/metrics"
	"allot/internal/pace"
	"allot/internal/store"
)

const (
	// maxProposals bounds one command, so that callers' commands aren't kept waiting.
	maxProposals = 256
	retryPause   = 100 * time.Millisecond
	// A proposal is refused when the board is behind, so news is waited for before planning again.
	refusalPause = 5 * time.Millisecond
	// maxFruitless refusals in a row mean that the board is wrong, not behind.
	maxFruitless = 200
	clockEvery   = 30 * time.Second
)

// Router is run by the node that holds its lease.
type Router struct {
	Store    *store.Store
	Tail     *eventlog.Tail
	Commands *command.Batcher
	Metrics  *metrics.Metrics
	Log      *slog.Logger
}

// shift is the router's work from one load of the board.
type shift struct {
	*Router
	board *board
	at    desk.Position
	// Postgres's clock, which deadlines are in, was ahead of this node's by skew.
	skew      time.Duration
	synced    time.Time
	fruitless int
}

// errLost means that the board must be loaded again.
var errLost = errors.New("the router has lost track of the desk")

// Run routes until ctx is done.
func (r *Router) Run(ctx context.Context) {
	defer r.Metrics.RouterWaiting.Set(0)
	outage := pace.Outage{Log: r.Log, Of: "router"}
	for s := (*shift)(nil); ctx.Err() == nil; {
		var err error
		if s == nil {
			s, err = r.load(ctx)
		} else if err = s.pass(ctx); errors.Is(err, errLost) {
			s = nil
		}
		if outage.Note(ctx, err) {
			pace.Sleep(ctx, retryPause)
		}
	}
}

// load reads the tables. Every ticket is then new to the board, so the first pass is a full sweep.
func (r *Router) load(ctx context.Context) (*shift, error) {
	head, err := r.Tail.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	s := &shift{Router: r, board: newBoard(), at: head}
	if err := r.Store.WalkRouting(ctx, func(row store.RoutingRow) {
		if row.Unreadable == nil {
			s.board.put(row.Entity, row.LastGiven)
		}
	}); err != nil {
		return nil, err
	}
	// Rows newer than the head above are put right by following the log at least this far.
	if _, err := r.Tail.Refresh(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// pass catches up, routes, meets deadlines, and waits if there was nothing to do.
func (s *shift) pass(ctx context.Context) error {
	if time.Since(s.synced) > clockEvery {
		now, err := s.Store.Now(ctx)
		if err != nil {
			return err
		}
		s.skew, s.synced = time.Until(now), time.Now()
	}
	head, moved := s.Tail.Head()
	if _, err := s.follow(ctx, head.Sequence, ""); err != nil {
		return err
	}
	s.Metrics.RouterWaiting.Set(float64(s.board.waiting))

	s.board.warmUp(s.now())
	plan := s.board.plan(s.now(), maxProposals)
	// Taken with the plan and sent after it, so that a ticket overflows only if nobody could take it.
	due := s.board.due(s.now(), maxProposals)
	whole, err := s.propose(ctx, plan)
	if err != nil {
		return err
	}
	if !whole {
		due = slices.DeleteFunc(due, s.board.waits)
	}
	if len(due) > 0 {
		_, err := s.send(ctx, wake(due...))
		return err
	}
	if len(plan.proposals) == 0 {
		pace.Wait(ctx, min(clockEvery, s.board.nextAlarm().Sub(s.now())), moved)
	}
	return nil
}

func (s *shift) now() time.Time { return time.Now().Add(s.skew) }

// propose reports whether the whole plan was carried out.
func (s *shift) propose(ctx context.Context, plan plan) (whole bool, err error) {
	if len(plan.proposals) == 0 {
		return true, nil
	}
	placed, err := s.send(ctx, &desk.Route{Proposals: plan.proposals})
	if placed > 0 {
		s.fruitless = 0
	}
	if err == nil && placed == len(plan.proposals) {
		return true, nil
	}
	// The slots that the plan counted as taken may be free still.
	s.board.stir(plan.examined...)
	if err != nil || placed > 0 {
		return false, err
	}
	if s.fruitless++; s.fruitless > maxFruitless {
		return false, fmt.Errorf("%w: its proposals are all refused", errLost)
	}
	pace.Sleep(ctx, refusalPause)
	return false, nil
}

// send runs a command, follows the log past it, and counts the tickets that it placed.
func (s *shift) send(ctx context.Context, cmd desk.Command) (placed int, err error) {
	id := uuid.NewString()
	outcome := s.Commands.DoInTurn(command.Request{Command: cmd, Actor: desk.RouterActor, CorrelationID: id})
	if outcome.Refusal != nil {
		return 0, outcome.Refusal
	}
	if head, _ := s.Tail.Head(); head.Sequence < outcome.Sequence {
		if _, err := s.Tail.Refresh(ctx); err != nil {
			return 0, err
		}
	}
	return s.follow(ctx, outcome.Sequence, id)
}

// follow applies the log up to a sequence, and counts the tickets given under a correlation id.
func (s *shift) follow(ctx context.Context, until int64, correlation string) (placed int, err error) {
	// It reads at least once, which is how a restore to an earlier point is noticed.
	for more := true; more; {
		records, err := s.Tail.Read(ctx, s.at)
		if errors.Is(err, eventlog.ErrForked) {
			return placed, fmt.Errorf("%w: %w", errLost, err)
		}
		if err != nil {
			return placed, err
		}
		for _, record := range records {
			event, err := record.Event()
			if err == nil && record.Sequence != s.at.Sequence+1 {
				err = fmt.Errorf("event %d is missing", s.at.Sequence+1)
			}
			if err != nil {
				return placed, fmt.Errorf("%w: %w", errLost, err)
			}
			s.board.apply(event)
			if s.at = record.Position; event.CorrelationID == correlation && event.GaveTicket() {
				placed++
			}
		}
		more = len(records) > 0 && s.at.Sequence < until
	}
	return placed, nil
}

func wake(tickets ...desk.ID) *desk.Wake {
	cmd := new(desk.Wake)
	for _, id := range tickets {
		cmd.Refs = append(cmd.Refs, desk.Ref{Kind: desk.KindTicket, ID: id})
	}
	return cmd
}
