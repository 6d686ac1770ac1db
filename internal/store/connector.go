package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/lib/pq"
)

var errUnreachable = errors.New("can't connect to Postgres")

// connector makes lib/pq obey contexts. By itself pq only asks the server to
// cancel, which does nothing for a read blocked on a silent link. It would also
// end a wait for a synchronous standby with a success that isn't replicated.
type connector struct {
	hosts []pq.Config
	// first is the host to try first: the last that worked, or the one after the last that failed.
	first atomic.Int64
	// era rises when a link fails. Idle connections from before are then likely
	// dead too, and are dropped instead of each costing a timeout.
	era atomic.Int64
}

func (*connector) Driver() driver.Driver { return pq.Driver{} }

// Connect gives each host its share of the time. pq would let a silent one use it all.
func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	var failures []error
	n := int64(len(c.hosts))
	for i, start := int64(0), c.first.Load(); i < n && (i == 0 || ctx.Err() == nil); i++ {
		at := (start + i) % n
		opened, err := c.connect(ctx, c.hosts[at])
		if err == nil {
			c.first.Store(at)
			return opened, nil
		}
		c.first.CompareAndSwap(at, (at+1)%n)
		failures = append(failures, err)
	}
	return nil, fmt.Errorf("%w: %w", errUnreachable, errors.Join(failures...))
}

func (c *connector) connect(ctx context.Context, host pq.Config) (driver.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout*4/5/time.Duration(len(c.hosts)))
	defer cancel()
	inner, err := pq.NewConnectorConfig(host.Clone())
	if err != nil {
		return nil, err
	}
	link := &link{connector: c, era: c.era.Load()}
	inner.Dialer(link)
	opened, err := inner.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &conn{opened.(pqConn), link}, nil
}

// link dials for pq and keeps hold of the socket.
type link struct {
	net.Conn
	connector *connector
	era       int64
	abandoned atomic.Bool
}

func (l *link) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	if l.Conn != nil {
		_ = l.Close() // pq leaves the last socket open when it tries again without TLS.
	}
	l.Conn = socket
	deadline, _ := ctx.Deadline()
	return l, socket.SetDeadline(deadline)
}

func (l *link) Dial(network, address string) (net.Conn, error) {
	return l.DialTimeout(network, address, callTimeout)
}

func (l *link) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return l.DialContext(ctx, network, address)
}

func (l *link) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if err != nil && (!l.abandoned.Load() || !errors.Is(err, os.ErrDeadlineExceeded)) {
		l.connector.era.Add(1)
	}
	return n, err
}

// obey applies ctx to the socket. The deadline outlasts release, and so covers
// the rows of a query and the COMMIT of a transaction.
func (l *link) obey(ctx context.Context) (release func()) {
	deadline, ok := ctx.Deadline()
	if !ok {
		deadline = time.Now().Add(callTimeout)
	}
	_ = l.SetDeadline(deadline) // A closed socket fails the call itself.
	stop := context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			l.abandoned.Store(true)
			_ = l.SetDeadline(time.Now())
		}
	})
	return func() {
		if !stop() {
			l.abandoned.Store(true)
		}
	}
}

type pqConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.QueryerContext
	driver.ExecerContext
	driver.NamedValueChecker
	driver.Validator
}

type conn struct {
	pqConn
	link *link
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	defer c.link.obey(ctx)()
	return c.pqConn.QueryContext(context.WithoutCancel(ctx), query, args)
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	defer c.link.obey(ctx)()
	return c.pqConn.ExecContext(context.WithoutCancel(ctx), query, args)
}

func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	defer c.link.obey(ctx)()
	return c.pqConn.BeginTx(context.WithoutCancel(ctx), options)
}

// Close can't usefully fail: the goodbye that it sends is only a courtesy.
func (c *conn) Close() error {
	_ = c.link.SetDeadline(time.Now().Add(time.Second))
	_ = c.pqConn.Close()
	return nil
}

func (c *conn) IsValid() bool {
	return c.pqConn.IsValid() && !c.link.abandoned.Load() && c.link.era == c.link.connector.era.Load()
}

func (c *conn) ResetSession(context.Context) error {
	if !c.IsValid() {
		return driver.ErrBadConn
	}
	return nil
}
