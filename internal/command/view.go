package command

import (
	"context"
	"time"

	"allot/internal/desk"
	"allot/internal/store"
)

const (
	// The views of a node's busy workspaces share maxViewBytes.
	maxViewBytes = 6 << 20
	minViewBytes = 64 << 10
	// rowOverhead is charged for each row beside its JSON, so that absent ones count too.
	rowOverhead = 300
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
	rows   map[desk.Ref]*store.Row
	bytes  int
	// Postgres's clock was ahead of this node's by skew when it was read.
	skew                time.Duration
	synced, used, given time.Time
}

func (v *view) reset() { v.rows, v.bytes, v.before = nil, 0, store.Basis{} }

func (v *view) at(basis store.Basis) bool { return v.rows != nil && v.basis == basis }

func (v *view) warm(peers int) bool {
	return v.bytes < max(minViewBytes, maxViewBytes/peers) && time.Since(v.used) < warmFor && time.Since(v.synced) < maxViewAge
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
		v.basis, v.rows = loaded.Basis, make(map[desk.Ref]*store.Row, len(lacking.Refs))
	}
	v.synced, v.used, v.skew = time.Now(), time.Now(), time.Until(loaded.Clock)
	for _, row := range append(loaded.Rows, loaded.Held...) {
		if v.rows[row.Ref] == nil {
			v.put(row)
		}
	}
	for _, ref := range lacking.Refs {
		if v.rows[ref] == nil {
			v.put(store.Row{Ref: ref})
		}
	}
	return loaded, nil
}

// put never changes a row in place, since a batch in flight may have read it.
func (v *view) put(row store.Row) {
	if old := v.rows[row.Ref]; old != nil {
		v.bytes -= rowOverhead + old.Size
	}
	v.rows[row.Ref] = &row
	v.bytes += rowOverhead + row.Size
}

// links returns what a loaded entity points to.
func (v *view) links(ref desk.Ref) []desk.Ref {
	if row := v.rows[ref]; row != nil && row.Entity != nil {
		return row.Entity.Links()
	}
	return nil
}

// advance moves the view past a batch that is about to be sent. If that commits
// with the number that is returned, confirm the view. Otherwise reset it.
func (v *view) advance(batch *store.Batch, changed map[desk.Ref]desk.Entity) (number int64) {
	if batch.Writes() {
		v.before, v.basis = v.basis, store.Basis{Number: v.basis.Number + 1, Batch: batch.ID}
	}
	for _, entity := range changed {
		v.put(store.RowOf(entity))
	}
	return v.basis.Number
}

func (v *view) confirm(number int64) {
	if v.used = time.Now(); v.basis.Number == number {
		v.before = store.Basis{} // Otherwise the next batch is in flight already.
	}
}
