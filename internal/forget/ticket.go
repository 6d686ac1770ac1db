package forget

import (
	"context"

	"allot/internal/desk"
	"allot/internal/store"
)

// CountTicket says what Ticket would rewrite.
func (s *Service) CountTicket(ctx context.Context, id desk.ID) (desk.Erasable, error) {
	db := s.Store.ForRequests()
	if err := db.CheckErasable(ctx, id); err != nil {
		return desk.Erasable{}, err
	}
	ids, err := db.WithReviews(ctx, id)
	if err != nil {
		return desk.Erasable{}, err
	}
	eraser := db.Eraser()
	err = eraser.EraseTickets(ctx, ids)
	return eraser.Erasable, err
}

// Ticket starts the job that erases a closed ticket's text.
func (s *Service) Ticket(ctx context.Context, actor string, id desk.ID) (store.Job, error) {
	db, job := s.Store.ForRequests(), store.NewJob(store.JobEraseTicket, string(id))
	if err := db.CheckErasable(ctx, id); err != nil {
		return job, err
	}
	job.Actor = actor
	job, err := db.AddJob(ctx, job, store.Entry{Actor: actor, Action: store.ActionTicketErased, Target: job.Target})
	if err != nil {
		return job, err
	}
	// The job would do this by itself. Doing it now tells the caller of a reopen that got in first.
	if _, refusal, _ := s.blank(ctx, db, job); refusal != nil {
		return job, refusal
	}
	return job, nil
}

// blank takes the text from the rows of a job's ticket and its reviews, and returns the last event of that. A refusal is for good.
func (s *Service) blank(ctx context.Context, db store.Workspace, job store.Job) (through int64, refusal *desk.Error, err error) {
	ids, err := db.WithReviews(ctx, desk.ID(job.Target))
	if err != nil {
		return 0, nil, err
	}
	outcome := s.commit(job, &desk.EraseTicket{TicketID: ids[0], Reviews: ids[1:]})
	if outcome.Undecided() {
		return 0, nil, outcome.Refusal
	}
	return outcome.Sequence, outcome.Refusal, nil
}

// WorkOnTicket is that job's work.
func (s *Service) WorkOnTicket(ctx context.Context, job store.Job, progress *store.Progress) error {
	if job.Through == 0 {
		through, refusal, err := s.blank(ctx, s.Store, job)
		switch {
		case err != nil:
			return err
		case refusal != nil:
			return s.Store.FailJob(ctx, job, refusal)
		}
		if err := s.Store.SetThrough(ctx, &job, through); err != nil {
			return err
		}
	}
	ids, err := s.Store.WithReviews(ctx, desk.ID(job.Target))
	if err != nil {
		return err
	}
	if err := s.inPostgres(ctx, &job, progress, func(e *store.Eraser) error { return e.EraseTickets(ctx, ids) }); err != nil {
		return err
	}
	if err := s.inRedis(ctx, job, desk.Redaction{Tickets: ids}); err != nil {
		return err
	}
	return s.Store.FinishJob(ctx, job, progress)
}
