// Package client is a typed client of Allot's HTTP API. It shares no code with
// the service, so tests that use it check the contract and not the code against
// itself.
//
// It sends each request once. An error that is not a *Problem leaves a
// command's outcome unknown.
package client

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	// defaultTimeout outlasts the longest wait_ms.
	defaultTimeout = 40 * time.Second
	maxConnections = 4096
	// idleLifetime is shorter than a server's, because nothing retries a request
	// that was written to a connection the server had closed.
	idleLifetime = 2 * time.Second
)

// Client talks to one node. It is safe for concurrent use.
type Client struct {
	base      string
	key       string
	workspace string
	timeout   time.Duration
	pool      *fasthttp.HostClient
}

// New makes a client of the node at baseURL. An empty key sends no Authorization.
func New(baseURL, key string) (*Client, error) {
	parsed, err := url.Parse(baseURL)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, fmt.Errorf("%q is not a URL like http://127.0.0.1:8080", baseURL)
	}
	secure := parsed.Scheme == "https"
	return &Client{
		base:    parsed.Scheme + "://" + parsed.Host + strings.TrimRight(parsed.EscapedPath(), "/"),
		key:     key,
		timeout: defaultTimeout,
		pool: &fasthttp.HostClient{
			Addr:                      fasthttp.AddMissingPort(parsed.Host, secure),
			IsTLS:                     secure,
			DialDualStack:             true,
			MaxConns:                  maxConnections,
			MaxIdleConnDuration:       idleLifetime,
			MaxIdemponentCallAttempts: 1,
			// Normalising would turn the %2F of an id into a path separator.
			DisablePathNormalizing: true,
		},
	}, nil
}

// URL is the node's base URL.
func (c *Client) URL() string { return c.base }

// WithKey is a client on the same connections with another API key.
func (c *Client) WithKey(key string) *Client {
	other := *c
	other.key = key
	return &other
}

// In is a client on the same connections that names a workspace in every request.
func (c *Client) In(workspace string) *Client {
	other := *c
	other.workspace = workspace
	return &other
}

// WithTimeout is a client on the same connections with another limit per request.
func (c *Client) WithTimeout(timeout time.Duration) *Client {
	other := *c
	other.timeout = timeout
	return &other
}

// CloseIdle drops the pooled connections, as is needed once a node has restarted.
func (c *Client) CloseIdle() { c.pool.CloseIdleConnections() }

// A Header is sent with one request.
type Header struct{ Name, Value string }

// IdempotencyKey makes a command safe to send again.
func IdempotencyKey(key string) Header { return Header{"Idempotency-Key", key} }

// Actor names the person on whose behalf a command is sent.
func Actor(name string) Header { return Header{"X-Actor", name} }

// RequestID becomes the correlation id of a command's events.
func RequestID(id string) Header { return Header{"X-Request-ID", id} }

// Reply is what an answer says outside its body.
type Reply struct {
	HTTPStatus int    `json:"-"`
	Replayed   bool   `json:"-"`
	RequestID  string `json:"-"`
	RetryAfter string `json:"-"`
}

func (r *Reply) setReply(reply Reply) { *r = reply }

// Raw is an answer as it came.
type Raw struct {
	Reply
	Header http.Header
	Body   []byte
}

// Do sends any bytes to a path that is already escaped. No status is an error.
func (c *Client) Do(ctx context.Context, method, path string, body []byte, headers ...Header) (Raw, error) {
	raw := Raw{Header: http.Header{}}
	err := c.exchange(ctx, method, path, body, headers, func(response *fasthttp.Response) error {
		raw.Reply, raw.Body = replyOf(response), slices.Clone(response.Body())
		response.Header.VisitAll(func(name, value []byte) { raw.Header.Add(string(name), string(value)) })
		return nil
	})
	return raw, err
}

// exchange honours ctx's deadline, but fasthttp cannot abandon a request in
// flight, so cancelling only stops those that haven't been sent.
func (c *Client) exchange(ctx context.Context, method, path string, body []byte, headers []Header, read func(*fasthttp.Response) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	deadline := time.Now().Add(c.timeout)
	if limit, ok := ctx.Deadline(); ok && limit.Before(deadline) {
		deadline = limit
	}

	request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)
	request.Header.SetMethod(method)
	request.SetRequestURI(c.base + path)
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	if c.workspace != "" {
		request.Header.Set("Allot-Workspace", c.workspace)
	}
	if body != nil {
		request.Header.SetContentType("application/json")
		request.SetBodyRaw(body)
	}
	for _, header := range headers {
		request.Header.Set(header.Name, header.Value)
	}
	if err := c.pool.DoDeadline(request, response, deadline); err != nil {
		return fmt.Errorf("%s %s%s: %w", method, c.base, path, err)
	}
	return read(response)
}

func replyOf(response *fasthttp.Response) Reply {
	return Reply{
		HTTPStatus: response.StatusCode(),
		Replayed:   string(response.Header.Peek("Idempotent-Replayed")) == "true",
		RequestID:  string(response.Header.Peek("X-Request-ID")),
		RetryAfter: string(response.Header.Peek("Retry-After")),
	}
}

// answer is a pointer to a struct that embeds Reply.
type answer[T any] interface {
	*T
	setReply(Reply)
}

func call[T any, P answer[T]](ctx context.Context, c *Client, method, path string, body []byte, headers []Header) (T, error) {
	var result T
	err := c.exchange(ctx, method, path, body, headers, func(response *fasthttp.Response) error {
		reply := replyOf(response)
		P(&result).setReply(reply)
		if reply.HTTPStatus >= http.StatusMultipleChoices {
			return problemOf(reply, response.Body())
		}
		if reply.HTTPStatus == http.StatusNoContent {
			return nil
		}
		if err := json.Unmarshal(response.Body(), &result); err != nil {
			return fmt.Errorf("%s %s%s answered %d with %.200q: %w", method, c.base, path, reply.HTTPStatus, response.Body(), err)
		}
		return nil
	})
	return result, err
}

func get[T any, P answer[T]](ctx context.Context, c *Client, path string, query params) (T, error) {
	return call[T, P](ctx, c, http.MethodGet, path+query.String(), nil, nil)
}

func send[T any, P answer[T], B any](ctx context.Context, c *Client, method, path string, body B, headers []Header) (T, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		var none T
		return none, err
	}
	return call[T, P](ctx, c, method, path, encoded, headers)
}
