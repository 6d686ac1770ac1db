package upgrade

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
	"allot/tests/internal/rig"
)

func TestReportsAreFilledInForFormat1(t *testing.T) {
	t.Parallel()
	f, d := upgraded(t)
	ctx := t.Context()
	// Its time with its holder began before the upgrade.
	head := rig.Must(d.Close(ctx, "large", client.Change{})).Sequence
	require.Greater(t, head, f.Head)
	q := client.ReportQuery{From: time.Unix(0, 0), To: time.Now().Truncate(time.Hour).AddDate(100, 0, 0).UTC(), Interval: client.ByHour}
	for _, kind := range []client.ReportKind{client.ByQueue, client.ByAssignee} {
		var report client.Report
		rig.Await(t, "the reports to be filled in", func() bool {
			report = rig.Must(d.Report(ctx, kind, q))
			return report.Projection.Sequence >= head
		})
		var facts model.Facts
		for event, err := range d.Log(ctx, 0, client.EventFilter{}) {
			if require.NoError(t, err); event.Sequence <= report.Projection.Sequence {
				facts.Add(model.EventOf(event))
			}
		}
		var found model.Finding
		found.SameReport(string(kind), facts.Report(kind, q), report.Items)
		require.Empty(t, found.Examples)
		require.Greater(t, len(report.Items), 2)
		require.Nil(t, report.Projection.IncompleteAfter)
	}
}
