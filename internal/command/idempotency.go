package command

import (
	"context"
	"crypto/sha256"
	"regexp"
	"strings"

	"github.com/google/uuid"

	"allot/internal/desk"
	"allot/internal/store"
)

// maxKeyLength is in characters, without the quotes.
const maxKeyLength = 255

// quotedKey is a string as RFC 8941 spells it, which is how the IETF's draft has clients send the header.
var (
	quotedKey  = regexp.MustCompile(`^"(?:[^"\\]|\\["\\])+"$`)
	keyEscapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
)

// unquote returns the key that is spelled. Anything but a well-formed string in quotes is its own key.
func unquote(spelled string) string {
	if !strings.HasPrefix(spelled, `"`) || !quotedKey.MatchString(spelled) {
		return spelled
	}
	return keyEscapes.Replace(spelled[1 : len(spelled)-1])
}

// CheckKey refuses a key, in quotes or not, that can't be kept.
func CheckKey(spelled string) error { return desk.CheckLabel(unquote(spelled), maxKeyLength) }

// Idempotency identifies a key and the request that was sent under it. Both
// hashes are stored, so how they are made must not change between releases.
type Idempotency struct {
	key, fingerprint uuid.UUID
	// former is set for a key in quotes. It is the hash with the quotes, under which the first
	// release stored outcomes. It is looked up and never stored, so no primary key would catch it.
	former uuid.UUID
}

// NewIdempotency takes the request's route and the id in its path, decoded, so
// that two spellings of one request agree.
func NewIdempotency(scope, key, method, route string, id desk.ID, body []byte) Idempotency {
	i := hashKey(scope, key)
	i.fingerprint = hash(desk.Canonical(body), method, route, string(id))
	return i
}

func hashKey(actor, spelled string) Idempotency {
	key := unquote(spelled)
	i := Idempotency{key: hash(nil, actor, key)}
	if key != spelled {
		i.former = hash(nil, actor, spelled)
	}
	return i
}

// hash separates its parts with NUL, which none of them holds.
func hash(body []byte, parts ...string) uuid.UUID {
	for _, part := range parts {
		body = append(append(body, 0), part...)
	}
	sum := sha256.Sum256(body)
	return uuid.UUID(sum[:16])
}

func (i Idempotency) given() bool { return i.key != uuid.Nil }

// hasFormer means that the key can't be taken to be new without a load.
func (i Idempotency) hasFormer() bool { return i.former != uuid.Nil }

// appendKeys adds the hashes that an outcome may be stored under. The former comes
// first: where `k` and `"k"` each have an outcome, each spelling keeps its own.
func (i Idempotency) appendKeys(keys []uuid.UUID) []uuid.UUID {
	if i.hasFormer() {
		keys = append(keys, i.former)
	}
	if i.given() {
		keys = append(keys, i.key)
	}
	return keys
}

// find returns the key's outcome among those that were loaded.
func (i Idempotency) find(loaded map[uuid.UUID]*store.Outcome) (*store.Outcome, bool) {
	for _, key := range i.appendKeys(make([]uuid.UUID, 0, 2)) {
		if outcome, found := loaded[key]; found {
			return outcome, true
		}
	}
	return nil, false
}

func (i Idempotency) replay(fingerprint uuid.UUID, first result) result {
	if fingerprint != i.fingerprint {
		return result{Outcome: refused(desk.CodeKeyReused, "this Idempotency-Key was used for another method, path or body; use a new key for a new request")}
	}
	first.Replayed, first.claims = true, Idempotency{}
	return first
}

func outcomeOf(stored *store.Outcome) Outcome {
	return Outcome{Answer: stored.Answer, Sequence: stored.Sequence, Refusal: stored.Refusal}
}

// Lookup returns the outcome that is stored for an actor's key.
func (b *Batcher) Lookup(ctx context.Context, actor, key string) (Outcome, error) {
	hashed := hashKey(actor, key)
	loaded, err := b.store.Reader().Outcomes(ctx, hashed.appendKeys(nil))
	if err != nil {
		return Outcome{}, err
	}
	if stored, found := hashed.find(loaded); found {
		return outcomeOf(stored), nil
	}
	return Outcome{}, desk.NotFound("command", unquote(key))
}
