package main

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"allot/tests/faults/judge"
	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

const (
	// replaysPerCell is how many of a cell's commands are sent again after its erasures.
	replaysPerCell = 8
)

// patiently outwaits a frozen node, so that no request of the harness's own is left to apply later.
var patiently = via(anyNode)

// forgetter is a workspace's erasing and pruning. Both touch only cells that have been judged, while the others go on.
type forgetter struct {
	erased judge.Erased
	// pruneAsked is the highest sequence that pruning was asked for.
	pruneAsked atomic.Int64

	// forgetting is held by the cell whose jobs are running or being judged. It guards the rest.
	forgetting sync.Mutex
	// replays are those of the last such cell.
	replays []replay
	// nextSearch paces the searches of the stores, and searched is the harness's rollbacks at the last that found nothing.
	nextSearch time.Time
	searched   int64
}

// doom is what a cell's erasures are of.
type doom struct {
	ticket, assignee judge.Erasure
	// before and after are a fault's, and run on either side of the jobs.
	before, after func()
}

type replay struct {
	cell    *cell
	command *judge.Command
	answer  judge.Attempt
}

// leaver is the assignee whom the cell would erase.
func (c *cell) leaver() string { return c.id("a", int(c.number%assigneesPerCell)) } //nolint:gosec // It is small.

// signIn gives the leaver an agent key, and has them use it.
func (p player) signIn() {
	var made client.KeyView
	key := client.Key{Name: p.leaver() + judge.KeyMark, Role: "agent", AssigneeID: p.leaver()}
	if _, err := post(p.w, "/v1/admin/keys", key, &made); err != nil {
		p.w.abort(err)
		return
	}
	for _, status := range []model.Status{model.Away, model.Available} {
		command := p.command(model.UpdateAssignee, p.leaver(), model.Body{Status: status})
		command.AgentKey = made.Secret
		p.send(command, anywhere)
	}
}

// annotate puts marks in some commands' reason and on_behalf_of.
func (p player) annotate(command *judge.Command) {
	if strings.HasPrefix(command.Target, p.name+"-t") && p.percent(30) {
		text := command.Target + judge.TextMark
		command.Body.Reason, command.OnBehalfOf = text, oneOf(p.dice, "", text, p.someAssignee())
	} else if p.percent(10) {
		command.OnBehalfOf = p.someAssignee()
	}
}

// condemn chooses what to erase, and gives the ticket a review if it can.
func (p player) condemn() {
	id := p.id("t", p.dice.IntN(2))
	p.doom = &doom{ticket: judge.Erasure{ID: id}, assignee: judge.Erasure{ID: p.leaver(), Assignee: true}}
	p.do(model.CreateTicket, id, model.Body{})
	if p.routed {
		p.do(model.Escalate, id, p.bodyOf(model.Escalate, model.Entity{}))
	}
}

// takeTurn locks forgetting if the cell is to be erased from. Only a fault's cell waits for that.
// Once the clients are leaving, a workspace that has been pruned does no more.
func (c *cell) takeTurn() bool {
	if c.doom != nil && c.doom.before != nil {
		c.w.forgetting.Lock()
		return true
	}
	return c.doom != nil && (c.w.working() || c.w.pruneAsked.Load() == 0) && c.w.forgetting.TryLock()
}

// post sends one of an admin's requests until it is answered with other than 503, which is an error unless it succeeds.
func post[B, T any](w *workspace, path string, body B, answer *T) (raw client.Raw, err error) {
	payload, _ := json.Marshal(body) // Every field encodes.
	err = w.await("an answer to "+path, func() (err error) {
		raw, err = exchange(w, patiently, http.MethodPost, path, payload, answer)
		return cmp.Or(err, unless(raw.HTTPStatus < http.StatusInternalServerError, "it is %s", raw.Body))
	})
	return raw, cmp.Or(err, unless(raw.HTTPStatus < http.StatusMultipleChoices, "POST %s was answered %d %s", path, raw.HTTPStatus, raw.Body))
}

