package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"allot/internal/desk"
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
	ID string `json:"id" example:"1"`
	// "replicator", or a subscription's id.
	Consumer       string         `json:"consumer"`
	SubscriptionID desk.ID        `json:"-" swaggerignore:"true"`
	Sequence       int64          `json:"sequence"`
	EventID        uuid.UUID      `json:"event_id" swaggertype:"string" format:"uuid"`
	EventType      desk.EventType `json:"event_type" swaggertype:"string"`
	// The id of the event's ticket, or else of its assignee or queue.
	AggregateID desk.ID `json:"aggregate_id" extensions:"x-nullable"`
	// The version or update_id of that entity.
	SourceVersion *int64    `json:"source_version" extensions:"x-nullable"`
	Reason        string    `json:"reason"`
	FirstFailedAt time.Time `json:"first_failed_at" format:"date-time"`
	LastFailedAt  time.Time `json:"last_failed_at" format:"date-time"`
	Attempts      int64     `json:"attempts"`
	// The SHA-256 of the event's JSON, in hex.
	PayloadHash   string      `json:"payload_hash"`
	CorrelationID *string     `json:"correlation_id" extensions:"x-nullable"`
	State         LetterState `json:"state"`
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
func (s *Store) AddDeadLetter(ctx context.Context, f Failure) error {
	// The event may be unreadable, so take what can be had.
	var salvaged struct {
		CorrelationID *string `json:"correlation_id"`
		Ticket        salvage `json:"ticket"`
		Assignee      salvage `json:"assignee"`
		Queue         salvage `json:"queue"`
	}
	_ = json.Unmarshal(f.Record.Body, &salvaged)
	id, version := salvaged.Queue.ID, salvaged.Queue.Version
	if f.Record.TicketID != "" {
		id, version = f.Record.TicketID, salvaged.Ticket.Version
	} else if f.Record.AssigneeID != "" {
		id, version = f.Record.AssigneeID, salvaged.Assignee.UpdateID
	}
	_, err := s.exec(ctx, `
		INSERT INTO dead_letters AS d (subscription_id, sequence, event_id, event_type, aggregate_id, source_version,
			reason, first_failed_at, last_failed_at, attempts, payload_hash, correlation_id, state)
		SELECT ?0, ?1, ?2, ?3, ?4, ?5, ?6, now() - ?7 * interval '1 second', now(), ?8, ?9, ?10, 'open'
		WHERE ?0 = '' OR EXISTS (SELECT FROM subscriptions WHERE id = ?0 FOR KEY SHARE)
		ON CONFLICT (subscription_id, sequence) DO UPDATE
		SET reason = excluded.reason, last_failed_at = now(), attempts = d.attempts + excluded.attempts, state = 'open'`,
		f.SubscriptionID, f.Record.Sequence, f.Record.EventID, f.Record.Type, id, version, storable(f.Reason),
		time.Since(f.Since).Seconds(), f.Attempts, fmt.Sprintf("%x", sha256.Sum256(f.Record.Body)), salvaged.CorrelationID)
	return err
}

type salvage struct {
	ID       desk.ID `json:"id"`
	Version  *int64  `json:"version"`
	UpdateID *int64  `json:"update_id"`
}

// storable makes text from outside fit a text column.
func storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

func (s *Store) deadLetters(ctx context.Context, where string, args ...any) (letters []DeadLetter, err error) {
	err = scan(ctx, s.db.NewRaw(`
		SELECT d.id::text, coalesce(nullif(subscription_id, ''), '`+ReplicatorConsumer+`') AS consumer, subscription_id, sequence,
			event_id, event_type, aggregate_id, source_version, reason, attempts, payload_hash, correlation_id, state,
			first_failed_at AT TIME ZONE 'UTC' AS first_failed_at, last_failed_at AT TIME ZONE 'UTC' AS last_failed_at
		FROM dead_letters d WHERE `+where, args...), &letters)
	return letters, err
}

// DeadLetters returns open letters, oldest first.
func (s *Store) DeadLetters(ctx context.Context, after int64, limit int) ([]DeadLetter, error) {
	return s.deadLetters(ctx, `state = 'open' AND d.id > ? ORDER BY d.id LIMIT ?`, after, limit)
}

// DeadLetter returns one letter, open or not.
func (s *Store) DeadLetter(ctx context.Context, id desk.ID) (DeadLetter, error) {
	number, _ := strconv.ParseInt(string(id), 10, 64) // No letter is number 0.
	letters, err := s.deadLetters(ctx, `d.id = ?`, number)
	if err != nil {
		return DeadLetter{}, err
	}
	if len(letters) == 0 {
		return DeadLetter{}, desk.NotFound("dead_letter", id)
	}
	return letters[0], nil
}

// CloseDeadLetter ends a letter.
func (s *Store) CloseDeadLetter(ctx context.Context, id string, state LetterState) error {
	_, err := s.exec(ctx, `UPDATE dead_letters SET state = ? WHERE id = ?`, state, id)
	return err
}

// MendDeadLetters ends the replicator's letters up to a sequence.
func (s *Store) MendDeadLetters(ctx context.Context, until int64) error {
	_, err := s.exec(ctx, `UPDATE dead_letters SET state = 'mended' WHERE state = 'open' AND subscription_id = '' AND sequence <= ?`, until)
	return err
}

// Backlog counts what waits for an operator.
type Backlog struct{ ReplicatorLetters, WebhookLetters, OverdueEscalations int64 }

// Backlog reads those counts.
func (s *Store) Backlog(ctx context.Context) (backlog Backlog, err error) {
	err = scan(ctx, s.db.NewRaw(`
		SELECT count(*) FILTER (WHERE subscription_id = '') AS replicator_letters,
			count(*) FILTER (WHERE subscription_id <> '') AS webhook_letters,
			(SELECT count(*) FROM tickets WHERE escalation = 'overdue') AS overdue_escalations
		FROM dead_letters WHERE state = 'open'`), &backlog)
	return backlog, err
}
