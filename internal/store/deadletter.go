package store

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"allot/internal/desk"
	"allot/internal/fields"
)

// ReplicatorConsumer is the consumer of the replicator's dead letters.
const ReplicatorConsumer = "replicator"

// LetterState is what became of a dead letter.
type LetterState string

const (
	LetterOpen     LetterState = "open"
	LetterReplayed LetterState = "replayed"
	LetterSkipped  LetterState = "skipped"
	// LetterMended means that a reconciliation or rebuild made the event needless.
	LetterMended LetterState = "mended"
)

// DeadLetter is an event that a consumer gave up on.
type DeadLetter struct {
	ID int64
	// SubscriptionID is empty for the replicator.
	SubscriptionID              desk.ID
	Sequence                    int64
	EventID                     uuid.UUID
	EventType                   desk.EventType
	AggregateID                 desk.ID
	SourceVersion               *int64
	Reason                      string
	FirstFailedAt, LastFailedAt time.Time
	Attempts                    int64
	PayloadHash                 string
	CorrelationID               *string
	State                       LetterState
}

// Failure describes a consumer's tries at one record.
type Failure struct {
	// SubscriptionID is empty for the replicator.
	SubscriptionID desk.ID
	Record         *desk.Record
	Reason         string
	Since          time.Time
	Attempts       int64
}

// AddDeadLetter records a failure, or adds it to the letter that the record already has.
func (w Workspace) AddDeadLetter(ctx context.Context, f Failure) error {
	// The event may be unreadable, so take what can be had.
	var salvaged struct {
		CorrelationID *string `json:"correlation_id" packed:"r"`
		Ticket        salvage `json:"ticket" packed:"t"`
		Assignee      salvage `json:"assignee" packed:"a"`
		Queue         salvage `json:"queue"`
		Schedule      salvage `json:"schedule"`
		Settings      salvage `json:"settings"`
	}
	_ = fields.Read(f.Record.Payload(), &salvaged)
	other := cmp.Or(salvaged.Queue, salvaged.Schedule, salvaged.Settings)
	id, version := other.ID, other.Version
	if f.Record.TicketID != "" {
		id, version = f.Record.TicketID, salvaged.Ticket.Version
	} else if f.Record.AssigneeID != "" {
		id, version = f.Record.AssigneeID, salvaged.Assignee.UpdateID
	}
	// Taking the id locks the log, so a subscription can't be deleted between the check and the insert.
	return w.db.transact(ctx, func(tx session) error {
		letter, err := one[int64](ctx, tx, `UPDATE allot_logs SET last_letter = last_letter + 1 WHERE workspace_id = $1 RETURNING last_letter`)
		if err != nil {
			return orElse(err, ErrGone)
		}
		if f.SubscriptionID != "" {
			if n, err := tx.exec(ctx, `SELECT FROM allot_subscriptions WHERE workspace_id = $1 AND id = $2`, f.SubscriptionID); err != nil || n == 0 {
				return err
			}
		}
		// The log names the aggregate, as the record may be from before an erasure.
		aggregate, err := one[string](ctx, tx, `
			SELECT coalesce((SELECT coalesce(ticket_id, assignee_id) FROM allot_events WHERE workspace_id = $1 AND sequence = $2), $3)`, f.Record.Sequence, id)
		if err != nil {
			return err
		}
		return tx.do(ctx, `
			INSERT INTO allot_dead_letters AS d (workspace_id, id, subscription_id, sequence, event_id, event_type, aggregate_id, source_version,
				reason, first_failed_at, last_failed_at, attempts, payload_hash, correlation_id, state)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, now() - $10 * interval '1 second', now(), $11, $12, $13, 'open')
			ON CONFLICT (workspace_id, subscription_id, sequence) DO UPDATE
			SET reason = excluded.reason, last_failed_at = excluded.last_failed_at, attempts = d.attempts + excluded.attempts, state = 'open'`,
			letter, f.SubscriptionID, f.Record.Sequence, f.Record.EventID, f.Record.Type, aggregate, version, storable(f.Reason),
			time.Since(f.Since).Seconds(), f.Attempts, checksum(f.Record.Payload()), salvaged.CorrelationID)
	})
}

