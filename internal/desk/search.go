package desk

import (
	"cmp"
	"maps"
	"slices"
)

// found returns, in order of id, what a search finds now that an Atomic's earlier commands have had their effect.
func (tx *tx) found(search Ref) []Ref {
	refs := slices.AppendSeq(slices.Clone(tx.state.Found(search)), maps.Keys(tx.changed))
	slices.SortFunc(refs, func(a, b Ref) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.ID, b.ID)) })
	return slices.DeleteFunc(slices.Compact(refs), func(ref Ref) bool {
		entity, loaded := tx.lookUp(ref)
		return loaded && !uses(entity, search)
	})
}

// uses is the condition of the store's searches.
func uses(entity Entity, used Ref) bool {
	switch e := entity.(type) {
	case *Ticket:
		return used == Ref{KindAssignee, e.AssigneeID} || used == Ref{KindQueue, e.QueueID} && e.Status != TicketClosed
	case *Assignee:
		return e.Status != AssigneeRemoved && (used == Ref{KindSchedule, e.ScheduleID} || used.Kind == KindQueue && e.InQueue(used.ID))
	case *Queue:
		return !e.Deleted && (used == Ref{KindQueue, e.OverflowQueueID} || used == Ref{KindSchedule, e.ScheduleID})
	}
	return false
}

// inUse is for a command that needs searchFor the entity.
func (tx *tx) inUse(entity Entity) *Error {
	if users := tx.found(entity.Ref()); len(users) > 0 {
		return Refuse(CodeInvalidState, "%s is in use, by %s for one", entity.Ref(), users[0])
	}
	return nil
}
