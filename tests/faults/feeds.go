package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/go-json-experiment/json"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"allot/tests/faults/judge"
	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// maxStreamLife is how long a reader stays with one node, and so the most that it waits on a frozen one.
const maxStreamLife = 3 * time.Second

// startFeeds gives the webhooks rare types, as each delivery is a request of its own.
// One has the same id in every workspace. The other's id says whose it is, for metrics to show.
func (w *workspace) startFeeds() error {
	streams := []*judge.Feed{
		{Name: "stream-transfers", Types: []client.EventType{client.EventTicketTransferred, client.EventAssigneeCreated}},
		{Name: "stream-offers", Types: []client.EventType{client.EventTicketOffered, client.EventTicketOfferExpired, client.EventTicketOverflowed}},
	}
	subscribers := []*judge.Feed{
		{Name: "webhook-releases", Repeats: true, Types: []client.EventType{client.EventTicketReleased, client.EventAssigneeRemoved}},
		{Name: "webhook-reviews-of-" + w.Mark, Repeats: true, Types: []client.EventType{client.EventTicketCreated, client.EventTicketEscalated, client.EventTicketEscalationChanged}},
	}
	for _, feed := range streams {
		w.observers.Go(func() { w.readStream(feed) })
	}
	for _, feed := range subscribers {
		if err := w.subscribe(feed); err != nil {
			return fmt.Errorf("subscribe %s: %w", feed.Name, err)
		}
	}
	w.feeds = append(streams, subscribers...)
	return nil
}

// readStream resumes on any node whenever its stream ends, and also moves on unprovoked.
func (w *workspace) readStream(feed *judge.Feed) {
	for last := int64(0); w.observe(pollEvery); {
		ctx, cancel := context.WithTimeout(w.observed, rand.N(maxStreamLife))
		// Nothing that it is owed is ever pruned, so it may skip to the floor.
		began, after := time.Now(), max(last, w.pruneAsked.Load())
		if stream, err := w.own(w.balancer.pick()).Stream(ctx, after, client.EventFilter{Types: feed.Types}); err == nil {
			for event, err := stream.Next(); err == nil; event, err = stream.Next() {
				last = event.Sequence
				data, _ := json.Marshal(event) // It was decoded from JSON.
				w.shown(feed.Name, began, client.Raw{Body: data})
				feed.Received(event.Sequence, event.ID)
			}
			_ = stream.Close()
			w.tally.streams.Add(1)
		}
		cancel()
	}
}

// subscribe starts a receiver on loopback that checks signatures, and now and then is unavailable.
func (w *workspace) subscribe(feed *judge.Feed) error {
	receiver := httptest.NewUnstartedServer(nil)
	w.observers.Go(func() {
		<-w.observed.Done()
		receiver.CloseClientConnections()
		receiver.Close()
	})
	made, err := w.admin(0).Subscribe(w.ctx, client.NewSubscription{ID: feed.Name, URL: "http://" + receiver.Listener.Addr().String(), Types: feed.Types})
	if err != nil {
		return err
	}
	signer, err := webhooks.NewWebhook(made.Secret)
	if err != nil {
		return err
	}
	receiver.Config.Handler = http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || rand.IntN(1000) == 0 {
			answer.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.verdict.Shown(w.Tenant, feed.Name, body)
		var event model.Event
		if err = signer.Verify(body, r.Header); err == nil {
			err = json.Unmarshal(body, &event)
		}
		if err != nil {
			w.verdict.Note(model.Delivery, fmt.Errorf("%s got %.200s: %w", feed.Name, body, err))
			return
		}
		feed.Received(event.Sequence, r.Header.Get(webhooks.HeaderWebhookID))
	})
	receiver.Start()
	return nil
}
