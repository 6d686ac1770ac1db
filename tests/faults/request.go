package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"

	"allot/tests/faults/judge"
	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// clientTimeout is shorter than the service's own, so that clients give up on commands that then commit.
const clientTimeout = 2 * time.Second

// route says where a request goes and how long it may take.
type route struct {
	node    int
	timeout time.Duration
	// asAdmin sends the deployment's key and names the workspace, in place of a key of its own.
	asAdmin bool
	// agentKey is sent in place of either.
	agentKey string
}

var anywhere = route{node: anyNode, timeout: clientTimeout}

// via waits for one node's own answer.
func via(node int) route { return route{node: node, timeout: patience} }

// exchange sends one request, and decodes any answer into body. An error means that none came.
func exchange[T any](w *workspace, to route, method, path string, payload []byte, body *T, headers ...client.Header) (raw client.Raw, err error) {
	if to.node == anyNode {
		to.node = w.balancer.pick()
	}
	api := w.own(to.node)
	if to.agentKey != "" {
		api = api.WithKey(to.agentKey)
	} else if to.asAdmin {
		api = w.admin(to.node)
	}
	began := time.Now()
	w.balancer.use(to.node, func() bool {
		raw, err = api.WithTimeout(to.timeout).Do(w.ctx, method, path, payload, headers...)
		return err != nil || raw.HTTPStatus == http.StatusServiceUnavailable
	})
	if err != nil {
		return client.Raw{}, err
	}
	w.shown(path, began, raw)
	err = json.Unmarshal(raw.Body, body)
	if err != nil || raw.HTTPStatus >= http.StatusInternalServerError && (raw.HTTPStatus != http.StatusServiceUnavailable || raw.RetryAfter == "") {
		w.verdict.Note(model.Recovery, fmt.Errorf("%s %s was answered %d %.300s", method, path, raw.HTTPStatus, raw.Body))
	}
	return raw, err
}

// fetch is a GET that must succeed.
func fetch[T any](w *workspace, to route, path string) (body T, err error) {
	raw, err := exchange(w, to, http.MethodGet, path, nil, &body)
	if err == nil && raw.HTTPStatus != http.StatusOK {
		err = fmt.Errorf("GET %s was answered %d %.300s", path, raw.HTTPStatus, raw.Body)
	}
	return body, err
}

// insist is fetch until it does.
func insist[T any](w *workspace, path string) (body T, err error) {
	err = w.await("an answer", func() (err error) {
		body, err = fetch[T](w, anywhere, path)
		return err
	})
	return body, err
}

// shown judges an answer's bytes. A 404 may repeat the id that was asked for, erased or not.
func (w *workspace) shown(path string, began time.Time, raw client.Raw) {
	var echo string
	if rest, named := strings.CutPrefix(path, client.AssigneePath("")); named && raw.HTTPStatus == http.StatusNotFound && !raw.Replayed {
		echo, _, _ = strings.Cut(strings.Replace(rest, "?", "/", 1), "/")
	}
	w.verdict.Shown(w.Tenant, path, raw.Body)
	w.verdict.Add(model.Forgotten, w.erased.Search("the answer to "+path, began, raw.Body, echo))
}

// requestsOf starts the id of each request that carries a command, and of no other in any workspace.
func (c *cell) requestsOf(command *judge.Command) string { return c.w.Mark + "." + command.Name + "." }

// attempt sends a command once, and records what came of it.
func (c *cell) attempt(command *judge.Command, to route) judge.Attempt {
	return c.record(command, c.try(command, to))
}

func (c *cell) try(command *judge.Command, to route) judge.Attempt {
	var headers []client.Header
	if command.Keyed {
		headers = append(headers, client.IdempotencyKey(command.Name))
	}
	if command.OnBehalfOf != "" {
		headers = append(headers, client.Actor(command.OnBehalfOf))
	}
	method, path := command.Route()
	a, _ := c.request(command, to, method, path, command.Payload(), headers...)
	return a
}

