package client

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func serve(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c, err := New(server.URL+"/", "secret")
	require.NoError(t, err)
	return c
}

func TestRequestsKeepZerosNullsAndIDs(t *testing.T) {
	seen := make(chan string, 1)
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- fmt.Sprintf("%s %s %s", r.Method, r.RequestURI, body)
		_, _ = io.WriteString(w, "{}")
	})
	sent := func(_ any, err error) string {
		require.NoError(t, err)
		return <-seen
	}

	require.Equal(t, `POST /v1/tickets/OPS%2F..%2F1%202%3F/assign {"assignee_id":"ana","update_id":0}`,
		sent(c.Assign(t.Context(), "OPS/../1 2?", Give{Holder: AsRead(Assignee{ID: "ana"})})))
	require.Equal(t, `PATCH /v1/assignees/ana {"name":null,"capacity":0}`,
		sent(c.UpdateAssignee(t.Context(), "ana", AssigneePatch{Name: Null[string](), Capacity: Set(0)})))
	require.Equal(t, `GET /v1/tickets?assignee_id=a%2Bb+c&wait_ms=0 `,
		sent(c.Tickets(t.Context(), TicketFilter{AssigneeID: "a+b c"}, Paging{}, Freshness{Wait: new(time.Duration(0))})))
}

func TestALostReplyIsNotRetried(t *testing.T) {
	var requests atomic.Int32
	c := serve(t, func(http.ResponseWriter, *http.Request) {
		requests.Add(1)
		panic(http.ErrAbortHandler)
	})
	_, err := c.Close(t.Context(), "T-1", Change{})
	require.Error(t, err)
	require.Nil(t, ProblemOf(err))
	_, err = c.Ticket(t.Context(), "T-1", Strong)
	require.Error(t, err)
	require.EqualValues(t, 2, requests.Load())
}

func TestOnlyTheServiceRefuses(t *testing.T) {
	c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Idempotency-Key") == "" {
			http.Error(w, "<h1>Bad gateway</h1>", http.StatusBadGateway)
			return
		}
		w.Header().Set("Idempotent-Replayed", "true")
		http.Error(w, `{"code":"at_capacity","assignee":{"load":4}}`, http.StatusConflict)
	})
	_, err := c.Close(t.Context(), "T-1", Change{}, IdempotencyKey("k"))
	require.Equal(t, &Problem{Reply: Reply{HTTPStatus: 409, Replayed: true}, Code: AtCapacity, Assignee: &Assignee{Load: 4}}, ProblemOf(err))

	_, err = c.Close(t.Context(), "T-1", Change{})
	require.ErrorContains(t, err, "502")
	require.Nil(t, ProblemOf(err))
}

func TestStreamSkipsHeartbeatsAndCutEvents(t *testing.T) {
	c := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, ": beat\n\nid: 8\ndata: {\"sequence\":\ndata: 8}\n\ndata: {\"sequence\":9}\n")
	})
	stream, err := c.Stream(t.Context(), 7, EventFilter{})
	require.NoError(t, err)
	event, err := stream.Next()
	require.NoError(t, err)
	require.EqualValues(t, 8, event.Sequence)
	_, err = stream.Next()
	require.ErrorIs(t, err, io.EOF)
	require.NoError(t, stream.Close())
}
