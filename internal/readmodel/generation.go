package readmodel

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"allot/internal/desk"
)

const scanPage = 1000

var bothSlots = []string{string(Live), string(Next)}

// Begin starts an empty generation in the Next slot, in place of any that was there.
func (m *Model) Begin(ctx context.Context, at desk.Position) (generation string, err error) {
	w := Watermark{Generation: randomHex(), Position: at, CompleteAt: time.UnixMicro(0), nonce: randomHex()}
	return w.Generation, m.write(ctx, beginScript, []string{string(Next)}, w.encode(), at.Sequence)
}

// Switch makes the next generation live, in one step for all readers.
func (m *Model) Switch(ctx context.Context, next Watermark) error {
	return m.write(ctx, switchScript, bothSlots, next.position())
}

// Discard stops a generation from being read or written. Without a name, it is whichever the slot has.
func (m *Model) Discard(ctx context.Context, slot Slot, generation string) error {
	return m.write(ctx, discardScript, []string{string(slot)}, generation)
}

// scan visits every key of Allot's but the watermarks and the hold, a page at a time.
func (m *Model) scan(ctx context.Context, visit func(keys []string) error) error {
	for cursor := uint64(0); ; {
		keys, next, err := m.scanFrom(ctx, cursor)
		if err != nil {
			return err
		}
		keys = slices.DeleteFunc(keys, func(key string) bool { return key == holdKey || slices.Contains(bothSlots, key) })
		if err := visit(keys); err != nil || next == 0 {
			return err
		}
		cursor = next
	}
}

func (m *Model) scanFrom(ctx context.Context, cursor uint64) ([]string, uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	node, err := m.node(ctx)
	if err != nil {
		return nil, 0, err
	}
	return node.Scan(ctx, cursor, root+"*", scanPage).Result()
}

// drop deletes those of the keys that belong to no generation in use, or are malformed.
func (m *Model) drop(ctx context.Context, keys []string) (malformed int64, err error) {
	if len(keys) == 0 {
		return 0, nil
	}
	return m.run(ctx, dropScript, bothSlots, arguments(keys)...).Int64()
}

// Sweep deletes every generation that is no longer in use.
func (m *Model) Sweep(ctx context.Context) error {
	live, err := m.Watermark(ctx, Live)
	if err != nil && !errors.Is(err, ErrUnusable) {
		return err
	}
	return m.scan(ctx, func(keys []string) error {
		_, err := m.drop(ctx, slices.DeleteFunc(keys, func(key string) bool { return strings.HasPrefix(key, prefix(live.Generation)) }))
		return err
	})
}
