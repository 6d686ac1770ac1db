// Package store is Allot's Postgres: the only authority, and the only place with SQL.
//
// A Store is the deployment. All of a desk is reached through a Workspace.
package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"
	"golang.org/x/sync/semaphore"
)

const (
	// callTimeout bounds an ordinary call, waiting for a connection included.
	callTimeout = 3 * time.Second
	// bulkTimeout bounds a call whose work grows with the data.
	bulkTimeout = 2 * time.Minute
	maxIdleTime = time.Minute
)

// Store has a pool for each kind of work, so that a flood of one can't starve the others.
type Store struct {
	// writes loads and commits batches. control keeps leases, and watches keys and logs.
	// background follows the logs, and bulk walks whole tables. requests serves all else that a caller asks for.
	writes, control, background, bulk, requests session

	pools  []*sql.DB
	shared sharedCommits
	early  *semaphore.Weighted
	woken  chan WorkspaceID
	// citus is whether the database had the extension when Identity last looked.
	citus atomic.Bool
}

// Open connects, and fails with advice if the database can't serve Allot.
func Open(ctx context.Context, url string) (*Store, error) {
	hosts, err := parseAddress(url)
	if err != nil {
		return nil, err
	}
	connector := &connector{hosts: hosts}
	s := &Store{woken: make(chan WorkspaceID, maxWoken), early: semaphore.NewWeighted(maxEarly)}
	pool := func(size int, timeout time.Duration) session {
		db := connector.pool(size)
		s.pools = append(s.pools, db)
		return session{pool: db, on: db, timeout: timeout}
	}
	s.writes, s.control, s.background = pool(6, callTimeout), pool(2, callTimeout), pool(4, callTimeout)
	s.bulk, s.requests = pool(3, bulkTimeout), pool(7, callTimeout)
	// The other two need none: a workspace commits one batch at a time, and control serves no workspace.
	for _, shared := range []*session{&s.background, &s.bulk, &s.requests} {
		shared.quota = newQuota(shared.pool.Stats().MaxOpenConnections)
	}
	connector.ask = func(ctx context.Context, query string) (bool, error) { return one[bool](ctx, s.control, query) }
	if err := checkServer(ctx, s.control.pool, hosts[0]); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close closes every connection.
func (s *Store) Close() (err error) {
	for _, pool := range s.pools {
		err = errors.Join(err, pool.Close())
	}
	return err
}

// Writable fails unless Postgres answers and accepts writes.
func (s *Store) Writable(ctx context.Context) error {
	readOnly, err := one[bool](ctx, s.control, `SELECT current_setting('transaction_read_only')::boolean`)
	if readOnly {
		return errors.New("the database is read-only")
	}
	return err
}

// lostWorker matches the ways in which Citus tells of that with no code of its own.
var lostWorker = regexp.MustCompile(`connection|failed to prepare transaction|could not commit transaction`)

// Unavailable reports whether err means that Postgres is out of reach or busy,
// so that the same call may work later.
func Unavailable(err error) bool {
	if failure := pq.As(err); failure != nil && !errors.Is(err, errUnreachable) {
		switch failure.Code.Class() {
		case "08", "25", "40", "53", "55", "57", "58":
			return true
		}
		return failure.Code == pqerror.InternalError && lostWorker.MatchString(failure.Message)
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
