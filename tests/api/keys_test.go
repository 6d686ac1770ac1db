package api

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

var pathParameter = regexp.MustCompile(`\{\w+\}`)

func TestEveryRouteInTheSpecNeedsItsRole(t *testing.T) {
	desk, admin := start(t)
	allot := on(t, desk)
	nobody := admin.withKey("")
	reader := admin.withKey(allot.ok("keys", "create", "wallboard", "--role", "reader"))
	writer := admin.withKey(allot.ok("keys", "create", "helpdesk"))

	for _, path := range []string{"/", "/swagger/", "/swagger", "/swagger/doc.json", "/swagger/openapi.json"} {
		nobody.get(path)
	}
	for _, route := range loadSpec(t).routes() {
		// The unknown parameter stops an admitted request before it does anything.
		request := pathParameter.ReplaceAllString(route, "x") + "?unknown=1"
		method, path, _ := strings.Cut(route, " ")
		if path == "/healthz" || path == "/readyz" {
			nobody.ok(route, "")
			continue
		}
		require.Equal(t, "Bearer", nobody.refused(client.Unauthenticated, request, "").Header.Get("WWW-Authenticate"))
		admitted := reader
		switch {
		case strings.HasPrefix(path, "/v1/admin/"), strings.HasPrefix(path, "/v1/subscriptions"), strings.HasPrefix(path, "/v1/workspaces"),
			strings.HasSuffix(path, "/erase"), route == "PATCH /v1/settings":
			writer.refused(client.Forbidden, request, "")
			reader.refused(client.Forbidden, request, "")
			admitted = admin
		case method != http.MethodGet:
			reader.refused(client.Forbidden, request, "")
			admitted = writer
		}
		if path == "/metrics" {
			require.Contains(t, string(reader.get(path).Body), "allot_projection_lag_seconds")
		} else {
			require.Contains(t, admitted.refused(client.InvalidRequest, request, "").Detail, "unknown")
		}
	}
	require.Zero(t, admin.head())

	for _, wrong := range []string{"allot_" + strings.Repeat("A", 26), rig.AdminKey + "x", strings.ToUpper(rig.AdminKey)} {
		require.NotContains(t, admin.withKey(wrong).refused(client.Unauthenticated, "GET /v1/stats", "").Detail, wrong)
	}
	nobody.ok("GET /v1/stats", "", client.Header{Name: "Authorization", Value: "bearer  " + rig.AdminKey})
}

func TestKeysAreRotatedAndRevokedOnEveryNode(t *testing.T) {
	desk, nodes := twoNodes(t)
	allot := on(t, desk)
	old, rotated := allot.ok("keys", "create", "help desk"), allot.ok("keys", "create", "--name", "help desk", "--role", "WRITER")

	key := client.IdempotencyKey("k")
	first := nodes[0].withKey(old).ok("POST /v1/tickets", "", key)
	require.Equal(t, "help desk", nodes[0].events("").Items[0].Actor)
	requireReplayOf(t, first, nodes[1].withKey(rotated).send("POST /v1/tickets", "", key))
	nodes[1].refused(client.NotFound, "GET /v1/commands/k", "")
	require.False(t, nodes[1].ok("POST /v1/tickets", "", key).Replayed)

	var stored string
	require.NoError(t, desk.DB.QueryRowContext(t.Context(), `SELECT string_agg(k::text, ' ') FROM allot_keys k`).Scan(&stored))
	listed := allot.ok("keys", "list")
	require.NotContains(t, stored+listed, strings.TrimPrefix(old, "allot_"))
	rows := regexp.MustCompile(`(?m)^(key_\w+) +help desk +writer +\S+ +-$`).FindAllStringSubmatch(listed, -1)
	require.Len(t, rows, 2, listed)

	require.Contains(t, allot.fails("keys", "revoke", "help desk"), "by its id")
	allot.ok("keys", "revoke", rows[0][1])
	deadline := time.Now().Add(5 * time.Second)
	for _, node := range nodes {
		rig.Await(t, "the key to stop working", func() bool {
			sent := time.Now()
			refused := node.withKey(old).send("GET /v1/stats", "").Code == client.Unauthenticated
			require.True(t, refused || sent.Before(deadline), "a revoked key worked after 5 s")
			return refused
		})
		node.withKey(rotated).get("/v1/stats")
	}
	allot.ok("keys", "revoke", "help desk")
	require.NotRegexp(t, `(?m) -$`, allot.ok("keys", "list"))

	require.Contains(t, allot.fails("keys", "revoke", "nobody"), "keys list")
	require.Contains(t, allot.fails("keys", "create", "x", "--role", "root"), "reader")
	require.Contains(t, allot.fails("keys", "create"), "name")
}
