package workspace

import (
	"context"
	"errors"
	"time"

	"allot/internal/auth"
	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/store"
)

const (
	// noticeTime outlasts a lease and a node's copy of the keys. After it no node writes
	// the workspace's read model, or takes its id for the workspace that had it.
	noticeTime = 5 * time.Second
	jobPage    = 100
	retryPause = time.Second
	// jobPoll is how soon a job that came with no signal is picked up, as after a restore.
	jobPoll = 30 * time.Second
)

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

// RunDeletions works on those jobs until ctx is done. It is for the node that attends the default workspace, whose tail it takes.
func (s *Service) RunDeletions(ctx context.Context, tail *eventlog.Tail) {
	deployment, outage := s.Store.Workspace(store.Default), cadence.Outage{Log: s.Log, Of: "jobs"}
	for ctx.Err() == nil {
		_, signalled := tail.Signal()
		jobs, err := deployment.RunningJobs(ctx, jobPage)
		for _, job := range jobs {
			err = errors.Join(err, deployment.WorkOn(ctx, job, func(progress *store.Progress) error { return s.remove(ctx, job, progress) }))
		}
		if outage.Note(ctx, err) {
			cadence.Sleep(ctx, retryPause)
		} else if len(jobs) == 0 {
			cadence.Wait(ctx, jobPoll, signalled)
		}
	}
}

func (s *Service) remove(ctx context.Context, job store.Job, progress *store.Progress) error {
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
