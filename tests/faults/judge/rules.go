package judge

import (
	"cmp"
	"slices"

	"allot/tests/internal/client"
)

// decide is the HTTP contract for one command alone on a desk: its refusal, or what becomes of its target.
func decide(command *Command, get func(id string) Entity) (next Entity, refusal client.Code) {
	next, body := get(command.Target), command.Body
	live := next.Exists() && !next.Deleted
	switch command.Verb {
	case CreateAssignee:
		created := Entity{ID: body.ID, Status: Available, Capacity: body.Capacity, Queues: body.Queues, Skills: body.Skills}
		return created, when(live && next.Status != Removed, client.AlreadyExists)
	case CreateQueue:
		return Entity{ID: body.ID, Strategy: cmp.Or(body.Strategy, client.LeastLoaded)}, when(live, client.AlreadyExists)
	case CreateTicket:
		next = Entity{
			ID: body.ID, Status: Open, Priority: cmp.Or(body.Priority, client.Normal),
			Weight: cmp.Or(body.Weight, 1), QueueID: body.QueueID, Skills: body.Skills,
		}
		if refusal = when(live, client.AlreadyExists); body.AssigneeID == "" {
			return next, refusal
		}
		to := get(body.AssigneeID)
		return moved(next, Assigned, to.ID), cmp.Or(refusal, staleUpdateID(to, body), noRoom(to, next))
	default:
	}
	if !live {
		return next, client.NotFound
	}
	switch command.Verb {
	case UpdateAssignee, RemoveAssignee:
		refusal = cmp.Or(staleUpdateID(next, body), when(next.Status == Removed, client.AssigneeRemoved))
		next.Status, next.Capacity = cmp.Or(body.Status, next.Status), cmp.Or(body.Capacity, next.Capacity)
		next.Queues, next.Skills = cmp.Or(body.Queues, next.Queues), cmp.Or(body.Skills, next.Skills)
		if command.Verb == RemoveAssignee {
			next.Status = Removed
		}
		return next, refusal
	case UpdateQueue, DeleteQueue:
		next.Strategy, next.Deleted = cmp.Or(body.Strategy, next.Strategy), command.Verb == DeleteQueue
		return next, ""
	default:
		return decideOnTicket(command.Verb, next, body, get)
	}
}

func decideOnTicket(verb Verb, ticket Entity, body Body, get func(id string) Entity) (Entity, client.Code) {
	stale := when(body.Version != 0 && body.Version != ticket.Version, client.StaleVersion)
	from := func(statuses ...Status) client.Code {
		return cmp.Or(stale, when(!slices.Contains(statuses, ticket.Status), client.InvalidState))
	}
	give := func(status Status, statuses ...Status) (Entity, client.Code) {
		to := get(body.AssigneeID)
		held := ticket.AssigneeID == to.ID || ticket.AssigneeID != "" && verb != Transfer
		return moved(ticket, status, to.ID),
			cmp.Or(staleUpdateID(to, body), stale, when(held, client.AlreadyAssigned), from(statuses...), noRoom(to, ticket))
	}
	answer := cmp.Or(from(Offered), when(ticket.AssigneeID != body.AssigneeID, client.InvalidState))
	switch verb {
	case Assign:
		return give(Assigned, Open, Parked)
	case Transfer:
		return give(Assigned, Assigned, Offered)
	case Offer:
		return give(Offered, Open)
	case Accept:
		return moved(ticket, Assigned, ticket.AssigneeID), answer
	case Decline:
		return moved(ticket, Open, ""), answer
	case Release:
		return moved(ticket, Open, ""), from(Assigned, Offered)
	case Park:
		return moved(ticket, Parked, ""), from(Open, Offered, Assigned)
	case Close:
		return moved(ticket, Closed, ""), from(Open, Offered, Assigned, Parked)
	case Reopen:
		if last := get(ticket.LastAssigneeID); last.Status == Available && last.hasRoom(ticket.Weight) {
			return moved(ticket, Assigned, last.ID), from(Parked, Closed)
		}
		return moved(ticket, Open, ""), from(Parked, Closed)
	case Escalate:
		return ticket, cmp.Or(from(Open, Offered, Assigned, Parked), when(ticket.Escalation.Active(), client.InvalidState))
	default:
		ticket.Subject, ticket.Priority = cmp.Or(body.Subject, ticket.Subject), cmp.Or(body.Priority, ticket.Priority)
		ticket.QueueID, ticket.Skills = cmp.Or(body.QueueID, ticket.QueueID), cmp.Or(body.Skills, ticket.Skills)
		return ticket, stale
	}
}

// decided clears the fields that decide doesn't predict. Other checkers cover loads and revisions.
func decided(e Entity) Entity {
	e.Version, e.UpdateID, e.Load, e.Escalation, e.OfferExpiresAt = 0, 0, 0, Escalation{}, Entity{}.OfferExpiresAt
	return e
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
