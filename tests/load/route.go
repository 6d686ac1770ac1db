package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"allot/tests/internal/client"
)

const (
	routeTarget = 60 * time.Millisecond
	drainTarget = 250 * time.Millisecond
	maxEntities = 1_000_000
	// rareSkills is how many different skills the unroutable tickets ask for.
	rareSkills = 7
)

type routeCommand struct {
	Target         targetFlags `embed:""`
	Rate           int         `help:"New tickets a second." default:"500"`
	Timing         timingFlags `embed:""`
	Assignees      int         `help:"Assignees, dealt evenly into the queues." default:"10000"`
	Queues         int         `help:"Queues." default:"100"`
	Capacity       int         `help:"Each assignee's capacity." default:"4"`
	Unroutable     int         `help:"Older tickets that nobody can take, for a second measurement. 0 skips it." default:"100000"`
	DrainTickets   int         `help:"Tickets that wait for the drain. 0 skips it." default:"2000"`
	DrainAssignees int         `help:"Assignees who become available for the drain." default:"500"`
	Clients        int         `help:"Clients that create tickets. As many again close them." default:"128"`
}

func (c *routeCommand) Validate() error {
	return cmp.Or(c.Timing.check(c.Rate), within("queues", c.Queues, 1, maxEntities), within("assignees", c.Assignees, c.Queues, maxEntities),
		within("capacity", c.Capacity, 1, maxCapacity), within("unroutable", c.Unroutable, 0, maxEntities),
		within("drain-assignees", c.DrainAssignees, 1, maxEntities),
		within("drain-tickets", c.DrainTickets, 0, min(maxEntities, c.DrainAssignees*maxCapacity)), within("clients", c.Clients, 1, maxClients/2))
}

// routeRun is one run of the subcommand.
type routeRun struct {
	*routeCommand
	*target
	screen  console
	senders crew
	// channels take turns in each queue. "" is none.
	channels []string
}

func (c *routeCommand) Run(ctx context.Context, screen console) error {
	return c.Target.use(ctx, screen, func(t *target) error {
		r := routeRun{c, t, screen, t.crew(2 * c.Clients), []string{""}}
		if err := r.staff(ctx); err != nil {
			return err
		}
		screen.section("Allot: "+t.String(),
			row{"Desk", fmt.Sprintf("%s assignees of capacity %s in %s queues", number(c.Assignees), number(c.Capacity), number(c.Queues))},
			row{"Method", "from before the request that makes a ticket routable is sent, until its committed assignment is read"},
			row{"", "from the event stream. That includes both commits and the stream, so the times can only overstate"})

		if err := r.flow(ctx, "first", "Routing"); err != nil {
			return err
		}
		if c.DrainTickets > 0 {
			if err := r.drain(ctx); err != nil {
				return err
			}
		}
		if c.Unroutable > 0 {
			if err := r.pileUp(ctx); err != nil {
				return err
			}
			if err := r.flow(ctx, "second", "Routing past "+number(c.Unroutable)+" unroutable tickets"); err != nil {
				return err
			}
		}

		if err := t.inspect(ctx, screen); err != nil {
			return err
		}
		if err := screen.verdict(t.audit); err != nil {
			return err
		}
		if waiting := t.audit.Waiting(); waiting != c.Unroutable {
			return fmt.Errorf("%w: %d tickets wait, but %d are unroutable", errAuditFailed, waiting, c.Unroutable)
		}
		return nil
	})
}

func (r routeRun) queue(i int) string { return r.id("queue", i%r.Queues) }

func (r routeRun) ticket(kind string, i int) client.NewTicket {
	return client.NewTicket{ID: r.id(kind, i), QueueID: r.queue(i), Channel: r.channels[i/r.Queues%len(r.channels)]}
}

func (r routeRun) staff(ctx context.Context) error {
	err := r.senders.share(ctx, r.screen, "Creating queues", r.Queues, func(ctx context.Context, s *sender, i int) error {
		return s.createQueue(ctx, client.NewQueue{ID: r.queue(i)})
	})
	if err != nil {
		return err
	}
	return r.senders.share(ctx, r.screen, "Creating assignees", r.Assignees, func(ctx context.Context, s *sender, i int) error {
		return s.createAssignee(ctx, client.NewAssignee{ID: r.id("assignee", i), Capacity: &r.Capacity, Queues: []string{r.queue(i)}})
	})
}

// pileUp puts tickets ahead of all later ones, in the same queues.
func (r routeRun) pileUp(ctx context.Context) error {
	return r.senders.share(ctx, r.screen, "Creating unroutable tickets", r.Unroutable, func(ctx context.Context, s *sender, i int) error {
		_, err := s.createTicket(ctx, client.NewTicket{ID: r.id("unroutable", i), QueueID: r.queue(i), Skills: []string{r.id("skill", i%rareSkills)}})
		return err
	})
}

