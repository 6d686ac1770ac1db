// Package judge holds what a fault run recorded, and judges it by the model: with the checkers
// that need the clients' side of the history, and with the model's own for the log. It does no I/O.
package judge

import (
	"net/http"
	"slices"
	"time"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// History is all that happened in one cell: a few assignees, tickets and queues
// that no command outside the cell touches. So it can be judged alone, and then forgotten.
type History struct {
	Cell     string
	Commands []*Command
	Reads    []Read
	// Events are the cell's part of the log, as far as Head.
	Events []Logged
	Head   int64
	// Quiet is when the clients had stopped and the router had had its time.
	Quiet Moment
	// Stopped is when the clients stopped. Every deadline before it has had its time by Quiet.
	Stopped time.Time
	// Faults are those that can delay a commit or a deadline, and Outages the times for which no node could commit.
	Faults, Outages []Window
}

// Window is a stretch of time.
type Window struct{ From, To time.Time }

// Moment is a time, with the head of the log then.
type Moment struct {
	At       time.Time
	Sequence int64
}

// Logged is an event that the harness has read.
type Logged struct {
	model.Event
	// Seen is when, and so a time by which it had committed.
	Seen time.Time `json:"seen"`
}

// Command is one thing that a client wanted, however often it was sent.
type Command struct {
	// Name is unique, and is the idempotency key if Keyed.
	Name  string
	Keyed bool
	// Batch is shared by the commands of one plain batch, which a History has in their order.
	Batch string
	// OnBehalfOf is its X-Actor, and AgentKey the secret that it is sent with, if it has either.
	OnBehalfOf, AgentKey string
	model.Request
	Attempts []Attempt
}

// Attempt is one request. With no Status, no answer came.
type Attempt struct {
	// RequestID is unique to the request, and becomes the correlation id of any events.
	RequestID    string
	Node         int
	Call, Return time.Time
	// Unsent means that the connection was refused.
	Unsent   bool
	Status   int
	Replayed bool
	// Batched means that the answer is one of a plain batch's results, which don't say whether they are replayed.
	Batched bool
	// Digest is a hash of the answer's body.
	Digest uint64
	model.Answer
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
	model.Entities
	Items      []model.Entity    `json:"items"`
	Projection client.Projection `json:"projection"`
}

// shows is false for an answer that says nothing of its target, not even that it is missing.
func (r Read) shows() bool { return r.Status == http.StatusOK || r.Status == http.StatusNotFound }
