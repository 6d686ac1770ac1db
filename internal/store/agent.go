package store

import (
	"context"
	"database/sql"
	"slices"

	"github.com/lib/pq"

	"allot/internal/desk"
)

// agentPage is how many assignees' keys are checked at a time.
const agentPage = 1000

// liveAgentKeySQL is the condition of the index allot_keys_by_assignee.
const liveAgentKeySQL = `workspace_id = $1 AND assignee_id IS NOT NULL AND revoked_at IS NULL`

// Agent returns whom the key acts as, or nil if it isn't an agent's.
func (k Key) Agent() *desk.Agent {
	if k.AssigneeID == "" {
		return nil
	}
	return &desk.Agent{AssigneeID: k.AssigneeID, Revivals: k.Revivals}
}

func (w Workspace) assigneeRows(ctx context.Context, ids ...desk.ID) (map[desk.ID]Row, error) {
	found := make(map[desk.ID]Row, len(ids))
	return found, w.db.each(ctx, func(rows *sql.Rows) error {
		var doc sql.RawBytes
		ref := desk.Ref{Kind: desk.KindAssignee}
		err := rows.Scan((*string)(&ref.ID), &doc)
		found[ref.ID] = decodeRow(ref, doc)
		return err
	}, `SELECT id, doc FROM `+rowsByKeySQL("allot_assignees", "id", "$2::text[]")+` a`, texts(ids))
}

func (r Row) assignee() *desk.Assignee {
	assignee, _ := r.Entity.(*desk.Assignee)
	return assignee
}

func (w Workspace) agentOf(ctx context.Context, id desk.ID) (desk.Agent, error) {
	rows, err := w.assigneeRows(ctx, id)
	if err = errorOr(err, rows[id].Unreadable); err != nil {
		return desk.Agent{}, err
	}
	return desk.AgentOf(id, rows[id].assignee())
}

// RevokeRemoved revokes those keys of some assignees that were made before they were last removed.
//
// The removal's own commit can't: on Citus it runs on a worker, and the keys are on the coordinator.
func (w Workspace) RevokeRemoved(ctx context.Context, ids ...desk.ID) error {
	if len(ids) == 0 {
		return nil
	}
	// The keys are read first, so that none is judged by a state of its assignee from before it was made.
	keys, err := all[Key](ctx, w.db, `SELECT `+keyColumns+` FROM allot_keys WHERE `+liveAgentKeySQL+` AND assignee_id = ANY ($2)`, texts(ids))
	if err != nil || len(keys) == 0 {
		return err
	}
	rows, err := w.assigneeRows(ctx, ids...)
	if err != nil {
		return err
	}
	var revoked []string
	for _, key := range keys {
		if row := rows[key.AssigneeID]; row.Unreadable == nil && !key.Agent().Stands(row.assignee()) {
			revoked = append(revoked, key.ID)
		}
	}
	for page := range slices.Chunk(revoked, agentPage) {
		if err := w.db.transact(ctx, func(tx session) error {
			return tx.do(ctx, `
				WITH revoked AS (UPDATE allot_keys SET revoked_at = now() WHERE workspace_id = $1 AND id = ANY ($2) AND revoked_at IS NULL RETURNING id)
				INSERT INTO allot_audit (workspace_id, actor, action, target, of_deployment) SELECT $1, $3, $4, id, false FROM revoked`,
				pq.StringArray(page), ActorAllot, ActionKeyRevoked)
		}); err != nil {
			return err
		}
	}
	return nil
}

// RevokeAllRemoved is RevokeRemoved for every assignee who has a key.
func (w Workspace) RevokeAllRemoved(ctx context.Context) error {
	for after := desk.ID(""); ; {
		ids, err := all[desk.ID](ctx, w.db, `SELECT DISTINCT assignee_id FROM allot_keys WHERE `+liveAgentKeySQL+` AND assignee_id > $2 ORDER BY 1 LIMIT $3`, after, agentPage)
		if err != nil || len(ids) == 0 {
			return err
		}
		if err := w.RevokeRemoved(ctx, ids...); err != nil {
			return err
		}
		after = ids[len(ids)-1]
	}
}
