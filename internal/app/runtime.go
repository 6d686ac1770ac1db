package app

import (
	"context"

	"allot/internal/command"
	"allot/internal/desk"
	"allot/internal/forget"
	"allot/internal/httpapi"
	"allot/internal/operate"
	"allot/internal/query"
	"allot/internal/replicator"
	"allot/internal/reporter"
	"allot/internal/retention"
	"allot/internal/router"
	"allot/internal/store"
	"allot/internal/webhook"
)

// runtime is one workspace on one node. It serves requests. Its background work runs only under the lease: see attend.
type runtime struct {
	httpapi.Desk
	db         store.Workspace
	replicator *replicator.Replicator
	close      func()
}

func (n *node) openRuntime(ctx context.Context, id store.WorkspaceID) (*runtime, error) {
	tail, err := n.poller.Open(ctx, id)
	if err != nil {
		return nil, err
	}
	db, model, log := n.db.Workspace(id), n.redis.Workspace(int32(id)), n.log
	if id != store.Default {
		log = log.With("workspace", n.keys.Slug(ctx, id))
	}
	reader := model.NewReader()
	replica := &replicator.Replicator{
		Store: db, Model: model, Tail: tail, Metrics: n.metrics, Log: log, ReconcileEvery: n.config.ReconcileEvery, Scans: &n.scans,
	}
	commands := command.NewBatcher(db, tail, n.metrics, log)
	commands.OnRemoval = func(ids []desk.ID) { n.keys.RevokeRemoved(context.Background(), id, ids) }
	routing := &router.Router{Store: db, Tail: tail, Commands: commands, ServingSince: n.keeper.ServingSince, Metrics: n.metrics, Log: log}
	queries := &query.Service{
		Owner: db.Reader(), History: db.Log(), Model: reader, Tail: tail, Board: routing, Suspect: replica.Suspect, Metrics: n.metrics, Log: log,
	}
	if id != store.Default {
		queries.Wake = db.Wake
	}
	webhooks := webhook.New(db, tail, n.clients, n.metrics, log)
	stop := run(context.Background(), commands.Run, queries.Watch)
	return &runtime{
		Desk: httpapi.Desk{
			Commands: commands, Router: routing, Queries: queries, Events: tail, Webhooks: webhooks,
			Forget: &forget.Service{Store: db, Commands: commands, Tail: tail, Replicator: replica},
			Operator: &operate.Service{
				Store: db, Replicator: replica, Webhooks: webhooks, Queries: queries, Node: n.operator,
				Retention: &retention.Service{Store: db, Tail: tail, Replicator: replica},
				Reports:   &reporter.Reporter{Store: db, Tail: tail, Log: log},
			},
		},
		db: db, replicator: replica,
		close: func() {
			stop()
			reader.Close()
			tail.Close()
		},
	}, nil
}
