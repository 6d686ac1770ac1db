package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"allot/tests/internal/client"
	"allot/tests/internal/stack"
)

const (
	timesAsked = 5
	aMonth     = "?from=2025-01-01T00:00:00Z&to=2025-02-01T00:00:00Z&interval=day"
	aYear      = "?from=2025-01-01T00:00:00Z&to=2026-01-01T00:00:00Z&interval=day"
	// pairsPerRound is high as the difference sought is smaller than a machine's drift.
	pairsPerRound = 10
)

// awaitReports only watches: a request with min_sequence would do the reporter's work for it.
func awaitReports(ctx context.Context, url string) error {
	db, err := sql.Open("postgres", url)
	if err != nil {
		return err
	}
	return errors.Join(pollUntil(ctx, func() (done bool, err error) {
		err = db.QueryRowContext(ctx, `SELECT position >= (SELECT coalesce(max(sequence), 0) FROM allot_events WHERE workspace_id = 0)
			FROM allot_reports WHERE workspace_id = 0`).Scan(&done)
		return done, err
	}), db.Close())
}

// timeReport returns the median time to a report's last byte, its rows, and the tickets that they have as created.
func (s *system) timeReport(ctx context.Context, path string) (took time.Duration, rows, created int, err error) {
	var (
		times []time.Duration
		raw   client.Raw
	)
	for range timesAsked {
		began := time.Now()
		if raw, err = s.api.WithTimeout(jobTimeout).Do(ctx, http.MethodGet, "/v1/reports/"+path, nil); err != nil {
			return 0, 0, 0, err
		}
		times = append(times, time.Since(began))
	}
	var answer struct{ Items []struct{ Created int } }
	if err := json.Unmarshal(raw.Body, &answer); err != nil || answer.Items == nil {
		return 0, 0, 0, fmt.Errorf("%s answered %.300s", path, raw.Body)
	}
	for _, item := range answer.Items {
		created += item.Created
	}
	slices.Sort(times)
	return times[timesAsked/2], len(answer.Items), created, nil
}

