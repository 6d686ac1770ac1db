// Command helpdesk is a whole integration: it registers assignees, submits
// tickets to a queue, and learns from signed webhooks who holds each.
//
//	make run ARGS=--webhook-allow=127.0.0.1
//	go run ./examples/helpdesk
package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync"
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
		ID    string   `json:"id"`
		URL   string   `json:"url"`
		Types []string `json:"types"`
	}
	queue struct {
		ID string `json:"id"`
	}
	assignee struct {
		ID       string   `json:"id"`
		Capacity int      `json:"capacity"`
		Queues   []string `json:"queues"`
	}
	ticket struct {
		ID         string `json:"id,omitzero"`
		Subject    string `json:"subject"`
		QueueID    string `json:"queue_id"`
		AssigneeID string `json:"assignee_id,omitzero"`
		Version    int64  `json:"version,omitzero"`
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
	secret, err := api.post(ctx, "/v1/subscriptions", subscription{team, "http://" + listener.Addr().String(), []string{"ticket.assigned"}})
	if err != nil {
		return err
	}
	defer func() {
		_, _ = api.send(context.WithoutCancel(ctx), http.MethodDelete, "/v1/subscriptions/"+team, nil)
	}()
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	subjects := []string{"Cannot sign in", "Refund, please", "The export is empty"}
	assigned := make(chan ticket, len(subjects))
	server := &http.Server{ReadTimeout: 10 * time.Second, Handler: &inbox{verifier: verifier, versions: map[string]int64{}, apply: func(t ticket) {
		if t.QueueID == team {
			assigned <- t
		}
	}}}
	go func() { _ = server.Serve(listener) }()

	if _, err := api.post(ctx, "/v1/queues", queue{team}); err != nil {
		return err
	}
	for _, name := range []string{"ana", "ben"} {
		if _, err := api.post(ctx, "/v1/assignees", assignee{team + "-" + name, 2, []string{team}}); err != nil {
			return err
		}
	}
	for i, subject := range subjects {
		if _, err := api.post(ctx, "/v1/tickets", ticket{ID: fmt.Sprint(team, "-", i+1), Subject: subject, QueueID: team}); err != nil {
			return err
		}
	}
	for range subjects {
		select {
		case t := <-assigned:
			_, _ = fmt.Fprintf(out, "%q goes to %s\n", t.Subject, t.AssigneeID)
		case <-ctx.Done():
			return fmt.Errorf("no webhook came; start Allot on this machine with ALLOT_WEBHOOK_ALLOW=127.0.0.1: %w", ctx.Err())
		}
	}
	return nil
}

// inbox applies each version of a ticket once, and never an older one after a newer.
// A real helpdesk keeps the version in the ticket's row, and changes both in one statement.
type inbox struct {
	verifier *standardwebhooks.Webhook
	apply    func(ticket)

	mu       sync.Mutex
	versions map[string]int64
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err != nil || in.verifier.Verify(body, r.Header) != nil {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	var event struct{ Ticket ticket }
	if err := json.Unmarshal(body, &event); err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	if t := event.Ticket; t.Version > in.versions[t.ID] {
		in.versions[t.ID] = t.Version
		in.apply(t)
	}
}

type allot struct{ url, key string }

func (a allot) post(ctx context.Context, path string, body any) (secret string, err error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return "", err
	}
	return a.send(ctx, http.MethodPost, path, encoded)
}

// send returns the secret of a new subscription, which is all that this program needs of any answer.
func (a allot) send(ctx context.Context, method, path string, body []byte) (secret string, err error) {
	request, err := http.NewRequestWithContext(ctx, method, a.url+path, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	if a.key != "" {
		request.Header.Set("Authorization", "Bearer "+a.key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	var answer struct{ Secret, Detail string }
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || response.StatusCode >= 300 {
		return "", fmt.Errorf("%s %s: %s %s", method, path, response.Status, answer.Detail)
	}
	return answer.Secret, nil
}
