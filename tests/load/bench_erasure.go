package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"allot/tests/internal/client"
	"allot/tests/internal/stack"
)

const (
	// Each ticket of the history has five events, of which four name one of historyAssignees. So each of them has a fiftieth of the log.
	eventsEach       = 5
	historyAssignees = 40
	ticketsInABatch  = 50
	erasedTickets    = 20
)

// history fills the log by real commands, in batches.
func (b *bench) history(ctx context.Context, d *system) (tickets int, err error) {
	batches := max(1, b.Events/eventsEach/ticketsInABatch)
	filling := b.screen.progress("Writing "+number(b.Events)+" events", batches)
	defer filling.finish()
	c, err := d.cast(ctx, historyAssignees, 0, nil)
	if err != nil {
		return 0, err
	}
	var next, turns atomic.Int64
	actors := actorsOf(min(2, batches), func(int) actor {
		return func(w *wire) error {
			var commands []string
			for first, i := int(next.Add(ticketsInABatch))-ticketsInABatch, 0; i < ticketsInABatch; i++ {
				id, holder := "old-"+strconv.Itoa(first+i), ifRoom(c.assignee((first+i)%historyAssignees))
				on := func(verb, body string) string {
					return `{"method":"POST","path":"/v1/tickets/` + id + "/" + verb + `","body":` + body + "}"
				}
				commands = append(commands, `{"method":"POST","path":"/v1/tickets","body":{"id":"`+id+`","subject":"Cannot sign in"}}`,
					on("assign", holder), on("release", "{}"), on("assign", holder), on("close", `{"reason":"Solved"}`))
			}
			w.unkeyed = true
			filling.step()
			_, err := w.call("/v1/batch", `{"commands":[`+strings.Join(commands, ",")+"]}")
			return err
		}
	})
	_, _, err = d.drive(ctx, actors, seedTimeout, func() {}, func() (time.Time, bool) { return time.Now(), turns.Add(1) <= int64(batches) })
	return batches * ticketsInABatch, errors.Join(err, d.keepRouterBusy(ctx), d.settle(ctx), runSQL(ctx, d.stack.DatabaseURL, "VACUUM ANALYZE", "CHECKPOINT"))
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
		return d.timeJob(ctx, d.api.EraseTicket, "old-"+strconv.Itoa(rand.IntN(tickets)))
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

	alone, busy := "1-a0", "1-a1"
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
	if dry.WouldErase.Events < int64(tickets/historyAssignees*(eventsEach-1)) {
		return fmt.Errorf("the assignee had only %d events", dry.WouldErase.Events)
	}
	b.screen.section("Erasure in a log of "+number(head)+" events", append(rows,
		rates[0].row("Commands alone"),
		atLeast("  while tickets are erased one after another", rates[1].rate/rates[0].rate, 0.7),
		atLeast("  while an assignee is erased", meanwhile.rate/rates[0].rate, 0.7),
		row{"  which then takes", took.Round(100 * time.Millisecond).String()})...)
	return nil
}
