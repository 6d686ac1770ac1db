package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"
)

// orm builds plain reads, and maps rows to structs. Sessions run the statements.
var orm = bun.NewDB(nil, pgdialect.New(), bun.WithDiscardUnknownColumns())

// session runs statements on a pool, a connection or a transaction, each under a timeout.
type session struct {
	pool *sql.DB
	on   interface {
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	}
	timeout time.Duration
	quota   *quota
	// workspace, if set, is every statement's $1. Postgres refuses a statement that
	// leaves a parameter unused, so a query that forgets its workspace can't run.
	workspace *WorkspaceID
}

func (s session) of(workspace WorkspaceID) session {
	s.workspace = &workspace
	return s
}

// unscoped is for a statement that concerns no workspace, within the transaction of one.
func (s session) unscoped() session {
	s.workspace = nil
	return s
}

func (s session) within(timeout time.Duration) session {
	s.timeout = timeout
	return s
}

func (s session) arguments(args []any) []any {
	if s.workspace == nil {
		return args
	}
	return append([]any{int64(*s.workspace)}, args...)
}

// exec runs a statement and counts its rows. On a pool, database/sql may run
// it twice if the connection breaks, so it must be idempotent.
func (s session) exec(ctx context.Context, statement string, args ...any) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	done, err := s.admit(ctx)
	if err != nil {
		return 0, err
	}
	defer done()
	result, err := s.on.ExecContext(ctx, statement, s.arguments(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// do is exec without the count.
func (s session) do(ctx context.Context, statement string, args ...any) error {
	_, err := s.exec(ctx, statement, args...)
	return err
}

func (s session) query(ctx context.Context, read func(*sql.Rows) error, query string, args []any) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	done, err := s.admit(ctx)
	if err != nil {
		return err
	}
	defer done()
	rows, err := s.on.QueryContext(ctx, query, s.arguments(args)...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	if err := read(rows); err != nil {
		return err
	}
	return rows.Err()
}

// each runs a query and calls row for every row, holding none of them.
func (s session) each(ctx context.Context, row func(*sql.Rows) error, query string, args ...any) error {
	return s.query(ctx, func(rows *sql.Rows) (err error) {
		for err == nil && rows.Next() {
			err = row(rows)
		}
		return err
	}, query, args)
}

// impatiently is for a read that is nearly always quick, although the session allows it long. It is given an
// ordinary call's time at first and more on each try, so a link that has gone silent doesn't hold it for all of that.
func (s session) impatiently(ctx context.Context, read func(session) error) error {
	for limit := callTimeout; limit < s.timeout && s.on == s.pool; limit *= 3 {
		began := time.Now()
		if err := read(s.within(limit)); err == nil || ctx.Err() != nil || time.Since(began) < limit {
			return err
		}
	}
	return read(s)
}

// all returns a query's rows, as structs or as the values of its one column.
func all[T any](ctx context.Context, s session, query string, args ...any) (found []T, err error) {
	err = s.query(ctx, func(rows *sql.Rows) error { return orm.ScanRows(ctx, rows, &found) }, query, args)
	return found, err
}

// one returns a query's first row, or sql.ErrNoRows.
func one[T any](ctx context.Context, s session, query string, args ...any) (first T, err error) {
	found, err := all[T](ctx, s, query, args...)
	if err == nil && len(found) == 0 {
		err = sql.ErrNoRows
	}
	if err != nil {
		return first, err
	}
	return found[0], nil
}

// orElse names what it means that a query found no row.
func orElse(err, missing error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return missing
	}
	return err
}

// guardSQL has Postgres end the session of a node that freezes while it holds locks.
const guardSQL = `SET LOCAL idle_in_transaction_session_timeout = '1s'`

// begin starts a transaction, which must start within the timeout and then lasts until end is called.
func (s session) begin(ctx context.Context, options *sql.TxOptions, settings string) (tx *sql.Tx, end func(), err error) {
	life, cancel := context.WithCancel(ctx)
	starting := time.AfterFunc(s.timeout, cancel)
	defer starting.Stop()
	done, err := s.admit(life)
	if err != nil {
		cancel()
		return nil, nil, err
	}
	if tx, err = s.pool.BeginTx(life, options); err != nil {
		cancel()
		done()
		return nil, nil, err
	}
	end = func() {
		_ = tx.Rollback() // It fails only if the transaction is over anyway.
		cancel()
		done()
	}
	if s.on = tx; settings != "" {
		if err := s.unscoped().do(life, settings); err != nil {
			end()
			return nil, nil, err
		}
	}
	return tx, end, nil
}

func (s session) runIn(ctx context.Context, options *sql.TxOptions, settings string, work func(session) error) error {
	tx, end, err := s.begin(ctx, options, settings)
	if err != nil {
		return err
	}
	defer end()
	s.on = tx
	if err := work(s); err != nil {
		return err
	}
	return tx.Commit()
}

// transact runs work all or nothing. It must not pause between statements.
func (s session) transact(ctx context.Context, work func(session) error) error {
	return s.runIn(ctx, nil, guardSQL, work)
}

// snapshot runs read on one snapshot. Keep it short: while it lasts, Postgres can't clear away old rows.
func (s session) snapshot(ctx context.Context, read func(session) error) error {
	return s.runIn(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, "", read)
}
