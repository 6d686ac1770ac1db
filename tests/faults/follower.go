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

// follower reads a workspace's whole log as it is written, and hands each event to its cell.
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

func (w *workspace) follow() {
	for pause := time.Duration(0); w.observe(pause); {
		if pause = 0; w.followPage() < client.MaxLimit {
			pause = 2 * pollEvery
		}
	}
}

func (w *workspace) followPage() (events int) {
	f := &w.follower
	f.reading.Lock()
	defer f.reading.Unlock()
	page, err := fetch[eventPage](w, anywhere, fmt.Sprintf("/v1/events?after=%d&limit=%d", f.journal.Head(), client.MaxLimit))
	if err != nil {
		return 0
	}
	seen := time.Now()
	for _, event := range page.Items {
		event.Seen = seen
		f.journal.Fold(event.Event)
		for _, feed := range w.feeds {
			feed.Logged(event.Event)
		}
		name, _, _ := strings.Cut(cmp.Or(event.First().ReviewOf, event.First().ID), "-")
		found, open := f.cells.Load(name)
		if !open {
			w.verdict.Note(model.Durable, fmt.Errorf("event %d (%s, from %s) came after every command of cell %s was over",
				event.Sequence, event.Type, event.CorrelationID, name))
			continue
		}
		c := found.(*cell)
		c.mu.Lock()
		c.history.Events = append(c.history.Events, event)
		c.learn(event.Entities)
		c.mu.Unlock()
	}
	f.head.Store(f.journal.Head())
	w.tally.events.Add(int64(len(page.Items)))
	return len(page.Items)
}

// head asks Postgres for the end of the log.
func (w *workspace) head() (head int64, err error) {
	err = w.await("the head of the log", func() error {
		stats, err := fetch[client.Stats](w, anywhere, "/v1/stats?consistency=strong")
		head = stats.Projection.Sequence
		return err
	})
	return head, err
}

// catchUp returns the present head of the log, once the follower has passed it.
func (w *workspace) catchUp() (int64, error) {
	head, err := w.head()
	if err != nil {
		return 0, err
	}
	return head, w.await("the log to be read", func() error {
		at := w.follower.head.Load()
		return unless(at >= head, "it stands at %d of %d", at, head)
	})
}
