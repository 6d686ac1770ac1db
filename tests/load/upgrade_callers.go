package main

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"allot/internal/cadence"
	"allot/tests/internal/client"
)

const (
	// callerPause paces each caller, so that the upgrade has processor time left.
	callerPause = 20 * time.Millisecond
	// callerPatience is how long a command may go unanswered before the run fails.
	callerPatience = 2 * time.Minute
)

// steadyCallers create and close tickets. A command that fails goes to the next node, under the same key.
type steadyCallers struct {
	*target
	stopping atomic.Bool
	running  *errgroup.Group

	mu      sync.Mutex
	phase   callerPhase
	lastAck time.Time
}

// callerPhase is what callers met during one part of the run.
type callerPhase struct {
	// pause is the longest time in which no command was acknowledged.
	pause    time.Duration
	commands latencies
}

func (p callerPhase) String() string {
	return fmt.Sprintf("longest pause %.2f s; %s commands, %s", p.pause.Seconds(), number(len(p.commands)), p.commands)
}

// startCallers also returns a context that ends if a caller fails.
func startCallers(ctx context.Context, t *target, n int) (*steadyCallers, context.Context) {
	c := &steadyCallers{target: t, lastAck: time.Now()}
	c.running, ctx = errgroup.WithContext(ctx)
	for i := range n {
		c.running.Go(func() error { return c.call(ctx, i) })
	}
	return c, ctx
}

func (c *steadyCallers) call(ctx context.Context, caller int) error {
	holder, node := c.id("assignee", caller), 0
	err := c.send(ctx, &node, holder, func(api *client.Client, key client.Header) (client.Result, error) {
		return api.CreateAssignee(ctx, client.NewAssignee{ID: holder}, key)
	})
	for n := 0; err == nil && !c.stopping.Load() && cadence.Sleep(ctx, callerPause); n++ {
		id := c.id(fmt.Sprint("ticket-", caller), n/2)
		err = c.send(ctx, &node, fmt.Sprint(id, "/", n), func(api *client.Client, key client.Header) (client.Result, error) {
			if n%2 == 0 {
				return api.CreateTicket(ctx, client.NewTicket{ID: id, Holder: client.IfRoom(holder)}, key)
			}
			return api.Close(ctx, id, client.Change{}, key)
		})
	}
	return err
}

func (c *steadyCallers) send(ctx context.Context, node *int, key string, command func(*client.Client, client.Header) (client.Result, error)) error {
	for started := time.Now(); ; *node++ {
		result, err := command(c.node(*node), client.IdempotencyKey(key))
		if err == nil {
			c.acknowledge(result, started)
			return nil
		}
		refusal := client.ProblemOf(err)
		if refusal != nil && refusal.HTTPStatus < http.StatusInternalServerError || time.Since(started) > callerPatience || !cadence.Sleep(ctx, callerPause) {
			return fmt.Errorf("command %s: %w", key, err)
		}
	}
}

func (c *steadyCallers) acknowledge(result client.Result, started time.Time) {
	// Format 1 answers without the fields of duty, which the log is now served with at their defaults.
	if a := result.Assignee; a != nil && a.ChannelLoads == nil {
		a.Present, a.OnShift = true, true
	}
	c.audit.Acknowledge(result, nil)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.phase.commands.add(time.Since(started))
	c.phase.pause, c.lastAck = max(c.phase.pause, time.Since(c.lastAck)), time.Now()
}

// endPhase waits for one more command, so that a pause under way counts in the phase in which it began.
func (c *steadyCallers) endPhase(ctx context.Context) (ended callerPhase, err error) {
	asked := time.Now()
	err = pollUntil(ctx, func() (bool, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if !c.lastAck.After(asked) {
			return false, nil
		}
		ended, c.phase = c.phase, callerPhase{}
		return true, nil
	})
	return ended, err
}

func (c *steadyCallers) stop() error {
	c.stopping.Store(true)
	return c.running.Wait()
}
