// Package wire puts toxiproxy on a loopback link, with a toxic that lets a fault
// strike at one chosen message, where the stock ones go by time or byte count.
package wire

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
)

// Link is a proxy between one node and one store.
type Link struct {
	Requests, Replies *Tap
	proxy             *toxiproxy.Proxy
}

var register = sync.OnceFunc(func() { toxics.Register("tap", new(Tap)) })

// Open listens on a free loopback port, and passes everything on to upstream.
func Open(upstream string) (*Link, error) {
	register()
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	link := &Link{proxy: toxiproxy.NewProxy(server, upstream, "127.0.0.1:0", upstream)}
	// The toxics go in before any connection and stay, so no byte is lost to a change of the chain.
	for stream, tap := range map[string]**Tap{"upstream": &link.Requests, "downstream": &link.Replies} {
		added, err := link.proxy.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": "tap", "stream": %q}`, stream)))
		if err != nil {
			return nil, errors.Join(errors.New("add a toxic"), err)
		}
		*tap = added.Toxic.(*Tap)
	}
	return link, link.proxy.Start()
}

// Addr is where the node connects.
func (l *Link) Addr() string { return l.proxy.Listen }

// Redirect drops every connection, and leads new ones to another upstream.
func (l *Link) Redirect(upstream string) error {
	return l.proxy.Update(&toxiproxy.Proxy{Listen: l.proxy.Listen, Upstream: upstream, Enabled: true})
}

// Close drops every connection and stops listening.
func (l *Link) Close() { l.proxy.Stop() }

// Fate is what becomes of a chunk.
type Fate int

const (
	// Pass sends it on.
	Pass Fate = iota
	// Cut drops it and closes its connection.
	Cut
	// Swallow drops it and all that follows on its connection, which stays open.
	Swallow
)

// Chunk is the bytes of one read from one connection: a whole message, unless that is long.
type Chunk struct {
	Data []byte
	// Conn is the same for all chunks that go one way on one connection.
	Conn *toxics.ToxicStub
}

// Filter sees each chunk, from many connections at once. While it blocks, the chunk's connection waits.
type Filter func(Chunk) Fate

// Tap is one direction of a link.
type Tap struct {
	mu      sync.Mutex
	filters []*Filter
}

// Add puts a filter on the tap until remove is called.
func (t *Tap) Add(filter Filter) (remove func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.filters = append(slices.Clip(t.filters), &filter)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.filters = slices.DeleteFunc(slices.Clone(t.filters), func(f *Filter) bool { return f == &filter })
	}
}

func (t *Tap) fate(chunk Chunk) Fate {
	t.mu.Lock()
	filters := t.filters
	t.mu.Unlock()
	for _, filter := range filters {
		if fate := (*filter)(chunk); fate != Pass {
			return fate
		}
	}
	return Pass
}

// Pipe implements toxics.Toxic. It needn't heed interrupts, as the chain never changes.
func (t *Tap) Pipe(stub *toxics.ToxicStub) {
	defer stub.Close()
	fate := Pass
	for chunk := range stub.Input {
		if fate == Pass {
			fate = t.fate(Chunk{chunk.Data, stub})
		}
		switch fate {
		case Pass:
			stub.Output <- chunk
		case Cut:
			stub.Close()
		case Swallow:
		}
	}
}
