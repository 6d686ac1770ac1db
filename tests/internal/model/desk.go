package model

import (
	"cmp"
	"strings"
	"time"

	"allot/tests/internal/client"
)

// Desk is what folding the log gives: the last version of each entity whose id has a prefix.
type Desk struct {
	// Head is the sequence of the last event folded.
	Head                       int64
	Tickets, Assignees, Queues map[string]Entity
	// Events counts those folded, whoever they are about.
	Events map[client.EventType]int64
	// PeakLoad is the most weight that one assignee has held.
	PeakLoad int

	prefix string
	// held is each assignee's load as the tickets tell it, whatever the service claims.
	held map[string]int
	// gaveBack says when an assignee last gave a ticket back.
	gaveBack map[Pairing]time.Time
}

// NewDesk starts empty, after the sequence head.
func NewDesk(prefix string, head int64) *Desk {
	return &Desk{
		Head: head, prefix: prefix, Tickets: map[string]Entity{}, Assignees: map[string]Entity{}, Queues: map[string]Entity{},
		Events: map[client.EventType]int64{}, held: map[string]int{}, gaveBack: map[Pairing]time.Time{},
	}
}

// Covers is true of the ids that the desk keeps.
func (d *Desk) Covers(id string) bool { return id != "" && strings.HasPrefix(id, d.prefix) }

// Get finds an entity of any kind.
func (d *Desk) Get(id string) Entity { return cmp.Or(d.Tickets[id], d.Assignees[id], d.Queues[id]) }

// change is an entity before and after an event.
type change struct{ was, is Entity }

// Folded is an event, with what it did to the entities that the desk covers.
type Folded struct {
	Event
	// follows is the sequence of the event before it.
	follows                           int64
	ticket, assignee, previous, queue change
}

// Routed is true if the router gave a waiting ticket to someone.
func (f *Folded) Routed() bool {
	return f.Actor == RouterActor && f.ticket.was.AssigneeID == "" && f.ticket.is.AssigneeID != ""
}

// Fold takes the next event.
func (d *Desk) Fold(event Event) *Folded {
	keep := func(in map[string]Entity, entity *Entity) (c change) {
		if entity != nil && d.Covers(entity.ID) {
			c, in[entity.ID] = change{in[entity.ID], *entity}, *entity
		}
		return c
	}
	folded := &Folded{
		event, d.Head,
		keep(d.Tickets, event.Ticket), keep(d.Assignees, event.Assignee), keep(d.Assignees, event.Previous), keep(d.Queues, event.Queue),
	}
	d.Head = event.Sequence
	d.Events[event.Type]++

	was, is := &folded.ticket.was, &folded.ticket.is
	d.held[was.AssigneeID] -= was.Weight
	d.held[is.AssigneeID] += is.Weight
	if d.Covers(is.AssigneeID) {
		d.PeakLoad = max(d.PeakLoad, d.held[is.AssigneeID])
	}
	if was.AssigneeID != "" && is.Status == Open {
		d.gaveBack[Pairing{is.ID, was.AssigneeID}] = event.RecordedAt
	}
	return folded
}
