// Package auth makes API keys and checks them.
package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"allot/internal/desk"
	"allot/internal/store"
)

// Role is what a key may do. Each includes the ones before it.
type Role string

const (
	Reader Role = "reader"
	Writer Role = "writer"
	Admin  Role = "admin"
)

// Roles runs from the least to the most.
var Roles = []Role{Reader, Writer, Admin}

// Includes reports whether the role may do what the other may.
func (r Role) Includes(other Role) bool { return slices.Index(Roles, r) >= slices.Index(Roles, other) }

// Caller is who a request is from.
type Caller struct {
	// The actor of their events, and the scope of their idempotency keys.
	Name string `json:"name" example:"helpdesk"`
	Role Role   `json:"role"`
	// The workspace that the key belongs to. Null for a key of the deployment.
	Workspace *string `json:"workspace" example:"default" extensions:"x-nullable"`
	// In is the workspace that the request acts on.
	In store.Listing `json:"-" swaggerignore:"true"`
}

// OfDeployment reports whether the caller may act on any workspace.
func (c Caller) OfDeployment() bool { return c.Workspace == nil }

const (
	// MinAdminKeyLength applies to ALLOT_ADMIN_KEY.
	MinAdminKeyLength = 16
	// AdminName is the name of ALLOT_ADMIN_KEY and of the first key.
	AdminName = "admin"

	// MaxKeys is the most live keys that a workspace may have. Every node keeps them all in memory.
	MaxKeys = 10_000

	secretPrefix = "allot_"
)

// NewKey makes a key. Only the hash of its secret is in what gets stored.
func NewKey(name string, role Role) (key store.Key, secret string, err error) {
	if _, err := desk.ParseID(name); err != nil {
		return key, "", desk.Invalid("a key's name %v", err)
	}
	if name == desk.RouterActor {
		return key, "", desk.Invalid("the name %q is the router's; choose another", name)
	}
	secret = secretPrefix + rand.Text()
	sum := hash(secret)
	return store.Key{ID: "key_" + strings.ToLower(rand.Text()[:10]), Name: name, Role: string(role), Hash: hex.EncodeToString(sum[:])}, secret, nil
}

// A secret has 130 random bits, so a fast hash is enough.
func hash(secret string) [sha256.Size]byte { return sha256.Sum256([]byte(secret)) }
