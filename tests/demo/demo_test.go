package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestTheDemoHasTrafficAndLeavesNothing(t *testing.T) {
	// Not t.TempDir, which is closed to the account that Postgres runs as under root.
	temp := rig.Must(os.MkdirTemp("", "allot-"))
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(temp)) })
	require.NoError(t, os.Chmod(temp, 0o711)) //nolint:gosec // As above.
	t.Setenv("TMPDIR", temp)

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	printed, out := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		err := demo{For: 5 * time.Minute, Assignees: 12}.run(ctx, out)
		out.CloseWithError(err)
		ended <- err
	}()
	greeting, err := bufio.NewReader(printed).ReadString('C')
	require.NoError(t, err)
	api := rig.Must(client.New(regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(greeting), ""))

	rig.Await(t, "routed and closed tickets, and a dead letter", func() bool {
		stats := rig.Must(api.Stats(ctx, client.Strong))
		return stats.Tickets[client.Assigned] > 0 && stats.Tickets[client.Closed] > 0 && len(rig.Must(api.DeadLetters(ctx)).Items) == 1
	})
	requireFeatures(t, api)
	data := filepath.Join(temp, "allot-demo-*")
	require.Len(t, rig.Must(filepath.Glob(data)), 1)

	api.CloseIdle()
	interrupt()
	require.ErrorIs(t, <-ended, context.Canceled)
	require.Empty(t, rig.Must(filepath.Glob(data)))
	require.Error(t, api.Healthy(t.Context()))
}

func TestTheDemoIsBounded(t *testing.T) {
	require.NoError(t, demo{For: maxDuration, Assignees: maxAssignees}.Validate())
	require.ErrorContains(t, demo{For: maxDuration + 1, Assignees: 1}.Validate(), "--for")
	require.ErrorContains(t, demo{For: time.Minute, Assignees: maxAssignees + 1}.Validate(), "--assignees")
}
