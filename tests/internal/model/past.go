package model

import (
	"maps"
	"time"

	"allot/tests/internal/client"
)

// Pairing is a ticket and an assignee.
type Pairing struct{ Ticket, Assignee string }

type membership struct{ queue, assignee string }

// past is what the rules need to know of the log that no entity shows.
type past struct {
	// passed is when each assignee's cool-off began, by ticket. Clones share the inner maps, so none is ever changed.
	passed map[string]map[string]time.Time
	// gaveBack holds those whose last hold of a ticket ended in a release that counts as their own.
	// An offer that they never accepted doesn't undo that.
	gaveBack map[Pairing]bool
	// given is when an assignee was last given a ticket of a queue that paces.
	given map[membership]time.Time
	// clocks say since when something has been so.
	clocks map[clock]time.Time
}

type clock struct {
	of   string
	what circumstance
}

type circumstance int

const (
	untouched circumstance = iota
	offDuty
	// unheard knows only of the heartbeats that wrote an event.
	unheard
	// unchanged is of an assignee's on_shift, or of a schedule.
	unchanged
)

func newPast() past {
	return past{map[string]map[string]time.Time{}, map[Pairing]bool{}, map[membership]time.Time{}, map[clock]time.Time{}}
}

func (p past) clone() past {
	return past{maps.Clone(p.passed), maps.Clone(p.gaveBack), maps.Clone(p.given), maps.Clone(p.clocks)}
}

func (d *Desk) remember(event *Folded) {
	if event.ticket.is.Exists() {
		d.rememberTicket(event)
	}
	if id := event.schedule.is.ID; id != "" {
		d.clocks[clock{id, unchanged}] = event.RecordedAt
	}
	was, is := &event.assignee.was, &event.assignee.is
	if !is.Exists() {
		return
	}
	created := event.Type == client.EventAssigneeCreated
	restart := func(what circumstance, changed bool) {
		if created || changed {
			d.clocks[clock{is.ID, what}] = event.RecordedAt
		}
	}
	restart(offDuty, was.OnDuty() && !is.OnDuty())
	restart(unheard, was.PresenceTimeoutSeconds != is.PresenceTimeoutSeconds || !was.Present && is.Present)
	restart(unchanged, was.OnShift != is.OnShift || was.ScheduleID != is.ScheduleID)
	if created && was.Exists() {
		maps.DeleteFunc(d.given, func(m membership, _ time.Time) bool { return m.assignee == is.ID })
	}
}

func (d *Desk) rememberTicket(event *Folded) {
	was, is := &event.ticket.was, &event.ticket.is
	commanded := event.Actor != RouterActor && event.Type != client.EventTicketEscalationChanged
	if is.Status != Assigned {
		delete(d.clocks, clock{is.ID, untouched})
	} else if commanded || was.Status != Assigned {
		d.clocks[clock{is.ID, untouched}] = event.RecordedAt
		delete(d.gaveBack, Pairing{is.ID, is.AssigneeID})
	}
	// A last assignee who is set directly has given nothing back.
	if is.LastAssigneeID != was.LastAssigneeID {
		delete(d.gaveBack, Pairing{is.ID, is.LastAssigneeID})
	}
	if is.Status == Closed {
		delete(d.passed, is.ID)
	}
	if was.AssigneeID == is.AssigneeID {
		return
	}
	if is.AssigneeID != "" && d.Queues[is.QueueID].PaceSeconds > 0 {
		d.given[membership{is.QueueID, is.AssigneeID}] = event.RecordedAt
	}
	if was.AssigneeID == "" || is.Status != Open || event.Command == string(RemoveAssignee) {
		return
	}
	released := event.Type == client.EventTicketReleased
	if due, takenBack := d.takenBackAt(was); released && event.Actor == RouterActor && takenBack && !due.After(event.RecordedAt) {
		return
	}
	passes := map[string]time.Time{}
	maps.Copy(passes, d.passed[is.ID])
	if passes[was.AssigneeID], d.passed[is.ID] = event.RecordedAt, passes; released {
		d.gaveBack[Pairing{is.ID, was.AssigneeID}] = true
	}
}
