package main

import (
	"cmp"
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
func (w *workspace) judgeEnding() error {
	w.say("Comparing the stores with the log of %s", w.ID)
	head, err := w.catchUp()
	if err != nil {
		return err
	}
	var floor int64
	w.follower.consult(func(j *judge.Journal) { floor = j.Floor() })
	if err := w.reread(floor, head, ""); err != nil {
		return err
	}
	w.follower.reading.Lock()
	defer w.follower.reading.Unlock()
	folded := w.follower.journal.Contents()

	var (
		end   judge.Ending
		parts errgroup.Group
	)
	parts.Go(func() (err error) {
		end.Stored, err = w.storedEvents(floor)
		return err
	})
	parts.Go(func() error {
		verified, err := w.own(0).WithTimeout(verifyTimeout).Verify(w.ctx)
		if err == nil {
			w.verdict.Note(model.OrderedLog, unless(len(verified.Violations) == 0 && verified.Events == head-floor,
				"the service's own verify read %d of %d events and found %s", verified.Events, head-floor, verified.Violations))
		}
		return err
	})
	parts.Go(func() (err error) {
		end.Owner, err = w.readContents(folded, client.FromOwner, "consistency=strong")
		return err
	})
	parts.Go(func() (err error) {
		end.Reports, err = w.readReports(head)
		return err
	})
	parts.Go(func() error {
		// Nothing but these queries prompts a repair. If patience runs out, the checker says what is still wrong.
		_ = w.await("the read model", func() (err error) {
			end.ReadModel, err = w.readContents(folded, client.FromReadModel, fmt.Sprintf("on_lag=stale&min_sequence=%d", head))
			return errors.Join(err, unless(judge.Compare(folded, end.ReadModel, "").Violated == 0, "it differs"))
		})
		found, err := w.own(1).WithTimeout(verifyTimeout).Reconcile(w.ctx)
		if err == nil {
			w.verdict.Note(model.Convergence, unless(found.Diverged == 0, "a last reconciliation found %d divergences that no query showed", found.Diverged))
		}
		return err
	})
	if err := parts.Wait(); err != nil {
		return err
	}
	w.verdict.Run(w.follower.journal, end)
	if err := w.searchStores(); err != nil {
		return err
	}
	for _, feed := range w.feeds {
		_ = w.await(feed.Name, func() error { return unless(feed.Owed() == 0, "it is behind") }) // The checker says by how much.
		w.verdict.Feed(feed)
	}
	if err := w.await("the metrics", func() error {
		text, err := w.scrape(w.balancer.pick())
		if err == nil {
			w.verdict.ScrapedAtRest(w.Tenant, text, head)
		}
		return err
	}); err != nil {
		return err
	}
	letters, err := w.own(0).DeadLetters(w.ctx)
	w.verdict.Note(model.Recovery, unless(len(letters.Items) == 0, "an outage left dead letters: %+v", letters.Items))
	return err
}

// readReports names no min_sequence, so the reports must reach the head unaided.
func (w *workspace) readReports(head int64) (judge.Reports, error) {
	reports := judge.Reports{}
	return reports, w.await("the reports", func() error {
		for _, kind := range []client.ReportKind{client.ByQueue, client.ByAssignee} {
			report, err := fetch[client.Report](w, anywhere, judge.ReportQuery.Path(kind))
			if err != nil || report.Projection.Sequence < head {
				return cmp.Or(err, fmt.Errorf("they stand at %d of %d", report.Projection.Sequence, head))
			}
			reports[kind] = report.Items
		}
		return nil
	})
}

// storedEvents leaves out the row at the floor, which keeps only the id of its event.
func (w *workspace) storedEvents(floor int64) (digest judge.Digest, err error) {
	rows, err := w.db.QueryContext(w.ctx, `SELECT id FROM allot_events WHERE workspace_id = $1 AND sequence <> $2 ORDER BY sequence`, w.number, floor)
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
func (w *workspace) readContents(folded judge.Contents, source client.Source, freshness string) (judge.Contents, error) {
	served := judge.Contents{Lists: map[model.List][]model.Entity{}}
	stats, err := fetch[client.Stats](w, via(anyNode), "/v1/stats?"+freshness)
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
			items, answered, err := w.readList(list.String()+"&"+freshness, source)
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

func (w *workspace) readList(path string, source client.Source) (items []model.Entity, answered bool, err error) {
	for cursor := ""; ; {
		page, err := fetch[client.Page[model.Entity]](w, via(anyNode), fmt.Sprintf("%s&limit=%d%s", path, client.MaxLimit, cursor))
		if err != nil || page.Projection.Source != source {
			return nil, false, err
		}
		if items = append(items, page.Items...); page.NextCursor == "" {
			return items, true, nil
		}
		cursor = "&cursor=" + url.QueryEscape(page.NextCursor)
	}
}
