package model

import (
	"cmp"
	"slices"
	"time"
)

// CoolOff is how long the router keeps a ticket from whoever gave it back.
const CoolOff = 30 * time.Second

// Pairing is a ticket and someone who gave it back, or who could take it.
type Pairing struct{ Ticket, Assignee string }

// Waits is true of an open ticket in a queue.
func (e *Entity) Waits() bool { return e.Status == Open && e.QueueID != "" }

// Routable is whether the router may give a ticket to an assignee who isn't cooling off.
func Routable(ticket, to *Entity) bool {
	return ticket.Waits() && to.Status == Available && to.hasRoom(ticket.Weight) && to.Skills.covers(ticket.Skills) && to.Queues.has(ticket.QueueID)
}

// Idle lists the tickets that wait at a time although someone could take them, each with one who could.
func (d *Desk) Idle(now time.Time) (idle []Pairing) {
	// Sorting out those with room spares trying every ticket on every assignee.
	free := map[string][]*Entity{}
	for _, member := range byID(d.Assignees) {
		if member.Load = d.held[member.ID]; member.hasRoom(1) {
			for queue := range member.Queues.ids() {
				free[queue] = append(free[queue], &member)
			}
		}
	}
	for _, ticket := range d.Tickets {
		if !ticket.Waits() {
			continue
		}
		for _, member := range free[ticket.QueueID] {
			if pair := (Pairing{ticket.ID, member.ID}); Routable(&ticket, member) && now.Sub(d.gaveBack[pair]) > CoolOff {
				idle = append(idle, pair)
				break
			}
		}
	}
	slices.SortFunc(idle, func(a, b Pairing) int { return cmp.Compare(a.Ticket, b.Ticket) })
	return idle
}
