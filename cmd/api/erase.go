package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"allot/internal/desk"
	"allot/internal/httpapi"
	"allot/internal/operate"
)

// erasuresAtOnce is how many jobs are started before they are waited for.
const erasuresAtOnce = 100

type eraseCommand struct {
	Kind      desk.Kind `arg:"" enum:"ticket,assignee" help:"ticket (a closed one) or assignee (a removed one)."`
	IDs       []string  `arg:"" optional:"" name:"id" help:"Their ids. Put -- before one that starts with a dash."`
	File      string    `placeholder:"FILE" help:"A file with one id on each line, or - for standard input."`
	DryRun    bool      `help:"Say what would go, and change nothing."`
	MissingOK bool      `name:"missing-ok" help:"Don't fail for an id that doesn't exist, as when applying erasures again after a restore."`
	Remote
}

// erasure is what came of one id.
type erasure struct {
	ID         string         `json:"id"`
	Job        *operate.Job   `json:"job,omitzero"`
	WouldErase *desk.Erasable `json:"would_erase,omitzero"`
	Missing    bool           `json:"missing,omitzero"`
	Error      string         `json:"error,omitzero"`
}

// eraseAnswer has a job, or for a dry run what would go.
type eraseAnswer struct {
	httpapi.JobResponse
	WouldErase *desk.Erasable `json:"would_erase"`
}

// Run goes on past an id that is refused, and stops at a fault that the others would meet too.
func (c *eraseCommand) Run(ctx context.Context) error {
	ids, err := c.ids()
	if err != nil {
		return err
	}
	var all struct {
		Items []erasure `json:"items"`
	}
	for some := range slices.Chunk(ids, erasuresAtOnce) {
		var ended []erasure
		ended, err = c.erase(ctx, some)
		if all.Items = append(all.Items, ended...); err != nil {
			break
		}
	}
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted; the erasures that were started go on")
	}
	if err != nil && len(ids) > 1 {
		err = fmt.Errorf("%w; stopped after %d of %d ids", err, len(all.Items), len(ids))
	}
	if err := errors.Join(err, report(&c.Remote, all, func() error { return nil })); err != nil {
		return err
	}
	if failed := len(slices.DeleteFunc(all.Items, func(e erasure) bool { return e.Error == "" })); failed > 0 {
		return fmt.Errorf("%d of %d could not be erased", failed, len(ids))
	}
	return nil
}

// ids lists each once, since an assignee's is unknown once it is erased.
func (c *eraseCommand) ids() (ids []string, err error) {
	var file []byte
	switch c.File {
	case "":
	case "-":
		file, err = io.ReadAll(os.Stdin)
	default:
		file, err = os.ReadFile(c.File)
	}
	if err != nil {
		return nil, err
	}
	given := c.IDs
	for line := range strings.Lines(strings.TrimPrefix(string(file), "\ufeff")) {
		if line = strings.TrimSpace(line); line != "" {
			given = append(given, line)
		}
	}
	seen := map[string]bool{}
	for _, id := range given {
		if _, err := desk.ParseID(id); err != nil {
			return nil, fmt.Errorf("%q is no id, so nothing was erased: %w", id, err)
		}
		if !seen[id] {
			seen[id], ids = true, append(ids, id)
		}
	}
	if len(ids) == 0 && c.File == "" {
		return nil, fmt.Errorf("name the %ss to erase, as arguments or with --file", c.Kind)
	}
	return ids, nil
}

// erase starts a job for each id, and returns those whose end it saw.
func (c *eraseCommand) erase(ctx context.Context, ids []string) (ended []erasure, stopped error) {
	var started []erasure
	for _, id := range ids {
		var e erasure
		if e, stopped = c.start(ctx, id); stopped != nil {
			break
		}
		started = append(started, e)
	}
	for _, e := range started {
		if e.Job != nil {
			job, err := c.awaitJob(ctx, *e.Job)
			if err != nil && job.State != "failed" {
				return ended, err
			} else if err != nil {
				e.Error = err.Error()
			}
			e.Job = &job
		}
		c.describe(e)
		ended = append(ended, e)
	}
	return ended, stopped
}

func (c *eraseCommand) start(ctx context.Context, id string) (erasure, error) {
	path := "/v1/" + string(c.Kind) + "s/" + url.PathEscape(id) + "/erase"
	if c.DryRun {
		path += "?dry_run=true"
	}
	answer, err := patiently(ctx, func() (eraseAnswer, error) {
		return fetch[eraseAnswer](ctx, &c.Remote, longCall, http.MethodPost, path)
	})
	e := erasure{ID: id, WouldErase: answer.WouldErase}
	refusal, refused := errors.AsType[*desk.Error](err)
	switch e.Missing = refused && refusal.Code == desk.CodeNotFound && refusal.Resource == string(c.Kind); {
	case e.Missing && c.MissingOK:
	case e.Missing, refused && refusal.Code == desk.CodeInvalidState:
		e.Error = refusal.Detail
	case err != nil:
		return e, err
	case !c.DryRun:
		e.Job = &answer.Job
	}
	return e, nil
}

func (c *eraseCommand) describe(e erasure) {
	switch would := e.WouldErase; {
	case e.Error != "":
		fmt.Fprintf(os.Stderr, "Can't erase the %s %q: %s\n", c.Kind, e.ID, e.Error)
	case c.JSON:
	case e.Missing:
		fmt.Printf("There is no %s %q.\n", c.Kind, e.ID)
	case would != nil:
		fmt.Printf("Erasing the %s %q would rewrite tickets: %d, events: %d, stored outcomes: %d, keys: %d.\n",
			c.Kind, e.ID, would.Tickets, would.Events, would.Outcomes, would.Keys)
	case c.Kind == desk.KindAssignee:
		fmt.Printf("Erased the assignee %q, who is now %s.\n", e.ID, e.Job.Target)
	default:
		fmt.Printf("Erased the ticket %q.\n", e.ID)
	}
}
