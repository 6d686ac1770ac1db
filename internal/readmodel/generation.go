package readmodel

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"allot/internal/desk"
)

// Begin starts an empty generation in the Next slot, in place of any that was there.
func (m *Model) Begin(ctx context.Context, at desk.Position, erasures, drops int64) (generation string, err error) {
	w := Watermark{Generation: randomHex(), Position: at, Erasures: erasures, Drops: drops, CompleteAt: time.UnixMicro(0), nonce: randomHex()}
	return w.Generation, m.write(ctx, beginScript, []string{m.keys().slot(Next)}, w.encode(), at.Sequence)
}

// Switch makes the next generation live, in one step for all readers.
func (m *Model) Switch(ctx context.Context, next Watermark) error {
	return m.write(ctx, switchScript, m.keys().bothSlots(), next.position())
}

// Discard stops a generation from being read or written. Without a name, it is whichever the slot has.
func (m *Model) Discard(ctx context.Context, slot Slot, generation string) error {
	return m.write(ctx, discardScript, []string{m.keys().slot(slot)}, generation)
}

// scanOwn visits the workspace's keys of this and older formats, but for those that are of no generation.
func (m *Model) scanOwn(ctx context.Context, k keys, visit func(keys []string) error) error {
	fixed := append(k.bothSlots(), k.hold(), k.tidy())
	return m.server.scan(ctx, k.family, func(keys []string) error {
		return visit(slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(fixed, key) || k.ofNewerFormat(key) }))
	})
}

// drop deletes those of the keys that belong to no generation in use, or are malformed.
func (m *Model) drop(ctx context.Context, k keys, keys []string) (malformed int64, err error) {
	if len(keys) == 0 {
		return 0, nil
	}
	return m.run(ctx, dropScript, k.bothSlots(), arguments(keys)...).Int64()
}

// Sweep deletes every generation that is no longer in use, and all keys of older formats.
func (m *Model) Sweep(ctx context.Context) error {
	k, sweeping := m.keys(), "sweeping "+randomHex()
	// A Redis that is full refuses these two writes. That only costs an erasure a sweep of its own.
	_ = m.write(ctx, tidyScript, k.live(), "", sweeping)
	live, _, err := readKeys(ctx, m.client, k, Live)
	if err != nil && !errors.Is(err, ErrUnusable) {
		return err
	}
	err = m.scanOwn(ctx, k, func(keys []string) error {
		_, err := m.drop(ctx, k, slices.DeleteFunc(keys, func(key string) bool { return strings.HasPrefix(key, k.prefix(live.Generation)) }))
		return err
	})
	if err == nil {
		_ = m.write(ctx, tidyScript, k.live(), sweeping, live.Generation)
	}
	return err
}

// Tidy reports whether a sweep would find nothing. A sweep scans all of Redis, which is too slow for every erasure.
func (m *Model) Tidy(ctx context.Context) (bool, error) {
	k := m.keys()
	live, values, err := readKeys(ctx, m.client, k, Live, k.tidy())
	if errors.Is(err, ErrUnusable) {
		return false, nil
	}
	return err == nil && values[0] == live.Generation, err
}

// DropHeld deletes the list and the count of what an assignee holds, once the count is 0. Their names have the assignee's id.
func (m *Model) DropHeld(ctx context.Context, assignee desk.ID) error {
	return m.write(ctx, unholdScript, m.keys().live(), heldIndex(assignee))
}

// Erase deletes all of the workspace's keys. The watermarks go first, so that no step can apply behind it.
func (m *Model) Erase(ctx context.Context) error {
	k := m.keys()
	if err := m.server.unlink(ctx, k.bothSlots()); err != nil {
		return err
	}
	return m.server.scan(ctx, k.family, func(keys []string) error { return m.server.unlink(ctx, keys) })
}
