package router

import (
	"context"
	"maps"
	"slices"
	"time"

	"allot/internal/desk"
	"allot/internal/store"
)

const (
	// Mending a row writes no event, so unreadable rows are read again this often, maxRecheck at a time.
	recheckEvery = time.Second
	maxRecheck   = 1000
	// retryFailingEvery is longer, as each try may fail several commands.
	retryFailingEvery = 10 * time.Second
	// Beyond maxFailing entities, the fault is taken to be Postgres's and not theirs.
	maxFailing = 100
)

type refSet map[desk.Ref]struct{}

func (s refSet) has(ref desk.Ref) bool {
	_, found := s[ref]
	return found
}

// damage is what the router has set aside so that it can route the rest.
type damage struct {
	// unreadable rows have been reported, and are off the board until they can be read.
	unreadable refSet
	// dependent entities can be read, but a command on them reads a row that can't.
	// They are off the board until some row is mended.
	dependent refSet
	// mended is true from when one is until they are all back.
	mended bool
	// failing entities fail a command by themselves, and no unreadable row says why.
	// They have been reported, and are tried now and then until an event changes them.
	failing refSet
	// events counts the unreadable events that the router has passed.
	events int

	recheckAt, retryAt time.Time
}

func (d *damage) reported() int { return len(d.unreadable) + len(d.failing) + d.events }

func (d *damage) watched() bool { return len(d.unreadable)+len(d.dependent)+len(d.failing) > 0 }

func (d *damage) forgetFailures(event *desk.Event) {
	if len(d.failing) > 0 {
		for _, change := range event.Changes() {
			delete(d.failing, change.Is.Ref())
		}
	}
}

// resetDamage starts again from what a load found, and doesn't report a row a second time.
func (l *loop) resetDamage(unreadable []store.Row) {
	known := l.damage.unreadable
	l.damage = damage{unreadable: refSet{}, dependent: refSet{}, failing: refSet{}, events: l.damage.events}
	for _, row := range unreadable {
		if known.has(row.Ref) {
			l.damage.unreadable[row.Ref] = struct{}{}
		}
		l.setAsideUnreadable(row)
	}
}

func (l *loop) setAside(ref desk.Ref, in refSet) {
	l.board.Remove(ref)
	in[ref] = struct{}{}
}

func (l *loop) setAsideUnreadable(row store.Row) {
	if !l.damage.unreadable.has(row.Ref) {
		l.Log.Error("the router can't read a row, and routes around it", "kind", row.Ref.Kind, "id", row.Ref.ID, "error", row.Unreadable)
		l.refusals = 0
	}
	delete(l.damage.failing, row.Ref)
	l.setAside(row.Ref, l.damage.unreadable)
}

// setAsideFailed takes an entity that can be read, but has failed a command by itself.
func (l *loop) setAsideFailed(ref desk.Ref, found findings, failure error) error {
	l.refusals = 0
	if found.linked {
		l.setAside(ref, l.damage.dependent)
		return nil
	}
	if !l.damage.failing.has(ref) {
		if len(l.damage.failing) >= maxFailing {
			return failure
		}
		l.Log.Error("the router's command fails on a row, and it routes around it", "kind", ref.Kind, "id", ref.ID, "error", failure)
	}
	if len(l.damage.failing) == 0 {
		l.damage.retryAt = time.Now().Add(retryFailingEvery)
	}
	l.setAside(ref, l.damage.failing)
	return nil
}

// findings say where inspect found unreadable rows: among those it was given, and those that they link to.
type findings struct{ named, linked bool }

// inspect reads the rows that a command on these entities may read, and sets aside the unreadable ones.
func (l *loop) inspect(ctx context.Context, refs []desk.Ref) (found findings, err error) {
	var links []desk.Ref
	if err := l.Store.ReadRouting(ctx, refs, func(row store.Row) {
		if row.Unreadable != nil {
			found.named = true
			l.setAsideUnreadable(row)
		} else {
			links = append(links, row.Entity.Links()...)
		}
	}); err != nil {
		return found, err
	}
	err = l.Store.ReadRouting(ctx, links, func(row store.Row) {
		if row.Unreadable != nil {
			found.linked = true
			l.setAsideUnreadable(row)
		}
	})
	return found, err
}

// recheck puts back on the board what has been mended, and what is due another try.
func (l *loop) recheck(ctx context.Context) error {
	d := &l.damage
	if !d.watched() || time.Now().Before(d.recheckAt) {
		return nil
	}
	d.recheckAt = time.Now().Add(recheckEvery)
	// A map's order is random, so over several turns every row is read.
	refs := slices.Collect(maps.Keys(d.unreadable))
	refs = refs[:min(len(refs), maxRecheck)]
	if time.Now().After(d.retryAt) {
		refs, d.retryAt = slices.AppendSeq(refs, maps.Keys(d.failing)), time.Now().Add(retryFailingEvery)
	}
	if err := l.Store.ReadRouting(ctx, refs, l.putBack); err != nil {
		return err
	}
	if !d.mended {
		return nil
	}
	for refs := range slices.Chunk(slices.Collect(maps.Keys(d.dependent)), maxRecheck) {
		if err := l.Store.ReadRouting(ctx, refs, l.putBack); err != nil {
			return err
		}
	}
	d.mended = false
	return nil
}

// putBack takes a row that may be newer than the board. As after a load, following the log puts that right.
func (l *loop) putBack(row store.Row) {
	delete(l.damage.dependent, row.Ref)
	if row.Unreadable != nil {
		l.setAsideUnreadable(row)
		return
	}
	if l.damage.unreadable.has(row.Ref) {
		l.Log.Info("the router can read a row again", "kind", row.Ref.Kind, "id", row.Ref.ID)
		delete(l.damage.unreadable, row.Ref)
		l.damage.mended = true
	}
	l.board.Put(row.Entity, row.LastGiven)
}
