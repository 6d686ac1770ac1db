package store

import (
	"context"
	"database/sql"
	_ "embed" // For users.sql.
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"allot/internal/desk"
	"allot/internal/fields"
)

// holdingsTimeout allows for an assignee at the limit of capacity, whose tickets format 1 stored with their attributes.
const holdingsTimeout = 20 * time.Second

// Basis names the last commit that a snapshot holds.
type Basis struct {
	Number int64
	Batch  uuid.UUID
}

// Wanted is what a batch needs loaded.
type Wanted struct {
	Refs []desk.Ref
	// HeldBy asks for every ticket that this assignee holds.
	HeldBy desk.ID
	Keys   []uuid.UUID
}

// Loaded is one snapshot of what was wanted, and of the holders and queues of its tickets.
// What it lacks does not exist.
type Loaded struct {
	Basis Basis
	Head  int64
	// Clock is Postgres's time, which all nodes decide by.
	Clock time.Time
	Rows  []Row
	// Held answers HeldBy.
	Held     []Row
	Outcomes map[uuid.UUID]*Outcome
}

// Outcome is the stored result of an idempotency key.
type Outcome struct {
	Key, Fingerprint uuid.UUID
	// Sequence is the token. In a Batch it counts from the batch's start.
	Sequence int64
	desk.Answer
	Refusal *desk.Error
	// InEvent means that the event at Sequence has the same entities, so they aren't stored again.
	InEvent bool
}

// storedOutcome has its entities where an event has them, so that an event's body can stand in for it.
type storedOutcome struct {
	desk.Entities
	Outdated bool        `json:"outdated,omitzero"`
	Parts    []desk.Part `json:"parts,omitzero"`
	Refusal  *desk.Error `json:"refusal,omitzero"`
	// RecordedAt is only in an event's body, whose other times count from it.
	RecordedAt time.Time `json:"recorded_at,omitzero" packed:"@"`
}

func (o *Outcome) tickets() []*desk.Ticket {
	if o.Refusal != nil {
		return []*desk.Ticket{o.Refusal.Ticket}
	}
	tickets := []*desk.Ticket{o.Ticket}
	for _, part := range o.Parts {
		tickets = append(tickets, part.Ticket)
	}
	return tickets
}

func (o *Outcome) spoil(why error) {
	o.Answer, o.Refusal = desk.Answer{}, desk.Refuse(desk.CodeInternal, "this Idempotency-Key has an outcome, but it can't be read: %v", why)
}

type idsByKind map[desk.Kind][]desk.ID

func sortIDs(refs []desk.Ref) idsByKind {
	ids := idsByKind{}
	for _, ref := range refs {
		ids[ref.Kind] = append(ids[ref.Kind], ref.ID)
	}
	return ids
}

// of returns an array with each id of a kind once.
func (ids idsByKind) of(kind desk.Kind) []byte {
	slices.Sort(ids[kind])
	return texts(slices.Compact(ids[kind]))
}

//go:embed users.sql
var usersSQL string

// Users names some of what uses a queue or a schedule, if there is any beyond what is known. The turn must be locked.
func (t *Turn) Users(ctx context.Context, used desk.Ref, known []desk.Ref) (users []desk.Ref, err error) {
	ids := sortIDs(known)
	idIf := func(kind desk.Kind) sql.NullString {
		return sql.NullString{String: string(used.ID), Valid: used.Kind == kind}
	}
	err = t.w.db.each(ctx, func(rows *sql.Rows) error {
		var user desk.Ref
		err := rows.Scan((*string)(&user.Kind), (*string)(&user.ID))
		users = append(users, user)
		return err
	}, usersSQL, idIf(desk.KindQueue), idIf(desk.KindSchedule), ids.of(desk.KindAssignee), ids.of(desk.KindTicket), ids.of(desk.KindQueue))
	return users, err
}

// load leaves out the large attributes of an assignee's holdings, which may be thousands of
// tickets: no rule reads them, and a command on all that someone holds answers with none.
func (w Workspace) load(ctx context.Context, wanted Wanted) (*Loaded, error) {
	ids := sortIDs(wanted.Refs)
	db := w.db
	if wanted.HeldBy != "" {
		db = db.within(holdingsTimeout)
	}
	loaded := &Loaded{Rows: make([]Row, 0, len(wanted.Refs)), Outcomes: map[uuid.UUID]*Outcome{}}
	err := db.each(ctx, loaded.add, `SELECT * FROM allot_load($1, $2, $3, $4, $5, $6, $7, $8, nullif($9, ''))`,
		ids.of(desk.KindAssignee), ids.of(desk.KindTicket), ids.of(desk.KindQueue), ids.of(desk.KindSchedule), ids.of(desk.KindSettings),
		ids.of(desk.KindHeartbeat), uuids(wanted.Keys), string(wanted.HeldBy))
	switch {
	case err != nil:
		return nil, err
	case loaded.Clock.IsZero():
		return nil, ErrGone
	}
	var tickets []*desk.Ticket
	for _, outcome := range loaded.Outcomes {
		tickets = append(tickets, outcome.tickets()...)
	}
	if err = errors.Join(w.complete(ctx, loaded.Rows), w.attach(ctx, tickets)); err != nil {
		return nil, err
	}
	for _, outcome := range loaded.Outcomes {
		if err := attached(outcome.tickets()...); err != nil {
			outcome.spoil(err)
		}
	}
	return loaded, nil
}

func (l *Loaded) add(rows *sql.Rows) error {
	var (
		what, name, detail string
		n                  int64
		payload            sql.RawBytes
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
	case string(desk.KindHeartbeat):
		l.Rows = append(l.Rows, RowOf(&desk.Heartbeat{AssigneeID: desk.ID(name), At: n}))
		return nil
	case "outcome", "creation":
		key, badKey := uuid.Parse(name)
		fingerprint, badFingerprint := uuid.Parse(detail)
		var stored storedOutcome
		unreadable := fields.Read(payload, &stored)
		l.Outcomes[key] = &Outcome{
			Key: key, Fingerprint: fingerprint, Sequence: n, Refusal: stored.Refusal,
			Answer: desk.Answer{Entities: stored.Entities, Created: what == "creation", Outdated: stored.Outdated, Parts: stored.Parts},
		}
		if unreadable != nil {
			l.Outcomes[key].spoil(unreadable)
		}
		return errors.Join(badKey, badFingerprint)
	}
	if row := decodeRow(desk.Ref{Kind: desk.Kind(what), ID: desk.ID(name)}, payload); detail == "found" {
		l.Held = append(l.Held, row)
	} else {
		l.Rows = append(l.Rows, row)
	}
	return nil
}

// Outcomes returns what is stored for some idempotency keys.
func (r Reader) Outcomes(ctx context.Context, keys []uuid.UUID) (map[uuid.UUID]*Outcome, error) {
	loaded, err := r.w.load(ctx, Wanted{Keys: keys})
	if err != nil {
		return nil, err
	}
	return loaded.Outcomes, nil
}
