// Package app wires a node together: one value that starts and stops, so that
// tests boot the real program. A node runs each workspace that is in use as a runtime.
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
	"allot/internal/httpapi"
	"allot/internal/local"
	"allot/internal/readmodel"
	"allot/internal/store"
	"allot/internal/webhook"
)

// drainTimeout outlasts the slowest command.
const drainTimeout = 20 * time.Second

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

// Stop finishes the requests in hand, gives up this node's leases, and closes the stores.
func (a *App) Stop() (err error) {
	a.stop.Do(func() {
		for _, stop := range slices.Backward(a.stops) {
			err = errors.Join(err, stop())
		}
	})
	return err
}

// run starts loops, and returns a function that stops them and waits.
func run(ctx context.Context, loops ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	for _, loop := range loops {
		running.Go(func() { loop(ctx) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (a *App) start(ctx context.Context, config Config, log *slog.Logger) error {
	if err := config.settle(); err != nil {
		return err
	}
	allowed, err := config.webhookNetworks()
	if err != nil {
		return err
	}
	origins, err := config.origins()
	if err != nil {
		return err
	}
	listener, err := a.listen(ctx, config)
	if err != nil {
		return err
	}
	if a.Keyless && origins != nil {
		log.Warn("ALLOT_CORS_ORIGINS is ignored while requests need no key, as those pages would be admins; set ALLOT_ADMIN_KEY")
		origins = nil
	}
	db, redis, err := a.openStores(ctx, config.Stores, log)
	if err != nil {
		return err
	}
	keys, err := a.openKeys(ctx, db, config.AdminKey)
	if err != nil {
		return err
	}
	n := newNode(config, db, redis, keys, webhook.NewClients(allowed), log)
	a.stops = append(a.stops, n.stop)
	if err := n.start(ctx); err != nil {
		return err
	}
	a.serve(listener, httpapi.New(n.services(origins)))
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

func (a *App) openStores(ctx context.Context, stores Stores, log *slog.Logger) (*store.Store, *readmodel.Redis, error) {
	if stores.Local() {
		private, err := local.Start(ctx, stores.Dir(), log)
		if err != nil {
			return nil, nil, err
		}
		a.stops = append(a.stops, private.Stop)
		stores.DatabaseURL, stores.RedisURL = private.DatabaseURL, private.RedisURL
	}
	redis, err := readmodel.Open(stores.RedisURL)
	if err != nil {
		return nil, nil, err
	}
	a.stops = append(a.stops, redis.Close)
	db, err := store.Open(ctx, stores.DatabaseURL)
	if err != nil {
		return nil, nil, err
	}
	a.stops = append(a.stops, db.Close)
	if err := db.Migrate(ctx, log); err != nil {
		return nil, nil, err
	}
	identity, err := db.Identity(ctx)
	if err != nil {
		return nil, nil, err
	}
	redis.Identify(identity)
	log.Info("opened the database", "identity", identity)
	return db, redis, nil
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
