package topology

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"allot/internal/local"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// redisServer listens on a loopback port.
type redisServer struct {
	*redis.Client
	process *local.Redis
	port    string
}

func startRedis(t *testing.T, options local.RedisOptions) redisServer {
	t.Helper()
	options.TCP = true
	process, err := local.StartRedis(t.Context(), t.TempDir(), options)
	require.NoError(t, err)
	_, port, err := net.SplitHostPort(process.Addr())
	require.NoError(t, err)
	server := redisServer{redis.NewClient(&redis.Options{Addr: process.Addr()}), process, port}
	t.Cleanup(func() {
		require.NoError(t, server.Close())
		require.NoError(t, process.Stop())
	})
	return server
}

func (s redisServer) generation(t *testing.T, root string) string {
	if words := strings.Fields(s.Get(t.Context(), root+"live").Val()); len(words) > 1 {
		return words[1]
	}
	return ""
}

// requireUpkeep checks that a rebuild and a reconciliation, which both scan, scan the server that has the keys.
func requireUpkeep(t *testing.T, d *rig.Desk, holder redisServer) {
	t.Helper()
	ctx, old := t.Context(), holder.generation(t, d.KeyRoot())
	d.RebuildAndWait()
	require.NotEqual(t, old, holder.generation(t, d.KeyRoot()))
	require.Empty(t, rig.Must(holder.Keys(ctx, d.KeyRoot()+old+":*").Result()))

	stray := d.KeyRoot() + holder.generation(t, d.KeyRoot()) + ":ticket:ghost"
	rig.Must(holder.Set(ctx, stray, "x", 0).Result())
	report, err := d.Reconcile(ctx)
	require.NoError(t, err)
	require.EqualValues(t, 1, report.Repaired)
	require.Zero(t, rig.Must(holder.Exists(ctx, stray).Result()))
}

func TestSentinelFailover(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	master := startRedis(t, local.RedisOptions{Args: []string{"--repl-diskless-sync-delay", "0"}})
	replica := startRedis(t, local.RedisOptions{Args: []string{"--replicaof", "127.0.0.1", master.port}})
	rig.Await(t, "the replica to follow", func() bool {
		return strings.Contains(replica.Info(ctx, "replication").Val(), "master_link_status:up")
	})
	config := filepath.Join(t.TempDir(), "sentinel.conf")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, `
		sentinel monitor allot 127.0.0.1 %s 1
		sentinel down-after-milliseconds allot 1500
		sentinel failover-timeout allot 3000
	`, master.port), 0o600))
	sentinel := startRedis(t, local.RedisOptions{Config: config, Args: []string{"--sentinel"}})
	rig.Await(t, "Sentinel to find the replica", func() bool {
		return strings.Contains(sentinel.Do(ctx, "sentinel", "replicas", "allot").String(), "master-link-status:ok")
	})
	gone := startRedis(t, local.RedisOptions{})
	require.NoError(t, gone.process.Crash())

	d := rig.Stores(t)
	d.Config.RedisURL = "redis+sentinel://" + gone.process.Addr() + "?master_name=allot&addr=" + sentinel.process.Addr()
	busy := start(t, d)
	requireUpkeep(t, d, master)
	generation := master.generation(t, d.KeyRoot())
	rig.Await(t, "the replica to have the generation", func() bool { return replica.generation(t, d.KeyRoot()) == generation })

	// Redis replicates asynchronously, so a failover can lose the last steps. This one does.
	rig.Must(replica.ConfigSet(ctx, "masterauth", "cuts-the-link").Result())
	rig.Must(master.ClientKillByFilter(ctx, "TYPE", "replica").Result())
	busy.Await(4)
	d.Settle()
	require.NotEqual(t, master.Get(ctx, d.KeyRoot()+"live").Val(), replica.Get(ctx, d.KeyRoot()+"live").Val())

	fromOwner := busy.OwnerReads.Load()
	require.NoError(t, master.process.Crash())
	busy.Await(4)
	d.Settle()
	require.Greater(t, busy.OwnerReads.Load(), fromOwner, "Postgres answered meanwhile")
	require.Equal(t, generation, replica.generation(t, d.KeyRoot()), "replaying the log was enough")
	d.RequireSound()

	requireUpkeep(t, d, replica)
	finish(t, d, busy)
	require.Zero(t, busy.Retries.Load(), "no request was turned away")
}

func TestCluster(t *testing.T) {
	t.Parallel()
	ctx, masters := t.Context(), startRedisCluster(t)
	d := rig.Stores(t)
	require.NoError(t, d.AddNode().App.Stop()) // The keys are named after the database, once it is migrated.
	slot := int(rig.Must(masters[0].ClusterKeySlot(ctx, d.KeyRoot()+"live").Result()))
	at := slices.IndexFunc(masters, func(s redisServer) bool { return s.Exists(ctx, d.KeyRoot()+"live").Err() == nil })
	holder, seed, third := masters[at], masters[(at+1)%3], masters[(at+2)%3]

	d.Config.RedisURL = "redis+cluster://" + seed.process.Addr() + "?addr=" + third.process.Addr()
	busy := start(t, d)
	requireUpkeep(t, d, holder)
	require.Zero(t, seed.DBSize(ctx).Val()+third.DBSize(ctx).Val(), "every key is in one slot")

	t.Log("the master loses its scripts and its keys")
	rig.Must(holder.ScriptFlush(ctx).Result())
	rig.Must(holder.FlushAll(ctx).Result())
	d.Settle()
	d.AwaitRebuild()
	require.Equal(t, client.FromReadModel, rig.Must(d.Tickets(ctx, client.TicketFilter{}, client.Paging{}, client.Freshness{})).Projection.Source)
	rig.Await(t, "an entity's lag to be read from the master's clock", func() bool {
		at := rig.Must(d.Assignee(ctx, "traffic-holder", client.Freshness{})).Projection
		return at.Source == client.FromReadModel && at.LagSeconds > 0 && !at.Stale
	})

	t.Log("the slot moves to another master, key by key")
	from, to := rig.Must(holder.ClusterMyID(ctx).Result()), rig.Must(seed.ClusterMyID(ctx).Result())
	rig.Must(seed.Do(ctx, "cluster", "setslot", slot, "importing", from).Result())
	rig.Must(holder.Do(ctx, "cluster", "setslot", slot, "migrating", to).Result())
	rig.Await(t, "the keys to move", func() bool {
		keys := rig.Must(holder.ClusterGetKeysInSlot(ctx, slot, 20).Result())
		for _, key := range keys {
			rig.Must(holder.Migrate(ctx, "127.0.0.1", seed.port, key, 0, rig.Patience).Result())
		}
		return len(keys) == 0
	})
	for _, master := range []redisServer{seed, holder, third} {
		rig.Must(master.Do(ctx, "cluster", "setslot", slot, "node", to).Result())
	}
	busy.Await(4)
	d.Settle()
	rig.Must(d.Reconcile(ctx))
	requireUpkeep(t, d, seed)
	finish(t, d, busy)
	require.Zero(t, busy.Retries.Load(), "no request was turned away")
}
