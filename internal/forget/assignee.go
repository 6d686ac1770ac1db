package forget

import (
	"context"

	"allot/internal/desk"
	"allot/internal/store"
)

// CountAssignee says what Assignee would rewrite. It reads the whole log.
func (s *Service) CountAssignee(ctx context.Context, id desk.ID) (desk.Erasable, error) {
	eraser := s.Store.Eraser()
	err := eraser.EraseAssignee(ctx, id, aliasPrefix)
	return eraser.Erasable, err
}

// Assignee starts the job that replaces a removed assignee's id, or returns the one that is under way.
func (s *Service) Assignee(ctx context.Context, actor string, id desk.ID) (store.Job, error) {
	job := store.NewJob(store.JobEraseAssignee, aliasPrefix+string(desk.NewID()))
	job.Actor, job.FormerID = actor, id
	return s.Store.ForRequests().BeginErasure(ctx, job)
}

// WorkOnAssignee is that job's work.
func (s *Service) WorkOnAssignee(ctx context.Context, job store.Job, progress *store.Progress) error {
	alias := desk.ID(job.Target)
	if head, _ := s.Tail.Head(); job.Erasure == 0 {
		progress.Total = head.Sequence
	}
	if err := s.inPostgres(ctx, &job, progress, func(e *store.Eraser) error { return e.EraseAssignee(ctx, job.FormerID, alias) }); err != nil {
		return err
	}
	if err := s.inRedis(ctx, job, desk.Redaction{Former: job.FormerID, Alias: alias}); err != nil {
		return err
	}
	// The event comes last, so that whoever hears it finds the new id in every answer.
	if refusal := s.commit(job, &desk.NoteErased{OnAssignee: desk.OnAssignee{AssigneeID: alias}}).Refusal; refusal != nil {
		return refusal
	}
	return s.Store.FinishJob(ctx, job, progress)
}
