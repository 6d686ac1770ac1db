package upgrade

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// receiver accepts every webhook, and files it under its path.
type receiver struct {
	*httptest.Server
	t *testing.T

	mu         sync.Mutex
	deliveries map[string][]delivery
}

type delivery struct {
	sequence int64
	header   http.Header
	body     []byte
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{t: t, deliveries: map[string][]delivery{}}
	r.Server = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var event client.Event
		if body, err := io.ReadAll(request.Body); err == nil && json.Unmarshal(body, &event) == nil {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.deliveries[request.URL.Path] = append(r.deliveries[request.URL.Path], delivery{event.Sequence, request.Header, body})
		}
	}))
	t.Cleanup(r.Close)
	return r
}

func (r *receiver) got(path string) []delivery {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.deliveries[path])
}

// await returns the sequences that came to a path, in order of arrival, once last is among them.
func (r *receiver) await(path string, last int64) (sequences []int64) {
	r.t.Helper()
	rig.Await(r.t, "a webhook at "+path, func() bool {
		sequences = nil
		for _, d := range r.got(path) {
			sequences = append(sequences, d.sequence)
		}
		return slices.Contains(sequences, last)
	})
	return sequences
}

func span(first, last int64) (all []int64) {
	for n := first; n <= last; n++ {
		all = append(all, n)
	}
	return all
}
