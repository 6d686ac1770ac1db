// Package reporter keeps a workspace's reports in Postgres, and answers from them.
package reporter

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/jobs"
	"allot/internal/report"
	"allot/internal/store"
)

const (
	// gatherEvery is soon enough to take events from the tail's window, and so spare Postgres a read.
	gatherEvery = 40 * time.Millisecond
	// A step costs much the same for one event as for a thousand, so they gather. Busy workspaces share about 100 steps a second.
	storeEvery, storeEveryAtPeak = 200 * time.Millisecond, 600 * time.Millisecond
	intervalPerPeer              = 10 * time.Millisecond
	// maxStep is the most events that one step takes.
	maxStep    = 10_000
	retryPause = time.Second
	// poll is how soon a change that came with no signal is noticed, as after a restore.
	poll = 30 * time.Second
	// durableAfter is when a step has reached the disk: three times the default wal_writer_delay, and some more.
	durableAfter = time.Second
)

// Reporter's methods work on any node. Run is for the one that holds the lease.
type Reporter struct {
	Store store.Workspace
	Tail  *eventlog.Tail
	Log   *slog.Logger

	mu sync.Mutex
	// step is nil until the mark has been read, and again after anything that may have changed it.
	step                *step
	storedAt, doubtedAt time.Time
}

// step is what has been gathered since a mark.
type step struct {
	from            store.ReportMark
	to              desk.Position
	incompleteAfter *int64
	moves           []report.Move
	// signal was the tail's before anything was read. halted lasts until the next.
	signal int64
	halted bool
}

// outcome is what a pass has left to do.
type outcome int

const (
	nothing outcome = iota
	gathered
	backlog
)

// Run follows the log until ctx is done.
func (r *Reporter) Run(ctx context.Context) {
	outage := cadence.Outage{Log: r.Log, Of: "reports"}
	for ctx.Err() == nil {
		_, moved := r.Tail.Head()
		rest := jobs.Pace(r.Tail, 1)
		r.mu.Lock()
		left, err := r.pass(ctx, time.Since(r.storedAt) >= r.interval())
		r.mu.Unlock()
		switch {
		case outage.Note(ctx, err):
			cadence.Sleep(ctx, retryPause)
		case left == backlog:
			_ = rest(ctx) // The loop checks ctx.
		case left == nothing:
			r.idle(ctx, moved)
		default:
			cadence.Sleep(ctx, gatherEvery)
		}
	}
}

// idle waits for the log to move. If it doesn't, the mark is read again: a crash of Postgres may have taken the last step and left its events.
func (r *Reporter) idle(ctx context.Context, moved <-chan struct{}) {
	wait := poll
	r.mu.Lock()
	if r.storedAt.After(r.doubtedAt) {
		wait = durableAfter
	}
	r.mu.Unlock()
	cadence.Wait(ctx, wait, moved)
	select {
	case <-moved:
		cadence.Sleep(ctx, gatherEvery)
	default:
		r.mu.Lock()
		r.step, r.doubtedAt = nil, time.Now()
		r.mu.Unlock()
	}
}

func (r *Reporter) interval() time.Duration {
	interval := storeEvery
	if r.Tail.Crowded() {
		interval = storeEveryAtPeak
	}
	return max(interval, time.Duration(r.Tail.Peers())*intervalPerPeer)
}

// pass gathers what is new, and stores it if it is due or there is a full step of it. It needs mu.
func (r *Reporter) pass(ctx context.Context, due bool) (left outcome, err error) {
	s := r.step
	r.step = nil
	if signal, _ := r.Tail.Signal(); s == nil || s.signal != signal {
		if s, err = r.begin(ctx); err != nil {
			return nothing, err
		}
	}
	switch {
	case s.halted:
		r.step = s
		return nothing, nil
	case s.from.Clearing:
		return backlog, r.Store.ClearReports(ctx)
	}
	full, err := s.gather(ctx, r.Tail)
	switch {
	case errors.Is(err, eventlog.ErrForked) && s.to.EventID != (desk.Position{}).EventID:
		return gathered, nil // Postgres has gone back, and the mark with it.
	case err != nil:
		return nothing, err
	case s.to.Sequence == s.from.Position:
		r.step = s
		return nothing, nil
	case !due && !full:
		r.step = s
		return gathered, nil
	}
	mark, err := r.commit(ctx, s)
	if r.storedAt = time.Now(); errors.Is(err, store.ErrReportsMoved) {
		return gathered, nil
	} else if err != nil {
		return nothing, err
	}
	r.step = &step{from: mark, to: s.to, incompleteAfter: mark.IncompleteAfter, signal: s.signal}
	if full {
		return backlog, nil
	}
	return nothing, nil
}

// begin reads the mark first. An erasure that starts later changes its stamp, and one that is over has signalled.
func (r *Reporter) begin(ctx context.Context) (*step, error) {
	signal, _ := r.Tail.Signal()
	mark, err := r.Store.ReportMark(ctx)
	if err != nil {
		return nil, err
	}
	erasures, err := r.Store.RunningErasures(ctx)
	if err != nil {
		return nil, err
	}
	status, err := r.Store.Status(ctx, desk.Position{})
	if err != nil {
		return nil, err
	}
	s := &step{from: mark, to: desk.Position{Sequence: mark.Position}, incompleteAfter: mark.IncompleteAfter, signal: signal}
	// While an assignee is being erased, the log has them under two ids.
	s.halted = status.Paused || slices.ContainsFunc(erasures, func(job store.Job) bool { return job.Kind == store.JobEraseAssignee })
	if head, _ := r.Tail.Head(); status.Signal != signal || head != status.Head {
		// The tail may hold events as they were before an erasure. Hearing the signal ends this step.
		s.halted = s.halted || status.Signal != signal
		_, err = r.Tail.Refresh(ctx)
	}
	return s, err
}

// gather reads on to the head, and reports whether the step filled up first.
func (s *step) gather(ctx context.Context, tail *eventlog.Tail) (full bool, _ error) {
	for s.to.Sequence-s.from.Position < maxStep {
		records, err := tail.Read(ctx, s.to)
		if err != nil || len(records) == 0 {
			return false, err
		}
		for _, record := range records {
			event, _ := record.Event()
			if (event == nil || record.Sequence != s.to.Sequence+1) && s.incompleteAfter == nil {
				s.incompleteAfter = new(s.to.Sequence)
			}
			if s.to = record.Position; event == nil {
				continue
			}
			if move, matters := report.MoveOf(event); matters {
				s.moves = append(s.moves, move)
			}
		}
	}
	return true, nil
}
