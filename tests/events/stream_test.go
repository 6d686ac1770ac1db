package events

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func follow(t *testing.T, api *client.Client, after int64, filter client.EventFilter) *client.Stream {
	ctx, cancel := context.WithTimeout(t.Context(), 2*rig.Patience)
	t.Cleanup(cancel)
	return rig.Must(api.Stream(ctx, after, filter))
}

// ask sends a GET on a connection of its own, and reads nothing.
func ask(t *testing.T, node *rig.Node, path string) *net.TCPConn {
	conn := rig.Must(new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(node.URL(), "http://")))
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(2*rig.Patience)))
	rig.Must(fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n", path, rig.AdminKey))
	return conn.(*net.TCPConn)
}

func answer(t *testing.T, conn net.Conn) (http.Header, *bufio.Reader) {
	response := rig.Must(http.ReadResponse(bufio.NewReader(conn), nil)) //nolint:bodyclose // ask closes the connection.
	require.Equal(t, http.StatusOK, response.StatusCode)
	return response.Header, bufio.NewReader(response.Body)
}

func awaitStreams(t *testing.T, node *rig.Node, n float64) {
	t.Helper()
	rig.Await(t, fmt.Sprint(n, " open streams"), func() bool { return node.Sample(t, "allot_open_streams") == n })
}

// stall opens a stream that is never read, on a log too large for the sockets' buffers.
func stall(t *testing.T, node *rig.Node) {
	large := client.NewTicket{Attributes: json.RawMessage(`{"text":"` + strings.Repeat("x", 16000) + `"}`)}
	require.NoError(t, flood(t, 400, large, node))
	require.NoError(t, ask(t, node, "/v1/events/stream").SetReadBuffer(4096))
	awaitStreams(t, node, 1)
}

func TestStream(t *testing.T) {
	t.Parallel()
	rig.Together(t, map[string]func(*testing.T){
		"resumes on any node with no gap or repeat": func(t *testing.T) {
			// More than a page, so that the last reader starts far behind.
			const tickets, hop = 1100, 50
			d := rig.New(t)
			nodes := []*rig.Node{d.Node, d.AddNode()}
			written := make(chan error, 1)
			go func() { written <- flood(t, tickets, client.NewTicket{}, nodes...) }()
			var got []client.Event
			for last := int64(0); last < tickets; last = got[len(got)-1].Sequence {
				stream := follow(t, nodes[last/hop%2].Client, last, client.EventFilter{})
				got = append(got, take(t, stream, hop)...)
				require.NoError(t, stream.Close())
			}
			require.NoError(t, <-written)
			require.Equal(t, span(1, tickets), sequences(got))
			require.Equal(t, got, take(t, follow(t, d.Client, 0, client.EventFilter{}), tickets))

			closing := follow(t, d.Client, 0, only(client.EventTicketClosed))
			closed := rig.Must(nodes[1].Close(t.Context(), got[0].Ticket.ID, client.Change{})).Sequence
			require.Equal(t, []int64{closed}, sequences(take(t, closing, 1)))
		},
		"beats while idle, and frames events": func(t *testing.T) {
			d := rig.New(t)
			conn := ask(t, d.Node, "/v1/events/stream")
			header, body := answer(t, conn)
			require.Equal(t, "text/event-stream", header.Get("Content-Type"))
			lines := func(n int) (text string) {
				for range n {
					text += rig.Must(body.ReadString('\n'))
				}
				return text
			}
			require.Equal(t, ": open\n\n: heartbeat\n\n", lines(4))
			create(t, d.Node, "T")
			require.Regexp(t, `^id: 1\nevent: ticket.created\ndata: \{"sequence":1,.*\}\n\n$`, lines(4))
			require.NoError(t, conn.Close())
			awaitStreams(t, d.Node, 0)
		},
		"drops a stalled reader, and only that one": func(t *testing.T) {
			d := rig.New(t)
			stall(t, d.Node)
			healthy := follow(t, d.Client, rig.Must(d.Head(t.Context())), client.EventFilter{})
			require.Equal(t, create(t, d.Node, "during"), take(t, healthy, 1)[0].Sequence)
			awaitStreams(t, d.Node, 1)
			require.Equal(t, create(t, d.Node, "after"), take(t, healthy, 1)[0].Sequence)
		},
		"ends when its key is revoked": func(t *testing.T) {
			d := rig.New(t)
			made := rig.Must(d.CreateKey(t.Context(), client.Key{Name: "wallboard", Role: "reader"}))
			secret := made.Secret
			stream := follow(t, d.WithKey(secret), 0, client.EventFilter{})
			require.Equal(t, create(t, d.Node, "T"), take(t, stream, 1)[0].Sequence)

			rig.Must(d.RevokeKey(t.Context(), made.Key.ID))
			_, err := stream.Next()
			require.ErrorIs(t, err, io.EOF)
			_, err = d.WithKey(secret).Stream(t.Context(), 0, client.EventFilter{})
			require.Equal(t, client.Unauthenticated, client.CodeOf(err))
		},
		"doesn't hold up shutdown, and nor does a long-poll": func(t *testing.T) {
			d := rig.New(t)
			// The first answer shows that the connection is accepted, and the second request follows it at once.
			poll := ask(t, d.Node, "/healthz")
			answer(t, poll)
			rig.Must(fmt.Fprintf(poll, "GET /v1/events?wait_ms=30000 HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n", rig.AdminKey))
			stream := follow(t, d.Client, 0, client.EventFilter{})
			awaitStreams(t, d.Node, 1)

			// Stop fails if it has to wait out its limit, which is shorter than the poll's.
			require.NoError(t, d.App.Stop())
			_, err := stream.Next()
			require.ErrorIs(t, err, io.EOF)
			_, body := answer(t, poll)
			require.JSONEq(t, `{"items": [], "next_after": 0, "head": 0, "floor": 0}`, string(rig.Must(io.ReadAll(body))))
		},
	})
}

func TestAThousandReadersHoldNoConnections(t *testing.T) {
	t.Parallel()
	const each = 500
	d := rig.New(t)
	var streams, polls []net.Conn
	for range each {
		polls = append(polls, ask(t, d.Node, "/v1/events?wait_ms=30000"))
		streams = append(streams, ask(t, d.Node, "/v1/events/stream"))
	}
	awaitStreams(t, d.Node, each)
	// If each held one, these would stay in use, and the pools would have none left for the command below.
	rig.Await(t, "Postgres to be idle", func() bool {
		var busy, open int
		require.NoError(t, d.DB.QueryRowContext(t.Context(), `SELECT count(*) FILTER (WHERE state <> 'idle'), count(*)
			FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`).Scan(&busy, &open))
		require.Less(t, open, 40)
		return busy == 0
	})

	create(t, d.Node, "T")
	for i := range each {
		var page client.EventPage
		_, body := answer(t, polls[i])
		require.NoError(t, json.NewDecoder(body).Decode(&page))
		require.Equal(t, []int64{1}, sequences(page.Items))
		_, body = answer(t, streams[i])
		for rig.Must(body.ReadString('\n')) != "id: 1\n" {
			continue
		}
	}
}
