package model

import (
	"cmp"
	"strings"
	"time"

	"allot/tests/internal/client"
)

// Expect is the contract for one command, decided at a time: its refusal, or the events that it writes.
// It leaves the desk as it is. It makes no review tickets, keeps no room for /next, and counts targets round the clock.
// No id may name two kinds of entity, and every queue and schedule that is named must exist.
func (d *Desk) Expect(request Request, now time.Time) (events []Event, refusal client.Code) {
	events, refusal, _ = d.ExpectIndexed(request, now)
	return events, refusal
}

// ExpectIndexed is Expect with the index of the command that an atomic batch is refused for, which is otherwise nil.
func (d *Desk) ExpectIndexed(request Request, now time.Time) (events []Event, refusal client.Code, index *int) {
	parts, draft := request.Parts, d
	if request.Verb != Atomic {
		parts = []Request{request}
	}
	for i, part := range parts {
		effects, refusal := draft.effectsOf(part, now)
		if refusal != "" {
			if request.Verb == Atomic {
				index = &i
			}
			return nil, refusal, index
		}
		for _, effect := range effects {
			if draft == d {
				draft = d.Clone()
			}
			events = append(events, draft.write(part.Verb, effect, now))
		}
	}
	return events, "", nil
}

func (d *Desk) effectsOf(request Request, now time.Time) ([]effect, client.Code) {
	missing := func(id string) bool { return id != "" && !d.Get(id).Exists() }
	body := request.Body
	// The id that a PUT gives with these is the last assignee, unless it names that too.
	if request.Verb == PutTicket && (body.Status == Parked || body.Status == Closed) {
		body.AssigneeID, body.LastAssigneeID = "", cmp.Or(body.LastAssigneeID, body.AssigneeID)
	}
	switch {
	case d.Outdated(request):
		return nil, ""
	case missing(body.AssigneeID) && !request.Verb.AnswersOffer(), missing(body.LastAssigneeID):
		return nil, client.NotFound
	case request.Verb.Puts():
		return decision{d, body, now}.put(request.Verb, request.Target)
	}
	return decision{d, body, now}.decide(request.Verb, d.Get(request.Target))
}

// effect is one event of a command, with its target after it but for revisions and loads.
type effect struct {
	what   client.EventType
	target Entity
}

// write makes an effect an event: whatever it changes gets its next revision, and a ticket's load goes with it.
func (d *Desk) write(verb Verb, e effect, now time.Time) Event {
	event := Event{Sequence: d.Head + 1, Type: e.what, RecordedAt: now, Command: string(verb)}
	was, next := d.Get(e.target.ID), e.target
	next.SourceVersion = max(next.SourceVersion, was.SourceVersion)
	switch kind, _, _ := strings.Cut(string(e.what), "."); kind {
	case "assignee":
		held := d.held[next.ID]
		next.UpdateID, next.Load, next.ChannelLoads, event.Assignee = was.Revision()+1, held.weight, held.channels, &next
	case "queue":
		next.Version, event.Queue = was.Version+1, &next
	case "schedule":
		next.Version, event.Schedule = was.Version+1, &next
	default:
		next = queued(was, next, now)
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
