package model

import (
	"cmp"
	"slices"
	"strings"
)

// Renamed has one assignee's id in place of another's, wherever the entity names them.
func (e Entity) Renamed(from, to string) Entity {
	for _, id := range []*string{&e.ID, &e.AssigneeID, &e.LastAssigneeID} {
		if *id == from {
			*id = to
		}
	}
	steps := slices.Clone(e.Steps.all())
	for i := range steps {
		steps[i].Assignees = Set(strings.ReplaceAll("\n"+string(steps[i].Assignees), "\n"+from+"\n", "\n"+to+"\n")[1:])
	}
	e.Steps = StepsOf(steps...)
	return e
}

// Rename is what an assignee's erasure does without an event. They are removed, so they hold nothing.
func (d *Desk) Rename(from, to string) {
	for _, entities := range []map[string]Entity{d.Tickets, d.Queues} {
		for id, entity := range entities {
			entities[id] = entity.Renamed(from, to)
		}
	}
	if assignee, found := d.Assignees[from]; found {
		d.Assignees[to] = assignee.Renamed(from, to)
		delete(d.Assignees, from)
	}
}

// Original is the id of the ticket that this one reviews, or else its own.
func (e Entity) Original() string { return cmp.Or(e.ReviewOf, e.ID) }

// Prune drops the tickets that are closed and have had no event since the floor, given each one's last.
// A ticket and its reviews go together or not at all.
func (d *Desk) Prune(floor int64, last map[string]int64) (dropped []string) {
	stays := map[string]bool{}
	for id, ticket := range d.Tickets {
		if ticket.Status != Closed || last[id] > floor {
			stays[ticket.Original()] = true
		}
	}
	for id, ticket := range d.Tickets {
		if !stays[ticket.Original()] {
			dropped = append(dropped, id)
			delete(d.Tickets, id)
		}
	}
	slices.Sort(dropped)
	return dropped
}
