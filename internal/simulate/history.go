package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"allot/internal/desk"
)

const (
	// MaxHistoryTickets bounds the tickets of a span, which are all kept in memory.
	MaxHistoryTickets = 1_000_000
	maxHistorySpan    = maxHours * time.Hour
)

// These are values of an event's `command`.
const (
	verbWake   = "deadline"
	verbRoute  = "route"
	verbNext   = "next"
	verbReopen = "reopen"
	verbRemove = "remove_assignee"
)

// Node is a running node's public API.
type Node interface {
	// Desk returns the settings, schedules, queues and assignees as they are now.
	Desk(context.Context) ([]desk.Entity, error)
	// Events returns a page of the log. After 0 it starts at the floor.
	Events(ctx context.Context, after int64) (EventPage, error)
}

// EventPage is a page of the log.
type EventPage struct {
	Events                 []*desk.Event
	NextAfter, Head, Floor int64
}

// history is what a span of the log says of the desk, its customers and its people.
type history struct {
	desk pastDesk
	// tickets are in order of arrival.
	tickets  []*pastTicket
	habits   habits
	happened *Result
	// pullQueues has each pull queue, and whether anyone pulled from it.
	pullQueues map[desk.ID]bool
}

// reader folds the log into a history.
type reader struct {
	from, to time.Time
	recorder *recorder
	entities map[desk.Ref]*pastEntity
	// tickets lacks those that ended before the span and need no remembering.
	tickets map[desk.ID]*pastTicket
	inSpan  int
	// firstHeld is when each assignee first held a ticket that reaches into the span.
	firstHeld map[desk.ID]time.Time
	pulled    map[desk.ID]bool

	offers, declined, expired, answered float64
	answerSeconds                       float64
}

// readHistory reads the whole log, as any event may be backdated into the span, and any earlier one may leave a ticket held at its start.
func (s *Simulation) readHistory(ctx context.Context) (*history, error) {
	s.From, s.To = s.From.Truncate(time.Microsecond), s.To.Truncate(time.Microsecond)
	if span := s.To.Sub(s.From); span < time.Millisecond || span > maxHistorySpan || s.From.Year() < 1970 || s.From.Year() > 2200 {
		return nil, fmt.Errorf("--from must be before --to by at most %d hours, and between the years 1970 and 2200", maxHours)
	}
	r := &reader{
		from: s.From, to: s.To, recorder: newRecorder(s.From, s.To, s.Scenario.Within(), false),
		entities: map[desk.Ref]*pastEntity{}, tickets: map[desk.ID]*pastTicket{}, firstHeld: map[desk.ID]time.Time{}, pulled: map[desk.ID]bool{},
	}
	// The desk is read first, so that the log accounts for any change in between.
	present, err := s.Node.Desk(ctx)
	if err != nil {
		return nil, err
	}
	for after, head := int64(0), int64(-1); head < 0 || after < head; {
		page, err := s.Node.Events(ctx, after)
		if err != nil {
			return nil, err
		}
		if head < 0 {
			if err := r.checkFloor(page); err != nil {
				return nil, err
			}
			head = page.Head
			s.total.Store(head - page.Floor)
		}
		for _, event := range page.Events {
			if event.Ticket != nil {
				r.ticketEvent(event)
			} else {
				r.deskEvent(event)
			}
		}
		if r.inSpan > MaxHistoryTickets {
			return nil, fmt.Errorf("the span has more than %d tickets: choose a shorter one", MaxHistoryTickets)
		}
		after = page.NextAfter
		s.done.Store(min(after, head) - page.Floor)
	}
	return r.history(present)
}

func (r *reader) checkFloor(first EventPage) error {
	switch {
	case first.Floor == 0:
		return nil
	case len(first.Events) == 0:
		return errors.New("the whole log has been pruned, so there is no history to simulate")
	case r.from.Before(first.Events[0].RecordedAt):
		whole := first.Events[0].RecordedAt.Truncate(time.Second).Add(time.Second)
		return fmt.Errorf("the log has been pruned through event %d, so --from must be %s or later", first.Floor, whole.Format(time.RFC3339))
	}
	return nil
}

