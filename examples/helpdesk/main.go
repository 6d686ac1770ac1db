// Command helpdesk is a whole two-way sync: a small helpdesk puts its tickets
// to Allot as they change, and learns from signed webhooks who holds each.
//
//	make run ARGS=--webhook-allow=127.0.0.1
//	go run ./examples/helpdesk
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	err := run(ctx, allot{cmp.Or(os.Getenv("ALLOT_URL"), "http://127.0.0.1:8080"), os.Getenv("ALLOT_KEY")}, os.Stdout)
	if cancel(); err != nil {
		log.Fatal(err)
	}
}

type (
	subscription struct {
		ID  string `json:"id"`
		URL string `json:"url"`
	}
	assignee struct {
		Capacity int      `json:"capacity"`
		Queues   []string `json:"queues"`
	}
)

func run(ctx context.Context, api allot, out io.Writer) error {
	// Fresh ids let this run again on the same desk.
	team := "demo-" + rand.Text()[:4]
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()

	// Subscribing first means that no assignment can be missed.
	subscribed, err := send(ctx, api, http.MethodPost, "/v1/subscriptions", subscription{team, "http://" + listener.Addr().String()})
	if err != nil {
		return err
	}
	defer func() {
		_, _ = send(context.WithoutCancel(ctx), api, http.MethodDelete, "/v1/subscriptions/"+team, struct{}{})
	}()
	desk := &helpdesk{api: api, queue: team, heard: make(chan struct{}, 1), tickets: map[string]row{}}
	if desk.verifier, err = standardwebhooks.NewWebhook(subscribed.Secret); err != nil {
		return err
	}
	go func() { _ = (&http.Server{ReadTimeout: 10 * time.Second, Handler: desk}).Serve(listener) }()

	if _, err := send(ctx, api, http.MethodPut, "/v1/queues/"+team, struct{}{}); err != nil {
		return err
	}
	for _, name := range []string{"-ana", "-ben"} {
		if _, err := send(ctx, api, http.MethodPut, "/v1/assignees/"+team+name, assignee{1, []string{team}}); err != nil {
			return err
		}
	}
	return morning(ctx, desk, func(format string, args ...any) { _, _ = fmt.Fprintf(out, format+"\n", args...) })
}

// morning plays three tickets through a team that has room for two.
func morning(ctx context.Context, desk *helpdesk, say func(string, ...any)) error {
	announce := func(id string) error {
		r, err := desk.awaitHolder(ctx, id)
		if err == nil {
			say("%q goes to %s", r.subject, r.AssigneeID)
		}
		return err
	}
	var opened []message
	for i, subject := range []string{"Cannot sign in", "Refund, please", "The export is empty"} {
		opened = append(opened, desk.edit(fmt.Sprint(desk.queue, "-", i+1), "", func(r *row) { r.subject, r.status = subject, "open" }))
		if _, err := desk.push(ctx, opened[i]); err != nil {
			return err
		}
	}
	if err := cmp.Or(announce(opened[0].id), announce(opened[1].id)); err != nil {
		return err
	}

	refusal, err := desk.push(ctx, desk.edit(opened[0].id, desk.queue+"-ben", func(*row) {}))
	if refusal.Code != "at_capacity" {
		return fmt.Errorf("a move to someone who is full should be refused: %w", err)
	}
	say("A move to ben is refused as %s, so it stays with %s", refusal.Code, refusal.Ticket.AssigneeID)

	if _, err := desk.push(ctx, desk.edit(opened[0].id, "", func(r *row) { r.status = "closed" })); err != nil {
		return err
	}
	late, err := desk.push(ctx, opened[0])
	if err != nil {
		return err
	}
	say("It is closed, and a late copy of its first message has applied=%t", late.Applied)
	return announce(opened[2].id)
}