// forget runs both erasures and a pruning at once, and judges what they leave.
func (c *cell) forget() error {
	w, d := c.w, c.doom
	through, err := w.prunable()
	if err != nil {
		return err
	}
	w.follower.consult(func(j *judge.Journal) {
		j.Permit(d.ticket)
		j.Permit(d.assignee)
	})
	if d.before != nil {
		d.before()
	}
	var jobs errgroup.Group
	jobs.Go(func() error { return w.erase(d.assignee, func() {}) })
	// Pruning would drop the ticket, but for the event that its erasure begins with.
	jobs.Go(func() error { return w.erase(d.ticket, func() { jobs.Go(func() error { return w.prune(through) }) }) })
	if err := jobs.Wait(); err != nil {
		return err
	}
	if d.after != nil {
		d.after()
	}
	var checks errgroup.Group
	checks.Go(c.lookForErased)
	checks.Go(func() error { return w.judgePruning(through, d.ticket.ID) })
	if d.after != nil || time.Now().After(w.nextSearch) {
		checks.Go(w.searchStores)
	}
	c.replay()
	return checks.Wait()
}

// erase returns once the job is done. It calls begun once there is one.
func (w *workspace) erase(erasure judge.Erasure, begun func()) error {
	path := client.TicketPath(erasure.ID)
	if erasure.Assignee {
		path = client.AssigneePath(erasure.ID)
	}
	var started client.AdminJobView
	raw, err := post(w, path+"/erase", struct{}{}, &started)
	switch {
	case err == nil:
		begun()
		err = w.awaitJobs(func(job client.AdminJob) bool { return job.ID == started.Job.ID })
	case erasure.Assignee && raw.HTTPStatus == http.StatusNotFound:
		// An earlier request, whose answer was lost, has done it all. If not, the checker finds the id.
		err = w.awaitJobs(anyJob)
	}
	if err == nil {
		w.erased.Add(erasure, time.Now())
		w.tally.erasures.Add(1)
	}
	return err
}

func anyJob(client.AdminJob) bool { return true }

// awaitJobs returns once those of the workspace's latest jobs that match are done.
func (w *workspace) awaitJobs(match func(client.AdminJob) bool) error {
	return w.awaitProgress("a job to be done", func() (done int64, _ error) {
		page, err := fetch[client.Page[client.AdminJob]](w, anywhere, "/v1/admin/jobs")
		for _, job := range page.Items {
			done += job.Done
			err = cmp.Or(err, unless(job.State == string(client.JobDone) || !match(job), "it is %+v", job))
		}
		return done, cmp.Or(err, unless(slices.ContainsFunc(page.Items, match), "it is not listed"))
	})
}

// lookForErased asks for whatever showed the erased before. Every answer is judged as it comes.
func (c *cell) lookForErased() error {
	w, d := c.w, c.doom
	for _, freshness := range []string{"", "consistency=strong"} {
		for _, path := range []string{client.TicketPath(d.ticket.ID) + "?", "/v1/assignees?status=removed&"} {
			if _, err := insist[jsontext.Value](w, path+freshness); err != nil {
				return err
			}
		}
		if raw, err := exchange(w, anywhere, http.MethodGet, client.AssigneePath(d.assignee.ID)+"?"+freshness, nil, new(jsontext.Value)); err == nil {
			w.verdict.Note(model.Forgotten, unless(raw.HTTPStatus != http.StatusOK, "the erased %s is served as %s", d.assignee.ID, raw.Body))
		}
	}
	for _, path := range []string{"/v1/admin/keys", "/v1/admin/audit"} {
		if _, err := insist[jsontext.Value](w, path); err != nil {
			return err
		}
	}
	return nil
}

// replay sends some of the cell's commands again now that their outcomes are rewritten,
// and those of the cell before it once more, as their events may have been pruned since.
func (c *cell) replay() {
	again := func(r replay, sameBody bool) replay {
		a := r.cell.retry(func() (judge.Attempt, bool) {
			a := r.cell.try(r.command, patiently)
			return a, a.Status != 0 && a.Status < http.StatusInternalServerError
		})
		if c.w.ctx.Err() == nil {
			c.w.verdict.Replayed(r.answer, a, sameBody)
		}
		return replay{r.cell, r.command, a}
	}
	for _, r := range c.w.replays {
		again(r, true)
	}
	commands := slices.DeleteFunc(slices.Clone(c.history.Commands), func(command *judge.Command) bool {
		outcome := command.Outcome()
		return outcome == nil || !command.Keyed || command.Batch != "" || command.AgentKey != "" ||
			!strings.Contains(fmt.Sprint(outcome.Ticket, outcome.Assignee), c.doom.assignee.ID) && command.Target != c.doom.ticket.ID && command.Verb != model.Atomic
	})
	c.random(0).Shuffle(len(commands), func(i, j int) { commands[i], commands[j] = commands[j], commands[i] })
	c.w.replays = nil
	for _, command := range commands[:min(len(commands), replaysPerCell)] {
		c.w.replays = append(c.w.replays, again(replay{c, command, *command.Outcome()}, false))
	}
}
