package operating

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	rules "allot/internal/desk"
	"allot/tests/faults/wire"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// newTappedDesk reaches Redis through a link.
func newTappedDesk(t *testing.T) (desk, *wire.Link) {
	address, admin := redisOnTCP(t)
	link := rig.Must(wire.Open(address))
	t.Cleanup(link.Close)
	return newDeskAt(t, "redis://"+link.Addr(), admin), link
}

func TestACountRepairThatIsSentTwiceAppliesOnce(t *testing.T) {
	t.Parallel()
	d, link := newTappedDesk(t)
	const counter = "events:ticket.created"
	want := d.contents()
	d.do("HINCRBY", "counts", counter, 5)
	var repair atomic.Pointer[[]byte]
	remove := link.Requests.Add(func(chunk wire.Chunk) wire.Fate {
		if bytes.Contains(chunk.Data, []byte(counter)) {
			repair.Store(new(slices.Clone(chunk.Data)))
		}
		return wire.Pass
	})
	require.EqualValues(t, 1, rig.Must(d.Reconcile(t.Context())).Repaired)
	remove()

	conn := rig.Must(net.Dial("tcp", d.Redis.Options().Addr))
	defer func() { _ = conn.Close() }()
	rig.Must(conn.Write(*repair.Load()))
	require.Equal(t, "$2\r\n", rig.Must(bufio.NewReader(conn).ReadString('\n')), "the script did not answer ok")
	require.Equal(t, want, d.contents())
}

// largestMessage watches a tap. A chunk that starts an array starts a message, as no value here holds a star.
func largestMessage(tap *wire.Tap) (take func() int) {
	var (
		mu      sync.Mutex
		sizes   = map[*toxics.ToxicStub]int{}
		largest int
	)
	tap.Add(func(chunk wire.Chunk) wire.Fate {
		mu.Lock()
		defer mu.Unlock()
		if bytes.HasPrefix(chunk.Data, []byte("*")) {
			sizes[chunk.Conn] = 0
		}
		sizes[chunk.Conn] += len(chunk.Data)
		largest = max(largest, sizes[chunk.Conn])
		return wire.Pass
	})
	return func() (size int) {
		mu.Lock()
		defer mu.Unlock()
		size, largest = largest, 0
		return size
	}
}

func TestCallsToRedisAreBoundedInBytes(t *testing.T) {
	t.Parallel()
	d, link := newTappedDesk(t)
	ctx, request, reply := t.Context(), largestMessage(link.Requests), largestMessage(link.Replies)
	// A repair sends both what it saw and what is true.
	const bound, tickets = rules.MaxPageBytes * 5 / 2, 480
	requireBounded := func(work string) {
		t.Helper()
		sent, received := request(), reply()
		require.Greater(t, max(sent, received), rules.MaxPageBytes/4, "%s moved nothing large", work)
		require.Less(t, sent, bound, work)
		require.Less(t, received, bound, work)
	}

	d.pause()
	attributes := json.RawMessage(`{"text":"` + strings.Repeat("x", 16_000) + `"}`)
	var creating errgroup.Group
	creating.SetLimit(32)
	for i := range tickets {
		creating.Go(func() error {
			_, err := d.CreateTicket(ctx, client.NewTicket{ID: fmt.Sprint("large-", i), Attributes: attributes})
			return err
		})
	}
	require.NoError(t, creating.Wait())
	d.resume()
	d.Settle()
	requireBounded("catching up")

	d.RebuildAndWait()
	requireBounded("a rebuild")

	for i := range tickets {
		d.do("APPEND", fmt.Sprint("ticket:large-", i), " ")
	}
	require.EqualValues(t, tickets, rig.Must(d.Reconcile(ctx)).Repaired)
	requireBounded("a reconciliation")

	require.NotEmpty(t, rig.Must(d.Tickets(ctx, client.TicketFilter{}, client.Paging{Limit: client.MaxLimit}, client.Freshness{})).NextCursor)
	requireBounded("a list")
}
