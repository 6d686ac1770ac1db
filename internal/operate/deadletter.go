package operate

import (
	"context"
	"time"

	"allot/internal/desk"
	"allot/internal/store"
)

func (s *Service) openLetter(ctx context.Context, id desk.ID) (store.DeadLetter, error) {
	letter, err := s.Store.DeadLetter(ctx, id)
	if err == nil && letter.State != store.LetterOpen {
		err = desk.Refuse(desk.CodeInvalidState, "dead letter %s is already %s", id, letter.State)
	}
	return letter, err
}

// Replay tries a dead letter again now. If it fails again it stays open, with the new reason.
func (s *Service) Replay(ctx context.Context, id desk.ID) (store.DeadLetter, error) {
	letter, err := s.openLetter(ctx, id)
	if err != nil {
		return letter, err
	}
	_, records, err := s.Store.Log().Records(ctx, letter.Sequence-1, 1)
	if err != nil {
		return letter, err
	}
	if len(records) == 0 {
		return letter, desk.Refuse(desk.CodeInvalidState, "event %d is not in the log; skip the dead letter", letter.Sequence)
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
		err = s.Store.AddDeadLetter(ctx, store.Failure{
			SubscriptionID: letter.SubscriptionID, Record: records[0], Reason: rejection.Error(), Since: time.Now(), Attempts: 1,
		})
	default:
		err = s.Store.CloseDeadLetter(ctx, letter.ID, store.LetterReplayed)
	}
	if err != nil {
		return letter, err
	}
	return s.Store.DeadLetter(ctx, id)
}

// Skip gives a dead letter up. The replicator's leaves its hole, honestly
// marked, until the reconciliation that this asks for has closed it.
func (s *Service) Skip(ctx context.Context, id desk.ID) (store.DeadLetter, error) {
	letter, err := s.openLetter(ctx, id)
	if err != nil {
		return letter, err
	}
	if err := s.Store.CloseDeadLetter(ctx, letter.ID, store.LetterSkipped); err != nil {
		return letter, err
	}
	if letter.State = store.LetterSkipped; letter.SubscriptionID == "" {
		err = s.Store.RequestJob(ctx, store.JobReconcile)
	}
	return letter, err
}
