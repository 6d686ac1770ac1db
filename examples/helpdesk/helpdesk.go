package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// helpdesk owns a ticket's text and status, and Allot owns its holder. Each side numbers its own
// changes and ignores an old number of the other's, so messages may be late, repeated or out of order.
type helpdesk struct {
	api      allot
	queue    string
	verifier *standardwebhooks.Webhook
	// heard is signalled when a holder may have changed.
	heard chan struct{}

	// A real helpdesk keeps these in its database, and changes a row in one statement.
	mu      sync.Mutex
	tickets map[string]row
}

type row struct {
	subject, status string
	// revision is ours, and goes out as source_version.
	revision int64
	// holding is as of the newest version that Allot has told us of.
	holding
}

// message is one PUT, as an outbox would keep it.
type message struct {
	id string
	state
}

// edit changes a ticket here, and returns the message that tells Allot. Name a holder only if a person chose them.
func (h *helpdesk) edit(id, holder string, change func(*row)) message {
	h.mu.Lock()
	defer h.mu.Unlock()
	r := h.tickets[id]
	change(&r)
	r.revision++
	h.tickets[id] = r
	return message{id, state{r.subject, h.queue, r.status, holder, r.revision}}
}

// push is safe to repeat. Both a success and a conflict carry the ticket as Allot has it.
func (h *helpdesk) push(ctx context.Context, m message) (answer, error) {
	a, err := send(ctx, h.api, http.MethodPut, "/v1/tickets/"+url.PathEscape(m.id), m.state)
	h.learn(a.Ticket)
	return a, err
}

// learn leaves the revision alone, so nothing is echoed back.
func (h *helpdesk) learn(news holding) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if r, ours := h.tickets[news.ID]; ours && news.Version > r.Version {
		r.holding = news
		h.tickets[news.ID] = r
	}
	select {
	case h.heard <- struct{}{}:
	default:
	}
}

// ServeHTTP takes Allot's webhooks.
func (h *helpdesk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err != nil || h.verifier.Verify(body, r.Header) != nil {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	var event struct{ Ticket holding }
	if err := json.Unmarshal(body, &event); err != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	h.learn(event.Ticket)
}

// awaitHolder returns a ticket once someone holds it.
func (h *helpdesk) awaitHolder(ctx context.Context, id string) (row, error) {
	for {
		h.mu.Lock()
		r := h.tickets[id]
		if h.mu.Unlock(); r.AssigneeID != "" {
			return r, nil
		}
		select {
		case <-h.heard:
		case <-ctx.Done():
			return r, fmt.Errorf("no webhook came; start Allot on this machine with ALLOT_WEBHOOK_ALLOW=127.0.0.1: %w", ctx.Err())
		}
	}
}
