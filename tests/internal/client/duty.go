package client

import (
	"context"
	"net/http"
)

// OfQueue is the body of Next and ReleaseHeld. Without a QueueID they cover every queue.
type OfQueue struct {
	Note
	QueueID string `json:"queue_id,omitzero"`
}

// Heartbeat says that an assignee is there. It writes an event only if they were absent.
func (c *Client) Heartbeat(ctx context.Context, id string, headers ...Header) (Result, error) {
	return call[Result](ctx, c, http.MethodPost, AssigneePath(id)+"/heartbeat", nil, headers)
}

// Next assigns the first waiting ticket that the assignee may have. With none, the result's Ticket is nil.
func (c *Client) Next(ctx context.Context, id string, body OfQueue, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, AssigneePath(id)+"/next", body, headers)
}

// ReleaseHeld opens the tickets that an assignee holds.
func (c *Client) ReleaseHeld(ctx context.Context, id string, body OfQueue, headers ...Header) (Result, error) {
	return send[Result](ctx, c, http.MethodPost, AssigneePath(id)+"/release", body, headers)
}
