package api

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestAFullQueueRefusesWithoutWaitingAndAppliesNothing(t *testing.T) {
	const flood = 2100 // More than the queue and two batches hold.
	desk, u := start(t)
	// Locking the table, not the log, keeps the node from taking this session for a frozen peer.
	blocker, err := desk.DB.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	_, err = blocker.ExecContext(t.Context(), `LOCK tickets IN EXCLUSIVE MODE`)
	require.NoError(t, err)

	var (
		senders             sync.WaitGroup
		created, overloaded atomic.Int64
	)
	for range flood {
		senders.Go(func() {
			result, err := desk.CreateTicket(t.Context(), client.NewTicket{})
			if err == nil {
				created.Add(1)
				return
			}
			assert.Equal(t, http.StatusServiceUnavailable, result.HTTPStatus, "%v", err)
			assert.NotEmpty(t, result.RetryAfter)
			if client.CodeOf(err) == "overloaded" {
				overloaded.Add(1)
			}
		})
	}
	rig.Await(t, "a refusal while nothing can commit", func() bool { return overloaded.Load() > 0 })
	require.NoError(t, blocker.Rollback())
	senders.Wait()
	require.EqualValues(t, created.Load(), u.head())
}
