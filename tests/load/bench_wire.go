package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"
)

// wireTimeout is how long a round may overrun before its connections give up.
const wireTimeout = 30 * time.Second

var (
	errOverloaded = errors.New("overloaded")
	keysUsed      atomic.Int64
)

// wire is one keep-alive connection. It does as little as it can, since the
// clients share the cores with what they measure. Every system gets the same.
type wire struct {
	net.Conn
	key      string
	reader   *bufio.Reader
	request  []byte
	response fasthttp.Response
	// unkeyed is for heartbeats, which nobody sends again, and for batches, whose commands have their own keys.
	unkeyed bool
	// second leads to the second node, if there is one.
	second *wire
}

// call returns a body that is valid until the next call. Every POST has its own idempotency key, unless the wire is unkeyed.
func (w *wire) call(path, body string) ([]byte, error) {
	out := w.request[:0]
	if body == "" {
		out = append(append(out, "GET "...), path...)
	} else {
		out = append(append(out, "POST "...), path...)
	}
	out = append(append(out, " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer "...), w.key...)
	if body != "" && !w.unkeyed {
		out = strconv.AppendInt(append(out, "\r\nIdempotency-Key: bench-"...), keysUsed.Add(1), 10)
	}
	if body != "" {
		out = strconv.AppendInt(append(out, "\r\nContent-Type: application/json\r\nContent-Length: "...), int64(len(body)), 10)
	}
	w.request = append(append(out, "\r\n\r\n"...), body...)
	if _, err := w.Write(w.request); err != nil {
		return nil, err
	}
	if err := w.response.Read(w.reader); err != nil {
		return nil, err
	}
	switch status, answer := w.response.StatusCode(), w.response.Body(); {
	case status == http.StatusOK || status == http.StatusCreated:
		return answer, nil
	case status == http.StatusServiceUnavailable && bytes.Contains(answer, []byte(`"overloaded"`)):
		return nil, errOverloaded
	default:
		return nil, fmt.Errorf("%s answered %d: %.300s", path, status, answer)
	}
}

// dial connects to each address. The connections give up after a time.
func (s *system) dial(ctx context.Context, limit time.Duration, addrs ...string) (*wire, error) {
	if len(addrs) == 0 {
		return nil, nil
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addrs[0])
	if err != nil {
		return nil, err
	}
	w := &wire{Conn: conn, key: s.key, reader: bufio.NewReader(conn)}
	w.second, err = s.dial(ctx, limit, addrs[1:]...)
	if err = errors.Join(err, w.SetDeadline(time.Now().Add(limit+wireTimeout))); err != nil {
		w.hangUp()
	}
	return w, err
}

func (w *wire) hangUp() {
	for ; w != nil; w = w.second {
		_ = w.Close() // Nothing more is wanted of it.
	}
}

// actor is one client: it sends its next request on a connection.
type actor func(*wire) error

// drive gives each actor a connection and runs them all until turn says to stop.
// turn returns when the request was due, which its latency counts from.
func (s *system) drive(ctx context.Context, actors []actor, limit time.Duration, start func(), turn func() (due time.Time, more bool)) (accepted, refused latencies, err error) {
	wires := make([]*wire, len(actors))
	for i := range wires {
		if wires[i], err = s.dial(ctx, limit, s.addrs...); err != nil {
			return nil, nil, err
		}
		defer wires[i].hangUp()
	}
	var mu sync.Mutex
	start()
	err = together(ctx, len(actors), func(ctx context.Context, i int) error {
		var served, shed latencies
		for due, more := turn(); more && ctx.Err() == nil; due, more = turn() {
			if err := actors[i](wires[i]); err == nil {
				served.add(time.Since(due))
			} else if errors.Is(err, errOverloaded) {
				shed.add(time.Since(due))
			} else {
				return err
			}
		}
		mu.Lock()
		defer mu.Unlock()
		accepted, refused = append(accepted, served...), append(refused, shed...)
		return ctx.Err()
	})
	return accepted, refused, err
}

func figureOf(served latencies, elapsed time.Duration) figure {
	rate := float64(len(served)) / elapsed.Seconds()
	return figure{rate, served.percentile(50), served.percentile(99), rate, rate}
}

// closedLoop has each actor send again as soon as it is answered.
func (s *system) closedLoop(actors []actor) contender {
	return func(ctx context.Context, length time.Duration) (figure, error) {
		return s.closedLoopUntil(ctx, actors, length, nil)
	}
}

// closedLoopUntil also ends early once stop is closed.
func (s *system) closedLoopUntil(ctx context.Context, actors []actor, length time.Duration, stop <-chan struct{}) (figure, error) {
	var began time.Time
	served, _, err := s.drive(ctx, actors, length, func() { began = time.Now() }, func() (time.Time, bool) {
		select {
		case <-stop:
			return time.Time{}, false
		default:
			now := time.Now()
			return now, now.Sub(began) < length
		}
	})
	return figureOf(served, time.Since(began)), err
}

// offered is the result of an open loop.
type offered struct {
	accepted, refused figure
	refusals          int
	// unsent is the share of requests that found every connection busy for a whole second.
	unsent float64
}

// openLoop sends at a fixed rate, however slowly it is answered.
func (s *system) openLoop(ctx context.Context, actors []actor, rate float64, length time.Duration) (offered, error) {
	var (
		began          time.Time
		total, skipped int
	)
	due := make(chan time.Time, int(rate)+1)
	accepted, refused, err := s.drive(ctx, actors, length, func() {
		began = time.Now()
		go func() {
			defer close(due)
			ticker := time.NewTicker(time.Millisecond)
			defer ticker.Stop()
			for time.Since(began) < length && ctx.Err() == nil {
				for <-ticker.C; float64(total) < rate*time.Since(began).Seconds(); total++ {
					select {
					case due <- began.Add(time.Duration(float64(total) / rate * float64(time.Second))):
					default:
						skipped++
					}
				}
			}
		}()
	}, func() (time.Time, bool) {
		at, more := <-due
		return at, more
	})
	if err != nil {
		return offered{}, err
	}
	elapsed := time.Since(began)
	return offered{figureOf(accepted, elapsed), figureOf(refused, elapsed), len(refused), float64(skipped) / float64(total)}, nil
}
