package model

import (
	"strings"

	"allot/tests/internal/client"
)

// Apply plays the service's part: it decides a command, and folds and returns the events that it should write.
// It has no router, no deadlines and no review tickets.
func (d *Desk) Apply(request Request) (events []Event, refusal client.Code) {
	steps, refusal := Decide(request, d.Get)
	if refusal == "" && request.Verb == RemoveAssignee {
		for _, ticket := range byID(d.Tickets) {
			if ticket.AssigneeID == request.Target {
				events = append(events, d.write(Step{client.EventTicketReleased, moved(ticket, Open, "")}))
			}
		}
	}
	for _, step := range steps {
		events = append(events, d.write(step))
	}
	return events, refusal
}

// write makes a step an event: whatever it changes gets its next revision, and a ticket's weight goes with it.
func (d *Desk) write(step Step) Event {
	event := Event{Sequence: d.Head + 1, Type: step.Type}
	was, next := d.Get(step.Target.ID), step.Target
	switch kind, _, _ := strings.Cut(string(step.Type), "."); kind {
	case "assignee":
		next.UpdateID, next.Load, event.Assignee = was.Revision()+1, d.held[next.ID], &next
	case "queue":
		next.Version, event.Queue = was.Version+1, &next
	default:
		next.Version, event.Ticket = was.Version+1, &next
		if was.AssigneeID != next.AssigneeID {
			event.Assignee, event.Previous = d.loaded(next.AssigneeID, next.Weight), d.loaded(was.AssigneeID, -was.Weight)
		}
		if event.Assignee == nil {
			event.Assignee, event.Previous = event.Previous, nil
		}
	}
	d.Fold(event)
	return event
}

// loaded is an assignee's next version with more weight, or nil for nobody.
func (d *Desk) loaded(id string, weight int) *Entity {
	if id == "" {
		return nil
	}
	assignee := d.Assignees[id]
	assignee.UpdateID, assignee.Load = assignee.UpdateID+1, d.held[id]+weight
	return &assignee
}
