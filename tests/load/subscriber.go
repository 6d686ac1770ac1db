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
	maxWebhookBytes = 4 << 20
)

// isRemote is true of a node whose loopback is not the one that the receiver listens on.
func isRemote(node string) bool {
	parsed, err := url.Parse(node)
	return err == nil && parsed.Host != "" && parsed.Hostname() != "localhost" && !net.ParseIP(parsed.Hostname()).IsLoopback()
}

// receiver takes webhooks until it has every event up to last.
type receiver struct {
	batched  bool
	callTime time.Duration
	// step is called for each first delivery, and end with nil after the last, or with what was wrong.
	step func()
	end  func(error)

	mu             sync.Mutex
	verifier       *standardwebhooks.Webhook
	at, last       int64
	calls, repeats int
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, maxWebhookBytes))
	if time.Sleep(r.callTime); err == nil {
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
	var got struct {
		client.Event
		Events []client.Event `json:"events"`
	}
	if err := json.Unmarshal(body, &got); err != nil {
		return fmt.Errorf("the delivery after sequence %d is not an event: %w", r.at, err)
	}
	if r.calls++; !r.batched {
		if id := header.Get(standardwebhooks.HeaderWebhookID); id != got.ID {
			return fmt.Errorf("sequence %d has id %q, but webhook-id %q", got.Sequence, got.ID, id)
		}
		got.Events = []client.Event{got.Event}
	}
	for _, event := range got.Events {
		switch {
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
	}
	return nil
}

// serve subscribes the receiver where it is, and returns once it has every event up to the one that write gives.
func (r *receiver) serve(ctx context.Context, t *target, batchSize int, write func(context.Context) (last int64, err error)) (err error) {
	// Until it is served, a connection waits in the listener for the secret to be known.
	listener, err := net.Listen("tcp", net.JoinHostPort(receiverHost, "0"))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	api := t.node(0)
	created, err := api.Subscribe(ctx, client.NewSubscription{
		ID: t.id("subscriber", 0), URL: "http://" + listener.Addr().String(), After: new(r.at), BatchSize: batchSize,
	})
	if err != nil {
		return err
	}
	server := &http.Server{ReadHeaderTimeout: patience, Handler: r}
	defer func() {
		err = errors.Join(err, api.Unsubscribe(context.WithoutCancel(ctx), created.Subscription.ID))
		_ = server.Close()
	}()
	if r.verifier, err = standardwebhooks.NewWebhook(created.Secret); err != nil {
		return err
	}

	ended, step := make(chan error, 1), r.step
	r.end = func(err error) {
		select {
		case ended <- err:
		default:
		}
	}
	stalled := time.AfterFunc(patience, func() {
		r.end(fmt.Errorf("nothing new arrived for %v; the nodes must share this loopback, and have %s in ALLOT_WEBHOOK_ALLOW", patience, receiverHost))
	})
	defer stalled.Stop()
	r.step = func() {
		stalled.Reset(patience)
		step()
	}
	go func() { r.end(server.Serve(listener)) }()
	last, err := write(ctx)
	if err != nil {
		return err
	}
	r.mu.Lock()
	if r.last = last; r.at >= last {
		r.end(nil)
	}
	r.mu.Unlock()
	select {
	case err = <-ended:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// catchUp writes a backlog, then times a new subscription from before it to its end.
func (c *eventsCommand) catchUp(ctx context.Context, screen console, t *target, senders crew) error {
	after, err := t.node(0).Head(ctx)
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

	events := int(last - after)
	bar := screen.progress("Catching up", events)
	defer bar.finish()
	var took time.Duration
	began := time.Now()
	hook := &receiver{at: after, step: func() {
		took = time.Since(began)
		bar.step()
	}}
	if err := hook.serve(ctx, t, 1, func(context.Context) (int64, error) { return last, nil }); err != nil {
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
