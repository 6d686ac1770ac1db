package desk

import (
	"fmt"
	"strings"
)

type AssigneeStatus string

const (
	AssigneeAvailable AssigneeStatus = "available"
	AssigneeAway      AssigneeStatus = "away"
	AssigneeRemoved   AssigneeStatus = "removed"
)

type TicketStatus string

const (
	TicketOpen     TicketStatus = "open"
	TicketOffered  TicketStatus = "offered"
	TicketAssigned TicketStatus = "assigned"
	TicketParked   TicketStatus = "parked"
	TicketClosed   TicketStatus = "closed"
)

type Priority string

const (
	PriorityLow    Priority = "low"
	PriorityNormal Priority = "normal"
	PriorityHigh   Priority = "high"
	PriorityUrgent Priority = "urgent"
)

type Strategy string

const (
	LeastLoaded Strategy = "least_loaded"
	RoundRobin  Strategy = "round_robin"
)

type EscalationState string

const (
	EscalationAwaiting  EscalationState = "awaiting_reviewer"
	EscalationInReview  EscalationState = "in_review"
	EscalationOverdue   EscalationState = "overdue"
	EscalationReviewed  EscalationState = "reviewed"
	EscalationCancelled EscalationState = "cancelled"
)

var (
	AssigneeStatuses = []AssigneeStatus{AssigneeAvailable, AssigneeAway, AssigneeRemoved}
	TicketStatuses   = []TicketStatus{TicketOpen, TicketOffered, TicketAssigned, TicketParked, TicketClosed}
	// Priorities runs from the lowest to the highest.
	Priorities = []Priority{PriorityLow, PriorityNormal, PriorityHigh, PriorityUrgent}
	Strategies = []Strategy{LeastLoaded, RoundRobin}
)

// ParseEnum finds text among the values, in any letter case.
func ParseEnum[T ~string](text string, values []T) (T, error) {
	for _, value := range values {
		if strings.EqualFold(text, string(value)) {
			return value, nil
		}
	}
	return "", fmt.Errorf("must be one of %s, not %s", join(values, ", "), Quote(text))
}

func join[T ~string](values []T, separator string) string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	return strings.Join(names, separator)
}

func (s *AssigneeStatus) UnmarshalText(text []byte) (err error) {
	*s, err = ParseEnum(string(text), AssigneeStatuses)
	return err
}

func (s *TicketStatus) UnmarshalText(text []byte) (err error) {
	*s, err = ParseEnum(string(text), TicketStatuses)
	return err
}

func (p *Priority) UnmarshalText(text []byte) (err error) {
	*p, err = ParseEnum(string(text), Priorities)
	return err
}

func (s *Strategy) UnmarshalText(text []byte) (err error) {
	*s, err = ParseEnum(string(text), Strategies)
	return err
}
