package desk

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

type EventType string

const (
	EventAssigneeCreated   EventType = "assignee.created"
	EventAssigneeUpdated   EventType = "assignee.updated"
	EventAssigneeRemoved   EventType = "assignee.removed"
	EventTicketCreated     EventType = "ticket.created"
	EventTicketUpdated     EventType = "ticket.updated"
	EventTicketAssigned    EventType = "ticket.assigned"
	EventTicketTransferred EventType = "ticket.transferred"
	EventTicketReleased    EventType = "ticket.released"
	EventTicketParked      EventType = "ticket.parked"
	EventTicketClosed      EventType = "ticket.closed"
	EventTicketReopened    EventType = "ticket.reopened"
	EventTicketOffered     EventType = "ticket.offered"
	EventTicketAccepted    EventType = "ticket.accepted"
	EventTicketDeclined    EventType = "ticket.declined"
	EventOfferExpired      EventType = "ticket.offer_expired"
	EventTicketOverflowed  EventType = "ticket.overflowed"
	EventTicketEscalated   EventType = "ticket.escalated"
	EventEscalationChanged EventType = "ticket.escalation_changed"
	EventQueueCreated      EventType = "queue.created"
	EventQueueUpdated      EventType = "queue.updated"
	EventQueueDeleted      EventType = "queue.deleted"
	EventAssigneeAbsent    EventType = "assignee.absent"
	EventAssigneePresent   EventType = "assignee.present"
	EventShiftStarted      EventType = "assignee.shift_started"
	EventShiftEnded        EventType = "assignee.shift_ended"
	EventTicketOverdue     EventType = "ticket.overdue"
	EventTicketTouched     EventType = "ticket.touched"
	EventScheduleCreated   EventType = "schedule.created"
	EventScheduleUpdated   EventType = "schedule.updated"
	EventScheduleDeleted   EventType = "schedule.deleted"
	EventSettingsUpdated   EventType = "settings.updated"
	EventTicketErased      EventType = "ticket.erased"
	EventAssigneeErased    EventType = "assignee.erased"
)

// EventTypes lists every type that this release writes.
var EventTypes = []EventType{
	EventAssigneeCreated, EventAssigneeUpdated, EventAssigneeRemoved,
	EventTicketCreated, EventTicketUpdated, EventTicketAssigned, EventTicketTransferred,
	EventTicketReleased, EventTicketParked, EventTicketClosed, EventTicketReopened,
	EventTicketOffered, EventTicketAccepted, EventTicketDeclined, EventOfferExpired,
	EventTicketOverflowed, EventTicketEscalated, EventEscalationChanged,
	EventQueueCreated, EventQueueUpdated, EventQueueDeleted,
	EventAssigneeAbsent, EventAssigneePresent, EventShiftStarted, EventShiftEnded, EventTicketOverdue, EventTicketTouched,
	EventScheduleCreated, EventScheduleUpdated, EventScheduleDeleted, EventSettingsUpdated, EventTicketErased, EventAssigneeErased,
}

// Entities are what an event changed, or what a command answers with.
type Entities struct {
	Ticket   *Ticket   `json:"ticket" packed:"t" extensions:"x-nullable"`
	Assignee *Assignee `json:"assignee" packed:"a" extensions:"x-nullable"`
	// On a transfer, the old holder.
	PreviousAssignee *Assignee `json:"previous_assignee" packed:"p" extensions:"x-nullable"`
	Queue            *Queue    `json:"queue" extensions:"x-nullable"`
	Schedule         *Schedule `json:"schedule" extensions:"x-nullable"`
	Settings         *Settings `json:"settings" extensions:"x-nullable"`
}

// Event is one entry of the log. It carries the entities that it changed, as
// they are after it.
type Event struct {
	// 1, 2, 3… in commit order, with no gap.
	Sequence   int64     `json:"sequence" example:"8"`
	ID         uuid.UUID `json:"id" swaggertype:"string" format:"uuid"`
	Type       EventType `json:"type"`
	OccurredAt time.Time `json:"occurred_at" packed:"o" format:"date-time"`
	RecordedAt time.Time `json:"recorded_at" packed:"@" format:"date-time"`
	// The name of the API key, or "router".
	Actor         string  `json:"actor"`
	OnBehalfOf    *string `json:"on_behalf_of" extensions:"x-nullable"`
	CorrelationID string  `json:"correlation_id" packed:"r"`
	Command       string  `json:"command" packed:"c" example:"assign"`
	Reason        *string `json:"reason" extensions:"x-nullable"`
	// How the router chose, on its assigned and offered events.
	Choice *Choice `json:"decision" extensions:"x-nullable"`
	Entities
	Before Before `json:"before" packed:"b"`
	// True if an erasure has rewritten it.
	Redacted bool `json:"redacted" example:"false"`

	// Was holds the whole entities as they were, where they existed. In JSON, Before stands for it.
	Was Entities `json:"-" swaggerignore:"true"`
}

// Before holds, for each entity that existed, the old values of the fields that changed.
type Before struct {
	Ticket           jsontext.Value `json:"ticket,omitempty" packed:"t" swaggertype:"object"`
	Assignee         jsontext.Value `json:"assignee,omitempty" packed:"a" swaggertype:"object"`
	PreviousAssignee jsontext.Value `json:"previous_assignee,omitempty" packed:"p" swaggertype:"object"`
	Queue            jsontext.Value `json:"queue,omitempty" swaggertype:"object"`
	Schedule         jsontext.Value `json:"schedule,omitempty" swaggertype:"object"`
	Settings         jsontext.Value `json:"settings,omitempty" swaggertype:"object"`
}

// Choice is how the router chose an assignee.
type Choice struct {
	Strategy Strategy `json:"strategy"`
	// The step that applied, from 1.
	Step *int64 `json:"step" extensions:"x-nullable"`
}

// Change is one entity's step in an event. Was is nil if the event created it.
type Change struct{ Was, Is Entity }

// Changes lists the event's steps. It is small enough to be inlined, which keeps the list off the heap.
func (e *Event) Changes() []Change { return e.appendChanges(make([]Change, 0, 3)) }

func (e *Event) appendChanges(changes []Change) []Change {
	changes = appendChange(changes, e.Was.Ticket, e.Ticket)
	changes = appendChange(changes, e.Was.Assignee, e.Assignee)
	changes = appendChange(changes, e.Was.PreviousAssignee, e.PreviousAssignee)
	changes = appendChange(changes, e.Was.Queue, e.Queue)
	changes = appendChange(changes, e.Was.Schedule, e.Schedule)
	if e.Settings != nil && e.Settings.Version == 1 {
		return append(changes, Change{Is: e.Settings}) // Was has the defaults, which were never stored.
	}
	return appendChange(changes, e.Was.Settings, e.Settings)
}

func appendChange[E interface {
	Entity
	comparable
}](changes []Change, was, is E) []Change {
	var none E
	switch {
	case is == none:
		return changes
	case was == none:
		return append(changes, Change{Is: is})
	}
	return append(changes, Change{was, is})
}

// GaveTicket reports whether the event gave Assignee a ticket.
func (e *Event) GaveTicket() bool {
	return e.Assignee != nil && e.Was.Assignee != nil && e.Assignee.Load > e.Was.Assignee.Load
}

// TookTurn reports whether the event counts as Assignee's turn, which the routing strategies go by.
func (e *Event) TookTurn() bool { return e.GaveTicket() && !returns(e.Command) }

// returns reports whether a command gives a ticket only back to its last assignee, which costs them no turn.
func returns(verb string) bool { return verb == verbReopen || verb == verbWake }
