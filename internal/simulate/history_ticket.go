package simulate

import (
	"slices"
	"time"

	"allot/internal/desk"
	"allot/internal/report"
)

// pastTicket is a ticket's history, as stretches that a run can play on another desk.
type pastTicket struct {
	// last is the ticket after its latest event, which was at at.
	last     *desk.Ticket
	at       time.Time
	progress *report.Progress

	// create is nil until the ticket enters the span, at arrives, by the event with that sequence.
	create   *desk.CreateTicket
	arrives  time.Time
	sequence int64
	// inherited is its progress as it entered, if it was created before that.
	inherited *report.Progress
	stretches []stretch
	// began is when the last stretch did, or when it ended if it has.
	began time.Time
	// routerOffered means that its last offer was the router's.
	routerOffered bool
}

func active(t *desk.Ticket) bool {
	return t != nil && t.Status != desk.TicketParked && t.Status != desk.TicketClosed
}

func (r *reader) ticketEvent(event *desk.Event) {
	was, is := event.Was.Ticket, event.Ticket
	t, at := r.tickets[is.ID], event.OccurredAt
	if was == nil {
		t, at = new(pastTicket), is.CreatedAt
	} else if t == nil {
		t = new(pastTicket)
		r.recorder.weigh(was, r.from, 1)
	}
	// A backdated event can't come before the one that it follows.
	if at.Before(t.at) {
		at = t.at
	}
	// An import doesn't say when a ticket came to be held, parked or closed, so its history starts there.
	imported := event.Command == desk.VerbImport && was != nil && was.Version == 1 && was.Status != is.Status && was.UpdatedAt.Equal(event.RecordedAt)
	if imported {
		r.recorder.weigh(was, t.at, -1)
		r.recorder.weigh(was, at, 1)
		if t.create != nil {
			r.inSpan--
		}
		*t = pastTicket{}
	} else if t.create == nil && active(was) && !at.Before(r.from) && t.at.Before(r.from) {
		r.enter(t, was, r.from)
	}
	if t.create != nil {
		r.follow(t, event, at)
	} else if !imported && active(is) && r.spans(at) {
		if t.sequence = event.Sequence; was == nil {
			r.start(t, is, at)
		} else {
			r.enter(t, is, at)
		}
	}
	if event.Type == desk.EventTicketOffered {
		t.routerOffered = event.Command == verbRoute
	}
	t.progress = r.recorder.record(event, at, t.progress)
	if imported && active(is) && r.spans(at) {
		r.enter(t, is, at)
	}
	t.last, t.at, r.tickets[is.ID] = new(is.WithoutText()), at, t
	if t.create == nil && !active(is) && (t.progress == nil || !at.Before(r.to)) {
		delete(r.tickets, is.ID)
	}
}

func (r *reader) spans(at time.Time) bool { return !at.Before(r.from) && at.Before(r.to) }

// start begins the history of a ticket as it is at a time.
func (r *reader) start(t *pastTicket, is *desk.Ticket, at time.Time) {
	t.create = &desk.CreateTicket{
		ID: is.ID, TicketFields: *fieldsOf(is),
		Birth: desk.Birth{CreatedAt: new(desk.Time(is.CreatedAt)), Weight: new(desk.Int(is.Weight)), Channel: is.Channel},
	}
	t.create.DueAt = desk.Set((*desk.Time)(is.DueAt))
	t.arrives, t.began, t.stretches = at, at, []stretch{{fields: fieldsOf(is), unworked: true}}
	r.inSpan++
}

// enter is start for a ticket that is older than the time.
func (r *reader) enter(t *pastTicket, is *desk.Ticket, at time.Time) {
	r.start(t, is, at)
	t.inherited = &report.Progress{Served: is.LastAssigneeID != ""}
	if t.progress != nil {
		t.inherited = &report.Progress{Served: t.progress.Served, Since: t.progress.Since, Shares: slices.Clone(t.progress.Shares)}
	}
	if t.at = at; is.Status == desk.TicketAssigned {
		t.stretches[0].holder, t.stretches[0].unworked = is.AssigneeID, false
		if r.noteHeld(is.AssigneeID, at); t.inherited.Since == nil {
			t.inherited.Since = new(at.UnixMicro())
		}
	}
}

func fieldsOf(t *desk.Ticket) *desk.TicketFields {
	return &desk.TicketFields{QueueID: desk.Set(t.QueueID), Priority: desk.Set(t.Priority), Skills: desk.Set(t.Skills), Steps: t.Steps}
}

func (r *reader) noteHeld(id desk.ID, at time.Time) {
	r.firstHeld[id] = desk.Earliest(r.firstHeld[id], at)
}

// follow keeps what callers did to a ticket. What the router and the timed rules did is for a run to decide again.
func (r *reader) follow(t *pastTicket, event *desk.Event, at time.Time) {
	was, is := event.Was.Ticket, event.Ticket
	r.noteOffer(event, at.Sub(t.at), at)
	s := &t.stretches[len(t.stretches)-1]
	if was.Status == desk.TicketAssigned {
		s.work += at.Sub(t.at)
	}
	end := func(how ending) {
		if s.ending = how; s.unworked {
			s.work = at.Sub(t.began)
		}
		t.began = at
	}
	next := func() {
		t.stretches = append(t.stretches, stretch{fields: fieldsOf(is), pause: at.Sub(t.began), unworked: true})
		s, t.began = &t.stretches[len(t.stretches)-1], at
	}
	byRule := event.Command == verbWake || event.Command == verbRemove
	moved := was.QueueID != is.QueueID && !byRule
	switch {
	case !active(was) && !active(is):
		if is.Status == desk.TicketClosed {
			s.ending = closed
		}
	case !active(was):
		next()
	case is.Status == desk.TicketClosed:
		end(closed)
	case is.Status == desk.TicketParked:
		end(parked)
	case was.Status == desk.TicketAssigned && is.AssigneeID != was.AssigneeID && !byRule, moved && is.Status != desk.TicketAssigned:
		end(passedOn)
		next()
	case moved:
		s.movedTo = desk.Set(is.QueueID)
	case s.unworked && event.Type == desk.EventTicketUpdated:
		// A change while it waits counts from the start of the wait.
		if s.fields.Priority, s.fields.Skills = desk.Set(is.Priority), desk.Set(is.Skills); len(t.stretches) == 1 {
			t.create.Priority, t.create.Skills = s.fields.Priority, s.fields.Skills
		}
	}
	if is.Status != desk.TicketAssigned || !s.unworked {
		return
	}
	s.unworked = false
	r.noteHeld(is.AssigneeID, at)
	switch {
	case event.Command == verbNext:
		r.pulled[is.QueueID] = true
	case (event.Command == verbReopen || event.Command == verbWake) && len(t.stretches) > 1:
		s.returns, s.holder = true, is.AssigneeID
	case is.QueueID == "" || event.Command != verbRoute && (event.Type != desk.EventTicketAccepted || !t.routerOffered):
		s.holder, s.delay = is.AssigneeID, at.Sub(t.began)
	}
}

func (r *reader) noteOffer(event *desk.Event, sinceLast time.Duration, at time.Time) {
	if !r.spans(at) {
		return
	}
	switch event.Type {
	case desk.EventOfferExpired:
		r.offers, r.expired = r.offers+1, r.expired+1
	case desk.EventTicketDeclined:
		r.declined++
		fallthrough
	case desk.EventTicketAccepted:
		r.offers, r.answered, r.answerSeconds = r.offers+1, r.answered+1, r.answerSeconds+sinceLast.Seconds()
	default:
	}
}
