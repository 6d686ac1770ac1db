package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"allot/internal/app"
)

func TestAgainstLocalMode(t *testing.T) {
	// Not t.TempDir, whose parent is closed to the account that Postgres runs as under root.
	dir, err := os.MkdirTemp("", "allot-example-")
	require.NoError(t, err)
	defer func() { require.NoError(t, os.RemoveAll(dir)) }()
	config := app.Config{Stores: app.Stores{DataDir: dir}, Addr: "127.0.0.1:0", WebhookAllow: "127.0.0.1"}
	node, err := app.Start(t.Context(), config, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer func() { require.NoError(t, node.Stop()) }()

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for range 2 {
		var out strings.Builder
		require.NoError(t, run(ctx, allot{url: node.URL}, &out))
		require.Equal(t, `"Cannot sign in" goes to ana
"Refund, please" goes to ben
A move to ben is refused as at_capacity, so it stays with ana
It is closed, and a late copy of its first message has applied=false
"The export is empty" goes to ana
`, regexp.MustCompile(`demo-\w+-`).ReplaceAllString(out.String(), ""))
	}
}

func TestTheHelpdeskIgnoresRepeatsOldNewsAndForgeries(t *testing.T) {
	signer, err := standardwebhooks.NewWebhookRaw([]byte("the secret"))
	require.NoError(t, err)
	forger, err := standardwebhooks.NewWebhookRaw([]byte("a guess"))
	require.NoError(t, err)
	in := &helpdesk{verifier: signer, tickets: map[string]row{"T": {revision: 1}}}
	deliver := func(from *standardwebhooks.Webhook, version int) int {
		body, now := fmt.Sprintf(`{"ticket": {"id": "T", "version": %d, "assignee_id": "holder %[1]d"}}`, version), time.Now()
		signature, err := from.Sign("event", now, []byte(body))
		require.NoError(t, err)
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(body))
		request.Header.Set(standardwebhooks.HeaderWebhookID, "event")
		request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, fmt.Sprint(now.Unix()))
		request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
		reply := httptest.NewRecorder()
		in.ServeHTTP(reply, request)
		return reply.Code
	}
	for _, version := range []int{2, 2, 6, 4} {
		require.Equal(t, http.StatusOK, deliver(signer, version))
	}
	require.Equal(t, http.StatusUnauthorized, deliver(forger, 8))
	require.Equal(t, row{revision: 1, holding: holding{"T", "holder 6", 6}}, in.tickets["T"])
}
