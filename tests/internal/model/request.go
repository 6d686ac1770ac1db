package model

import (
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"allot/tests/internal/client"
)

// Verb names a command. Those on a ticket are the last segment of their route.
type Verb string

// The commands.
const (
	CreateAssignee Verb = "create_assignee"
	UpdateAssignee Verb = "update_assignee"
	RemoveAssignee Verb = "remove_assignee"
	CreateQueue    Verb = "create_queue"
	UpdateQueue    Verb = "update_queue"
	DeleteQueue    Verb = "delete_queue"
	CreateTicket   Verb = "create_ticket"
	UpdateTicket   Verb = "update_ticket"
	Assign         Verb = "assign"
	Transfer       Verb = "transfer"
	Release        Verb = "release"
	Park           Verb = "park"
	Close          Verb = "close"
	Reopen         Verb = "reopen"
	Offer          Verb = "offer"
	Accept         Verb = "accept"
	Decline        Verb = "decline"
	Escalate       Verb = "escalate"
	Touch          Verb = "touch"
	Heartbeat      Verb = "heartbeat"
	Next           Verb = "next"
	ReleaseHeld    Verb = "release_held"
	CreateSchedule Verb = "create_schedule"
	UpdateSchedule Verb = "update_schedule"
	PutAssignee    Verb = "put_assignee"
	PutQueue       Verb = "put_queue"
	PutTicket      Verb = "put_ticket"
	// Atomic is a batch of a request's Parts.
	Atomic Verb = "atomic"
)

// MayChangeNothing is true of the commands that may succeed with no event.
func (v Verb) MayChangeNothing() bool {
	return v == UpdateAssignee || v == UpdateTicket || v == UpdateQueue || v == UpdateSchedule || v == Heartbeat || v == Next || v == ReleaseHeld ||
		v.Puts() || v == Atomic
}

// Puts is true of the commands that take a source_version.
func (v Verb) Puts() bool { return v == PutAssignee || v == PutQueue || v == PutTicket }

// AnswersOffer is true of the commands that hold only until the offer expires.
func (v Verb) AnswersOffer() bool { return v == Accept || v == Decline }

// Body has the fields of every command's JSON.
type Body struct {
	ID                     string          `json:"id,omitzero"`
	AssigneeID             string          `json:"assignee_id,omitzero"`
	UpdateID               *int64          `json:"update_id,omitzero"`
	IfRoom                 bool            `json:"if_room,omitzero"`
	Version                int64           `json:"version,omitzero"`
	ToLastAssignee         *bool           `json:"to_last_assignee,omitzero"`
	Status                 Status          `json:"status,omitzero"`
	Capacity               *int            `json:"capacity,omitzero"`
	Name                   string          `json:"name,omitzero"`
	Attributes             JSON            `json:"attributes,omitzero"`
	Subject                string          `json:"subject,omitzero"`
	Priority               client.Priority `json:"priority,omitzero"`
	Weight                 int             `json:"weight,omitzero"`
	QueueID                string          `json:"queue_id,omitzero"`
	Queues                 Set             `json:"queues,omitzero"`
	Skills                 Set             `json:"skills,omitzero"`
	Strategy               client.Strategy `json:"strategy,omitzero"`
	TimeoutSeconds         int             `json:"timeout_seconds,omitzero"`
	DeadlineSeconds        int             `json:"deadline_seconds,omitzero"`
	IfEligible             bool            `json:"if_eligible,omitzero"`
	SkillLevels            Numbers         `json:"skill_levels,omitzero"`
	ChannelLimits          Numbers         `json:"channel_limits,omitzero"`
	PresenceTimeoutSeconds int             `json:"presence_timeout_seconds,omitzero"`
	ScheduleID             string          `json:"schedule_id,omitzero"`
	AwayUntil              time.Time       `json:"away_until,omitzero"`
	WrapUpUntil            time.Time       `json:"wrap_up_until,omitzero"`
	Channel                string          `json:"channel,omitzero"`
	Steps                  Steps           `json:"steps,omitzero"`
	CreatedAt              time.Time       `json:"created_at,omitzero"`
	DueAt                  time.Time       `json:"due_at,omitzero"`
	Until                  time.Time       `json:"until,omitzero"`
	Hours                  JSON            `json:"hours,omitzero"`
	SourceVersion          int64           `json:"source_version,omitzero"`
	LastAssigneeID         string          `json:"last_assignee_id,omitzero"`
	ParkedUntil            time.Time       `json:"parked_until,omitzero"`
	Reason                 string          `json:"reason,omitzero"`
	// QueueRules are for CreateQueue.
	QueueRules
	// Null is a field to send as null.
	Null Nullable `json:"-"`
}

