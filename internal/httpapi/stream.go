package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/gofiber/fiber/v2"

	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/store"
)

const (
	maxStreams = 5000
	streamPage = 200
	// recheckEvery is how often a stream asks whether its key still stands.
	recheckEvery   = time.Second
	heartbeatEvery = 5 * time.Second
	// stallLimit is how long a reader may take over one page before it is dropped.
	stallLimit = 5 * time.Second
)

// streams counts the open streams. They have left Fiber, whose write timeout
// would cover a whole stream and whose shutdown would wait for each.
type streams struct {
	mu   sync.Mutex
	open int
	all  sync.WaitGroup
	shut bool
}

func (s *streams) full() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.open >= maxStreams
}

func (s *streams) run(stream func()) {
	s.mu.Lock()
	if s.shut {
		s.mu.Unlock()
		return
	}
	s.open++
	s.all.Add(1)
	s.mu.Unlock()
	defer s.all.Done()
	stream()
	s.mu.Lock()
	s.open--
	s.mu.Unlock()
}

func (s *streams) wait() {
	s.mu.Lock()
	s.shut = true
	s.mu.Unlock()
	s.all.Wait()
}

// @Summary Follow events as they happen
// @Description Server-sent events, each with its sequence as id and its type as event. It never ends, so Swagger UI shows only its first 2 s.
// @ID streamEvents
// @Tags Events
// @Produce text/event-stream,application/problem+json
// @Param after query int false "Start after this sequence. The default is 0, which starts at the floor" minimum(0)
// @Param type query string false "Event types, separated by commas"
// @Param ticket_id query string false " "
// @Param assignee_id query string false "Matches both sides of a transfer"
// @Param involving query string false "An assignee: events that change them, or a ticket that they hold just before or after. An agent key must name its own"
// @Param queue_id query string false "The queue's own events, and those of a ticket that is in it just before or after"
// @Param Last-Event-ID header int false "Resumes after this sequence, in place of after"
// @Success 200 {string} string "The stream"
// @Failure 410 {object} Problem
// @Router /v1/events/stream [get]
func (s *Server) streamEvents(c *call) error {
	p := c.params()
	field, after, filter := "after", p.sequence("after"), p.eventFilter()
	if last := c.Get("Last-Event-ID"); last != "" {
		field = "Last-Event-ID"
		after = p.parseNumber(field, last, 0, 0, math.MaxInt64)
	}
	line, forbidden := c.permitEvents(filter)
	if err := cmp.Or(p.done(), forbidden); err != nil {
		return err
	}
	if s.streams.full() {
		return desk.Refuse(desk.CodeOverloaded, "this node already has %d streams open", maxStreams)
	}
	cursor, err := c.desk.Events.Open(s.open, field, after, filter)
	if err != nil {
		return err
	}
	c.Set(fiber.HeaderContentType, "text/event-stream")
	if c.Method() == fiber.MethodHead {
		return nil
	}
	// The body runs until the connection closes.
	opening := "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nCache-Control: no-store\r\nX-Accel-Buffering: no\r\n" +
		"Connection: close\r\nX-Request-ID: " + c.requestID + "\r\n" + c.corsLines() + "\r\n: open\n\n"
	secret, workspace := strings.Clone(c.secret()), c.caller.In
	c.Context().HijackSetNoResponse(true)
	socket := c.Context().Conn()
	c.Context().Hijack(func(net.Conn) {
		s.streams.run(func() { s.stream(socket, []byte(opening), cursor, line, secret, workspace) })
	})
	return nil
}

// stream writes until the reader leaves or stalls, its key or workspace is gone, the log
// can't be read, or the node shuts down. The reader then resumes, on any node.
func (s *Server) stream(socket net.Conn, out []byte, cursor *eventlog.Cursor, line func(*desk.Record) []byte, secret string, workspace store.Listing) {
	// The request's own hold has just ended. If the desk has been replaced since, the cursor's tail is dead.
	held, err := s.Hold(s.open, workspace.ID)
	if err != nil {
		return
	}
	defer held.Release()
	if !cursor.Follows(held.Events) {
		return
	}
	s.Metrics.OpenStreams.Inc()
	defer s.Metrics.OpenStreams.Dec()
	ctx, cancel := context.WithCancel(s.open)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = socket.Close() }) // It also ends a write that is blocked.
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, socket) // It returns when the reader hangs up.
	}()

	for wrote := time.Now(); ; {
		if len(out) == 0 && time.Since(wrote) >= heartbeatEvery {
			out = []byte(": heartbeat\n\n")
		}
		if len(out) > 0 {
			wrote = time.Now()
			_ = socket.SetWriteDeadline(wrote.Add(stallLimit)) // A closed socket fails the write.
			if _, err := socket.Write(out); err != nil {
				return
			}
		}
		records, err := cursor.Next(ctx, streamPage, recheckEvery)
		if pruned, ok := errors.AsType[*desk.Error](err); ok && pruned.Code == desk.CodePruned {
			// A comment, which no reader takes for an event. It resumes where it was, and is refused.
			_ = socket.SetWriteDeadline(time.Now().Add(stallLimit))
			_, _ = fmt.Fprintf(socket, ": %s: %s\n\n", pruned.Code, pruned.Detail)
		}
		if caller, refusal := s.Keys.Admit(ctx, secret, workspace.Slug); cmp.Or(err, refusal, s.Node.Outdated()) != nil || caller.In.ID != workspace.ID {
			return
		}
		out = nil
		for _, record := range records {
			out = fmt.Appendf(out, "id: %d\nevent: %s\ndata: %s\n\n", record.Sequence, record.Type, line(record))
		}
	}
}
