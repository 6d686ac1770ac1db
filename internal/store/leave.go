package store

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"reflect"
	"time"
)

const (
	// holdLimit is how long a query that ignores its cancel keeps its slot.
	// It is short because a silent link looks just the same.
	holdLimit = time.Second
	// goodbyeLimit is how long an idle session gets to end.
	goodbyeLimit = 250 * time.Millisecond

	// A cancel is lost if it arrives before its query starts, as when PgBouncer
	// has the query in a queue. So it is repeated, ever less often.
	firstCancelPause = 50 * time.Millisecond
	lastCancelPause  = 500 * time.Millisecond
	cancelLimit      = 30 * time.Second

	cancelRequestCode = 1234<<16 | 5678
)

// hangingSQL tells whether any commit has been under way for long. Behind PgBouncer, a node can't tell which is its own.
const hangingSQL = `
SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND state = 'active'
	AND query_start < now() - interval '1s' AND wait_event_type IS DISTINCT FROM 'Client'
	AND (query = 'COMMIT' OR query LIKE '%allot_commit(%'))`

// Close returns at once, and ends the session in the background. Only now is a
// query cancelled: the connection is never used again, so no later query can be hit.
func (c *conn) Close() error {
	free := c.gate.depart()
	go func() {
		defer free()
		defer c.goodbye()
		if c.link.unanswered && c.committing {
			c.awaitCommit()
		} else if c.link.unanswered {
			time.AfterFunc(holdLimit, free)
			c.cancel()
		}
	}()
	return nil
}

// goodbye ends a session that is idle.
func (c *conn) goodbye() {
	defer c.link.hangUp()
	_ = c.link.SetDeadline(time.Now().Add(goodbyeLimit))
	_ = c.pqConn.Close()                    // The message is only a courtesy.
	_, _ = io.Copy(io.Discard, c.link.Conn) // The server closes its end as the session exits.
}

// awaitCommit leaves a commit to finish. Cancelled while it waits for a standby, it would show in the
// tables unreplicated, and a retry with its key would be acknowledged. If the server has no such commit, the link is dead.
func (c *conn) awaitCommit() {
	for life := c.gate.life; life.Err() == nil && !c.answersWithin(holdLimit); {
		if hanging, err := c.link.connector.ask(life, hangingSQL); err == nil && !hanging {
			return
		}
	}
}

// answersWithin reports whether the server says anything, or hangs up.
func (c *conn) answersWithin(limit time.Duration) bool {
	_ = c.link.SetDeadline(time.Now().Add(limit))
	_, err := c.link.Conn.Read(make([]byte, 1))
	return !errors.Is(err, os.ErrDeadlineExceeded)
}

// cancel asks until the server answers the query. Hanging up wouldn't do: a session
// that waits for a lock doesn't notice, and PgBouncer would forget which session to cancel.
func (c *conn) cancel() {
	request := cancelRequest(c.pqConn)
	deadline := time.Now().Add(cancelLimit)
	for pause := firstCancelPause; time.Now().Before(deadline); pause = min(2*pause, lastCancelPause) {
		if c.link.deliver(request); c.answersWithin(pause) {
			return
		}
	}
}

// cancelRequest reads the session's key out of lib/pq, whose own cancel is sent
// only once and races with its hanging up.
func cancelRequest(session pqConn) []byte {
	fields := reflect.ValueOf(session).Elem()
	pid, key := fields.FieldByName("pid").Int(), fields.FieldByName("secretKey").Bytes()
	var request []byte
	for _, word := range []int64{int64(12 + len(key)), cancelRequestCode, pid} {
		request = binary.BigEndian.AppendUint32(request, uint32(word)) //nolint:gosec // Each is 32 bits on the wire.
	}
	return append(request, key...)
}

// deliver sends a cancel without TLS, as libpq's PQcancel does. Its key is good only for the session that is ending.
func (e endpoint) deliver(request []byte) {
	ctx, cancel := context.WithTimeout(context.Background(), e.host.timeout)
	defer cancel()
	socket, err := e.dial(ctx)
	if err != nil {
		return
	}
	defer func() { _ = socket.Close() }()
	if _, err := socket.Write(request); err == nil {
		_, _ = io.Copy(io.Discard, socket) // The server hangs up once it has passed the cancel on.
	}
}
