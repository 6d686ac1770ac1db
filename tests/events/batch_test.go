package events

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func (a attempt) verifies(secret string) bool {
	return rig.Must(standardwebhooks.NewWebhook(secret)).Verify(a.body, a.header) == nil
}

func (a attempt) has(sequence int64) bool { return slices.Contains(sequences(a.Events), sequence) }

// batches checks each attempt's signature, and that two have the same id exactly if they have the same events.
func (r *receiver) batches() (batches [][]int64) {
	all := r.all()
	for _, a := range all {
		require.True(r.t, a.verifies(r.secret))
		require.NotEmpty(r.t, a.Events)
		for _, b := range all {
			require.Equal(r.t, slices.Equal(sequences(a.Events), sequences(b.Events)), a.header.Get("webhook-id") == b.header.Get("webhook-id"))
		}
		batches = append(batches, sequences(a.Events))
	}
	return batches
}

func TestBatchesAreFullInOrderAndSentAgainWholeAfterAnOutage(t *testing.T) {
	t.Parallel()
	d := rig.New(t, allowLoopback)
	require.NoError(t, flood(t, 320, client.NewTicket{}, d.Node))
	r := listen(t, d.Node, func(w http.ResponseWriter, a attempt) {
		if a.nth == 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}).subscribe(client.NewSubscription{After: new(int64(0)), BatchSize: 150})
	r.awaitPosition(320)
	r.awaitPosition(create(t, d.Node, "alone"))
	want := [][]int64{span(1, 150), span(151, 300), span(151, 300), span(301, 320), {321}}
	require.Equal(t, want, r.batches())
	require.Equal(t, rig.Must(d.Events(t.Context(), client.EventQuery{Limit: 150})).Items, r.all()[0].Events)

	r.change(client.SubscriptionPatch{After: client.Set[int64](0)})
	r.awaitAttempts(len(want) + 1)
	require.Equal(t, want[0], r.batches()[len(want)])
	r.awaitPosition(321)

	r.change(client.SubscriptionPatch{BatchSize: client.Null[int]()})
	r.awaitPosition(create(t, d.Node, "single"))
	require.EqualValues(t, 322, r.all()[len(r.all())-1].Sequence)
}

func TestARejectedBatchEndsWithOnlyTheBadEventsDeadLettered(t *testing.T) {
	t.Parallel()
	d, bad := rig.New(t, allowLoopback), []int64{1, 37, 38, 100}
	require.NoError(t, flood(t, 100, client.NewTicket{}, d.Node))
	var mended atomic.Bool
	rejects := func(a attempt) bool { return slices.ContainsFunc(bad, a.has) }
	r := listen(t, d.Node, func(w http.ResponseWriter, a attempt) {
		if rejects(a) && !mended.Load() {
			w.WriteHeader(http.StatusUnprocessableEntity)
		}
	}).subscribe(client.NewSubscription{After: new(int64(0)), BatchSize: 64, MaxAttempts: 2})
	r.awaitPosition(100)

	var taken, dead []int64
	for _, a := range r.all() {
		if !rejects(a) {
			taken = append(taken, sequences(a.Events)...)
		}
	}
	require.Equal(t, slices.DeleteFunc(span(1, 100), func(n int64) bool { return slices.Contains(bad, n) }), taken)
	require.Less(t, len(r.batches()), 50)
	for _, letter := range r.deadLetters() {
		dead = append(dead, letter.Sequence)
		require.EqualValues(t, 2, letter.Attempts)
	}
	require.Equal(t, bad, dead)

	mended.Store(true)
	require.NoError(t, d.ReplayDeadLetter(t.Context(), r.deadLetters()[1].ID))
	require.Equal(t, []int64{37}, r.batches()[len(r.all())-1])
}

func TestAReceiverThatRejectsEverythingLosesThreeEventsOfABatch(t *testing.T) {
	t.Parallel()
	d := rig.New(t, allowLoopback)
	require.NoError(t, flood(t, 20, client.NewTicket{}, d.Node))
	var mended atomic.Bool
	r := listen(t, d.Node, func(w http.ResponseWriter, _ attempt) {
		if !mended.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		}
	}).subscribe(client.NewSubscription{After: new(int64(0)), BatchSize: 20, MaxAttempts: 1})
	rig.Await(t, "the fourth event to be tried alone, twice", func() bool {
		return len(slices.DeleteFunc(r.batches(), func(batch []int64) bool { return !slices.Equal(batch, []int64{4}) })) >= 2
	})
	mended.Store(true)
	r.awaitPosition(20)
	require.Len(t, r.deadLetters(), 3)
}

