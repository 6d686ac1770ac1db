package topology

import (
	"database/sql"
	"net"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/local"
	"allot/tests/internal/citus"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/stack"
)

// sharded is a desk on a coordinator and two workers of its own. Allot connects as the
// database's owner, who is no superuser. DB is a superuser's connection to the coordinator.
type sharded struct {
	*rig.Desk
	t       *testing.T
	cluster *citus.Cluster
}

const shardedDatabase = "desk"

// startServers stops short of making a cluster of them. Its tests are not parallel, as each runs three servers.
func startServers(t *testing.T) sharded {
	t.Helper()
	s := sharded{Desk: rig.Stores(t), t: t}
	if scalar[int](t, s.DB, `SELECT count(*) FROM pg_available_extensions WHERE name = 'citus'`) == 0 {
		t.Skipf("Citus is not installed for %s; put the initdb of a Postgres that has it first on PATH", rig.Must(local.PostgresProgram("postgres")))
	}
	var err error
	s.cluster, err = citus.Start(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() {
		for _, server := range s.cluster.Servers {
			if t.Failed() {
				t.Logf("the log of %s ends with:\n%s", server.Addr(), local.LogTail(server.LogPath()))
			}
		}
		require.NoError(t, s.cluster.Stop())
	})
	require.NoError(t, s.cluster.Everywhere(t.Context(), "postgres", `CREATE ROLE desk LOGIN`))
	require.NoError(t, s.cluster.Everywhere(t.Context(), "postgres", `CREATE DATABASE `+shardedDatabase+` OWNER desk`))
	s.Config.DatabaseURL = "postgres://desk@" + s.cluster.Coordinator().Addr() + "/" + shardedDatabase + "?sslmode=disable"
	s.Config.WebhookAllow = "127.0.0.1"
	require.NoError(t, s.DB.Close())
	s.DB = connect(t, s.cluster.Coordinator().URL(shardedDatabase))
	return s
}

// startSharded is a new deployment, distributed before any node has run.
func startSharded(t *testing.T) sharded {
	t.Helper()
	s := startServers(t)
	require.NoError(t, s.cluster.Join(t.Context(), shardedDatabase))
	s.requireDistribute()
	return s
}

func scalar[T any](t *testing.T, db *sql.DB, query string, args ...any) (value T) {
	t.Helper()
	require.NoError(t, db.QueryRowContext(t.Context(), query, args...).Scan(&value))
	return value
}

func distribute(t *testing.T, databaseURL string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), rig.Must(stack.Binary()), "distribute")
	cmd.Env = []string{"DATABASE_URL=" + databaseURL, "GORACE=atexit_sleep_ms=0"}
	return cmd
}

func (s sharded) requireDistribute() {
	s.t.Helper()
	output, err := distribute(s.t, s.Config.DatabaseURL).CombinedOutput()
	require.NoError(s.t, err, "%s", output)
	require.Contains(s.t, string(output), "distributed over 2 workers")
}

func (s sharded) startNodes() []*rig.Node {
	s.Node = s.AddNode()
	return []*rig.Node{s.Node, s.AddNode()}
}

const shardSQL = `get_shard_id_for_distribution_column('allot_logs', $1::int)`

// workerOf returns the worker that has the workspace, and the other one.
func (s sharded) workerOf(w *tenant) (home, other *local.Postgres) {
	s.t.Helper()
	home, other = s.cluster.Servers[1], s.cluster.Servers[2]
	if scalar[string](s.t, s.DB, `SELECT nodename || ':' || nodeport FROM pg_dist_shard_placement WHERE shardid = `+shardSQL, w.number) == home.Addr() {
		return home, other
	}
	return other, home
}

// on splits the tenants into those of a worker and the rest. There must be two of each, to be polled for together.
func (s sharded) on(worker *local.Postgres, tenants []*tenant) (its, rest []*tenant) {
	s.t.Helper()
	for _, w := range tenants {
		if home, _ := s.workerOf(w); home == worker {
			its = append(its, w)
		} else {
			rest = append(rest, w)
		}
	}
	require.GreaterOrEqual(s.t, min(len(its), len(rest)), 2)
	return its, rest
}

// rowsOf counts a workspace's rows in every table that has any workspace's.
func (s sharded) rowsOf(w *tenant) (rows int) {
	tables := scalar[string](s.t, s.DB, `SELECT string_agg(table_name, ' ') FROM information_schema.columns WHERE column_name = 'workspace_id' AND table_name !~ '\d$'`)
	for table := range strings.FieldsSeq(tables) {
		rows += scalar[int](s.t, s.DB, `SELECT count(*) FROM `+table+` WHERE workspace_id = $1`, w.number)
	}
	return rows
}

