package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"allot/internal/local"
	"allot/tests/internal/client"
)

const maxRounds = 1000

type raceCommand struct {
	Target   targetFlags `embed:""`
	Clients  int         `help:"Clients that each try to give the assignee a ticket." default:"50"`
	Capacity int         `help:"The assignee's capacity." default:"4"`
	Rounds   int         `help:"Races to run, each for a new assignee." default:"20"`
	Baseline bool        `help:"Also race the naive baseline, on a private Postgres." default:"true" negatable:""`
}

func (c *raceCommand) Validate() error {
	return cmp.Or(within("clients", c.Clients, 2, maxClients), within("capacity", c.Capacity, 0, maxCapacity), within("rounds", c.Rounds, 1, maxRounds))
}

func (c *raceCommand) Run(ctx context.Context, screen console) error {
	return c.Target.use(ctx, screen, func(t *target) error {
		results := []row{{"", "Rounds over capacity", "Most held", "Tickets over capacity"}}
		if c.Baseline {
			err := withNaiveDesk(ctx, func(desk naiveDesk) error {
				held, err := c.rounds(screen, "Racing the naive baseline", func(round int) (int, error) {
					return desk.race(ctx, round, c.Clients, c.Capacity)
				})
				if err == nil {
					results = append(results, c.overshoot("Count, then assign", held))
				}
				return err
			})
			if errors.Is(err, local.ErrNoPostgres) {
				return fmt.Errorf("the baseline needs Postgres, and --no-baseline skips it: %w", err)
			} else if err != nil {
				return fmt.Errorf("the baseline: %w", err)
			}
		}

		senders := t.crew(c.Clients)
		var racing tally
		held, err := c.rounds(screen, "Racing Allot", func(round int) (int, error) { return c.race(ctx, t, senders, round, &racing) })
		if err != nil {
			return err
		}
		if err := t.inspect(ctx, screen); err != nil {
			return err
		}

		screen.section(fmt.Sprintf("Race: %s clients for one assignee of capacity %s, %s times", number(c.Clients), number(c.Capacity), number(c.Rounds)),
			append(results, c.overshoot("Allot", held))...)
		screen.section("Allot: "+t.String(), racing.rows()...)
		if err := screen.verdict(t.audit); err != nil {
			return err
		}
		// Refusing everyone would keep every guarantee.
		if fewest, want := slices.Min(held), min(c.Capacity, c.Clients); fewest < want {
			return fmt.Errorf("%w: a round ended with %d tickets held where %d fit", errAuditFailed, fewest, want)
		}
		return nil
	})
}

// rounds gives the number of tickets held at the end of each.
func (c *raceCommand) rounds(screen console, label string, race func(round int) (int, error)) ([]int, error) {
	bar := screen.progress(label, c.Rounds)
	defer bar.finish()
	held := make([]int, c.Rounds)
	for round := range held {
		var err error
		if held[round], err = race(round); err != nil {
			return nil, err
		}
		bar.step()
	}
	return held, nil
}

// race adds only the contended part to racing, and not the setting up.
func (c *raceCommand) race(ctx context.Context, t *target, senders crew, round int, racing *tally) (held int, err error) {
	assignee := fmt.Sprintf("%sassignee-%d", t.prefix, round)
	ticket := func(s *sender) string { return fmt.Sprintf("%sticket-%d-%d", t.prefix, round, s.number) }

	created, err := senders[0].command(ctx, nil, func(key client.Header) (client.Result, error) {
		return t.node(0).CreateAssignee(ctx, client.NewAssignee{ID: assignee, Capacity: &c.Capacity}, key)
	})
	if err != nil {
		return 0, err
	}
	err = senders.each(ctx, func(ctx context.Context, s *sender) error {
		_, err := s.command(ctx, nil, func(key client.Header) (client.Result, error) {
			return s.api.CreateTicket(ctx, client.NewTicket{ID: ticket(s)}, key)
		})
		return err
	})
	if err != nil {
		return 0, err
	}
	senders.takeTally()

	err = senders.each(ctx, func(ctx context.Context, s *sender) error {
		seen, err := s.readAssignee(ctx, assignee, created.Sequence)
		if err != nil || seen.Load >= seen.Capacity {
			return err
		}
		_, err = s.give(ctx, seen, func(holder client.Holder, key client.Header) (client.Result, error) {
			return s.api.Assign(ctx, ticket(s), client.Give{Holder: holder}, key)
		})
		if client.CodeOf(err) == client.AtCapacity {
			return nil
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	racing.add(senders.takeTally())

	for page, err := range client.Pages(func(paging client.Paging) (client.Page[client.Ticket], error) {
		return t.node(0).Tickets(ctx, client.TicketFilter{AssigneeID: assignee}, paging, client.Strong)
	}) {
		if err != nil {
			return 0, err
		}
		held += len(page.Items)
	}
	return held, nil
}

func (c *raceCommand) overshoot(name string, held []int) row {
	var rounds, tickets int
	for _, n := range held {
		if n > c.Capacity {
			rounds++
			tickets += n - c.Capacity
		}
	}
	return row{name, number(rounds) + " of " + number(len(held)), number(slices.Max(held)), number(tickets)}
}
