package model

import (
	"cmp"
	"maps"
	"strings"

	"allot/tests/internal/client"
)

// Desk is what folding the log gives: the last version of each entity whose id has a prefix.
type Desk struct {
	// Head is the sequence of the last event folded.
	Head                                  int64
	Tickets, Assignees, Queues, Schedules map[string]Entity
	// Order is that of the settings.
	Order client.Order
	// Events counts those folded, whoever they are about.
	Events map[client.EventType]int64
	// PeakLoad is the most weight that one assignee has held.
	PeakLoad int

	prefix string
	// held is each assignee's load as the tickets tell it, whatever the service claims.
	held map[string]holding
	past
}

// holding is the weight of some tickets, and how many there are of each channel.
type holding struct {
	weight   int
	channels Numbers
}

// with adds a ticket once, or with -1 takes it away.
func (h holding) with(ticket *Entity, times int) holding {
	if h.weight += times * ticket.Weight; ticket.Channel != "" {
		h.channels = h.channels.plus(ticket.Channel, times)
	}
	return h
}

// NewDesk starts empty, after the sequence head.
func NewDesk(prefix string, head int64) *Desk {
	return &Desk{
		Head: head, prefix: prefix, Tickets: map[string]Entity{}, Assignees: map[string]Entity{}, Queues: map[string]Entity{},
		Schedules: map[string]Entity{}, Events: map[client.EventType]int64{}, held: map[string]holding{}, past: newPast(),
	}
}

// Clone is a desk that folds apart from this one.
func (d *Desk) Clone() *Desk {
	c := *d
	c.Tickets, c.Assignees, c.Queues, c.Schedules = maps.Clone(d.Tickets), maps.Clone(d.Assignees), maps.Clone(d.Queues), maps.Clone(d.Schedules)
	c.Events, c.held, c.past = maps.Clone(d.Events), maps.Clone(d.held), d.clone()
	return &c
}

// Covers is true of the ids that the desk keeps.
func (d *Desk) Covers(id string) bool { return id != "" && strings.HasPrefix(id, d.prefix) }

// Get finds an entity of any kind.
func (d *Desk) Get(id string) Entity {
	return cmp.Or(d.Tickets[id], d.Assignees[id], d.Queues[id], d.Schedules[id])
}

// change is an entity before and after an event.
type change struct{ was, is Entity }

// Folded is an event, with what it did to the entities that the desk covers.
type Folded struct {
	Event
	// follows is the sequence of the event before it.
	follows                                     int64
	ticket, assignee, previous, queue, schedule change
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
		keep(d.Schedules, event.Schedule),
	}
	d.Head = event.Sequence
	d.Events[event.Type]++

	if event.Settings != nil {
		d.Order = event.Settings.Order
	}

	if was, is := &folded.ticket.was, &folded.ticket.is; was.AssigneeID != is.AssigneeID {
		if was.AssigneeID != "" {
			d.held[was.AssigneeID] = d.held[was.AssigneeID].with(was, -1)
		}
		if is.AssigneeID != "" {
			d.held[is.AssigneeID] = d.held[is.AssigneeID].with(is, 1)
		}
		if d.Covers(is.AssigneeID) {
			d.PeakLoad = max(d.PeakLoad, d.held[is.AssigneeID].weight)
		}
	}
	d.remember(folded)
	return folded
}
