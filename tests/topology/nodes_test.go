package topology

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/traffic"
)

// Every command changes one assignee, so any commit spoils the batches of the
// other two nodes. The node with a lone caller is the likeliest to lose.
func TestThreeNodesContendAndNoneStarves(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	nodes := []*rig.Node{d.Node, d.AddNode(), d.AddNode()}
	callers := append(slices.Repeat([]*client.Client{nodes[0].Client, nodes[1].Client}, 5), nodes[2].Client)
	busy := traffic.Start(t, callers...)
	busy.Await(60)
	busy.Finish()

	shares := busy.Acknowledged()
	t.Logf("commands by caller: %v", shares)
	require.Zero(t, busy.Retries.Load(), "no command was turned away")
	require.Greater(t, 5*slices.Min(shares), slices.Max(shares), "commands by caller: %v", shares)
	var replicators float64
	for _, node := range nodes {
		require.Positive(t, node.Sample(t, "allot_guard_misses_total"), "the nodes did contend")
		replicators += node.Sample(t, `allot_lease_held{role="replicator"}`)
	}
	require.EqualValues(t, 1, replicators)
	d.RequireSound()
}

func TestRolesMoveWhenANodeLeaves(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	first, second := d.Node, d.AddNode()
	d.Node = second
	busy := traffic.Start(t, second.Client, second.Client)
	busy.Await(10)
	require.EqualValues(t, 1, first.Sample(t, `allot_lease_held{role="replicator"}`))

	require.NoError(t, first.App.Stop())
	rig.Await(t, "the second node to replicate", func() bool { return second.Sample(t, `allot_lease_held{role="replicator"}`) == 1 })
	finish(t, d, busy)
	require.Zero(t, busy.Retries.Load())
}
