package topology

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/traffic"
)

// tenant is a workspace with a queue, an assignee and a webhook receiver. All tenants use the same ids.
type tenant struct {
	*client.Client
	t    *testing.T
	slug string
	// number is what its rows and keys carry.
	number int
	// delivered is the last sequence that its receiver got.
	delivered atomic.Int64
	busy      *traffic.Traffic
}

// addTenants sets up `default` and n-1 new workspaces. The desk must allow webhooks to loopback.
func addTenants(t *testing.T, d *rig.Desk, n int) []*tenant {
	t.Helper()
	tenants := []*tenant{addTenant(t, d, "default")}
	for i := 1; i < n; i++ {
		tenants = append(tenants, addTenant(t, d, fmt.Sprint("desk-", i)))
	}
	return tenants
}

func addTenant(t *testing.T, d *rig.Desk, slug string) *tenant {
	t.Helper()
	ctx, w := t.Context(), &tenant{Client: d.In(slug), t: t, slug: slug}
	if slug != "default" {
		rig.Must(d.CreateWorkspace(ctx, client.Workspace{ID: slug}))
	}
	require.NoError(t, d.DB.QueryRowContext(ctx, `SELECT id FROM allot_workspaces WHERE slug = $1`, slug).Scan(&w.number))
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var event client.Event
		if json.NewDecoder(request.Body).Decode(&event) == nil {
			assert.Equal(t, slug, *event.Ticket.Subject, "the event is this workspace's")
			w.delivered.Store(event.Sequence)
		}
	}))
	t.Cleanup(receiver.Close)
	rig.Must(w.Subscribe(ctx, client.NewSubscription{URL: receiver.URL, Types: []client.EventType{"ticket.parked"}}))
	rig.Must(w.CreateQueue(ctx, client.NewQueue{ID: "support"}))
	rig.Must(w.CreateAssignee(ctx, client.NewAssignee{ID: "ana", Queues: []string{"support"}}))
	return w
}

// awaitReach waits until each node can read the workspace from Postgres.
func (w *tenant) awaitReach(nodes ...*rig.Node) {
	w.t.Helper()
	for _, node := range nodes {
		rig.Await(w.t, w.slug+" to be in reach", func() bool {
			_, err := node.In(w.slug).Head(w.t.Context())
			return err == nil
		})
	}
}

// keepBusy runs a caller on each node.
func (w *tenant) keepBusy(nodes ...*rig.Node) {
	w.t.Helper()
	w.awaitReach(nodes...)
	var callers []*client.Client
	for _, node := range nodes {
		callers = append(callers, node.In(w.slug))
	}
	w.busy = traffic.Start(w.t, callers...)
}

// requireService takes a ticket through each node: it is routed, read from Redis, and told to the receiver.
// Only one node has the lease, and it learns of the others' commands by polling.
func (w *tenant) requireService(nodes ...*rig.Node) {
	w.t.Helper()
	for _, node := range nodes {
		ctx, api, id := w.t.Context(), node.In(w.slug), rand.Text()
		_, err := api.CreateTicket(ctx, client.NewTicket{ID: id, Subject: w.slug, QueueID: "support"})
		require.NoError(w.t, err, w.slug)
		rig.Await(w.t, w.slug+" to route a ticket and serve it from Redis", func() bool {
			read, err := api.Ticket(ctx, id, client.Freshness{})
			require.NoError(w.t, err, w.slug)
			require.Equal(w.t, w.slug, *read.Ticket.Subject)
			return read.Ticket.AssigneeID == "ana" && read.Projection.Source == client.FromReadModel && !read.Projection.Stale
		})
		parked, err := api.Park(ctx, id, client.Change{})
		require.NoError(w.t, err, w.slug)
		rig.Await(w.t, w.slug+"'s webhook", func() bool { return w.delivered.Load() >= parked.Sequence })
	}
}

// finish audits the workspace's traffic, if it had any, and then has Allot verify and reconcile it.
func (w *tenant) finish() {
	w.t.Helper()
	if w.busy != nil {
		w.busy.Finish()
	}
	require.Empty(w.t, rig.Must(w.Verify(w.t.Context())).Violations, w.slug)
	require.Zero(w.t, rig.Must(w.Reconcile(w.t.Context())).Diverged, w.slug)
}

// remove deletes the workspace, and waits for the job.
func (w *tenant) remove(d *rig.Desk) {
	w.t.Helper()
	job := rig.Must(d.DeleteWorkspace(w.t.Context(), w.slug)).Job
	rig.Await(w.t, "the deletion", func() bool { return rig.Must(d.AdminJob(w.t.Context(), job.ID)).Job.State == "done" })
}
