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

// Role is what a key may do. A writer may do all that a reader may, and an admin all that a writer may.
// An agent acts only as its assignee.
type Role string

const (
	Agent  Role = "agent"
	Reader Role = "reader"
	Writer Role = "writer"
	Admin  Role = "admin"
)

// Roles runs from the least to the most.
var Roles = []Role{Agent, Reader, Writer, Admin}

const orAgent = " or agent"

// OrAgent is the role of a route that agents may use too, as far as desk.Agent permits.
func (r Role) OrAgent() Role { return r + orAgent }

// Least undoes OrAgent.
func (r Role) Least() (_ Role, agentsToo bool) {
	least, agentsToo := strings.CutSuffix(string(r), orAgent)
	return Role(least), agentsToo
}

// Includes reports whether the role may use a route that needs the other.
func (r Role) Includes(needed Role) bool {
	least, agentsToo := needed.Least()
	if r == Agent {
		return agentsToo
	}
	return slices.Index(Roles, r) >= slices.Index(Roles, least)
}

// Caller is who a request is from.
type Caller struct {
	// The actor of their events, and the scope of their idempotency keys.
	Name string `json:"name" example:"helpdesk"`
	Role Role   `json:"role"`
	// The workspace that the key belongs to. Null for a key of the deployment.
	Workspace *string `json:"workspace" example:"default" extensions:"x-nullable"`
	// Agent is nil for any other role.
	Agent *desk.Agent `json:"-" swaggerignore:"true"`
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
	MaxKeys = 100_000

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
func hash(secret string) digest { return sha256.Sum256([]byte(secret)) }
