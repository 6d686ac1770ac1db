package main

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"allot/internal/cadence"
	"allot/tests/internal/audit"
	"allot/tests/internal/client"
	"allot/tests/internal/stack"
)

const (
	upgradeAssignees = 100
	// upgradePatience bounds each wait of a run.
	upgradePatience = time.Hour
	// warmCommands is how long commands run on the old node alone.
	warmCommands = 3 * time.Second
)

//go:embed upgrade_seed.sql
var upgradeSeedSQL string

// seedSQL writes a history in which each ticket has that many events.
func seedSQL(assignees, tickets, steps int) string {
	return fmt.Sprintf(`CREATE TEMP TABLE size AS SELECT %d::bigint AS assignees, %d::bigint AS tickets, %d::bigint AS steps; ANALYZE size;`,
		assignees, tickets, steps) + upgradeSeedSQL
}

type upgradeCommand struct {
	From    string `required:"" type:"existingfile" placeholder:"BINARY" help:"An Allot of format 1."`
	Tickets int    `default:"1000000" help:"Tickets in the database. With five events each, a million need 15 GB of disk."`
	Events  int    `default:"5000000" help:"Their events: the same number for each, and at least three."`
	Clients int    `default:"8" help:"Clients that send commands throughout, each up to 50 a second."`
	Kills   int    `default:"0" help:"Times to kill the migrating node: first in the migration, then while it builds indexes."`
}

// upgradeRun has one node of format 1, and two of this checkout.
type upgradeRun struct {
	upgradeCommand
	*target
	screen console
	db     *sql.DB
	old    *stack.Node
	next   []*stack.Node
	rows   []row
}

func (c upgradeCommand) Run(ctx context.Context, screen console) (err error) {
	if err := cmp.Or(within("tickets", c.Tickets, upgradeAssignees, 10_000_000), within("events", c.Events, 3*c.Tickets, 50_000_000),
		within("clients", c.Clients, 1, maxClients), within("kills", c.Kills, 0, 20)); err != nil {
		return err
	}
	u := &upgradeRun{upgradeCommand: c, target: &target{prefix: "load-"}, screen: screen}
	if u.own, err = stack.Start(ctx, stack.Options{Nodes: -1}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, u.own.Stop()) }()
	if u.db, err = sql.Open("postgres", u.own.DatabaseURL); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, u.db.Close()) }()
	for range 3 {
		node, err := u.own.NewNode()
		if err != nil {
			return err
		}
		u.nodes = append(u.nodes, node.Client)
	}
	u.old, u.next = u.own.Nodes[0], u.own.Nodes[1:]
	u.old.Binary = c.From

	if err := u.seed(ctx); err != nil {
		return err
	}
	callers, calling := startCallers(ctx, u.target, c.Clients)
	if err := errors.Join(u.upgrade(calling, callers), callers.stop()); err != nil {
		return err
	}
	screen.section("Upgrade", u.rows...)
	return u.check(ctx)
}

func (u *upgradeRun) note(name, format string, args ...any) {
	u.rows = append(u.rows, row{name, fmt.Sprintf(format, args...)})
}

// seed leaves the old node serving a full database from its read model.
func (u *upgradeRun) seed(ctx context.Context) error {
	defer u.screen.progress("Filling a database of format 1", unknownTotal).finish()
	if err := errors.Join(u.old.Restart(ctx), u.old.Stop()); err != nil {
		return err
	}
	steps := u.Events / u.Tickets
	if err := runSQL(ctx, u.own.DatabaseURL, seedSQL(upgradeAssignees, u.Tickets, steps), `VACUUM ANALYZE`, `CHECKPOINT`); err != nil {
		return fmt.Errorf("fill the database, which --from must have made in format 1: %w", err)
	}
	// Redis holds the read model of the empty desk, and a rebuild is faster than following the whole log.
	if err := errors.Join(u.own.Redis.Restart(ctx), u.old.Restart(ctx)); err != nil {
		return err
	}
	var stored string
	err := u.db.QueryRowContext(ctx, `SELECT pg_size_pretty(pg_database_size(current_database()))`).Scan(&stored)
	u.audit = audit.New(u.prefix, int64(upgradeAssignees+u.Tickets*steps))
	u.note("Database", "%s tickets, %s events, %s", number(u.Tickets), number(u.audit.Head()), stored)
	return cmp.Or(err, pollUntil(ctx, func() (bool, error) { return servesFromRedis(ctx, u.old), nil }))
}

func servesFromRedis(ctx context.Context, node *stack.Node) bool {
	stats, err := node.Client.Stats(ctx, client.Freshness{})
	return err == nil && stats.Projection.Source == client.FromReadModel
}

