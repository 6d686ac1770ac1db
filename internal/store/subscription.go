package store

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"allot/internal/desk"
)

// Subscription is a webhook receiver and its place in the log.
type Subscription struct {
	ID desk.ID
	// URL may hold a password.
	URL string
	// Trusted means that the URL was set by a key that ALLOT_WEBHOOK_ALLOW applies to.
	Trusted                                bool
	Secret                                 string
	Types                                  []desk.EventType `bun:",array"`
	MaxAttempts, BatchSize, TimeoutSeconds int64
	Paused                                 bool
	// Gone means that its receiver has paused it, and nobody has changed it since.
	Gone      bool
	CreatedAt time.Time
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

	// PreviousSecret signs too until OverlapUntil, which is nil once that has passed.
	PreviousSecret string
	OverlapUntil   *time.Time
	// OverlapLeft is in seconds from readAt, so that the node's clock needn't agree with Postgres's.
	OverlapLeft float64
	readAt      time.Time
}

// Secrets returns those that sign a delivery now, the newest first.
func (s Subscription) Secrets() []string {
	if time.Since(s.readAt).Seconds() < s.OverlapLeft {
		return []string{s.Secret, s.PreviousSecret}
	}
	return []string{s.Secret}
}

// goneSQL holds from PauseSubscription, which sets retry_at, until ChangeSubscription, which always clears it.
const goneSQL = `(paused AND retry_at IS NOT NULL)`

const selectSubscriptions = `
	SELECT id, url, trusted, types, max_attempts, paused, position, secret, revision, run, attempts, dead_in_a_row, last_error, ` + goneSQL + ` AS gone,
		greatest(0, ` + headSQL + ` - position) AS lag_events, greatest(0, extract(epoch FROM retry_at - now())) AS retry_in,
		batch_size, timeout_seconds, previous_secret, greatest(0, extract(epoch FROM overlap_until - now())) AS overlap_left,
		CASE WHEN overlap_until > now() THEN overlap_until AT TIME ZONE 'UTC' END AS overlap_until,
		created_at AT TIME ZONE 'UTC' AS created_at, failing_since AT TIME ZONE 'UTC' AS failing_since,
		last_error_at AT TIME ZONE 'UTC' AS last_error_at, last_delivered_at AT TIME ZONE 'UTC' AS last_delivered_at
	FROM allot_subscriptions WHERE workspace_id = $1`

// Subscription reads one.
func (w Workspace) Subscription(ctx context.Context, id desk.ID) (Subscription, error) {
	sub, err := one[Subscription](ctx, w.db, selectSubscriptions+` AND id = $2`, id)
	sub.readAt = time.Now()
	return sub, orElse(err, desk.NotFound("subscription", id))
}

// Subscriptions reads those after an id, in order.
func (w Workspace) Subscriptions(ctx context.Context, after desk.ID, limit int) ([]Subscription, error) {
	subs, err := all[Subscription](ctx, w.db, selectSubscriptions+` AND id > $2 ORDER BY id LIMIT $3`, after, limit)
	for i := range subs {
		subs[i].readAt = time.Now()
	}
	return subs, err
}

// changeSubscription makes a change to the one that the entry names, and returns it as it then is.
func (w Workspace) changeSubscription(ctx context.Context, entry Entry, work func(tx session) error) (sub Subscription, err error) {
	err = w.change(ctx, entry, func(tx session) (err error) {
		if err = work(tx); err == nil {
			sub, err = w.using(tx).Subscription(ctx, desk.ID(entry.Target))
		}
		return err
	})
	return sub, err
}

