package retention

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func receiver(t *testing.T, status int) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
	t.Cleanup(server.Close)
	return server.URL
}

func TestEveryReaderStartsAtTheFloorOrIsRefused(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	floor := d.closed("A", "B")
	head := d.closed("C")
	d.prune(floor)

	for _, node := range []*rig.Node{d.Node, d.AddNode()} {
		for _, after := range []int64{0, floor} {
			page := rig.Must(node.Events(ctx, client.EventQuery{After: after}))
			require.Len(t, page.Items, 2)
			require.Equal(t, []int64{floor + 1, floor, head, head}, []int64{page.Items[0].Sequence, page.Floor, page.NextAfter, page.Head})
			stream := rig.Must(node.Stream(ctx, after, client.EventFilter{}))
			require.Equal(t, floor+1, rig.Must(stream.Next()).Sequence)
			require.NoError(t, stream.Close())
			sub := rig.Must(node.Subscribe(ctx, client.NewSubscription{URL: receiver(t, http.StatusServiceUnavailable), After: &after})).Subscription
			require.Equal(t, floor, sub.Position)
			_, err := node.UpdateSubscription(ctx, sub.ID, client.SubscriptionPatch{After: client.Set(floor - 1)})
			requirePruned(t, err)
			require.Equal(t, floor, rig.Must(node.UpdateSubscription(ctx, sub.ID, client.SubscriptionPatch{After: client.Set(after)})).Subscription.Position)
			require.NoError(t, node.Unsubscribe(ctx, sub.ID))
		}
		require.Len(t, rig.Must(node.Events(ctx, client.EventQuery{Since: "2001-01-01T00:00:00Z", Until: "2201-01-01T00:00:00Z"})).Items, 2)
		for _, after := range []int64{1, floor - 1} {
			_, err := node.Events(ctx, client.EventQuery{After: after})
			requirePruned(t, err)
			_, err = node.Stream(ctx, after, client.EventFilter{})
			requirePruned(t, err)
			_, err = node.Subscribe(ctx, client.NewSubscription{URL: d.URL(), After: &after})
			requirePruned(t, err)
		}
	}

	d.prune(head)
	page := rig.Must(d.Events(ctx, client.EventQuery{Wait: 10 * time.Millisecond}))
	require.Empty(t, page.Items)
	require.Equal(t, []int64{head, head, head}, []int64{page.Floor, page.NextAfter, page.Head})
	require.Zero(t, d.prune(floor).Total)
	require.EqualValues(t, head, d.Sample(t, "allot_log_floor"))
	stream := rig.Must(d.Stream(ctx, 0, client.EventFilter{}))
	defer func() { _ = stream.Close() }()
	require.Equal(t, d.create(client.NewTicket{}).Sequence, rig.Must(stream.Next()).Sequence)
}

func TestAStreamThatIsOvertakenEndsWithoutAGap(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	head := d.many("T-", 1200)
	d.tamper(`UPDATE allot_events SET body = left(body, -1) || ',"reason":"' || repeat('x', 10000) || '"}'`)
	// More than its socket holds, so the node is kept waiting while the log is pruned.
	stream := rig.Must(d.AddNode().Stream(ctx, 0, client.EventFilter{}))
	defer func() { _ = stream.Close() }()
	last := rig.Must(stream.NextSequence())
	d.await(rig.Must(d.Prune(ctx, head)).Job.ID)
	d.create(client.NewTicket{})
	for {
		next, err := stream.NextSequence()
		if err != nil {
			require.ErrorIs(t, err, io.EOF)
			break
		}
		last++
		require.Equal(t, last, next)
		require.Less(t, last, head, "the stream was not overtaken")
	}
	_, err := d.Stream(ctx, last, client.EventFilter{})
	requirePruned(t, err)
}

