package auth

import (
	"context"
	"log/slog"
	"time"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/eventlog"
	"allot/internal/store"
)

// removalPoll is how often the log is searched for removals.
const removalPoll = 500 * time.Millisecond

// RevokeRemoved revokes the keys of assignees whose removal has just committed: on this node before it returns.
func (k *Keyring) RevokeRemoved(ctx context.Context, workspace store.WorkspaceID, ids []desk.ID) {
	_ = k.store.Workspace(workspace).ForRequests().RevokeRemoved(ctx, ids...) // FollowRemovals makes up for a failure.
	if k.current.Load().hasAgents(workspace) {
		k.Sync(ctx)
	}
}

// FollowRemovals revokes, until ctx is done, the keys that a node left live because it failed just after a removal's commit.
// It costs a workspace without agent keys nothing.
func (k *Keyring) FollowRemovals(ctx context.Context, db store.Workspace, tail *eventlog.Tail, log *slog.Logger) {
	outage := cadence.Outage{Log: log, Of: "agent keys"}
	for ; ctx.Err() == nil; cadence.Sleep(ctx, removalPoll) {
		if k.current.Load().hasAgents(db.ID) {
			outage.Note(ctx, followRemovals(ctx, db, tail, func() { outage.Note(ctx, nil) }))
		}
	}
}

// followRemovals checks every key once, and from then on those of the assignees whom the log removes.
func followRemovals(ctx context.Context, db store.Workspace, tail *eventlog.Tail, caughtUp func()) error {
	head, _ := tail.Head()
	if err := db.RevokeAllRemoved(ctx); err != nil {
		return err
	}
	caughtUp()
	for cursor := tail.From(head, desk.EventFilter{Types: []desk.EventType{desk.EventAssigneeRemoved}}); ; {
		records, err := cursor.Next(ctx, eventlog.PageSize, 0)
		if err != nil || len(records) == 0 && !cadence.Sleep(ctx, removalPoll) {
			return err
		}
		ids := make([]desk.ID, len(records))
		for i, record := range records {
			ids[i] = record.AssigneeID
		}
		if err := db.RevokeRemoved(ctx, ids...); err != nil {
			return err
		}
	}
}
