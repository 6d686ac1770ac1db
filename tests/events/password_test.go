package events

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestAPasswordInAURLIsSentAndNeverShown(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	node, stop := loggingNode(t)

	const secret = "hunter2"
	for _, c := range []struct{ given, shown, sent string }{
		{"ana:hunter2", "ana:****", "ana:hunter2"},
		{"ana%40eu:p@hunter2:%2F", "ana%40eu:****", "ana@eu:p@hunter2:/"},
		{":hunter2", ":****", ":hunter2"},
		{"hunter2", "****", "hunter2:"},
		{"hunter2:", "****", "hunter2:"},
	} {
		basic := base64.StdEncoding.EncodeToString([]byte(c.sent))
		r := listen(t, node, func(w http.ResponseWriter, a attempt) {
			if a.nth == 1 && c.given == secret { // A reply that isn't HTTP, and repeats the request.
				conn, _, _ := http.NewResponseController(w).Hijack()
				_, _ = fmt.Fprintf(conn, "%s\r\n\r\n", a.header.Get("Authorization"))
				_ = conn.Close()
				return
			}
			http.Error(w, secret, http.StatusBadRequest)
		})
		host := strings.TrimPrefix(r.server.URL, "http://")
		masked := "http://" + c.shown + "@" + host + "/to/a@b"
		view := rig.Must(node.Subscribe(ctx, client.NewSubscription{URL: "http://" + c.given + "@" + host + "/to/a@b", MaxAttempts: 1}))
		require.Equal(t, masked, view.Subscription.URL)
		r.id = view.Subscription.ID

		for _, same := range []string{masked, strings.ReplaceAll(masked, "*", "%2A") + "/moved?x=1"} {
			r.change(client.SubscriptionPatch{URL: client.Set(same)})
			r.awaitPosition(create(t, node, ""))
			require.Equal(t, "Basic "+basic, r.all()[len(r.all())-1].header.Get("Authorization"))
		}
		require.Equal(t, masked+"/moved?x=1", r.state().URL)

		elsewhere := strings.TrimPrefix(listen(t, node, nil).server.URL, "http://")
		for _, other := range []string{
			"http://" + c.shown + "@" + elsewhere, "https://" + c.shown + "@" + host, "http://ben:****@" + host,
			"http://" + c.shown + "@" + strings.Replace(host, "127.0.0.1", "localhost", 1), "http://ana:hunter2%zz@" + host,
		} {
			_, err := node.UpdateSubscription(ctx, r.id, client.SubscriptionPatch{URL: client.Set(other)})
			require.Equal(t, client.InvalidRequest, client.CodeOf(err), other)
			require.NotContains(t, err.Error(), secret)
		}
		_, err := node.Subscribe(ctx, client.NewSubscription{URL: masked})
		require.Equal(t, client.InvalidRequest, client.CodeOf(err), "a new subscription has no password to keep")

		one := "/v1/subscriptions/" + r.id
		for _, request := range []string{"GET /v1/subscriptions", "GET " + one, "PATCH " + one, "GET /v1/admin/dead-letters", "GET /metrics", "DELETE " + one} {
			method, path, _ := strings.Cut(request, " ")
			raw := rig.Must(node.Do(ctx, method, path, nil))
			require.Equal(t, http.StatusOK, raw.HTTPStatus, request)
			require.NotContains(t, string(raw.Body), secret, request)
		}
	}
	logged := stop()
	require.Contains(t, logged, "not valid HTTP")
	require.NotContains(t, logged, secret)
	require.NotContains(t, logged, base64.StdEncoding.EncodeToString([]byte(secret+":")))
}
