package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	rules "allot/internal/desk"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

const (
	largeSize = 16_000
	// mostLarge is how many of that size it takes to pass the bound of a page or a batch.
	mostLarge = rules.MaxPageBytes/largeSize + 1
)

var largeAttributes = json.RawMessage(`{"text":"` + strings.Repeat("x", largeSize) + `"}`)

func TestPagesAndBatchesAreBoundedInBytes(t *testing.T) {
	rig.SkipOnCitus(t, "it reads the locks of one server")
	const tickets = 3 * mostLarge
	desk, u := start(t)
	ctx := t.Context()
	u.hire("ana", tickets)
	u.ok("POST /v1/queues", `{"id":"q"}`)
	ids := make([]string, tickets)
	// The commands pile up behind a lock, so that only their size limits a batch.
	blocker := rig.Must(desk.DB.BeginTx(ctx, nil))
	rig.Must(blocker.Exec(`LOCK allot_tickets IN EXCLUSIVE MODE`))
	created := make(chan []error)
	go func() {
		created <- together(tickets, func(i int) (err error) {
			ids[i] = fmt.Sprintf("T-%03d", i)
			for again := true; again; again = client.CodeOf(err) == client.Overloaded || client.CodeOf(err) == client.Unavailable {
				_, err = desk.CreateTicket(ctx, client.NewTicket{ID: ids[i], QueueID: "q", Attributes: largeAttributes, Holder: client.IfRoom("ana")})
			}
			return err
		})
	}()
	rig.Await(t, "a commit to have waited", func() (waited bool) {
		require.NoError(t, desk.DB.QueryRow(`SELECT EXISTS (
			SELECT FROM pg_locks WHERE relation = 'allot_tickets'::regclass AND waitstart < now() - interval '700 ms'
				AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))`).Scan(&waited))
		return waited
	})
	require.NoError(t, blocker.Rollback())
	require.NoError(t, errors.Join(<-created...))
	desk.Settle()

	t.Run("batches", func(t *testing.T) {
		var largest int
		require.NoError(t, desk.DB.QueryRow(`SELECT max(n) FROM (SELECT count(*) AS n FROM allot_tickets GROUP BY xmin::text) batches`).Scan(&largest))
		require.LessOrEqual(t, largest, mostLarge)
	})

	for source, fresh := range map[client.Source]client.Freshness{client.FromOwner: client.Strong, client.FromReadModel: {}} {
		for _, filter := range []client.TicketFilter{{}, {Status: client.Assigned}, {QueueID: "q"}, {AssigneeID: "ana"}, {AssigneeID: "ana", QueueID: "q"}} {
			t.Run(fmt.Sprint("tickets from ", source, filter), func(t *testing.T) {
				var listed []string
				for page, err := range client.Pages(func(paging client.Paging) (client.Page[client.Ticket], error) {
					return desk.Tickets(ctx, filter, paging, fresh)
				}) {
					require.NoError(t, err)
					require.Equal(t, source, page.Projection.Source)
					require.NotEmpty(t, page.Items)
					require.LessOrEqual(t, len(page.Items), mostLarge)
					for _, ticket := range page.Items {
						require.Len(t, ticket.Attributes, len(largeAttributes))
						listed = append(listed, ticket.ID)
					}
				}
				require.Equal(t, ids, listed)
			})
		}
	}

	for _, c := range []struct {
		filter client.EventFilter
		events int
	}{
		{client.EventFilter{}, 2*tickets + 2},
		{client.EventFilter{AssigneeID: "ana"}, tickets + 1},
		{client.EventFilter{Types: []client.EventType{client.EventTicketCreated, client.EventTicketAssigned}}, 2 * tickets},
	} {
		t.Run(fmt.Sprint("events", c.filter), func(t *testing.T) {
			seen := 0
			for query, head := (client.EventQuery{EventFilter: c.filter, Limit: client.MaxLimit}), u.head(); query.After < head; {
				page := rig.Must(desk.Events(ctx, query))
				require.Greater(t, page.Items[0].Sequence, query.After)
				require.LessOrEqual(t, len(page.Items), mostLarge+2)
				seen, query.After = seen+len(page.Items), page.NextAfter
			}
			require.Equal(t, c.events, seen)
		})
	}
}
