package simulate

import (
	"time"

	"allot/internal/desk"
	"allot/internal/report"
)

// ending is what is done to a ticket when a stretch is over.
type ending int

const (
	never ending = iota
	closed
	parked
	// passedOn starts the next stretch at once.
	passedOn
)

// stretch is one wait of a ticket, and the work that follows it. A generated ticket has only one.
type stretch struct {
	// fields replace the ticket's as any stretch but the first begins.
	fields *desk.TicketFields
	// pause is how long it was parked or closed before this.
	pause time.Duration
	// returns means that reopening gave it back to its last assignee.
	returns bool
	// holder, if set, is given it by name once delay has passed and they have room.
	holder desk.ID
	delay  time.Duration
	// work is how long it has to be assigned. If unworked, it is instead how long the stretch lasts, held or not.
	work     time.Duration
	unworked bool
	// movedTo, if given, is the queue that it is put in as the stretch ends.
	movedTo desk.Patch[desk.ID]
	ending  ending
}

// ticket is one that is in play.
type ticket struct {
	*desk.Ticket
	progress *report.Progress
	// stretches start with the present one.
	stretches []stretch
	// left is the work that remained at since, when its holder got it.
	left  time.Duration
	since time.Time
	// holds rises whenever its status or holder changes, which cancels what was planned for the hold before.
	holds int
}

func (t *ticket) on() desk.OnTicket { return desk.OnTicket{TicketID: t.ID} }

// arrive creates a ticket and starts its first stretch.
func (w *world) arrive(create *desk.CreateTicket, stretches []stretch) *ticket {
	t := &ticket{stretches: stretches}
	w.tickets[create.ID] = t
	if w.do(create); t.Ticket != nil {
		w.begin(t)
	}
	return t
}

func (w *world) begin(t *ticket) {
	s, remaining := &t.stretches[0], len(t.stretches)
	if t.left = s.work; s.unworked {
		w.agenda.add(w.now.Add(s.work), func() { w.finish(t) })
	}
	if t.Status == desk.TicketParked || t.Status == desk.TicketClosed {
		w.do(&desk.Reopen{ToLastAssignee: &s.returns, OnTicket: t.on()})
	}
	holder := w.people[s.holder]
	if holder == nil {
		return
	}
	claim := claim{t, remaining}
	if s.delay > 0 {
		w.agenda.add(w.now.Add(s.delay), func() { w.await(holder, claim) })
	} else {
		w.await(holder, claim)
	}
}

// finish ends the present stretch.
func (w *world) finish(t *ticket) {
	s := &t.stretches[0]
	if s.movedTo.Given {
		w.do(&desk.UpdateTicket{TicketFields: desk.TicketFields{QueueID: s.movedTo}, OnTicket: t.on()})
	}
	switch {
	case s.ending == closed:
		w.do(&desk.Close{OnTicket: t.on()})
		w.lastClosed = w.sequence
	case s.ending == parked:
		w.do(&desk.Park{OnTicket: t.on()})
	case t.AssigneeID != "":
		w.do(&desk.Release{OnTicket: t.on()})
	}
	if t.stretches = t.stretches[1:]; len(t.stretches) == 0 {
		delete(w.tickets, t.ID)
		return
	}
	w.agenda.add(w.now.Add(t.stretches[0].pause), func() {
		w.do(&desk.UpdateTicket{TicketFields: *t.stretches[0].fields, OnTicket: t.on()})
		w.begin(t)
	})
}

func (w *world) ticketChanged(event *desk.Event) {
	was, is := event.Was.Ticket, event.Ticket
	t := w.tickets[is.ID]
	t.Ticket, t.progress = is, w.recorder.record(event, w.now, t.progress)
	if was != nil && was.Waiting() {
		if w.waiting[was.QueueID]--; w.waiting[was.QueueID] == 0 {
			delete(w.waiting, was.QueueID)
		}
	}
	if is.Waiting() {
		w.waiting[is.QueueID]++
	}
	if was == nil || was.Status == is.Status && was.AssigneeID == is.AssigneeID {
		return
	}
	// The next holder goes on where the last left off.
	if t.holds++; was.Status == desk.TicketAssigned {
		t.left -= w.now.Sub(t.since)
	}
	switch is.Status {
	case desk.TicketOffered:
		w.answerOffer(t)
	case desk.TicketAssigned:
		t.since = w.now
		if s := &t.stretches[0]; !s.unworked && s.ending != never {
			w.during(t, t.left, func() { w.finish(t) })
		}
		w.keepTouching(t)
	default:
	}
}

// during acts after a time, unless the ticket's status or holder has changed by then.
func (w *world) during(t *ticket, after time.Duration, act func()) {
	hold := t.holds
	w.agenda.add(w.now.Add(after), func() {
		if t.holds == hold {
			act()
		}
	})
}
