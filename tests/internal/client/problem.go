package client

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Code is the stable name of a refusal.
type Code string

// The codes, in order of status.
const (
	InvalidRequest       Code = "invalid_request"
	UnknownSequence      Code = "unknown_sequence"
	Unauthenticated      Code = "unauthenticated"
	Forbidden            Code = "forbidden"
	NotFound             Code = "not_found"
	MethodNotAllowed     Code = "method_not_allowed"
	AlreadyExists        Code = "already_exists"
	StaleUpdateID        Code = "stale_update_id"
	StaleVersion         Code = "stale_version"
	AlreadyAssigned      Code = "already_assigned"
	InvalidState         Code = "invalid_state"
	AssigneeRemoved      Code = "assignee_removed"
	NotEligible          Code = "not_eligible"
	AtCapacity           Code = "at_capacity"
	TooLarge             Code = "too_large"
	IdempotencyKeyReused Code = "idempotency_key_reused"
	RateLimited          Code = "rate_limited"
	Overloaded           Code = "overloaded"
	Unavailable          Code = "unavailable"
	OutcomeUnknown       Code = "outcome_unknown"
)

// Problem is a refusal by the service.
type Problem struct {
	Reply
	Type       string      `json:"type"`
	Title      string      `json:"title"`
	Status     int         `json:"status"`
	Code       Code        `json:"code"`
	Detail     string      `json:"detail"`
	Resource   string      `json:"resource"`
	Ticket     *Ticket     `json:"ticket"`
	Assignee   *Assignee   `json:"assignee"`
	Projection *Projection `json:"projection"`
	BlockedBy  []string    `json:"blocked_by"`
}

func (p *Problem) Error() string { return fmt.Sprintf("%d %s: %s", p.HTTPStatus, p.Code, p.Detail) }

// ProblemOf is the refusal in err, or nil.
func ProblemOf(err error) *Problem {
	problem, _ := errors.AsType[*Problem](err)
	return problem
}

// CodeOf is the code of the refusal in err, or "".
func CodeOf(err error) Code {
	if problem := ProblemOf(err); problem != nil {
		return problem.Code
	}
	return ""
}

// problemOf doesn't take a proxy's error page for a refusal: the command behind it may have applied.
func problemOf(reply Reply, body []byte) error {
	problem := &Problem{Reply: reply}
	if err := json.Unmarshal(body, problem); err != nil || problem.Code == "" {
		return fmt.Errorf("status %d with a body that is not one of Allot's: %.200q", reply.HTTPStatus, body)
	}
	return problem
}
