package app

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"allot/internal/auth"
	"allot/internal/cadence"
	"allot/internal/eventlog"
	"allot/internal/httpapi"
	"allot/internal/lease"
	"allot/internal/metrics"
	"allot/internal/operate"
	"allot/internal/query"
	"allot/internal/readmodel"
	"allot/internal/replicator"
	"allot/internal/store"
	"allot/internal/webhook"
	"allot/internal/workspace"
)

// warmUp is how long a start waits for the read model, so that a small desk is served from it at once.
const warmUp = time.Second

// node is what all of a process's workspaces share.
type node struct {
	config     Config
	db         *store.Store
	redis      *readmodel.Redis
	keys       *auth.Keyring
	clients    *webhook.Clients
	poller     *eventlog.Poller
	scans      replicator.ScanBudget
	keeper     *lease.Keeper
	operator   *operate.Node
	workspaces *workspace.Service
	runtimes   *runtimes
	metrics    *metrics.Metrics
	log        *slog.Logger

	// stops run last to first.
	stops []func()
}

func newNode(config Config, db *store.Store, redis *readmodel.Redis, keys *auth.Keyring, clients *webhook.Clients, log *slog.Logger) *node {
	n := &node{config: config, db: db, redis: redis, keys: keys, clients: clients, poller: eventlog.NewPoller(db), metrics: metrics.New(), log: log}
	n.keeper = &lease.Keeper{Store: db, Log: log, Attend: n.attend, Identified: redis.Identify}
	n.operator = &operate.Node{Store: db, MaxLag: config.MaxLag, Outdated: n.keeper.Outdated}
	n.workspaces = &workspace.Service{Store: db, Redis: redis, Keys: keys, Log: log}
	n.runtimes = &runtimes{open: n.openRuntime, idleAfter: config.IdleAfter, running: map[store.WorkspaceID]*slot{}}
	n.showRoles(0)
	return n
}

// start holds the default workspace for good, so that it is served while Postgres is down.
func (n *node) start(ctx context.Context) error {
	n.stops = append(n.stops, run(context.Background(), n.poller.Run, n.keys.Run, n.runtimes.retireIdle), n.runtimes.closeAll)
	home, err := n.runtimes.hold(ctx, store.Default)
	if err != nil {
		return err
	}
	n.stops = append(n.stops, run(context.Background(), n.keeper.Run))

	warming, cancel := context.WithTimeout(ctx, warmUp)
	defer cancel()
	for home.Queries.Check(warming) == nil && home.Queries.State() < query.ModelReady && cadence.Sleep(warming, 5*time.Millisecond) {
		continue
	}
	return nil
}

func (n *node) stop() error {
	for _, stop := range slices.Backward(n.stops) {
		stop()
	}
	return n.clients.Close()
}

func (n *node) services(origins []string) httpapi.Services {
	return httpapi.Services{
		Node: n.operator, Workspaces: n.workspaces, Keys: n.keys, Metrics: n.metrics, Log: n.log, Local: n.config.Local(), Origins: origins,
		Hold: func(ctx context.Context, id store.WorkspaceID) (*httpapi.Desk, error) {
			r, err := n.runtimes.hold(ctx, id)
			if err != nil {
				return nil, err
			}
			return &r.Desk, nil
		},
	}
}