func (r *reader) history(present []desk.Entity) (*history, error) {
	h := &history{pullQueues: map[desk.ID]bool{}}
	var (
		work   time.Duration
		worked int64
	)
	for _, id := range slices.Sorted(maps.Keys(r.tickets)) {
		t := r.tickets[id]
		if t.create == nil && active(t.last) && t.at.Before(r.from) {
			r.enter(t, t.last, r.from)
		}
		if t.create == nil {
			continue
		}
		h.tickets = append(h.tickets, t)
		for _, s := range t.stretches {
			if !s.unworked && s.ending != never {
				work, worked = work+s.work/time.Microsecond, worked+1
			}
		}
	}
	if len(h.tickets) == 0 {
		return nil, fmt.Errorf("the node has no ticket from %s to %s", r.from.Format(time.RFC3339), r.to.Format(time.RFC3339))
	}
	for _, t := range h.tickets {
		// Nobody knows how long a ticket that still waits would take.
		if last := &t.stretches[len(t.stretches)-1]; last.ending == never {
			if last.unworked = false; t.last.Status != desk.TicketAssigned && worked > 0 {
				last.work, last.ending = work/time.Duration(worked)*time.Microsecond, closed
			}
		}
	}
	slices.SortStableFunc(h.tickets, func(a, b *pastTicket) int {
		return cmp.Or(a.arrives.Compare(b.arrives), cmp.Compare(a.sequence, b.sequence))
	})
	r.describeDesk(h, present)
	if r.offers > 0 {
		h.habits = habits{AnswerSeconds: new(number(r.answerSeconds / max(1, r.answered))), Decline: new(number(r.declined / r.offers)), Ignore: new(number(r.expired / r.offers))}
	}
	h.happened = r.recorder.result(r.to, func(desk.ID) int64 { return 0 })
	return h, nil
}

// replay puts history's tickets on the agenda, one ahead.
func (w *world) replay(h *history) {
	w.handedOut = map[desk.ID]bool{}
	for id, pulled := range h.pullQueues {
		w.handedOut[id] = !pulled
	}
	var planFrom func(rest []*pastTicket)
	planFrom = func(rest []*pastTicket) {
		if len(rest) > 0 {
			w.agenda.add(rest[0].arrives, func() {
				w.bringBack(rest[0], h)
				planFrom(rest[1:])
			})
		}
	}
	planFrom(h.tickets)
}

func (w *world) bringBack(past *pastTicket, h *history) {
	stretches := slices.Clone(past.stretches)
	for i := range stretches {
		s := &stretches[i]
		queue, heldAtStart := w.queue(s.fields.QueueID.Value), i == 0 && past.inherited != nil && past.inherited.Since != nil
		if queue == nil || heldAtStart {
			continue
		}
		// A scenario that turns a pull queue to push hands the choice to the router. A ticket that
		// can't return to its last assignee waits for them only if nothing else would place it.
		if _, wasPull := h.pullQueues[queue.ID]; wasPull && queue.Mode != desk.Pull || s.returns && !w.handedOut[queue.ID] {
			s.holder = ""
		}
	}
	w.recorder.muted = past.inherited != nil
	t := w.arrive(past.create, stretches)
	if w.recorder.muted = false; past.inherited == nil || t.Ticket == nil {
		return
	}
	progress := *past.inherited
	if progress.Shares = slices.Clone(progress.Shares); t.Status != desk.TicketAssigned {
		progress.Since = nil
	} else if progress.Since == nil {
		// It wasn't held as the span began, so this assignment is the span's own.
		progress.Served, progress.Since = true, new(w.now.UnixMicro())
	}
	t.progress = &progress
}
