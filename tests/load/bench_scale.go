package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"allot/tests/internal/stack"
)

const (
	jobTimeout = 30 * time.Minute
	// heldEach is how many tickets each assignee holds, for the list of them to return.
	heldEach = 3
)

// sizedDesk is a deployment of its own, whose clients reach all over its data.
type sizedDesk struct {
	*system
	commanders, readers, heldListers, statusListers []actor
}

func (b *bench) openDesk(ctx context.Context, s *stack.Stack, tickets int) (d sizedDesk, err error) {
	d.system = allotOf(s)
	seeding := b.screen.progress("Creating "+number(tickets)+" tickets", tickets)
	defer seeding.finish()
	assignees := tickets / 100
	c, err := d.cast(ctx, assignees, tickets-heldEach*assignees, seeding.step)
	if err != nil {
		return d, err
	}
	if err := d.post(ctx, heldEach*assignees, "/v1/tickets", func(i int) string {
		return `{"id":"held-` + strconv.Itoa(i) + `","subject":"Cannot sign in",` + ifRoom(c.assignee(i % assignees))[1:]
	}); err != nil {
		return d, err
	}
	anyAssignee := func() string { return c.assignee(rand.IntN(assignees)) }
	clients := min(b.Clients, c.tickets)
	d.commanders = actorsOf(clients, func(i int) actor {
		// Each client keeps to its own share of the tickets, so none is refused.
		return assignAndRelease(func(int) (string, string) {
			return c.ticket(i + clients*rand.IntN(c.tickets/clients)), ifRoom(anyAssignee())
		})
	})
	d.readers = readersOf(b.Clients/4, func() string { return "/v1/tickets/" + c.ticket(rand.IntN(c.tickets)) })
	d.heldListers = readersOf(b.Clients/4, func() string { return "/v1/tickets?status=assigned&assignee_id=" + anyAssignee() })
	d.statusListers = readersOf(b.Clients/4, func() string { return "/v1/tickets?status=assigned&limit=20" })
	// As autovacuum and the checkpointer would have done by the time that a real desk is this large.
	return d, errors.Join(d.keepRouterBusy(ctx), d.settle(ctx), runSQL(ctx, s.DatabaseURL, "VACUUM ANALYZE", "CHECKPOINT"))
}

func (b *bench) scale(ctx context.Context) (err error) {
	var desks []sizedDesk
	for _, tickets := range []int{b.Tickets / 10, b.Tickets} {
		s, startErr := b.startStack(ctx, stack.Options{Env: []string{"ALLOT_RECONCILE_EVERY=24h"}})
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, s.Stop()) }()
		desk, openErr := b.openDesk(ctx, s, tickets)
		if openErr != nil {
			return openErr
		}
		desks = append(desks, desk)
	}
	small, large := desks[0], desks[1]
	cached, err := large.cachedBytes(ctx)
	if err != nil {
		return err
	}

	var (
		rates, ratios []row
		unhindered    float64
	)
	for _, work := range []struct {
		name         string
		small, large []actor
	}{
		{"Read any ticket", small.readers, large.readers},
		{"List any assignee's tickets", small.heldListers, large.heldListers},
		{"List 20 by status", small.statusListers, large.statusListers},
		{"Assign and release any ticket", small.commanders, large.commanders},
	} {
		f, err := b.alternate(ctx, work.name, b.Round, small.closedLoop(work.small), large.closedLoop(work.large))
		if err != nil {
			return err
		}
		rates = append(rates, f[0].row(work.name+", of "+number(b.Tickets/10)), f[1].row(work.name+", of "+number(b.Tickets)))
		ratios, unhindered = append(ratios, atLeast(work.name, f[1].rate/f[0].rate, 0.8)), f[1].rate
	}
	b.screen.section("A small desk and a large one", rates...)
	b.screen.section("The large against the small", append(ratios, row{"Redis's memory", number(cached/int64(b.Tickets)) + " bytes a ticket"})...)
	return b.jobs(ctx, large, unhindered)
}

