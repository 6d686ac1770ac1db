package desk

import (
	"slices"
	"time"
)

// EventFilter selects records. Its zero value selects all.
type EventFilter struct {
	Types    []EventType
	TicketID ID
	// AssigneeID matches the events that change them, so both sides of a transfer.
	AssigneeID ID
	// Involving also matches the events of a ticket that they hold just before or after.
	Involving ID
	// QueueID matches the queue's own events, and those of a ticket that is in it just before or after.
	QueueID ID
	// Since and Until bound RecordedAt. Until is the first time that is left out.
	Since, Until *time.Time
}

// Matches reports whether the filter selects the record. Of an unreadable one, only the columns are known.
func (f EventFilter) Matches(r *Record) bool {
	return (len(f.Types) == 0 || slices.Contains(f.Types, r.Type)) &&
		(f.TicketID == "" || f.TicketID == r.TicketID) &&
		(f.AssigneeID == "" || r.changes(f.AssigneeID)) &&
		(f.Involving == "" || r.changes(f.Involving) || r.hasTicket(func(t *Ticket) bool { return t.AssigneeID == f.Involving })) &&
		(f.QueueID == "" || r.changesQueue(f.QueueID) || r.hasTicket(func(t *Ticket) bool { return t.QueueID == f.QueueID })) &&
		(f.Since == nil || r.event != nil && !r.event.RecordedAt.Before(*f.Since)) &&
		(f.Until == nil || r.event != nil && r.event.RecordedAt.Before(*f.Until))
}

// ReadsBodies reports whether the filter asks about more than the columns of the log say.
func (f EventFilter) ReadsBodies() bool {
	return f.Involving != "" || f.QueueID != "" || f.Since != nil || f.Until != nil
}

func (r *Record) changes(assignee ID) bool {
	return r.AssigneeID == assignee || r.PreviousAssigneeID == assignee
}

func (r *Record) changesQueue(id ID) bool {
	return r.event != nil && r.event.Queue != nil && r.event.Queue.ID == id
}

// hasTicket tests the event's ticket as it is after the event, and as it was before.
func (r *Record) hasTicket(test func(*Ticket) bool) bool {
	e := r.event
	return e != nil && (e.Ticket != nil && test(e.Ticket) || e.Was.Ticket != nil && test(e.Was.Ticket))
}
