package console_test

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func localNode(t *testing.T) *client.Client {
	// Not t.TempDir, which is closed to the account that Postgres runs as under root.
	dir := rig.Must(os.MkdirTemp("", "allot-console-"))
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(dir)) })
	node := rig.Must(app.Start(t.Context(), app.Config{Stores: app.Stores{DataDir: dir}, Addr: "127.0.0.1:0"}, slog.New(slog.DiscardHandler)))
	api := rig.Must(client.New(node.URL, ""))
	t.Cleanup(func() {
		api.CloseIdle()
		require.NoError(t, node.Stop())
	})
	return api
}

func TestTheRaceAlwaysClearsUpAfterItself(t *testing.T) {
	t.Parallel()
	api, ctx := localNode(t), t.Context()
	paused := func() bool {
		var state struct{ Paused bool }
		require.NoError(t, json.Unmarshal(rig.Must(api.Do(ctx, http.MethodGet, "/v1/projections", nil)).Body, &state))
		return state.Paused
	}
	runs := int64(0)
	awaitCleared := func() {
		t.Helper()
		runs++
		rig.Await(t, "the replicator to run, and the race's tickets and assignee to be gone", func() bool {
			closed := rig.Must(api.Stats(ctx, client.Strong)).Tickets[client.Closed]
			left := rig.Must(api.Assignees(ctx, client.AssigneeFilter{}, client.Paging{}, client.Strong)).Items
			return !paused() && closed == 5*runs && len(left) == 0
		})
	}
	wire := newWire(t, api.URL())
	p := visit(t, wire.URL+"/#race")
	p.prefer("prefers-reduced-motion", "reduce") // It then plays without rests.

	t.Log("it plays to the end, twice")
	for range 2 {
		p.press("#race", "Play")
		awaitCleared()
		p.see("#race .banner", "Ana ended with 4 of 4")
		p.see(".steps", "paused", "3 of 4, update_id 3, from the read model", "3 of 4, update_id 3, from the read model",
			"Anyone", "3 of 4", "Winner", "4 of 4, update_id 4, from Postgres", "resumed", "4 of 4, update_id 4, from the read model")
		steps := rig.Must(p.text(".steps"))
		require.Equal(t, 1, strings.Count(steps, "200 wins"))
		require.Equal(t, 1, strings.Count(steps, "409 refused with stale_update_id"))
		p.see(".steps h3", "Ana holds 3 of 4", "Two clients read 3 of 4", "One wins", "A plain read says 3, and one with the token 4", "Both stores agree")
		p.lose(`[aria-busy="true"]`, "Play")
	}
	p.look("race")

	t.Log("a pause that was there stays")
	require.NoError(t, api.PauseReplicator(ctx))
	p.press("#race", "Play")
	p.see("#race .banner", "The replicator is paused")
	require.True(t, paused())
	require.NoError(t, api.ResumeReplicator(ctx))

	t.Log("a step fails")
	wire.broken.Store(new("-5/assign"))
	p.press("#race", "Play")
	p.see("#race .banner", "The race stopped", "502")
	p.see(".steps h3", "Failed: have both assign at once", "Read again", "Let the read model catch up")
	awaitCleared()

	t.Log("the page can't reach the server")
	wire.mend()
	wire.stuck.Store(new("-5/assign"))
	p.press("#race", "Play")
	p.see(".steps", "200 paused")
	wire.cut()
	p.see("#race .banner", "The race stopped")
	rig.Await(t, "the pause to end with no word from the page", func() bool { return !paused() })
	wire.mend()
	awaitCleared()

	t.Log("the page is closed")
	p.press("#race", "Play")
	p.see(".steps", "200 paused")
	require.True(t, paused())
	p.close()
	awaitCleared()
}