func TestABatchOfLargeEventsEndsEarly(t *testing.T) {
	t.Parallel()
	d := rig.New(t, allowLoopback)
	require.NoError(t, flood(t, 200, client.NewTicket{Attributes: json.RawMessage(`{"text":"` + strings.Repeat("x", 15_000) + `"}`)}, d.Node))
	r := listen(t, d.Node, nil).subscribe(client.NewSubscription{After: new(int64(0)), BatchSize: 1000})
	r.awaitPosition(200)
	require.Equal(t, span(1, 200), slices.Concat(r.batches()...))
	for _, a := range r.all() {
		require.Less(t, len(a.body), 2<<20+20_000)
	}
}

func TestTheTimeoutIsTheSubscriptions(t *testing.T) {
	t.Parallel()
	d := rig.New(t, allowLoopback)
	answer := make(chan struct{})
	r := listen(t, d.Node, func(http.ResponseWriter, attempt) { <-answer })
	defer close(answer)
	r.subscribe(client.NewSubscription{TimeoutSeconds: 1, MaxAttempts: 1})
	create(t, d.Node, "T-1")
	r.awaitError("no answer within 1s")
	require.Empty(t, r.deadLetters())

	r.change(client.SubscriptionPatch{TimeoutSeconds: client.Null[int]()})
	require.Equal(t, []int{10, 1}, []int{r.state().TimeoutSeconds, r.state().BatchSize})
	for _, field := range []string{`"timeout_seconds":0`, `"timeout_seconds":31`, `"batch_size":0`, `"batch_size":1001`, `"batch_size":1.5`} {
		for method, path := range map[string]string{"POST": "/v1/subscriptions", "PATCH": "/v1/subscriptions/" + r.id} {
			require.Equal(t, 400, rig.Must(d.Do(t.Context(), method, path, fmt.Appendf(nil, `{"url":%q,%s}`, r.server.URL, field))).HTTPStatus, field)
		}
	}
}

func TestARotatedSecretSignsUntilTheOverlapEnds(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t, allowLoopback), t.Context()
	other := d.AddNode()
	r := listen(t, d.Node, nil).subscribe(client.NewSubscription{ID: "crm"})
	secrets := []string{r.secret}
	rotate := func(overlap *int) client.Subscription {
		view := rig.Must(other.RotateSecret(ctx, "crm", client.Overlap{Seconds: overlap}))
		secrets = append(secrets, view.Secret)
		return view.Subscription
	}
	// signers has the index of each secret that verifies a new event.
	signers := func() (found []int) {
		r.awaitPosition(create(t, d.Node, ""))
		last := r.all()[len(r.all())-1]
		for i, secret := range secrets {
			if last.verifies(secret) {
				found = append(found, i)
			}
		}
		require.Len(t, strings.Fields(last.header.Get("webhook-signature")), len(found))
		return found
	}
	require.Equal(t, []int{0}, signers())
	require.WithinDuration(t, time.Now().Add(24*time.Hour), rotate(nil).OverlapUntil, time.Minute)
	require.Equal(t, []int{0, 1}, signers())
	rotate(new(3600))
	require.Equal(t, []int{1, 2}, signers())
	require.Zero(t, rotate(new(0)).OverlapUntil)
	require.Equal(t, []int{3}, signers())
	until := rotate(new(1)).OverlapUntil
	rig.Await(t, "the overlap to end", func() bool { return slices.Equal(signers(), []int{4}) })
	require.False(t, time.Now().Before(until))
	require.Zero(t, r.state().OverlapUntil)

	_, err := d.RotateSecret(ctx, "absent", client.Overlap{})
	require.Equal(t, client.NotFound, client.CodeOf(err))
	_, err = d.RotateSecret(ctx, "crm", client.Overlap{Seconds: new(-1)})
	require.Equal(t, client.InvalidRequest, client.CodeOf(err))
	audit := string(rig.Must(d.Do(ctx, "GET", "/v1/admin/audit", nil)).Body)
	require.Equal(t, 4, strings.Count(audit, `"actor":"admin","action":"subscription.rotated"`))
	require.NotContains(t, audit+string(rig.Must(d.Do(ctx, "GET", "/v1/subscriptions", nil)).Body), "whsec_")
}
