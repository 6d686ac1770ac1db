package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"allot/internal/desk"
	"allot/internal/httpapi"
	"allot/internal/retention"
)

type pruneCommand struct {
	Remote
	Through int64 `arg:"" help:"The sequence of the last event to drop."`
	DryRun  bool  `help:"Say what would go, and change nothing."`
}

func (c *pruneCommand) Run(ctx context.Context) error {
	const path = "/v1/admin/prune"
	body := bytes.NewReader(desk.MustMarshal(retention.Request{Through: new(desk.Int(c.Through))}))
	if c.DryRun {
		answer, err := submit[httpapi.PrunePreview](ctx, &c.Remote, longCall, http.MethodPost, path+"?dry_run=true", body)
		if err != nil {
			return err
		}
		would, but := answer.WouldPrune, ""
		if len(would.HeldBackBy) > 0 {
			but = fmt.Sprintf(" It would be held back by %q.", would.HeldBackBy)
		}
		return report(&c.Remote, answer, say("Would drop %d events, through %d, and %d tickets.%s", would.Events, would.Through, would.Tickets, but))
	}
	answer, err := submit[httpapi.JobResponse](ctx, &c.Remote, quickCall, http.MethodPost, path, body)
	if err != nil {
		return err
	}
	job, err := c.awaitJob(ctx, answer.Job)
	if err != nil {
		return err
	}
	err = report(&c.Remote, httpapi.JobResponse{Job: job}, say("Dropped %d of %d events.", job.Done, job.Total))
	if err == nil && len(job.HeldBackBy) > 0 {
		return fmt.Errorf("pruning stopped short of what %q have yet to take; see docs/retention.md", job.HeldBackBy)
	}
	return err
}
