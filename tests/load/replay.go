package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"time"

	"golang.org/x/sync/errgroup"

	"allot/tests/internal/client"
	"allot/tests/internal/trace"
)

// laneDepth bounds how far one client can fall behind the rest, and so how far
// the replay strays from the order of the trace.
const laneDepth = 8

// maxBatch is the most commands that /v1/batch takes.
const maxBatch = 1000

type replayCommand struct {
	File     string        `arg:"" help:"CSV, or .csv.gz, with the columns at, ticket, state and assignee, and optionally team and priority."`
	Reading  trace.Options `embed:""`
	Target   targetFlags   `embed:""`
	Clients  int           `help:"Concurrent clients. Each ticket's rows go through one, in order." default:"64"`
	Capacity int           `help:"Every assignee's capacity." default:"4"`
	Route    bool          `help:"Make each team a queue, and let the router pick the holders." xor:"mode"`
	Put      bool          `help:"Send each row as a PUT, in batches." xor:"mode"`
	Queues   bool          `help:"With --put, make each team a pull queue, of those who ever held one of its tickets."`
	Batch    int           `help:"Rows in each of those batches." default:"100"`
	Check    bool          `help:"Only read the file and describe it."`
}

func (c *replayCommand) Validate() error {
	if c.Queues && !c.Put {
		return errors.New("--queues needs --put")
	}
	return cmp.Or(within("clients", c.Clients, 1, maxClients), within("capacity", c.Capacity, 0, maxCapacity), within("batch", c.Batch, 1, maxBatch))
}

func (c *replayCommand) Run(ctx context.Context, screen console) error {
	history, err := trace.Open(c.File, c.Reading)
	if err != nil {
		return err
	}
	if c.Check {
		c.describe(screen, history)
		return nil
	}
	return c.Target.use(ctx, screen, func(t *target) error {
		senders := t.crew(c.Clients)
		token, err := c.staff(ctx, screen, t, senders, history)
		if err != nil {
			return err
		}
		senders.takeTally()

		began := time.Now()
		if err := c.play(ctx, screen, senders, history.Rows, token); err != nil {
			return err
		}
		elapsed := time.Since(began)
		if err := t.inspect(ctx, screen); err != nil {
			return err
		}

		total := senders.takeTally()
		c.describe(screen, history)
		screen.section("Allot: "+t.String(), append([]row{
			{"Rows", fmt.Sprintf("%s in %.1f s by %s clients; %s refused for lack of room",
				number(len(history.Rows)), elapsed.Seconds(), number(c.Clients), number(total.atCapacity))},
			{"Request rate", rate(len(total.commands), elapsed)},
		}, total.rows()...)...)
		return screen.verdict(t.audit)
	})
}

// staff creates the assignees, and any queues, and gives a token after which they all exist.
func (c *replayCommand) staff(ctx context.Context, screen console, t *target, senders crew, history trace.Trace) (token int64, err error) {
	var memberships map[string][]string
	if c.Route || c.Queues {
		if memberships, err = createTeams(ctx, screen, t, senders, history.Rows, c.Queues); err != nil {
			return 0, err
		}
	}
	err = senders.share(ctx, screen, "Creating assignees", len(history.Assignees), func(ctx context.Context, s *sender, i int) error {
		name := history.Assignees[i]
		if err := s.createAssignee(ctx, client.NewAssignee{ID: t.prefix + name, Name: name, Capacity: &c.Capacity, Queues: memberships[name]}); err != nil {
			return fmt.Errorf("create assignee %q: %w", name, err)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return t.node(0).Head(ctx)
}

func (c *replayCommand) play(ctx context.Context, screen console, senders crew, rows []trace.Row, token int64) error {
	bar := screen.progress("Replaying", len(rows))
	defer bar.finish()

	group, ctx := errgroup.WithContext(ctx)
	lanes := make([]chan trace.Row, len(senders))
	for i, s := range senders {
		lanes[i] = make(chan trace.Row, laneDepth)
		group.Go(func() error {
			p := player{sender: s, token: token, tickets: map[string]client.Ticket{}}
			apply, puts := p.play, putter{sender: s, size: c.Batch, queues: c.Queues}
			if c.Route {
				apply = p.route
			} else if c.Put {
				apply = puts.add
			}
			for change := range lanes[i] {
				if err := apply(ctx, change); err != nil {
					return fmt.Errorf("line %d, ticket %q: %w", change.Line, change.Ticket, err)
				}
				bar.step()
			}
			return puts.flush(ctx)
		})
	}
	group.Go(func() error {
		for _, lane := range lanes {
			defer close(lane)
		}
		seed := maphash.MakeSeed()
		for _, change := range rows {
			select {
			case lanes[maphash.String(seed, change.Ticket)%uint64(len(lanes))] <- change:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	return group.Wait()
}

func (c *replayCommand) describe(screen console, history trace.Trace) {
	states := map[client.TicketStatus]int{}
	for _, change := range history.Rows {
		states[change.State]++
	}
	var over, highest int
	for _, peak := range history.Peaks() {
		highest = max(highest, peak)
		if peak > c.Capacity {
			over++
		}
	}
	screen.section("Trace",
		row{"Rows", fmt.Sprintf("%s: %s open, %s assigned, %s parked, %s closed", number(len(history.Rows)),
			number(states[client.Open]), number(states[client.Assigned]), number(states[client.Parked]), number(states[client.Closed]))},
		row{"Period", history.Rows[0].At.Format(time.RFC3339) + " to " + history.Rows[len(history.Rows)-1].At.Format(time.RFC3339)},
		row{"Tickets", number(len(history.Tickets))},
		row{"Teams", number(len(history.Teams))},
		row{"Assignees", fmt.Sprintf("%s, of whom %s held more than %s tickets at once; the most was %s",
			number(len(history.Assignees)), number(over), number(c.Capacity), number(highest))})
}
