// Package app wires a node together: one value that starts and stops, so that
// tests boot the real program.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"allot/internal/auth"
	"allot/internal/command"
	"allot/internal/eventlog"
	"allot/internal/httpapi"
	"allot/internal/lease"
	"allot/internal/local"
	"allot/internal/metrics"
	"allot/internal/operate"
	"allot/internal/pace"
	"allot/internal/query"
	"allot/internal/readmodel"
	"allot/internal/replicator"
	"allot/internal/router"
	"allot/internal/store"
	"allot/internal/webhook"
)

const (
	// drainTimeout outlasts the slowest command.
	drainTimeout = 20 * time.Second
	// warmUp is how long a start waits for the read model, so that a small desk is served from it at once.
	warmUp        = time.Second
	pruneInterval = time.Minute
)

// App is a running node.
type App struct {
	// URL is where it listens.
	URL string
	// Keyless is true if requests need no key.
	Keyless bool
	// FirstKey is the secret of the admin key that this start made, if it made one.
	FirstKey string
	// Failed gets the error if the node stops serving by itself.
	Failed <-chan error

	// stops run last to first.
	stops []func() error
	stop  sync.Once
}

// Start migrates and serves. ctx covers only the start. If that fails after a
// first key was made, the key is still in the App returned.
func Start(ctx context.Context, config Config, log *slog.Logger) (*App, error) {
	a := new(App)
	if err := a.start(ctx, config, log); err != nil {
		return a, errors.Join(err, a.Stop())
	}
	return a, nil
}

// Stop finishes the requests in hand, gives up this node's roles, and closes the stores.
func (a *App) Stop() (err error) {
	a.stop.Do(func() {
		for _, stop := range slices.Backward(a.stops) {
			err = errors.Join(err, stop())
		}
	})
	return err
}

// run starts loops that are stopped together.
func (a *App) run(loops ...func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, loop := range loops {
		running.Go(func() { loop(ctx) })
	}
	a.stops = append(a.stops, func() error {
		cancel()
		running.Wait()
		return nil
	})
}

func (a *App) start(ctx context.Context, config Config, log *slog.Logger) error {
	if err := config.settle(); err != nil {
		return err
	}
	allowed, err := config.webhookNetworks()
	if err != nil {
		return err
	}
	listener, err := a.listen(ctx, config)
	if err != nil {
		return err
	}
	db, model, err := a.openStores(ctx, config.Stores, log)
	if err != nil {
		return err
	}
	keys, err := a.openKeys(ctx, db, config.AdminKey)
	if err != nil {
		return err
	}
	tail, err := eventlog.New(ctx, db.Log())
	if err != nil {
		return err
	}

	m := metrics.New()
	commands := command.NewBatcher(db, tail, m, log)
	replica := &replicator.Replicator{Store: db, Model: model, Tail: tail, Metrics: m, Log: log, ReconcileEvery: config.ReconcileEvery}
	queries := query.New(db.Reader(), db.Log(), model.Reader(), tail, replica.Suspect, m, log)
	routing := &router.Router{Store: db, Tail: tail, Commands: commands, Metrics: m, Log: log}
	webhooks := webhook.New(db, tail, allowed, m, log)
	operator := &operate.Service{Store: db, Replicator: replica, Webhooks: webhooks, Queries: queries, Metrics: m, MaxLag: config.MaxLag}
	operator.RegisterGauges()

	keeper := lease.Keeper{Store: db, Metrics: m, Log: log}
	role := func(name string, work func(context.Context)) func(context.Context) {
		return func(ctx context.Context) { keeper.Run(ctx, name, work) }
	}
	a.run(commands.Run, tail.Run, keys.Run, queries.Watch)
	a.run(
		role("replicator", replica.Run),
		role("router", routing.Run),
		role("webhooks", webhooks.Run),
		role("pruner", func(ctx context.Context) { prune(ctx, db, log) }),
	)
	warming, cancel := context.WithTimeout(ctx, warmUp)
	defer cancel()
	for queries.Check(warming) == nil && queries.State() < query.ModelReady && pace.Sleep(warming, 5*time.Millisecond) {
		continue
	}

	a.serve(listener, httpapi.New(httpapi.Services{
		Commands: commands, Queries: queries, Events: tail, Operator: operator, Webhooks: webhooks,
		Keys: keys, Metrics: m, Log: log, Local: config.Local(),
	}))
	return nil
}

// listen comes first, so that a port in use is reported before anything slow.
func (a *App) listen(ctx context.Context, config Config) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", config.Addr)
	if err != nil {
		return nil, fmt.Errorf("%w; set ALLOT_ADDR or --addr to a free HOST:PORT, such as 127.0.0.1:8081", err)
	}
	a.stops = append(a.stops, func() error {
		_ = listener.Close() // Once served, it is closed already.
		return nil
	})
	address := *listener.Addr().(*net.TCPAddr)
	a.Keyless = config.Local() && config.AdminKey == "" && address.IP.IsLoopback()
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	a.URL = "http://" + address.String()
	return listener, nil
}

func (a *App) openStores(ctx context.Context, stores Stores, log *slog.Logger) (*store.Store, *readmodel.Model, error) {
	if stores.Local() {
		private, err := local.Start(ctx, stores.Dir(), log)
		if err != nil {
			return nil, nil, err
		}
		a.stops = append(a.stops, private.Stop)
		stores.DatabaseURL, stores.RedisURL = private.DatabaseURL, private.RedisURL
	}
	model, err := readmodel.Open(stores.RedisURL)
	if err != nil {
		return nil, nil, err
	}
	a.stops = append(a.stops, model.Close)
	db, err := store.Open(ctx, stores.DatabaseURL)
	if err != nil {
		return nil, nil, err
	}
	a.stops = append(a.stops, db.Close)
	return db, model, db.Migrate(ctx)
}

func (a *App) openKeys(ctx context.Context, db *store.Store, adminKey string) (*auth.Keyring, error) {
	if adminKey == "" && !a.Keyless {
		key, secret, err := auth.NewKey(auth.AdminName, auth.Admin)
		if err != nil {
			return nil, err
		}
		added, err := db.AddFirstKey(ctx, key)
		if err != nil {
			return nil, fmt.Errorf("make the first key: %w", err)
		}
		if added {
			a.FirstKey = secret
		}
	}
	return auth.NewKeyring(ctx, db, adminKey, a.Keyless)
}

func (a *App) serve(listener net.Listener, server *httpapi.Server) {
	failed := make(chan error, 1)
	a.Failed = failed
	go func() {
		if err := server.Serve(listener); err != nil {
			failed <- err
		}
	}()
	a.stops = append(a.stops, func() error {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		return server.Shutdown(ctx)
	})
}

func prune(ctx context.Context, db *store.Store, log *slog.Logger) {
	outage := pace.Outage{Log: log, Of: "pruner"}
	for ctx.Err() == nil {
		if more, err := db.Prune(ctx); outage.Note(ctx, err) || !more {
			pace.Sleep(ctx, pruneInterval)
		}
	}
}
