package client

import (
	"context"
	"net/http"
)

// CodePruned refuses a position below the floor.
const CodePruned Code = "pruned"

type pruneRequest struct {
	Through int64 `json:"through"`
}

// Prune starts the job that drops the events through a sequence, and the tickets closed by then.
func (c *Client) Prune(ctx context.Context, through int64) (AdminJobView, error) {
	return send[AdminJobView](ctx, c, http.MethodPost, "/v1/admin/prune", pruneRequest{through}, nil)
}

// Prunable is what a prune would do.
type Prunable struct {
	Through    int64    `json:"through"`
	Events     int64    `json:"events"`
	Tickets    int64    `json:"tickets"`
	HeldBackBy []string `json:"held_back_by"`
}

// DryPruning is the answer to a dry run.
type DryPruning struct {
	Reply
	WouldPrune Prunable `json:"would_prune"`
}

// DryPrune is Prune that changes nothing.
func (c *Client) DryPrune(ctx context.Context, through int64) (DryPruning, error) {
	return send[DryPruning](ctx, c, http.MethodPost, "/v1/admin/prune?dry_run=true", pruneRequest{through}, nil)
}

// Floor returns the last sequence that was pruned.
func (c *Client) Floor(ctx context.Context) (int64, error) {
	page, err := c.Events(ctx, EventQuery{Limit: 1})
	return page.Floor, err
}
