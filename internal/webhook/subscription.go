package webhook

import (
	"context"
	"time"

	"allot/internal/desk"
	"allot/internal/store"
)

// Subscription is a webhook receiver and its place in the log, as it may be shown.
type Subscription struct {
	ID desk.ID `json:"id" example:"helpdesk"`
	// A password is shown as ****, and so is a user name that has no password.
	URL string `json:"url" example:"https://helpdesk.example/allot"`
	// Empty means every type.
	Types          []desk.EventType `json:"types"`
	MaxAttempts    int64            `json:"max_attempts" example:"8"`
	BatchSize      int64            `json:"batch_size" example:"1"`
	TimeoutSeconds int64            `json:"timeout_seconds" example:"10"`
	// After a rotation: until then, deliveries are signed with the old secret too.
	OverlapUntil *time.Time `json:"overlap_until" format:"date-time" extensions:"x-nullable"`
	Paused       bool       `json:"paused" example:"false"`
	// Every event up to this has been delivered, dead-lettered or filtered out.
	Position int64 `json:"position"`
	// How far the position is behind the head of the log.
	LagEvents int64     `json:"lag_events"`
	CreatedAt time.Time `json:"created_at" format:"date-time"`
	// Set from a failed attempt until a delivery succeeds.
	FailingSince *time.Time `json:"failing_since" format:"date-time" extensions:"x-nullable"`
	// Why the latest attempt failed, or why Allot paused it. A delivery clears it.
	LastError       *string    `json:"last_error" extensions:"x-nullable"`
	LastErrorAt     *time.Time `json:"last_error_at" format:"date-time" extensions:"x-nullable"`
	LastDeliveredAt *time.Time `json:"last_delivered_at" format:"date-time" extensions:"x-nullable"`
}

// shown leaves out the signing secret and masks the URL.
func shown(sub store.Subscription) Subscription {
	return Subscription{
		ID: sub.ID, URL: maskURL(sub.URL), Types: sub.Types, MaxAttempts: sub.MaxAttempts, Paused: sub.Paused,
		BatchSize: sub.BatchSize, TimeoutSeconds: sub.TimeoutSeconds, OverlapUntil: sub.OverlapUntil,
		Position: sub.Position, LagEvents: sub.LagEvents, CreatedAt: sub.CreatedAt,
		FailingSince: sub.FailingSince, LastError: sub.LastError, LastErrorAt: sub.LastErrorAt, LastDeliveredAt: sub.LastDeliveredAt,
	}
}

// Subscription reads one.
func (s *Service) Subscription(ctx context.Context, id desk.ID) (Subscription, error) {
	sub, err := s.store.ForRequests().Subscription(ctx, id)
	return shown(sub), err
}

// Subscriptions reads those after an id, in order.
func (s *Service) Subscriptions(ctx context.Context, after desk.ID, limit int) ([]Subscription, error) {
	stored, err := s.store.ForRequests().Subscriptions(ctx, after, limit)
	page := make([]Subscription, len(stored))
	for i, sub := range stored {
		page[i] = shown(sub)
	}
	return page, err
}
