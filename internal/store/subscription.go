package store

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/uptrace/bun/dialect/pgdialect"

	"allot/internal/desk"
)

// Subscription is a webhook receiver and its place in the log.
type Subscription struct {
	ID desk.ID
	// URL may hold a password.
	URL         string
	Secret      string
	Types       []desk.EventType `bun:",array"`
	MaxAttempts int64
	Paused      bool
	CreatedAt   time.Time
	// Revision changes with any setting. Run changes with the position or the types.
	Revision, Run uuid.UUID

	Position, LagEvents int64
	// Attempts counts the rejections of the next event.
	Attempts   int64
	DeadInARow int64 `bun:"dead_in_a_row"`
	// RetryIn is what is left, in seconds, of the wait after a failure.
	RetryIn                                    float64
	LastError                                  *string
	FailingSince, LastErrorAt, LastDeliveredAt *time.Time
}

const subscriptionColumns = `id, url, types, max_attempts, paused, position, secret, revision, run, attempts, dead_in_a_row, last_error,
	greatest(0, (SELECT sequence FROM log_head) - position) AS lag_events,
	greatest(0, extract(epoch FROM retry_at - now())) AS retry_in,
	created_at AT TIME ZONE 'UTC' AS created_at, failing_since AT TIME ZONE 'UTC' AS failing_since,
	last_error_at AT TIME ZONE 'UTC' AS last_error_at, last_delivered_at AT TIME ZONE 'UTC' AS last_delivered_at`

// oneSubscription runs a statement that returns the subscription with that id, or none.
func (s *Store) oneSubscription(ctx context.Context, id desk.ID, statement string, args ...any) (Subscription, error) {
	var found []Subscription
	if err := scan(ctx, s.db.NewRaw(statement, args...), &found); err != nil {
		return Subscription{}, err
	}
	if len(found) == 0 {
		return Subscription{}, desk.NotFound("subscription", id)
	}
	return found[0], nil
}

// Subscription reads one.
func (s *Store) Subscription(ctx context.Context, id desk.ID) (Subscription, error) {
	return s.oneSubscription(ctx, id, `SELECT `+subscriptionColumns+` FROM subscriptions WHERE id = ?`, id)
}

// Subscriptions reads those after an id, in order.
func (s *Store) Subscriptions(ctx context.Context, after desk.ID, limit int) (page []Subscription, err error) {
	err = scan(ctx, s.db.NewRaw(`SELECT `+subscriptionColumns+` FROM subscriptions WHERE id > ? ORDER BY id LIMIT ?`, after, limit), &page)
	return page, err
}

// AddSubscription stores a new one.
func (s *Store) AddSubscription(ctx context.Context, sub Subscription) (Subscription, error) {
	// Matching on run lets a statement that is sent twice find its own row.
	added, err := s.oneSubscription(ctx, sub.ID, `
		INSERT INTO subscriptions AS s (id, url, types, secret, max_attempts, paused, position, revision, run)
		VALUES (?0, ?1, coalesce(?2::text[], '{}'), ?3, ?4, ?5, ?6, ?7, ?7)
		ON CONFLICT (id) DO UPDATE SET run = s.run WHERE s.run = excluded.run RETURNING `+subscriptionColumns,
		sub.ID, sub.URL, pgdialect.Array(sub.Types), sub.Secret, sub.MaxAttempts, sub.Paused, sub.Position, uuid.New())
	if desk.HasCode(err, desk.CodeNotFound) {
		err = desk.Refuse(desk.CodeAlreadyExists, "subscription %q already exists: choose another id", sub.ID)
	}
	return added, err
}

// SubscriptionChange holds the settings to replace. Nil leaves one as it is.
type SubscriptionChange struct {
	URL                   *string
	Types                 *[]desk.EventType
	MaxAttempts, Position *int64
	Paused                *bool
}

// ChangeSubscription applies a change. It also ends any wait after a failure, so that a fix is tried at once.
func (s *Store) ChangeSubscription(ctx context.Context, id desk.ID, change SubscriptionChange) (Subscription, error) {
	var types []desk.EventType
	if change.Types != nil {
		types = append([]desk.EventType{}, *change.Types...)
	}
	return s.oneSubscription(ctx, id, `
		UPDATE subscriptions SET url = coalesce(?1, url), types = coalesce(?2::text[], types), max_attempts = coalesce(?3, max_attempts),
			paused = coalesce(?4, paused), position = coalesce(?5, position), revision = ?6, retry_at = NULL,
			run = CASE WHEN ?5 IS NULL AND ?2::text[] IS NULL THEN run ELSE ?6 END, attempts = CASE WHEN ?5 IS NULL THEN attempts ELSE 0 END
		WHERE id = ?0 RETURNING `+subscriptionColumns,
		id, change.URL, pgdialect.Array(types), change.MaxAttempts, change.Paused, change.Position, uuid.New())
}

