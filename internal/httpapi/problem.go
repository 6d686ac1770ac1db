package httpapi

import (
	"cmp"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofiber/fiber/v2"

	"allot/internal/desk"
	"allot/internal/operate"
	"allot/internal/query"
	"allot/internal/store"
)

const problemMediaType = "application/problem+json"

// Problem is an error, as RFC 9457 has it.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	// Stable: branch on this.
	Code desk.Code `json:"code"`
	// For people: the cause and the field.
	Detail string `json:"detail"`
	// On a 404, the sort of thing that is missing.
	Resource string `json:"resource,omitzero" validate:"optional"`
	// Which command of an atomic batch was refused, from 0.
	Index *int64 `json:"index,omitzero" validate:"optional"`
	// On a 404 from a query.
	Projection *query.Projection `json:"projection,omitzero" validate:"optional"`
	// On a 409.
	*Conflict `swaggerignore:"true"`
	// On a 503 from /readyz.
	*operate.Readiness `swaggerignore:"true"`
}

// Conflict is the current state of whatever a 409 concerns, to decide again from.
type Conflict struct {
	Ticket   *desk.Ticket   `json:"ticket" extensions:"x-nullable"`
	Assignee *desk.Assignee `json:"assignee" extensions:"x-nullable"`
	Queue    *desk.Queue    `json:"queue,omitzero" validate:"optional"`
	Schedule *desk.Schedule `json:"schedule,omitzero" validate:"optional"`
	Settings *desk.Settings `json:"settings,omitzero" validate:"optional"`
	// With not_eligible.
	BlockedBy []desk.Blocker `json:"blocked_by,omitzero" validate:"optional"`
}

// ConflictProblem documents a 409.
type ConflictProblem struct {
	Problem
	Conflict
}

func statusOf(code desk.Code) int {
	switch code {
	case desk.CodeInvalidRequest, desk.CodeUnknownSequence:
		return fiber.StatusBadRequest
	case desk.CodeUnauthenticated:
		return fiber.StatusUnauthorized
	case desk.CodeForbidden:
		return fiber.StatusForbidden
	case desk.CodeNotFound:
		return fiber.StatusNotFound
	case desk.CodeMethodNotAllowed:
		return fiber.StatusMethodNotAllowed
	case desk.CodeAlreadyExists, desk.CodeStaleUpdateID, desk.CodeStaleVersion, desk.CodeAlreadyAssigned,
		desk.CodeInvalidState, desk.CodeAssigneeRemoved, desk.CodeNotEligible, desk.CodeAtCapacity:
		return fiber.StatusConflict
	case desk.CodePruned:
		return fiber.StatusGone
	case desk.CodeTooLarge:
		return fiber.StatusRequestEntityTooLarge
	case desk.CodeKeyReused:
		return fiber.StatusUnprocessableEntity
	case desk.CodeRateLimited:
		return fiber.StatusTooManyRequests
	case desk.CodeOverloaded, desk.CodeUnavailable, desk.CodeOutcomeUnknown:
		return fiber.StatusServiceUnavailable
	case desk.CodeInternal:
	}
	return fiber.StatusInternalServerError
}

func problemOf(refusal *desk.Error) Problem {
	status := statusOf(refusal.Code)
	problem := Problem{
		Type: "about:blank", Title: http.StatusText(status), Status: status,
		Code: refusal.Code, Detail: strings.ToValidUTF8(refusal.Detail, "\uFFFD"), Resource: refusal.Resource, Index: refusal.Index,
	}
	if status == fiber.StatusConflict {
		problem.Conflict = &Conflict{refusal.Ticket, refusal.Assignee, refusal.Queue, refusal.Schedule, refusal.Settings, refusal.BlockedBy}
	}
	return problem
}

func (p Problem) encode() jsontext.Value { return desk.MustMarshal(p, desk.AsServed) }

func (c *call) sendProblem(problem Problem) {
	switch problem.Status {
	case fiber.StatusServiceUnavailable, fiber.StatusTooManyRequests:
		c.Set(fiber.HeaderRetryAfter, "1")
	case fiber.StatusUnauthorized:
		c.Set(fiber.HeaderWWWAuthenticate, "Bearer")
	}
	c.Response().Header.SetContentType(problemMediaType)
	c.Status(problem.Status).Response().SetBody(problem.encode())
}

// refusalOf is where every error becomes something that a caller may see.
func (s *Server) refusalOf(c *call, err error) *desk.Error {
	err = s.Node.Explain(s.open, err)
	refusal, known := errors.AsType[*desk.Error](err)
	failure, fromFiber := errors.AsType[*fiber.Error](err)
	switch {
	case known:
	case fromFiber:
		refusal = c.translate(failure)
	case store.Unavailable(err):
		refusal = desk.Refuse(desk.CodeUnavailable, "Postgres is unavailable, or this node is shutting down")
	default:
		refusal = desk.Refuse(desk.CodeInternal, "something went wrong; the node's log has the cause under this X-Request-ID")
	}
	if refusal.Code == desk.CodeInternal {
		s.Log.Error("a request failed", "method", c.method, "route", c.route, "request_id", c.requestID, "error", err)
	}
	return refusal
}

func (s *Server) refuse(c *call, err error) { c.sendProblem(problemOf(s.refusalOf(c, err))) }

func (c *call) translate(failure *fiber.Error) *desk.Error {
	switch failure.Code {
	case fiber.StatusNotFound:
		return &desk.Error{Code: desk.CodeNotFound, Resource: "route", Detail: "there is no route " + desk.Quote(c.Path()) + "; a slash in an id is written %2F"}
	case fiber.StatusMethodNotAllowed:
		return desk.Refuse(desk.CodeMethodNotAllowed, "this route takes %s", cmp.Or(c.GetRespHeader(fiber.HeaderAllow), "another method"))
	case fiber.StatusRequestEntityTooLarge:
		return desk.Refuse(desk.CodeTooLarge, "the body must be at most %d KiB, or %d MiB for a batch and %d MiB for an import; `allot import` takes a file of any size",
			maxBodyBytes>>10, maxBatchBytes>>20, maxImportBytes>>20)
	case fiber.StatusRequestHeaderFieldsTooLarge:
		return desk.Refuse(desk.CodeTooLarge, "the URL and headers must be at most %d KiB", maxHeaderBytes>>10)
	case fiber.StatusRequestTimeout, fiber.StatusBadGateway: // Fiber calls any fault of the socket a 502.
		return desk.Invalid("the request did not arrive whole within %v", readTimeout)
	}
	// The parser's own message quotes the request, key and all.
	return desk.Invalid("the request is not valid HTTP")
}
