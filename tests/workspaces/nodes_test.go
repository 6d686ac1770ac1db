package workspaces

import (
	"database/sql"
	"fmt"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/stack"
)

func TestWorkSpreadsOverTheNodesAndMovesWhenOneIsKilled(t *testing.T) {
	t.Parallel()
	deployment := stack.ForTest(t, stack.Options{Env: []string{"ALLOT_WEBHOOK_ALLOW=127.0.0.1"}})
	db, cache := rig.Must(sql.Open("postgres", deployment.DatabaseURL)), redis.NewClient(rig.Must(redis.ParseURL(deployment.RedisURL)))
	t.Cleanup(func() { _, _ = db.Close(), cache.Close() })
	ctx, first, hook := t.Context(), deployment.Nodes[0], listen(t)
	root := space{first.Client, t, db, "default", 0}
	var spaces []space
	for i := range 5 {
		s := root.add(fmt.Sprint("w", i)).staff()
		s.subscribe("crm", hook.URL)
		spaces = append(spaces, s)
	}
	attended := func(node *stack.Node) float64 {
		return (&rig.Node{Client: node.Client}).Sample(t, "allot_workspaces_attended")
	}

	second := rig.Must(deployment.NewNode())
	require.NoError(t, second.Restart(ctx))
	rig.Await(t, "each node to attend three workspaces", func() bool {
		for _, s := range spaces {
			s.create(client.NewTicket{}) // It keeps the workspace awake.
		}
		return attended(first) == 3 && attended(second) == 3
	})

	t.Log("the first node, which has the default workspace's jobs, is killed in the middle of a deletion")
	doomed := root.add("doomed")
	doomed.fill(hook)
	release := doomed.holdRows("allot_tickets")
	job := rig.Must(root.DeleteWorkspace(ctx, "doomed")).Job
	rig.Await(t, "the deletion to reach the tickets", func() bool { return doomed.rows()["allot_events"] == "" })
	var waiting []string
	for _, s := range spaces {
		waiting = append(waiting, s.create(client.NewTicket{QueueID: "support"}).Ticket.ID)
	}
	require.NoError(t, first.Kill())
	require.NotEmpty(t, doomed.rows())
	release()

	for i, s := range spaces {
		s = s.on(second.Client)
		hook.await(t, client.EventTicketAssigned, waiting[i])
		hook.await(t, client.EventTicketAssigned, s.route())
		s.requireSound()
	}
	root.on(second.Client).awaitJob(job.ID)
	require.Empty(t, doomed.rows())
	require.Empty(t, rig.Must(cache.Keys(ctx, doomed.keysPattern()).Result()))
}

func TestAWorkspaceThatNoNodeAttendsIsCounted(t *testing.T) {
	t.Parallel()
	d := rig.New(t, neverSleep)
	acme := home(t, d).add("acme").staff()
	acme.route()
	require.EqualValues(t, 2, d.Sample(t, "allot_workspaces_awake"))
	require.Zero(t, d.Sample(t, "allot_workspaces_unattended"))

	rig.Must(d.DB.ExecContext(t.Context(), fmt.Sprintf(`
		UPDATE allot_leases SET holder = NULL WHERE workspace_id = %[1]d;
		ALTER TABLE allot_leases ADD CONSTRAINT unheld CHECK (workspace_id <> %[1]d OR holder IS NULL)`, acme.number)))
	require.EqualValues(t, 1, d.Sample(t, "allot_workspaces_unattended"))
	rig.Must(d.DB.ExecContext(t.Context(), `ALTER TABLE allot_leases DROP CONSTRAINT unheld`))
	acme.route()
	rig.Await(t, "the count to fall", func() bool { return d.Sample(t, "allot_workspaces_unattended") == 0 })
}
