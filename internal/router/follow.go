package router

import (
	"context"
	"errors"
	"fmt"
	"time"

	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/planner"
	"allot/internal/store"
)

var (
	errNoEvent = errors.New("it is missing from the log")
	// errRenamed is no failure, so the board is loaded again at once.
	errRenamed = fmt.Errorf("%w: an erasure has changed rows that no event names", errLost)
)

// load makes a board from the tables. Every ticket is new to it, so the first plan looks at them all.
func (l *loop) load(ctx context.Context) (err error) {
	// The node may now be on another Postgres, with another clock.
	l.refusals, l.clockRead = 0, time.Time{}
	if err := l.readClock(ctx); err != nil {
		return err
	}
	l.board = planner.NewBoard(l.now(), l.everyOpen)
	defer func() {
		if err != nil {
			l.board = nil
		}
	}()
	if l.at, err = l.Tail.Refresh(ctx); err != nil {
		return err
	}
	var unreadable []store.Row
	visit := func(row store.Row) {
		if row.Unreadable != nil {
			unreadable = append(unreadable, row)
		} else {
			l.board.Put(row.Entity, row.LastGiven)
		}
	}
	if err := l.Store.WalkRouting(ctx, l.everyOpen, visit); err != nil {
		return err
	}
	if err := l.Store.ReadRouting(ctx, l.board.MissingQueues(), visit); err != nil {
		return err
	}
	l.resetDamage(unreadable)
	// Rows newer than l.at are put right by following the log at least this far.
	_, err = l.Tail.Refresh(ctx)
	return err
}

// effect is what one of the router's commands did.
type effect struct{ events, placed int }

// follow applies the log up to a sequence, and counts the events that have a correlation id.
func (l *loop) follow(ctx context.Context, until int64, correlation string) (did effect, err error) {
	// It reads at least once, which is how a restore to an earlier point is noticed.
	for more := true; more; {
		records, err := l.Tail.Read(ctx, l.at)
		if errors.Is(err, eventlog.ErrForked) {
			return did, fmt.Errorf("%w: %w", errLost, err)
		}
		if err != nil {
			return did, err
		}
		for _, record := range records {
			event, err := l.apply(record)
			if err != nil {
				return did, err
			}
			if event.CorrelationID == correlation {
				if did.events++; event.GaveTicket() {
					did.placed++
				}
			}
		}
		more = len(records) > 0 && l.at.Sequence < until
	}
	return did, nil
}

// apply moves the board past the next record. If that can't be read the board is
// loaded again: the tables hold what the event did, and a load starts beyond it.
func (l *loop) apply(record *desk.Record) (*desk.Event, error) {
	event, err := record.Event()
	if record.Sequence != l.at.Sequence+1 {
		err = errNoEvent
	}
	if err != nil {
		l.damage.events++
		l.Log.Error("the router can't read an event, and reads the tables instead", "sequence", l.at.Sequence+1, "error", err)
		return nil, errLost
	}
	if event.Type == desk.EventAssigneeErased {
		return nil, errRenamed
	}
	l.board.Apply(event)
	l.damage.forgetFailures(event)
	l.at = record.Position
	return event, nil
}