func (u *upgradeRun) upgrade(ctx context.Context, callers *steadyCallers) error {
	defer u.screen.progress("Upgrading", unknownTotal).finish()
	endPhase := func(name string) error {
		phase, err := callers.endPhase(ctx)
		u.note(name, "%s", phase)
		return err
	}
	cadence.Sleep(ctx, warmCommands)
	if err := endPhase("Before"); err != nil {
		return err
	}
	started := time.Now()
	if u.Kills > 0 {
		if err := u.killMigration(ctx); err != nil {
			return err
		}
	}
	if err := u.next[0].Restart(ctx); err != nil {
		return err
	}
	if err := cmp.Or(u.old.Stop(), endPhase("During the migration"), u.next[1].Restart(ctx)); err != nil {
		return err
	}
	if err := u.awaitIndexes(ctx, started); err != nil {
		return err
	}
	return cmp.Or(endPhase("While indexes are built"), u.awaitReadModel(ctx, started))
}

// killMigration catches the migration at its last table, by holding that.
func (u *upgradeRun) killMigration(ctx context.Context) error {
	tx, err := u.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, `LOCK subscriptions IN ACCESS SHARE MODE`); err != nil {
		return err
	}
	if err := u.next[0].Launch(); err != nil {
		return err
	}
	return cmp.Or(pollUntil(ctx, func() (waiting bool, err error) {
		err = tx.QueryRowContext(ctx, `SELECT EXISTS (
			SELECT FROM pg_locks WHERE relation = 'subscriptions'::regclass AND mode = 'AccessExclusiveLock' AND NOT granted)`).Scan(&waiting)
		return waiting, err
	}), u.next[0].Kill())
}

// awaitIndexes spreads the remaining kills over the indexes.
func (u *upgradeRun) awaitIndexes(ctx context.Context, started time.Time) error {
	total, kills := 0, min(u.Kills, 1)
	err := pollUntil(ctx, func() (bool, error) {
		var left, building int
		if err := u.db.QueryRowContext(ctx, `SELECT (SELECT count(*) FROM allot_pending_indexes), (SELECT count(*) FROM pg_stat_progress_create_index)`).
			Scan(&left, &building); err != nil || left == 0 {
			return true, err
		}
		if total = max(total, left); building == 0 || kills == u.Kills || (total-left)*u.Kills < kills*total {
			return false, nil
		}
		for _, node := range u.next {
			if metrics, _ := node.Client.Metrics(ctx); strings.Contains(metrics, `allot_lease_held{role="replicator"} 1`) {
				kills++
				return false, errors.Join(node.Kill(), node.Restart(ctx))
			}
		}
		return false, nil
	})
	u.note("Indexes built after", "%.1f s", time.Since(started).Seconds())
	u.note("Kills", "%d", kills)
	return err
}

func (u *upgradeRun) awaitReadModel(ctx context.Context, started time.Time) error {
	err := pollUntil(ctx, func() (bool, error) { return servesFromRedis(ctx, u.next[0]), nil })
	u.note("Reads from Redis within", "%.1f s", time.Since(started).Seconds())
	return err
}

// check audits what the callers did from outside, and has the service verify the whole log.
func (u *upgradeRun) check(ctx context.Context) error {
	checking := u.screen.progress("Verifying", unknownTotal)
	defer checking.finish()
	api := u.next[0].Client.WithTimeout(upgradePatience)
	for event, err := range api.Log(ctx, u.audit.Head(), client.EventFilter{}) {
		if err != nil {
			return err
		}
		u.audit.Fold(event)
	}
	u.audit.EndOfLog()
	verified, err := api.Verify(ctx)
	if checking.finish(); err != nil {
		return err
	}
	rows := []row{
		{"Commands", fmt.Sprintf("%s events audited against what was acknowledged, violations: %d", number(u.audit.Events), len(u.audit.Violations()))},
		{"Verify", fmt.Sprintf("%s events of %s, violations: %d", number(verified.Events), number(u.audit.Head()), len(verified.Violations))},
	}
	for _, violation := range u.audit.Violations() {
		rows = append(rows, row{"", fmt.Sprint(violation)})
	}
	for _, violation := range verified.Violations[:min(len(verified.Violations), 5)] {
		rows = append(rows, row{"", string(violation)})
	}
	u.screen.section("Audit", rows...)
	if len(u.audit.Broken())+len(verified.Violations) > 0 || verified.Events != u.audit.Head() {
		return errAuditFailed
	}
	return nil
}

func pollUntil(ctx context.Context, condition func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, upgradePatience)
	defer cancel()
	for {
		if met, err := condition(); met || err != nil {
			return err
		}
		if !cadence.Sleep(ctx, 50*time.Millisecond) {
			return ctx.Err()
		}
	}
}
