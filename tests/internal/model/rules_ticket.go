package model

import (
	"cmp"
	"slices"
	"time"

	"allot/tests/internal/client"
)

const defaultOfferSeconds = 120

func (d decision) newTicket() Entity {
	return d.editedTicket(Entity{
		ID: d.body.ID, Status: Open, Priority: client.Normal, Weight: cmp.Or(d.body.Weight, 1), Channel: d.body.Channel,
		CreatedAt: cmp.Or(d.body.CreatedAt, d.now), QueuedAt: d.now,
	})
}

func (d decision) createTicket() ([]effect, client.Code) {
	ticket := d.newTicket()
	effects := []effect{{client.EventTicketCreated, ticket}}
	if d.body.AssigneeID == "" {
		return effects, ""
	}
	to := d.Get(d.body.AssigneeID)
	return append(effects, effect{client.EventTicketAssigned, moved(ticket, Assigned, to.ID)}), cmp.Or(d.staleUpdateID(to), d.unfit(ticket, to))
}

// onTicket lists a command's conflicts in the contract's order.
func (d decision) onTicket(verb Verb, ticket Entity) ([]effect, client.Code) {
	stale := when(d.body.Version != 0 && d.body.Version != ticket.Version, client.StaleVersion)
	from := func(statuses ...Status) client.Code {
		return cmp.Or(stale, when(!slices.Contains(statuses, ticket.Status), client.InvalidState))
	}
	move := func(event client.EventType, status Status, holder string) []effect {
		next := moved(ticket, status, holder)
		if next.ParkedUntil = d.body.Until; status == Offered {
			next.OfferExpiresAt = after(d.now, cmp.Or(d.body.TimeoutSeconds, defaultOfferSeconds))
		}
		return []effect{{event, next}}
	}
	give := func(event client.EventType, status Status, statuses ...Status) ([]effect, client.Code) {
		to := d.Get(d.body.AssigneeID)
		held := ticket.AssigneeID == to.ID || ticket.AssigneeID != "" && verb != Transfer
		return move(event, status, to.ID),
			cmp.Or(d.staleUpdateID(to), stale, when(held, client.AlreadyAssigned), from(statuses...), d.unfit(ticket, to))
	}
	answer := cmp.Or(from(Offered), when(ticket.AssigneeID != d.body.AssigneeID || !d.now.Before(ticket.OfferExpiresAt), client.InvalidState))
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
		return []effect{{client.EventTicketReleased, moved(d.editedTicket(ticket), Open, "")}}, from(Assigned, Offered)
	case Park:
		return move(client.EventTicketParked, Parked, ""), from(Open, Offered, Assigned)
	case Close:
		return d.close(ticket), from(Open, Offered, Assigned, Parked)
	case Touch:
		return []effect{{client.EventTicketTouched, ticket}}, from(Assigned)
	case Reopen:
		return d.reopen(ticket), from(Parked, Closed)
	case Escalate:
		return []effect{{client.EventTicketEscalated, ticket}},
			cmp.Or(from(Open, Offered, Assigned, Parked), when(ticket.Escalation.Active(), client.InvalidState))
	default:
		return changed(client.EventTicketUpdated, ticket, d.editedTicket(ticket)), stale
	}
}

// close ends an unfinished review too, which frees its holder.
func (d decision) close(ticket Entity) []effect {
	effects := []effect{{client.EventTicketClosed, moved(ticket, Closed, "")}}
	if review := d.Tickets[ticket.Escalation.ReviewTicketID]; ticket.Escalation.Active() && review.Exists() && review.Status != Closed {
		effects = append(effects, d.close(review)...)
	}
	return effects
}

func (d decision) reopen(ticket Entity) []effect {
	open, last := moved(ticket, Open, ""), d.Assignees[ticket.LastAssigneeID]
	open.QueuedAt = d.now
	blockers := d.BlockedBy(&open, &last, d.now)
	returns := (d.body.ToLastAssignee == nil || *d.body.ToLastAssignee) && last.OnDuty() && blockers&noRoom == 0
	if !returns || d.body.IfEligible && (blockers&Ineligible != 0 || d.gaveBack[Pairing{ticket.ID, last.ID}]) {
		return []effect{{client.EventTicketReopened, open}}
	}
	return []effect{{client.EventTicketReopened, open}, {client.EventTicketAssigned, moved(open, Assigned, last.ID)}}
}

// unfit is why a ticket can't be given to someone by name.
func (d decision) unfit(ticket, to Entity) client.Code {
	blockers := d.BlockedBy(&ticket, &to, d.now)
	return cmp.Or(
		when(to.Status == Removed, client.AssigneeRemoved),
		when(d.body.IfEligible && blockers&Ineligible != 0, client.NotEligible),
		when(blockers&noRoom != 0, client.AtCapacity))
}

// editedTicket gives a ticket that enters a queue without a due time that of the queue's target.
func (d decision) editedTicket(was Entity) Entity {
	next := d.edited(was)
	if target, has := d.Queues[next.QueueID].Targets.of(string(next.Priority)); has && next.QueueID != was.QueueID && next.DueAt.IsZero() {
		next.DueAt = after(next.CreatedAt, target)
	}
	next.Overdue = was.Overdue && next.DueAt.Equal(was.DueAt)
	return next
}

// queued starts a ticket's wait as it enters a queue or comes back to it. The wait goes on through an offer.
func queued(was, next Entity, now time.Time) Entity {
	switch {
	case next.QueueID == "" || next.Status != Open && next.Status != Offered:
		next.QueuedAt = time.Time{}
	case was.QueuedAt.IsZero() || was.QueueID != next.QueueID:
		next.QueuedAt = now
	default:
		next.QueuedAt = was.QueuedAt
	}
	return next
}

func moved(ticket Entity, status Status, holder string) Entity {
	ticket.Status, ticket.AssigneeID, ticket.OfferExpiresAt, ticket.ParkedUntil = status, holder, time.Time{}, time.Time{}
	if status == Assigned {
		ticket.LastAssigneeID = holder
	}
	return ticket
}
