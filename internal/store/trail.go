package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// Action is a kind of change that the audit trail records.
type Action string

const (
	ActionKeyCreated          Action = "key.created"
	ActionKeyRevoked          Action = "key.revoked"
	ActionSubscriptionCreated Action = "subscription.created"
	ActionSubscriptionUpdated Action = "subscription.updated"
	ActionSubscriptionRotated Action = "subscription.rotated"
	ActionSubscriptionDeleted Action = "subscription.deleted"
	ActionWorkspaceCreated    Action = "workspace.created"
	ActionWorkspaceUpdated    Action = "workspace.updated"
	ActionWorkspaceDeleted    Action = "workspace.deleted"
	ActionPaused              Action = "replicator.paused"
	ActionResumed             Action = "replicator.resumed"
	ActionRebuild             Action = "rebuild.requested"
	ActionReconcile           Action = "reconcile.requested"
	ActionVerify              Action = "verify.requested"
	ActionReportsRebuild      Action = "reports.rebuild_requested"
	ActionPrune               Action = "prune.requested"
	ActionLetterReplayed      Action = "dead_letter.replayed"
	ActionLetterSkipped       Action = "dead_letter.skipped"
	ActionTicketErased        Action = "ticket.erased"
	ActionAssigneeErased      Action = "assignee.erased"
)

// ActorAllot is the actor of a change that no key asked for.
const ActorAllot = "allot"

// Entry is a line of the audit trail. It commits with the change that it tells of.
type Entry struct {
	// At and ID are given when it is stored.
	At     time.Time
	ID     uuid.UUID
	Actor  string
	Action Action
	Target string
	// OfDeployment hides it from a workspace's own keys.
	OfDeployment bool
}

func (e Entry) record(ctx context.Context, tx session) error {
	if e.Action == "" {
		return nil
	}
	return tx.do(ctx, `INSERT INTO allot_audit (workspace_id, actor, action, target, of_deployment) VALUES ($1, $2, $3, nullif($4, ''), $5)`,
		e.Actor, e.Action, e.Target, e.OfDeployment)
}

// Record adds an entry for something that changes no table.
func (w Workspace) Record(ctx context.Context, entry Entry) error {
	return w.db.transact(ctx, func(tx session) error {
		if err := holdWorkspace(ctx, tx); err != nil {
			return err
		}
		return entry.record(ctx, tx)
	})
}

// Trail reads the entries before one, newest first. A zero entry starts at the newest.
func (w Workspace) Trail(ctx context.Context, withDeployment bool, before Entry, limit int) ([]Entry, error) {
	if before.At.IsZero() {
		before.At = time.Now().AddDate(1000, 0, 0)
	}
	return all[Entry](ctx, w.db, `
		SELECT a.at AT TIME ZONE 'UTC' AS at, id, actor, action, target, of_deployment FROM allot_audit a
		WHERE workspace_id = $1 AND (NOT of_deployment OR $2) AND (a.at, id) < ($3, $4) ORDER BY a.at DESC, id DESC LIMIT $5`,
		withDeployment, before.At, before.ID, limit)
}
