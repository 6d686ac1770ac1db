package auth

import (
	"crypto/sha256"
	"encoding/hex"
	"sync"
	"time"

	"allot/internal/desk"
	"allot/internal/store"
)

type digest = [sha256.Size]byte

// directory is a node's copy of the live keys and the workspaces. Only the Keyring's refresh changes it.
type directory struct {
	mu         sync.RWMutex
	keys       map[digest]holder
	workspaces map[store.WorkspaceID]*store.Listing
	slugs      map[string]*store.Listing
	// agents counts each workspace's agent keys.
	agents map[store.WorkspaceID]int
}

type holder struct {
	name         string
	role         Role
	workspace    store.WorkspaceID
	ofDeployment bool
	agent        *desk.Agent
	expiresAt    *time.Time
}

func (h holder) expired() bool { return h.expiresAt != nil && !time.Now().Before(*h.expiresAt) }

func newDirectory() *directory {
	return &directory{
		keys: map[digest]holder{}, workspaces: map[store.WorkspaceID]*store.Listing{},
		slugs: map[string]*store.Listing{}, agents: map[store.WorkspaceID]int{},
	}
}

// parseDigest gives a damaged hash the zero digest, which no secret has.
func parseDigest(text string) (sum digest) {
	if decoded, _ := hex.DecodeString(text); len(decoded) == len(sum) {
		return digest(decoded)
	}
	return sum
}

// with returns the directory after some changes. A whole one is built aside, so that no request waits for it.
func (d *directory) with(changes *store.Directory) *directory {
	if changes.Whole {
		d = newDirectory()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range changes.ChangedWorkspaces {
		if old := d.workspaces[id]; old != nil && d.slugs[old.Slug] == old {
			delete(d.slugs, old.Slug)
		}
		delete(d.workspaces, id)
	}
	for _, listing := range changes.Workspaces {
		d.workspaces[listing.ID], d.slugs[listing.Slug] = &listing, &listing
	}
	for _, hash := range changes.ChangedKeys {
		d.drop(parseDigest(hash))
	}
	for _, key := range changes.Keys {
		d.keys[parseDigest(key.Hash)] = holder{key.Name, Role(key.Role), key.WorkspaceID, key.OfDeployment, key.Agent(), key.ExpiresAt}
		if key.AssigneeID != "" {
			d.agents[key.WorkspaceID]++
		}
	}
	return d
}

func (d *directory) drop(sum digest) {
	if h := d.keys[sum]; h.agent != nil {
		if d.agents[h.workspace]--; d.agents[h.workspace] == 0 {
			delete(d.agents, h.workspace)
		}
	}
	delete(d.keys, sum)
}

// dropExpired frees the keys that have run out, as that is no change to any row.
// It looks for them without the lock, which is safe for the directory's one writer.
func (d *directory) dropExpired() {
	for sum, h := range d.keys {
		if h.expired() {
			d.mu.Lock()
			d.drop(sum)
			d.mu.Unlock()
		}
	}
}

// caller finds a key's workspace by its number, as a later one may have the same slug.
func (d *directory) caller(sum digest) (Caller, bool) {
	d.mu.RLock()
	h, known := d.keys[sum]
	listing := d.workspaces[h.workspace]
	d.mu.RUnlock()
	if !known || listing == nil || h.expired() {
		return Caller{}, false
	}
	caller := Caller{Name: h.name, Role: h.role, Agent: h.agent}
	if !h.ofDeployment {
		caller.Workspace, caller.In = &listing.Slug, *listing
	}
	return caller, true
}

func (d *directory) named(slug string) *store.Listing {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.slugs[slug]
}

func (d *directory) numbered(id store.WorkspaceID) *store.Listing {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.workspaces[id]
}

func (d *directory) hasAgents(id store.WorkspaceID) bool {
	d.mu.RLock()
	defer d.mu.RUnlock()
	return d.agents[id] > 0
}