// jobs times the long work on an idle desk, and then what it costs commands on a busy one.
func (b *bench) jobs(ctx context.Context, d sizedDesk, unhindered float64) error {
	patient := d.api.WithTimeout(jobTimeout)
	rebuild := func() error { return d.rebuild(ctx) }
	reconcile := func() error {
		result, err := patient.Reconcile(ctx)
		if err == nil && result.Diverged > 0 {
			err = fmt.Errorf("reconcile found %d divergences", result.Diverged)
		}
		return err
	}
	verify := func() error {
		result, err := patient.Verify(ctx)
		if err == nil && len(result.Violations) > 0 {
			err = fmt.Errorf("verify found %d violations", len(result.Violations))
		}
		return err
	}
	var rows []row
	for _, job := range []struct {
		name string
		run  func() error
	}{{"Rebuild", rebuild}, {"Reconcile", reconcile}, {"Verify", verify}} {
		running, began := b.screen.progress(job.name, unknownTotal), time.Now()
		resident, err := d.peakMemory(ctx, job.run)
		if running.finish(); err != nil {
			return err
		}
		took := row{job.name, time.Since(began).Round(100 * time.Millisecond).String()}
		if job.name == "Rebuild" {
			took = under(job.name, time.Since(began), time.Minute)
		}
		rows = append(rows, took, memory("  node's memory", resident, memoryLimit))
		if job.name == "Reconcile" {
			continue
		}

		running = b.screen.progress(job.name+" under load", unknownTotal)
		var (
			meanwhile figure
			jobErr    error
		)
		done := make(chan struct{})
		resident, err = d.peakMemory(ctx, func() (err error) {
			go func() {
				defer close(done)
				jobErr = job.run()
			}()
			meanwhile, err = d.closedLoopUntil(ctx, d.commanders, b.Hold/3, done)
			<-done
			return errors.Join(err, jobErr)
		})
		if running.finish(); err != nil {
			return err
		}
		rows = append(rows, atLeast("  commands meanwhile, against without", meanwhile.rate/unhindered, 0.5), memory("  node's memory with both", resident, memoryLimit))
	}
	b.screen.section("Long work on "+number(b.Tickets)+" tickets", rows...)
	return nil
}

// rebuild returns once the new generation is live and the old one is gone.
func (s *system) rebuild(ctx context.Context) error {
	if err := s.api.Rebuild(ctx); err != nil {
		return err
	}
	for deadline := time.Now().Add(jobTimeout); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		var state struct{ Rebuild struct{ State, Error string } }
		raw, err := s.api.Do(ctx, http.MethodGet, "/v1/projections", nil)
		if err = errors.Join(err, json.Unmarshal(raw.Body, &state)); err != nil || state.Rebuild.State == "done" {
			return err
		}
		if state.Rebuild.State == "failed" {
			return errors.New("the rebuild failed: " + state.Rebuild.Error)
		}
	}
	return errors.New("the rebuild did not finish")
}

// storedBytes is the size of Allot's database, indexes and dead rows included.
func (s *system) storedBytes(ctx context.Context) (size int64, err error) {
	db, err := sql.Open("postgres", s.stack.DatabaseURL)
	if err != nil {
		return 0, err
	}
	err = db.QueryRowContext(ctx, `SELECT pg_database_size(current_database())`).Scan(&size)
	return size, errors.Join(err, db.Close())
}

func (s *system) cachedBytes(ctx context.Context) (int64, error) {
	options, err := redis.ParseURL(s.stack.RedisURL)
	if err != nil {
		return 0, err
	}
	cache := redis.NewClient(options)
	info := cache.InfoMap(ctx, "memory")
	size, err := strconv.ParseInt(info.Item("Memory", "used_memory"), 10, 64)
	return size, errors.Join(info.Err(), err, cache.Close())
}
