package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json/jsontext"

	"allot/tests/faults/judge"
	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// maxPruned keeps a job short, as its cell and the faults that erase wait for it.
const maxPruned = 6000

// prunable is a sequence that is behind every cell in play and both streams, with the log up to it read a second time.
// It takes no heed of the webhooks or the read model, as the service must.
func (w *workspace) prunable() (through int64, err error) {
	through = w.follower.head.Load()
	for _, open := range w.follower.cells.Range {
		through = min(through, open.(*cell).opened)
	}
	for _, feed := range w.feeds {
		if !feed.Repeats {
			through = feed.Taken(through)
		}
	}
	asked := w.pruneAsked.Load()
	through = max(asked, min(through, asked+maxPruned))
	var floor int64
	w.follower.consult(func(j *judge.Journal) { floor = j.Floor() })
	return through, w.reread(floor, through, "")
}

// prune returns once every job is done, as a request whose answer was lost may have made another.
func (w *workspace) prune(through int64) error {
	if through == 0 {
		return nil
	}
	w.pruneAsked.Store(through)
	if _, err := post(w, "/v1/admin/prune", map[string]int64{"through": through}, new(client.AdminJobView)); err != nil {
		return err
	}
	w.tally.prunings.Add(1)
	return w.awaitJobs(anyJob)
}

// judgePruning holds what is left against the rule, and reads the events of a ticket that was just erased again.
func (w *workspace) judgePruning(through int64, erased string) error {
	head, err := w.catchUp()
	if err != nil {
		return err
	}
	start, err := insist[eventPage](w, "/v1/events?after=0&limit=1")
	if err != nil {
		return err
	}
	found := judge.Pruning{Through: through, Floor: start.Floor}
	if len(start.Items) > 0 {
		found.First = sequenceOf(start.Items[0])
	}
	if err := w.await("the closed tickets", func() error {
		closed, answered, err := w.readList("/v1/tickets?status=closed&consistency=strong", client.FromOwner)
		for _, ticket := range closed {
			found.Closed = append(found.Closed, ticket.ID)
		}
		return cmp.Or(err, unless(answered, "Postgres did not answer"))
	}); err != nil {
		return err
	}
	w.follower.consult(func(j *judge.Journal) {
		w.tally.pruned.Add(found.Floor - j.Floor())
		w.tally.dropped.Add(int64(len(j.Pruned(found))))
	})
	if found.Floor > 1 {
		raw, err := exchange(w, anywhere, http.MethodGet, fmt.Sprintf("/v1/events?after=%d", found.Floor-1), nil, new(jsontext.Value))
		if err == nil && raw.HTTPStatus != http.StatusServiceUnavailable {
			w.verdict.Note(model.OrderedLog, unless(raw.HTTPStatus == http.StatusGone, "the events below the floor of %d are answered %d %.200s", found.Floor, raw.HTTPStatus, raw.Body))
		}
	}
	return w.reread(found.Floor, head, "&ticket_id="+url.QueryEscape(erased))
}
