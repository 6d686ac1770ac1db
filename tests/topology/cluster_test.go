package topology

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/local"
	"allot/tests/internal/rig"
)

// startRedisCluster runs three masters, each with a third of the slots.
func startRedisCluster(t *testing.T) []redisServer {
	t.Helper()
	const slots = 16384
	ctx := t.Context()
	masters := make([]redisServer, 3)
	for i := range masters {
		bus := strconv.Itoa(rig.Must(local.FreePort()))
		masters[i] = startRedis(t, local.RedisOptions{Args: []string{"--cluster-enabled", "yes", "--cluster-port", bus}})
		rig.Must(masters[i].ClusterAddSlotsRange(ctx, i*slots/3, (i+1)*slots/3-1).Result())
		rig.Must(masters[i].Do(ctx, "cluster", "set-config-epoch", i+1).Result())
		for _, earlier := range masters[:i] {
			rig.Must(earlier.Do(ctx, "cluster", "meet", "127.0.0.1", masters[i].port, bus).Result())
		}
	}
	for _, master := range masters {
		rig.Await(t, "the cluster to form", func() bool { return strings.Contains(master.ClusterInfo(ctx).Val(), "cluster_state:ok") })
	}
	return masters
}

func TestWorkspacesSpreadOverARedisCluster(t *testing.T) {
	t.Parallel()
	masters := startRedisCluster(t)
	d := rig.Stores(t)
	d.Config.RedisURL, d.Config.WebhookAllow = "redis+cluster://"+masters[0].process.Addr(), "127.0.0.1"
	d.Node = d.AddNode()
	other := d.AddNode()

	holdersOf := func(w *tenant) (holders []int) {
		root := rig.Must(rig.KeyRoot(t.Context(), d.Config.DatabaseURL, w.number))
		for i, master := range masters {
			if len(rig.Must(master.Keys(t.Context(), root+"*").Result())) > 0 {
				holders = append(holders, i)
			}
		}
		return holders
	}
	// Slots differ from run to run. That 60 workspaces all miss a master has a chance below one in a billion.
	first := map[int]*tenant{}
	var tenants []*tenant
	for len(first) < len(masters) {
		require.Less(t, len(tenants), 60, "a master has no workspace")
		w := addTenant(t, d, fmt.Sprint("desk-", len(tenants)))
		w.requireService(d.Node)
		holders := holdersOf(w)
		require.Len(t, holders, 1, "a workspace is whole on one master")
		if tenants = append(tenants, w); first[holders[0]] == nil {
			first[holders[0]] = w
			w.keepBusy(d.Node, other)
		}
	}
	for _, w := range first {
		w.busy.Await(10)
		w.requireService(d.Node, other)
		require.Positive(t, w.busy.ModelReads.Load())
		require.Zero(t, w.busy.Retries.Load(), "no request was turned away")
	}
	for _, w := range tenants {
		w.finish()
	}

	// The nodes were told only of the first master.
	gone := first[2]
	gone.remove(d)
	require.Empty(t, holdersOf(gone))
	for _, w := range tenants {
		if w != gone {
			require.Len(t, holdersOf(w), 1)
		}
	}
}
