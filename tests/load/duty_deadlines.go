package main

import (
	"context"
	"fmt"
	"time"

	"allot/tests/internal/client"
)

const (
	backlogKind = "backlog"
	shiftTarget = 2 * time.Second
	dueTarget   = time.Second
	// notice is how long before a deadline its set-up should be over.
	notice = 3 * time.Second
)

// lateness is how long after its deadline each event was recorded, and was read from the stream.
type lateness struct{ recorded, read latencies }

// awaitDeadlines runs cause, and waits for an event of one type about each id. One that comes early is an error.
func (r *dutyRun) awaitDeadlines(ctx context.Context, what client.EventType, deadlines map[string]time.Time, cause func(context.Context) error) (late lateness, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	head, err := r.node(0).Head(ctx)
	if err != nil {
		return late, err
	}
	stream, err := r.node(0).Stream(ctx, head, client.EventFilter{Types: []client.EventType{what}})
	if err != nil {
		return late, err
	}
	defer func() { _ = stream.Close() }()
	var last time.Time
	for _, at := range deadlines {
		if at.After(last) {
			last = at
		}
	}
	err = observe(ctx, stop, func() error {
		if err := cause(ctx); err != nil {
			return err
		}
		bar := r.screen.progress("Waiting for "+string(what), unknownTotal)
		defer bar.finish()
		select {
		case <-time.After(time.Until(last)):
		case <-ctx.Done():
		}
		return nil
	}, func() error {
		for len(deadlines) > 0 {
			event, err := stream.Next()
			if err != nil {
				return fmt.Errorf("the stream ended with %d to come: %w", len(deadlines), err)
			}
			var id string
			if event.Ticket != nil {
				id = event.Ticket.ID
			} else {
				id = event.Assignee.ID
			}
			at, ours := deadlines[id]
			if !ours {
				continue
			}
			if delete(deadlines, id); event.RecordedAt.Before(at) {
				return fmt.Errorf("OnTime: event %d came %v early", event.Sequence, at.Sub(event.RecordedAt))
			}
			late.recorded.add(event.RecordedAt.Sub(at))
			late.read.add(time.Since(at))
		}
		return nil
	})
	if err != nil {
		err = fmt.Errorf("%s: %w", what, err)
	}
	return late, err
}

func (l lateness) rows(target time.Duration) []row {
	return []row{
		{"Deadline to recorded_at", l.recorded.String()},
		judged("Deadline to reader", l.read.String(), l.read.percentile(100) < target, "each under "+target.String()),
	}
}

// startShifts ends the late shift, and then has it start at a whole second.
func (r *dutyRun) startShifts(ctx context.Context) error {
	move := func(what client.EventType, at, from time.Time) (lateness, error) {
		deadlines := make(map[string]time.Time, r.Shifts)
		for i := r.Assignees - r.Shifts; i < r.Assignees; i++ {
			deadlines[r.assignee(i)] = at
		}
		return r.awaitDeadlines(ctx, what, deadlines, func(ctx context.Context) error {
			_, err := r.node(0).UpdateSchedule(ctx, r.schedule(true), client.SchedulePatch{Hours: client.Set(shift(from))})
			return err
		})
	}
	if _, err := move(client.EventShiftEnded, time.Time{}, time.Now().Add(time.Hour)); err != nil {
		return err
	}
	if _, err := r.rest(ctx); err != nil {
		return err
	}
	start := time.Now().Add(notice).Truncate(time.Second)
	late, err := move(client.EventShiftStarted, start, start)
	if err == nil {
		r.screen.section(number(r.Shifts)+" shifts that start in the same second", late.rows(shiftTarget)...)
	}
	return err
}

// fallDue creates the backlog with due times. They start when the set-up should be over, going by its speed so far.
func (r *dutyRun) fallDue(ctx context.Context) error {
	first := time.Now().Add(r.perCommand*time.Duration(r.Backlog)*3/2 + notice)
	dueAt := func(i int) time.Time {
		return first.Add(r.DueOver / time.Duration(r.Backlog) * time.Duration(i)).Truncate(time.Microsecond)
	}
	deadlines := make(map[string]time.Time, r.Backlog)
	for i := range r.Backlog {
		deadlines[r.id(backlogKind, i)] = dueAt(i)
	}
	var overrun time.Duration
	late, err := r.awaitDeadlines(ctx, client.EventTicketOverdue, deadlines, func(ctx context.Context) error {
		err := r.pileUp(ctx, dueAt)
		overrun = time.Since(first)
		return err
	})
	if err != nil {
		return err
	}
	rows := late.rows(dueTarget)
	if overrun > 0 {
		rows = append(rows, row{"Tickets were still being created", "for the first " + overrun.Round(time.Millisecond).String()})
	}
	r.screen.section(fmt.Sprintf("%s tickets that fall due over %v", number(r.Backlog), r.DueOver), rows...)
	return nil
}
