package main

import (
	"context"
	"database/sql"
	"errors"
	"os"

	_ "github.com/lib/pq"

	"allot/internal/local"
)

// naiveConnections stays under Postgres's default of 100.
const naiveConnections = 50

// naiveDesk is the obvious way to enforce a capacity: count, then assign, in one
// transaction at the default isolation. It has every advantage that doesn't fix
// the race: it reads the primary, by an index, with no pause between the steps.
type naiveDesk struct{ db *sql.DB }

// withNaiveDesk gives the baseline a Postgres of its own for the length of work.
func withNaiveDesk(ctx context.Context, work func(naiveDesk) error) (err error) {
	dir, err := os.MkdirTemp("", "allot-naive-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	pg, err := local.StartPostgres(ctx, dir, local.PostgresOptions{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pg.Stop()) }()

	db, err := sql.Open("postgres", pg.URL("postgres"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	db.SetMaxOpenConns(naiveConnections)
	db.SetMaxIdleConns(naiveConnections)
	if _, err := db.ExecContext(ctx, `
		CREATE TABLE tickets (round int, id int, assignee int, PRIMARY KEY (round, id));
		CREATE INDEX ON tickets (assignee)`); err != nil {
		return err
	}
	return work(naiveDesk{db})
}

// race has each client try to give a ticket of its own to the round's assignee,
// and tells how many that assignee ends up holding.
func (d naiveDesk) race(ctx context.Context, round, clients, capacity int) (held int, err error) {
	if _, err := d.db.ExecContext(ctx, "INSERT INTO tickets SELECT $1, generate_series(0, $2 - 1)", round, clients); err != nil {
		return 0, err
	}
	if err := together(ctx, clients, func(ctx context.Context, ticket int) error { return d.assign(ctx, round, ticket, capacity) }); err != nil {
		return 0, err
	}
	err = d.db.QueryRowContext(ctx, countHeld, round).Scan(&held)
	return held, err
}

const countHeld = "SELECT count(*) FROM tickets WHERE assignee = $1"

func (d naiveDesk) assign(ctx context.Context, round, ticket, capacity int) error {
	tx, err := d.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	var load int
	if err := tx.QueryRowContext(ctx, countHeld, round).Scan(&load); err != nil || load >= capacity {
		return err
	}
	if _, err := tx.ExecContext(ctx, "UPDATE tickets SET assignee = $1 WHERE round = $1 AND id = $2", round, ticket); err != nil {
		return err
	}
	return tx.Commit()
}
