package desk

import (
	"cmp"
	"iter"
	"time"
)

// holdsRoomAt is never for a ticket of weight 1: whoever lacks room for that can be routed nothing anyway.
func (t *Ticket) holdsRoomAt(queue *Queue) time.Time {
	if queue == nil || queue.HoldRoomAfterSeconds == 0 || t.QueuedAt == nil || t.Weight == 1 {
		return time.Time{}
	}
	return t.QueuedAt.Add(queue.HoldRoomAfterSeconds.Seconds())
}

// RoomKeeper returns the member who is to keep room for the ticket. It is nil unless room is all that the ticket lacks.
func (w *Wait) RoomKeeper(members iter.Seq[*Assignee]) (keeper *Assignee) {
	if !w.HoldsRoom {
		return nil
	}
	for a := range members {
		switch found := w.obstacles(a); {
		case found == 0:
			return nil
		case found == obstacleFull && (keeper == nil || cmp.Or(cmp.Compare(a.Load-a.Capacity, keeper.Load-keeper.Capacity), compareIDs(a.ID, keeper.ID)) < 0):
			keeper = a
		}
	}
	return keeper
}

// Holds has, for each assignee who keeps room, the first ticket that they keep it for.
type Holds struct {
	Order Order
	For   map[ID]*Ticket
}

// Add notes that an assignee keeps room for a ticket.
func (h *Holds) Add(keeper ID, ticket *Ticket) {
	if h.For == nil {
		h.For = map[ID]*Ticket{}
	}
	if !h.Bars(keeper, ticket) {
		h.For[keeper] = ticket
	}
}

// Bars reports whether the assignee keeps their room for a ticket that comes before this one.
func (h *Holds) Bars(assignee ID, ticket *Ticket) bool {
	first := h.For[assignee]
	return first != nil && h.Order.Before(first, ticket)
}
