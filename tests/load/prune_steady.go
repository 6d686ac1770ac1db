package main

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	spans = 10
	// looksPerSpan is how often the stores are measured and the log is pruned.
	looksPerSpan = 6
	// A store has levelled off if its peak after settledSpans is at most mostGrowth times its peak before. Steady growth would make that 1.43.
	settledSpans = 7
	mostGrowth   = 1.1

	steadyClients = 64
)

// footprint is what the stores hold at one moment.
type footprint struct {
	at   time.Duration
	head int64
	// postgres is every table with its indexes, in bytes. lasting leaves out allot_commits.
	postgres, lasting, redis int64
}

// steady sends no idempotency keys, as their outcomes are kept for 25 hours whatever the span.
func (c *pruneCommand) steady(ctx context.Context, screen console, s *system) error {
	if c.Naptime > 0 {
		if err := runSQL(ctx, s.stack.DatabaseURL, fmt.Sprintf(`ALTER SYSTEM SET autovacuum_naptime = %.0f`, c.Naptime.Seconds()), `SELECT pg_reload_conf()`); err != nil {
			return err
		}
	}
	db, err := sql.Open("postgres", s.stack.DatabaseURL)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }()
	options, err := redis.ParseURL(s.stack.RedisURL)
	if err != nil {
		return err
	}
	cache := redis.NewClient(options)
	defer func() { _ = cache.Close() }()
	actors, err := s.lives(ctx, steadyClients, false)
	if err != nil {
		return err
	}

	var (
		seen    []footprint
		sent    offered
		began   = time.Now()
		running = screen.progress("Running for "+(spans*c.Span).String(), unknownTotal)
	)
	defer running.finish()
	if err := sample(ctx, c.Span/looksPerSpan, func() error {
		now, err := s.footprint(ctx, db, cache)
		now.at = time.Since(began)
		seen = append(seen, now)
		if through := headAt(seen, now.at-c.Span); err == nil && through > 0 && !c.KeepAll {
			_, err = s.prune(ctx, through)
		}
		return err
	}, func() (err error) {
		sent, err = s.openLoop(ctx, actors, float64(c.Rate), spans*c.Span)
		return err
	}); err != nil {
		return err
	}
	running.finish()
	c.reportSteady(screen, seen, sent)
	return nil
}

func (s *system) footprint(ctx context.Context, db *sql.DB, cache *redis.Client) (f footprint, err error) {
	if err := db.QueryRowContext(ctx, `SELECT sum(bytes)::bigint, (sum(bytes) FILTER (WHERE relname <> 'allot_commits'))::bigint
		FROM pg_stat_user_tables, pg_total_relation_size(relid) bytes`).
		Scan(&f.postgres, &f.lasting); err != nil {
		return f, err
	}
	info, err := cache.InfoMap(ctx, "memory").Result()
	if err != nil {
		return f, err
	}
	if f.redis, err = strconv.ParseInt(info["Memory"]["used_memory"], 10, 64); err != nil {
		return f, err
	}
	f.head, err = s.api.Head(ctx)
	return f, err
}

// headAt is the last head that was seen by then, or 0.
func headAt(seen []footprint, at time.Duration) (head int64) {
	for _, f := range seen {
		if f.at <= at {
			head = f.head
		}
	}
	return head
}

// peakUntil is the most that each store had held by then.
func peakUntil(seen []footprint, at time.Duration) (peak footprint) {
	for _, f := range seen {
		if f.at <= at {
			peak = footprint{f.at, f.head, max(peak.postgres, f.postgres), max(peak.lasting, f.lasting), max(peak.redis, f.redis)}
		}
	}
	return peak
}

func (c *pruneCommand) reportSteady(screen console, seen []footprint, sent offered) {
	megabytes := func(n int64) string { return fmt.Sprintf("%.1f MB", float64(n)/1e6) }
	rows := []row{{"Span", "Events written", "Postgres", "Without allot_commits", "Redis"}}
	for span := range time.Duration(spans) {
		peak := peakUntil(seen, (span+1)*c.Span)
		rows = append(rows, row{strconv.Itoa(int(span + 1)), number(peak.head), megabytes(peak.postgres), megabytes(peak.lasting), megabytes(peak.redis)})
	}
	screen.section(fmt.Sprintf("The most held so far, at %s commands a second with %v kept", number(int(sent.accepted.rate)), c.Span), rows...)

	early, late := peakUntil(seen, settledSpans*c.Span), peakUntil(seen, spans*c.Span)
	growth := func(name string, before, after int64) row {
		ratio := float64(after) / float64(before)
		return judged(name, fmt.Sprintf("%.2f×", ratio), ratio <= mostGrowth, fmt.Sprintf("%g× or less", mostGrowth))
	}
	screen.section(fmt.Sprintf("Growth after span %d", settledSpans),
		growth("Postgres", early.postgres, late.postgres),
		growth("Without allot_commits, which keeps 10 minutes", early.lasting, late.lasting),
		growth("Redis", early.redis, late.redis))
}
