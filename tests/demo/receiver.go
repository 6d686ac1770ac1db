package main

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"allot/tests/internal/client"
)

// newReceiver takes webhooks on loopback. It rejects the first one to /reports,
// so that there is a dead letter, and one whose replay works.
func newReceiver() *httptest.Server {
	var rejected atomic.Bool
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/reports" && !rejected.Swap(true) {
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
	}))
}

func subscribe(ctx context.Context, api *client.Client, receiver string) error {
	for _, id := range []string{"helpdesk", "reports"} {
		if _, err := api.Subscribe(ctx, client.NewSubscription{ID: id, URL: receiver + "/" + id, MaxAttempts: 1}); err != nil {
			return err
		}
	}
	return nil
}
