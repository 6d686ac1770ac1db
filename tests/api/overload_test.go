package api

import (
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestAFullQueueRefusesWithoutWaitingAndAppliesNothing(t *testing.T) {
	const flood = 2100 // More than the queue and two batches hold.
	desk, u := start(t)
	// Locking the table, not the log, keeps the node from taking this session for a frozen peer.
	blocker, err := desk.DB.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = blocker.ExecContext(t.Context(), `LOCK allot_tickets IN EXCLUSIVE MODE`)
	require.NoError(t, err)

	var (
		senders             sync.WaitGroup
		created, overloaded atomic.Int64
	)
	for range flood {
		senders.Go(func() {
			result, err := desk.CreateTicket(t.Context(), client.NewTicket{})
			if err == nil {
				created.Add(1)
				return
			}
			assert.Equal(t, http.StatusServiceUnavailable, result.HTTPStatus, "%v", err)
			assert.NotEmpty(t, result.RetryAfter)
			if client.CodeOf(err) == "overloaded" {
				overloaded.Add(1)
			}
		})
	}
	rig.Await(t, "a refusal while nothing can commit", func() bool { return overloaded.Load() > 0 })
	require.NoError(t, blocker.Rollback())
	senders.Wait()
	require.EqualValues(t, created.Load(), u.head())
}

func TestRequestsThatNeverFinishHoldNothingUpAndAreDropped(t *testing.T) {
	desk, u := start(t)
	const opening = "POST /v1/tickets HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + rig.AdminKey + "\r\n"
	var stalled []net.Conn
	for _, sent := range slices.Repeat([]string{"", opening, opening + "Content-Length: 1000\r\n\r\n{}"}, 30) {
		conn, err := net.Dial("tcp", strings.TrimPrefix(desk.App.URL, "http://"))
		require.NoError(t, err)
		defer func() { _ = conn.Close() }()
		require.NoError(t, conn.SetDeadline(time.Now().Add(rig.Patience)))
		_, err = io.WriteString(conn, sent)
		require.NoError(t, err)
		stalled = append(stalled, conn)
	}
	u.ok("POST /v1/tickets", "")
	for _, conn := range stalled {
		_, err := io.Copy(io.Discard, conn)
		require.NoError(t, err, "the node closes the connection")
	}
	require.EqualValues(t, 1, u.head(), "half a request applies nothing")
}
