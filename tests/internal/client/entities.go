package client

import (
	"encoding/json"
	"time"
)

// AssigneeStatus says whether an assignee takes work.
type AssigneeStatus string

// The statuses of an assignee.
const (
	Available AssigneeStatus = "available"
	Away      AssigneeStatus = "away"
	Removed   AssigneeStatus = "removed"
)

// TicketStatus is where a ticket stands.
type TicketStatus string

// The statuses of a ticket.
const (
	Open     TicketStatus = "open"
	Offered  TicketStatus = "offered"
	Assigned TicketStatus = "assigned"
	Parked   TicketStatus = "parked"
	Closed   TicketStatus = "closed"
)

// Priority orders the tickets that wait.
type Priority string

// The priorities, lowest first.
const (
	Low    Priority = "low"
	Normal Priority = "normal"
	High   Priority = "high"
	Urgent Priority = "urgent"
)

// Assignee is someone who holds tickets.
type Assignee struct {
	ID       string         `json:"id"`
	Name     *string        `json:"name"`
	Status   AssigneeStatus `json:"status"`
	Capacity int            `json:"capacity"`
	Load     int            `json:"load"`
	UpdateID int64          `json:"update_id"`
	Queues   []string       `json:"queues"`
	Skills   []string       `json:"skills"`

	SkillLevels            map[string]int `json:"skill_levels"`
	ChannelLimits          map[string]int `json:"channel_limits"`
	ChannelLoads           map[string]int `json:"channel_loads"`
	PresenceTimeoutSeconds *int           `json:"presence_timeout_seconds"`
	Present                bool           `json:"present"`
	ScheduleID             string         `json:"schedule_id"`
	OnShift                bool           `json:"on_shift"`
	AwayUntil              *time.Time     `json:"away_until"`
	WrapUpUntil            *time.Time     `json:"wrap_up_until"`
	MissedOffers           int            `json:"missed_offers"`
	SourceVersion          *int64         `json:"source_version"`
}

// Ticket is a piece of work. An id that is null reads as "", which no id can be.
type Ticket struct {
	ID             string          `json:"id"`
	Subject        *string         `json:"subject"`
	Priority       Priority        `json:"priority"`
	Status         TicketStatus    `json:"status"`
	AssigneeID     string          `json:"assignee_id"`
	LastAssigneeID string          `json:"last_assignee_id"`
	Attributes     json.RawMessage `json:"attributes"`
	Version        int64           `json:"version"`
	CreatedAt      time.Time       `json:"created_at"`
	UpdatedAt      time.Time       `json:"updated_at"`
	QueueID        string          `json:"queue_id"`
	Skills         []string        `json:"skills"`
	Weight         int             `json:"weight"`
	OfferExpiresAt *time.Time      `json:"offer_expires_at"`
	Escalation     *Escalation     `json:"escalation"`
	QueuedAt       *time.Time      `json:"queued_at"`
	ReviewOf       string          `json:"review_of"`
	Channel        string          `json:"channel"`
	Steps          []Step          `json:"steps"`
	DueAt          *time.Time      `json:"due_at"`
	Overdue        bool            `json:"overdue"`
	ParkedUntil    *time.Time      `json:"parked_until"`
	SourceVersion  *int64          `json:"source_version"`
}

// Step is a preference that applies for part of a ticket's wait. Only the last may have no Seconds.
type Step struct {
	Seconds     int            `json:"seconds,omitzero"`
	Assignees   []string       `json:"assignees,omitempty"`
	SkillLevels map[string]int `json:"skill_levels,omitempty"`
	Queues      []string       `json:"queues,omitempty"`
}

// A Field of a PATCH is absent (the zero value), Set or Null.
type Field[T any] struct {
	present bool
	value   *T
}

// Set replaces a field.
func Set[T any](value T) Field[T] { return Field[T]{true, &value} }

// Null clears a field.
func Null[T any]() Field[T] { return Field[T]{present: true} }

// IsZero is what omitzero asks.
func (f Field[T]) IsZero() bool { return !f.present }

// MarshalJSON gives the value, or null.
func (f Field[T]) MarshalJSON() ([]byte, error) { return json.Marshal(f.value) }
