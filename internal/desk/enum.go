package desk

import (
	"cmp"
	"fmt"
	"strconv"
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
	Rotation    Strategy = "rotation"
)

// In the next three, the zero value is the default, as what is stored may lack the field. It has a name only in JSON.
type (
	Mode     string
	AwayRule string
	Order    string
)

const (
	Pull          Mode     = "pull"
	ReleaseOffers AwayRule = "offers"
	ReleaseAll    AwayRule = "all"
	ByDue         Order    = "due"
)

func (m Mode) MarshalText() ([]byte, error)     { return []byte(cmp.Or(m, "push")), nil }
func (r AwayRule) MarshalText() ([]byte, error) { return []byte(cmp.Or(r, "none")), nil }
func (o Order) MarshalText() ([]byte, error)    { return []byte(cmp.Or(o, "priority")), nil }

func (m *Mode) UnmarshalText(text []byte) error { return parseOrZero(m, text, "push", Pull) }
func (r *AwayRule) UnmarshalText(text []byte) error {
	return parseOrZero(r, text, "none", ReleaseOffers, ReleaseAll)
}
func (o *Order) UnmarshalText(text []byte) error { return parseOrZero(o, text, "priority", ByDue) }

// parseOrZero takes the first of the values for the name of the zero one.
func parseOrZero[T ~string](into *T, text []byte, values ...T) (err error) {
	if *into, err = ParseEnum(string(text), values); *into == values[0] {
		*into = ""
	}
	return err
}

// Flag is a boolean whose zero value is true.
type Flag struct{ down bool }

// FlagOf returns the Flag for a value.
func FlagOf(value bool) Flag { return Flag{!value} }

// Up returns the value.
func (f Flag) Up() bool { return !f.down }

// AppendJSON implements fields.Appender.
func (f Flag) AppendJSON(out []byte) []byte { return strconv.AppendBool(out, f.Up()) }

func (f Flag) MarshalJSON() ([]byte, error) { return f.AppendJSON(nil), nil }

func (f *Flag) UnmarshalJSON(doc []byte) error {
	value, err := strconv.ParseBool(string(doc))
	*f = FlagOf(value)
	return err
}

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
	Strategies = []Strategy{LeastLoaded, RoundRobin, Rotation}
)

// ParseEnum finds text among the values, in any letter case.
func ParseEnum[T ~string](text string, values []T) (T, error) {
	for _, value := range values {
		if strings.EqualFold(text, string(value)) {
			return value, nil
		}
	}
	const mostListed = 12
	listed := join(values[:min(len(values), mostListed)], ", ") + either(len(values) > mostListed, " and the others in the spec", "")
	return "", fmt.Errorf("must be one of %s, not %s", listed, Quote(text))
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
