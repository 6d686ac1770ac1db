package store

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"time"

	"github.com/google/uuid"

	"allot/internal/desk"
)

// Basis names the last commit that a snapshot holds.
type Basis struct {
	Number int64
	Batch  uuid.UUID
}

// Wanted is what a batch needs loaded.
type Wanted struct {
	desk.Needs
	Keys []uuid.UUID
}

// Loaded is one snapshot of what was wanted, and of the holders of its tickets.
// What it lacks does not exist.
type Loaded struct {
	Basis Basis
	Head  int64
	// Clock is Postgres's time, which all nodes decide by.
	Clock    time.Time
	Docs     map[desk.Ref][]byte
	Surveyed []desk.Ref
	Outcomes map[uuid.UUID]Outcome
}

// Outcome is the stored result of an idempotency key.
type Outcome struct {
	Key, Fingerprint uuid.UUID
	// Sequence is the token. In a Batch it counts from the batch's start.
	Sequence int64
	Created  bool
	// Body is JSON. In a Batch, nil means the event at Sequence.
	Body []byte
}

func load(ctx context.Context, db querier, wanted Wanted) (*Loaded, error) {
	ids := map[desk.Kind][]desk.ID{}
	for _, ref := range wanted.Refs {
		ids[ref.Kind] = append(ids[ref.Kind], ref.ID)
	}
	timeout := callTimeout
	if wanted.HeldBy != "" {
		timeout = holdingsTimeout
	}
	loaded := &Loaded{Docs: make(map[desk.Ref][]byte, len(wanted.Refs)), Outcomes: map[uuid.UUID]Outcome{}}
	err := each(ctx, db, timeout, loaded.add, `SELECT * FROM allot_load($1, $2, $3, $4, $5, $6)`,
		texts(ids[desk.KindAssignee], itself), texts(ids[desk.KindTicket], itself), texts(ids[desk.KindQueue], itself),
		uuids(wanted.Keys, itself), string(wanted.HeldBy), string(wanted.UsersOf))
	return loaded, err
}

// holdingsTimeout allows for an assignee at the limits of capacity and attributes.
const holdingsTimeout = 20 * time.Second

func (l *Loaded) add(rows *sql.Rows) error {
	var (
		what, name, detail string
		n                  int64
		payload            []byte
	)
	if err := rows.Scan(&what, &name, &n, &detail, &payload); err != nil {
		return err
	}
	switch what {
	case "commit":
		batch, badBatch := uuid.Parse(name)
		head, badHead := strconv.ParseInt(detail, 10, 64)
		micros, badClock := strconv.ParseInt(string(payload), 10, 64)
		l.Basis, l.Head, l.Clock = Basis{n, batch}, head, time.UnixMicro(micros)
		return errors.Join(badBatch, badHead, badClock)
	case "outcome", "creation":
		key, badKey := uuid.Parse(name)
		fingerprint, badFingerprint := uuid.Parse(detail)
		l.Outcomes[key] = Outcome{key, fingerprint, n, what == "creation", payload}
		return errors.Join(badKey, badFingerprint)
	}
	ref := desk.Ref{Kind: desk.Kind(what), ID: desk.ID(name)}
	l.Docs[ref] = payload
	if detail == "surveyed" {
		l.Surveyed = append(l.Surveyed, ref)
	}
	return nil
}

// Outcome returns what is stored for an idempotency key.
func (r Reader) Outcome(ctx context.Context, key uuid.UUID) (Outcome, bool, error) {
	loaded, err := load(ctx, r.db.DB, Wanted{Keys: []uuid.UUID{key}})
	outcome, found := loaded.Outcomes[key]
	return outcome, found, err
}
