package model

import (
	"strings"
	"time"

	"allot/tests/internal/client"
)

// Expect is the contract for one command, decided at a time: its refusal, or the events that it writes.
// It leaves the desk as it is. It makes no review tickets, keeps no room for /next, and counts targets round the clock.
// No id may name two kinds of entity, and every queue and schedule that is named must exist.
func (d *Desk) Expect(request Request, now time.Time) (events []Event, refusal client.Code) {
	effects, refusal := decision{d, request.Body, now}.decide(request.Verb, d.Get(request.Target))
	if named := request.Body.AssigneeID; named != "" && !request.Verb.AnswersOffer() && !d.Get(named).Exists() {
		refusal = client.NotFound
	}
	if refusal != "" || len(effects) == 0 {
		return nil, refusal
	}
	draft := d.Clone()
	for _, effect := range effects {
		events = append(events, draft.write(effect, now))
	}
	return events, ""
}

// effect is one event of a command, with its target after it but for revisions and loads.
type effect struct {
	what   client.EventType
	target Entity
}

// write makes an effect an event: whatever it changes gets its next revision, and a ticket's load goes with it.
func (d *Desk) write(e effect, now time.Time) Event {
	event := Event{Sequence: d.Head + 1, Type: e.what, RecordedAt: now}
	was, next := d.Get(e.target.ID), e.target
	switch kind, _, _ := strings.Cut(string(e.what), "."); kind {
	case "assignee":
		held := d.held[next.ID]
		next.UpdateID, next.Load, next.ChannelLoads, event.Assignee = was.Revision()+1, held.weight, held.channels, &next
	case "queue":
		next.Version, event.Queue = was.Version+1, &next
	case "schedule":
		next.Version, event.Schedule = was.Version+1, &next
	default:
		next.Version, event.Ticket = was.Version+1, &next
		if was.AssigneeID != next.AssigneeID {
			event.Assignee, event.Previous = d.loaded(&next, 1), d.loaded(&was, -1)
		}
		if rest := d.Queues[was.QueueID].WrapUpSeconds; rest > 0 && was.Status == Assigned && (next.Status == Closed || next.Status == Parked) {
			event.Previous.WrapUpUntil = after(now, rest)
		}
		if event.Assignee == nil {
			event.Assignee, event.Previous = event.Previous, nil
		}
	}
	d.Fold(event)
	return event
}

// loaded is the next version of a ticket's holder once it is added or, with -1, taken away. It is nil for nobody.
func (d *Desk) loaded(ticket *Entity, times int) *Entity {
	if ticket.AssigneeID == "" {
		return nil
	}
	assignee, held := d.Assignees[ticket.AssigneeID], d.held[ticket.AssigneeID].with(ticket, times)
	assignee.UpdateID, assignee.Load, assignee.ChannelLoads = assignee.UpdateID+1, held.weight, held.channels
	return &assignee
}

// Predicted clears the fields that the rules say nothing of.
func (e Entity) Predicted() Entity {
	e.CreatedAt, e.UpdatedAt, e.QueuedAt, e.Escalation, e.Attributes = time.Time{}, time.Time{}, time.Time{}, Escalation{}, ""
	if e.Status == Removed {
		e.AwayUntil = time.Time{}
	}
	return e
}
