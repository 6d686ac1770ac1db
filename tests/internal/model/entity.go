// Package model is the HTTP contract, written again for the tests: what each command does, what folding the log
// gives, and what must hold after each event. The property test, the audit and the fault harness all judge by it.
// It does no I/O and shares no code with the service.
package model

import (
	"cmp"
	"iter"
	"time"

	"github.com/go-json-experiment/json"

	"allot/tests/internal/client"
)

// Status is a ticket's or an assignee's.
type Status string

// The statuses.
const (
	Available Status = "available"
	Away      Status = "away"
	Removed   Status = "removed"
	Open      Status = "open"
	Offered   Status = "offered"
	Assigned  Status = "assigned"
	Parked    Status = "parked"
	Closed    Status = "closed"
)

// Entity is one version of an assignee, ticket, queue or schedule.
// It compares with ==, and the zero value is one that doesn't exist.
type Entity struct {
	ID             string          `json:"id"`
	Status         Status          `json:"status,omitzero"`
	Version        int64           `json:"version,omitzero"`
	UpdateID       int64           `json:"update_id,omitzero"`
	Capacity       int             `json:"capacity,omitzero"`
	Load           int             `json:"load,omitzero"`
	Weight         int             `json:"weight,omitzero"`
	Name           JSON            `json:"name,omitzero"`
	Subject        JSON            `json:"subject,omitzero"`
	Attributes     JSON            `json:"attributes,omitzero"`
	CreatedAt      time.Time       `json:"created_at,omitzero"`
	UpdatedAt      time.Time       `json:"updated_at,omitzero"`
	Priority       client.Priority `json:"priority,omitzero"`
	AssigneeID     string          `json:"assignee_id,omitzero"`
	LastAssigneeID string          `json:"last_assignee_id,omitzero"`
	QueueID        string          `json:"queue_id,omitzero"`
	Queues         Set             `json:"queues,omitzero"`
	Skills         Set             `json:"skills,omitzero"`
	OfferExpiresAt time.Time       `json:"offer_expires_at,omitzero"`
	Escalation     Escalation      `json:"escalation,omitzero"`
	ReviewOf       string          `json:"review_of,omitzero"`
	Strategy       client.Strategy `json:"strategy,omitzero"`
	Deleted        bool            `json:"deleted,omitzero"`
	// SourceVersion is 0 for none, so the model's start at 1.
	SourceVersion int64 `json:"source_version,omitzero"`

	SkillLevels            Numbers   `json:"skill_levels,omitzero"`
	ChannelLimits          Numbers   `json:"channel_limits,omitzero"`
	ChannelLoads           Numbers   `json:"channel_loads,omitzero"`
	PresenceTimeoutSeconds int       `json:"presence_timeout_seconds,omitzero"`
	Present                bool      `json:"present,omitzero"`
	OnShift                bool      `json:"on_shift,omitzero"`
	ScheduleID             string    `json:"schedule_id,omitzero"`
	AwayUntil              time.Time `json:"away_until,omitzero"`
	WrapUpUntil            time.Time `json:"wrap_up_until,omitzero"`
	MissedOffers           int       `json:"missed_offers,omitzero"`

	Channel     string    `json:"channel,omitzero"`
	Steps       Steps     `json:"steps,omitzero"`
	QueuedAt    time.Time `json:"queued_at,omitzero"`
	DueAt       time.Time `json:"due_at,omitzero"`
	Overdue     bool      `json:"overdue,omitzero"`
	ParkedUntil time.Time `json:"parked_until,omitzero"`

	QueueRules
	Hours JSON `json:"hours,omitzero"`
}

// QueueRules are the settings that only a queue has.
type QueueRules struct {
	Mode                 client.Mode     `json:"mode,omitzero"`
	OfferTimeoutSeconds  int             `json:"offer_timeout_seconds,omitzero"`
	OverflowQueueID      string          `json:"overflow_queue_id,omitzero"`
	OverflowAfterSeconds int             `json:"overflow_after_seconds,omitzero"`
	Targets              Numbers         `json:"targets,omitzero"`
	PaceSeconds          int             `json:"pace_seconds,omitzero"`
	WrapUpSeconds        int             `json:"wrap_up_seconds,omitzero"`
	ReleaseWhenAway      client.AwayRule `json:"release_when_away,omitzero"`
	AwayGraceSeconds     int             `json:"away_grace_seconds,omitzero"`
	IdleReleaseSeconds   int             `json:"idle_release_seconds,omitzero"`
	HoldRoomAfterSeconds int             `json:"hold_room_after_seconds,omitzero"`
}

// Escalation ties a ticket to its review.
type Escalation struct {
	State          client.EscalationState `json:"state"`
	ReviewTicketID string                 `json:"review_ticket_id"`
	Deadline       time.Time              `json:"deadline,omitzero"`
}

// Active is true while the review is unfinished.
func (e Escalation) Active() bool {
	return e.State == client.AwaitingReviewer || e.State == client.InReview || e.State == client.Overdue
}

// Exists is false of the zero value.
func (e Entity) Exists() bool { return e.ID != "" }

// Revision is the version or the update_id, or -1 before creation.
func (e Entity) Revision() int64 {
	if !e.Exists() {
		return -1
	}
	return e.Version + e.UpdateID
}

func (e Entity) String() string {
	if !e.Exists() {
		return "nothing"
	}
	text, _ := json.Marshal(e) // Every field encodes.
	return string(text)
}

// OnDuty is true of an assignee who is available, present and on shift.
func (e *Entity) OnDuty() bool { return e.Status == Available && e.Present && e.OnShift }

// Waits is true of an open ticket in a queue.
func (e *Entity) Waits() bool { return e.Status == Open && e.QueueID != "" }

func after(start time.Time, seconds int) time.Time {
	return start.Add(time.Duration(seconds) * time.Second)
}

// Entities are what an event changed, or an answer shows.
type Entities struct {
	Ticket   *Entity `json:"ticket,omitzero"`
	Assignee *Entity `json:"assignee,omitzero"`
	Previous *Entity `json:"previous_assignee,omitzero"`
	Queue    *Entity `json:"queue,omitzero"`
	Schedule *Entity `json:"schedule,omitzero"`
}

// All yields those that are present.
func (e Entities) All() iter.Seq[*Entity] {
	return func(yield func(*Entity) bool) {
		for _, entity := range [...]*Entity{e.Ticket, e.Assignee, e.Previous, e.Queue, e.Schedule} {
			if entity != nil && !yield(entity) {
				return
			}
		}
	}
}

// First is the ticket, or else the assignee, the queue or the schedule.
func (e Entities) First() Entity {
	return *cmp.Or(e.Ticket, e.Assignee, e.Queue, e.Schedule, &Entity{})
}

// Event is an entry of the log.
type Event struct {
	Sequence      int64            `json:"sequence"`
	ID            string           `json:"id"`
	Type          client.EventType `json:"type"`
	OccurredAt    time.Time        `json:"occurred_at"`
	RecordedAt    time.Time        `json:"recorded_at"`
	Actor         string           `json:"actor"`
	CorrelationID string           `json:"correlation_id"`
	Command       string           `json:"command"`
	Reason        string           `json:"reason,omitzero"`
	Settings      *client.Settings `json:"settings,omitzero"`
	Entities
}

// RouterActor is the actor of the events that no caller asked for.
const RouterActor = "router"
