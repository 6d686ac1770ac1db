package main

import (
	"cmp"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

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
	Items []jsontext.Value `json:"items"`
	Floor int64            `json:"floor"`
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
	for _, doc := range page.Items {
		event := judge.Logged{Seen: seen}
		if err := json.Unmarshal(doc, &event.Event); err != nil {
			w.abort(fmt.Errorf("the event %.300s: %w", doc, err))
			return 0
		}
		f.journal.Fold(event.Event, doc)
		for _, feed := range w.feeds {
			feed.Logged(event.Event)
		}
		if judge.Erases(event.Event) {
			continue // It comes after its cell was judged, and is the journal's to judge.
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

// consult stops the follower for as long as its journal is in use.
func (f *follower) consult(use func(*judge.Journal)) {
	f.reading.Lock()
	defer f.reading.Unlock()
	use(f.journal)
}

// reread has the journal judge a second reading of a stretch of the log that the follower has passed.
func (w *workspace) reread(after, through int64, filter string) error {
	for after < through {
		page, err := insist[eventPage](w, fmt.Sprintf("/v1/events?after=%d&limit=%d%s", after, client.MaxLimit, filter))
		if err != nil || len(page.Items) == 0 {
			return cmp.Or(err, unless(filter != "", "the log ends at %d, but was read as far as %d", after, through))
		}
		for i, doc := range page.Items {
			was := after
			if after = sequenceOf(doc); filter == "" {
				w.verdict.Note(model.OrderedLog, unless(after == was+1, "on a second reading, sequence %d follows %d", after, was))
			}
			if after > through {
				page.Items = page.Items[:i]
				break
			}
		}
		w.follower.consult(func(j *judge.Journal) {
			for _, doc := range page.Items {
				j.Reread(doc)
			}
		})
	}
	return nil
}

func sequenceOf(doc jsontext.Value) int64 {
	var event struct {
		Sequence int64 `json:"sequence"`
	}
	_ = json.Unmarshal(doc, &event) // The checkers refuse a sequence of 0.
	return event.Sequence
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
