package desk

import (
	"github.com/go-json-experiment/json/jsontext"

	"allot/internal/fields"
)

// PermitOwn refuses a read of anything but their own record.
func (a Agent) PermitOwn(ref Ref) error {
	if ref != (Ref{KindAssignee, a.AssigneeID}) {
		return a.forbid("read another " + string(ref.Kind))
	}
	return nil
}

// PermitTicket refuses a read of a ticket that they don't hold. doc is nil if there is no such ticket.
func (a Agent) PermitTicket(id ID, doc []byte) error {
	entity, _ := DecodeEntity(KindTicket, doc) // What can't be read is nobody's.
	if ticket, _ := entity.(*Ticket); !a.holds(ticket) {
		return a.notHeld(id)
	}
	return nil
}

// PermitListing refuses a list of tickets that isn't narrowed to those that they hold.
func (a Agent) PermitListing(listing Listing) error {
	if listing.AssigneeID != a.AssigneeID {
		return a.forbid("list tickets but with their own id as assignee_id")
	}
	return nil
}

// PermitEvents refuses a filter that isn't narrowed to the events involving them, or that names a colleague.
func (a Agent) PermitEvents(filter EventFilter) error {
	switch [2]ID{filter.Involving, filter.AssigneeID} {
	case [2]ID{a.AssigneeID, ""}, [2]ID{"", a.AssigneeID}, [2]ID{a.AssigneeID, a.AssigneeID}:
		return nil
	}
	return a.forbid("read events but with their own id as involving")
}

// maskedEvent is an Event whose assignees are already written.
type maskedEvent struct {
	Event
	Assignee         jsontext.Value `json:"assignee"`
	PreviousAssignee jsontext.Value `json:"previous_assignee"`
}

// Line is Record.Line as the agent may see it: of a colleague, there is only the id.
func (a Agent) Line(record *Record) []byte {
	event, _ := record.Event()
	if event == nil || !a.isColleague(event.Assignee) && !a.isColleague(event.PreviousAssignee) {
		return record.Line()
	}
	masked := maskedEvent{Event: *event}
	masked.Describe(fields.Served)
	masked.Assignee = a.show(event.Assignee, &masked.Before.Assignee)
	masked.PreviousAssignee = a.show(event.PreviousAssignee, &masked.Before.PreviousAssignee)
	return fields.Append(nil, &masked)
}

func (a Agent) isColleague(assignee *Assignee) bool {
	return assignee != nil && assignee.ID != a.AssigneeID
}

func (a Agent) show(assignee *Assignee, before *jsontext.Value) jsontext.Value {
	switch {
	case assignee == nil:
		return jsontext.Value("null")
	case a.isColleague(assignee):
		*before = nil
		return append(assignee.ID.AppendJSON([]byte(`{"id":`)), '}')
	}
	return JSON(assignee)
}
