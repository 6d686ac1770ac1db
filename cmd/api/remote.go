package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"allot/internal/app"
	"allot/internal/desk"
	"allot/internal/operate"
	"allot/internal/pace"
	"allot/internal/store"
)

const (
	quickCall    = 30 * time.Second
	longCall     = 24 * time.Hour
	progressPoll = 250 * time.Millisecond
)

// Remote is a running node. Operating goes through its API, so that it needs
// no access to the stores and is checked by role.
type Remote struct {
	URL  string `env:"ALLOT_URL" placeholder:"URL" help:"The node. The default is the one at --addr."`
	JSON bool   `help:"Print the answer as JSON."`

	key string
}

// AfterApply is called by kong.
func (r *Remote) AfterApply(settings *Settings) error {
	host, port, err := net.SplitHostPort(cmp.Or(settings.Addr, app.DefaultAddr))
	if err != nil {
		return fmt.Errorf("ALLOT_ADDR must be HOST:PORT: %w", err)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if r.URL = strings.TrimRight(cmp.Or(r.URL, net.JoinHostPort(host, port)), "/"); !strings.Contains(r.URL, "://") {
		r.URL = "http://" + r.URL
	}
	r.key = strings.TrimSpace(settings.AdminKey)
	return nil
}

func fetch[T any](ctx context.Context, r *Remote, timeout time.Duration, method, path string) (answer T, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, r.URL+path, nil)
	if err != nil {
		return answer, err
	}
	if r.key != "" {
		request.Header.Set("Authorization", "Bearer "+r.key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer, fmt.Errorf("%w; start the node, or name it with --url", err)
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return answer, err
	}
	if response.StatusCode < http.StatusBadRequest {
		return answer, json.Unmarshal(body, &answer)
	}
	var problem desk.Error
	if json.Unmarshal(body, &problem) != nil || problem.Code == "" {
		return answer, fmt.Errorf("%s answered %s; is it Allot?", r.URL, response.Status)
	}
	if problem.Code == desk.CodeUnauthenticated || problem.Code == desk.CodeForbidden {
		problem.Detail += "; give an admin key as ALLOT_ADMIN_KEY"
	}
	return answer, &problem
}

// report prints the answer as JSON if that was asked for, and otherwise for people.
func report[T any](r *Remote, answer T, forPeople func() error) error {
	if !r.JSON {
		return forPeople()
	}
	return json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsontext.WithIndent("  ")), answer)
}

func say(format string, args ...any) func() error {
	return func() error {
		_, err := fmt.Printf(format+"\n", args...)
		return err
	}
}

func (r *Remote) projections(ctx context.Context) (operate.Projections, error) {
	return fetch[operate.Projections](ctx, r, quickCall, http.MethodGet, "/v1/projections")
}

// follow shows a job's progress until ctx is done, or look says to stop.
func (r *Remote) follow(ctx context.Context, name string, look func(operate.Projections) (job store.Job, stop bool)) error {
	// A log file gets a line now and then, where a terminal gets a bar.
	terminal := term.IsTerminal(int(os.Stderr.Fd()))
	bar := progressbar.NewOptions64(1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(name),
		progressbar.OptionSetVisibility(terminal), progressbar.OptionClearOnFinish())
	defer func() { _ = bar.Clear() }()
	for printed := time.Now(); pace.Sleep(ctx, progressPoll); {
		state, err := r.projections(ctx)
		if err != nil {
			return err
		}
		job, stop := look(state)
		if stop {
			return nil
		}
		if job.State != "running" || job.Total == 0 {
			continue
		}
		bar.ChangeMax64(job.Total + 1) // A full bar would take no more updates.
		_ = bar.Set64(job.Done)        // Progress is only for show.
		if !terminal && time.Since(printed) > 2*time.Second {
			printed = time.Now()
			fmt.Fprintf(os.Stderr, "%s: %d%%\n", name, 100*job.Done/job.Total)
		}
	}
	return ctx.Err()
}

// runJob posts to a route that answers when its job is done, and shows progress meanwhile.
func runJob[T any](ctx context.Context, r *Remote, name string, job func(operate.Projections) store.Job) (T, error) {
	following, stop := context.WithCancel(ctx)
	var shown sync.WaitGroup
	shown.Go(func() {
		_ = r.follow(following, name, func(state operate.Projections) (store.Job, bool) { return job(state), false }) // The post reports faults.
	})
	defer shown.Wait()
	defer stop()
	return fetch[T](ctx, r, longCall, http.MethodPost, "/v1/admin/"+name)
}