// AddSubscription stores a new one, unless there are limit already.
func (w Workspace) AddSubscription(ctx context.Context, actor string, sub Subscription, limit int) (Subscription, error) {
	return w.changeSubscription(ctx, Entry{Actor: actor, Action: ActionSubscriptionCreated, Target: string(sub.ID)}, func(tx session) error {
		if n, err := one[int](ctx, tx, `SELECT count(*) FROM allot_subscriptions WHERE workspace_id = $1`); err != nil || n >= limit {
			return errorOr(err, desk.Refuse(desk.CodeInvalidState, "there are already %d subscriptions, which is the limit", limit))
		}
		if err := w.using(tx).Log().startFrom(ctx, &sub.Position); err != nil {
			return err
		}
		n, err := tx.exec(ctx, `
			INSERT INTO allot_subscriptions (workspace_id, id, url, trusted, types, secret, max_attempts, paused, position, revision, run, batch_size, timeout_seconds)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $10, $11, $12) ON CONFLICT DO NOTHING`,
			sub.ID, sub.URL, sub.Trusted, texts(sub.Types), sub.Secret, sub.MaxAttempts, sub.Paused, sub.Position, uuid.New(), sub.BatchSize, sub.TimeoutSeconds)
		if err == nil && n == 0 {
			return desk.Refuse(desk.CodeAlreadyExists, "subscription %q already exists: choose another id", sub.ID)
		}
		return err
	})
}

// SubscriptionChange holds the settings to replace. Nil leaves one as it is.
type SubscriptionChange struct {
	URL *string
	// Trusted goes with a URL that differs from the one stored.
	Trusted                                          bool
	Types                                            *[]desk.EventType
	MaxAttempts, BatchSize, TimeoutSeconds, Position *int64
	Paused                                           *bool
}

// ChangeSubscription applies a change. It also ends any wait after a failure, so that a fix is tried at once.
func (w Workspace) ChangeSubscription(ctx context.Context, actor string, id desk.ID, change SubscriptionChange) (Subscription, error) {
	var types []desk.EventType
	if change.Types != nil {
		types = *change.Types
	}
	return w.changeSubscription(ctx, Entry{Actor: actor, Action: ActionSubscriptionUpdated, Target: string(id)}, func(tx session) error {
		if err := w.using(tx).Log().startFrom(ctx, change.Position); err != nil {
			return err
		}
		return tx.do(ctx, `
			UPDATE allot_subscriptions SET url = coalesce($3, url), trusted = CASE WHEN $3 <> url THEN $4 ELSE trusted END,
				types = CASE WHEN $5 THEN $6 ELSE types END, max_attempts = coalesce($7, max_attempts), paused = coalesce($8, paused),
				position = coalesce($9, position), attempts = CASE WHEN $9 IS NULL THEN attempts ELSE 0 END,
				batch_size = coalesce($11, batch_size), timeout_seconds = coalesce($12, timeout_seconds),
				revision = $10, run = CASE WHEN $9 IS NULL AND NOT $5 THEN run ELSE $10 END, retry_at = NULL
			WHERE workspace_id = $1 AND id = $2`,
			id, change.URL, change.Trusted, change.Types != nil, texts(types), change.MaxAttempts, change.Paused, change.Position, uuid.New(),
			change.BatchSize, change.TimeoutSeconds)
	})
}

// RotateSecret replaces the secret. The one that it replaces signs too for some seconds, and any before that no more.
func (w Workspace) RotateSecret(ctx context.Context, actor string, id desk.ID, secret string, overlapSeconds int64) (Subscription, error) {
	return w.changeSubscription(ctx, Entry{Actor: actor, Action: ActionSubscriptionRotated, Target: string(id)}, func(tx session) error {
		return tx.do(ctx, `
			UPDATE allot_subscriptions SET previous_secret = secret, secret = $3, overlap_until = now() + $4 * interval '1 second', revision = $5
			WHERE workspace_id = $1 AND id = $2`, id, secret, overlapSeconds, uuid.New())
	})
}

