package audit

import (
	"context"
	"maps"

	"allot/internal/desk"
	"allot/internal/store"
)

// start returns what the log had been folded to at its floor: the counts, and every entity but the tickets.
func (r *Report) start(ctx context.Context, s store.Workspace, progress *store.Progress) (states map[desk.Ref]state, stats desk.Stats, err error) {
	var pruned map[desk.EventType]int64
	if r.floor, pruned, err = s.PrunedEvents(ctx); err != nil {
		return nil, stats, err
	}
	states, stats = map[desk.Ref]state{}, desk.NewStats()
	maps.Copy(stats.Events, pruned)
	for _, kind := range desk.Kinds {
		if err := s.Checkpoints(ctx, kind, "", "", func(row store.Row) error {
			if ticket, ok := row.Entity.(*desk.Ticket); ok {
				stats.Tickets[ticket.Status]++
			} else if row.Unreadable != nil {
				r.add(OrderedLog, row.Sequence, "the checkpoint of %s is unreadable: %v", row.Ref, row.Unreadable)
			} else {
				states[row.Ref] = stateAtFloor(row)
			}
			return progress.Add(ctx, 0)
		}); err != nil {
			return nil, stats, err
		}
	}
	return states, stats, nil
}

// startTickets returns the tickets with ids in (after, last] as they were at the floor.
func (r *Report) startTickets(ctx context.Context, s store.Workspace, after, last desk.ID) (map[desk.ID]state, error) {
	states := map[desk.ID]state{}
	if r.floor == 0 {
		return states, nil
	}
	return states, s.Checkpoints(ctx, desk.KindTicket, after, last, func(row store.Row) error {
		if row.Entity != nil {
			states[row.Ref.ID] = stateAtFloor(row)
		}
		return nil
	})
}

func stateAtFloor(row store.Row) state {
	s := state{entity: row.Entity, sequence: row.Sequence}
	if hasText(row.Entity) {
		s.text = row.Sequence
	}
	return s
}
