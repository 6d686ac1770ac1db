package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"
)

// Ready is nil while the node can commit commands.
func (c *Client) Ready(ctx context.Context) error {
	return c.act(ctx, http.MethodGet, "/readyz")
}

// Healthy is nil while the node's process lives.
func (c *Client) Healthy(ctx context.Context) error {
	return c.act(ctx, http.MethodGet, "/healthz")
}

// Metrics is the node's Prometheus text.
func (c *Client) Metrics(ctx context.Context) (string, error) {
	raw, err := c.Do(ctx, http.MethodGet, "/metrics", nil)
	if err == nil && raw.HTTPStatus != http.StatusOK {
		return "", problemOf(raw.Reply, raw.Body)
	}
	return string(raw.Body), err
}

// act is for routes whose success has no body that the contract fixes.
func (c *Client) act(ctx context.Context, method, path string) error {
	raw, err := c.Do(ctx, method, path, nil)
	if err == nil && raw.HTTPStatus >= http.StatusMultipleChoices {
		return problemOf(raw.Reply, raw.Body)
	}
	return err
}

// PauseReplicator stops the read model, for all nodes.
func (c *Client) PauseReplicator(ctx context.Context) error {
	return c.act(ctx, http.MethodPost, "/v1/admin/replicator/pause")
}

// ResumeReplicator lets the read model move again.
func (c *Client) ResumeReplicator(ctx context.Context) error {
	return c.act(ctx, http.MethodPost, "/v1/admin/replicator/resume")
}

// Rebuild starts to fill a new read model.
func (c *Client) Rebuild(ctx context.Context) error {
	return c.act(ctx, http.MethodPost, "/v1/admin/rebuild")
}

// Projections lists each view's contract and watermark. The items stay JSON, as
// the API fixes what they tell but not their field names.
func (c *Client) Projections(ctx context.Context) (Page[json.RawMessage], error) {
	return get[Page[json.RawMessage]](ctx, c, "/v1/projections", nil)
}

// Reconciliation counts what a comparison of the stores found.
type Reconciliation struct {
	Reply
	Checked  int64 `json:"checked"`
	Diverged int64 `json:"diverged"`
	Repaired int64 `json:"repaired"`
}

// Reconcile compares Redis with Postgres, and returns once it is repaired.
func (c *Client) Reconcile(ctx context.Context) (Reconciliation, error) {
	return call[Reconciliation](ctx, c, http.MethodPost, "/v1/admin/reconcile", nil, nil)
}

// Verification is the service's own audit of its log.
type Verification struct {
	Reply
	Events     int64             `json:"events"`
	Violations []json.RawMessage `json:"violations"`
}

// Verify folds the whole log and compares it with the tables.
func (c *Client) Verify(ctx context.Context) (Verification, error) {
	return call[Verification](ctx, c, http.MethodPost, "/v1/admin/verify", nil, nil)
}

// DeadLetterID is a JSON string or number, as the API doesn't say which.
type DeadLetterID string

// UnmarshalJSON takes a number as its digits.
func (id *DeadLetterID) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(id))
	}
	*id = DeadLetterID(data)
	return nil
}

func (id DeadLetterID) path() string { return "/v1/admin/dead-letters/" + url.PathEscape(string(id)) }

// DeadLetter is an event that a consumer gave up on.
type DeadLetter struct {
	ID            DeadLetterID `json:"id"`
	Consumer      string       `json:"consumer"`
	Sequence      int64        `json:"sequence"`
	EventID       string       `json:"event_id"`
	EventType     EventType    `json:"event_type"`
	AggregateID   string       `json:"aggregate_id"`
	SourceVersion int64        `json:"source_version"`
	Reason        string       `json:"reason"`
	FirstFailedAt time.Time    `json:"first_failed_at"`
	LastFailedAt  time.Time    `json:"last_failed_at"`
	Attempts      int          `json:"attempts"`
	PayloadHash   string       `json:"payload_hash"`
	CorrelationID string       `json:"correlation_id"`
}

// DeadLetters lists the open ones.
func (c *Client) DeadLetters(ctx context.Context) (Page[DeadLetter], error) {
	return get[Page[DeadLetter]](ctx, c, "/v1/admin/dead-letters", nil)
}

// ReplayDeadLetter tries an event again now.
func (c *Client) ReplayDeadLetter(ctx context.Context, id DeadLetterID) error {
	return c.act(ctx, http.MethodPost, id.path()+"/replay")
}

// SkipDeadLetter gives an event up.
func (c *Client) SkipDeadLetter(ctx context.Context, id DeadLetterID) error {
	return c.act(ctx, http.MethodPost, id.path()+"/skip")
}
