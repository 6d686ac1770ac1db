package command

import (
	"context"
	"crypto/sha256"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"allot/internal/desk"
	"allot/internal/store"
)

// MaxKeyLength is in characters.
const MaxKeyLength = 255

// Idempotency identifies a key and the request that was sent under it. Both
// hashes are stored, so how they are made must not change between releases.
type Idempotency struct{ key, fingerprint uuid.UUID }

// NewIdempotency takes the request's route and the id in its path, decoded, so
// that two spellings of one request agree.
func NewIdempotency(actor, key, method, route string, id desk.ID, body []byte) Idempotency {
	return Idempotency{hashKey(actor, key), hash(desk.Canonical(body), method, route, string(id))}
}

func hashKey(actor, key string) uuid.UUID { return hash(nil, actor, key) }

// hash separates its parts with NUL, which none of them holds.
func hash(body []byte, parts ...string) uuid.UUID {
	for _, part := range parts {
		body = append(append(body, 0), part...)
	}
	sum := sha256.Sum256(body)
	return uuid.UUID(sum[:16])
}

func (i Idempotency) given() bool { return i.key != uuid.Nil }

func (i Idempotency) replay(fingerprint uuid.UUID, first result) result {
	if fingerprint != i.fingerprint {
		return result{Outcome: refused(desk.CodeKeyReused, "this Idempotency-Key was used for another method, path or body; use a new key for a new request")}
	}
	first.Replayed, first.claims = true, Idempotency{}
	return first
}

// storedOutcome has its entities where an event has them, so that the
// command's last event can stand in for it.
type storedOutcome struct {
	desk.Entities
	Refusal *desk.Error `json:"refusal,omitzero"`
}

func encodeOutcome(outcome Outcome) []byte {
	return desk.MustMarshal(storedOutcome{outcome.Entities, outcome.Refusal})
}

func decodeOutcome(row store.Outcome) Outcome {
	var stored storedOutcome
	if err := json.Unmarshal(row.Body, &stored); err != nil {
		return refused(desk.CodeInternal, "this Idempotency-Key has an outcome, but it can't be read: "+err.Error())
	}
	return Outcome{Answer: desk.Answer{Entities: stored.Entities, Created: row.Created}, Sequence: row.Sequence, Refusal: stored.Refusal}
}

// Lookup returns the outcome that is stored for an actor's key.
func (b *Batcher) Lookup(ctx context.Context, actor, key string) (Outcome, error) {
	row, found, err := b.store.Reader().Outcome(ctx, hashKey(actor, key))
	if err != nil {
		return Outcome{}, err
	}
	if !found {
		return Outcome{}, desk.NotFound("command", key)
	}
	return decodeOutcome(row), nil
}
