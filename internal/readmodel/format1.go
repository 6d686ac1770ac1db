package readmodel

import (
	"context"
	"errors"
	"slices"
)

// Format 1 named neither its database nor its format, so only a watermark can tell whose its keys are.
var format1 = keys{family: "{allot}:", root: "{allot}:"}

// Format1Watermarks returns the watermarks that format 1 has left, of this deployment or of another.
func (m *Model) Format1Watermarks(ctx context.Context) (marks []Watermark, err error) {
	for _, slot := range []Slot{Live, Next} {
		mark, _, err := readKeys(ctx, m.client, format1, slot)
		if err == nil {
			marks = append(marks, mark)
		} else if !errors.Is(err, ErrUnusable) {
			return nil, err
		}
	}
	return marks, nil
}

// EraseFormat1 deletes all of format 1's keys. The watermarks go last, so that an interrupted call leaves its proof of ownership.
func (m *Model) EraseFormat1(ctx context.Context) error {
	marks := format1.bothSlots()
	if err := m.server.scan(ctx, format1.root, func(keys []string) error {
		return m.server.unlink(ctx, slices.DeleteFunc(keys, func(key string) bool { return slices.Contains(marks, key) }))
	}); err != nil {
		return err
	}
	return m.server.unlink(ctx, marks)
}
