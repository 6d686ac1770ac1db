package auth

import (
	"cmp"
	"context"
	"time"

	"allot/internal/desk"
	"allot/internal/store"
)

// Key is an API key without its secret.
type Key struct {
	ID   desk.ID `json:"id" example:"key_4tq7mzx2ab"`
	Name string  `json:"name" example:"helpdesk"`
	Role Role    `json:"role"`
	// Whom an agent key acts as. Null for any other role.
	AssigneeID desk.ID `json:"assignee_id" extensions:"x-nullable"`
	// Null for a key of the deployment.
	Workspace *string    `json:"workspace" example:"default" extensions:"x-nullable"`
	CreatedAt time.Time  `json:"created_at" format:"date-time"`
	ExpiresAt *time.Time `json:"expires_at" format:"date-time" extensions:"x-nullable"`
	RevokedAt *time.Time `json:"revoked_at" format:"date-time" extensions:"x-nullable"`
}

// CreateKey is a request for a key.
type CreateKey struct {
	// The actor of its events, and the scope of its idempotency keys. An agent key may leave it out: it is then the assignee's id.
	Name string `json:"name" validate:"optional"`
	Role Role   `json:"role" validate:"optional" default:"writer"`
	// With the role agent, and only then: whom it acts as.
	AssigneeID desk.ID `json:"assignee_id" validate:"optional" extensions:"x-nullable"`
	// It stops working then. The default is never.
	ExpiresAt *desk.Time `json:"expires_at" validate:"optional" swaggertype:"string" format:"date-time" extensions:"x-nullable"`
}

// Check refuses what no state could make right.
func (c *CreateKey) Check() (err error) {
	switch c.Role, err = desk.ParseEnum(string(cmp.Or(c.Role, Writer)), Roles); {
	case err != nil:
		return desk.Invalid("role %v", err)
	case c.Role == Agent && c.AssigneeID == "":
		return desk.Invalid("assignee_id is required: an agent key acts as one assignee")
	case c.Role != Agent && c.AssigneeID != "":
		return desk.Invalid("assignee_id needs the role agent: a %s key is not tied to an assignee", c.Role)
	case c.ExpiresAt != nil && time.Time(*c.ExpiresAt).Before(time.Now()):
		return desk.Invalid("expires_at must be in the future")
	}
	return nil
}

// New makes the key of a checked request.
func (c *CreateKey) New() (key store.Key, secret string, err error) {
	key, secret, err = NewKey(cmp.Or(c.Name, string(c.AssigneeID)), c.Role)
	key.AssigneeID, key.ExpiresAt = c.AssigneeID, (*time.Time)(c.ExpiresAt)
	return key, secret, err
}

func shown(key store.Key, by Caller) Key {
	k := Key{desk.ID(key.ID), key.Name, Role(key.Role), key.AssigneeID, &by.In.Slug, key.CreatedAt, key.ExpiresAt, key.RevokedAt}
	if key.OfDeployment {
		k.Workspace = nil
	}
	return k
}

func (k *Keyring) storeOf(by Caller) store.Workspace {
	return k.store.Workspace(by.In.ID).ForRequests()
}

// Create makes a key of the caller's workspace, and returns it with its secret.
func (k *Keyring) Create(ctx context.Context, by Caller, request CreateKey) (Key, string, error) {
	key, secret, err := request.New()
	if err != nil {
		return Key{}, "", err
	}
	key, err = k.storeOf(by).AddKey(ctx, by.Name, key, MaxKeys)
	return shown(key, by), secret, err
}

// List reads the keys after an id, revoked and expired ones too.
func (k *Keyring) List(ctx context.Context, by Caller, after desk.ID, limit int) ([]Key, error) {
	stored, err := k.storeOf(by).Keys(ctx, by.OfDeployment(), string(after), limit)
	keys := make([]Key, len(stored))
	for i, key := range stored {
		keys[i] = shown(key, by)
	}
	return keys, err
}

// Revoke stops a key: on this node before it returns, and on the others within 5 s.
func (k *Keyring) Revoke(ctx context.Context, by Caller, id desk.ID) (Key, error) {
	key, err := k.storeOf(by).RevokeKey(ctx, by.Name, by.OfDeployment(), string(id))
	if err == nil {
		k.Sync(ctx)
	}
	return shown(key, by), err
}
