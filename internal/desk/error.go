package desk

import (
	"errors"
	"fmt"
	"strconv"
)

// Code is the stable name of a refusal.
type Code string

const (
	CodeInvalidRequest   Code = "invalid_request"
	CodeUnknownSequence  Code = "unknown_sequence"
	CodeUnauthenticated  Code = "unauthenticated"
	CodeForbidden        Code = "forbidden"
	CodeNotFound         Code = "not_found"
	CodeMethodNotAllowed Code = "method_not_allowed"
	CodeAlreadyExists    Code = "already_exists"
	CodeStaleUpdateID    Code = "stale_update_id"
	CodeStaleVersion     Code = "stale_version"
	CodeAlreadyAssigned  Code = "already_assigned"
	CodeInvalidState     Code = "invalid_state"
	CodeAssigneeRemoved  Code = "assignee_removed"
	CodeNotEligible      Code = "not_eligible"
	CodeAtCapacity       Code = "at_capacity"
	CodePruned           Code = "pruned"
	CodeTooLarge         Code = "too_large"
	CodeKeyReused        Code = "idempotency_key_reused"
	CodeRateLimited      Code = "rate_limited"
	CodeOverloaded       Code = "overloaded"
	CodeUnavailable      Code = "unavailable"
	CodeOutcomeUnknown   Code = "outcome_unknown"
	CodeInternal         Code = "internal"
)

// Error is a refusal that is safe to show to the caller. Its JSON is stored
// with idempotency keys, so fields may be added and never renamed.
type Error struct {
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
	// Resource is the sort of thing that was not found.
	Resource string `json:"resource,omitzero"`
	// The current state of whatever a conflict concerns.
	Ticket   *Ticket   `json:"ticket,omitzero"`
	Assignee *Assignee `json:"assignee,omitzero"`
	Queue    *Queue    `json:"queue,omitzero"`
	Schedule *Schedule `json:"schedule,omitzero"`
	Settings *Settings `json:"settings,omitzero"`
	// BlockedBy comes with not_eligible.
	BlockedBy []Blocker `json:"blocked_by,omitzero"`
	// Index is which command of an atomic batch was refused, from 0.
	Index *int64 `json:"index,omitzero"`
}

func (e *Error) Error() string { return e.Detail }

// Passes reports whether the command was turned away, or lost, for a reason that will pass.
func (e *Error) Passes() bool {
	return e.Code == CodeUnavailable || e.Code == CodeOutcomeUnknown || e.Code == CodeOverloaded || e.Code == CodeRateLimited
}

// Refuse builds an Error.
func Refuse(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Invalid refuses a request that no state could make right.
func Invalid(format string, args ...any) *Error {
	return Refuse(CodeInvalidRequest, format, args...)
}

// ErrCursor refuses a cursor that no page gave.
var ErrCursor = Invalid("cursor is not a next_cursor of this list")

// NotFound names what is missing.
func NotFound[R, I ~string](resource R, id I) *Error {
	err := Refuse(CodeNotFound, "%s %q does not exist", resource, id)
	err.Resource = string(resource)
	return err
}

// UnknownSequence refuses a position beyond the log.
func UnknownSequence(field string, sequence, head int64) *Error {
	return Refuse(CodeUnknownSequence, "%s is %d, but the log ends at %d", field, sequence, head)
}

// Pruned refuses a position below the floor.
func Pruned(after, floor int64) *Error {
	return Refuse(CodePruned, "the events from %d to %d have been pruned; the log now starts after %[2]d", after+1, floor)
}

// StartFrom returns where reading starts for a caller who asks for the events after a sequence. To them, 0 means the floor.
func StartFrom(after, floor int64) (int64, error) {
	if after > 0 && after < floor {
		return 0, Pruned(after, floor)
	}
	return max(after, floor), nil
}

// HasCode reports whether err is an Error with that code.
func HasCode(err error, code Code) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Code == code
}

func (e *Error) about(ticket *Ticket, assignee *Assignee) *Error {
	e.Ticket, e.Assignee = ticket, assignee
	return e
}

func (e *Error) aboutQueue(queue *Queue) *Error {
	e.Queue = queue
	return e
}

func (e *Error) aboutSchedule(schedule *Schedule) *Error {
	e.Schedule = schedule
	return e
}

// Quote shows the start of a caller's text in a message.
func Quote(text string) string {
	const shown = 64
	if runes := []rune(text); len(runes) > shown {
		text = string(runes[:shown]) + "…"
	}
	return strconv.Quote(text)
}