type salvage struct {
	ID       desk.ID `json:"id"`
	Version  *int64  `json:"version" packed:"v"`
	UpdateID *int64  `json:"update_id" packed:"u"`
}

// storable makes text from outside fit a text column.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

const selectLetters = `
	SELECT id, subscription_id, sequence, event_id, event_type, aggregate_id, source_version, reason, attempts, payload_hash, correlation_id, state,
		first_failed_at AT TIME ZONE 'UTC' AS first_failed_at, last_failed_at AT TIME ZONE 'UTC' AS last_failed_at
	FROM allot_dead_letters WHERE workspace_id = $1`

// DeadLetters returns open letters, oldest first.
func (w Workspace) DeadLetters(ctx context.Context, after int64, limit int) ([]DeadLetter, error) {
	return all[DeadLetter](ctx, w.db, selectLetters+` AND state = 'open' AND id > $2 ORDER BY id LIMIT $3`, after, limit)
}

// DeadLetter returns one letter, open or not.
func (w Workspace) DeadLetter(ctx context.Context, id desk.ID) (DeadLetter, error) {
	number, _ := strconv.ParseInt(string(id), 10, 64) // No letter is number 0.
	letter, err := one[DeadLetter](ctx, w.db, selectLetters+` AND id = $2`, number)
	return letter, orElse(err, desk.NotFound("dead_letter", id))
}

// CloseDeadLetter ends a letter as replayed or skipped.
func (w Workspace) CloseDeadLetter(ctx context.Context, actor string, id int64, state LetterState) error {
	entry := Entry{Actor: actor, Action: ActionLetterReplayed, Target: strconv.FormatInt(id, 10)}
	if state == LetterSkipped {
		entry.Action = ActionLetterSkipped
	}
	return w.change(ctx, entry, func(tx session) error {
		return tx.do(ctx, `UPDATE allot_dead_letters SET state = $3 WHERE workspace_id = $1 AND id = $2`, id, state)
	})
}

// MendDeadLetters ends the replicator's letters up to a sequence.
func (w Workspace) MendDeadLetters(ctx context.Context, until int64) error {
	return w.db.do(ctx, `
		UPDATE allot_dead_letters SET state = 'mended' WHERE workspace_id = $1 AND state = 'open' AND subscription_id = '' AND sequence <= $2`, until)
}

// Backlog counts what waits for an operator.
type Backlog struct{ ReplicatorLetters, WebhookLetters, OverdueEscalations int64 }

// Backlog reads those counts.
func (w Workspace) Backlog(ctx context.Context) (Backlog, error) {
	return one[Backlog](ctx, w.db, `
		SELECT count(*) FILTER (WHERE subscription_id = '') AS replicator_letters,
			count(*) FILTER (WHERE subscription_id <> '') AS webhook_letters,
			(SELECT count(*) FROM allot_tickets WHERE workspace_id = $1 AND escalation = 'overdue') AS overdue_escalations
		FROM allot_dead_letters WHERE workspace_id = $1 AND state = 'open'`)
}

// Trouble counts a workspace's open dead letters, and its subscriptions that are failing, gone or holding pruning back.
type Trouble struct {
	Slug     string
	Troubles int64
}

// Troubled returns the workspaces with the most, apart from the default one.
func (s *Store) Troubled(ctx context.Context, limit int) ([]Trouble, error) {
	return all[Trouble](ctx, s.requests, `
		WITH worst AS MATERIALIZED (
			SELECT workspace_id, count(*) AS troubles FROM (
				SELECT workspace_id FROM allot_dead_letters WHERE state = 'open'
				UNION ALL SELECT workspace_id FROM allot_subscriptions JOIN (SELECT workspace_id, floor_wanted FROM allot_logs) l USING (workspace_id)
				WHERE failing_since IS NOT NULL AND NOT paused OR paused AND position < floor_wanted OR `+goneSQL+`) t
			WHERE workspace_id <> 0 GROUP BY workspace_id ORDER BY troubles DESC, workspace_id LIMIT $1)
		SELECT slug, troubles FROM worst JOIN allot_workspaces ON id = workspace_id`, limit)
}
