package upgrade

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

const takeOverSQL = `UPDATE allot_deployment SET format = format + 1;`

func requireOutdated(t *testing.T, err error) {
	t.Helper()
	require.Equal(t, client.Unavailable, client.CodeOf(err), "%v", err)
	require.ErrorContains(t, err, "replace the node with the newer release")
}

func TestANodeThatMeetsANewerFormatStopsAndSaysWhy(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t), t.Context()
	rig.Must(d.CreateWorkspace(ctx, client.Workspace{ID: "second"}))
	workspaces := []*client.Client{d.Client, d.In("second")}
	for _, api := range workspaces {
		rig.Must(api.CreateAssignee(ctx, client.NewAssignee{ID: "ana"}))
	}

	// These come before the node's next check-in, so it is Postgres that refuses them.
	rig.Must(d.DB.Exec(takeOverSQL))
	for _, api := range workspaces {
		_, err := api.CreateTicket(ctx, client.NewTicket{ID: "T-1"})
		requireOutdated(t, err)
		_, err = api.RemoveAssignee(ctx, "ana", client.Note{})
		requireOutdated(t, err)
	}
	require.Equal(t, len(workspaces), scalar[int](t, d.DB, `SELECT count(*) FROM allot_events`))

	rig.Await(t, "the node to turn unready", func() bool { return d.Ready(ctx) != nil })
	requireOutdated(t, d.Ready(ctx))
	rig.Await(t, "it to give up its leases", func() bool { return scalar[int](t, d.DB, `SELECT count(*) FROM allot_nodes`) == 0 })
	require.NoError(t, d.Healthy(ctx))

	// It would serve entities and events without the fields that it doesn't know.
	for _, request := range [][2]string{
		{http.MethodGet, "/v1/assignees/ana?consistency=strong"},
		{http.MethodGet, "/v1/assignees"},
		{http.MethodGet, "/v1/events"},
		{http.MethodPost, "/v1/admin/dead-letters/1/replay"},
		{http.MethodPost, "/v1/admin/reconcile"},
		{http.MethodDelete, "/v1/workspaces/second"},
	} {
		raw := rig.Must(d.Do(ctx, request[0], request[1], nil))
		require.Equal(t, http.StatusServiceUnavailable, raw.HTTPStatus, request)
		require.Contains(t, string(raw.Body), "newer release")
	}

	_, err := app.Start(ctx, d.Config, quiet)
	require.ErrorContains(t, err, "from a newer release")
}

func TestRequestsThatANewerReleaseBreaksAreRefusedAsOutdated(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t), t.Context()
	rig.Must(d.DB.Exec(takeOverSQL + `DROP FUNCTION allot_commit; ALTER TABLE allot_assignees RENAME doc TO document`))
	_, err := d.CreateTicket(ctx, client.NewTicket{ID: "T-1"})
	requireOutdated(t, err)
	_, err = d.DeleteQueue(ctx, "q", client.Note{})
	requireOutdated(t, err)
	_, err = d.Assignee(ctx, "ana", client.Strong)
	requireOutdated(t, err)
}

func TestANodeDeliversNothingOfANewerFormat(t *testing.T) {
	t.Parallel()
	d, ctx, hooks := rig.New(t, func(c *app.Config) { c.WebhookAllow = "127.0.0.1" }), t.Context(), newReceiver(t)
	rig.Must(d.Subscribe(ctx, client.NewSubscription{ID: "s", URL: hooks.URL + "/s"}))
	rig.Must(d.CreateTicket(ctx, client.NewTicket{ID: "T-1"}))
	hooks.await("/s", 1)
	stream := rig.Must(d.Stream(ctx, 1, client.EventFilter{}))
	defer func() { _ = stream.Close() }()

	// The node sees the newer release's first event long before it next checks in.
	rig.Must(d.DB.Exec(takeOverSQL + `
		INSERT INTO allot_events (workspace_id, sequence, id, type, ticket_id, body)
		SELECT 0, 2, id, type, 'T-2', replace(replace(body, '"sequence":1', '"sequence":2'), 'T-1', 'T-2') FROM allot_events`))
	rig.Await(t, "the node to give up its leases", func() bool { return scalar[int](t, d.DB, `SELECT count(*) FROM allot_nodes`) == 0 })
	require.Equal(t, []int64{1}, hooks.await("/s", 1))
	require.NoError(t, d.App.Stop())
	_, err := stream.Next()
	require.Error(t, err, "the stream carried it")
}
