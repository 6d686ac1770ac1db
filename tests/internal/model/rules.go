package model

import (
	"cmp"
	"slices"
	"time"

	"allot/tests/internal/client"
)

const defaultCapacity = 4

// Step is one event of a command, with its target after it. Revisions and loads are left to Desk.Apply.
type Step struct {
	Type   client.EventType
	Target Entity
}

// Decide is the contract for one command alone on a desk: its refusal, or what becomes of its target.
// No id may name two kinds of entity, and every queue that is named must exist.
func Decide(request Request, get func(id string) Entity) ([]Step, client.Code) {
	steps, refusal := decide(request.Verb, get(request.Target), request.Body, get)
	if request.Body.AssigneeID != "" && !request.Verb.AnswersOffer() && !get(request.Body.AssigneeID).Exists() {
		refusal = client.NotFound
	}
	if refusal != "" {
		return nil, refusal
	}
	return steps, ""
}

func decide(verb Verb, was Entity, body Body, get func(id string) Entity) ([]Step, client.Code) {
	live := was.Exists() && !was.Deleted
	switch verb {
	case CreateAssignee:
		created := edited(Entity{ID: body.ID, Status: Available, Capacity: defaultCapacity}, body)
		return []Step{{client.EventAssigneeCreated, created}}, when(live && was.Status != Removed, client.AlreadyExists)
	case CreateQueue:
		return []Step{{client.EventQueueCreated, edited(Entity{ID: body.ID, Strategy: client.LeastLoaded}, body)}}, when(live, client.AlreadyExists)
	case CreateTicket:
		ticket := edited(Entity{ID: body.ID, Status: Open, Priority: client.Normal, Weight: cmp.Or(body.Weight, 1)}, body)
		steps, taken := []Step{{client.EventTicketCreated, ticket}}, when(live, client.AlreadyExists)
		if body.AssigneeID == "" {
			return steps, taken
		}
		to := get(body.AssigneeID)
		return append(steps, Step{client.EventTicketAssigned, moved(ticket, Assigned, to.ID)}), cmp.Or(taken, staleUpdateID(to, body), noRoom(to, ticket))
	default:
	}
	if !live {
		return nil, client.NotFound
	}
	unchangeable := cmp.Or(staleUpdateID(was, body), when(was.Status == Removed, client.AssigneeRemoved))
	switch verb {
	case UpdateAssignee:
		return patched(client.EventAssigneeUpdated, was, body), unchangeable
	case RemoveAssignee:
		was.Status = Removed
		return []Step{{client.EventAssigneeRemoved, was}}, unchangeable
	case UpdateQueue:
		return patched(client.EventQueueUpdated, was, body), ""
	case DeleteQueue:
		was.Deleted = true
		return []Step{{client.EventQueueDeleted, was}}, ""
	default:
		return decideOnTicket(verb, was, body, get)
	}
}

// decideOnTicket lists a command's conflicts in the contract's order.
func decideOnTicket(verb Verb, ticket Entity, body Body, get func(id string) Entity) ([]Step, client.Code) {
	stale := when(body.Version != 0 && body.Version != ticket.Version, client.StaleVersion)
	from := func(statuses ...Status) client.Code {
		return cmp.Or(stale, when(!slices.Contains(statuses, ticket.Status), client.InvalidState))
	}
	move := func(event client.EventType, status Status, holder string) []Step {
		return []Step{{event, moved(ticket, status, holder)}}
	}
	give := func(event client.EventType, status Status, statuses ...Status) ([]Step, client.Code) {
		to := get(body.AssigneeID)
		held := ticket.AssigneeID == to.ID || ticket.AssigneeID != "" && verb != Transfer
		return move(event, status, to.ID),
			cmp.Or(staleUpdateID(to, body), stale, when(held, client.AlreadyAssigned), from(statuses...), noRoom(to, ticket))
	}
	answer := cmp.Or(from(Offered), when(ticket.AssigneeID != body.AssigneeID, client.InvalidState))
	switch verb {
	case Assign:
		return give(client.EventTicketAssigned, Assigned, Open, Parked)
	case Transfer:
		return give(client.EventTicketTransferred, Assigned, Assigned, Offered)
	case Offer:
		return give(client.EventTicketOffered, Offered, Open)
	case Accept:
		return move(client.EventTicketAccepted, Assigned, ticket.AssigneeID), answer
	case Decline:
		return move(client.EventTicketDeclined, Open, ""), answer
	case Release:
		return move(client.EventTicketReleased, Open, ""), from(Assigned, Offered)
	case Park:
		return move(client.EventTicketParked, Parked, ""), from(Open, Offered, Assigned)
	case Close:
		return move(client.EventTicketClosed, Closed, ""), from(Open, Offered, Assigned, Parked)
	case Reopen:
		steps, last := move(client.EventTicketReopened, Open, ""), get(ticket.LastAssigneeID)
		if (body.ToLastAssignee == nil || *body.ToLastAssignee) && last.Status == Available && last.hasRoom(ticket.Weight) {
			steps = append(steps, move(client.EventTicketAssigned, Assigned, last.ID)...)
		}
		return steps, from(Parked, Closed)
	case Escalate:
		return []Step{{client.EventTicketEscalated, ticket}},
			cmp.Or(from(Open, Offered, Assigned, Parked), when(ticket.Escalation.Active(), client.InvalidState))
	default:
		return patched(client.EventTicketUpdated, ticket, body), stale
	}
}

// Predicted clears the fields that the rules say nothing of.
func (e Entity) Predicted() Entity {
	e.CreatedAt, e.UpdatedAt, e.OfferExpiresAt, e.Escalation, e.Attributes = time.Time{}, time.Time{}, time.Time{}, Escalation{}, ""
	return e
}

// edited replaces the fields that a body has.
func edited(e Entity, body Body) Entity {
	e.Status, e.Capacity, e.Strategy = cmp.Or(body.Status, e.Status), *cmp.Or(body.Capacity, &e.Capacity), cmp.Or(body.Strategy, e.Strategy)
	e.Name, e.Subject, e.Priority = cmp.Or(Text(body.Name), e.Name), cmp.Or(Text(body.Subject), e.Subject), cmp.Or(body.Priority, e.Priority)
	e.QueueID, e.Queues, e.Skills = cmp.Or(body.QueueID, e.QueueID), cmp.Or(body.Queues, e.Queues), cmp.Or(body.Skills, e.Skills)
	return e
}

// patched has no step if the body changes nothing.
func patched(event client.EventType, was Entity, body Body) []Step {
	if next := edited(was, body); next != was {
		return []Step{{event, next}}
	}
	return nil
}

func moved(ticket Entity, status Status, holder string) Entity {
	if ticket.Status, ticket.AssigneeID = status, holder; status == Assigned {
		ticket.LastAssigneeID = holder
	}
	return ticket
}

func staleUpdateID(assignee Entity, body Body) client.Code {
	return when(body.UpdateID != nil && *body.UpdateID != assignee.UpdateID, client.StaleUpdateID)
}

func noRoom(assignee, ticket Entity) client.Code {
	return cmp.Or(when(assignee.Status == Removed, client.AssigneeRemoved), when(!assignee.hasRoom(ticket.Weight), client.AtCapacity))
}

func when(holds bool, code client.Code) client.Code {
	if holds {
		return code
	}
	return ""
}
