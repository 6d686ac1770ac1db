package httpapi

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"allot/internal/desk"
)

const (
	lingerFor      = 2 * time.Second
	maxLingerBytes = 64 << 20
	// maxTurningAway bounds the connections over the limit that are given time to read their refusal.
	maxTurningAway = 256
	// readAheadBytes is the only buffer that a waiting connection keeps. It holds a usual request whole.
	readAheadBytes = 1 << 10
)

// listener refuses connections over the limit itself, as fasthttp would do that in plain text.
type listener struct {
	net.Listener
	limit       int32
	open        func() int32
	turningAway errgroup.Group
}

func newListener(inner net.Listener, limit int32, open func() int32) *listener {
	l := &listener{Listener: inner, limit: limit, open: open}
	l.turningAway.SetLimit(maxTurningAway)
	return l
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		tcp, ok := accepted.(*net.TCPConn)
		if !ok {
			return accepted, err
		}
		c := &conn{TCPConn: tcp, ahead: bufio.NewReaderSize(tcp, readAheadBytes)}
		// fasthttp would wait for the first byte for ever. This fails only if the socket is closed, and then so does the read.
		_ = c.SetDeadline(time.Now().Add(readTimeout))
		if l.open() < l.limit {
			return c, nil
		}
		c.refuse(desk.Refuse(desk.CodeOverloaded, "this node already has %d connections open; nothing was applied", l.limit))
		if !l.turningAway.TryGo(c.Close) {
			_ = tcp.Close()
		}
	}
}

// conn is a client's connection.
type conn struct {
	*net.TCPConn
	// fasthttp waits for a request by reading one byte, and only then borrows a buffer
	// of maxHeaderBytes. Reading ahead makes one system call of those two reads.
	ahead  *bufio.Reader
	unread atomic.Bool
}

func (c *conn) Read(p []byte) (int, error) { return c.ahead.Read(p) }

// refuse answers before any request is read. The answer fits a new socket's buffer, so it doesn't block.
func (c *conn) refuse(refusal *desk.Error) {
	problem := problemOf(refusal)
	body := problem.encode()
	response := http.Response{
		ProtoMajor: 1, ProtoMinor: 1, StatusCode: problem.Status, Close: true,
		Header:        http.Header{fiber.HeaderContentType: {problemMediaType}, fiber.HeaderRetryAfter: {"1"}, fiber.HeaderXRequestID: {uuid.NewString()}},
		ContentLength: int64(len(body)), Body: io.NopCloser(bytes.NewReader(body)),
	}
	var whole bytes.Buffer
	_ = response.Write(&whole)    // A Buffer takes anything.
	_, _ = c.Write(whole.Bytes()) // The connection is closed either way.
	linger(c)
}

// linger lets a client that is still sending a refused request read its refusal.
// Closing a socket with unread data resets it, and the reply is lost.
func linger(socket net.Conn) {
	if c, ok := socket.(*conn); ok {
		c.unread.Store(true)
	}
}

func (c *conn) Close() error {
	if c.unread.Swap(false) && c.CloseWrite() == nil && c.SetReadDeadline(time.Now().Add(lingerFor)) == nil {
		_, _ = io.CopyN(io.Discard, c.TCPConn, maxLingerBytes) // However it ends, the socket is closed.
	}
	return c.TCPConn.Close()
}
