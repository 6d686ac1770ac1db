package events

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestAReplayTellsHowTheReceiverIs(t *testing.T) {
	t.Parallel()
	d := rig.New(t, allowLoopback)
	// deadLettered returns a receiver that has rejected n events, and will answer as status says.
	deadLettered := func(t *testing.T, n int, status func(attempt) int) *receiver {
		var rejected atomic.Int64
		r := listen(t, d.Node, func(w http.ResponseWriter, a attempt) {
			if rejected.Add(1) <= int64(n) {
				w.WriteHeader(http.StatusBadRequest)
			} else {
				w.WriteHeader(status(a))
			}
		}).subscribe(client.NewSubscription{MaxAttempts: 1, Types: []client.EventType{client.EventTicketCreated}})
		for range n {
			r.awaitPosition(create(t, d.Node, ""))
		}
		require.Len(t, r.deadLetters(), n)
		require.Equal(t, 1.0, r.series("allot_subscription_failing"))
		return r
	}
	// onlyReplays accepts an event that was rejected before, and answers new ones with a status.
	onlyReplays := func(through *atomic.Int64, status int) func(attempt) int {
		return func(a attempt) int {
			if a.Sequence <= through.Load() {
				return http.StatusOK
			}
			return status
		}
	}

	t.Run("a success makes it healthy", func(t *testing.T) {
		var through atomic.Int64
		r := deadLettered(t, 3, onlyReplays(&through, http.StatusBadRequest))
		through.Store(r.state().Position)
		rig.Must(d.CreateAssignee(t.Context(), client.NewAssignee{}))
		require.NoError(t, d.ReplayDeadLetter(t.Context(), r.deadLetters()[0].ID))
		require.Empty(t, r.state().LastError)
		require.Zero(t, r.series("allot_subscription_failing"))

		// Had the three dead letters in a row still counted, this one would be retried for ever.
		r.awaitPosition(create(t, d.Node, ""))
		require.Len(t, r.deadLetters(), 3)
	})
	t.Run("a success doesn't hide that a later event is failing", func(t *testing.T) {
		var through atomic.Int64
		r := deadLettered(t, 1, onlyReplays(&through, http.StatusServiceUnavailable))
		through.Store(r.state().Position)
		create(t, d.Node, "")
		r.awaitError("503")
		// Paused, no new attempt can put back an error that the replay cleared.
		r.change(client.SubscriptionPatch{Paused: client.Set(true)})
		require.NoError(t, d.ReplayDeadLetter(t.Context(), r.deadLetters()[0].ID))
		require.Empty(t, r.deadLetters())
		require.Contains(t, r.state().LastError, "503")
	})
	t.Run("a 410 pauses it", func(t *testing.T) {
		r := deadLettered(t, 1, func(attempt) int { return http.StatusGone })
		require.NoError(t, d.ReplayDeadLetter(t.Context(), r.deadLetters()[0].ID))
		require.True(t, r.state().Paused)
		require.Contains(t, r.state().LastError, "410")
		require.Len(t, r.deadLetters(), 1)
	})
}
