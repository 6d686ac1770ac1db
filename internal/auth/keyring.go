package auth

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"sync/atomic"
	"time"

	"allot/internal/desk"
	"allot/internal/pace"
	"allot/internal/store"
)

const (
	refreshInterval = time.Second
	// maxAge keeps the promise that a revoked key stops within 5 s, even on a node cut off from Postgres.
	maxAge = 4 * time.Second
	// minRefreshGap bounds the queries that unknown keys can cause.
	minRefreshGap = 50 * time.Millisecond
)

// Keyring checks keys against a copy of the table.
type Keyring struct {
	store   *store.Store
	admin   *[sha256.Size]byte
	keyless bool
	current atomic.Pointer[copyOfKeys]
	wanted  chan struct{}
}

type copyOfKeys struct {
	callers map[[sha256.Size]byte]Caller
	// asked is when the query for callers began.
	asked time.Time
	// failed means that the latest query failed, and callers are from an earlier one.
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
	k.current.Store(&copyOfKeys{replaced: make(chan struct{})})
	return k, k.refresh(ctx)
}

// Keyless reports whether requests need no key.
func (k *Keyring) Keyless() bool { return k.keyless }

// Run keeps the copy fresh until ctx is done.
func (k *Keyring) Run(ctx context.Context) {
	for pace.Sleep(ctx, minRefreshGap) && pace.Wait(ctx, refreshInterval, k.wanted) {
		_ = k.refresh(ctx) // Callers hear of it once the copy is too old.
	}
}

func (k *Keyring) refresh(ctx context.Context) error {
	old, asked := k.current.Load(), time.Now()
	defer close(old.replaced)
	next := &copyOfKeys{callers: old.callers, asked: old.asked, failed: true, replaced: make(chan struct{})}
	keys, err := k.store.Keys(ctx)
	if err == nil {
		next.callers, next.asked, next.failed = make(map[[sha256.Size]byte]Caller, len(keys)), asked, false
	}
	for _, key := range keys {
		if sum, _ := hex.DecodeString(key.Hash); key.RevokedAt == nil && len(sum) == sha256.Size {
			next.callers[[sha256.Size]byte(sum)] = Caller{key.Name, Role(key.Role)}
		}
	}
	k.current.Store(next)
	return err
}

// Identify returns who holds the secret. Hashes are what is compared, so timing tells nothing of a secret.
func (k *Keyring) Identify(ctx context.Context, secret string) (Caller, error) {
	sum, stored := hash(secret), strings.HasPrefix(secret, secretPrefix)
	switch {
	case k.admin != nil && sum == *k.admin:
		return Caller{AdminName, Admin}, nil
	case k.keyless && !stored:
		return Caller{"local", Admin}, nil
	case secret == "":
		return Caller{}, desk.Refuse(desk.CodeUnauthenticated, "send an API key in the header Authorization: Bearer KEY")
	}
	// The key may have been made a moment ago, so only a query from after now can rule it out.
	for arrived, waited := time.Now(), false; stored; waited = true {
		keys := k.current.Load()
		if caller, known := keys.callers[sum]; known && time.Since(keys.asked) < maxAge {
			return caller, nil
		}
		if keys.asked.After(arrived) {
			break
		}
		select {
		case k.wanted <- struct{}{}:
		default:
		}
		if waited && keys.failed || time.Since(arrived) > maxAge || !pace.Wait(ctx, maxAge, keys.replaced) {
			return Caller{}, desk.Refuse(desk.CodeUnavailable, "the key can't be checked while Postgres is unavailable; nothing was applied")
		}
	}
	return Caller{}, desk.Refuse(desk.CodeUnauthenticated, "the key in the Authorization header is unknown or revoked")
}
