package events

import (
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

// from replays a log after a sequence.
func from(after int64, maxAttempts int) client.NewSubscription {
	return client.NewSubscription{After: &after, MaxAttempts: maxAttempts}
}

func failFirst(times, status int) func(http.ResponseWriter, attempt) {
	return func(w http.ResponseWriter, a attempt) {
		if a.nth <= times {
			w.WriteHeader(status)
		}
	}
}

// Every subscriber here replays the same five events.
func TestDelivery(t *testing.T) {
	t.Parallel()
	d := rig.New(t, allowLoopback)
	for i := range 4 {
		create(t, d.Node, fmt.Sprint("T", i+1))
	}
	rig.Must(d.Close(t.Context(), "T1", client.Change{}))

	tests := map[string]func(*testing.T){
		"signed, in order, and as listed": func(t *testing.T) {
			r := listen(t, d.Node, nil).subscribe(from(0, 0))
			r.awaitPosition(5)
			require.Equal(t, span(1, 5), r.seen())
			first := r.all()[0]
			require.Equal(t, "application/json", first.header.Get("Content-Type"))
			require.Contains(t, string(rig.Must(d.Do(t.Context(), http.MethodGet, "/v1/events", nil)).Body), string(first.body))
			require.Error(t, rig.Must(standardwebhooks.NewWebhook(r.secret)).Verify(append(first.body, ' '), first.header))
			require.Equal(t, client.Subscription{ID: r.id, URL: r.server.URL, Types: []client.EventType{}, MaxAttempts: 8, BatchSize: 1, TimeoutSeconds: 10, Position: 5}, r.state())

			r.change(client.SubscriptionPatch{After: client.Set[int64](3)})
			r.awaitPosition(5)
			require.Equal(t, []int64{1, 2, 3, 4, 5, 4, 5}, r.seen())
		},
		"the position passes what the types leave out": func(t *testing.T) {
			r := listen(t, d.Node, nil).subscribe(client.NewSubscription{After: new(int64(2)), Types: []client.EventType{"Ticket.Created"}})
			r.awaitPosition(5)
			require.Equal(t, []int64{3, 4}, r.seen())
		},
		"Retry-After is honoured": func(t *testing.T) {
			r := listen(t, d.Node, func(w http.ResponseWriter, a attempt) {
				w.Header().Set("Retry-After", "2")
				failFirst(1, http.StatusTooManyRequests)(w, a)
			}).subscribe(from(4, 0))
			r.awaitPosition(5)
			require.GreaterOrEqual(t, r.all()[1].at.Sub(r.all()[0].at), 2*time.Second)
		},
		"a dropped connection is an outage, which shows until it ends": func(t *testing.T) {
			var mended atomic.Bool
			r := listen(t, d.Node, func(http.ResponseWriter, attempt) {
				if !mended.Load() {
					panic(http.ErrAbortHandler)
				}
			}).subscribe(from(2, 1))
			r.awaitAttempts(2)
			require.NotEmpty(t, r.state().LastError)
			require.EqualValues(t, 3, r.state().LagEvents)
			require.Equal(t, []float64{3, 1}, []float64{r.series("allot_subscription_lag_events"), r.series("allot_subscription_failing")})
			mended.Store(true)
			r.awaitPosition(5)
			require.Equal(t, span(3, 5), slices.Compact(r.seen()))
			require.Empty(t, r.state().LastError)
			require.Equal(t, []float64{0, 0}, []float64{r.series("allot_subscription_lag_events"), r.series("allot_subscription_failing")})
		},
		"a rejected event is dead-lettered, and can be replayed": func(t *testing.T) {
			r := listen(t, d.Node, func(w http.ResponseWriter, a attempt) {
				if a.Sequence == 4 {
					failFirst(3, http.StatusUnprocessableEntity)(w, a)
				}
			}).subscribe(from(2, 2))
			r.awaitPosition(5)
			require.Equal(t, []int64{3, 4, 4, 5}, r.seen())
			require.Len(t, r.deadLetters(), 1)
			letter, event := r.deadLetters()[0], r.all()[1]
			require.Equal(t, client.DeadLetter{
				ID: letter.ID, Consumer: r.id, Sequence: 4, EventID: event.ID, EventType: client.EventTicketCreated, AggregateID: "T4",
				SourceVersion: 1, Reason: "the receiver answered 422 Unprocessable Entity", Attempts: 2, CorrelationID: event.CorrelationID,
				FirstFailedAt: letter.FirstFailedAt, LastFailedAt: letter.LastFailedAt, PayloadHash: letter.PayloadHash,
			}, letter)

			require.NoError(t, d.ReplayDeadLetter(t.Context(), letter.ID))
			require.Equal(t, 3, r.deadLetters()[0].Attempts, "a replay that fails leaves the letter open")
			require.NoError(t, d.ReplayDeadLetter(t.Context(), letter.ID))
			require.Empty(t, r.deadLetters())
			require.Equal(t, client.InvalidState, client.CodeOf(d.ReplayDeadLetter(t.Context(), letter.ID)))
			require.Equal(t, []int64{3, 4, 4, 5, 4, 4}, r.seen())
		},
		"410 pauses it, says why, and loses nothing": func(t *testing.T) {
			r := listen(t, d.Node, func(w http.ResponseWriter, a attempt) {
				if a.Sequence == 4 {
					failFirst(1, http.StatusGone)(w, a)
				}
			}).subscribe(from(2, 1))
			r.awaitError("410 Gone, which pauses")
			require.True(t, r.state().Paused)
			require.EqualValues(t, 3, r.state().Position)
			require.Equal(t, []int64{3, 4}, r.seen())
			r.change(client.SubscriptionPatch{Paused: client.Set(false)})
			r.awaitPosition(5)
			require.Equal(t, []int64{3, 4, 4, 5}, r.seen())
			require.Empty(t, r.state().LastError)
			require.Empty(t, r.deadLetters())
		},
		"three dead letters in a row make an outage": func(t *testing.T) {
			r := listen(t, d.Node, failFirst(2, http.StatusInternalServerError)).subscribe(from(0, 1))
			r.awaitPosition(5)
			require.Equal(t, []int64{1, 2, 3, 4, 4, 4, 5}, r.seen(), "delivering 4 ends the outage, so 5 gets one attempt")
			letters := r.deadLetters()
			require.Len(t, letters, 4)
			require.NoError(t, d.SkipDeadLetter(t.Context(), letters[0].ID))
			require.Equal(t, letters[1:], r.deadLetters())
			require.Len(t, r.all(), 7)
			require.NoError(t, d.Unsubscribe(t.Context(), r.id))
			require.Empty(t, r.deadLetters())
		},
		"a slow receiver delays only itself": func(t *testing.T) {
			release := make(chan struct{})
			slow := listen(t, d.Node, func(http.ResponseWriter, attempt) { <-release }).subscribe(from(0, 0))
			defer close(release)
			slow.awaitAttempts(1)
			listen(t, d.Node, nil).subscribe(from(0, 0)).awaitPosition(5)
			require.Equal(t, []int64{1}, slices.Compact(slow.seen()))
		},
		"a redirect is a rejection": func(t *testing.T) {
			target := listen(t, d.Node, nil)
			r := listen(t, d.Node, func(w http.ResponseWriter, _ attempt) {
				w.Header().Set("Location", target.server.URL)
				w.WriteHeader(http.StatusTemporaryRedirect)
			}).subscribe(from(4, 1))
			r.awaitPosition(5)
			require.Contains(t, r.deadLetters()[0].Reason, "redirects are not followed")
			require.Empty(t, target.all())
		},
		"a long reply is not read": func(t *testing.T) {
			cutShort := make(chan bool, 1)
			r := listen(t, d.Node, func(w http.ResponseWriter, _ attempt) {
				var err error
				for chunk, i := make([]byte, 1<<20), 0; i < 64 && err == nil; i++ {
					_, err = w.Write(chunk)
				}
				cutShort <- err != nil
			}).subscribe(from(4, 0))
			r.awaitPosition(5)
			require.True(t, <-cutShort)
			require.Empty(t, r.state().LastError)
		},
	}
	for _, status := range []int{401, 403, 404, 408, 429, 502, 503, 504, 520, 524, 530} {
		tests[fmt.Sprint(status, " is an outage")] = func(t *testing.T) {
			r := listen(t, d.Node, failFirst(2, status)).subscribe(from(4, 1))
			r.awaitPosition(5)
			require.Equal(t, []int64{5, 5, 5}, r.seen())
			require.Empty(t, r.deadLetters())
		}
	}
	for status, letters := range map[int]int{202: 0, 204: 0, 400: 1, 500: 1, 519: 1, 531: 1} {
		tests[fmt.Sprint(status, " is final")] = func(t *testing.T) {
			r := listen(t, d.Node, failFirst(1, status)).subscribe(from(4, 1))
			r.awaitPosition(5)
			require.Equal(t, []int64{5}, r.seen())
			require.Len(t, r.deadLetters(), letters)
		}
	}
	rig.Together(t, tests)
	for _, result := range []string{"delivered", "outage", "rejected"} {
		require.Positive(t, d.Sample(t, `allot_webhook_attempts_total{result="`+result+`"}`))
	}
	require.EqualValues(t, len(rig.Must(d.DeadLetters(t.Context())).Items), d.Sample(t, `allot_dead_letters{consumer="webhooks"}`))
}

// The first node delivers, and is told of changes only through Postgres.
func TestDeliveryWithTwoNodes(t *testing.T) {
	t.Parallel()
	d := rig.New(t, allowLoopback)
	d.AwaitRole(t, "webhooks")
	other := d.AddNode()
	create(t, other, "before")
	witness := listen(t, other, nil).subscribe(client.NewSubscription{})

	t.Run("nothing that commits after a pause is sent until it ends", func(t *testing.T) {
		r := listen(t, other, nil).subscribe(client.NewSubscription{})
		first := create(t, other, "")
		r.awaitPosition(first)
		r.change(client.SubscriptionPatch{Paused: client.Set(true)})
		second := create(t, d.Node, "")
		witness.awaitPosition(second)
		require.Equal(t, []int64{first}, r.seen())
		require.EqualValues(t, 1, r.state().LagEvents)
		require.Equal(t, 1.0, r.series("allot_subscription_paused"))
		r.change(client.SubscriptionPatch{Paused: client.Set(false)})
		r.awaitPosition(second)
		require.Equal(t, []int64{first, second}, r.seen())
	})
	t.Run("nothing that commits after a change of types is left out", func(t *testing.T) {
		closings := []client.EventType{client.EventTicketClosed}
		r := listen(t, other, nil).subscribe(client.NewSubscription{Types: closings})
		for range 3 {
			r.change(client.SubscriptionPatch{Types: client.Set(closings)})
			r.awaitPosition(create(t, d.Node, ""))
			r.change(client.SubscriptionPatch{Types: client.Set([]client.EventType{client.EventTicketCreated})})
			wanted := create(t, d.Node, "")
			r.awaitPosition(wanted)
			require.Contains(t, r.seen(), wanted)
		}
	})
	t.Run("a deleted subscription leaves no dead letter", func(t *testing.T) {
		answer := make(chan struct{})
		r := listen(t, other, func(w http.ResponseWriter, _ attempt) {
			<-answer
			w.WriteHeader(http.StatusBadRequest)
		}).subscribe(from(0, 1))
		r.awaitAttempts(1)
		err := other.Unsubscribe(t.Context(), r.id)
		close(answer)
		require.NoError(t, err)
		listen(t, other, nil).subscribe(from(0, 0)).awaitPosition(rig.Must(d.Head(t.Context())))
		require.Empty(t, r.deadLetters())
	})
	t.Run("one delivers, and the other carries on from there", func(t *testing.T) {
		require.NoError(t, flood(t, 40, client.NewTicket{}, d.Node, other))
		head := rig.Must(d.Head(t.Context()))
		witness.awaitPosition(head)
		require.NoError(t, d.App.Stop())
		require.NoError(t, flood(t, 40, client.NewTicket{}, other))
		witness.awaitPosition(head + 40)
		require.Equal(t, span(2, head+40), witness.seen())
	})
}

func TestSubscriptionsAreChecked(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t), t.Context()
	create(t, d.Node, "T")
	r := listen(t, d.Node, nil).subscribe(client.NewSubscription{ID: "helpdesk", After: new(int64(0))})
	r.awaitError("ALLOT_WEBHOOK_ALLOW")
	require.Empty(t, r.all(), "this desk doesn't allow loopback")

	url := r.server.URL
	for _, refusal := range []struct {
		request client.NewSubscription
		code    client.Code
		names   string
	}{
		{client.NewSubscription{URL: strings.Replace(url, "http", "ftp", 1)}, client.InvalidRequest, "url"},
		{client.NewSubscription{URL: strings.TrimPrefix(url, "http://")}, client.InvalidRequest, "url"},
		{client.NewSubscription{}, client.InvalidRequest, "url"},
		{client.NewSubscription{URL: url, Types: []client.EventType{"ticket.*"}}, client.InvalidRequest, "types"},
		{client.NewSubscription{URL: url, MaxAttempts: -1}, client.InvalidRequest, "max_attempts"},
		{client.NewSubscription{URL: url, After: new(int64(2))}, client.UnknownSequence, "after"},
		{client.NewSubscription{URL: url, ID: "replicator"}, client.InvalidRequest, "id"},
		{client.NewSubscription{URL: url, ID: "helpdesk"}, client.AlreadyExists, "helpdesk"},
	} {
		_, err := d.Subscribe(ctx, refusal.request)
		require.Equal(t, refusal.code, client.CodeOf(err), "%+v", refusal.request)
		require.Contains(t, client.ProblemOf(err).Detail, refusal.names)
	}
	require.Len(t, rig.Must(d.Subscriptions(ctx, client.Paging{})).Items, 1)
	require.NoError(t, d.Unsubscribe(ctx, r.id))
	require.Equal(t, client.NotFound, client.CodeOf(d.Unsubscribe(ctx, r.id)))
}
