package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"allot/tests/internal/client"
	"allot/tests/internal/stack"
)

const (
	seedClients = 256
	seedTimeout = time.Hour
)

// system is a service under measurement: Allot, or the textbook baseline.
type system struct {
	addrs []string
	key   string
	// stack and api are nil for the baseline.
	stack  *stack.Stack
	api    *client.Client
	casted int
}

func allotOf(s *stack.Stack) *system {
	allot := &system{key: s.AdminKey, stack: s, api: s.Nodes[0].Client}
	for _, node := range s.Nodes {
		allot.addrs = append(allot.addrs, strings.TrimPrefix(node.URL(), "http://"))
	}
	return allot
}

// keepRouterBusy gives the router a queue and a waiting ticket, so that it follows the whole run.
func (s *system) keepRouterBusy(ctx context.Context) error {
	if _, err := s.api.CreateQueue(ctx, client.NewQueue{ID: "bench"}); err != nil {
		return err
	}
	_, err := s.api.CreateTicket(ctx, client.NewTicket{ID: "waiting", QueueID: "bench"})
	return err
}

// post sends n requests, many at a time.
func (s *system) post(ctx context.Context, n int, path string, body func(i int) string) error {
	var turns, next atomic.Int64
	actors := make([]actor, min(n, seedClients))
	for i := range actors {
		actors[i] = func(w *wire) error {
			_, err := w.call(path, body(int(next.Add(1)-1)))
			return err
		}
	}
	served, _, err := s.drive(ctx, actors, seedTimeout, func() {}, func() (time.Time, bool) { return time.Now(), turns.Add(1) <= int64(n) })
	if err == nil && len(served) < n {
		err = fmt.Errorf("%s: %d of %d requests were refused", path, n-len(served), n)
	}
	return err
}

// cast is a fresh set of assignees and tickets, named by number.
type cast struct {
	prefix             string
	assignees, tickets int
}

func (c cast) assignee(i int) string { return c.prefix + "a" + strconv.Itoa(i) }
func (c cast) ticket(i int) string   { return c.prefix + "t" + strconv.Itoa(i) }

func (s *system) cast(ctx context.Context, assignees, tickets int, created func()) (cast, error) {
	s.casted++
	c := cast{strconv.Itoa(s.casted) + "-", assignees, tickets}
	if err := s.post(ctx, assignees, "/v1/assignees", func(i int) string {
		return `{"id":"` + c.assignee(i) + `","capacity":10000}`
	}); err != nil {
		return c, err
	}
	return c, s.post(ctx, tickets, "/v1/tickets", func(i int) string {
		created()
		return `{"id":"` + c.ticket(i) + `","subject":"Cannot sign in"}`
	})
}

// assignAndRelease is a client that assigns a ticket and releases it, by turns.
// pick gives the ticket and the body of the assignment, knowing how many commands have been applied.
func assignAndRelease(pick func(applied int) (ticket, body string)) actor {
	applied, ticket := 0, ""
	return func(w *wire) (err error) {
		if applied%2 == 0 {
			var body string
			ticket, body = pick(applied)
			_, err = w.call("/v1/tickets/"+ticket+"/assign", body)
		} else {
			_, err = w.call("/v1/tickets/"+ticket+"/release", "{}")
		}
		if err == nil {
			applied++
		}
		return err
	}
}

func ifRoom(assignee string) string { return `{"assignee_id":"` + assignee + `","if_room":true}` }

// spread is clients that each have their own assignee, and name its update_id.
func (s *system) spread(ctx context.Context, clients int) ([]actor, error) {
	c, err := s.cast(ctx, clients, clients, func() {})
	return actorsOf(clients, func(i int) actor {
		ticket, start := c.ticket(i), `{"assignee_id":"`+c.assignee(i)+`","update_id":`
		return assignAndRelease(func(applied int) (string, string) { return ticket, start + strconv.Itoa(applied) + "}" })
	}), err
}

// crowded is clients that share one assignee.
func (s *system) crowded(ctx context.Context, clients int) ([]actor, error) {
	c, err := s.cast(ctx, 1, clients, func() {})
	return actorsOf(clients, func(i int) actor {
		ticket, body := c.ticket(i), ifRoom(c.assignee(0))
		return assignAndRelease(func(int) (string, string) { return ticket, body })
	}), err
}

func readersOf(clients int, path func() string) []actor {
	return actorsOf(clients, func(int) actor {
		return func(w *wire) error {
			_, err := w.call(path(), "")
			return err
		}
	})
}

func actorsOf(clients int, build func(i int) actor) []actor {
	actors := make([]actor, clients)
	for i := range actors {
		actors[i] = build(i)
	}
	return actors
}

// settle waits until the read model holds the whole log.
func (s *system) settle(ctx context.Context) error {
	head, err := s.api.Head(ctx)
	if err != nil {
		return err
	}
	// Postgres answers at once while the node distrusts Redis, as it may just after an overload.
	_, err = backoff.Retry(ctx, func() (client.Stats, error) {
		stats, err := s.api.Stats(ctx, client.Freshness{MinSequence: head, Wait: new(patience)})
		if err == nil && stats.Projection.Source != "read_model" {
			err = fmt.Errorf("the read model did not reach %d", head)
		}
		return stats, err
	}, backoff.WithMaxElapsedTime(patience))
	return err
}

// thenSettle keeps the work that a round leaves to the replicator out of the next contender's round.
func thenSettle(measure contender, desks ...*system) contender {
	return func(ctx context.Context, length time.Duration) (figure, error) {
		f, err := measure(ctx, length)
		for i := 0; i < len(desks) && err == nil; i++ {
			err = desks[i].settle(ctx)
		}
		return f, err
	}
}
