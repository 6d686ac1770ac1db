package workspaces

import (
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestAKeyWorksOnEveryNodeUntilItIsRevokedOrExpires(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	ctx, second := t.Context(), d.AddNode()
	acme := home(t, d).add("acme")
	admin := acme.as("admin")
	for _, body := range []string{
		`{}`, `{"name":"router"}`, `{"name":"k","role":"owner"}`, `{"name":"k","expires_at":"2001-01-01T00:00:00Z"}`, `{"name":"k","expires_at":"soon"}`,
		`{"name":"k","workspace":"default"}`,
	} {
		admin.expect(400, "POST /v1/admin/keys", body)
	}
	admin.expect(201, "POST /v1/admin/keys", `{"name":"k","expires_at":"9999-12-31T23:59:59Z"}`)
	acme.as("writer").expect(403, "POST /v1/admin/keys", `{"name":"k"}`)

	expiry := time.Now().Add(3 * time.Second).Truncate(time.Second)
	brief := rig.Must(admin.CreateKey(ctx, client.Key{Name: "brief", ExpiresAt: expiry}))
	lasting := rig.Must(admin.CreateKey(ctx, client.Key{Name: "lasting"}))
	require.Equal(t, 201, brief.HTTPStatus)
	require.True(t, expiry.Equal(brief.Key.ExpiresAt))
	by := func(node *rig.Node, key client.KeyView) space { return space{Client: node.WithKey(key.Secret), t: t} }
	by(second, lasting).create(client.NewTicket{ID: "T-1"})
	require.Equal(t, "lasting", rig.Must(acme.Events(ctx, client.EventQuery{})).Items[0].Actor)
	stream := rig.Must(by(second, lasting).Stream(ctx, 1, client.EventFilter{}))
	require.NotContains(t, admin.expect(200, "GET /v1/admin/keys", ""), lasting.Secret)

	rig.Await(t, "the key to expire", func() bool { return by(second, brief).refusal() == client.Unauthenticated })
	require.False(t, time.Now().Before(expiry))

	rig.Must(admin.RevokeKey(ctx, lasting.Key.ID))
	require.Equal(t, client.Unauthenticated, by(d.Node, lasting).refusal())
	rig.Await(t, "the other node to refuse the key", func() bool { return by(second, lasting).refusal() == client.Unauthenticated })
	_, err := stream.Next()
	require.ErrorIs(t, err, io.EOF)
	admin.expect(200, "DELETE /v1/admin/keys/"+lasting.Key.ID, "")
	admin.expect(404, "DELETE /v1/admin/keys/absent", "")
	require.Subset(t, ids(admin, "/v1/admin/keys"), []string{brief.Key.ID, lasting.Key.ID})
}

func TestLocalModeWithoutAKeyActsForTheDeployment(t *testing.T) {
	t.Parallel()
	d := rig.Stores(t)
	d.Config.Stores, d.Config.AdminKey = app.Stores{DataDir: t.TempDir()}, ""
	root := space{Client: d.AddNode().Client, t: t}
	require.Contains(t, root.expect(200, "GET /v1/me", ""), `"workspace":null`)
	root.expect(201, "POST /v1/workspaces", `{"id":"acme"}`)
	acme := space{Client: root.In("acme"), t: t}
	acme.as("writer").create(client.NewTicket{ID: "T-1"})
	require.Equal(t, "T-1", rig.Must(acme.Ticket(t.Context(), "T-1", client.Strong)).Ticket.ID)
	root.expect(404, "GET /v1/tickets/T-1", "")
}

// trail has a line for each entry of the audit trail, oldest first.
func trail(s space) (lines []string) {
	s.t.Helper()
	type entry struct {
		At                    time.Time
		Actor, Action, Target string
	}
	entries := list[entry](s, "/v1/admin/audit")
	require.True(s.t, slices.IsSortedFunc(entries, func(a, b entry) int { return b.At.Compare(a.At) }), "newest first")
	for _, e := range slices.Backward(entries) {
		lines = append(lines, fmt.Sprint(e.Actor, " ", e.Action, " ", e.Target))
	}
	return lines
}

func TestTheAuditTrailHasEveryChange(t *testing.T) {
	t.Parallel()
	root := home(t, rig.New(t, allowLoopback))
	ctx, acme := t.Context(), root.add("acme")
	own := acme.as("admin")
	ownID := ids(own, "/v1/admin/keys")[0]
	own.create(client.NewTicket{})
	own.settle()
	key := rig.Must(own.CreateKey(ctx, client.Key{Name: "k"})).Key.ID
	acme.subscribe("crm", listen(t).URL)
	own.plantLetter(7, "crm", "planted")
	own.plantLetter(8, "", "planted")
	for _, request := range []string{
		"DELETE /v1/admin/keys/" + key, "PATCH /v1/subscriptions/crm", "POST /v1/admin/dead-letters/7/replay", "POST /v1/admin/dead-letters/8/skip",
		"DELETE /v1/subscriptions/crm", "POST /v1/admin/replicator/pause", "POST /v1/admin/replicator/resume", "POST /v1/admin/verify", "POST /v1/admin/reconcile",
	} {
		own.expect(200, request, "")
	}
	own.expect(202, "POST /v1/admin/rebuild", "")
	own.expect(404, "DELETE /v1/subscriptions/crm", "")
	own.expect(400, "GET /v1/admin/audit?cursor=nonsense", "")
	acme.expect(200, "PATCH /v1/workspaces/acme", `{"name":"Acme"}`)

	require.Equal(t, []string{
		"admin key.created " + ownID, "own-admin key.created " + key, "admin subscription.created crm", "own-admin key.revoked " + key,
		"own-admin subscription.updated crm", "own-admin dead_letter.replayed 7", "own-admin dead_letter.skipped 8", "own-admin subscription.deleted crm",
		"own-admin replicator.paused ", "own-admin replicator.resumed ", "own-admin verify.requested ", "own-admin reconcile.requested ", "own-admin rebuild.requested ",
	}, trail(own))
	require.Equal(t, []string{"admin workspace.created acme", "admin workspace.updated acme"}, trail(root))
}

func TestWhatIsTheDeploymentsIsListedUnderDefaultToItsKeysOnly(t *testing.T) {
	t.Parallel()
	d := rig.Stores(t)
	d.Config.AdminKey = ""
	d.Node = d.AddNode()
	d.Client = d.WithKey(d.App.FirstKey)
	ctx, root := t.Context(), home(t, d)
	require.Contains(t, root.expect(200, "GET /v1/me", ""), `"workspace":null`)
	first := ids(root, "/v1/admin/keys")
	require.Len(t, first, 1)

	acme, own := root.add("acme"), root.as("admin")
	var jobs []string
	for _, id := range []string{"a", "b", "c"} {
		root.add(id)
		jobs = slices.Insert(jobs, 0, rig.Must(acme.DeleteWorkspace(ctx, id)).Job.ID)
	}
	require.Equal(t, jobs, ids(root, "/v1/admin/jobs"), "newest first")
	require.Subset(t, trail(root), []string{"allot key.created " + first[0], "admin workspace.deleted c"})
	require.Len(t, ids(root, "/v1/admin/keys"), 2)

	for _, s := range []space{own, acme} {
		require.Empty(t, ids(s, "/v1/admin/jobs"))
		s.expect(404, "GET /v1/admin/jobs/"+jobs[0], "")
		require.NotContains(t, ids(s, "/v1/admin/keys"), first[0])
		s.expect(404, "DELETE /v1/admin/keys/"+first[0], "")
	}
	require.Empty(t, trail(acme))
	require.Equal(t, []string{"admin key.created " + ids(own, "/v1/admin/keys")[0]}, trail(own))
}
