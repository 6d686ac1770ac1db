package main

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"allot/tests/faults/judge"
	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// follower reads the whole log as it is written, and hands each event to its cell.
type follower struct {
	// cells holds each open *cell under its name.
	cells sync.Map
	head  atomic.Int64
	// reading is held for each page. It guards journal, and whoever takes it stops the follower.
	reading sync.Mutex
	journal *judge.Journal
}

type eventPage struct {
	Items []judge.Logged `json:"items"`
}

func (h *harness) follow() {
	for h.ctx.Err() == nil {
		if h.followPage() < client.MaxLimit {
			h.rest(2 * pollEvery)
		}
	}
}

func (h *harness) followPage() (events int) {
	f := &h.follower
	f.reading.Lock()
	defer f.reading.Unlock()
	page, err := fetch[eventPage](h, anywhere, fmt.Sprintf("/v1/events?after=%d&limit=%d", f.journal.Head(), client.MaxLimit))
	if err != nil {
		return 0
	}
	seen := time.Now()
	for _, event := range page.Items {
		event.Seen = seen
		f.journal.Fold(event.Event)
		for _, feed := range h.feeds {
			feed.Logged(event.Event)
		}
		name, _, _ := strings.Cut(cmp.Or(event.First().ReviewOf, event.First().ID), "-")
		found, open := f.cells.Load(name)
		if !open {
			h.verdict.Note(model.Durable, fmt.Errorf("event %d (%s, from %s) came after every command of cell %s was over",
				event.Sequence, event.Type, event.CorrelationID, name))
			continue
		}
		c := found.(*cell)
		c.mu.Lock()
		c.history.Events = append(c.history.Events, event)
		c.mu.Unlock()
	}
	f.head.Store(f.journal.Head())
	return len(page.Items)
}

// head asks Postgres for the end of the log.
func (h *harness) head() (head int64, err error) {
	err = h.await("the head of the log", func() error {
		stats, err := fetch[client.Stats](h, anywhere, "/v1/stats?consistency=strong")
		head = stats.Projection.Sequence
		return err
	})
	return head, err
}

// catchUp returns the present head of the log, once the follower has passed it.
func (h *harness) catchUp() (int64, error) {
	head, err := h.head()
	if err != nil {
		return 0, err
	}
	return head, h.await("the log to be read", func() error {
		at := h.follower.head.Load()
		return unless(at >= head, "it stands at %d of %d", at, head)
	})
}
