package upgrade

import (
	"net/http"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// upgraded returns the fixture with a node on it, once its deadlines have acted.
func upgraded(t *testing.T) (*fixture, *rig.Desk) {
	f := newFixture(t, format1)
	d := f.stores()
	d.Node = d.AddNode()
	awaitDeadlines(t, d.Client)
	d.Settle()
	return f, d
}

func awaitDeadlines(t *testing.T, api *client.Client) {
	t.Helper()
	ticket := func(id string) client.Ticket { return rig.Must(api.Ticket(t.Context(), id, client.Strong)).Ticket }
	rig.Await(t, "the offer to expire", func() bool { return ticket("due-offer").Status == client.Open })
	rig.Await(t, "the escalation to be overdue", func() bool { return ticket("due-escalation").Escalation.State == client.Overdue })
	rig.Await(t, "the ticket to overflow", func() bool { return ticket("due-overflow").QueueID == "unstaffed" })
}

func TestFormat1IsServedTheSameAndNotRewritten(t *testing.T) {
	t.Parallel()
	f := newFixture(t, format1)
	d := f.stores()
	// xmin changes with any write to a row, even of the same values.
	const digest = `SELECT md5(string_agg(xmin || body, '' ORDER BY sequence)) FROM TABLE WHERE sequence <= $1`
	stored := scalar[string](t, d.DB, strings.Replace(digest, "TABLE", "events", 1), f.Head)

	require.NoError(t, openStore(t, d.Config.DatabaseURL).Migrate(t.Context(), quiet))
	free := d.WithholdLeases()
	d.Node = d.AddNode()
	require.Zero(t, f.requireAnswers(d.Client, f.Passing), "the read model of format 1 was used")
	f.requireAnswers(d.Client, f.Lasting)
	f.requireAnswers(d.Client, f.Commands)
	require.Equal(t, f.Head, rig.Must(d.Head(t.Context())), "a command was applied again")

	free()
	awaitDeadlines(t, d.Client)
	d.Settle()
	require.NotZero(t, f.requireAnswers(d.Client, f.Lasting))
	f.requireAnswers(d.Client, f.Commands)
	require.Equal(t, f.Head+3, rig.Must(d.Head(t.Context())), "each deadline acts once")
	d.RequireSound()
	require.Equal(t, stored, scalar[string](t, d.DB, strings.Replace(digest, "TABLE", "allot_events", 1), f.Head))
}

func TestEntitiesOfFormat1TakeCommands(t *testing.T) {
	t.Parallel()
	_, d := upgraded(t)
	ctx := t.Context()
	attributes := rig.Must(d.Ticket(ctx, "large", client.Strong)).Ticket.Attributes
	for _, command := range []func() (client.Result, error){
		func() (client.Result, error) {
			return d.Transfer(ctx, "large", client.Give{Holder: client.IfRoom("cy")}, client.IdempotencyKey("new"))
		},
		func() (client.Result, error) { return d.Release(ctx, "large", client.Change{}) },
	} {
		result := rig.Must(command())
		require.Equal(t, attributes, result.Ticket.Attributes)
		require.Equal(t, attributes, rig.Must(d.Ticket(ctx, "large", client.Strong)).Ticket.Attributes)
		require.Equal(t, attributes, rig.Must(d.Ticket(ctx, "large", client.Freshness{MinSequence: result.Sequence})).Ticket.Attributes)
	}
	rig.Must(d.RemoveAssignee(ctx, "ana", client.Note{}))
	rig.Must(d.CreateAssignee(ctx, client.NewAssignee{ID: "di"}))
	rig.Must(d.CreateQueue(ctx, client.NewQueue{ID: "gone"}))
	rig.Must(d.Close(ctx, "routed", client.Change{}))
	rig.Await(t, "the waiting ticket to be routed", func() bool {
		return rig.Must(d.Ticket(ctx, "waiting", client.Strong)).Ticket.AssigneeID == "bo"
	})
	d.RequireSound()
}

func TestKeysOfFormat1BelongToTheDefaultWorkspace(t *testing.T) {
	t.Parallel()
	f, d := upgraded(t)
	ctx := t.Context()
	rig.Must(d.CreateWorkspace(ctx, client.Workspace{ID: "second"}))
	status := func(key, workspace, method, path string) int {
		return rig.Must(d.WithKey(f.Keys[key]).In(workspace).Do(ctx, method, path, []byte(`{}`))).HTTPStatus
	}
	for _, key := range []string{"dashboard", "helpdesk", "operator"} {
		require.Equal(t, http.StatusOK, status(key, "", http.MethodGet, "/v1/tickets/large"), key)
		require.Equal(t, http.StatusOK, status(key, "default", http.MethodGet, "/v1/tickets/large"), key)
		require.Equal(t, http.StatusForbidden, status(key, "second", http.MethodGet, "/v1/tickets"), key)
		require.Equal(t, http.StatusForbidden, status(key, "", http.MethodGet, "/v1/workspaces"), key)
	}
	require.Equal(t, http.StatusUnauthorized, status("retired", "", http.MethodGet, "/v1/tickets"))
	require.Equal(t, http.StatusForbidden, status("dashboard", "", http.MethodPost, "/v1/tickets"))
	require.Equal(t, http.StatusCreated, status("helpdesk", "", http.MethodPost, "/v1/tickets"))
	require.Equal(t, http.StatusForbidden, status("helpdesk", "", http.MethodGet, "/v1/subscriptions"))
	require.Equal(t, http.StatusOK, status("operator", "", http.MethodGet, "/v1/subscriptions"))
}

func TestConsumersOfFormat1GoOnFromTheirCursors(t *testing.T) {
	t.Parallel()
	f, d := upgraded(t)
	ctx, head := t.Context(), rig.Must(d.Head(t.Context()))
	// The fixture has `steady` at 67, and `paused` at 15.
	require.Equal(t, span(68, head), f.receiver.await("/steady", head))
	first := f.receiver.got("/steady")[0]
	require.NoError(t, rig.Must(standardwebhooks.NewWebhook(f.WebhookSecrets["steady"])).Verify(first.body, first.header))

	require.Empty(t, f.receiver.got("/paused"))
	rig.Must(d.UpdateSubscription(ctx, "paused", client.SubscriptionPatch{Paused: client.Set(false)}))
	var created []int64
	for event, err := range d.Log(ctx, 15, client.EventFilter{Types: []client.EventType{client.EventTicketCreated}}) {
		require.NoError(t, err)
		created = append(created, event.Sequence)
	}
	require.Equal(t, created, f.receiver.await("/paused", f.Head))

	letters := rig.Must(d.DeadLetters(ctx)).Items
	require.NoError(t, d.ReplayDeadLetter(ctx, letters[0].ID))
	require.Equal(t, []int64{letters[0].Sequence}, f.receiver.await("/picky", letters[0].Sequence))
	require.Equal(t, letters[1:], rig.Must(d.DeadLetters(ctx)).Items)
	require.Equal(t, 3, scalar[int](t, d.DB, `SELECT last_letter FROM allot_logs`), "a new dead letter would take an old one's id")

	stream := rig.Must(d.Stream(ctx, f.Head-1, client.EventFilter{}))
	defer func() { _ = stream.Close() }()
	for _, sequence := range span(f.Head, head) {
		require.Equal(t, sequence, rig.Must(stream.Next()).Sequence)
	}
}

func TestASecondWorkspaceCanUseTheSameIDs(t *testing.T) {
	t.Parallel()
	f, d := upgraded(t)
	ctx := t.Context()
	rig.Must(d.CreateWorkspace(ctx, client.Workspace{ID: "second"}))
	second := d.In("second")
	second = second.WithKey(rig.Must(second.CreateKey(ctx, client.Key{Name: "helpdesk", Role: "admin"})).Secret)
	rig.Must(second.Subscribe(ctx, client.NewSubscription{ID: "steady", URL: "https://receiver.invalid", Types: []client.EventType{client.EventQueueDeleted}}))
	require.EqualValues(t, 1, rig.Must(second.CreateQueue(ctx, client.NewQueue{ID: "billing"})).Sequence)
	require.False(t, rig.Must(second.CreateAssignee(ctx, client.NewAssignee{ID: "ana"}, client.IdempotencyKey("ana"))).Replayed)
	require.False(t, rig.Must(second.CreateTicket(ctx, client.NewTicket{ID: "large", Holder: client.IfRoom("ana")}, client.IdempotencyKey("large"))).Replayed)
	require.Len(t, rig.Must(second.Tickets(ctx, client.TicketFilter{}, client.Paging{}, client.Strong)).Items, 1)
	require.Empty(t, rig.Must(second.Verify(ctx)).Violations)

	f.requireAnswers(d.Client, f.Lasting)
	f.requireAnswers(d.Client, f.Commands)
	d.RequireSound()
}

func TestTheNewFiltersSelectEventsOfFormat1(t *testing.T) {
	t.Parallel()
	f, d := upgraded(t)
	ctx := t.Context()
	log := rig.Must(d.Events(ctx, client.EventQuery{Limit: int(f.Head)})).Items
	selected := func(query client.EventQuery) []client.Event {
		query.Limit = client.MaxLimit
		return rig.Must(d.Events(ctx, query)).Items
	}
	last := map[string]client.Ticket{}
	for _, e := range log {
		if e.Ticket == nil {
			continue
		}
		for _, ticket := range []client.Ticket{last[e.Ticket.ID], *e.Ticket} {
			filter := client.EventFilter{QueueID: ticket.QueueID, Involving: ticket.AssigneeID}
			require.Contains(t, selected(client.EventQuery{EventFilter: filter}), e, "%+v", filter)
		}
		last[e.Ticket.ID] = *e.Ticket
	}
	require.Empty(t, selected(client.EventQuery{EventFilter: client.EventFilter{QueueID: "bill"}}))
	since, until := log[0].RecordedAt.Format(time.RFC3339Nano), log[3].RecordedAt.Format(time.RFC3339Nano)
	require.Equal(t, log[:3], selected(client.EventQuery{Since: since, Until: until}))
}
