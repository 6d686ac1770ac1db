package command

import (
	"fmt"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/stretchr/testify/require"

	"allot/internal/desk"
)

func TestABatchThatWaitedForTheLockIsToppedUpToItsLimit(t *testing.T) {
	url, err := startPostgres(t).CreateDatabase(t.Context())
	require.NoError(t, err)
	n := newNode(t, url)
	var commands []*pending
	for i := range 8 {
		p := n.command(new(desk.CreateTicket), fmt.Sprintf(`{"id":"T-%d"}`, i))
		p.Size = maxBatchBytes / 4
		commands = append(commands, p)
	}
	for _, p := range commands[3:] {
		n.queue <- p
	}
	n.lockedUntil = time.Now().Add(time.Hour)
	n.settle(t.Context(), commands[:3:3], nil, true)

	require.Equal(t, map[string]int{"ok": 4}, tally(commands[:4]))
	require.Len(t, n.queue, 4)
	var sizes dto.Metric
	require.NoError(t, n.metrics.BatchSize.Write(&sizes))
	require.InDelta(t, 4, sizes.GetHistogram().GetSampleSum(), 0)
}
