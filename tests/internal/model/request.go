package model

import (
	"net/http"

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
)

// Patches is true of the commands that may succeed with no event.
func (v Verb) Patches() bool { return v == UpdateAssignee || v == UpdateTicket || v == UpdateQueue }

// AnswersOffer is true of the commands that hold only until the offer expires.
func (v Verb) AnswersOffer() bool { return v == Accept || v == Decline }

// Body has the fields of every command's JSON.
type Body struct {
	ID                   string          `json:"id,omitzero"`
	AssigneeID           string          `json:"assignee_id,omitzero"`
	UpdateID             *int64          `json:"update_id,omitzero"`
	IfRoom               bool            `json:"if_room,omitzero"`
	Version              int64           `json:"version,omitzero"`
	ToLastAssignee       *bool           `json:"to_last_assignee,omitzero"`
	Status               Status          `json:"status,omitzero"`
	Capacity             *int            `json:"capacity,omitzero"`
	Name                 string          `json:"name,omitzero"`
	Attributes           JSON            `json:"attributes,omitzero"`
	Subject              string          `json:"subject,omitzero"`
	Priority             client.Priority `json:"priority,omitzero"`
	Weight               int             `json:"weight,omitzero"`
	QueueID              string          `json:"queue_id,omitzero"`
	Queues               Set             `json:"queues,omitzero"`
	Skills               Set             `json:"skills,omitzero"`
	Strategy             client.Strategy `json:"strategy,omitzero"`
	TimeoutSeconds       int             `json:"timeout_seconds,omitzero"`
	DeadlineSeconds      int             `json:"deadline_seconds,omitzero"`
	OfferTimeoutSeconds  int             `json:"offer_timeout_seconds,omitzero"`
	OverflowQueueID      string          `json:"overflow_queue_id,omitzero"`
	OverflowAfterSeconds int             `json:"overflow_after_seconds,omitzero"`
}

// Request is a command on the entity with the id Target.
type Request struct {
	Verb   Verb
	Target string
	Body   Body
}

// NewRequest also puts the id of what is created in the body.
func NewRequest(verb Verb, target string, body Body) Request {
	if verb == CreateAssignee || verb == CreateTicket || verb == CreateQueue {
		body.ID = target
	}
	return Request{verb, target, body}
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
	case CreateTicket:
		return http.MethodPost, "/v1/tickets"
	case UpdateTicket:
		return http.MethodPatch, client.TicketPath(r.Target)
	default:
		return http.MethodPost, client.TicketPath(r.Target) + "/" + string(r.Verb)
	}
}

// Answer is the body of a success or a refusal.
type Answer struct {
	Code     client.Code `json:"code"`
	Sequence int64       `json:"sequence"`
	Entities
}
