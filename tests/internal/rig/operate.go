package rig

import (
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
)

// RebuildAndWait asks for a rebuild, and returns it once it is done.
func (d *Desk) RebuildAndWait() client.Job {
	d.t.Helper()
	require.NoError(d.t, d.Rebuild(d.t.Context()))
	return d.AwaitRebuild()
}

// AwaitRebuild waits until no rebuild is running or asked for.
func (d *Desk) AwaitRebuild() (job client.Job) {
	d.t.Helper()
	Await(d.t, "the rebuild to finish", func() bool {
		state, err := d.ReadSide(d.t.Context())
		require.NoError(d.t, err)
		job = state.Rebuild
		return job.State == client.JobDone
	})
	return job
}

// AwaitReports waits until the reports hold the whole log.
func (n *Node) AwaitReports(t testing.TB) {
	t.Helper()
	head, err := n.Head(t.Context())
	require.NoError(t, err)
	report, err := n.Report(t.Context(), client.ByQueue, client.ReportQuery{MinSequence: head, Wait: new(Patience)})
	require.NoError(t, err)
	require.GreaterOrEqual(t, report.Projection.Sequence, head)
}