// flow sends tickets in an open loop, and closes each once it is assigned.
func (r routeRun) flow(ctx context.Context, kind, title string) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stream, err := r.assignments(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	r.senders.takeTally()

	creators, closers := r.senders[:r.Clients], r.senders[r.Clients:]
	plan := r.Timing.start(r.Rate)
	bar := r.screen.progress(title, plan.total)
	defer bar.finish()
	var (
		waits    latencies
		reached  string
		assigned = make(chan string, plan.total)
	)
	send := func() (err error) {
		reached, err = plan.follow(ctx, creators, func(ctx context.Context, s *sender, i int) error {
			_, err := s.createTicket(ctx, r.ticket(kind, i))
			return err
		})
		return err
	}
	watch := func() error {
		defer close(assigned)
		return r.awaitAssignments(stream, kind, plan.total, func(i int) {
			if i >= plan.unmeasured {
				waits.add(time.Since(plan.due(i)))
			}
			assigned <- r.id(kind, i)
			bar.step()
		})
	}
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		if err := closeEach(ctx, closers, assigned); err != nil {
			stop(err)
		}
	}()
	err = observe(ctx, stop, send, watch)
	<-closed
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		return fmt.Errorf("%s: %w", title, err)
	}

	bar.finish()
	r.screen.section(title,
		row{"Tickets", fmt.Sprintf("%s measured; %s a second due, %s sent", number(len(waits)), number(r.Rate), reached)},
		judged("Routable to assigned", waits.String(), waits.percentile(99) < routeTarget, "p99 under "+routeTarget.String()),
		row{"Create latency", creators.takeTally().commands.String()},
		row{"Close latency", closers.takeTally().commands.String()})
	return nil
}

func closeEach(ctx context.Context, closers crew, tickets <-chan string) error {
	return closers.each(ctx, func(ctx context.Context, s *sender) error {
		for id := range tickets {
			if _, err := s.command(ctx, nil, func(key client.Header) (client.Result, error) {
				return s.api.Close(ctx, id, client.Change{}, key)
			}); err != nil {
				return err
			}
		}
		return nil
	})
}

// drain fills a queue whose members are away, and brings them all back.
func (r routeRun) drain(ctx context.Context) error {
	const kind = "drained"
	queue, capacity := r.id("drain", 0), (r.DrainTickets+r.DrainAssignees-1)/r.DrainAssignees
	if err := r.senders[0].createQueue(ctx, client.NewQueue{ID: queue}); err != nil {
		return err
	}
	err := r.senders.share(ctx, r.screen, "Creating assignees who are away", r.DrainAssignees, func(ctx context.Context, s *sender, i int) error {
		return s.createAssignee(ctx, client.NewAssignee{ID: r.id("returner", i), Capacity: &capacity, Status: client.Away, Queues: []string{queue}})
	})
	if err != nil {
		return err
	}
	err = r.senders.share(ctx, r.screen, "Creating tickets that wait for them", r.DrainTickets, func(ctx context.Context, s *sender, i int) error {
		_, err := s.createTicket(ctx, client.NewTicket{ID: r.id(kind, i), QueueID: queue})
		return err
	})
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stream, err := r.assignments(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	var took time.Duration
	began := time.Now()
	err = observe(ctx, stop, func() error {
		return r.senders.share(ctx, r.screen, "Draining", r.DrainAssignees, func(ctx context.Context, s *sender, i int) error {
			_, err := s.command(ctx, nil, func(key client.Header) (client.Result, error) {
				return s.api.UpdateAssignee(ctx, r.id("returner", i), client.AssigneePatch{Status: client.Set(client.Available)}, key)
			})
			return err
		})
	}, func() error {
		return r.awaitAssignments(stream, kind, r.DrainTickets, func(int) { took = time.Since(began) })
	})
	if err != nil {
		return fmt.Errorf("the drain: %w", err)
	}
	r.screen.section("Drain",
		row{"Tickets", fmt.Sprintf("%s onto %s assignees, by one PATCH each", number(r.DrainTickets), number(r.DrainAssignees))},
		judged("First request to last assignment", fmt.Sprintf("%.3f s", took.Seconds()), took < drainTarget, "under "+drainTarget.String()))
	return nil
}

// assignments opens a stream of those to come, once the setting up has been absorbed.
func (r routeRun) assignments(ctx context.Context) (*client.Stream, error) {
	head, err := r.rest(ctx)
	if err != nil {
		return nil, err
	}
	return r.node(0).Stream(ctx, head, client.EventFilter{Types: []client.EventType{client.EventTicketAssigned}})
}

// awaitAssignments calls seen with the number of each of the n tickets of a kind, as it is assigned.
func (r routeRun) awaitAssignments(stream *client.Stream, kind string, n int, seen func(int)) error {
	pending := make(map[string]int, n)
	for i := range n {
		pending[r.id(kind, i)] = i
	}
	for len(pending) > 0 {
		ticket, err := stream.NextTicket()
		if err != nil {
			return fmt.Errorf("the stream ended with %d tickets unassigned: %w", len(pending), err)
		}
		if i, ours := pending[ticket]; ours {
			delete(pending, ticket)
			seen(i)
		}
	}
	return nil
}
