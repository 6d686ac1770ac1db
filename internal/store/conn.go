package store

import (
	"context"
	"database/sql/driver"
	"fmt"
	"time"

	"github.com/lib/pq"
	"github.com/lib/pq/pqerror"
)

// recheckInterval is how long a connection's settings are trusted. A reload changes them under open sessions.
const recheckInterval = 5 * time.Second

var (
	errReadOnly = &pq.Error{Severity: "ERROR", Code: pqerror.ReadOnlySQLTransaction, Message: "the server is read-only"}
	// errUnreplicated is no pq.Error, so the commit is in doubt and is sent again.
	errUnreplicated = fmt.Errorf("%w: a commit's wait for the standby was cancelled", errUnreachable)
)

type pqConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.QueryerContext
	driver.ExecerContext
	driver.NamedValueChecker
	driver.Validator
}

// conn is a lib/pq connection that obeys contexts, and is dropped when its server no longer suits.
// database/sql uses it from one goroutine at a time.
type conn struct {
	pqConn
	link *link
	gate *gate

	checked  time.Time
	readOnly bool
	// passedOver is why the other servers couldn't be used, if this one is read-only.
	passedOver error
	// committing is set while the last thing sent was a commit.
	committing bool
	// unreplicated is set when someone has cancelled a commit that waited for a
	// synchronous standby. Postgres then warns, and answers with success.
	unreplicated bool
}

func newConn(session driver.Conn, link *link) *conn {
	c := &conn{pqConn: session.(pqConn), link: link}
	pq.SetNoticeHandler(session, func(notice *pq.Error) {
		c.unreplicated = c.unreplicated || notice.Routine == "SyncRepWaitForLSN"
	})
	return c
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	defer c.link.obey(ctx)()
	c.committing = query == commitSQL
	rows, err := c.pqConn.QueryContext(context.WithoutCancel(ctx), query, args)
	if err != nil {
		return nil, c.judge(err)
	}
	return judgedRows{rows, c}, nil
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	defer c.link.obey(ctx)()
	c.committing = false
	result, err := c.pqConn.ExecContext(context.WithoutCancel(ctx), query, args)
	return result, c.judge(err)
}

func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if c.readOnly && !options.ReadOnly {
		return nil, errReadOnly // pq sends BEGIN READ WRITE, which would override default_transaction_read_only.
	}
	defer c.link.obey(ctx)()
	c.committing = false
	tx, err := c.pqConn.BeginTx(context.WithoutCancel(ctx), options)
	if pq.As(err, pqerror.FeatureNotSupported) != nil {
		err = errReadOnly // That is how a standby refuses it, if a pooler has switched to one.
	}
	if err != nil {
		return nil, c.judge(err)
	}
	return transaction{tx, c}, nil
}

// judge looks at how a call ended.
func (c *conn) judge(err error) error {
	if err == nil && c.unreplicated {
		return errUnreplicated
	}
	if err != nil && !c.readOnly && pq.As(err, pqerror.ReadOnlySQLTransaction) != nil {
		c.link.connector.era.Add(1)
	}
	return err
}

// judgedRows are a query's rows, which come before its commit is complete.
type judgedRows struct {
	driver.Rows
	conn *conn
}

func (r judgedRows) Next(values []driver.Value) error {
	err := r.Rows.Next(values)
	if err != nil && r.conn.unreplicated {
		return errUnreplicated
	}
	return err
}

func (r judgedRows) Close() error { return r.conn.judge(r.Rows.Close()) }

type transaction struct {
	driver.Tx
	conn *conn
}

func (t transaction) Commit() error {
	t.conn.committing = true
	return t.conn.judge(t.Tx.Commit())
}

func (c *conn) IsValid() bool {
	return c.pqConn.IsValid() && !c.unreplicated && !c.link.unanswered && !c.link.abandoned.Load() && c.link.era == c.link.connector.era.Load()
}

func (c *conn) due() bool { return time.Since(c.checked) > recheckInterval }

// ResetSession is called before a connection is used again.
func (c *conn) ResetSession(ctx context.Context) error {
	if !c.IsValid() {
		return driver.ErrBadConn
	}
	if c.readOnly {
		c.link.connector.keepLooking()
	}
	if wasReadOnly := c.readOnly; c.due() && (c.check(ctx) != nil || c.readOnly != wasReadOnly || !c.IsValid()) {
		return driver.ErrBadConn
	}
	return nil
}
