package readmodel

import (
	"context"
	"maps"
	"slices"
	"sync"

	"allot/internal/desk"
)

// Counts are the sizes of indexes and the numbers of events, or changes to them.
type Counts map[string]int64

// AddEntities counts n entities that are listed as this one is.
func (c Counts) AddEntities(like desk.Entity, n int64) {
	for _, name := range indexes(like) {
		c[name] += n
	}
}

// AddEvents counts n events of a type.
func (c Counts) AddEvents(what desk.EventType, n int64) { c[eventCounter(what)] += n }

// Apply counts an event and its effects n times: -1 takes it back.
func (c Counts) Apply(event *desk.Event, n int64) {
	c.AddEvents(event.Type, n)
	for _, change := range event.Changes() {
		c.AddEntities(change.Was, -n)
		c.AddEntities(change.Is, n)
	}
}

// Step is one atomic write to a generation. It applies only to the watermark that it was made from.
type Step struct {
	// To starts as a copy of that watermark.
	To Watermark
	// Counts are added. That happens once only because the step moves the watermark, or changes its holes.
	Counts Counts
	// Totals replace counts. They are for a step that leaves the watermark as it is, and so could apply twice.
	Totals Counts
	// Held marks a step of the repair that holds the read model still.
	Held bool

	from    Watermark
	changes map[desk.Ref]desk.Change
	// filling is true if the entities are counted already.
	filling bool
}

// NewStep starts a step that changes nothing.
func NewStep(from Watermark) *Step {
	step := &Step{To: from, Counts: Counts{}, from: from, changes: map[desk.Ref]desk.Change{}}
	step.To.Holes = slices.Clone(from.Holes)
	return step
}

// Add appends the next event of the log. Each entity is written once, however many events change it.
func (s *Step) Add(at desk.Position, event *desk.Event) {
	s.To.Position = at
	s.Counts.AddEvents(event.Type, 1)
	for _, change := range event.Changes() {
		if first, seen := s.changes[change.Is.Ref()]; seen {
			change.Was = first.Was
		}
		s.changes[change.Is.Ref()] = change
	}
}

// Fill makes this a step that copies rows, which are counted already.
func (s *Step) Fill(entities []desk.Entity) {
	s.filling = true
	for _, entity := range entities {
		s.changes[entity.Ref()] = desk.Change{Is: entity}
	}
}

// buffers hold the values of a step until Redis has answered.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Advance applies the step, writing each entity only if it is newer than the
// one stored. It fails with ErrMoved unless Redis still holds the watermark that
// the step follows: after a flush in between, it would leave a hole under a valid watermark.
func (m *Model) Advance(ctx context.Context, step *Step) error {
	k := m.keys()
	start := k.prefix(step.from.Generation)
	args := make([]any, 0, 5+10*len(step.changes))
	args = append(args, step.from.position(), step.To.encode(), step.To.Sequence, step.from.Slot == Live && !step.Held, len(step.changes))
	expected, edits := make([]any, 0, len(step.changes)), map[string]*indexEdit{}
	edit := func(name string) *indexEdit {
		if edits[name] == nil {
			edits[name] = new(indexEdit)
		}
		return edits[name]
	}
	values := buffers.Get().(*[]byte)
	defer buffers.Put(values)
	*values = (*values)[:0]
	for ref, change := range step.changes {
		key, was, is := start+entityKey(ref), indexes(change.Was), indexes(change.Is)
		from := len(*values)
		*values = appendValue(*values, key[len(start):], change.Is, is)
		args = append(args, key, (*values)[from:])
		if change.Was == nil {
			expected = append(expected, -1)
		} else {
			expected = append(expected, change.Was.Revision())
		}
		if slices.Equal(was, is) {
			continue
		}
		for _, name := range was {
			if !slices.Contains(is, name) {
				edit(name).removed = append(edit(name).removed, string(ref.ID))
			}
		}
		for _, name := range is {
			if !slices.Contains(was, name) {
				edit(name).added = append(edit(name).added, scoreIn(name, change.Is), string(ref.ID))
			}
		}
	}
	args = append(args, expected...)

	// Counts follow the events and not what Redis had, so they expose an index that has lost members.
	counts, countsKey := maps.Clone(step.Counts), any(start+"counts")
	for name, e := range edits {
		key := start + "index:" + name
		args = appendCommands(appendCommands(args, "ZREM", key, e.removed), "ZADD", key, e.added)
		if !step.filling {
			counts[name] += int64(len(e.added)/2 - len(e.removed))
		}
	}
	for name, change := range counts {
		if change != 0 {
			args = append(args, 4, "HINCRBY", countsKey, name, change)
		}
	}
	for name, total := range step.Totals {
		args = append(args, 4, "HSET", countsKey, name, total)
	}
	return m.write(ctx, advanceScript, []string{k.slot(step.from.Slot), k.hold()}, args...)
}

// indexEdit holds the arguments of a ZREM and a ZADD.
type indexEdit struct{ removed, added []any }

func appendCommands(args []any, command, key string, operands []any) []any {
	const most = 1000 // Lua unpacks only so many at once.
	for part := range slices.Chunk(operands, most) {
		args = append(append(args, 2+len(part), command, key), part...)
	}
	return args
}
