package events

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// loggingNode starts a node that logs everything. stop ends it, and returns the log.
func loggingNode(t *testing.T) (node *rig.Node, stop func() string) {
	d := rig.Stores(t)
	allowLoopback(&d.Config)
	var logged strings.Builder // The handler locks around its writes, and it is read once the node has stopped.
	running := rig.Must(app.Start(t.Context(), d.Config, slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug}))))
	stop = func() string {
		require.NoError(t, running.Stop())
		return logged.String()
	}
	t.Cleanup(func() { stop() })
	return &rig.Node{Client: rig.Must(client.New(running.URL, rig.AdminKey)), App: running}, stop
}

func TestASecretIsShownOnceAndNeverLogged(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	node, stop := loggingNode(t)

	const token = "the-token-in-the-url"
	r := listen(t, node, func(w http.ResponseWriter, a attempt) {
		if a.nth == 1 {
			panic(http.ErrAbortHandler)
		}
		http.Error(w, token, http.StatusBadRequest)
	}).subscribe(client.NewSubscription{ID: "helpdesk", URL: "/?token=" + token, MaxAttempts: 1})
	r.awaitPosition(create(t, node, "T"))
	secret, prefixed := strings.CutPrefix(r.secret, "whsec_")
	require.True(t, prefixed)

	for _, request := range []string{
		"GET /v1/subscriptions", "GET /v1/subscriptions/helpdesk", "PATCH /v1/subscriptions/helpdesk",
		"GET /v1/admin/dead-letters", "GET /v1/events", "GET /metrics", "DELETE /v1/subscriptions/helpdesk",
	} {
		method, path, _ := strings.Cut(request, " ")
		raw := rig.Must(node.Do(ctx, method, path, nil))
		require.Equal(t, http.StatusOK, raw.HTTPStatus, request)
		require.NotContains(t, string(raw.Body), secret, request)
	}
	logged := stop()
	require.Contains(t, logged, "a webhook failed")
	require.NotContains(t, logged, secret)
	require.NotContains(t, logged, token)
}
