package auth

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/google/uuid"

	"allot/internal/store"
)

// directory is store.Directory, ready for lookups. Requests read it without a lock, so it never changes.
type directory struct {
	revision   uuid.UUID
	keys       map[[sha256.Size]byte]holder
	workspaces map[string]store.Listing
	slugs      map[store.WorkspaceID]string
}

type holder struct {
	Caller
	expiresAt *time.Time
}

func newDirectory(stored *store.Directory) *directory {
	d := &directory{stored.Revision, map[[sha256.Size]byte]holder{}, map[string]store.Listing{}, map[store.WorkspaceID]string{}}
	for _, listing := range stored.Workspaces {
		d.workspaces[listing.Slug], d.slugs[listing.ID] = listing, listing.Slug
	}
	for _, key := range stored.Keys {
		sum, _ := hex.DecodeString(key.Hash)
		slug, listed := d.slugs[key.WorkspaceID]
		caller := Caller{Name: key.Name, Role: Role(key.Role)}
		if !key.OfDeployment {
			caller.Workspace = &slug
		}
		if listed && len(sum) == sha256.Size {
			d.keys[[sha256.Size]byte(sum)] = holder{caller, key.ExpiresAt}
		}
	}
	return d
}

func (d *directory) caller(sum [sha256.Size]byte) (Caller, bool) {
	h, known := d.keys[sum]
	return h.Caller, known && (h.expiresAt == nil || time.Now().Before(*h.expiresAt))
}
