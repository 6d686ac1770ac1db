package agents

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

const (
	page        = "https://desk.example"
	allowOrigin = "Access-Control-Allow-Origin"
)

func from(origin string) client.Header { return client.Header{Name: "Origin", Value: origin} }

func preflight(origin string) []client.Header {
	return []client.Header{
		from(origin), {Name: "Access-Control-Request-Method", Value: "PATCH"}, {Name: "Access-Control-Request-Headers", Value: "authorization,idempotency-key"},
	}
}

func TestOnlyListedOriginsMayReadAnswers(t *testing.T) {
	o := open(t, func(c *app.Config) { c.CORSOrigins = "http://other.example:8000, HTTPS://Desk.Example:443/" })
	anonymous := user{o.WithKey(""), t, ""}
	answer := anonymous.send("OPTIONS /v1/assignees/ana", "", preflight(page)...)
	require.Equal(t, 204, answer.HTTPStatus)
	require.Equal(t, page, answer.Header.Get(allowOrigin))
	require.Contains(t, answer.Header.Get("Access-Control-Allow-Methods"), "PATCH")
	require.Equal(t, "authorization,idempotency-key", answer.Header.Get("Access-Control-Allow-Headers"))
	require.Empty(t, answer.Header.Get("Access-Control-Allow-Credentials"))

	for _, c := range []struct {
		by            user
		request, body string
		status        int
	}{
		{o.ana, "GET /v1/me", "", 200},
		{o.ana, "GET /v1/tickets", "", 403},
		{o.ana, "PATCH /v1/assignees/ana", "{", 400},
		{o.ana, "PATCH /v1/assignees/ana", strings.Repeat(" ", 257<<10), 413},
		{anonymous, "GET /v1/me", "", 401},
		{o.admin, "GET /v1/nothing", "", 404},
		{o.admin, "OPTIONS /v1/me", "", 405},
	} {
		answer := c.by.send(c.request, c.body, from(page))
		require.Equal(t, c.status, answer.HTTPStatus)
		require.Equal(t, page, answer.Header.Get(allowOrigin), c.request)
		require.Equal(t, "Origin", answer.Header.Get("Vary"))
		require.Regexp(t, "X-Request-ID.*Idempotent-Replayed.*Retry-After", answer.Header.Get("Access-Control-Expose-Headers"))
	}
	for _, origin := range []string{"https://desk.example.evil.example", "http://desk.example", "http://other.example", "null"} {
		refusal := anonymous.send("OPTIONS /v1/me", "", preflight(origin)...)
		require.Equal(t, 403, refusal.HTTPStatus)
		require.Empty(t, refusal.Header.Get(allowOrigin))
		require.Empty(t, o.ana.send("GET /v1/me", "", from(origin)).Header.Get(allowOrigin))
	}
	for origin, want := range map[string]string{page: page, "https://evil.example": ""} {
		request := rig.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, o.URL()+"/v1/events/stream?involving=ana", nil))
		request.Header = http.Header{"Authorization": {"Bearer " + o.ana.secret}, "Origin": {origin}}
		stream, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, stream.Body.Close())
		require.Equal(t, 200, stream.StatusCode)
		require.Equal(t, want, stream.Header.Get(allowOrigin))
	}
}

func TestNoOriginIsServedWhileRequestsNeedNoKey(t *testing.T) {
	t.Parallel()
	d := rig.Stores(t)
	d.Config.Stores, d.Config.AdminKey, d.Config.CORSOrigins = app.Stores{DataDir: t.TempDir()}, "", page
	local := user{d.AddNode().Client, t, ""}
	local.expect(200, "GET /v1/me", "")
	for _, request := range []string{"OPTIONS /v1/tickets", "POST /v1/tickets", "GET /v1/me"} {
		answer := local.send(request, "", preflight(page)...)
		require.Equal(t, 403, answer.HTTPStatus)
		require.Empty(t, answer.Header.Get(allowOrigin))
	}
}

func TestABadOriginStopsTheStart(t *testing.T) {
	t.Parallel()
	for _, origins := range []string{
		"*", "null", "desk.example", "https://*.example", "https://desk.example/app", "https://ana@desk.example", "https://señor.example",
		strings.Repeat(page+",", 101),
	} {
		_, err := app.Start(t.Context(), app.Config{Stores: app.Stores{DataDir: t.TempDir()}, Addr: "127.0.0.1:0", CORSOrigins: origins}, slog.New(slog.DiscardHandler))
		require.ErrorContains(t, err, "ALLOT_CORS_ORIGINS", origins)
	}
}