// DeleteSubscription deletes one, with its dead letters.
func (w Workspace) DeleteSubscription(ctx context.Context, actor string, id desk.ID) (sub Subscription, err error) {
	err = w.change(ctx, Entry{Actor: actor, Action: ActionSubscriptionDeleted, Target: string(id)}, func(tx session) (err error) {
		if sub, err = w.using(tx).Subscription(ctx, id); err != nil {
			return err
		}
		if err := tx.do(ctx, `DELETE FROM allot_dead_letters WHERE workspace_id = $1 AND subscription_id = $2`, id); err != nil {
			return err
		}
		return tx.do(ctx, `DELETE FROM allot_subscriptions WHERE workspace_id = $1 AND id = $2`, id)
	})
	return sub, err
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
func (w Workspace) SaveDelivery(ctx context.Context, sub Subscription, d Delivery) (current bool, err error) {
	// Citus refuses a bare now() within a CASE.
	revisions, err := all[uuid.UUID](ctx, w.db, `
		UPDATE allot_subscriptions SET position = greatest(position, $5), attempts = $7,
			dead_in_a_row = CASE WHEN revision = $4 OR $9 THEN $8 ELSE dead_in_a_row END,
			last_delivered_at = CASE WHEN $9 THEN (SELECT now()) ELSE last_delivered_at END,
			last_error = CASE WHEN $10 <> '' THEN $10 WHEN NOT $9 THEN last_error END,
			last_error_at = CASE WHEN $10 <> '' THEN (SELECT now()) WHEN NOT $9 THEN last_error_at END,
			failing_since = CASE WHEN $10 <> '' THEN coalesce(CASE WHEN NOT $9 THEN failing_since END, (SELECT now())) WHEN NOT $9 THEN failing_since END,
			retry_at = CASE WHEN $10 <> '' AND revision = $4 THEN (SELECT now() + $11 * interval '1 second') WHEN NOT $9 THEN retry_at END
		WHERE workspace_id = $1 AND id = $2 AND run = $3 AND ($6::uuid IS NULL OR `+eventIDSQL("$5::bigint")+` = $6) RETURNING revision`,
		sub.ID, sub.Run, sub.Revision, d.At.Sequence, uuid.NullUUID{UUID: d.At.EventID, Valid: d.At.EventID != uuid.Nil},
		d.Attempts, d.DeadInARow, d.Delivered, storable(d.Failure), d.RetryIn.Seconds())
	return len(revisions) == 1 && revisions[0] == sub.Revision, err
}

var errChanged = errors.New("the subscription has changed")

// PauseSubscription pauses one and records why, unless its settings have changed since sub was read.
func (w Workspace) PauseSubscription(ctx context.Context, sub Subscription, reason string) error {
	err := w.change(ctx, Entry{Actor: ActorAllot, Action: ActionSubscriptionUpdated, Target: string(sub.ID)}, func(tx session) error {
		n, err := tx.exec(ctx, `
			UPDATE allot_subscriptions SET paused = true, revision = $4, retry_at = now(),
				last_error = $5, last_error_at = now(), failing_since = least(failing_since, now())
			WHERE workspace_id = $1 AND id = $2 AND revision = $3`, sub.ID, sub.Revision, uuid.New(), storable(reason))
		if n == 0 {
			return errorOr(err, errChanged)
		}
		return err
	})
	if errors.Is(err, errChanged) {
		return nil
	}
	return err
}

// SaveRedelivery records that the event at sequence was delivered out of order. That ends a
// failure, unless a later event is still waiting: then the attempts at that one tell how the receiver is.
// The new revision restarts the worker, which would otherwise go on from its own count of dead letters.
func (w Workspace) SaveRedelivery(ctx context.Context, id desk.ID, sequence int64) error {
	return w.change(ctx, Entry{}, func(tx session) error {
		if err := tx.do(ctx, `UPDATE allot_subscriptions SET last_delivered_at = now() WHERE workspace_id = $1 AND id = $2`, id); err != nil {
			return err
		}
		return tx.do(ctx, `
			UPDATE allot_subscriptions s SET failing_since = NULL, last_error = NULL, last_error_at = NULL, retry_at = NULL, dead_in_a_row = 0, revision = $4
			WHERE workspace_id = $1 AND id = $2 AND failing_since IS NOT NULL AND NOT EXISTS (
				SELECT FROM allot_events e
				WHERE e.workspace_id = $1 AND e.sequence > greatest(s.position, $3) AND (s.types = '{}' OR e.type = ANY (s.types)))`,
			id, sequence, uuid.New())
	})
}
