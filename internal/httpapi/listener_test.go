package httpapi

import (
	"bufio"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"testing"

	"github.com/gofiber/fiber/v2"
	"github.com/stretchr/testify/require"
)

// serveAtMost starts a Server whose route /ping needs no service, and returns its address.
func serveAtMost(t *testing.T, connections int32) string {
	s := New(Services{Log: slog.New(slog.DiscardHandler)})
	s.app.Get("/ping", func(*fiber.Ctx) error { return nil })
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = s.app.Listener(newListener(socket, connections, s.app.Server().GetOpenConnectionsCount)) }()
	t.Cleanup(func() { require.NoError(t, s.app.Shutdown()) })
	return socket.Addr().String()
}

// ping sends one request on a new connection, which stays open until the test ends.
func ping(t *testing.T, address string) (status int, header http.Header, body string) {
	client, err := net.Dial("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	_, err = io.WriteString(client, "GET /ping HTTP/1.1\r\nHost: localhost\r\n\r\n")
	require.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(client), nil)
	require.NoError(t, err)
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode, response.Header, string(content)
}

func TestAConnectionOverTheLimitGetsAProblem(t *testing.T) {
	address := serveAtMost(t, 2)
	for range 2 {
		status, _, _ := ping(t, address)
		require.Equal(t, http.StatusOK, status)
	}
	status, header, body := ping(t, address)
	require.Equal(t, http.StatusServiceUnavailable, status)
	require.Equal(t, []string{problemMediaType, "1"}, []string{header.Get("Content-Type"), header.Get("Retry-After")})
	require.Contains(t, body, `"code":"overloaded"`)
}

func TestAWaitingConnectionHoldsNoBufferForHeaders(t *testing.T) {
	const connections = 200
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // The second empties the pools.
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc) //nolint:gosec // It is a size of memory.
	}
	address := serveAtMost(t, connections+1)
	ping(t, address)
	before := heap()
	for range connections {
		ping(t, address)
	}
	each := (heap() - before) / connections
	t.Logf("%d bytes of heap for each connection, both its ends included", each)
	require.Less(t, each, int64(maxHeaderBytes/2))
}
