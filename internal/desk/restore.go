package desk

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// restore works out what an entity was, from what it is and the event's before.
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
	a.doc, a.Name, a.Queues, a.Skills = object{}, clone(a.Name), slices.Clone(a.Queues), slices.Clone(a.Skills)
	return json.Unmarshal(fields, (*assigneeFields)(a))
}

func (t *Ticket) overlay(fields jsontext.Value) error {
	t.doc, t.Subject, t.Skills, t.PassedBy = object{}, clone(t.Subject), slices.Clone(t.Skills), slices.Clone(t.PassedBy)
	t.QueuedAt, t.OfferExpiresAt, t.Escalation = clone(t.QueuedAt), clone(t.OfferExpiresAt), clone(t.Escalation)
	return json.Unmarshal(fields, (*ticketFields)(t))
}

func (q *Queue) overlay(fields jsontext.Value) error {
	q.doc, q.Name, q.OverflowAfterSeconds = object{}, clone(q.Name), clone(q.OverflowAfterSeconds)
	return json.Unmarshal(fields, (*queueFields)(q))
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
