package judge

import (
	"slices"

	"allot/tests/internal/model"
)

// Pruning is what a workspace serves once its pruning is over.
type Pruning struct {
	// Through is what was asked for. No command touches a ticket whose last event is no later.
	Through, Floor int64
	// First is the sequence that the log starts with, and Closed the ids of the closed tickets in Postgres.
	First  int64
	Closed []string
}

// Floor is the sequence of the last event that was pruned.
func (j *Journal) Floor() int64 { return j.floor }

// Pruned drops what the rule allows at the new floor, and holds what is served against the rest. It returns the tickets that went.
func (j *Journal) Pruned(p Pruning) (dropped []string) {
	if j.order.Fails(j.floor <= p.Floor && p.Floor <= p.Through) {
		j.order.Say("pruning through %d took the floor from %d to %d", p.Through, j.floor, p.Floor)
	}
	if j.order.Fails(p.First == p.Floor+1 || p.First == 0 && p.Floor == j.Head()) {
		j.order.Say("the log starts at %d, with its floor at %d", p.First, p.Floor)
	}
	j.floor = p.Floor
	j.kept = slices.DeleteFunc(j.kept, func(e keptEvent) bool { return e.sequence <= p.Floor })
	dropped = j.desk.Prune(p.Floor, j.last)
	served := map[string]bool{}
	for _, id := range p.Closed {
		served[id] = true
	}
	for _, id := range dropped {
		if delete(j.last, id); j.order.Fails(!served[id]) {
			j.order.Say("%s is still there, though it was closed by the floor of %d and not touched since", id, p.Floor)
		}
	}
	for id, ticket := range j.desk.Tickets {
		if ticket.Status == model.Closed && j.last[id] <= p.Through && j.durable.Fails(served[id]) {
			j.durable.Say("%s is gone, though it or its review has an event above the floor of %d, or is not closed", id, p.Floor)
		}
	}
	return dropped
}
