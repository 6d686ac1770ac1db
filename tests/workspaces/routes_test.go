package workspaces

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestCreateReadAndChangeWorkspaces(t *testing.T) {
	t.Parallel()
	root := home(t, rig.New(t))
	longest := strings.Repeat("z", 63)
	require.Regexp(t, `^{"workspace":{"id":"acme","name":"Acme","commands_per_second":200,"created_at":"20[^"]+Z"}}$`,
		root.expect(201, "POST /v1/workspaces", `{"id":"acme","name":"Acme","commands_per_second":200}`))
	require.Contains(t, root.expect(201, "POST /v1/workspaces", `{"id":"0-a"}`), `"name":null,"commands_per_second":null`)
	root.add(longest)
	for _, body := range []string{
		`{"id":"Acme"}`, `{"id":"a_b"}`, `{"id":"a b"}`, `{"id":"é"}`, `{"id":"a\n"}`, `{"id":""}`, `{"id":"z` + longest + `"}`,
		`{"id":"b","commands_per_second":0}`, `{"id":"b","commands_per_second":1.5}`, `{"id":"b","name":"\u0000"}`, `{"id":"b","other":1}`,
	} {
		require.Contains(t, root.expect(400, "POST /v1/workspaces", body), "invalid_request")
	}
	for _, id := range []string{"acme", "default"} {
		require.Contains(t, root.expect(409, "POST /v1/workspaces", `{"id":"`+id+`"}`), "already_exists")
	}
	require.Equal(t, []string{"0-a", "acme", "default", longest}, ids(root, "/v1/workspaces"))

	require.Contains(t, root.expect(200, "PATCH /v1/workspaces/acme", `{"name":"Acme Ltd"}`), `"name":"Acme Ltd","commands_per_second":200`)
	root.expect(200, "PATCH /v1/workspaces/acme", `{"commands_per_second":null}`)
	require.Contains(t, root.expect(200, "GET /v1/workspaces/acme", ""), `"name":"Acme Ltd","commands_per_second":null`)
	root.expect(400, "PATCH /v1/workspaces/acme", `{"id":"other"}`)
	for _, method := range []string{"GET", "PATCH", "DELETE"} {
		require.Contains(t, root.expect(404, method+" /v1/workspaces/absent", ""), `"resource":"workspace"`)
	}
	require.Contains(t, root.expect(409, "DELETE /v1/workspaces/default", ""), "invalid_state")

	t.Log("a workspace's own admin manages none, even in default")
	own := root.as("admin")
	for _, request := range []string{"POST /v1/workspaces", "GET /v1/workspaces", "GET /v1/workspaces/default", "PATCH /v1/workspaces/default", "DELETE /v1/workspaces/acme"} {
		own.expect(403, request, "")
	}
}

func TestTheHeaderPicksTheWorkspace(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	root, second := home(t, d), d.AddNode()
	acme := root.add("acme")
	acme.on(second.Client).create(client.NewTicket{ID: "T-1"})
	require.Contains(t, acme.expect(200, "GET /v1/me", ""), `"workspace":null`)
	acme.expect(200, "GET /v1/tickets/T-1?consistency=strong", "")
	root.expect(404, "GET /v1/tickets/T-1", "")

	own, ofDefault := acme.as("reader"), root.as("reader")
	require.Contains(t, own.expect(200, "GET /v1/me", ""), `"role":"reader","workspace":"acme"`)
	require.Contains(t, ofDefault.expect(200, "GET /v1/me", ""), `"workspace":"default"`)
	own.expect(200, "GET /v1/tickets/T-1?consistency=strong", "")
	for _, c := range []struct {
		by    space
		named string
		want  client.Code
	}{
		{root, "default", ""},
		{root, "absent", client.NotFound},
		{root, "ACME", client.NotFound},
		{root, "\xff", client.NotFound},
		{own, "acme", ""},
		{own, "default", client.Forbidden},
		{own, "absent", client.Forbidden},
		{ofDefault, "default", ""},
		{ofDefault, "acme", client.Forbidden},
	} {
		c.by.Client = c.by.In(c.named)
		require.Equal(t, c.want, c.by.refusal(), "a key of %s naming %q", c.by.id, c.named)
	}
}

func TestARateLimitBindsOneWorkspacesCommands(t *testing.T) {
	t.Parallel()
	root := home(t, rig.New(t))
	ctx, acme, other := t.Context(), root.add("acme").staff(), root.add("other")
	root.expect(200, "PATCH /v1/workspaces/acme", `{"commands_per_second":1}`)

	var (
		refusal  *client.Problem
		accepted int64
	)
	rig.Await(t, "a refusal", func() bool {
		_, err := acme.CreateTicket(ctx, client.NewTicket{QueueID: "support"})
		if refusal = client.ProblemOf(err); err == nil {
			accepted++
		}
		return err != nil
	})
	require.Equal(t, client.Code("rate_limited"), refusal.Code)
	require.Equal(t, http.StatusTooManyRequests, refusal.HTTPStatus)
	require.Equal(t, "1", refusal.RetryAfter)
	require.Positive(t, accepted)
	require.Equal(t, accepted, rig.Must(acme.Stats(ctx, client.Strong)).Events[client.EventTicketCreated])
	rig.Await(t, "the router, which no rate binds", func() bool { return rig.Must(acme.Stats(ctx, client.Strong)).Tickets[client.Assigned] == accepted })
	for range 10 {
		other.create(client.NewTicket{})
	}
	rig.Await(t, "the allowance to return", func() bool {
		_, err := acme.CreateTicket(ctx, client.NewTicket{})
		return err == nil
	})

	root.expect(200, "PATCH /v1/workspaces/acme", `{"commands_per_second":null}`)
	for range 10 {
		acme.create(client.NewTicket{})
	}
}

