package client

import (
	"context"
	"encoding/json"
	"net/http"
	"time"
)

// TicketState is the body of PutTicket.
type TicketState struct {
	Note
	Subject        Field[string]          `json:"subject,omitzero"`
	Priority       Field[Priority]        `json:"priority,omitzero"`
	Attributes     Field[json.RawMessage] `json:"attributes,omitzero"`
	QueueID        Field[string]          `json:"queue_id,omitzero"`
	Skills         Field[[]string]        `json:"skills,omitzero"`
	CreatedAt      time.Time              `json:"created_at,omitzero"`
	Weight         int                    `json:"weight,omitzero"`
	Channel        string                 `json:"channel,omitzero"`
	Status         TicketStatus           `json:"status,omitzero"`
	AssigneeID     Field[string]          `json:"assignee_id,omitzero"`
	LastAssigneeID Field[string]          `json:"last_assignee_id,omitzero"`
	SourceVersion  *int64                 `json:"source_version,omitzero"`
}

// PutTicket creates or updates a ticket, and takes it to where it should be.
func (c *Client) PutTicket(ctx context.Context, id string, body TicketState, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPut, TicketPath(id), body, headers)
}

// Command is one request of a batch.
type Command struct {
	Method         string          `json:"method"`
	Path           string          `json:"path"`
	Body           json.RawMessage `json:"body,omitzero"`
	IdempotencyKey string          `json:"idempotency_key,omitzero"`
}

// NewCommand encodes one of this package's bodies.
func NewCommand[B any](method, path string, body B) Command {
	encoded, err := json.Marshal(body)
	if err != nil {
		panic(err)
	}
	return Command{Method: method, Path: path, Body: encoded}
}

// Batch is the body of SendBatch.
type Batch struct {
	Commands []Command `json:"commands"`
	Atomic   bool      `json:"atomic,omitzero"`
}

// BatchResult has an outcome for each command.
type BatchResult struct {
	Reply
	Results  []Outcome `json:"results"`
	Sequence int64     `json:"sequence"`
}

// SendBatch sends commands that apply in order.
func (c *Client) SendBatch(ctx context.Context, body Batch, headers ...Header) (BatchResult, error) {
	return send[BatchResult](ctx, c, http.MethodPost, "/v1/batch", body, headers)
}

// Unfinished reports whether some commands have to be sent again. Those always include the last.
func (r BatchResult) Unfinished() bool {
	n := len(r.Results)
	return n > 0 && (r.Results[n-1].Status == http.StatusServiceUnavailable || r.Results[n-1].Status == http.StatusTooManyRequests)
}

// Result returns what the command's own route would have.
func (o Outcome) Result() (result Result, _ error) {
	if result.HTTPStatus = o.Status; o.Status >= http.StatusMultipleChoices {
		return result, problemOf(result.Reply, o.Body)
	}
	return result, json.Unmarshal(o.Body, &result)
}
