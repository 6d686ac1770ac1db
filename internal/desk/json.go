package desk

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"allot/internal/fields"
)

// Format numbers all that is stored: the tables, the entities' and events' fields, and the read model's layout.
// It rises with any release that changes them, and Postgres then refuses the commits of older releases.
//
// Whatever is read from Postgres is decoded and encoded again, and a field that it lacks is zero.
// So a new field's zero value must be its default, and nothing that is stored needs rewriting.
const Format = 2

// JSON returns an entity as it is served.
func JSON(entity Entity) []byte { return fields.Append(make([]byte, 0, 512), entity) }

// Differences returns, as a JSON object, the fields of a that differ in b, or
// nil if they are the same. Both must be of one kind.
func Differences(a, b Entity) jsontext.Value { return fields.Changed(a, b, false) }

// DecodeEntity reads an entity that this or an earlier format wrote.
func DecodeEntity(kind Kind, doc []byte) (Entity, error) {
	var entity Entity
	switch kind {
	case KindAssignee:
		entity = new(Assignee)
	case KindTicket:
		entity = new(Ticket)
	case KindQueue:
		entity = new(Queue)
	case KindSchedule:
		entity = new(Schedule)
	case KindSettings:
		entity = new(Settings)
	default:
		return nil, fmt.Errorf("unknown kind of entity %q", kind)
	}
	if err := json.Unmarshal(doc, entity); err != nil {
		return nil, fmt.Errorf("decode %s: %w", kind, err)
	}
	return entity, nil
}

// Describe works out Before from Was, as it is served or else as it is stored.
func (e *Event) Describe(served bool) {
	e.Before = Before{
		Ticket: changed(e.Was.Ticket, e.Ticket, served), Assignee: changed(e.Was.Assignee, e.Assignee, served),
		PreviousAssignee: changed(e.Was.PreviousAssignee, e.PreviousAssignee, served), Queue: changed(e.Was.Queue, e.Queue, served),
		Schedule: changed(e.Was.Schedule, e.Schedule, served), Settings: changed(e.Was.Settings, e.Settings, served),
	}
}

func changed[T any](was, is *T, served bool) jsontext.Value {
	if was == nil {
		return nil
	}
	return fields.Changed(was, is, served)
}

// appendJSON works on a copy, as events are shared.
func (e Event) appendJSON(out []byte) []byte {
	e.Describe(true)
	return fields.Append(out, &e)
}

// decode takes types and fields that it doesn't know, and works out Was from Before.
func (e *Event) decode(body []byte) error {
	if err := json.Unmarshal(body, e); err != nil {
		return fmt.Errorf("decode event: %w", err)
	}
	err := errors.Join(
		restore(&e.Was.Ticket, e.Ticket, e.Before.Ticket),
		restore(&e.Was.Assignee, e.Assignee, e.Before.Assignee),
		restore(&e.Was.PreviousAssignee, e.PreviousAssignee, e.Before.PreviousAssignee),
		restore(&e.Was.Queue, e.Queue, e.Before.Queue),
		restore(&e.Was.Schedule, e.Schedule, e.Before.Schedule),
		restore(&e.Was.Settings, e.Settings, e.Before.Settings),
	)
	if e.Before = (Before{}); err != nil {
		return fmt.Errorf("decode event's before: %w", err)
	}
	changes := e.Changes()
	if e.Type == "" || len(changes) == 0 || slices.ContainsFunc(changes, func(c Change) bool { return c.Is.Ref().ID == "" }) {
		return errors.New("decode event: it lacks a type or an entity")
	}
	return nil
}

func restore[T any](was **T, is *T, old jsontext.Value) (err error) {
	if is != nil && old != nil {
		*was, err = fields.Overlay(is, old)
	}
	return err
}

// AsServed has the library write entities as JSON does.
var AsServed = json.WithMarshalers(json.MarshalFunc(func(entity Entity) ([]byte, error) { return JSON(entity), nil }))

// MustMarshal encodes a value built from checked input, so failure is a bug.
func MustMarshal[T any](value T, options ...json.Options) []byte {
	doc, err := json.Marshal(value, options...)
	if err != nil {
		panic(err)
	}
	return doc
}
