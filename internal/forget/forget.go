// Package forget erases a ticket's text, or an assignee, from both stores. Each erasure is a job that
// clears Postgres and then Redis. Every part of it can be done again, so any node can go on with it.
package forget

import (
	"context"
	"errors"

	"allot/internal/command"
	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/jobs"
	"allot/internal/replicator"
	"allot/internal/store"
)

const (
	aliasPrefix = "erased-"
	// restTimes is high because a search keeps Postgres busy for the whole of a step.
	restTimes = 3
	// jobScope is that of the jobs' idempotency keys. No actor's name has a control character.
	jobScope = "\x02"
)

// Service is one workspace's.
type Service struct {
	Store      store.Workspace
	Commands   *command.Batcher
	Tail       *eventlog.Tail
	Replicator *replicator.Replicator
}

// commit sends a job's one command. Its key makes every try after the first a replay.
func (s *Service) commit(job store.Job, c desk.Command) command.Outcome {
	id := job.ID.String()
	return s.Commands.DoInTurn(command.Request{
		Command: c, Actor: job.Actor, CorrelationID: id, Idempotency: command.NewIdempotency(jobScope, id, "", "", "", nil),
	})
}

// inPostgres does a job's part there, unless that is over. It leaves the job with its erasure's number.
func (s *Service) inPostgres(ctx context.Context, job *store.Job, progress *store.Progress, erase func(*store.Eraser) error) error {
	if job.Erasure > 0 {
		return nil
	}
	if err := progress.Reach(ctx, 0); err != nil {
		return err
	}
	eraser, rest := s.Store.Eraser(), jobs.Pace(s.Tail, restTimes)
	eraser.Job, eraser.Step = job, func(ctx context.Context, events int) error {
		return errors.Join(progress.Add(ctx, events), rest(ctx))
	}
	err := erase(eraser)
	if errors.Is(err, store.ErrErased) {
		return jobs.ErrMore
	}
	return err
}

func (s *Service) inRedis(ctx context.Context, job store.Job, redaction desk.Redaction) error {
	if err := s.Replicator.Forget(ctx, job.Erasure, redaction); err != nil {
		return err
	}
	if err := s.Store.Forgotten(ctx, job.Erasure); err != nil {
		return err
	}
	// This node delivers the webhooks, so it must hear the signal before the job is done.
	_, err := s.Tail.Refresh(ctx)
	return err
}
