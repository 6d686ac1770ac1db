package command

import (
	"context"
	"time"

	"allot/internal/desk"
	"allot/internal/store"
)

const (
	maxViewBytes = 6 << 20
	// rowOverhead is charged for each row beside its JSON, so that absent ones count too.
	rowOverhead = 100
	// warmFor is short so that a Postgres that has gone away is usually found by
	// a load, which gives `unavailable`, not by a commit, which leaves doubt.
	warmFor    = 50 * time.Millisecond
	maxViewAge = 30 * time.Second
)

// view is part of the tables exactly as of one commit.
//
// While no other node commits, it carries over to the next batch, which then
// skips its load. That trusts nothing: the commit guards the same rows either
// way, and an idempotency key that was taken to be new hits its primary key.
type view struct {
	basis store.Basis
	// before is the basis of a batch in flight. A load beside its commit may still
	// see that, and is as good: every row in which the two differ is in the view.
	before store.Basis
	rows   map[desk.Ref]*row
	bytes  int
	// Postgres's clock was ahead of this node's by skew when it was read.
	skew                time.Duration
	synced, used, given time.Time
}

// row is decoded by the command that reads it, so a bad one fails only that command.
type row struct {
	doc    []byte
	entity desk.Entity
}

func (v *view) reset() { v.rows, v.bytes, v.before = nil, 0, store.Basis{} }

func (v *view) at(basis store.Basis) bool { return v.rows != nil && v.basis == basis }

func (v *view) warm() bool {
	return v.bytes < maxViewBytes && time.Since(v.used) < warmFor && time.Since(v.synced) < maxViewAge
}

// now is Postgres's time, and never goes back by a mere error of reading it.
func (v *view) now() time.Time {
	now := time.Now().Add(v.skew).UTC().Truncate(time.Microsecond)
	if now.After(v.given) || v.given.Sub(now) > time.Second {
		v.given = now
	}
	return v.given
}

// fill loads what the view lacks. It returns nil if that was nothing, unless mustLoad.
func (v *view) fill(ctx context.Context, turn *store.Turn, wanted store.Wanted, mustLoad bool) (*store.Loaded, error) {
	lacking := wanted
	if v.rows != nil {
		lacking.Refs = nil
		for _, ref := range wanted.Refs {
			if v.rows[ref] == nil {
				lacking.Refs = append(lacking.Refs, ref)
			}
		}
		if len(lacking.Refs) == 0 && !mustLoad {
			return nil, nil
		}
	}
	loaded, err := turn.Load(ctx, lacking)
	if err != nil {
		return nil, err
	}
	if v.rows != nil && loaded.Basis != v.basis && loaded.Basis != v.before {
		v.reset()
		return v.fill(ctx, turn, wanted, mustLoad)
	}
	if v.rows == nil {
		v.basis, v.rows = loaded.Basis, make(map[desk.Ref]*row, len(lacking.Refs))
	}
	v.synced, v.used, v.skew = time.Now(), time.Now(), time.Until(loaded.Clock)
	for ref, doc := range loaded.Docs {
		if v.rows[ref] == nil {
			v.put(ref, row{doc: doc})
		}
	}
	for _, ref := range lacking.Refs {
		if v.rows[ref] == nil {
			v.put(ref, row{})
		}
	}
	return loaded, nil
}

func (v *view) put(ref desk.Ref, next row) {
	if old := v.rows[ref]; old != nil {
		v.bytes += len(next.doc) - len(old.doc)
		*old = next
		return
	}
	v.rows[ref] = &next
	v.bytes += rowOverhead + len(next.doc)
}

func (r *row) decode(kind desk.Kind) (desk.Entity, error) {
	if r.entity == nil && r.doc != nil {
		decoded, err := desk.DecodeEntity(kind, r.doc)
		if err != nil {
			return nil, err
		}
		r.doc, r.entity = decoded.JSON(), decoded
	}
	return r.entity, nil
}

func (v *view) get(ref desk.Ref) (entity desk.Entity, loaded bool) {
	row := v.rows[ref]
	if row == nil {
		return nil, false
	}
	entity, err := row.decode(ref.Kind)
	if err != nil {
		panic(err) // desk.Decide turns this into the command's refusal.
	}
	return entity, true
}

// links returns what a loaded ticket points to.
func (v *view) links(ref desk.Ref) []desk.Ref {
	if row := v.rows[ref]; row != nil && ref.Kind == desk.KindTicket {
		if ticket, _ := row.decode(ref.Kind); ticket != nil {
			return ticket.(*desk.Ticket).Links()
		}
	}
	return nil
}

// advance moves the view past a batch that is about to be sent. If that commits
// with the number that is returned, confirm the view. Otherwise reset it.
func (v *view) advance(batch *store.Batch, changed map[desk.Ref]desk.Entity) (number int64) {
	if batch.Writes() {
		v.before, v.basis = v.basis, store.Basis{Number: v.basis.Number + 1, Batch: batch.ID}
	}
	for ref, entity := range changed {
		v.put(ref, row{entity.JSON(), entity})
	}
	return v.basis.Number
}

func (v *view) confirm() { v.before, v.used = store.Basis{}, time.Now() }
