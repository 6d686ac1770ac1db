package upgrade

import (
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestFormat2IsServedTheSameAndGoesOn(t *testing.T) {
	t.Parallel()
	f, ctx := newFixture(t, format2), t.Context()
	d := f.database()
	d.Node = d.AddNode()
	d.Settle()
	require.NotZero(t, f.requireAnswers(d.Client, f.Lasting))
	f.requireAnswers(d.Client, f.Commands)
	require.Equal(t, f.Head, rig.Must(d.Head(ctx)), "a command was applied again")

	rig.Must(d.WithKey(f.Keys["ana"]).Close(ctx, "routed", client.Change{}))
	rig.Await(t, "the freed channel to be filled", func() bool {
		return rig.Must(d.Ticket(ctx, "waiting", client.Strong)).Ticket.AssigneeID == "ana"
	})
	d.RequireSound()

	tenant := d.WithKey(f.Keys["tenant"])
	rig.Must(tenant.CreateTicket(ctx, client.NewTicket{ID: "dropped", Holder: client.IfRoom("ana")}))
	require.Empty(t, rig.Must(tenant.Verify(ctx)).Violations)

	head := rig.Must(d.Head(ctx))
	rig.Must(d.UpdateSubscription(ctx, "paused", client.SubscriptionPatch{Paused: client.Set(false)}))
	require.Equal(t, span(1, head), f.receiver.await("/paused", head))
	first := f.receiver.got("/paused")[0]
	require.NoError(t, rig.Must(standardwebhooks.NewWebhook(f.WebhookSecrets["paused"])).Verify(first.body, first.header))
}
