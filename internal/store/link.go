package store

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"
)

// link dials for lib/pq and keeps hold of the socket, so that a context can end
// a call. By itself pq only asks the server to cancel, which does nothing for a
// read that is blocked on a silent link.
type link struct {
	net.Conn
	endpoint
	connector *connector
	era       int64
	// pooled is set once the connection works. A failure before that says nothing about the others.
	pooled bool
	// abandoned is set when a caller has left, and the socket's deadline may have been moved to end its call.
	abandoned atomic.Bool
	// unanswered is set when a deadline has ended a read, so that the server may still be at work.
	unanswered bool
}

// DialContext ignores the address from pq, which would look the name up again.
func (l *link) DialContext(ctx context.Context, _, _ string) (net.Conn, error) {
	socket, err := l.dial(ctx)
	if err != nil {
		return nil, err
	}
	l.hangUp() // pq dials again to try with or without TLS.
	l.Conn = socket
	return l, nil
}

func (l *link) Dial(network, address string) (net.Conn, error) {
	return l.DialTimeout(network, address, l.host.timeout)
}

func (l *link) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return l.DialContext(ctx, network, address)
}

// dial returns a socket that has the deadline of ctx.
func (e endpoint) dial(ctx context.Context) (net.Conn, error) {
	socket, err := e.host.dialer.DialContext(ctx, e.network, e.address)
	if err == nil {
		deadline, _ := ctx.Deadline()
		_ = socket.SetDeadline(deadline) // A closed socket fails the call itself.
	}
	return socket, err
}

func (l *link) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if err != nil {
		l.unanswered = errors.Is(err, os.ErrDeadlineExceeded)
		if l.pooled && (!l.unanswered || !l.abandoned.Load()) {
			l.connector.era.Add(1)
		}
	}
	return n, err
}

// Close leaves the socket open when pq has done with it, so that the server can be seen to close its end.
func (*link) Close() error { return nil }

func (l *link) hangUp() {
	if l.Conn != nil {
		_ = l.Conn.Close() // Nothing more is wanted of it.
	}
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
