// Package store is Allot's Postgres: the only authority, and the only place with SQL.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"time"

	"github.com/lib/pq"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"
)

const (
	// callTimeout bounds an ordinary call, waiting for a connection included.
	callTimeout = 3 * time.Second
	// bulkTimeout bounds a call whose work grows with the data.
	bulkTimeout = 2 * time.Minute

	writeConnections      = 2
	backgroundConnections = 8
	readConnections       = 12
	maxIdleTime           = time.Minute
)

// Store has a pool each for commands, background work and queries, so that a
// flood of one can't starve the others.
type Store struct {
	writes *sql.DB
	db     *bun.DB
	reader Reader
}

// Reader is the part of a Store that can't write.
type Reader struct{ db *bun.DB }

// Open connects, and fails with advice if the database can't serve Allot.
func Open(ctx context.Context, url string) (*Store, error) {
	hosts, err := parseAddress(url)
	if err != nil {
		return nil, err
	}
	connector := &connector{hosts: hosts}
	pool := func(size int) *sql.DB {
		db := sql.OpenDB(connector)
		db.SetMaxOpenConns(size)
		db.SetMaxIdleConns(size)
		db.SetConnMaxIdleTime(maxIdleTime)
		return db
	}
	s := &Store{
		writes: pool(writeConnections),
		db:     bun.NewDB(pool(backgroundConnections), pgdialect.New(), bun.WithDiscardUnknownColumns()),
		reader: Reader{bun.NewDB(pool(readConnections), pgdialect.New(), bun.WithDiscardUnknownColumns())},
	}
	if err := s.checkServer(ctx, hosts[0]); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Reader returns the handle for queries.
func (s *Store) Reader() Reader { return s.reader }

// Close closes every connection.
func (s *Store) Close() error {
	return errors.Join(s.writes.Close(), s.db.Close(), s.reader.db.Close())
}

// Writable fails unless Postgres answers and accepts writes.
func (s *Store) Writable(ctx context.Context) error {
	var readOnly bool
	if err := scan(ctx, s.db.NewRaw(`SELECT current_setting('transaction_read_only')::boolean`), &readOnly); err != nil {
		return err
	}
	if readOnly {
		return errors.New("the database is read-only")
	}
	return nil
}

// Unavailable reports whether err means that Postgres is out of reach or busy,
// so that the same call may work later.
func Unavailable(err error) bool {
	if failure := pq.As(err); failure != nil && !errors.Is(err, errUnreachable) {
		switch failure.Code.Class() {
		case "08", "25", "40", "53", "55", "57", "58":
			return true
		}
		return false
	}
	if _, ok := errors.AsType[net.Error](err); ok {
		return true
	}
	for _, cause := range []error{
		errUnreachable, driver.ErrBadConn, sql.ErrConnDone, sql.ErrTxDone, io.EOF, io.ErrUnexpectedEOF, context.Canceled,
	} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return false
}

type scanner interface {
	Scan(ctx context.Context, dest ...any) error
}

// scan runs a query under the ordinary timeout.
func scan(ctx context.Context, query scanner, dest ...any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return query.Scan(ctx, dest...)
}

// exec runs a statement under the ordinary timeout and counts its rows.
// database/sql may run it twice if the connection breaks, so it must be idempotent.
func (s *Store) exec(ctx context.Context, statement string, args ...any) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	result, err := s.db.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// each runs a query and calls row for every row, holding none of them.
func each(ctx context.Context, db querier, timeout time.Duration, row func(*sql.Rows) error, query string, args ...any) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := row(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// snapshot runs read on one snapshot. Keep it short: while it lasts, Postgres can't prune.
func (s *Store) snapshot(ctx context.Context, read func(context.Context, bun.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, bulkTimeout)
	defer cancel()
	return s.db.RunInTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}, read)
}
