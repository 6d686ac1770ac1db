package desk

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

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
func Differences(a, b Entity) jsontext.Value { return fields.Changed(a, b, fields.Whole) }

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
	if err := fields.Read(doc, entity); err != nil {
		return nil, fmt.Errorf("decode %s: %w", kind, err)
	}
	return entity, nil
}

// Describe works out Before from Was.
func (e *Event) Describe(form fields.Form) {
	e.Before = Before{
		Ticket: changed(e.Was.Ticket, e.Ticket, form), Assignee: changed(e.Was.Assignee, e.Assignee, form),
		PreviousAssignee: changed(e.Was.PreviousAssignee, e.PreviousAssignee, form), Queue: changed(e.Was.Queue, e.Queue, form),
		Schedule: changed(e.Was.Schedule, e.Schedule, form), Settings: changed(e.Was.Settings, e.Settings, form),
	}
}

func changed[T any](was, is *T, form fields.Form) jsontext.Value {
	if was == nil {
		return nil
	}
	return fields.Changed(was, is, form)
}

// appendJSON works on a copy, as events are shared.
func (e Event) appendJSON(out []byte) []byte {
	e.Describe(fields.Served)
	return fields.Append(out, &e)
}

// AppendPacked writes the event as the log stores it, without what its columns say.
func (e Event) AppendPacked(out []byte) []byte {
	form := fields.Packed(e.RecordedAt)
	e.Sequence, e.ID, e.Type = 0, uuid.Nil, ""
	e.Describe(form)
	return fields.AppendAs(out, &e, form)
}

// decode takes types and fields that it doesn't know, and works out Was from Before.
func (e *Event) decode(body []byte) error {
	if err := fields.Read(body, e); err != nil {
		return fmt.Errorf("decode event: %w", err)
	}
	err := errors.Join(
		restore(&e.Was.Ticket, e.Ticket, e.Before.Ticket, e.RecordedAt),
		restore(&e.Was.Assignee, e.Assignee, e.Before.Assignee, e.RecordedAt),
		restore(&e.Was.PreviousAssignee, e.PreviousAssignee, e.Before.PreviousAssignee, e.RecordedAt),
		restore(&e.Was.Queue, e.Queue, e.Before.Queue, e.RecordedAt),
		restore(&e.Was.Schedule, e.Schedule, e.Before.Schedule, e.RecordedAt),
		restore(&e.Was.Settings, e.Settings, e.Before.Settings, e.RecordedAt),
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

func restore[T any](was **T, is *T, old jsontext.Value, origin time.Time) (err error) {
	if is != nil && old != nil {
		*was, err = fields.Overlay(is, old, origin)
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
