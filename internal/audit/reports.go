package audit

import (
	"context"
	"errors"
	"math"
	"time"

	"allot/internal/desk"
	"allot/internal/report"
	"allot/internal/store"
)

// ledger holds one report's counts for all time against the log's, as far as that report had come.
type ledger struct {
	ofAssignees bool
	mark        store.ReportMark
	served      report.Figures
	// logged counts the events above the floor, but for the steps by which an import places a new ticket.
	logged, pruned map[desk.EventType]int64
}

// openLedgers must come before the head is read, so that the fold passes their positions.
func (r *Report) openLedgers(ctx context.Context, s store.Workspace, pruned map[desk.EventType]int64, progress *store.Progress) (ledgers []*ledger, _ error) {
	// No time that the API takes is outside these.
	from, to := time.Date(-1, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(10_001, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, ofAssignees := range []bool{false, true} {
		table := report.NewTable(report.Question{From: &from, To: &to, Interval: report.Total, Zone: time.UTC})
		mark, err := s.ReportDays(ctx, ofAssignees, math.MinInt64, math.MaxInt64, "", func(key store.DayKey, cells []byte) error {
			return errors.Join(table.Add(key.Day, "", cells), progress.Add(ctx, 0))
		})
		switch {
		case errors.Is(err, report.ErrDamaged):
			r.add(HonestWatermark, mark.Position, "%v", err)
		case err != nil:
			return nil, err
		case mark.IncompleteAfter == nil: // Otherwise they say that they lack something.
			l := &ledger{ofAssignees: ofAssignees, mark: mark, logged: map[desk.EventType]int64{}, pruned: pruned}
			if rows := table.Rows(); len(rows) > 0 {
				l.served = rows[0].Figures
			}
			ledgers = append(ledgers, l)
		}
	}
	return ledgers, nil
}

func (l *ledger) count(e *desk.Event) {
	was := e.Was.Ticket
	placed := e.Command == desk.VerbImport && was != nil && was.Version == 1 && was.UpdatedAt.Equal(e.RecordedAt)
	if e.Sequence <= l.mark.Position && !placed {
		l.logged[e.Type]++
	}
}

func (r *Report) checkLedger(l *ledger, head int64) {
	at, name := l.mark.Position, "queue"
	if at < r.floor || at > head {
		r.add(HonestWatermark, at, "the reports stand at %d, which the log does not hold", at)
		return
	}
	// The checkpoint doesn't say how many of its events were an import's steps, so those of such types only bound a count.
	check := func(field string, served int64, importable bool, types ...desk.EventType) {
		var least, most int64
		for _, what := range types {
			least, most = least+l.logged[what], most+l.logged[what]+l.pruned[what]
		}
		if !importable {
			least = most
		}
		if served < least || served > most {
			r.add(HonestWatermark, at, "the reports by %s have %s %d in all, where the log gives %d", name, field, served, min(max(served, least), most))
		}
	}
	if l.ofAssignees {
		name = "assignee"
		check("assigned", l.served.Assigned, true, desk.EventTicketAssigned, desk.EventTicketTransferred, desk.EventTicketAccepted)
	} else {
		check("created", l.served.Created, false, desk.EventTicketCreated)
		check("closed", l.served.Closed, true, desk.EventTicketClosed)
		check("overdue", l.served.Overdue, false, desk.EventTicketOverdue)
	}
	check("offers", l.served.Offers, true, desk.EventTicketOffered)
	check("declined", l.served.Declined, false, desk.EventTicketDeclined)
	check("expired", l.served.Expired, false, desk.EventOfferExpired)
}
