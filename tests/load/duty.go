package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// dutyCommand measures routing on a roster. Its parts share one set-up, and the last three one backlog.
type dutyCommand struct {
	Target       targetFlags   `embed:""`
	Only         []string      `help:"Parts to run." enum:"routing,shifts,due,unroutable,next" default:"routing,shifts,due,unroutable,next"`
	Roster       rosterFlags   `embed:""`
	Rate         int           `help:"New tickets a second, for routing and unroutable." default:"500"`
	Timing       timingFlags   `embed:""`
	Shifts       int           `help:"Assignees whose shifts start in the same second." default:"5000"`
	Backlog      int           `help:"Tickets that fall due, that nobody can take, and that then wait for /next." default:"100000"`
	DueOver      time.Duration `help:"The time over which the backlog falls due. With 0s it does so at one instant." default:"60s"`
	Callers      int           `help:"Assignees who take a ticket with /next, close it, and call again." default:"200"`
	CallerQueues int           `help:"Queues that each caller is in, if there are that many." default:"10"`
	CallerPause  time.Duration `help:"How long a caller holds a ticket before closing it." default:"0s"`
	Clients      int           `help:"Clients that create tickets. As many again close them." default:"128"`
	Audit        bool          `help:"Audit the log and the read model at the end." default:"true" negatable:""`
}

func (c *dutyCommand) Validate() error {
	return cmp.Or(c.Timing.check(c.Rate), c.Roster.check(), within("shifts", c.Shifts, 1, c.Roster.Assignees),
		within("backlog", c.Backlog, 1, maxEntities), within("due-over", int(c.DueOver.Seconds()), 0, int(maxDuration.Seconds())),
		within("callers", c.Callers, 1, min(c.Roster.Assignees, maxClients)), within("caller-queues", c.CallerQueues, 1, maxListed),
		within("caller-pause", int(c.CallerPause.Milliseconds()), 0, 10_000), within("clients", c.Clients, 1, maxClients/2))
}

// dutyRun is one run of the subcommand.
type dutyRun struct {
	*dutyCommand
	*target
	roster
	screen console
	// routing has the crew that sets up.
	routing routeRun
	callers crew
	// perCommand is how long the set-up took for each of its commands.
	perCommand time.Duration
}

func (c *dutyCommand) Run(ctx context.Context, screen console) error {
	return c.Target.use(ctx, screen, func(t *target) (err error) {
		senders := t.crew(2*c.Clients + c.Callers)
		r := &dutyRun{dutyCommand: c, target: t, roster: roster{c.Roster, t.prefix}, screen: screen, callers: senders[2*c.Clients:]}
		flows := &routeCommand{Rate: c.Rate, Timing: c.Timing, Queues: c.Roster.Queues, Clients: c.Clients}
		r.routing = routeRun{flows, t, screen, senders[:2*c.Clients], rosterChannels}
		if err := r.staff(ctx); err != nil {
			return err
		}
		screen.section("Allot: "+t.String(), row{"Desk", r.roster.String()},
			row{"Method", "every time ends when the event is read from the stream, or the answer has come, so it can only overstate"})

		if err := r.beating(ctx, func(ctx context.Context) error {
			if err := r.parts(ctx); err != nil || !c.Audit {
				return err
			}
			return t.inspect(ctx, screen)
		}); err != nil || !c.Audit {
			return err
		}
		return screen.verdict(t.audit)
	})
}

func (r *dutyRun) staff(ctx context.Context) error {
	senders := r.routing.senders
	if err := r.layOut(ctx, r.node(0)); err != nil {
		return err
	}
	began := time.Now()
	err := senders.share(ctx, r.screen, "Creating assignees", r.Roster.Assignees, func(ctx context.Context, s *sender, i int) error {
		return s.createAssignee(ctx, r.member(i, i >= r.Roster.Assignees-r.Shifts))
	})
	r.perCommand = time.Since(began) / time.Duration(r.Roster.Assignees)
	return err
}

func (r *dutyRun) parts(ctx context.Context) error {
	wanted := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(r.Only, name) })
	}
	for _, part := range []struct {
		wanted bool
		run    func(context.Context) error
	}{
		{wanted("routing"), func(ctx context.Context) error { return r.routing.flow(ctx, "first", "Routing") }},
		{wanted("shifts"), r.startShifts},
		{wanted("due"), r.fallDue},
		{!wanted("due") && wanted("unroutable", "next"), func(ctx context.Context) error { return r.pileUp(ctx, func(int) time.Time { return time.Time{} }) }},
		{wanted("unroutable"), func(ctx context.Context) error {
			return r.routing.flow(ctx, "second", "Routing past "+number(r.Backlog)+" unroutable tickets")
		}},
		{wanted("next"), r.pull},
	} {
		if part.wanted {
			if err := part.run(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// pileUp puts the backlog ahead of all later tickets, in the same queues. It needs skills that only the callers will get.
func (r *dutyRun) pileUp(ctx context.Context, dueAt func(i int) time.Time) error {
	return r.routing.senders.share(ctx, r.screen, "Creating the backlog", r.Backlog, func(ctx context.Context, s *sender, i int) error {
		ticket := r.routing.ticket(backlogKind, i)
		ticket.Skills, ticket.DueAt = []string{r.id("skill", i%rareSkills)}, dueAt(i)
		_, err := s.createTicket(ctx, ticket)
		return err
	})
}

// beating sends every assignee's heartbeats while work runs, and reports on them.
func (r *dutyRun) beating(ctx context.Context, work func(context.Context) error) error {
	head, err := r.node(0).Head(ctx)
	if err != nil {
		return err
	}
	hearts := pulse{roster: r.roster, send: func(ctx context.Context, worker int, id string) error {
		_, err := r.node(worker).Heartbeat(ctx, id)
		return err
	}}
	began := time.Now()
	if err := hearts.during(ctx, work); err != nil {
		return err
	}
	took := time.Since(began)
	absences, err := r.absences(ctx, r.node(0), head)
	r.screen.section("Heartbeats",
		row{"Answered", fmt.Sprintf("%s, %s", number(len(hearts.answered)), rate(len(hearts.answered), took))},
		row{"Latency", hearts.answered.String()}, none("Refused", hearts.refused), none("Assignees called absent", absences))
	return err
}
