package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"allot/tests/internal/client"
	"allot/tests/internal/stack"
)

const (
	timesAsked = 3
	aMonth     = "?from=2025-01-01T00:00:00Z&to=2025-02-01T00:00:00Z&interval=day"
	aYear      = "?from=2025-01-01T00:00:00Z&to=2026-01-01T00:00:00Z&interval=day"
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

// fillReports writes the log, and times the node as it counts that.
func (b *bench) fillReports(ctx context.Context, d *system, db *sql.DB, tickets int) ([]row, error) {
	events := tickets * reportEventsEach
	writing := b.screen.progress("Writing events", events)
	err := d.whileStopped(ctx, func() error { return writePast(ctx, db, tickets, writing.step) })
	if writing.finish(); err != nil {
		return nil, err
	}
	defer b.screen.progress("Filling the reports in", unknownTotal).finish()
	began := time.Now()
	err = awaitReports(ctx, d.stack.DatabaseURL)
	took := time.Since(began)
	return []row{{"Filling them in", took.Round(100 * time.Millisecond).String(), number(int(float64(events)/took.Seconds())) + " events a second"}}, err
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

	var rows []row
	if b.NoLog {
		err = writeCounted(ctx, db, tickets, daysInYear)
	} else {
		rows, err = b.fillReports(ctx, d, db, tickets)
	}
	if err != nil {
		return err
	}
	var size string
	if err := db.QueryRowContext(ctx, `SELECT pg_size_pretty(pg_total_relation_size('allot_report_days'))`).Scan(&size); err != nil {
		return err
	}
	rows = append(rows, row{"Their size", size})

	defer b.screen.progress("Reporting", unknownTotal).finish()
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
			if err := writeCounted(ctx, db, tickets, daysInMonth); err != nil {
				return err
			}
		}
		before, badBefore := d.cpuSeconds(ctx, db)
		took, count, created, err := d.timeReport(ctx, ask.path)
		after, badAfter := d.cpuSeconds(ctx, db)
		if err := errors.Join(err, badBefore, badAfter); err != nil {
			return err
		}
		if ask.wholly && created != tickets {
			return fmt.Errorf("%s has %d tickets created, of %d", ask.path, created, tickets)
		}
		line := row{ask.name + ", " + number(count) + " rows", took.Round(time.Millisecond).String()}
		if ask.limit > 0 {
			line = under(line[0], took, ask.limit)
		}
		rows = append(rows, slices.Insert(line, 2, fmt.Sprintf("%.0f ms of processor time", 1000*after.since(before)/timesAsked)))
	}
	b.screen.section("Reports on "+number(tickets*reportEventsEach)+" events", rows...)
	return nil
}
