package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"allot/tests/internal/client"
)

const (
	receiverHost = "127.0.0.1"
	// catchUpTarget is in events a second.
	catchUpTarget   = 1000
	maxWebhookBytes = 1 << 20
)

// isRemote is true of a node whose loopback is not the one that the receiver listens on.
func isRemote(node string) bool {
	parsed, err := url.Parse(node)
	return err == nil && parsed.Host != "" && parsed.Hostname() != "localhost" && !net.ParseIP(parsed.Hostname()).IsLoopback()
}

// receiver takes webhooks until it has every event up to last.
type receiver struct {
	last int64
	// step is called for each first delivery, and end with nil after the last, or with what was wrong.
	step func()
	end  func(error)

	mu       sync.Mutex
	verifier *standardwebhooks.Webhook
	at       int64
	repeats  int
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxWebhookBytes))
	if err == nil {
		err = r.take(body, request.Header)
	}
	if err != nil {
		r.end(err)
		w.WriteHeader(http.StatusBadRequest)
	}
}

// take allows repeats, since delivery is at least once.
func (r *receiver) take(body []byte, header http.Header) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.verifier.Verify(body, header); err != nil {
		return fmt.Errorf("the delivery after sequence %d has a bad signature: %w", r.at, err)
	}
	var event client.Event
	if err := json.Unmarshal(body, &event); err != nil {
		return fmt.Errorf("the delivery after sequence %d is not an event: %w", r.at, err)
	}
	switch id := header.Get(standardwebhooks.HeaderWebhookID); {
	case id != event.ID:
		return fmt.Errorf("sequence %d has id %q, but webhook-id %q", event.Sequence, event.ID, id)
	case event.Sequence > r.at+1:
		return fmt.Errorf("sequence %d follows %d", event.Sequence, r.at)
	case event.Sequence <= r.at:
		r.repeats++
	default:
		r.step()
		if r.at++; r.at == r.last {
			r.end(nil)
		}
	}
	return nil
}

// catchUp writes a backlog, then times a new subscription from before it to its end.
func (c *eventsCommand) catchUp(ctx context.Context, screen console, t *target, senders crew) (err error) {
	api := t.node(0)
	after, err := api.Head(ctx)
	if err != nil {
		return err
	}
	err = senders.share(ctx, screen, "Writing a backlog", c.Backlog, func(ctx context.Context, s *sender, i int) error {
		_, err := s.createTicket(ctx, client.NewTicket{ID: t.id("backlog", i)})
		return err
	})
	if err != nil {
		return err
	}
	last, err := t.rest(ctx)
	if err != nil {
		return err
	}
	// Until it is served, a connection waits in the listener for the secret to be known.
	listener, err := net.Listen("tcp", net.JoinHostPort(receiverHost, "0"))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()

	events := int(last - after)
	bar := screen.progress("Catching up", events)
	defer bar.finish()
	began := time.Now()
	created, err := api.Subscribe(ctx, client.NewSubscription{ID: t.id("subscriber", 0), URL: "http://" + listener.Addr().String(), After: &after})
	if err != nil {
		return err
	}
	server := &http.Server{ReadHeaderTimeout: patience}
	defer func() {
		err = errors.Join(err, api.Unsubscribe(context.WithoutCancel(ctx), created.Subscription.ID))
		_ = server.Close()
	}()
	verifier, err := standardwebhooks.NewWebhook(created.Secret)
	if err != nil {
		return err
	}

	ended := make(chan error, 1)
	end := func(err error) {
		select {
		case ended <- err:
		default:
		}
	}
	stalled := time.AfterFunc(patience, func() {
		end(fmt.Errorf("nothing new arrived for %v; the nodes must share this loopback, and have %s in ALLOT_WEBHOOK_ALLOW", patience, receiverHost))
	})
	defer stalled.Stop()
	hook := &receiver{last: last, at: after, verifier: verifier, end: end, step: func() {
		stalled.Reset(patience)
		bar.step()
	}}
	server.Handler = hook
	go func() { end(server.Serve(listener)) }()
	select {
	case err = <-ended:
	case <-ctx.Done():
		err = ctx.Err()
	}
	took := time.Since(began)
	if err != nil {
		return err
	}

	bar.finish()
	hook.mu.Lock()
	defer hook.mu.Unlock()
	screen.section("A subscriber on loopback",
		row{"Events", fmt.Sprintf("%s in %.2f s, in order and verified; repeats: %s", number(events), took.Seconds(), number(hook.repeats))},
		judged("Catching up", rate(events, took), float64(events) >= catchUpTarget*took.Seconds(), number(catchUpTarget)+" a second or more"),
		row{"Timed from before the subscription is created, so the rate can only understate."})
	return nil
}
