package client

import (
	"context"
	"net/http"
	"net/url"
	"time"
)

// Subscription is a webhook receiver's position in the log.
type Subscription struct {
	ID             string      `json:"id"`
	URL            string      `json:"url"`
	Types          []EventType `json:"types"`
	MaxAttempts    int         `json:"max_attempts"`
	BatchSize      int         `json:"batch_size"`
	TimeoutSeconds int         `json:"timeout_seconds"`
	OverlapUntil   time.Time   `json:"overlap_until"`
	Paused         bool        `json:"paused"`
	Position       int64       `json:"position"`
	LagEvents      int64       `json:"lag_events"`
	LastError      string      `json:"last_error"`
}

// NewSubscription is the body of Subscribe. A nil After starts at the head.
type NewSubscription struct {
	ID             string      `json:"id,omitzero"`
	URL            string      `json:"url"`
	Types          []EventType `json:"types,omitzero"`
	After          *int64      `json:"after,omitzero"`
	MaxAttempts    int         `json:"max_attempts,omitzero"`
	BatchSize      int         `json:"batch_size,omitzero"`
	TimeoutSeconds int         `json:"timeout_seconds,omitzero"`
}

// SubscriptionPatch is the body of UpdateSubscription.
type SubscriptionPatch struct {
	URL            Field[string]      `json:"url,omitzero"`
	Types          Field[[]EventType] `json:"types,omitzero"`
	After          Field[int64]       `json:"after,omitzero"`
	MaxAttempts    Field[int]         `json:"max_attempts,omitzero"`
	BatchSize      Field[int]         `json:"batch_size,omitzero"`
	TimeoutSeconds Field[int]         `json:"timeout_seconds,omitzero"`
	Paused         Field[bool]        `json:"paused,omitzero"`
}

// SubscriptionView is one subscription. Only Subscribe and RotateSecret get the Secret.
type SubscriptionView struct {
	Reply
	Subscription Subscription `json:"subscription"`
	Secret       string       `json:"secret"`
}

func subscriptionPath(id string) string { return "/v1/subscriptions/" + url.PathEscape(id) }

// Subscribe adds a webhook receiver.
func (c *Client) Subscribe(ctx context.Context, body NewSubscription) (SubscriptionView, error) {
	return send[SubscriptionView](ctx, c, http.MethodPost, "/v1/subscriptions", body, nil)
}

// Subscription reads one subscription.
func (c *Client) Subscription(ctx context.Context, id string) (SubscriptionView, error) {
	return get[SubscriptionView](ctx, c, subscriptionPath(id), nil)
}

// Subscriptions reads a page of subscriptions.
func (c *Client) Subscriptions(ctx context.Context, paging Paging) (Page[Subscription], error) {
	return get[Page[Subscription]](ctx, c, "/v1/subscriptions", paging.add(params{}))
}

// UpdateSubscription changes, pauses or rewinds a subscription.
func (c *Client) UpdateSubscription(ctx context.Context, id string, body SubscriptionPatch) (SubscriptionView, error) {
	return send[SubscriptionView](ctx, c, http.MethodPatch, subscriptionPath(id), body, nil)
}

// Unsubscribe deletes a subscription.
func (c *Client) Unsubscribe(ctx context.Context, id string) error {
	return c.act(ctx, http.MethodDelete, subscriptionPath(id))
}

// Overlap is the body of RotateSecret.
type Overlap struct {
	Seconds *int `json:"overlap_seconds,omitzero"`
}

// RotateSecret gives a subscription a new secret.
func (c *Client) RotateSecret(ctx context.Context, id string, body Overlap) (SubscriptionView, error) {
	return send[SubscriptionView](ctx, c, http.MethodPost, subscriptionPath(id)+"/rotate", body, nil)
}