func (b *bench) reports(ctx context.Context) (err error) {
	s, err := b.startStack(ctx, stack.Options{Env: []string{"ALLOT_RECONCILE_EVERY=24h"}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()
	db, err := sql.Open("postgres", s.DatabaseURL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	d, tickets := allotOf(s), (b.Events+reportEventsEach-1)/reportEventsEach
	events := tickets * reportEventsEach

	writing := b.screen.progress("Writing events", events)
	err = d.whileStopped(ctx, func() error { return writePast(ctx, db, tickets, writing.step) })
	if writing.finish(); err != nil {
		return err
	}
	defer b.screen.progress("Reporting", unknownTotal).finish()
	began, size := time.Now(), ""
	if err := awaitReports(ctx, s.DatabaseURL); err != nil {
		return err
	}
	took := time.Since(began)
	if err := db.QueryRowContext(ctx, `SELECT pg_size_pretty(pg_total_relation_size('allot_report_days'))`).Scan(&size); err != nil {
		return err
	}
	rows := []row{{"Filling them in", took.Round(100 * time.Millisecond).String(), number(int(float64(events)/took.Seconds())) + " events a second"}, {"Their size", size}}

	for _, ask := range []struct {
		name, path        string
		limit             time.Duration
		wholly, inJanuary bool
	}{
		{name: "Queues, a month by day", path: "queues" + aMonth, limit: 300 * time.Millisecond},
		{name: "  in Kathmandu", path: "queues" + aMonth + "&zone=Asia/Kathmandu", limit: 300 * time.Millisecond},
		{name: "Queues, a year by day", path: "queues" + aYear, limit: 5 * time.Second, wholly: true},
		{name: "Assignees, a month by day", path: "assignees" + aMonth},
		{name: "Assignees, a year by day", path: "assignees" + aYear},
		{name: "Queues, a month with all the events", path: "queues" + aMonth, limit: 300 * time.Millisecond, wholly: true, inJanuary: true},
	} {
		if ask.inJanuary {
			if err := squeezeIntoJanuary(ctx, db); err != nil {
				return err
			}
		}
		took, count, created, err := d.timeReport(ctx, ask.path)
		if err != nil {
			return err
		}
		if ask.wholly && created != tickets {
			return fmt.Errorf("%s has %d tickets created, of %d", ask.path, created, tickets)
		}
		line := row{ask.name + ", " + number(count) + " rows", took.Round(time.Millisecond).String()}
		if ask.limit > 0 {
			line = under(line[0], took, ask.limit)
		}
		rows = append(rows, line)
	}
	b.screen.section("Reports on "+number(events)+" events", rows...)
	return nil
}

// wholeLives is clients that each create a ticket, assign it to their own assignee and close it, over and over.
func (s *system) wholeLives(ctx context.Context, clients int) ([]actor, error) {
	c, err := s.cast(ctx, clients, 0, func() {})
	return actorsOf(clients, func(i int) actor {
		applied := 0
		return func(w *wire) error {
			ticket := c.ticket(i) + "-" + strconv.Itoa(applied/3)
			path, body := "/v1/tickets", `{"id":"`+ticket+`"}`
			switch applied % 3 {
			case 1:
				path, body = path+"/"+ticket+"/assign", ifRoom(c.assignee(i))
			case 2:
				path, body = path+"/"+ticket+"/close", "{}"
			}
			_, err := w.call(path, body)
			if err == nil {
				applied++
			}
			return err
		}
	}), err
}

// reporting compares short rounds of commands with the reports kept and halted. Renaming their
// table halts them and nothing else: the reporter then fails on one small query a second.
func (b *bench) reporting(ctx context.Context) (err error) {
	db, err := sql.Open("postgres", b.stack.DatabaseURL)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	releasing, err := b.allot.spread(ctx, b.Clients/2)
	if err != nil {
		return err
	}
	closing, err := b.allot.wholeLives(ctx, b.Clients/2)
	if err != nil {
		return err
	}
	commands := thenSettle(b.allot.closedLoop(append(releasing, closing...)), b.allot)
	rate := func(halted bool) (float64, error) {
		before, after := "", ""
		if halted {
			before, after = `ALTER TABLE allot_reports RENAME TO halted`, `ALTER TABLE halted RENAME TO allot_reports`
		}
		if _, err := db.ExecContext(ctx, before); err != nil {
			return 0, err
		}
		f, err := commands(ctx, b.Round/2)
		if _, undoing := db.ExecContext(ctx, after); err != nil || undoing != nil {
			return 0, errors.Join(err, undoing)
		}
		return f.rate, awaitReports(ctx, b.stack.DatabaseURL)
	}

	pairs := b.Rounds * pairsPerRound
	running := b.screen.progress("Commands with and without the reports", pairs)
	defer running.finish()
	if _, err := rate(false); err != nil {
		return err
	}
	var sum, squares, all float64
	for pair := range pairs {
		rates := map[bool]float64{}
		// Taking turns to go first cancels a steady drift.
		for _, halted := range []bool{pair%2 == 0, pair%2 != 0} {
			if rates[halted], err = rate(halted); err != nil {
				return err
			}
		}
		ratio := math.Log(rates[false] / rates[true])
		sum, squares, all = sum+ratio, squares+ratio*ratio, all+rates[false]
		running.step()
	}
	n := float64(pairs)
	cost, standardError := 100*(1-math.Exp(sum/n)), 100*math.Sqrt((squares-sum*sum/n)/(n-1)/n)
	b.screen.section(fmt.Sprintf("Keeping the reports, in %d pairs of rounds of %v", pairs, b.Round/2),
		row{"Commands with the reports", number(int(all/n)) + " a second"},
		judged("What they cost", fmt.Sprintf("%.1f%%, with a standard error of %.1f", cost, standardError), cost < 5, "under 5%"))
	return nil
}
