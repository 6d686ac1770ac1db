// Package events tests the list of events, the stream and webhooks over HTTP.
package events

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// create makes a ticket, and returns the sequence of its event.
func create(t *testing.T, node *rig.Node, id string) int64 {
	return rig.Must(node.CreateTicket(t.Context(), client.NewTicket{ID: id})).Sequence
}

// flood makes n tickets, spread over the nodes.
func flood(t *testing.T, n int, ticket client.NewTicket, nodes ...*rig.Node) error {
	var senders errgroup.Group
	senders.SetLimit(32)
	for i := range n {
		senders.Go(func() error {
			_, err := nodes[i%len(nodes)].CreateTicket(t.Context(), ticket)
			return err
		})
	}
	return senders.Wait()
}

func only(types ...client.EventType) client.EventFilter { return client.EventFilter{Types: types} }

func sequences(events []client.Event) (found []int64) {
	for _, event := range events {
		found = append(found, event.Sequence)
	}
	return found
}

func span(first, last int64) (all []int64) {
	for ; first <= last; first++ {
		all = append(all, first)
	}
	return all
}

func take(t *testing.T, stream *client.Stream, n int) (events []client.Event) {
	t.Helper()
	for range n {
		event, err := stream.Next()
		require.NoError(t, err)
		events = append(events, event)
	}
	return events
}

func TestListAndStreamSelectTheSame(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t), t.Context()
	filters := []struct {
		client.EventFilter
		want []int64
	}{
		{client.EventFilter{}, span(1, 8)},
		{only(client.EventTicketAssigned, "TICKET.CLOSED"), []int64{4, 7, 8}},
		{client.EventFilter{TicketID: "OPS/12"}, []int64{3, 4, 6, 7}},
		{client.EventFilter{AssigneeID: "ana+eu"}, []int64{1, 4, 6}},
		{client.EventFilter{AssigneeID: "ben", TicketID: "OPS/12", Types: []client.EventType{client.EventTicketClosed}}, []int64{7}},
	}
	var live []*client.Stream
	for _, filter := range filters {
		live = append(live, follow(t, d.Client, 0, filter.EventFilter))
	}
	rig.Must(d.CreateAssignee(ctx, client.NewAssignee{ID: "ana+eu"}))
	rig.Must(d.CreateAssignee(ctx, client.NewAssignee{ID: "ben"}))
	rig.Must(d.CreateTicket(ctx, client.NewTicket{ID: "OPS/12", Subject: "one\n\nid: 99\r\ndata: two", Holder: client.IfRoom("ana+eu")}))
	create(t, d.Node, "other")
	rig.Must(d.Transfer(ctx, "OPS/12", client.Give{Holder: client.IfRoom("ben")}))
	rig.Must(d.Close(ctx, "OPS/12", client.Change{}))
	rig.Must(d.Close(ctx, "other", client.Change{}))

	// A node that starts later has none of these in memory.
	later := d.AddNode()
	for i, filter := range filters {
		page := rig.Must(d.Events(ctx, client.EventQuery{EventFilter: filter.EventFilter}))
		require.Equal(t, filter.want, sequences(page.Items))
		require.EqualValues(t, 8, page.NextAfter)
		require.Equal(t, page.Items, take(t, live[i], len(filter.want)))
		require.Equal(t, page.Items, take(t, follow(t, later.Client, 0, filter.EventFilter), len(filter.want)))
	}

	page := rig.Must(d.Events(ctx, client.EventQuery{EventFilter: filters[1].EventFilter, Limit: 2}))
	require.Equal(t, []int64{7, 8}, []int64{page.NextAfter, page.Head})
	_, err := d.Events(ctx, client.EventQuery{After: 9})
	require.Equal(t, client.UnknownSequence, client.CodeOf(err))
	_, err = d.Stream(ctx, 9, client.EventFilter{})
	require.Equal(t, client.UnknownSequence, client.CodeOf(err))
	_, err = d.Stream(ctx, 0, only("ticket.asigned"))
	require.Equal(t, client.InvalidRequest, client.CodeOf(err))
}

func TestLongPoll(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t), t.Context()
	other := d.AddNode()
	query := client.EventQuery{EventFilter: only(client.EventTicketClosed), Wait: 50 * time.Millisecond}
	head := create(t, other, "first")
	page := rig.Must(d.Events(ctx, query))
	require.Empty(t, page.Items)
	require.Equal(t, head, page.NextAfter)

	answered := make(chan client.EventPage, 1)
	query.After, query.Wait = head, rig.Patience
	go func() { answered <- rig.Must(d.Events(ctx, query)) }()
	for i := range 5 {
		create(t, other, fmt.Sprint("noise", i))
	}
	require.Empty(t, answered, "events that the filter skips don't end the wait")
	closed := rig.Must(other.Close(ctx, "first", client.Change{})).Sequence
	page = <-answered
	require.Equal(t, []int64{closed}, sequences(page.Items))
	require.Equal(t, closed, page.NextAfter)
}
