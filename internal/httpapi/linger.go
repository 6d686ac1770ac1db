package httpapi

import (
	"io"
	"net"
	"sync/atomic"
	"time"
)

const (
	lingerFor      = 2 * time.Second
	maxLingerBytes = 64 << 20
)

// lingeringListener lets a client that is still sending an oversized request
// read its refusal. Closing a socket with unread data resets it, and the reply is lost.
type lingeringListener struct{ net.Listener }

type lingeringConn struct {
	*net.TCPConn
	unread atomic.Bool
}

func (l lingeringListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &lingeringConn{TCPConn: tcp}, nil
	}
	return conn, err
}

func linger(conn net.Conn) {
	if conn, ok := conn.(*lingeringConn); ok {
		conn.unread.Store(true)
	}
}

func (c *lingeringConn) Close() error {
	if c.unread.Swap(false) && c.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(lingerFor)) == nil {
		_, _ = io.CopyN(io.Discard, c.TCPConn, maxLingerBytes) // However it ends, the socket is closed.
	}
	return c.TCPConn.Close()
}