// Nullable is a field that the model can put back to its default.
type Nullable string

// The fields.
const (
	NoPresenceTimeout Nullable = "presence_timeout_seconds"
	NoSchedule        Nullable = "schedule_id"
	NoWrapUp          Nullable = "wrap_up_until"
	NoChannelLimits   Nullable = "channel_limits"
	NoSteps           Nullable = "steps"
	NoAssignee        Nullable = "assignee_id"
)

// Request is a command on the entity with the id Target.
type Request struct {
	Verb   Verb
	Target string
	Body   Body
	Parts  []Request
}

// NewRequest also puts the id of what is created in the body.
func NewRequest(verb Verb, target string, body Body) Request {
	if verb == CreateAssignee || verb == CreateTicket || verb == CreateQueue || verb == CreateSchedule {
		body.ID = target
	}
	return Request{Verb: verb, Target: target, Body: body}
}

// Route is where the request is sent.
func (r Request) Route() (method, path string) {
	switch r.Verb {
	case CreateAssignee:
		return http.MethodPost, "/v1/assignees"
	case UpdateAssignee:
		return http.MethodPatch, client.AssigneePath(r.Target)
	case RemoveAssignee:
		return http.MethodDelete, client.AssigneePath(r.Target)
	case CreateQueue:
		return http.MethodPost, "/v1/queues"
	case UpdateQueue:
		return http.MethodPatch, client.QueuePath(r.Target)
	case DeleteQueue:
		return http.MethodDelete, client.QueuePath(r.Target)
	case CreateSchedule:
		return http.MethodPost, "/v1/schedules"
	case UpdateSchedule:
		return http.MethodPatch, client.SchedulePath(r.Target)
	case Heartbeat, Next:
		return http.MethodPost, client.AssigneePath(r.Target) + "/" + string(r.Verb)
	case ReleaseHeld:
		return http.MethodPost, client.AssigneePath(r.Target) + "/release"
	case PutAssignee:
		return http.MethodPut, client.AssigneePath(r.Target)
	case PutQueue:
		return http.MethodPut, client.QueuePath(r.Target)
	case PutTicket:
		return http.MethodPut, client.TicketPath(r.Target)
	case Atomic:
		return http.MethodPost, "/v1/batch"
	case CreateTicket:
		return http.MethodPost, "/v1/tickets"
	case UpdateTicket:
		return http.MethodPatch, client.TicketPath(r.Target)
	default:
		return http.MethodPost, client.TicketPath(r.Target) + "/" + string(r.Verb)
	}
}

// Batched is the request as a command of a batch, under a key unless that is empty.
func (r Request) Batched(key string) client.Command {
	method, path := r.Route()
	return client.Command{Method: method, Path: path, Body: r.Payload(), IdempotencyKey: key}
}

// PayloadOf is a batch's JSON.
func PayloadOf(batch client.Batch) []byte {
	payload, _ := json.Marshal(batch) // Every field encodes.
	return payload
}

// Payload is the request's JSON.
func (r Request) Payload() []byte {
	if r.Verb == Atomic {
		batch := client.Batch{Atomic: true}
		for _, part := range r.Parts {
			batch.Commands = append(batch.Commands, part.Batched(""))
		}
		return PayloadOf(batch)
	}
	payload, _ := json.Marshal(&r.Body) // Every field encodes.
	if r.Body.Null == "" {
		return payload
	}
	if payload = payload[:len(payload)-1]; len(payload) > 1 {
		payload = append(payload, ',')
	}
	return append(payload, `"`+r.Body.Null+`":null}`...)
}

// Answer is the body of a success or a refusal.
type Answer struct {
	Code      client.Code `json:"code"`
	Sequence  int64       `json:"sequence"`
	BlockedBy []string    `json:"blocked_by"`
	Applied   *bool       `json:"applied,omitzero"`
	Entities
	// Results are a batch's, and Index names the command that an atomic one was refused for.
	Results []Result `json:"results,omitzero"`
	Index   *int     `json:"index,omitzero"`
}

// Outdated is true if the answer says that its command was not applied.
func (a Answer) Outdated() bool { return a.Applied != nil && !*a.Applied }

// Result is the answer to one command of a batch.
type Result struct {
	Status int    `json:"status"`
	Body   Answer `json:"body"`
}
