package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"allot/tests/internal/client"
	"allot/tests/internal/stack"
)

const (
	// Each ticket of the history has five events, of which two name one of historyAssignees. So each of them has a fiftieth of the log.
	eventsEach       = 5
	historyAssignees = 20
	erasedTickets    = 20
)

// asFormat1SQL gives the default workspace's tables the names that seedSQL knows.
const asFormat1SQL = `DO $$ DECLARE name text; BEGIN
	FOREACH name IN ARRAY '{events,tickets,assignees,outcomes,commits}'::text[] LOOP
		EXECUTE format('CREATE TEMP VIEW %1$s AS TABLE allot_%1$s; ALTER VIEW %1$s ALTER workspace_id SET DEFAULT 0', name);
	END LOOP;
END $$;`

// whileStopped lets fill write to Postgres behind the node's back, and then has the node rebuild the read model, which is faster than following the whole log.
func (s *system) whileStopped(ctx context.Context, fill func() error) error {
	node := s.stack.Nodes[0]
	if err := errors.Join(pollUntil(ctx, func() (bool, error) {
		return runSQL(ctx, s.stack.DatabaseURL, `DO $$ BEGIN ASSERT NOT EXISTS (TABLE allot_pending_indexes); END $$`) == nil, nil
	}), node.Stop()); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return err
	}
	return errors.Join(runSQL(ctx, s.stack.DatabaseURL, "VACUUM ANALYZE", "CHECKPOINT"), s.stack.Redis.Restart(ctx), node.Restart(ctx))
}

// history fills the log as format 1 would have, whose events are the longer to read.
func (b *bench) history(ctx context.Context, d *system) (tickets int, err error) {
	defer b.screen.progress("Writing "+number(b.Events)+" events", unknownTotal).finish()
	tickets = b.Events / eventsEach
	if err := d.whileStopped(ctx, func() error {
		return runSQL(ctx, d.stack.DatabaseURL, asFormat1SQL+seedSQL(historyAssignees, tickets, eventsEach))
	}); err != nil {
		return 0, err
	}
	if err := pollUntil(ctx, func() (bool, error) { return servesFromRedis(ctx, d.stack.Nodes[0]), nil }); err != nil {
		return 0, err
	}
	return tickets, errors.Join(d.keepRouterBusy(ctx), d.settle(ctx), awaitReports(ctx, d.stack.DatabaseURL))
}

// timeJob is from the request that starts a job until a poll finds it done.
func (s *system) timeJob(ctx context.Context, start func(context.Context, string, ...client.Header) (client.AdminJobView, error), id string) (time.Duration, error) {
	began := time.Now()
	started, err := start(ctx, id)
	if err == nil {
		_, err = s.api.AwaitJob(ctx, started.Job.ID)
	}
	return time.Since(began), err
}

// beside measures commands for as long as some work takes.
func (s *system) beside(ctx context.Context, actors []actor, work func() error) (figure, error) {
	var workErr error
	done := make(chan struct{})
	go func() {
		defer close(done)
		workErr = work()
	}()
	meanwhile, err := s.closedLoopUntil(ctx, actors, jobTimeout, done)
	<-done
	return meanwhile, errors.Join(err, workErr)
}

func (b *bench) erasure(ctx context.Context) (err error) {
	s, err := b.startStack(ctx, stack.Options{Env: []string{"ALLOT_RECONCILE_EVERY=24h"}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()
	d := allotOf(s)
	tickets, err := b.history(ctx, d)
	if err != nil {
		return err
	}
	defer b.screen.progress("Erasing", unknownTotal).finish()
	head, err := d.api.Head(ctx)
	if err != nil {
		return err
	}
	eraseTicket := func() (time.Duration, error) {
		return d.timeJob(ctx, d.api.EraseTicket, "T-"+strconv.Itoa(rand.IntN(tickets)))
	}
	var times []time.Duration
	for range erasedTickets {
		took, err := eraseTicket()
		if err != nil {
			return err
		}
		times = append(times, took)
	}
	slices.Sort(times)
	rows := []row{{"Erase a ticket, median of " + number(erasedTickets), millis(times[erasedTickets/2])}, under("  the slowest", times[erasedTickets-1], time.Second)}

	alone, busy := "A-0", "A-1"
	for _, id := range []string{alone, busy} {
		if _, err := d.api.RemoveAssignee(ctx, id, client.Note{}); err != nil {
			return err
		}
	}
	began := time.Now()
	dry, err := d.api.WithTimeout(jobTimeout).DryEraseAssignee(ctx, alone)
	if err != nil {
		return err
	}
	rows = append(rows, row{"An assignee's dry run", time.Since(began).Round(time.Millisecond).String()})
	took, err := d.timeJob(ctx, d.api.EraseAssignee, alone)
	if err != nil {
		return err
	}
	rows = append(rows, under("Erase an assignee with "+number(dry.WouldErase.Events)+" events", took, time.Minute))

	commanders, err := d.spread(ctx, b.Clients)
	if err != nil {
		return err
	}
	rates, err := b.alternate(ctx, "Commands", b.Round, d.closedLoop(commanders), func(ctx context.Context, length time.Duration) (figure, error) {
		return d.beside(ctx, commanders, func() (err error) {
			for began := time.Now(); err == nil && time.Since(began) < length; {
				_, err = eraseTicket()
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	meanwhile, err := d.beside(ctx, commanders, func() (err error) {
		took, err = d.timeJob(ctx, d.api.EraseAssignee, busy)
		return err
	})
	if err != nil {
		return err
	}
	b.screen.section("Erasure in a log of "+number(head)+" events", append(rows,
		rates[0].row("Commands alone"),
		atLeast("  while tickets are erased one after another", rates[1].rate/rates[0].rate, 0.7),
		atLeast("  while an assignee is erased", meanwhile.rate/rates[0].rate, 0.7),
		row{"  which then takes", took.Round(100 * time.Millisecond).String()})...)
	return nil
}
