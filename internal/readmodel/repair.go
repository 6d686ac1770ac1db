package readmodel

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"allot/internal/desk"
)

// holdTerm is the longest that a repair, or one that died, delays the replicator.
const holdTerm = time.Second

// Found is what Redis holds for an entity.
type Found struct {
	Ref   desk.Ref
	value string
	// sound is false if the key has the wrong type, or an index lacks the entity.
	sound bool
}

// Is reports whether Redis holds exactly that entity, or nothing for nil.
func (f Found) Is(entity desk.Entity) bool { return f.sound && f.value == f.valueOf(entity) }

func (f Found) valueOf(entity desk.Entity) string {
	if entity == nil {
		return ""
	}
	return string(appendValue(nil, entityKey(f.Ref), entity, indexes(entity)))
}

// Inspect reads entities of the live generation, with their watermark.
func (m *Model) Inspect(ctx context.Context, kind desk.Kind, ids []desk.ID) (Watermark, []Found, error) {
	found, keys := make([]Found, len(ids)), make([]any, len(ids))
	for i, id := range ids {
		found[i].Ref = desk.Ref{Kind: kind, ID: id}
		keys[i] = entityKey(found[i].Ref)
	}
	w, words, err := readReply(m.run(ctx, inspectScript, m.keys().live(), keys...))
	if err != nil {
		return w, nil, err
	}
	for i := range found {
		found[i].value, found[i].sound = words[2*i], words[2*i+1] == "1"
	}
	return w, found, nil
}

// Fix replaces what was found with the truth, which is nil if nothing should be there.
type Fix struct {
	Found Found
	Truth desk.Entity
}

// Repair applies fixes that are true at the watermark. It fails with ErrMoved
// if the watermark or any of the bytes have changed, so it never overwrites newer data.
func (m *Model) Repair(ctx context.Context, at Watermark, fixes []Fix) error {
	args := []any{at.position()}
	for _, fix := range fixes {
		args = append(args, entityKey(fix.Found.Ref), fix.Found.value, fix.Found.valueOf(fix.Truth))
	}
	return m.write(ctx, repairScript, m.keys().live(), args...)
}

// Hold has the replicator wait while work runs, so that a repair can win its
// race on a busy system. Nothing's correctness rests on it.
func (m *Model) Hold(ctx context.Context, work func() error) error {
	holdKey := m.keys().hold()
	call := func(command ...any) error {
		ctx, cancel := context.WithTimeout(ctx, writeTimeout)
		defer cancel()
		return m.client.Do(ctx, command...).Err()
	}
	if err := call("set", holdKey, "1", "px", holdTerm.Milliseconds()); err != nil {
		return err
	}
	return errors.Join(work(), call("del", holdKey))
}

// Counts reads every counter of the live generation.
func (m *Model) Counts(ctx context.Context) (Watermark, Counts, error) {
	w, words, err := readReply(m.run(ctx, countsScript, m.keys().live()))
	if err != nil {
		return w, nil, err
	}
	counts, err := parseCounts(words)
	delete(counts, "@")
	return w, counts, err
}

func parseCounts(words []string) (Counts, error) {
	counts := make(Counts, len(words)/2)
	for pair := range slices.Chunk(words, 2) {
		n, err := strconv.ParseInt(pair[1], 10, 64)
		if err != nil {
			return nil, ErrDamaged
		}
		counts[pair[0]] = n
	}
	return counts, nil
}

// Keys is one page of what the live generation holds.
type Keys struct {
	Entities map[desk.Kind][]desk.ID
	Indexes  []string
	// Dropped counts keys that could be nothing of Allot's, and are gone.
	Dropped int64
}

// Scan visits every key of the generation, and deletes those that have no place in any.
func (m *Model) Scan(ctx context.Context, w Watermark, visit func(Keys) error) error {
	k := m.keys()
	return m.scanOwn(ctx, k, func(keys []string) error {
		page := Keys{Entities: map[desk.Kind][]desk.ID{}}
		var doubtful, misnamed []string
		for _, key := range keys {
			rest, live := strings.CutPrefix(key, k.prefix(w.Generation))
			kind, name, _ := strings.Cut(rest, ":")
			if !live || !slices.Contains(desk.Kinds, desk.Kind(kind)) {
				doubtful = append(doubtful, key)
				if live && kind == "index" {
					page.Indexes = append(page.Indexes, name)
				}
			} else if id, err := desk.ParseID(name); err != nil {
				misnamed = append(misnamed, key)
			} else {
				page.Entities[desk.Kind(kind)] = append(page.Entities[desk.Kind(kind)], id)
			}
		}
		malformed, err := m.drop(ctx, k, doubtful)
		if err != nil {
			return err
		}
		page.Dropped = malformed + int64(len(misnamed))
		if err := m.server.unlink(ctx, misnamed); err != nil {
			return err
		}
		return visit(page)
	})
}

// Trim removes members that don't belong from those indexes that are larger
// than their count, and returns how many.
func (m *Model) Trim(ctx context.Context, w Watermark, names []string) (removed int64, err error) {
	for page := range slices.Chunk(names, scanPage) {
		surplus, err := m.run(ctx, surplusScript, m.keys().live(), arguments(page)...).StringSlice()
		if err != nil {
			return removed, err
		}
		for _, name := range surplus {
			for cursor, first := uint64(0), true; first || cursor != 0; first = false {
				var n int64
				if n, cursor, err = m.trimFrom(ctx, w, name, cursor); err != nil {
					return removed, err
				}
				removed += n
			}
		}
	}
	return removed, nil
}

func (m *Model) trimFrom(ctx context.Context, w Watermark, name string, cursor uint64) (removed int64, next uint64, err error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	k := m.keys()
	key := k.prefix(w.Generation) + "index:" + name
	pairs, next, err := m.client.ZScan(ctx, key, cursor, "", scanPage).Result()
	if err != nil {
		return 0, 0, err
	}
	args := []any{key, name, k.prefix(w.Generation) + entityKey(desk.Ref{Kind: kindOfIndex(name)})}
	for pair := range slices.Chunk(pairs, 2) {
		args = append(args, pair[0])
	}
	removed, err = m.run(ctx, trimScript, k.live(), args...).Int64()
	return removed, next, err
}
