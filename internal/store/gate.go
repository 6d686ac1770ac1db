package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"sync"

	"github.com/lib/pq"
)

// gate keeps one pool to its size on the server. database/sql frees a slot as it
// closes a connection, while the session may run on. A gate frees it when the session has ended.
type gate struct {
	connector *connector
	slots     chan struct{}
	// life ends when the pool closes.
	life context.Context
	end  context.CancelFunc
	// leaving counts the closed connections that still hold a slot. It grows only under mu, during life.
	leaving sync.WaitGroup

	mu sync.Mutex
	// unclaimed are the attempts whose callers have stopped waiting.
	unclaimed []*attempt
}

// attempt is a search for a connection. It outlives its caller, whose time may be
// shorter than connect_timeout, and is then claimed by the next.
type attempt struct {
	done chan struct{}
	conn *conn
	err  error
}

// pool returns a pool that has at most size sessions on the server.
func (c *connector) pool(size int) *sql.DB {
	g := &gate{connector: c, slots: make(chan struct{}, size)}
	g.life, g.end = context.WithCancel(context.Background())
	db := sql.OpenDB(g)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(maxIdleTime)
	return db
}

func (*gate) Driver() driver.Driver { return pq.Driver{} }

// Connect is called by database/sql when it counts a free slot.
func (g *gate) Connect(ctx context.Context) (driver.Conn, error) {
	a := g.claim()
	select {
	case <-a.done:
		if a.err != nil {
			return nil, fmt.Errorf("%w: %w", errUnreachable, a.err)
		}
		return a.conn, nil
	case <-ctx.Done():
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.life.Err() == nil {
			g.unclaimed = append(g.unclaimed, a)
		} else {
			go a.discard()
		}
		return nil, fmt.Errorf("%w: %w", errUnreachable, ctx.Err())
	}
}

// claim starts an attempt only if there is none to take over, so attempts never outnumber the slots.
func (g *gate) claim() *attempt {
	g.mu.Lock()
	defer g.mu.Unlock()
	for len(g.unclaimed) > 0 {
		a := g.unclaimed[0]
		g.unclaimed = g.unclaimed[1:]
		select {
		case <-a.done:
			if a.err == nil && a.conn.IsValid() && !a.conn.due() {
				return a
			}
			go a.discard()
		default:
			return a
		}
	}
	a := &attempt{done: make(chan struct{})}
	go func() {
		defer close(a.done)
		a.conn, a.err = g.admit()
	}()
	return a
}

func (g *gate) admit() (*conn, error) {
	select {
	case g.slots <- struct{}{}:
	case <-g.life.Done():
		return nil, g.life.Err()
	}
	opened, err := g.connector.connect()
	if err != nil {
		<-g.slots
		return nil, err
	}
	opened.gate = g
	return opened, nil
}

func (a *attempt) discard() {
	if <-a.done; a.err == nil {
		_ = a.conn.Close() // It never fails.
	}
}

// depart notes that a connection has been closed. free gives its slot back, once however often it is called.
func (g *gate) depart() (free func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.life.Err() != nil {
		return func() {}
	}
	g.leaving.Add(1)
	return sync.OnceFunc(func() {
		<-g.slots
		g.leaving.Done()
	})
}

// Close is called as the pool closes. It waits for the cancels, which an exit would otherwise cut short.
func (g *gate) Close() error {
	g.mu.Lock()
	g.end()
	for _, a := range g.unclaimed {
		go a.discard()
	}
	g.unclaimed = nil
	g.mu.Unlock()
	g.leaving.Wait()
	return nil
}
