// Package audit folds the log from its floor, checks the guarantees on it, and compares
// it with the tables and the reports. It shares no rule with the write path.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/store"
)

const (
	maxViolations = 1000
	maxRounds     = 5
)

// The guarantees that the log can show to be broken.
const (
	Capacity        = "Capacity"
	SingleHolder    = "SingleHolder"
	CheckThenAct    = "CheckThenAct"
	OrderedLog      = "OrderedLog"
	HonestWatermark = "HonestWatermark"
	OnTime          = "OnTime"
	Forgotten       = "Forgotten"
)

// Violation is one breach of a guarantee.
type Violation struct {
	Guarantee string `json:"guarantee" enums:"Capacity,SingleHolder,CheckThenAct,OrderedLog,HonestWatermark,OnTime,Forgotten"`
	// The event at which it shows.
	Sequence int64  `json:"sequence"`
	Detail   string `json:"detail"`
}

// Report is the result of Verify.
type Report struct {
	Events int64 `json:"events"`
	// The first 1,000.
	Violations []Violation `json:"violations"`

	// floor is where the fold started.
	floor int64
	// erased tells the erasures that were over before the fold read anything.
	erased  erasures
	ledgers []*ledger
}

func (r *Report) add(guarantee string, sequence int64, format string, args ...any) {
	if len(r.Violations) < maxViolations {
		r.Violations = append(r.Violations, Violation{guarantee, sequence, guarantee + ": " + fmt.Sprintf(format, args...)})
	}
}

// Verify audits a live system. It holds no long snapshot, and in memory only
// what is not a ticket: those are folded one at a time, in a second pass.
func Verify(ctx context.Context, s store.Workspace) (report Report, err error) {
	err = s.Run(ctx, store.RunVerify, func(progress *store.Progress) error {
		// Pruning waits for a verify, but not for one that has gone quiet. An erasure never waits.
		for range maxRounds {
			report = Report{}
			rewrites, err := report.awaitErasures(ctx, s, progress)
			if err != nil {
				return err
			}
			err = report.round(ctx, s, progress)
			floor, noFloor := s.Log().Floor(ctx)
			now, noRewrites := s.Rewrites(ctx)
			if unknown := cmp.Or(noFloor, noRewrites); unknown != nil || floor == report.floor && (now == rewrites || len(report.Violations) == 0) {
				if n := len(report.Violations); n > 0 {
					progress.Finding = new(fmt.Sprintf("it found violations: %d", n))
				}
				return cmp.Or(err, unknown)
			}
		}
		return desk.Refuse(desk.CodeUnavailable, "the log was pruned or erased from each time that it was being verified")
	})
	return report, err
}

func (r *Report) round(ctx context.Context, s store.Workspace, progress *store.Progress) error {
	states, stats, err := r.start(ctx, s, progress)
	if err != nil {
		return err
	}
	if r.ledgers, err = r.openLedgers(ctx, s, maps.Clone(stats.Events), progress); err != nil {
		return err
	}
	tables, err := s.Tables(ctx)
	if err != nil {
		return err
	}
	progress.Total = 2 * (tables.Head - r.floor)
	if err := r.foldLog(ctx, s, tables, states, stats, progress); err != nil {
		return err
	}
	return r.foldTickets(ctx, s, progress)
}

// state is an entity as far as the log has been folded.
type state struct {
	entity   desk.Entity
	sequence int64
	// turns has the events that an assignee's last_given may name: their last turn, and each return since.
	turns []int64
	// text is the first event since the last erasure that shows what one would take. redacted is that of the last event.
	text     int64
	redacted bool
}

func (r *Report) foldLog(ctx context.Context, s store.Workspace, tables store.Tables, states map[desk.Ref]state, stats desk.Stats, progress *store.Progress) error {
	for at := r.floor; at < tables.Head; {
		limit := min(eventlog.PageSize, tables.Head-at)
		_, records, err := s.Bulk().Log().Records(ctx, at, int(limit))
		if err != nil {
			return err
		}
		if len(records) == 0 {
			r.add(OrderedLog, at+1, "events %d to %d are missing", at+1, at+limit)
			at += limit
		}
		for _, record := range records {
			if record.Sequence != at+1 {
				r.add(OrderedLog, at+1, "events %d to %d are missing", at+1, record.Sequence-1)
			}
			at, r.Events = record.Sequence, r.Events+1
			event, err := record.Event()
			if err != nil {
				r.add(OrderedLog, at, "the event is unreadable: %v", err)
				continue
			}
			r.checkEvent(record, event, states)
			stats.Count(event)
			for _, l := range r.ledgers {
				l.count(event)
			}
			for _, change := range event.Changes() {
				if ref := change.Is.Ref(); ref.Kind != desk.KindTicket {
					next := states[ref]
					r.checkStep(at, next.entity, change)
					next.text = r.checkForgotten(event, change, next.text)
					if next.entity, next.sequence = change.Is, at; raisesLoad(event) && ref == event.Assignee.Ref() {
						next.turns = turnsAfter(next.turns, event)
					}
					states[ref] = next
				}
			}
		}
		if err := progress.Add(ctx, len(records)); err != nil {
			return err
		}
	}

	if !maps.Equal(stats.Events, tables.Stats.Events) || !maps.Equal(stats.Tickets, tables.Stats.Tickets) {
		r.add(OrderedLog, tables.Head, "the log counts %v, but the running counts are %v", stats, tables.Stats)
	}
	for _, l := range r.ledgers {
		r.checkLedger(l, tables.Head)
	}
	for _, row := range tables.Rows {
		r.checkRow(row, states[row.Ref])
		if assignee, ok := states[row.Ref].entity.(*desk.Assignee); ok && assignee.Load != tables.Held[assignee.ID] {
			r.add(SingleHolder, states[row.Ref].sequence, "%s has a load of %d, but holds a weight of %d", row.Ref, assignee.Load, tables.Held[assignee.ID])
		}
		delete(states, row.Ref)
	}
	for ref, left := range states {
		r.add(OrderedLog, left.sequence, "%s is in the log, but not in its table", ref)
	}
	return nil
}

func (r *Report) foldTickets(ctx context.Context, s store.Workspace, progress *store.Progress) error {
	for after := desk.ID(""); ; {
		rows, head, err := s.TicketRows(ctx, after)
		if err != nil {
			return err
		}
		var last desk.ID
		if len(rows) > 0 {
			last = rows[len(rows)-1].Ref.ID
		}
		states, err := r.startTickets(ctx, s, after, last)
		if err != nil {
			return err
		}
		seen := 0
		if err := s.TicketHistories(ctx, after, last, head, func(record *desk.Record) {
			seen++
			// The first pass reports an event that is unreadable or lacks its ticket.
			if event, err := record.Event(); err == nil && event.Ticket != nil {
				states[record.TicketID] = r.foldTicket(states[record.TicketID], event)
			}
		}); err != nil {
			return err
		}
		for _, row := range rows {
			r.checkRow(row, states[row.Ref.ID])
			delete(states, row.Ref.ID)
		}
		for _, id := range slices.Sorted(maps.Keys(states)) {
			r.add(OrderedLog, states[id].sequence, "ticket %q is in the log, but not in its table", id)
		}
		if err := progress.Add(ctx, seen); err != nil || last == "" {
			return err
		}
		after = last
	}
}
