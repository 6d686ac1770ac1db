package reporter

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"allot/internal/desk"
	"allot/internal/report"
	"allot/internal/store"
)

// fullPart is the size at which a day's open part is set aside, so that no step rewrites more, and Postgres keeps the row in line.
const fullPart = 1500

// commit folds a step's moves into what is stored. All that it reads is covered by the mark's stamp.
func (r *Reporter) commit(ctx context.Context, s *step) (store.ReportMark, error) {
	out := store.ReportStep{From: s.from, To: s.to, IncompleteAfter: s.incompleteAfter}
	days, err := r.fold(ctx, s.moves, &out)
	if err != nil {
		return s.from, err
	}
	for key := range days {
		out.Days = append(out.Days, store.DayPart{DayKey: key})
	}
	open, err := r.Store.OpenParts(ctx, out.Days)
	if err != nil {
		return s.from, err
	}
	for _, part := range open {
		if err := days[part.DayKey].Merge(part.Cells); err != nil {
			return s.from, fmt.Errorf("%w: rebuild the reports", err)
		}
	}
	for i, part := range out.Days {
		if cells := days[part.DayKey].Encode(); len(cells) < fullPart {
			out.Days[i].Cells = cells
		} else {
			out.Days = append(out.Days, store.DayPart{DayKey: part.DayKey, Part: s.to.Sequence, Cells: cells})
		}
	}
	return r.Store.AdvanceReports(ctx, out)
}

// fold returns the moves' facts by day, and puts their tickets' progress in out.
func (r *Reporter) fold(ctx context.Context, moves []report.Move, out *store.ReportStep) (map[store.DayKey]report.Day, error) {
	var (
		progress = make(map[desk.ID]*report.Progress)
		older    []desk.ID
	)
	for _, move := range moves {
		if _, seen := progress[move.TicketID]; !seen && !move.Creates() {
			older = append(older, move.TicketID)
		}
		progress[move.TicketID] = nil
	}
	stored, err := r.Store.TicketProgress(ctx, older)
	if err != nil {
		return nil, err
	}
	for _, ticket := range stored {
		progress[ticket.ID] = new(report.Progress)
		if err := json.Unmarshal([]byte(ticket.Doc), progress[ticket.ID]); err != nil {
			return nil, fmt.Errorf("%w: rebuild the reports", report.ErrDamaged)
		}
	}

	days := map[store.DayKey]report.Day{}
	add := func(fact report.Fact) {
		key := store.DayKey{Day: report.DayOf(fact.At), QueueID: fact.QueueID, AssigneeID: fact.AssigneeID}
		if days[key] == nil {
			days[key] = report.Day{}
		}
		days[key].Add(fact)
	}
	for _, move := range moves {
		progress[move.TicketID] = move.Apply(progress[move.TicketID], add)
	}

	for _, ticket := range stored {
		if progress[ticket.ID] == nil {
			out.Settled = append(out.Settled, ticket.ID)
		}
	}
	for id, p := range progress {
		if p != nil {
			out.Tickets = append(out.Tickets, store.TicketProgress{ID: id, Doc: string(desk.MustMarshal(p))})
		}
	}
	return days, nil
}
