package model

import (
	"cmp"

	"allot/tests/internal/client"
)

// Outdated is true of a PUT whose source_version is not above the stored one.
func (d *Desk) Outdated(request Request) bool {
	return request.Body.SourceVersion != 0 && request.Body.SourceVersion <= d.Get(request.Target).SourceVersion
}

// put stores a source_version by the events that it writes anyway, or else by one of its own.
func (d decision) put(verb Verb, id string) (effects []effect, refusal client.Code) {
	was, updated := d.Get(id), client.EventTicketUpdated
	createOrUpdate := func(create, update Verb) ([]effect, client.Code) {
		if !was.Exists() || was.Deleted || was.Status == Removed {
			return d.decide(create, was)
		}
		return d.decide(update, was)
	}
	switch d.body.ID = id; verb {
	case PutAssignee:
		updated = client.EventAssigneeUpdated
		effects, refusal = createOrUpdate(CreateAssignee, UpdateAssignee)
	case PutQueue:
		updated = client.EventQueueUpdated
		effects, refusal = createOrUpdate(CreateQueue, UpdateQueue)
	default:
		effects, refusal = d.putTicket(was)
	}
	if d.body.SourceVersion == 0 {
		return effects, refusal
	}
	if len(effects) == 0 {
		effects = []effect{{updated, was}}
	}
	for i := range effects {
		if effects[i].target.ID == id {
			effects[i].target.SourceVersion = d.body.SourceVersion
		}
	}
	return effects, refusal
}

// whereTo is the table "Where a ticket should be" of docs/sync.md.
func (d decision) whereTo(ticket Entity) (status Status, holder string) {
	status, named := d.body.Status, d.body.AssigneeID
	switch held := ticket.AssigneeID != ""; {
	case status == Parked || status == Closed:
		return status, ""
	case status == Assigned || named != "":
		return Assigned, cmp.Or(named, ticket.AssigneeID)
	case held && d.body.Null == NoAssignee, !held && status == Open:
		return Open, ""
	}
	return ticket.Status, ticket.AssigneeID
}

// putTicket edits the ticket and then moves it. Its last assignee is set as soon as it is in nobody's hands to stay.
func (d decision) putTicket(was Entity) (effects []effect, refusal client.Code) {
	ticket := was
	take := func(steps ...effect) {
		for _, step := range steps {
			ticket = queued(ticket, step.target, d.now)
		}
		effects = append(effects, steps...)
	}
	status, holder := d.whereTo(cmp.Or(was, Entity{Status: Open}))
	aside := func(t Entity) Entity {
		if holder == "" && t.AssigneeID == "" {
			t.LastAssigneeID = cmp.Or(d.body.LastAssigneeID, t.LastAssigneeID)
		}
		if t.Status == Parked && status == Parked {
			t.ParkedUntil = cmp.Or(d.body.ParkedUntil, t.ParkedUntil)
		}
		return t
	}

	edit := d
	if edit.body.Status = ""; was.Exists() {
		take(changed(client.EventTicketUpdated, was, aside(edit.editedTicket(was)))...)
	} else {
		take(effect{client.EventTicketCreated, aside(edit.newTicket())})
	}
	if ticket.Status == Closed && status != Closed || ticket.Status == Parked && status == Open {
		take(effect{client.EventTicketReopened, moved(ticket, Open, "")})
	}
	switch next := moved(ticket, status, holder); {
	case status == ticket.Status && holder == ticket.AssigneeID:
	case status == Open:
		take(effect{client.EventTicketReleased, next})
	case status == Parked:
		next.ParkedUntil = d.body.ParkedUntil
		take(effect{client.EventTicketParked, next})
	case status == Closed:
		effects, ticket = append(effects, d.close(ticket)...), next
	case holder == "":
		return nil, client.InvalidRequest
	case holder == ticket.AssigneeID:
		take(effect{client.EventTicketAccepted, next})
	default:
		refusal = cmp.Or(d.staleUpdateID(d.Get(holder)), d.unfit(ticket, d.Get(holder)))
		if ticket.AssigneeID == "" {
			take(effect{client.EventTicketAssigned, next})
		} else {
			take(effect{client.EventTicketTransferred, next})
		}
	}
	take(changed(client.EventTicketUpdated, ticket, aside(ticket))...)
	return effects, refusal
}
