package auth

import (
	"cmp"
	"context"
	"strings"
	"sync/atomic"
	"time"

	"allot/internal/cadence"
	"allot/internal/desk"
	"allot/internal/store"
)

const (
	refreshInterval = time.Second
	// maxAge keeps the promise that a revoked key stops within 5 s, even on a node cut off from Postgres.
	maxAge = 4 * time.Second
	// minRefreshGap bounds the queries that unknown keys and workspaces can cause.
	minRefreshGap = 10 * time.Millisecond
	expireEvery   = time.Minute
)

var errUnchecked = desk.Refuse(desk.CodeUnavailable, "the key can't be checked while Postgres is unavailable; nothing was applied")

// Keyring admits requests by a copy of the keys and the workspaces.
type Keyring struct {
	store   *store.Store
	admin   *digest
	keyless bool
	current atomic.Pointer[reading]
	wanted  chan struct{}
}

// reading is the result of one refresh.
type reading struct {
	*directory
	revision store.Revision
	// asked is when the last query began that found the directory to be so.
	asked time.Time
	// failed means that a later one has failed.
	failed bool
	// replaced closes when the next query has ended.
	replaced chan struct{}
}

// NewKeyring loads the keys. adminKey may be empty. If keyless, a request without a key is an admin's.
func NewKeyring(ctx context.Context, s *store.Store, adminKey string, keyless bool) (*Keyring, error) {
	k := &Keyring{store: s, keyless: keyless, wanted: make(chan struct{}, 1)}
	if adminKey != "" {
		k.admin = new(hash(adminKey))
	}
	k.current.Store(&reading{directory: newDirectory(), replaced: make(chan struct{})})
	return k, k.refresh(ctx)
}

// Keyless reports whether requests need no key.
func (k *Keyring) Keyless() bool { return k.keyless }

// Run keeps the copy fresh until ctx is done.
func (k *Keyring) Run(ctx context.Context) {
	for expired := time.Now(); cadence.Sleep(ctx, minRefreshGap) && cadence.Wait(ctx, refreshInterval, k.wanted); {
		_ = k.refresh(ctx) // Callers hear of it once the copy is too old.
		if time.Since(expired) >= expireEvery {
			k.current.Load().dropExpired()
			expired = time.Now()
		}
	}
}

func (k *Keyring) refresh(ctx context.Context) error {
	old, asked := k.current.Load(), time.Now()
	defer close(old.replaced)
	next := &reading{directory: old.directory, revision: old.revision, asked: asked, replaced: make(chan struct{})}
	changed, err := k.store.Directory(ctx, old.revision)
	if err != nil {
		next.asked, next.failed = old.asked, true
	} else if changed != nil {
		next.directory, next.revision = old.with(changed), changed.Revision
	}
	k.current.Store(next)
	return err
}

// lookUp reports whether a recent copy has what is sought. That may have been
// made a moment ago, so only a query from after now can rule it out.
func (k *Keyring) lookUp(ctx context.Context, has func(*directory) bool) (bool, error) {
	for arrived, waited := time.Now(), false; ; waited = true {
		current := k.current.Load()
		if has(current.directory) && arrived.Sub(current.asked) < maxAge {
			return true, nil
		}
		if current.asked.After(arrived) {
			return false, nil
		}
		select {
		case k.wanted <- struct{}{}:
		default:
		}
		if waited && current.failed || time.Since(arrived) > maxAge || !cadence.Wait(ctx, maxAge, current.replaced) {
			return false, errUnchecked
		}
	}
}

// Sync returns once this node goes by every change that has been committed, or Postgres has failed.
func (k *Keyring) Sync(ctx context.Context) {
	_, _ = k.lookUp(ctx, func(*directory) bool { return false }) // A copy that can't be renewed soon stops being used.
}

// Admit returns who holds the secret, in the workspace that they name, or else in their own.
func (k *Keyring) Admit(ctx context.Context, secret, named string) (caller Caller, err error) {
	if caller, err = k.identify(ctx, secret); err != nil {
		return Caller{}, err
	}
	switch {
	case caller.OfDeployment():
		caller.In, err = k.find(ctx, cmp.Or(named, store.DefaultSlug))
	case named != "" && named != *caller.Workspace:
		err = desk.Refuse(desk.CodeForbidden, "key %q belongs to the workspace %q, and can act on no other", caller.Name, *caller.Workspace)
	}
	return caller, err
}

// identify compares hashes, so timing tells nothing of a secret.
func (k *Keyring) identify(ctx context.Context, secret string) (caller Caller, err error) {
	sum, known := hash(secret), false
	switch stored := strings.HasPrefix(secret, secretPrefix); {
	case k.admin != nil && sum == *k.admin:
		return Caller{Name: AdminName, Role: Admin}, nil
	case k.keyless && !stored:
		return Caller{Name: "local", Role: Admin}, nil
	case secret == "":
		return caller, desk.Refuse(desk.CodeUnauthenticated, "send an API key in the header Authorization: Bearer KEY")
	case stored:
		known, err = k.lookUp(ctx, func(d *directory) (found bool) {
			caller, found = d.caller(sum)
			return found
		})
	}
	if !known && err == nil {
		err = desk.Refuse(desk.CodeUnauthenticated, "the key in the Authorization header is unknown, expired or revoked")
	}
	return caller, err
}

func (k *Keyring) find(ctx context.Context, slug string) (store.Listing, error) {
	if slug == store.DefaultSlug {
		return *k.current.Load().named(slug), nil // It can't be deleted, so a copy of any age will do.
	}
	var listing *store.Listing
	known, err := k.lookUp(ctx, func(d *directory) bool {
		listing = d.named(slug)
		return listing != nil
	})
	if known {
		return *listing, nil
	}
	return store.Listing{}, cmp.Or(err, error(&desk.Error{Code: desk.CodeNotFound, Resource: "workspace", Detail: "workspace " + desk.Quote(slug) + " does not exist"}))
}

// Slug returns a workspace's id in the API, for logs. It is empty if that can't be found out.
func (k *Keyring) Slug(ctx context.Context, id store.WorkspaceID) (slug string) {
	_, _ = k.lookUp(ctx, func(d *directory) bool {
		if listing := d.numbered(id); listing != nil {
			slug = listing.Slug
		}
		return slug != ""
	})
	return slug
}