func TestDistributingWithoutCitusSaysWhatToDo(t *testing.T) {
	t.Parallel()
	output, err := distribute(t, rig.NewDatabase(t)).CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(output), "CREATE EXTENSION citus")
}

func TestCitusServesANewDeployment(t *testing.T) {
	s := startSharded(t)
	s.Config.IdleAfter = 400 * time.Millisecond
	nodes := s.startNodes()
	tenants := addTenants(t, s.Desk, 6)
	s.on(s.cluster.Servers[1], tenants)
	for _, w := range tenants {
		w.requireService(nodes...)
	}

	t.Log("workspaces fall asleep, and a command wakes them")
	for _, w := range tenants[1:] {
		rig.Await(t, w.slug+" to sleep", func() bool {
			return scalar[bool](t, s.DB, `SELECT asleep FROM allot_logs WHERE workspace_id = $1`, w.number)
		})
		w.requireService(nodes[1])
	}

	t.Log("a workspace is deleted, and its id inherits nothing")
	gone := tenants[1]
	require.Positive(t, s.rowsOf(gone))
	gone.remove(s.Desk)
	require.Zero(t, s.rowsOf(gone))
	tenants[1] = addTenant(t, s.Desk, gone.slug)
	require.EqualValues(t, 2, rig.Must(tenants[1].Head(t.Context())), "it has only its queue and its assignee")

	t.Log("a node of a release with other functions starts, while the others serve")
	for _, w := range tenants[:3] {
		w.keepBusy(nodes...)
		w.busy.Await(4)
	}
	rig.Must(s.DB.ExecContext(t.Context(), `UPDATE allot_deployment SET functions = functions || 'of another release'`))
	nodes = append(nodes, s.AddNode())
	require.Equal(t, 4, scalar[int](t, s.DB, `SELECT count(*) FROM pg_dist_object WHERE distribution_argument_index = 0`), "the calls still go to the workers")
	for _, w := range tenants {
		w.requireService(nodes[2])
		w.finish()
	}
}

// In one phase the worker would free the log's lock before the coordinator had committed its part.
func TestCitusCommitsALeaseOrAnAuditEntryWithItsChange(t *testing.T) {
	s := startSharded(t)
	for _, onCoordinator := range []string{
		`UPDATE allot_leases SET wake_at = 'epoch'`,
		`INSERT INTO allot_audit (workspace_id, actor, action, of_deployment) VALUES (0, 'test', 'test', false)`,
	} {
		// Citus records each two-phase commit, and clears the records away from time to time.
		rig.Await(t, "a two-phase commit with "+onCoordinator, func() bool {
			before := scalar[string](t, s.DB, `SELECT pg_current_xact_id()::text`)
			rig.Must(s.DB.ExecContext(t.Context(), `BEGIN; UPDATE allot_logs SET signal = signal + 1 WHERE workspace_id = 0; `+onCoordinator+`; COMMIT`))
			return scalar[bool](t, s.DB, `SELECT EXISTS (SELECT FROM pg_dist_transaction WHERE xmin::text::bigint > $1)`, before)
		})
	}
}

func TestCitusTakesOverARunningDeployment(t *testing.T) {
	s := startServers(t)
	nodes := s.startNodes()
	tenants := addTenants(t, s.Desk, 6)
	secret := rig.Must(tenants[1].CreateKey(t.Context(), client.Key{Name: "help desk"})).Secret
	first := func() (client.Result, error) {
		return s.WithKey(secret).CreateTicket(t.Context(), client.NewTicket{Attributes: []byte(`{"body":"` + strings.Repeat("x", 2000) + `"}`)}, client.IdempotencyKey("first"))
	}
	before := rig.Must(first())
	for _, w := range tenants {
		w.requireService(nodes[0])
	}
	for _, w := range tenants[:4] {
		w.keepBusy(nodes...)
		w.busy.Await(4)
	}

	require.NoError(t, s.cluster.Join(t.Context(), shardedDatabase))

	t.Log("the step is killed halfway, as it waits for a table")
	blocker := rig.Must(s.DB.BeginTx(t.Context(), nil))
	rig.Must(blocker.ExecContext(t.Context(), `LOCK allot_dead_letters IN ROW EXCLUSIVE MODE`))
	killed := distribute(t, s.Config.DatabaseURL)
	require.NoError(t, killed.Start())
	awaitTrue(t, s.DB, `EXISTS (SELECT FROM pg_locks WHERE relation = 'allot_dead_letters'::regclass AND mode = 'ExclusiveLock')`)
	require.NoError(t, killed.Process.Kill())
	require.Error(t, killed.Wait())
	require.NoError(t, blocker.Rollback())
	tenants[1].requireService(nodes...)
	require.Equal(t, 1, scalar[int](t, s.DB, `SELECT count(*) FROM pg_dist_partition`))

	s.requireDistribute()
	s.on(s.cluster.Servers[1], tenants)
	require.Zero(t, scalar[int](t, s.DB, `SELECT sum(pg_relation_size(logicalrelid)) FROM pg_dist_partition WHERE partmethod = 'h'`), "the coordinator keeps no copy")
	s.requireDistribute() // A second time changes nothing.

	after := rig.Must(first())
	require.True(t, after.Replayed)
	require.Equal(t, before.Ticket, after.Ticket)
	for _, w := range tenants[:4] {
		w.busy.Await(4)
	}
	for _, w := range tenants {
		w.requireService(nodes...)
		w.finish()
	}
}

