package desk

import (
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// oldValues returns a JSON object of the fields of was that differ in is.
// It reflects, so that a new field can't be left out of the log.
func oldValues[T any](was, is *T) jsontext.Value {
	if was == nil {
		return nil
	}
	object := append(make([]byte, 0, 128), '{')
	old, current := reflect.ValueOf(was).Elem(), reflect.ValueOf(is).Elem()
	for i := range old.NumField() {
		field := old.Field(i)
		if !field.CanInterface() || sameValue(field, current.Field(i)) {
			continue
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		object = append(object, '"')
		object = append(object, old.Type().Field(i).Tag.Get("json")...)
		object = append(object, '"', ':')
		object = append(object, MustMarshal(field.Addr().Interface())...)
	}
	return append(object, '}')
}

func sameValue(a, b reflect.Value) bool {
	if a.Kind() == reflect.Slice {
		return a.Len() == 0 && b.Len() == 0 || reflect.DeepEqual(a.Interface(), b.Interface())
	}
	return a.Equal(b) || a.Kind() == reflect.Pointer && reflect.DeepEqual(a.Interface(), b.Interface())
}

// Differences returns, as a JSON object, the fields of a that differ in b, or
// nil if they are the same. Both must be of one kind.
func Differences(a, b Entity) jsontext.Value {
	var object jsontext.Value
	switch a := a.(type) {
	case *Assignee:
		object = oldValues(a, b.(*Assignee))
	case *Ticket:
		object = oldValues(a, b.(*Ticket))
	case *Queue:
		object = oldValues(a, b.(*Queue))
	}
	if string(object) == "{}" {
		return nil
	}
	return object
}

// restore is the inverse of oldValues.
func restore[T any](was **T, is *T, old jsontext.Value, overlay func(*T, jsontext.Value) error) error {
	if is == nil || old == nil {
		return nil
	}
	*was = new(*is)
	return overlay(*was, old)
}

// Decoding writes through pointers and into slices, so each overlay first
// copies the ones that it shares with the entity it was copied from.

func (a *Assignee) overlay(fields jsontext.Value) error {
	a.doc, a.Name, a.Queues, a.Skills = nil, clone(a.Name), slices.Clone(a.Queues), slices.Clone(a.Skills)
	return json.Unmarshal(fields, (*assigneeFields)(a))
}

func (t *Ticket) overlay(fields jsontext.Value) error {
	t.doc, t.Subject, t.Skills, t.PassedBy = nil, clone(t.Subject), slices.Clone(t.Skills), slices.Clone(t.PassedBy)
	t.QueuedAt, t.OfferExpiresAt, t.Escalation = clone(t.QueuedAt), clone(t.OfferExpiresAt), clone(t.Escalation)
	return json.Unmarshal(fields, (*ticketFields)(t))
}

func (q *Queue) overlay(fields jsontext.Value) error {
	q.doc, q.Name, q.OverflowAfterSeconds = nil, clone(q.Name), clone(q.OverflowAfterSeconds)
	return json.Unmarshal(fields, (*queueFields)(q))
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
