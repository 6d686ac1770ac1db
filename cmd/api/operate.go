package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"allot/internal/audit"
	"allot/internal/httpapi"
	"allot/internal/operate"
	"allot/internal/replicator"
	"allot/internal/store"
)

type healthcheckCommand struct{ Remote }

func (c *healthcheckCommand) Run(ctx context.Context) error {
	ready, err := fetch[httpapi.Ready](ctx, &c.Remote, quickCall, http.MethodGet, "/readyz")
	if err != nil {
		return err
	}
	return report(&c.Remote, ready, say("Ready. Postgres is %s, and Redis is %s.", ready.Postgres, ready.Redis))
}

type projectionsCommand struct{ Remote }

func (c *projectionsCommand) Run(ctx context.Context) error {
	state, err := c.projections(ctx)
	if err != nil {
		return err
	}
	return report(&c.Remote, state, func() error {
		fmt.Printf("The log ends at %d. Paused: %t. Rebuild: %s. Reconcile: %s. Verify: %s.\n\n",
			state.Head, state.Paused, state.Rebuild.State, state.Reconcile.State, state.Verify.State)
		rows := [][]string{{"VIEW", "SOURCE", "SEQUENCE", "LAG", "TARGET", "MAXIMUM", "INCOMPLETE AFTER", "NOT FOR"}}
		for _, view := range state.Items {
			p, hole, maximum := view.Projection, "-", "none"
			if view.Name != store.ReportsConsumer {
				maximum = fmt.Sprintf("%d ms", view.MaxLagMS)
			}
			lag := fmt.Sprintf("%.0f ms", 1000*p.LagSeconds)
			if p.LagSeconds >= 10 {
				lag = roughly(p.LagSeconds)
			}
			if p.IncompleteAfter != nil {
				hole = strconv.FormatInt(*p.IncompleteAfter, 10)
			}
			rows = append(rows, []string{
				view.Name, string(p.Source), strconv.FormatInt(p.Sequence, 10), lag,
				fmt.Sprintf("%d ms", view.LagTargetMS), maximum, hole, view.NotFor,
			})
		}
		return printTable(rows)
	})
}

type (
	pauseCommand  struct{ Remote }
	resumeCommand struct{ Remote }
)

func (c *pauseCommand) Run(ctx context.Context) error {
	return c.switchReplicator(ctx, "pause", "The replicator is paused on all nodes, until: resume")
}

func (c *resumeCommand) Run(ctx context.Context) error {
	return c.switchReplicator(ctx, "resume", "The replicator is running.")
}

func (r *Remote) switchReplicator(ctx context.Context, verb, message string) error {
	state, err := fetch[httpapi.ReplicatorState](ctx, r, quickCall, http.MethodPost, "/v1/admin/replicator/"+verb)
	if err != nil {
		return err
	}
	return report(r, state, say("%s", message))
}

type rebuildCommand struct{ Remote }

func (c *rebuildCommand) Run(ctx context.Context) error {
	if _, err := fetch[httpapi.RebuildResponse](ctx, &c.Remote, quickCall, http.MethodPost, "/v1/admin/rebuild"); err != nil {
		return err
	}
	var last operate.Projections
	if err := c.followRun(ctx, "rebuild", func(state operate.Projections) (operate.Run, bool) {
		last = state
		return state.Rebuild, state.Paused || state.Rebuild.State == "done" || state.Rebuild.State == "failed"
	}); err != nil {
		return err
	}
	switch job := last.Rebuild; {
	case job.State == "done":
		return report(&c.Remote, job, say("Rebuilt the read model from %d entities.", job.Done))
	case last.Paused:
		return errors.New("the rebuild waits, because the replicator is paused; it goes on after: resume")
	case job.Error != nil:
		return fmt.Errorf("the rebuild failed, and the replicator will try again: %s", *job.Error)
	}
	return errors.New("the rebuild's node went quiet; another will take it over")
}

type reconcileCommand struct{ Remote }

func (c *reconcileCommand) Run(ctx context.Context) error {
	result, err := awaitRun[replicator.Report](ctx, &c.Remote, "reconcile", func(s operate.Projections) operate.Run { return s.Reconcile })
	if err != nil {
		return err
	}
	return report(&c.Remote, result, say("Checked %d, diverged %d, repaired %d.", result.Checked, result.Diverged, result.Repaired))
}

type verifyCommand struct{ Remote }

func (c *verifyCommand) Run(ctx context.Context) error {
	result, err := awaitRun[audit.Report](ctx, &c.Remote, "verify", func(s operate.Projections) operate.Run { return s.Verify })
	if err != nil {
		return err
	}
	err = report(&c.Remote, result, func() error {
		for _, violation := range result.Violations {
			fmt.Printf("event %d: %s\n", violation.Sequence, violation.Detail)
		}
		return say("Folded %d events: %d violations.", result.Events, len(result.Violations))()
	})
	if err == nil && len(result.Violations) > 0 {
		return errors.New("a guarantee is broken; see docs/runbook.md")
	}
	return err
}

type deadLettersCommand struct {
	List   listLetters  `cmd:"" default:"withargs" help:"List the open ones."`
	Replay replayLetter `cmd:"" help:"Try one again now."`
	Skip   skipLetter   `cmd:"" help:"Give one up."`
}

type listLetters struct{ Remote }

func (c *listLetters) Run(ctx context.Context) error {
	all, err := fetchAll[operate.DeadLetter](ctx, &c.Remote, "/v1/admin/dead-letters")
	if err != nil {
		return err
	}
	return report(&c.Remote, all, func() error {
		rows := [][]string{{"ID", "CONSUMER", "SEQUENCE", "TYPE", "AGGREGATE", "ATTEMPTS", "REASON"}}
		for _, l := range all.Items {
			rows = append(rows, []string{
				string(l.ID), string(l.Consumer), strconv.FormatInt(l.Sequence, 10), string(l.EventType), string(l.AggregateID),
				strconv.FormatInt(l.Attempts, 10), strconv.Quote(l.Reason),
			})
		}
		return printTable(rows)
	})
}

// OnLetter names a dead letter.
type OnLetter struct {
	Remote
	ID string `arg:"" help:"Its id."`
}

type (
	replayLetter struct{ OnLetter }
	skipLetter   struct{ OnLetter }
)

func (c *replayLetter) Run(ctx context.Context) error { return c.settle(ctx, "replay") }
func (c *skipLetter) Run(ctx context.Context) error   { return c.settle(ctx, "skip") }

func (c *OnLetter) settle(ctx context.Context, verb string) error {
	answer, err := fetch[httpapi.DeadLetterResponse](ctx, &c.Remote, quickCall, http.MethodPost, "/v1/admin/dead-letters/"+url.PathEscape(c.ID)+"/"+verb)
	if err != nil {
		return err
	}
	if letter := answer.DeadLetter; letter.State == store.LetterOpen {
		return fmt.Errorf("it failed again: %q", letter.Reason)
	}
	return report(&c.Remote, answer, say("Dead letter %s is %s.", c.ID, answer.DeadLetter.State))
}
