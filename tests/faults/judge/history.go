// Package judge holds what a fault run recorded, and one checker for each guarantee.
// It does no I/O and shares no code with the service.
package judge

import (
	"net/http"
	"slices"
	"time"

	"allot/tests/internal/client"
)

// History is all that happened in one cell: a few assignees, tickets and queues
// that no command outside the cell touches. So it can be judged alone, and then forgotten.
type History struct {
	Cell     string
	Commands []*Command
	Reads    []Read
	// Events are the cell's part of the log, as far as Head.
	Events []Event
	Head   int64
	// Quiet is when the clients had stopped and the router had had its time.
	Quiet Moment
}

// Moment is a time, with the head of the log then.
type Moment struct {
	At       time.Time
	Sequence int64
}

// Event is an entry of the log.
type Event struct {
	Sequence      int64            `json:"sequence"`
	ID            string           `json:"id"`
	Type          client.EventType `json:"type"`
	RecordedAt    time.Time        `json:"recorded_at"`
	Actor         string           `json:"actor"`
	CorrelationID string           `json:"correlation_id"`
	Entities
	// Seen is when the harness read it, and so a time by which it had committed.
	Seen time.Time `json:"seen"`
}

const routerActor = "router"

// Verb names a command. Those on a ticket are the last segment of their route.
type Verb string

// The commands of the workload.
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

func (v Verb) patches() bool { return v == UpdateAssignee || v == UpdateTicket || v == UpdateQueue }

// Body has the fields of every command's JSON.
type Body struct {
	ID                   string          `json:"id,omitzero"`
	AssigneeID           string          `json:"assignee_id,omitzero"`
	UpdateID             *int64          `json:"update_id,omitzero"`
	IfRoom               bool            `json:"if_room,omitzero"`
	Version              int64           `json:"version,omitzero"`
	Status               Status          `json:"status,omitzero"`
	Capacity             int             `json:"capacity,omitzero"`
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

// Command is one thing that a client wanted, however often it was sent.
type Command struct {
	// Name is unique, and is the idempotency key if Keyed.
	Name     string
	Keyed    bool
	Verb     Verb
	Target   string
	Body     Body
	Attempts []Attempt
}

// Attempt is one request. With no Status, no answer came.
type Attempt struct {
	// RequestID is unique, and becomes the correlation id of any events.
	RequestID    string
	Node         int
	Call, Return time.Time
	// Unsent means that the connection was refused.
	Unsent   bool
	Status   int
	Replayed bool
	// Digest is a hash of the answer's body.
	Digest uint64
	Answer
}

// Answer is the body of a success or a refusal.
type Answer struct {
	Code     client.Code `json:"code"`
	Sequence int64       `json:"sequence"`
	Entities
}

// Succeeded is true of a 200 or 201.
func (a Attempt) Succeeded() bool { return a.Status == http.StatusOK || a.Status == http.StatusCreated }

// Decided is true of the answers that are a command's outcome.
func (a Attempt) Decided() bool {
	return a.Succeeded() || a.Status == http.StatusNotFound || a.Status == http.StatusConflict
}

// TurnedAway is true if the client was promised that nothing was applied.
func (a Attempt) TurnedAway() bool {
	return a.Unsent || a.Code == client.Unavailable || a.Code == client.Overloaded
}

// Outcome is the first answer that decided the command, or nil if that is unknown.
func (c *Command) Outcome() (first *Attempt) {
	for i := range c.Attempts {
		if a := &c.Attempts[i]; a.Decided() && (first == nil || a.Return.Before(first.Return)) {
			first = a
		}
	}
	return first
}

func (c *Command) began() time.Time {
	return slices.MinFunc(c.Attempts, func(a, b Attempt) int { return a.Call.Compare(b.Call) }).Call
}

// Read is a query that was answered: for one entity, or with Held for an assignee and their tickets.
type Read struct {
	Target       string
	Held         bool
	Freshness    client.Freshness
	Call, Return time.Time
	Status       int
	View
}

// View is the body of a query's answer.
type View struct {
	Code client.Code `json:"code"`
	Entities
	Items      []Entity          `json:"items"`
	Projection client.Projection `json:"projection"`
}

// shows is false for an answer that says nothing of its target, not even that it is missing.
func (r Read) shows() bool { return r.Status == http.StatusOK || r.Status == http.StatusNotFound }
