package client

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Workspace is a whole desk.
type Workspace struct {
	ID                string    `json:"id"`
	Name              string    `json:"name,omitzero"`
	CommandsPerSecond int64     `json:"commands_per_second,omitzero"`
	CreatedAt         time.Time `json:"created_at,omitzero"`
}

// WorkspaceView is one workspace.
type WorkspaceView struct {
	Reply
	Workspace Workspace `json:"workspace"`
}

// CreateWorkspace takes all of a Workspace but CreatedAt.
func (c *Client) CreateWorkspace(ctx context.Context, body Workspace) (WorkspaceView, error) {
	return send[WorkspaceView](ctx, c, http.MethodPost, "/v1/workspaces", body, nil)
}

// AdminJob is long work that survives any crash.
type AdminJob struct {
	ID     string `json:"id"`
	Kind   string `json:"kind"`
	Target string `json:"target"`
	State  string `json:"state"`
	Done   int64  `json:"done"`
	Total  int64  `json:"total"`
	Error  string `json:"error"`
	// HeldBackBy names what a prune stopped short of.
	HeldBackBy []string `json:"held_back_by"`
}

// AdminJobView is one job.
type AdminJobView struct {
	Reply
	Job AdminJob `json:"job"`
}

// DeleteWorkspace starts the job that removes a workspace.
func (c *Client) DeleteWorkspace(ctx context.Context, id string) (AdminJobView, error) {
	return call[AdminJobView](ctx, c, http.MethodDelete, "/v1/workspaces/"+url.PathEscape(id), nil, nil)
}

// AdminJob reads a job's progress.
func (c *Client) AdminJob(ctx context.Context, id string) (AdminJobView, error) {
	return get[AdminJobView](ctx, c, "/v1/admin/jobs/"+url.PathEscape(id), nil)
}

// Key is an API key without its secret.
type Key struct {
	ID         string    `json:"id,omitzero"`
	Name       string    `json:"name"`
	Role       string    `json:"role,omitzero"`
	AssigneeID string    `json:"assignee_id,omitzero"`
	ExpiresAt  time.Time `json:"expires_at,omitzero"`
}

// KeyView is one key. Only CreateKey gets the Secret.
type KeyView struct {
	Reply
	Key    Key    `json:"key"`
	Secret string `json:"secret"`
}

// CreateKey makes a key of the client's workspace. It takes all of a Key but ID.
func (c *Client) CreateKey(ctx context.Context, body Key) (KeyView, error) {
	return send[KeyView](ctx, c, http.MethodPost, "/v1/admin/keys", body, nil)
}

// RevokeKey stops a key.
func (c *Client) RevokeKey(ctx context.Context, id string) (KeyView, error) {
	return call[KeyView](ctx, c, http.MethodDelete, "/v1/admin/keys/"+url.PathEscape(id), nil, nil)
}
