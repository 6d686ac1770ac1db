package routing

import (
	"bytes"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/local"
	"allot/tests/faults/wire"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/stack"
)

// A page of the board may take minutes on a large desk, which is far longer than this test's patience.
func TestALinkThatGoesSilentAsTheBoardLoadsDoesNotStopRouting(t *testing.T) {
	t.Parallel()
	s := rig.Must(stack.Start(t.Context(), stack.Options{Nodes: -1, Postgres: local.PostgresOptions{TCP: true}}))
	link := rig.Must(wire.Open(s.Postgres.Addr()))
	defer link.Close()
	defer func() { require.NoError(t, s.Stop()) }()
	var swallowed atomic.Bool
	link.Requests.Add(func(chunk wire.Chunk) wire.Fate {
		if bytes.Contains(chunk.Data, []byte("wake_at IS NOT NULL ORDER BY")) && swallowed.CompareAndSwap(false, true) {
			return wire.Swallow
		}
		return wire.Pass
	})
	node := rig.Must(s.NewNode("DATABASE_URL=" + strings.Replace(s.DatabaseURL, s.Postgres.Addr(), link.Addr(), 1)))
	require.NoError(t, node.Restart(t.Context()))
	api := node.Client

	rig.Must(api.CreateQueue(t.Context(), client.NewQueue{ID: "q"}))
	rig.Must(api.CreateAssignee(t.Context(), client.NewAssignee{ID: "ana", Queues: []string{"q"}}))
	rig.Must(api.CreateTicket(t.Context(), client.NewTicket{ID: "T", QueueID: "q"}))
	rig.Await(t, "the router", func() bool {
		return rig.Must(api.Ticket(t.Context(), "T", client.Strong)).Ticket.AssigneeID == "ana"
	})
	require.True(t, swallowed.Load())
}
