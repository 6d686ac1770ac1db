package reporter

import (
	"cmp"
	"context"
	"errors"
	"time"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/query"
	"allot/internal/report"
	"allot/internal/store"
)

const awaitPause = 10 * time.Millisecond

// Answer returns a report that holds at least minSequence, or query.ErrNotReady once it has waited.
// When ctx ends it stops waiting, and still answers.
func (r *Reporter) Answer(ctx context.Context, q report.Question, minSequence int64, wait time.Duration) ([]report.Row, query.Projection, error) {
	reading := context.WithoutCancel(ctx)
	if minSequence > 0 {
		if mark, err := r.await(ctx, minSequence, wait); err != nil || mark.Position < minSequence {
			return r.notReady(reading, mark, err)
		}
	}
	table := report.NewTable(q)
	first, last := q.Days()
	mark, err := r.Store.ReportDays(reading, q.OfAssignees, first, last, q.QueueID, func(key store.DayKey, cells []byte) error {
		return table.Add(key.Day, cmp.Or(key.AssigneeID, key.QueueID), cells)
	})
	if errors.Is(err, report.ErrDamaged) {
		err = desk.Refuse(desk.CodeInternal, "%v: rebuild the reports", err)
	}
	if err != nil || mark.Position < minSequence {
		return r.notReady(reading, mark, err)
	}
	projection, err := r.describe(reading, mark)
	return table.Rows(), projection, err
}

func (r *Reporter) notReady(ctx context.Context, mark store.ReportMark, err error) ([]report.Row, query.Projection, error) {
	if err != nil {
		return nil, query.Projection{}, err
	}
	projection, err := r.describe(ctx, mark)
	projection.Stale = true
	return nil, projection, cmp.Or(err, query.ErrNotReady)
}

// await takes the steps itself, as the lease's holder lets events gather for longer than a caller would wait.
func (r *Reporter) await(ctx context.Context, sequence int64, wait time.Duration) (store.ReportMark, error) {
	reading, deadline := context.WithoutCancel(ctx), time.Now().Add(wait)
	if head, _ := r.Tail.Head(); sequence > head.Sequence {
		head, err := r.Tail.RefreshForRequest(reading)
		if err != nil || sequence > head.Sequence {
			return store.ReportMark{}, cmp.Or[error](err, desk.UnknownSequence("min_sequence", sequence, head.Sequence))
		}
	}
	for tried := false; ; tried = true {
		mark, err := r.Store.ForRequests().ReportMark(reading)
		if err != nil || mark.Position >= sequence || !time.Now().Before(deadline) || tried && !cadence.Sleep(ctx, awaitPause) {
			return mark, err
		}
		if r.mu.TryLock() {
			if r.step != nil && r.step.from.Stamp != mark.Stamp {
				r.step = nil
			}
			_, err = r.pass(reading, true)
			r.mu.Unlock()
		}
		if err != nil && !errors.Is(err, eventlog.ErrForked) { // After a failover the mark is read again.
			return mark, err
		}
	}
}

// Watermark says how fresh the reports are.
func (r *Reporter) Watermark(ctx context.Context) (query.Projection, error) {
	mark, err := r.Store.ForRequests().ReportMark(ctx)
	if err != nil {
		return query.Projection{}, err
	}
	return r.describe(ctx, mark)
}

// describe takes the reports to have been complete until the first event that they lack.
func (r *Reporter) describe(ctx context.Context, mark store.ReportMark) (query.Projection, error) {
	p := query.OfOwner(mark.Position)
	p.Source, p.IncompleteAfter = query.SourceReadModel, mark.IncompleteAfter
	db := r.Store.ForRequests()
	_, next, err := db.Log().Records(ctx, mark.Position, 1)
	if desk.HasCode(err, desk.CodePruned) {
		p.Stale, err = true, nil // The reports have moved on since the mark was read, and a prune has followed them.
	}
	if err != nil || len(next) == 0 {
		return p, err
	}
	if event, _ := next[0].Event(); event != nil {
		now, err := db.Now(ctx)
		if err != nil {
			return p, err
		}
		lag := max(0, now.Sub(event.RecordedAt))
		p.ProcessedAt, p.LagSeconds, p.Stale = event.RecordedAt, lag.Seconds(), lag > query.LagTarget
	}
	return p, nil
}

// Rebuild has the reports counted again from the start of the log.
func (r *Reporter) Rebuild(ctx context.Context, actor string) (query.Projection, error) {
	if err := r.Store.ForRequests().RebuildReports(ctx, actor); err != nil {
		return query.Projection{}, err
	}
	return r.describe(ctx, store.ReportMark{})
}
