package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"allot/internal/app"
	"allot/internal/desk"
	"allot/internal/httpapi"
	"allot/internal/operate"
)

const (
	quickCall = 30 * time.Second
	longCall  = 24 * time.Hour
	patience  = 5 * time.Minute
)

// Remote is a running node. Operating goes through its API, so that it needs
// no access to the stores and is checked by role.
type Remote struct {
	URL  string `env:"ALLOT_URL" placeholder:"URL" help:"The node. The default is the one at --addr."`
	JSON bool   `help:"Print the answer as JSON."`

	key, workspace string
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
	r.key, r.workspace = strings.TrimSpace(settings.AdminKey), settings.Workspace
	return nil
}

func fetch[T any](ctx context.Context, r *Remote, timeout time.Duration, method, path string) (T, error) {
	return submit[T](ctx, r, timeout, method, path, nil)
}

// patiently tries again while the node refuses for a reason that will pass.
func patiently[T any](ctx context.Context, try func() (T, error)) (T, error) {
	return backoff.Retry(ctx, func() (T, error) {
		answer, err := try()
		if refusal, ok := errors.AsType[*desk.Error](err); err != nil && (!ok || !refusal.Passes()) {
			err = backoff.Permanent(err)
		}
		return answer, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(time.Second)), backoff.WithMaxElapsedTime(patience))
}

// fetchAll reads every page of a list.
func fetchAll[T any](ctx context.Context, r *Remote, path string) (all httpapi.List[T], err error) {
	for all.NextCursor = new(""); err == nil && all.NextCursor != nil; {
		var page httpapi.List[T]
		page, err = fetch[httpapi.List[T]](ctx, r, quickCall, http.MethodGet, path+"?limit=1000&cursor="+*all.NextCursor)
		all = httpapi.List[T]{Items: append(all.Items, page.Items...), NextCursor: page.NextCursor}
	}
	return all, err
}

func submit[T any](ctx context.Context, r *Remote, timeout time.Duration, method, path string, content io.Reader) (answer T, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err = r.call(ctx, method, path, "", content, func(body io.Reader) error { return json.UnmarshalRead(body, &answer) })
	return answer, err
}

// call gives read the body of a success, and returns a refusal as a *desk.Error.
func (r *Remote) call(ctx context.Context, method, path, idempotencyKey string, content io.Reader, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, method, r.URL+path, content)
	if err != nil {
		return err
	}
	if r.key != "" {
		request.Header.Set("Authorization", "Bearer "+r.key)
	}
	if r.workspace != "" {
		request.Header.Set("Allot-Workspace", r.workspace)
	}
	if idempotencyKey != "" {
		request.Header.Set("Idempotency-Key", idempotencyKey)
	}
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		failure.URL, _, _ = strings.Cut(failure.URL, "?") // A query may list hundreds of ids.
	}
	if err != nil {
		return fmt.Errorf("%w; start the node, or name it with --url", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode < http.StatusBadRequest {
		return read(response.Body)
	}
	var problem desk.Error
	if json.UnmarshalRead(response.Body, &problem) != nil || problem.Code == "" {
		// A proxy's own 429 or 503 passes as a node's does.
		code := map[int]desk.Code{http.StatusTooManyRequests: desk.CodeRateLimited, http.StatusServiceUnavailable: desk.CodeOutcomeUnknown}[response.StatusCode]
		return desk.Refuse(code, "%s answered %s; is it Allot?", r.URL, response.Status)
	}
	if problem.Code == desk.CodeUnauthenticated || problem.Code == desk.CodeForbidden {
		problem.Detail += "; give an admin key as ALLOT_ADMIN_KEY"
	}
	return &problem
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
