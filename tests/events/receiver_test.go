package events

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func allowLoopback(config *app.Config) { config.WebhookAllow = "127.0.0.1" }

// attempt is one request that a receiver got.
type attempt struct {
	client.Event
	// Events is set instead for a batch.
	Events []client.Event `json:"events"`
	// nth counts the attempts at this event, from 1.
	nth    int
	at     time.Time
	header http.Header
	body   []byte
}

// receiver is a subscriber on loopback.
type receiver struct {
	t      *testing.T
	node   *rig.Node
	server *httptest.Server
	id     string
	secret string

	mu       sync.Mutex
	attempts []attempt
}

// listen starts a receiver. A respond that writes nothing, or a nil one, answers 200.
func listen(t *testing.T, node *rig.Node, respond func(http.ResponseWriter, attempt)) *receiver {
	r := &receiver{t: t, node: node}
	r.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return
		}
		a := attempt{nth: 1, at: time.Now(), header: request.Header, body: body}
		assert.NoError(t, json.Unmarshal(body, &a))
		r.mu.Lock()
		for _, earlier := range r.attempts {
			if earlier.Sequence == a.Sequence {
				a.nth++
			}
		}
		r.attempts = append(r.attempts, a)
		r.mu.Unlock()
		if respond != nil {
			respond(w, a)
		}
	}))
	t.Cleanup(r.server.Close)
	return r
}

func (r *receiver) subscribe(settings client.NewSubscription) *receiver {
	settings.URL = r.server.URL + settings.URL
	view := rig.Must(r.node.Subscribe(r.t.Context(), settings))
	require.Equal(r.t, http.StatusCreated, view.HTTPStatus)
	r.id, r.secret = view.Subscription.ID, view.Secret
	return r
}

func (r *receiver) change(patch client.SubscriptionPatch) {
	rig.Must(r.node.UpdateSubscription(r.t.Context(), r.id, patch))
}

func (r *receiver) state() client.Subscription {
	return rig.Must(r.node.Subscription(r.t.Context(), r.id)).Subscription
}

func (r *receiver) awaitPosition(sequence int64) {
	r.t.Helper()
	rig.Await(r.t, "the subscription's position", func() bool { return r.state().Position >= sequence })
}

// awaitError waits until the subscription's last error holds a text.
func (r *receiver) awaitError(text string) {
	r.t.Helper()
	rig.Await(r.t, "an error about "+text, func() bool { return strings.Contains(r.state().LastError, text) })
}

func (r *receiver) awaitAttempts(n int) {
	r.t.Helper()
	rig.Await(r.t, "attempts", func() bool { return len(r.all()) >= n })
}

func (r *receiver) all() []attempt {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.attempts)
}

// seen verifies every attempt's signature, and returns their sequences.
func (r *receiver) seen() (seen []int64) {
	r.t.Helper()
	verifier := rig.Must(standardwebhooks.NewWebhook(r.secret))
	for _, a := range r.all() {
		require.NoError(r.t, verifier.Verify(a.body, a.header))
		require.Equal(r.t, a.ID, a.header.Get("webhook-id"))
		seen = append(seen, a.Sequence)
	}
	return seen
}

func (r *receiver) deadLetters() []client.DeadLetter {
	letters := rig.Must(r.node.DeadLetters(r.t.Context())).Items
	return slices.DeleteFunc(letters, func(letter client.DeadLetter) bool { return letter.Consumer != r.id })
}

func (r *receiver) series(name string) float64 {
	return r.node.Sample(r.t, name+`{subscription="`+r.id+`"}`)
}
