package store

import (
	"context"
	"errors"
	"iter"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lib/pq"
)

// lookInterval is how often a node on a read-only server looks for a writable one.
const lookInterval = time.Second

var errUnreachable = errors.New("can't connect to Postgres")

// connector opens a node's connections, to whichever server takes writes. If none does, it makes
// do with a primary that is set to read-only, and keeps looking. It never uses a standby, whose reads may be behind.
type connector struct {
	hosts []host
	// ask runs a query that gives one boolean, on a pool that commits don't use.
	ask func(ctx context.Context, query string) (bool, error)
	// era rises when a link fails or the server turns read-only. Idle connections
	// from before are then likely useless too, and are dropped instead of each costing a call.
	era     atomic.Int64
	looking atomic.Bool

	mu sync.Mutex
	// chosen is the server that the last search settled on.
	chosen choice
}

// endpoint is one address of a host.
type endpoint struct {
	host             *host
	network, address string
}

type choice struct {
	endpoint
	readOnly bool
}

func (c *connector) connect() (*conn, error) {
	c.mu.Lock()
	known := c.chosen
	c.mu.Unlock()
	return c.search(known)
}

// search returns a connection to the first server that takes writes, beginning with the known one.
// A known server that is read-only is taken at once, since keepLooking tries the others.
func (c *connector) search(known choice) (*conn, error) {
	var (
		failures []error
		fallback *conn
	)
	for at, err := range c.endpoints(known.endpoint) {
		var opened *conn
		if err == nil {
			opened, err = c.open(at)
		}
		switch {
		case err != nil:
			failures = append(failures, err)
		case !opened.readOnly || known == choice{at, true}:
			if fallback != nil {
				fallback.goodbye()
			}
			return c.settle(opened), nil
		case fallback == nil:
			fallback = opened
		default:
			opened.goodbye()
		}
	}
	if fallback == nil {
		return nil, errors.Join(failures...)
	}
	fallback.passedOver = errors.Join(failures...)
	return c.settle(fallback), nil
}

// settle remembers a connection's server. Writable and read-only connections are never mixed.
func (c *connector) settle(opened *conn) *conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	if opened.readOnly != c.chosen.readOnly {
		c.era.Add(1)
	}
	c.chosen = choice{opened.link.endpoint, opened.readOnly}
	opened.link.era = c.era.Load()
	return opened
}

// keepLooking searches all servers in the background, at most once in lookInterval.
func (c *connector) keepLooking() {
	if !c.looking.CompareAndSwap(false, true) {
		return
	}
	go func() {
		if found, err := c.search(choice{}); err == nil {
			found.goodbye()
		}
		time.AfterFunc(lookInterval, func() { c.looking.Store(false) })
	}()
}

// endpoints yields every address of every host, with first ahead of the rest if its name still leads to it.
// Names are looked up every time, because a failover may change them.
func (c *connector) endpoints(first endpoint) iter.Seq2[endpoint, error] {
	return func(yield func(endpoint, error) bool) {
		var hosts []*host
		for i := range c.hosts {
			hosts = append(hosts, &c.hosts[i])
		}
		for _, h := range startingWith(hosts, first.host) {
			found, err := h.resolve()
			if err != nil && !yield(endpoint{host: h}, err) {
				return
			}
			for _, at := range startingWith(found, first) {
				if !yield(at, nil) {
					return
				}
			}
		}
	}
}

func startingWith[T comparable](list []T, first T) []T {
	at := max(slices.Index(list, first), 0)
	return slices.Concat(list[at:], list[:at])
}

func (h *host) resolve() ([]endpoint, error) {
	port := strconv.Itoa(int(h.Port))
	if h.isSocket() {
		return []endpoint{{h, "unix", filepath.Join(h.Host, ".s.PGSQL."+port)}}, nil
	}
	name := h.Host
	if h.Hostaddr.IsValid() {
		name = h.Hostaddr.String()
	}
	ctx, cancel := context.WithTimeout(context.Background(), h.timeout)
	defer cancel()
	addresses, err := net.DefaultResolver.LookupHost(ctx, name)
	var found []endpoint
	for _, address := range addresses {
		found = append(found, endpoint{h, "tcp", net.JoinHostPort(address, port)})
	}
	return found, err
}

// open connects to one address.
func (c *connector) open(at endpoint) (*conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), at.host.timeout)
	defer cancel()
	inner, err := pq.NewConnectorConfig(at.host.Config)
	if err != nil {
		return nil, err
	}
	link := &link{endpoint: at, connector: c, era: c.era.Load()}
	inner.Dialer(link)
	session, err := inner.Connect(ctx)
	if err != nil {
		link.hangUp()
		return nil, err
	}
	opened := newConn(session, link)
	if err := opened.check(ctx); err != nil {
		opened.goodbye()
		return nil, err
	}
	link.pooled = true
	return opened, nil
}
