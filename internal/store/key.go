package store

import (
	"context"
	"time"

	"allot/internal/desk"
)

// Key is an API key without its secret.
type Key struct {
	ID, Name, Role string
	// Hash is the SHA-256 of the secret, in hex.
	Hash        string
	WorkspaceID WorkspaceID
	// OfDeployment means that it may act on any workspace. It is filed under Default.
	OfDeployment         bool
	CreatedAt            time.Time
	ExpiresAt, RevokedAt *time.Time
	// AssigneeID and Revivals make up an agent key's desk.Agent.
	AssigneeID desk.ID
	Revivals   int64
}

const keyColumns = `id, name, role, hash, workspace_id, of_deployment, assignee_id, revivals, created_at AT TIME ZONE 'UTC' AS created_at,
	expires_at AT TIME ZONE 'UTC' AS expires_at, revoked_at AT TIME ZONE 'UTC' AS revoked_at`

// lockDirectorySQL is what every change to the keys or the workspaces starts with, by a trigger if not by this.
const lockDirectorySQL = `SELECT FROM allot_directory FOR UPDATE`

func addKey(ctx context.Context, tx session, actor string, key Key) (Key, error) {
	key, err := one[Key](ctx, tx, `
		INSERT INTO allot_keys (workspace_id, id, name, role, hash, of_deployment, expires_at, assignee_id, revivals)
		VALUES ($1, $2, $3, $4, $5, $6, $7, nullif($8, ''), $9) RETURNING `+keyColumns,
		key.ID, key.Name, key.Role, key.Hash, key.OfDeployment, key.ExpiresAt, key.AssigneeID, key.Revivals)
	if err != nil {
		return key, err
	}
	return key, Entry{Actor: actor, Action: ActionKeyCreated, Target: key.ID, OfDeployment: key.OfDeployment}.record(ctx, tx)
}

// AddKey stores a key, unless the workspace has limit live ones already.
func (w Workspace) AddKey(ctx context.Context, actor string, key Key, limit int) (added Key, err error) {
	if key.AssigneeID != "" {
		agent, err := w.agentOf(ctx, key.AssigneeID)
		if err != nil {
			return added, err
		}
		key.Revivals = agent.Revivals
	}
	err = w.db.transact(ctx, func(tx session) (err error) {
		if err = countKey(ctx, tx, limit); err == nil {
			added, err = addKey(ctx, tx, actor, key)
		}
		return err
	})
	if err != nil || key.AssigneeID == "" {
		return added, err
	}
	// A removal since the assignee was read may have looked for their keys too early to find this one.
	rows, err := w.assigneeRows(ctx, key.AssigneeID)
	if err != nil || key.Agent().Stands(rows[key.AssigneeID].assignee()) {
		return added, err
	}
	return added, errorOr(w.RevokeRemoved(ctx, key.AssigneeID), desk.Refuse(desk.CodeAssigneeRemoved, "assignee %q has been removed", key.AssigneeID))
}

// countKey makes room for one more. It counts the live keys only when those made since the last count could have reached the limit.
func countKey(ctx context.Context, tx session, limit int) error {
	if err := tx.unscoped().do(ctx, lockDirectorySQL); err != nil {
		return err
	}
	atMost, err := one[int](ctx, tx, `UPDATE allot_workspaces SET keys_at_most = keys_at_most + 1 WHERE id = $1 AND NOT deleting RETURNING keys_at_most`)
	if err != nil || atMost <= limit {
		return orElse(err, ErrGone)
	}
	n, err := one[int](ctx, tx, `
		UPDATE allot_workspaces SET keys_at_most = 1 + (SELECT count(*) FROM allot_keys WHERE workspace_id = $1 AND `+liveKeySQL+`) WHERE id = $1 RETURNING keys_at_most`)
	if n > limit {
		return desk.Refuse(desk.CodeInvalidState, "there are already %d live keys, which is the limit", limit)
	}
	return err
}

const liveKeySQL = `revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now())`

// AddFirstKey stores a key of the deployment if there has never been any key. Of nodes that start
// together, only one succeeds.
func (s *Store) AddFirstKey(ctx context.Context, key Key) (added bool, err error) {
	key.OfDeployment = true
	err = s.control.transact(ctx, func(tx session) (err error) {
		if err := tx.do(ctx, lockDirectorySQL); err != nil {
			return err
		}
		if added, err = one[bool](ctx, tx, `SELECT NOT EXISTS (SELECT FROM allot_keys)`); added {
			_, err = addKey(ctx, tx.of(Default), ActorAllot, key)
		}
		return err
	})
	return added && err == nil, err
}

// Keys returns the keys after an id, revoked ones too.
func (w Workspace) Keys(ctx context.Context, withDeployment bool, after string, limit int) ([]Key, error) {
	return all[Key](ctx, w.db, `SELECT `+keyColumns+` FROM allot_keys
		WHERE workspace_id = $1 AND (NOT of_deployment OR $2) AND id > $3 ORDER BY id LIMIT $4`, withDeployment, after, limit)
}

// RevokeKey revokes the key with that id, unless it is revoked already.
func (w Workspace) RevokeKey(ctx context.Context, actor string, withDeployment bool, id string) (key Key, err error) {
	err = w.db.transact(ctx, func(tx session) error {
		const which = ` WHERE workspace_id = $1 AND (NOT of_deployment OR $2) AND id = $3`
		n, err := tx.exec(ctx, `UPDATE allot_keys SET revoked_at = now()`+which+` AND revoked_at IS NULL`, withDeployment, id)
		if err != nil {
			return err
		}
		if key, err = one[Key](ctx, tx, `SELECT `+keyColumns+` FROM allot_keys`+which, withDeployment, id); err != nil || n == 0 {
			return orElse(err, desk.NotFound("key", id))
		}
		return Entry{Actor: actor, Action: ActionKeyRevoked, Target: id, OfDeployment: key.OfDeployment}.record(ctx, tx)
	})
	return key, err
}