func TestCitusMovesAShardUnderLoad(t *testing.T) {
	s := startSharded(t)
	nodes := s.startNodes()
	tenants := addTenants(t, s.Desk, 3)
	for _, w := range tenants {
		w.keepBusy(nodes...)
		w.busy.Await(4)
	}
	for _, w := range []*tenant{tenants[0], tenants[1], tenants[0]} {
		from, to := s.workerOf(w)
		_, fromPort, _ := net.SplitHostPort(from.Addr())
		_, toPort, _ := net.SplitHostPort(to.Addr())
		// The last move's source must be gone before its shard can come back.
		rig.Must(s.DB.ExecContext(t.Context(), `CALL citus_cleanup_orphaned_resources()`))
		rig.Must(s.DB.ExecContext(t.Context(), `SELECT citus_move_shard_placement(`+shardSQL+`, '127.0.0.1', $2, '127.0.0.1', $3)`, w.number, fromPort, toPort))
		home, _ := s.workerOf(w)
		require.Same(t, to, home)
		w.busy.Await(4)
	}
	for _, w := range tenants {
		w.requireService(nodes...)
		w.finish()
		require.Zero(t, w.busy.Retries.Load(), "no request of %s was turned away", w.slug)
	}
}

func TestCitusLosesOnlyTheWorkspacesOfAKilledWorker(t *testing.T) {
	s := startSharded(t)
	nodes := s.startNodes()
	tenants := addTenants(t, s.Desk, 6)
	// Each worker in turn, so `default` is among the lost once.
	for _, worker := range s.cluster.Servers[1:] {
		its, _ := s.on(worker, tenants)
		its[0].keepBusy(nodes...)
		its[0].busy.Await(4)
	}
	for _, worker := range s.cluster.Servers[1:] {
		lost, spared := s.on(worker, tenants)
		for _, w := range tenants {
			w.requireService(nodes[0]) // So all are awake.
		}
		retries := spared[0].busy.Retries.Load()
		require.NoError(t, worker.Crash())

		var refusing sync.WaitGroup
		codes := make([]client.Code, len(lost))
		for i, w := range lost {
			refusing.Go(func() {
				_, err := w.CreateTicket(t.Context(), client.NewTicket{})
				codes[i] = client.CodeOf(err)
			})
		}
		for _, w := range spared {
			w.requireService(nodes...)
		}
		spared[0].busy.Await(4)
		for _, node := range nodes {
			require.NoError(t, node.Ready(t.Context()))
			require.Positive(t, node.Sample(t, `allot_commands_total{outcome="ok"}`), "its metrics are served")
		}
		refusing.Wait()
		require.Subset(t, []client.Code{client.Unavailable, client.OutcomeUnknown}, codes)
		require.Equal(t, retries, spared[0].busy.Retries.Load(), "no request of another worker's workspace was turned away")

		require.NoError(t, worker.Restart(t.Context()))
		lost[0].busy.Await(4)
		for _, w := range lost {
			w.awaitReach(nodes...)
		}
	}
	for _, w := range tenants {
		w.requireService(nodes...)
		w.finish()
	}
}

func TestCitusMovesLeasesWhileAWorkerIsDown(t *testing.T) {
	s := startSharded(t)
	nodes := s.startNodes()
	tenants := addTenants(t, s.Desk, 6)
	_, worker := s.workerOf(tenants[0])
	_, spared := s.on(worker, tenants)
	require.NoError(t, worker.Crash())

	successor := s.AddNode()
	for _, node := range nodes {
		require.NoError(t, node.App.Stop())
	}
	for _, w := range spared {
		w.requireService(successor)
	}
	require.NoError(t, worker.Restart(t.Context()))
	for _, w := range tenants {
		w.Client = successor.In(w.slug)
		w.awaitReach(successor)
		w.requireService(successor)
		w.finish()
	}
}
