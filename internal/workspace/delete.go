package workspace

import (
	"context"
	"time"

	"allot/internal/auth"
	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/store"
)

// noticeTime outlasts a lease and a node's copy of the keys. After it no node writes
// the workspace's read model, or takes its id for the workspace that had it.
const noticeTime = 5 * time.Second

// Delete closes a workspace at once, and returns the job that removes it from both stores.
func (s *Service) Delete(ctx context.Context, by auth.Caller, id desk.ID) (store.Job, error) {
	if id == store.DefaultSlug {
		return store.Job{}, desk.Refuse(desk.CodeInvalidState, "the workspace %q can't be deleted", id)
	}
	job, err := s.Store.BeginRemoval(ctx, by.Name, string(id))
	if err == nil {
		s.Keys.Sync(ctx)
	}
	return job, err
}

// Remove is the work of that job, which is the default workspace's.
func (s *Service) Remove(ctx context.Context, job store.Job, progress *store.Progress) error {
	removal, err := s.Store.Removal(ctx, job)
	if err != nil {
		return err
	}
	noticed := time.Now().Add(noticeTime - removal.Age)
	if err := removal.DeleteRows(ctx, progress); err != nil {
		return err
	}
	if !cadence.Sleep(ctx, time.Until(noticed)) {
		return ctx.Err()
	}
	if err := s.Redis.Workspace(int32(removal.Workspace)).Erase(ctx); err != nil {
		return err
	}
	return removal.Finish(ctx, progress)
}
