package main

import (
	"errors"
	"fmt"
	"net/url"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"allot/tests/faults/judge"
	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

const (
	listReaders   = 8
	verifyTimeout = 10 * time.Minute
)

// judgeEnding holds the stores and the feeds against the whole log, once nothing writes.
func (h *harness) judgeEnding() error {
	h.say("Comparing the stores with the log")
	head, err := h.catchUp()
	if err != nil {
		return err
	}
	h.follower.reading.Lock()
	defer h.follower.reading.Unlock()
	folded := h.follower.journal.Contents()

	var (
		end   judge.Ending
		parts errgroup.Group
	)
	parts.Go(func() (err error) {
		end.Stored, err = h.storedEvents()
		return err
	})
	parts.Go(func() error {
		verified, err := h.nodes[0].Client.WithTimeout(verifyTimeout).Verify(h.ctx)
		if err == nil {
			h.verdict.Note(model.OrderedLog, unless(len(verified.Violations) == 0 && verified.Events == head,
				"the service's own verify read %d of %d events and found %s", verified.Events, head, verified.Violations))
		}
		return err
	})
	parts.Go(func() (err error) {
		end.Owner, err = h.readContents(folded, client.FromOwner, "consistency=strong")
		return err
	})
	parts.Go(func() error {
		// Nothing but these queries prompts a repair. If patience runs out, the checker says what is still wrong.
		_ = h.await("the read model", func() (err error) {
			end.ReadModel, err = h.readContents(folded, client.FromReadModel, fmt.Sprintf("on_lag=stale&min_sequence=%d", head))
			return errors.Join(err, unless(judge.Compare(folded, end.ReadModel, "").Violated == 0, "it differs"))
		})
		found, err := h.nodes[1].Client.WithTimeout(verifyTimeout).Reconcile(h.ctx)
		if err == nil {
			h.verdict.Note(model.Convergence, unless(found.Diverged == 0, "a last reconciliation found %d divergences that no query showed", found.Diverged))
		}
		return err
	})
	if err := parts.Wait(); err != nil {
		return err
	}
	h.verdict.Run(h.follower.journal, end)
	for _, feed := range h.feeds {
		_ = h.await(feed.Name, func() error { return unless(feed.Owed() == 0, "it is behind") }) // The checker says by how much.
		h.verdict.Feed(feed)
	}
	letters, err := h.nodes[0].Client.DeadLetters(h.ctx)
	h.verdict.Note(model.Recovery, unless(len(letters.Items) == 0, "an outage left dead letters: %+v", letters.Items))
	return err
}

func (h *harness) storedEvents() (digest judge.Digest, err error) {
	rows, err := h.db.QueryContext(h.ctx, `SELECT id FROM events ORDER BY sequence`)
	if err != nil {
		return digest, err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var id string
		if err := rows.Scan(&id); err != nil {
			return digest, err
		}
		digest.Add(id)
	}
	return digest, rows.Err()
}

// readContents reads the lists that the log has, and leaves out what another source answered.
func (h *harness) readContents(folded judge.Contents, source client.Source, freshness string) (judge.Contents, error) {
	served := judge.Contents{Lists: map[model.List][]model.Entity{}}
	stats, err := fetch[client.Stats](h, via(anyNode), "/v1/stats?"+freshness)
	if err != nil || stats.Projection.Source != source {
		return served, err
	}
	served.Tickets, served.Events = stats.Tickets, stats.Events

	var (
		mu      sync.Mutex
		readers errgroup.Group
	)
	readers.SetLimit(listReaders)
	for list := range folded.Lists {
		readers.Go(func() error {
			items, answered, err := h.readList(list.String()+"&"+freshness, source)
			mu.Lock()
			defer mu.Unlock()
			if answered {
				served.Lists[list] = items
			}
			return err
		})
	}
	err = readers.Wait()
	return served, err
}

func (h *harness) readList(path string, source client.Source) (items []model.Entity, answered bool, err error) {
	for cursor := ""; ; {
		page, err := fetch[client.Page[model.Entity]](h, via(anyNode), fmt.Sprintf("%s&limit=%d%s", path, client.MaxLimit, cursor))
		if err != nil || page.Projection.Source != source {
			return nil, false, err
		}
		if items = append(items, page.Items...); page.NextCursor == "" {
			return items, true, nil
		}
		cursor = "&cursor=" + url.QueryEscape(page.NextCursor)
	}
}
