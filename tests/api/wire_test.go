package api

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestAnUnknownMethodGetsAProblem(t *testing.T) {
	_, u := start(t)
	for _, method := range []string{"PROPFIND", "QUERY", "get", "TRACE"} {
		require.Equal(t, "GET, HEAD, POST", u.refused(client.MethodNotAllowed, method+" /v1/tickets", "").Header.Get("Allow"))
		u.refused(client.NotFound, method+" /nowhere", "")
		u.withKey("wrong").refused(client.Unauthenticated, method+" /v1/tickets", "")
	}
}

func TestWhatIsHardlyHTTPGetsAProblem(t *testing.T) {
	desk, _ := start(t)
	const post = "POST /v1/tickets HTTP/1.1\r\nHost: localhost\r\n"
	for _, request := range []string{
		"hello\r\n\r\n",
		"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
		"OPTIONS * HTTP/1.1\r\nHost: localhost\r\n\r\n",
		"CONNECT localhost:1 HTTP/1.1\r\nHost: localhost\r\n\r\n",
		"GET /v1/\x7f HTTP/1.1\r\nHost: localhost\r\n\r\n",
		"GET /v1/tickets HTTP/1.1\r\nHost: [\r\n\r\n",
		"BREW /v1/tickets HTTP/1.1\r\nHost: localhost\r\nContent-Length: many\r\n\r\n",
		post + "Transfer-Encoding: chunked\r\n\r\nzz\r\n",
		post + "Content-Length: 9999999\r\n\r\n",
		post + "Cookie: " + strings.Repeat("c", 16<<10) + "\r\n\r\n",
	} {
		conn := rig.Must(net.Dial("tcp", strings.TrimPrefix(desk.URL(), "http://")))
		rig.Must(io.WriteString(conn, request))
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		require.NoError(t, err, "%.80q", request)
		require.Equal(t, "application/problem+json", response.Header.Get("Content-Type"), "%.80q", request)
		var problem answer
		require.NoError(t, json.NewDecoder(response.Body).Decode(&problem))
		require.Equal(t, statusOf[problem.Code], response.StatusCode, "%.80q", request)
		require.NoError(t, conn.Close())
		_ = response.Body.Close() // Its connection is closed already.
	}
}