func TestMetricsShowAKeyOnlyItsOwn(t *testing.T) {
	t.Parallel()
	root := home(t, rig.New(t, allowLoopback))
	ctx, acme, other := t.Context(), root.add("acme"), root.add("other")
	for _, s := range []space{root, acme, other} {
		s.create(client.NewTicket{})
		s.subscribe("hook-of-"+s.id, listen(t).URL)
	}
	acme.create(client.NewTicket{})
	acme.plantLetter(1, "hook-of-acme", "planted")

	for _, s := range []space{acme, acme.as("reader")} {
		scrape := rig.Must(s.Metrics(ctx))
		require.Contains(t, scrape, `allot_log_head{workspace="acme"} 2`)
		require.Contains(t, scrape, `allot_dead_letters{consumer="webhooks",workspace="acme"} 1`)
		require.NotRegexp(t, `hook-of-(other|default)`, scrape)
		for line := range strings.Lines(scrape) {
			require.Regexp(t, `^#|workspace="acme"`, line)
		}
	}

	scrape := rig.Must(root.as("reader").Metrics(ctx))
	require.Contains(t, scrape, "\nallot_log_head 1\n")
	require.Contains(t, scrape, `allot_commands_total{outcome="ok"} 4`)
	require.NotRegexp(t, `acme|"other"|-other`, scrape)

	scrape = rig.Must(root.Metrics(ctx))
	require.Contains(t, scrape, "\nallot_workspaces 3\n")
	require.Contains(t, scrape, `allot_workspace_troubles{workspace="acme"} 1`)
	require.NotContains(t, scrape, `"other"`, "a workspace that is well has no series")
}

func TestAReceiverThatIsGoneIsATroubleUntilSomeoneAnswers(t *testing.T) {
	t.Parallel()
	root := home(t, rig.New(t, allowLoopback))
	acme := root.add("acme")
	gone := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGone) }))
	defer gone.Close()
	acme.subscribe("crm", gone.URL)
	acme.create(client.NewTicket{})

	const series, trouble = `allot_subscription_gone{subscription="crm",workspace="acme"} `, `allot_workspace_troubles{workspace="acme"} 1`
	rig.Await(t, "the pause", func() bool { return rig.Must(acme.Subscription(t.Context(), "crm")).Subscription.Paused })
	require.Contains(t, acme.expect(200, "GET /metrics", ""), series+"1")
	require.Contains(t, root.expect(200, "GET /metrics", ""), trouble)

	acme.expect(200, "PATCH /v1/subscriptions/crm", `{"paused":true}`)
	require.Contains(t, acme.expect(200, "GET /metrics", ""), series+"0")
	require.NotContains(t, root.expect(200, "GET /metrics", ""), trouble)
}

func TestWebhookAllowIsNotForAWorkspacesOwnKeys(t *testing.T) {
	t.Parallel()
	root := home(t, rig.New(t, allowLoopback))
	ctx, acme := t.Context(), root.add("acme")
	own := acme.as("admin")
	awaitRefusal := func(id string) {
		t.Helper()
		rig.Await(t, "the address to be refused", func() bool {
			return strings.Contains(rig.Must(own.Subscription(ctx, id)).Subscription.LastError, "is not a public address")
		})
	}
	byDefault, byDeployment, byOwn := listen(t), listen(t), listen(t)
	root.as("admin").subscribe("hook", byDefault.URL)
	byDefault.await(t, client.EventTicketCreated, root.create(client.NewTicket{}).Ticket.ID)
	acme.subscribe("hook", byDeployment.URL)
	own.subscribe("own", byOwn.URL)
	byDeployment.await(t, client.EventTicketCreated, own.create(client.NewTicket{}).Ticket.ID)
	awaitRefusal("own")

	t.Log("its own key may edit the deployment's subscription, but a new URL is its own")
	rig.Must(own.UpdateSubscription(ctx, "hook", client.SubscriptionPatch{URL: client.Set(byDeployment.URL), MaxAttempts: client.Set(3)}))
	byDeployment.await(t, client.EventTicketCreated, own.create(client.NewTicket{}).Ticket.ID)
	rig.Must(own.UpdateSubscription(ctx, "hook", client.SubscriptionPatch{URL: client.Set(byDeployment.URL + "/elsewhere")}))
	last := own.create(client.NewTicket{})
	awaitRefusal("hook")
	for _, event := range byDeployment.got() {
		require.Less(t, event.Sequence, last.Sequence)
	}
	own.plantLetter(1, "own", "planted")
	require.Contains(t, own.expect(200, "POST /v1/admin/dead-letters/1/replay", ""), "is not a public address")
	require.Empty(t, byOwn.got())

	rig.Must(acme.UpdateSubscription(ctx, "own", client.SubscriptionPatch{URL: client.Set(byOwn.URL + "/approved")}))
	byOwn.await(t, client.EventTicketCreated, last.Ticket.ID)
}