// request carries a command, or the batch that starts with it. It returns the answer's body too.
func (c *cell) request(command *judge.Command, to route, method, path string, payload []byte, headers ...client.Header) (judge.Attempt, []byte) {
	if to.node == anyNode {
		to.node = c.w.balancer.pick()
	}
	a := judge.Attempt{RequestID: c.requestsOf(command) + strconv.FormatInt(c.serial.Add(1), 10), Node: to.node}
	// An idempotency key belongs to the API key that sent it, so all of a command's attempts use one, and all of a batch's.
	to.asAdmin = digestOf([]byte(cmp.Or(command.Batch, command.Name)))%2 == 0
	to.agentKey, a.Call = command.AgentKey, time.Now()
	raw, err := exchange(c.w, to, method, path, payload, &a.Answer, append(headers, client.RequestID(a.RequestID))...)
	a.Return, a.Unsent = time.Now(), errors.Is(err, syscall.ECONNREFUSED)
	a.Status, a.Replayed, a.Digest = raw.HTTPStatus, raw.Replayed, digestOf(raw.Body)
	return a, raw.Body
}

func digestOf(body []byte) uint64 { return uint64(crc32.ChecksumIEEE(bytes.TrimSpace(body))) }

func (c *cell) record(command *judge.Command, a judge.Attempt) judge.Attempt {
	if a.Status != 0 && a.Status < http.StatusInternalServerError && !a.Decided() {
		c.w.abort(fmt.Errorf("%s of %s with %s was answered %d %s", command.Verb, command.Target, command.Payload(), a.Status, a.Code))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(command.Attempts) == 0 {
		c.history.Commands = append(c.history.Commands, command)
	}
	if a.Decided() && command.Outcome() == nil {
		c.w.tally.commands.Add(1)
	}
	if !a.Decided() && !a.TurnedAway() {
		c.doubted[a.Node] = true
	}
	command.Attempts = append(command.Attempts, a)
	c.token = max(c.token, a.Sequence)
	c.learn(a.Entities)
	for _, result := range a.Results {
		c.learn(result.Body.Entities)
	}
	return a
}

// send is a careful client: under a key it retries until it has an outcome, and
// without one only while it is told that nothing was applied.
func (c *cell) send(command *judge.Command, to route) judge.Attempt {
	return c.retry(func() (judge.Attempt, bool) {
		a := c.attempt(command, to)
		return a, a.Decided() || !command.Keyed && !a.TurnedAway()
	})
}

// retry returns the last attempt.
func (c *cell) retry(try func() (a judge.Attempt, final bool)) judge.Attempt {
	for deadline, pause := time.Now().Add(patience), pollEvery; ; pause = min(2*pause, 400*time.Millisecond) {
		a, final := try()
		if final || !c.w.rest(pause) {
			return a
		}
		if time.Now().After(deadline) {
			c.w.abort(fmt.Errorf("%s had no outcome after %v of retries; the last answer was %d %s", a.RequestID, patience, a.Status, a.Code))
		}
	}
}

// read sends a query, and records it if it was answered.
func (c *cell) read(path string, read judge.Read, to route) judge.Read {
	fresh, query := read.Freshness, url.Values{}
	if read.Held {
		query.Set("assignee_id", read.Target)
	}
	if fresh.Strong {
		query.Set("consistency", "strong")
	}
	if fresh.MinSequence > 0 {
		query.Set("min_sequence", strconv.FormatInt(fresh.MinSequence, 10))
		query.Set("wait_ms", strconv.FormatInt(fresh.Wait.Milliseconds(), 10))
		query.Set("on_lag", string(fresh.OnLag))
	}
	read.Call, to.asAdmin = time.Now(), c.serial.Add(1)%2 == 0
	raw, err := exchange(c.w, to, http.MethodGet, path+"?"+query.Encode(), nil, &read.View)
	read.Return, read.Status = time.Now(), raw.HTTPStatus
	if err != nil || read.Status >= http.StatusInternalServerError {
		return read
	}
	if read.Code == client.InvalidRequest {
		c.w.abort(fmt.Errorf("GET %s?%s was answered %s", path, query.Encode(), raw.Body))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history.Reads = append(c.history.Reads, read)
	c.learn(read.Entities)
	return read
}
