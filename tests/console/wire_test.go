package console_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"allot/internal/cadence"
	"allot/tests/internal/rig"
)

// wire is a proxy between the page and a node, on which a test holds events back and breaks requests.
type wire struct {
	*httptest.Server
	node atomic.Pointer[url.URL]
	// upTo is the last event that the stream may pass.
	upTo atomic.Int64
	// broken is part of the path of every request that gets a 502, or nil.
	broken atomic.Pointer[string]
	// stuck is the same for requests that get no answer at all.
	stuck atomic.Pointer[string]
}

func newWire(t *testing.T, node string) *wire {
	w := new(wire)
	w.node.Store(rig.Must(url.Parse(node)))
	w.upTo.Store(math.MaxInt64)
	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(w.node.Load())
			r.Out.Host = r.In.Host
			// A request that the browser has sent arrives, even if the page is gone.
			if !strings.HasSuffix(r.In.URL.Path, "/stream") {
				sent, cancel := context.WithTimeout(context.WithoutCancel(r.In.Context()), rig.Patience)
				t.Cleanup(cancel)
				r.Out = r.Out.WithContext(sent)
			}
		},
		Transport: &http.Transport{DisableKeepAlives: true},
		ErrorLog:  slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
		ModifyResponse: func(response *http.Response) error {
			if response.Header.Get("Content-Type") == "text/event-stream" {
				response.Body = w.gate(response.Request.Context(), response.Body)
			}
			return nil
		},
	}
	w.Server = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if part := w.broken.Load(); part != nil && strings.Contains(r.URL.Path, *part) {
			out.WriteHeader(http.StatusBadGateway)
			return
		}
		if part := w.stuck.Load(); part != nil && strings.Contains(r.URL.Path, *part) {
			_, _ = io.Copy(io.Discard, r.Body) // Only past the body does a server notice that its client left.
			<-r.Context().Done()
			return
		}
		proxy.ServeHTTP(out, r)
	}))
	t.Cleanup(func() {
		w.CloseClientConnections()
		w.Close()
	})
	return w
}

func (w *wire) gate(ctx context.Context, stream io.ReadCloser) io.ReadCloser {
	gated, out := io.Pipe()
	go func() {
		defer func() { out.CloseWithError(stream.Close()) }()
		for lines := bufio.NewScanner(stream); lines.Scan(); {
			var sequence int64
			_, _ = fmt.Sscanf(lines.Text(), "id: %d", &sequence) // Other lines leave it at 0.
			for sequence > w.upTo.Load() {
				if !cadence.Sleep(ctx, 5*time.Millisecond) {
					return
				}
			}
			if _, err := fmt.Fprintln(out, lines.Text()); err != nil {
				return
			}
		}
	}()
	return gated
}

// cut takes the API away, open streams included, until mend.
func (w *wire) cut() {
	w.broken.Store(new("/v1/"))
	w.CloseClientConnections()
}

func (w *wire) mend() { w.broken.Store(nil) }
