package model

import (
	"cmp"
	"slices"
	"time"

	"allot/tests/internal/client"
)

// Pushed is true of a ticket that waits for the router.
func (d *Desk) Pushed(ticket *Entity) bool {
	return ticket.Waits() && d.Queues[ticket.QueueID].Mode != client.Pull
}

// requirement is all that the rules ask of a ticket, but for the personal ones.
type requirement struct {
	queue, channel string
	skills         Set
	weight         int
	step           Step
}

// Idle lists the tickets of push queues that wait at a time although no rule keeps them from someone, each with one such.
func (d *Desk) Idle(now time.Time) (idle []Pairing) {
	// Sorting out who is free, and who suits each requirement, spares trying every ticket on every assignee.
	free := slices.DeleteFunc(byID(d.Assignees), func(a Entity) bool { return !a.OnDuty() || d.held[a.ID].weight >= a.Capacity })
	suited, keptFor := map[requirement][]*Entity{}, d.roomKept(free, now)
	for _, ticket := range d.Tickets {
		if !d.Pushed(&ticket) {
			continue
		}
		needs := requirement{ticket.QueueID, ticket.Channel, ticket.Skills, ticket.Weight, d.StepAt(&ticket, now)}
		if _, known := suited[needs]; !known {
			suited[needs] = nil
			for i := range free {
				if d.BlockedBy(&ticket, &free[i], now)&^personal == 0 {
					suited[needs] = append(suited[needs], &free[i])
				}
			}
		}
		for _, member := range suited[needs] {
			if heavy, keeps := keptFor[member.ID]; d.BlockedBy(&ticket, member, now) == 0 && (!keeps || d.Compare(ticket, heavy) < 0) {
				idle = append(idle, Pairing{ticket.ID, member.ID})
				break
			}
		}
	}
	slices.SortFunc(idle, func(a, b Pairing) int { return cmp.Compare(a.Ticket, b.Ticket) })
	return idle
}

// roomKept is the first ticket for which each assignee may be keeping room. It excuses all who
// lack only room for one, although the service picks one of them.
func (d *Desk) roomKept(assignees []Entity, now time.Time) map[string]Entity {
	keptFor := map[string]Entity{}
	for _, ticket := range d.Tickets {
		wait := d.Queues[ticket.QueueID].HoldRoomAfterSeconds
		if !ticket.Waits() || ticket.Weight == 1 || wait == 0 || now.Before(after(ticket.QueuedAt, wait)) {
			continue
		}
		for i := range assignees {
			to := &assignees[i]
			if first, keeps := keptFor[to.ID]; d.BlockedBy(&ticket, to, now) == full && (!keeps || d.Compare(ticket, first) < 0) {
				keptFor[to.ID] = ticket
			}
		}
	}
	return keptFor
}
