// Package topology runs Allot on each arrangement of docs/scaling.md, on loopback.
package topology

import (
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/rig"
	"allot/tests/internal/traffic"
)

func TestMain(m *testing.M) {
	fakeDNS()
	rig.Main(m)
}

// start runs two nodes on the desk's stores, with two callers on each.
func start(t *testing.T, d *rig.Desk) *traffic.Traffic {
	t.Helper()
	d.Node = d.AddNode()
	other := d.AddNode()
	d.Settle()
	d.AwaitRebuild()
	busy := traffic.Start(t, d.Client, d.Client, other.Client, other.Client)
	busy.Await(10)
	return busy
}

// finish runs each kind of long work under load, and then audits the whole run.
func finish(t *testing.T, d *rig.Desk, busy *traffic.Traffic) {
	t.Helper()
	d.RebuildAndWait()
	d.RequireSound()
	fromModel := busy.ModelReads.Load()
	busy.Await(10)
	require.Greater(t, busy.ModelReads.Load(), fromModel, "the read model answers")
	busy.Finish()
	d.RequireSound()
}
