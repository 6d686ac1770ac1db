package operate

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/google/uuid"

	"allot/internal/desk"
	"allot/internal/store"
)

// DeadLetter is an event that a consumer gave up on.
type DeadLetter struct {
	ID desk.ID `json:"id" example:"1"`
	// "replicator", or a subscription's id.
	Consumer  desk.ID        `json:"consumer"`
	Sequence  int64          `json:"sequence"`
	EventID   uuid.UUID      `json:"event_id" swaggertype:"string" format:"uuid"`
	EventType desk.EventType `json:"event_type" swaggertype:"string"`
	// The id of the event's ticket, or else of its assignee or queue.
	AggregateID desk.ID `json:"aggregate_id" extensions:"x-nullable"`
	// The version or update_id of that entity.
	SourceVersion *int64    `json:"source_version" extensions:"x-nullable"`
	Reason        string    `json:"reason"`
	FirstFailedAt time.Time `json:"first_failed_at" format:"date-time"`
	LastFailedAt  time.Time `json:"last_failed_at" format:"date-time"`
	Attempts      int64     `json:"attempts"`
	// The SHA-256 of the event's JSON, in hex.
	PayloadHash   string            `json:"payload_hash"`
	CorrelationID *string           `json:"correlation_id" extensions:"x-nullable"`
	State         store.LetterState `json:"state" swaggertype:"string" enums:"open,replayed,skipped,mended"`
}

func letterOf(l store.DeadLetter) DeadLetter {
	return DeadLetter{
		ID: desk.ID(strconv.FormatInt(l.ID, 10)), Consumer: cmp.Or(l.SubscriptionID, store.ReplicatorConsumer),
		Sequence: l.Sequence, EventID: l.EventID, EventType: l.EventType, AggregateID: l.AggregateID, SourceVersion: l.SourceVersion,
		Reason: l.Reason, FirstFailedAt: l.FirstFailedAt, LastFailedAt: l.LastFailedAt, Attempts: l.Attempts,
		PayloadHash: l.PayloadHash, CorrelationID: l.CorrelationID, State: l.State,
	}
}

// DeadLetters reads the open letters after one, oldest first.
func (s *Service) DeadLetters(ctx context.Context, after desk.ID, limit int) ([]DeadLetter, error) {
	number, err := strconv.ParseInt(string(cmp.Or(after, "0")), 10, 64)
	if err != nil {
		return nil, desk.ErrCursor
	}
	letters, err := s.db().DeadLetters(ctx, number, limit)
	return show(letters, letterOf), err
}

func (s *Service) openLetter(ctx context.Context, id desk.ID) (store.DeadLetter, error) {
	letter, err := s.db().DeadLetter(ctx, id)
	if err == nil && letter.State != store.LetterOpen {
		err = desk.Refuse(desk.CodeInvalidState, "dead letter %s is already %s", id, letter.State)
	}
	return letter, err
}

// Replay tries a dead letter again now. If it fails again it stays open, with the new reason.
func (s *Service) Replay(ctx context.Context, actor string, id desk.ID) (DeadLetter, error) {
	letter, err := s.openLetter(ctx, id)
	if err != nil {
		return DeadLetter{}, err
	}
	_, records, err := s.db().Log().Records(ctx, letter.Sequence-1, 1)
	if desk.HasCode(err, desk.CodePruned) {
		err = desk.Refuse(desk.CodePruned, "event %d has been pruned; skip the dead letter", letter.Sequence)
	}
	if err != nil {
		return DeadLetter{}, err
	}
	if len(records) == 0 {
		return DeadLetter{}, desk.Refuse(desk.CodeInvalidState, "event %d is not in the log; skip the dead letter", letter.Sequence)
	}
	var rejection error
	if letter.SubscriptionID == "" {
		rejection, err = s.Replicator.Replay(ctx, records[0])
	} else {
		rejection, err = s.Webhooks.Redeliver(ctx, letter.SubscriptionID, records[0])
	}
	switch {
	case err != nil:
	case rejection != nil:
		err = s.db().AddDeadLetter(ctx, store.Failure{
			SubscriptionID: letter.SubscriptionID, Record: records[0], Reason: rejection.Error(), Since: time.Now(), Attempts: 1,
		})
		err = cmp.Or(err, s.db().Record(ctx, store.Entry{Actor: actor, Action: store.ActionLetterReplayed, Target: string(id)}))
	default:
		err = s.db().CloseDeadLetter(ctx, actor, letter.ID, store.LetterReplayed)
	}
	if err != nil {
		return DeadLetter{}, err
	}
	letter, err = s.db().DeadLetter(ctx, id)
	return letterOf(letter), err
}

// Skip gives a dead letter up. The replicator's leaves its hole, honestly
// marked, until the reconciliation that this asks for has closed it.
func (s *Service) Skip(ctx context.Context, actor string, id desk.ID) (DeadLetter, error) {
	letter, err := s.openLetter(ctx, id)
	if err != nil {
		return DeadLetter{}, err
	}
	if err := s.db().CloseDeadLetter(ctx, actor, letter.ID, store.LetterSkipped); err != nil {
		return DeadLetter{}, err
	}
	if letter.State = store.LetterSkipped; letter.SubscriptionID == "" {
		err = s.db().RequestRun(ctx, store.RunReconcile, store.Entry{})
	}
	return letterOf(letter), err
}
