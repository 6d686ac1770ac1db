package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"allot/internal/auth"
	"allot/internal/command"
	"allot/internal/eventlog"
	"allot/internal/forget"
	"allot/internal/metrics"
	"allot/internal/operate"
	"allot/internal/query"
	"allot/internal/router"
	"allot/internal/store"
	"allot/internal/webhook"
	"allot/internal/workspace"
)

const (
	maxBodyBytes   = 256 << 10
	maxHeaderBytes = 16 << 10
	maxConnections = 10_000
	readTimeout    = 10 * time.Second
	writeTimeout   = 30 * time.Second
	idleTimeout    = 2 * time.Minute
)

// Services are what the handlers call.
type Services struct {
	// Hold returns a workspace's Desk, which keeps running until it is released.
	Hold       func(context.Context, store.WorkspaceID) (*Desk, error)
	Node       *operate.Node
	Workspaces *workspace.Service
	Keys       *auth.Keyring
	Metrics    *metrics.Metrics
	Log        *slog.Logger
	// Local is true in local mode.
	Local bool
	// Origins are those whose pages may call the API.
	Origins []string
}

// Desk is one workspace's services. A handler is given its request's, and can reach no other.
type Desk struct {
	Commands *command.Batcher
	Router   *router.Router
	Queries  *query.Service
	Events   *eventlog.Tail
	Operator *operate.Service
	Webhooks *webhook.Service
	Forget   *forget.Service
	Release  func()
}

// Server serves the API.
type Server struct {
	Services
	app *fiber.App
	// open is done once shutdown has begun. It ends waits, streams and long jobs,
	// never a command or a read. Fiber's own context would end those too.
	open     context.Context
	close    context.CancelFunc
	streams  streams
	table    []Route
	commands map[endpoint]commandRoute
	imports  files
	exports  files
	// large has the routes that take more than maxBodyBytes, by path.
	large map[string]largeRoute
}

// New returns a Server with every route.
func New(services Services) *Server {
	s := &Server{Services: services, commands: map[endpoint]commandRoute{}, large: map[string]largeRoute{}}
	s.open, s.close = context.WithCancel(context.Background())
	s.app = fiber.New(fiber.Config{
		BodyLimit: maxBodyBytes, ReadBufferSize: maxHeaderBytes,
		// A connection then borrows its buffers for a request, and holds none while it waits.
		ReduceMemoryUsage: true,
		// The listener keeps the limit. This leaves room for connections that are still closing.
		Concurrency: 2 * maxConnections,
		ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		CaseSensitive: true, DisableStartupMessage: true, DisablePreParseMultipartForm: true,
		ErrorHandler: s.unrouted,
	})
	s.app.Server().CloseOnShutdown = true
	s.app.Server().Handler = withAnyMethod(s.app.Server().Handler)
	s.app.Server().HeaderReceived = s.admitBody
	s.routes()
	return s
}

// withAnyMethod passes off a method that Fiber doesn't know, and would refuse in plain text, as one that no route takes.
func withAnyMethod(next fasthttp.RequestHandler) fasthttp.RequestHandler {
	return func(ctx *fasthttp.RequestCtx) {
		if !slices.Contains(fiber.DefaultMethods, string(ctx.Method())) {
			ctx.Request.Header.SetMethod(fiber.MethodTrace)
		}
		next(ctx)
	}
}

// Serve answers requests until Shutdown.
func (s *Server) Serve(listener net.Listener) error {
	return s.app.Listener(newListener(listener, maxConnections, s.app.Server().GetOpenConnectionsCount))
}

// Shutdown stops accepting, and waits for the requests in hand.
func (s *Server) Shutdown(ctx context.Context) error {
	s.close()
	err := s.app.ShutdownWithContext(ctx)
	s.streams.wait()
	return err
}

// public is the role of a route that needs no key.
const public auth.Role = ""

// route registers a handler behind everything that all requests share.
func (s *Server) route(method, path string, role auth.Role, handle func(*call) error) {
	s.table = append(s.table, Route{Method: method, Path: path, Role: role})
	var latencies sync.Map // From status to prometheus.Observer: finding one by its labels is slow.
	handler := func(ctx *fiber.Ctx) error {
		started, c := time.Now(), &call{Ctx: ctx, method: method, route: path}
		if err := s.serve(c, role, handle); err != nil {
			s.refuse(c, err)
		}
		status, took := c.Response().StatusCode(), time.Since(started)
		latency, known := latencies.Load(status)
		if !known {
			latency = s.Metrics.Requests.WithLabelValues(method, path, strconv.Itoa(status))
			latencies.Store(status, latency)
		}
		latency.(prometheus.Observer).Observe(took.Seconds())
		if s.Log.Enabled(s.open, slog.LevelDebug) {
			s.Log.Debug("request", "method", method, "route", path, "status", status, "took", took, "workspace", c.caller.In.Slug, "actor", c.caller.Name, "request_id", c.requestID)
		}
		return nil
	}
	s.app.Add(method, path, handler)
	if method == fiber.MethodGet {
		s.app.Head(path, handler)
	}
}

func (s *Server) serve(c *call, role auth.Role, handle func(*call) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if err := s.admit(c, role); err != nil {
		if c.Context().Request.ConnectionClose() {
			linger(c.Context().Conn()) // admitBody may have left a body unread.
		}
		return err
	}
	if c.desk, err = s.Hold(context.Background(), c.caller.In.ID); err != nil {
		return err
	}
	defer c.desk.Release()
	return handle(c)
}

// unrouted answers what reached no route: an unknown path or method, or a request that couldn't be read.
func (s *Server) unrouted(ctx *fiber.Ctx, err error) error {
	c := &call{Ctx: ctx}
	failure, ok := errors.AsType[*fiber.Error](err)
	switch {
	case !ok || failure.Code != fiber.StatusNotFound && failure.Code != fiber.StatusMethodNotAllowed:
		_ = c.identify() // The request's own fault is the one to report.
		s.share(c)
		linger(c.Context().Conn())
	case s.isPreflight(c):
		err = s.preflight(c)
	default:
		role := public
		if strings.HasPrefix(c.Path(), "/v1/") {
			role = auth.Reader
		}
		err = cmp.Or(s.admit(c, role), err)
	}
	if err != nil {
		s.refuse(c, err)
	}
	return nil
}