// DeleteSubscription deletes one, with its dead letters.
func (s *Store) DeleteSubscription(ctx context.Context, id desk.ID) (Subscription, error) {
	return s.oneSubscription(ctx, id, `
		WITH letters AS (DELETE FROM dead_letters WHERE subscription_id = ?0)
		DELETE FROM subscriptions WHERE id = ?0 RETURNING `+subscriptionColumns, id)
}

// Delivery is how far a subscription has come, and what happened since that was last saved.
type Delivery struct {
	// At has no EventID until it has moved.
	At                   desk.Position
	Attempts, DeadInARow int64
	Delivered            bool
	// Failure, unless empty, came after any delivery.
	Failure string
	RetryIn time.Duration
}

// SaveDelivery records progress, and reports whether the subscription is still as sub has it.
// It saves no position from before a rewind, or from another history of the database.
func (s *Store) SaveDelivery(ctx context.Context, sub Subscription, d Delivery) (current bool, err error) {
	var revisions []uuid.UUID
	err = scan(ctx, s.db.NewRaw(`
		UPDATE subscriptions SET position = greatest(position, ?2), attempts = ?4,
			dead_in_a_row = CASE WHEN revision = ?9 OR ?6 THEN ?5 ELSE dead_in_a_row END,
			last_delivered_at = CASE WHEN ?6 THEN now() ELSE last_delivered_at END,
			last_error = CASE WHEN ?7 <> '' THEN ?7 WHEN NOT ?6 THEN last_error END,
			last_error_at = CASE WHEN ?7 <> '' THEN now() WHEN NOT ?6 THEN last_error_at END,
			failing_since = CASE WHEN ?7 <> '' THEN coalesce(CASE WHEN NOT ?6 THEN failing_since END, now()) WHEN NOT ?6 THEN failing_since END,
			retry_at = CASE WHEN ?7 <> '' AND revision = ?9 THEN now() + ?8 * interval '1 second' WHEN NOT ?6 THEN retry_at END
		WHERE id = ?0 AND run = ?1 AND (?3 = ?10 OR allot_event_id(?2) = ?3) RETURNING revision`,
		sub.ID, sub.Run, d.At.Sequence, d.At.EventID, d.Attempts, d.DeadInARow, d.Delivered, storable(d.Failure), d.RetryIn.Seconds(),
		sub.Revision, uuid.Nil), &revisions)
	return len(revisions) == 1 && revisions[0] == sub.Revision, err
}

// PauseSubscription pauses one and records why, unless its settings have changed since sub was read.
func (s *Store) PauseSubscription(ctx context.Context, sub Subscription, reason string) error {
	_, err := s.exec(ctx, `
		UPDATE subscriptions SET paused = true, revision = ?2, retry_at = NULL,
			last_error = ?3, last_error_at = now(), failing_since = coalesce(failing_since, now())
		WHERE id = ?0 AND revision = ?1`, sub.ID, sub.Revision, uuid.New(), storable(reason))
	return err
}

// SaveRedelivery records that the event at sequence was delivered out of order. That ends a
// failure, unless a later event is still waiting: then the attempts at that one tell how the receiver is.
// The new revision restarts the worker, which would otherwise go on from its own count of dead letters.
func (s *Store) SaveRedelivery(ctx context.Context, id desk.ID, sequence int64) error {
	if _, err := s.exec(ctx, `UPDATE subscriptions SET last_delivered_at = now() WHERE id = ?`, id); err != nil {
		return err
	}
	_, err := s.exec(ctx, `
		UPDATE subscriptions s SET failing_since = NULL, last_error = NULL, last_error_at = NULL, retry_at = NULL, dead_in_a_row = 0, revision = ?2
		WHERE id = ?0 AND failing_since IS NOT NULL AND NOT EXISTS (
			SELECT FROM events e WHERE e.sequence > greatest(s.position, ?1) AND (s.types = '{}' OR e.type = ANY (s.types)))`,
		id, sequence, uuid.New())
	return err
}