func TestConsumersHoldPruningBackAndShow(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	held := func(consumer string) int64 {
		return int64(d.Sample(t, `allot_pruning_held_back_events{consumer="`+consumer+`"}`))
	}
	rig.Must(d.Subscribe(ctx, client.NewSubscription{ID: "well", URL: receiver(t, http.StatusOK), Types: []client.EventType{client.EventQueueDeleted}}))
	first := d.closed("A")
	rig.Must(d.Subscribe(ctx, client.NewSubscription{ID: "paused", URL: receiver(t, http.StatusOK)}))
	rig.Must(d.UpdateSubscription(ctx, "paused", client.SubscriptionPatch{Paused: client.Set(true)}))
	second := d.closed("B")
	rig.Must(d.Subscribe(ctx, client.NewSubscription{ID: "[crm]failing", URL: receiver(t, http.StatusServiceUnavailable)}))
	third := d.closed("C")
	d.Settle()
	d.AwaitReports(t)
	require.NoError(t, d.PauseReplicator(ctx))
	head := d.closed("D")
	rig.Await(t, "a failure", func() bool { return rig.Must(d.Subscription(ctx, "[crm]failing")).Subscription.LastError != "" })
	rig.Await(t, "the filter to skip", func() bool { return rig.Must(d.Subscription(ctx, "well")).Subscription.Position == head })

	require.Equal(t, []string{"[crm]failing", "paused", "reports", "replicator"}, d.prune(head).HeldBackBy)
	require.Equal(t, first, d.floor())
	require.Equal(t, []int64{0, head - first, head - second, head - third}, []int64{held("well"), held("paused"), held("[crm]failing"), held("replicator")})
	require.Equal(t, head-third, held("reports"))
	require.Empty(t, d.keys("*:ticket:A"), "a paused read model kept a dropped ticket")

	rig.Must(d.UpdateSubscription(ctx, "paused", client.SubscriptionPatch{Paused: client.Set(false)}))
	rig.Await(t, "deliveries", func() bool { return rig.Must(d.Subscription(ctx, "paused")).Subscription.Position == head })
	require.Zero(t, held("paused"))
	require.NoError(t, d.Unsubscribe(ctx, "[crm]failing"))
	require.Equal(t, []string{"reports", "replicator"}, d.prune(head).HeldBackBy)
	require.Equal(t, third, d.floor())
	d.RequireSound()

	require.NoError(t, d.ResumeReplicator(ctx))
	d.Settle()
	require.Empty(t, d.prune(head).HeldBackBy)
	require.Empty(t, d.tickets())
}

func TestADeadLetterWhoseEventIsGoneCanOnlyBeSkipped(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	rig.Must(d.Subscribe(ctx, client.NewSubscription{ID: "crm", URL: receiver(t, http.StatusBadRequest), MaxAttempts: 1}))
	head := d.create(client.NewTicket{}).Sequence
	rig.Await(t, "a dead letter", func() bool { return rig.Must(d.Subscription(ctx, "crm")).Subscription.Position == head })
	d.prune(head)
	letter := rig.Must(d.DeadLetters(ctx)).Items[0].ID
	requirePruned(t, d.ReplayDeadLetter(ctx, letter))
	require.NoError(t, d.SkipDeadLetter(ctx, letter))
	d.prune(head)
	require.Zero(t, d.count("allot_dead_letters"))
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	d := newDesk(t)
	for request, want := range map[[2]string]string{
		{"", ``}: "through is required", {"", `{"through":-1}`}: "must not be negative", {"", `{"through":"x"}`}: "through",
		{"", `{"through":3}`}: "unknown_sequence", {"?dry_run=true", `{"through":3}`}: "the log ends at 2",
		{"?dry_run=perhaps", `{"through":1}`}: "dry_run", {"", `{"through":1,"dry_run":true}`}: "dry_run",
	} {
		raw := rig.Must(d.Do(t.Context(), http.MethodPost, "/v1/admin/prune"+request[0], []byte(request[1])))
		require.Equal(t, http.StatusBadRequest, raw.HTTPStatus, "%s", request)
		require.Contains(t, string(raw.Body), want)
	}
	writer := rig.Must(d.CreateKey(t.Context(), client.Key{Name: "helpdesk", Role: "writer"}))
	_, err := d.WithKey(writer.Secret).Prune(t.Context(), 1)
	require.Equal(t, client.Forbidden, client.CodeOf(err))
	require.Zero(t, d.count("allot_jobs"))
}
