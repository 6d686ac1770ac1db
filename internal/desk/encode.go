package desk

import (
	"bytes"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Entities and events are encoded by hand: by reflection that was the write
// path's largest cost. A test holds each encoder to its struct's tags.

// maxFields is the most that an entity has.
const maxFields = 20

// object is a JSON object that remembers where each member ends, so that two
// versions of an entity can be compared member by member.
type object struct {
	json []byte
	ends [maxFields]int32
	// members is 0 in an entity that was decoded.
	members int
}

// key starts a member. The first one's comma becomes the opening brace.
func (o *object) key(name string) []byte {
	return append(append(append(o.json, ',', '"'), name...), '"', ':')
}

func (o *object) end(json []byte) {
	o.json, o.ends[o.members] = json, int32(len(json)) //nolint:gosec // Every field has a limit.
	o.members++
}

func (o *object) close() {
	o.json = append(o.json, '}')
	o.json[0] = '{'
}

func (o *object) member(i int) []byte {
	if i == 0 {
		return o.json[1:o.ends[0]]
	}
	return o.json[o.ends[i-1]+1 : o.ends[i]]
}

// raw takes nil for null.
func (o *object) raw(name string, value []byte) {
	if value == nil {
		value = []byte("null")
	}
	o.end(append(o.key(name), value...))
}

func (o *object) number(name string, n int64) { o.end(strconv.AppendInt(o.key(name), n, 10)) }
func (o *object) text(name, text string)      { o.end(appendText(o.key(name), text)) }

func (o *object) optionalText(name string, text *string) {
	if text == nil {
		o.raw(name, nil)
	} else {
		o.text(name, *text)
	}
}

func (o *object) id(name string, id ID) {
	if id == "" {
		o.raw(name, nil)
	} else {
		o.text(name, string(id))
	}
}

func (o *object) time(name string, t *time.Time) {
	if t == nil {
		o.raw(name, nil)
	} else {
		o.end(appendTime(o.key(name), *t))
	}
}

func list[T any](o *object, name string, items []T, appendItem func([]byte, T) []byte) {
	json := append(o.key(name), '[')
	for i, item := range items {
		if i > 0 {
			json = append(json, ',')
		}
		json = appendItem(json, item)
	}
	o.end(append(json, ']'))
}

func appendText[T ~string](json []byte, text T) []byte {
	json, _ = jsontext.AppendQuote(json, text) // It fails only on invalid UTF-8, which is refused on the way in.
	return json
}

func appendTime(json []byte, t time.Time) []byte {
	return append(t.AppendFormat(append(json, '"'), time.RFC3339Nano), '"')
}

func appendPass(json []byte, pass Pass) []byte {
	json = appendText(append(json, `{"assignee_id":`...), pass.AssigneeID)
	return append(appendTime(append(json, `,"at":`...), pass.At), '}')
}

// renew returns an empty object with room for the next version of this one.
func (o *object) renew(typical int) object {
	return object{json: make([]byte, 0, max(typical, len(o.json)+64))}
}

func (a *Assignee) seal() {
	a.doc = a.doc.renew(160)
	o := &a.doc
	o.id("id", a.ID)
	o.optionalText("name", a.Name)
	o.text("status", string(a.Status))
	o.number("capacity", a.Capacity)
	o.number("load", a.Load)
	o.number("update_id", a.UpdateID)
	list(o, "queues", a.Queues, appendText)
	list(o, "skills", a.Skills, appendText)
	o.close()
}

func (t *Ticket) seal() {
	t.doc = t.doc.renew(448 + len(t.Attributes))
	o := &t.doc
	o.id("id", t.ID)
	o.optionalText("subject", t.Subject)
	o.text("priority", string(t.Priority))
	o.text("status", string(t.Status))
	o.id("assignee_id", t.AssigneeID)
	o.id("last_assignee_id", t.LastAssigneeID)
	o.end(append(o.key("attributes"), t.Attributes.text()...))
	o.number("version", t.Version)
	o.time("created_at", &t.CreatedAt)
	o.time("updated_at", &t.UpdatedAt)
	o.id("queue_id", t.QueueID)
	list(o, "skills", t.Skills, appendText)
	o.number("weight", t.Weight)
	o.time("queued_at", t.QueuedAt)
	o.time("offer_expires_at", t.OfferExpiresAt)
	list(o, "passed_by", t.PassedBy, appendPass)
	o.raw("escalation", marshalUnlessNil(t.Escalation))
	o.id("review_of", t.ReviewOf)
	o.close()
}

func (q *Queue) seal() {
	q.doc = q.doc.renew(256)
	o := &q.doc
	o.id("id", q.ID)
	o.optionalText("name", q.Name)
	o.text("strategy", string(q.Strategy))
	o.number("offer_timeout_seconds", q.OfferTimeoutSeconds)
	o.id("overflow_queue_id", q.OverflowQueueID)
	o.raw("overflow_after_seconds", marshalUnlessNil(q.OverflowAfterSeconds))
	o.number("version", q.Version)
	o.end(strconv.AppendBool(o.key("deleted"), q.Deleted))
	o.close()
}

func marshalUnlessNil[T any](value *T) []byte {
	if value == nil {
		return nil
	}
	return MustMarshal(value)
}

// changedMembers appends, as an object, the members of was that differ in is.
func changedMembers(json []byte, was, is *object) []byte {
	json = append(json, '{')
	empty := len(json)
	for i := range was.members {
		if member := was.member(i); !bytes.Equal(member, is.member(i)) {
			if len(json) > empty {
				json = append(json, ',')
			}
			json = append(json, member...)
		}
	}
	return append(json, '}')
}

// Differences returns, as a JSON object, the fields of a that differ in b, or
// nil if they are the same. Both must be of one kind. It goes by their fields,
// not by any JSON that they were copied with.
func Differences(a, b Entity) jsontext.Value {
	if json := changedMembers(nil, resealed(a), resealed(b)); string(json) != "{}" {
		return json
	}
	return nil
}

func resealed(entity Entity) *object {
	var again Entity
	switch e := entity.(type) {
	case *Assignee:
		again = new(*e)
	case *Ticket:
		again = new(*e)
	case *Queue:
		again = new(*e)
	}
	again.seal()
	return again.encoding()
}

// encode returns the event's members but its sequence, each after a comma, and
// the closing brace. Room is left in front for the rest.
func (e *Event) encode(room int) []byte {
	size := room + 640
	for _, change := range e.Changes() {
		size += len(change.Is.JSON())
	}
	o := &object{json: make([]byte, room, size)}
	o.text("id", e.ID.String())
	o.text("type", string(e.Type))
	o.time("occurred_at", &e.OccurredAt)
	o.time("recorded_at", &e.RecordedAt)
	o.text("actor", e.Actor)
	o.optionalText("on_behalf_of", e.OnBehalfOf)
	o.text("correlation_id", e.CorrelationID)
	o.text("command", e.Command)
	o.optionalText("reason", e.Reason)
	json := append(e.AppendMembers(append(o.json, ',')), `,"before":{`...)
	json = appendBefore(json, `"ticket":`, e.Was.Ticket, e.Ticket)
	json = appendBefore(json, `"assignee":`, e.Was.Assignee, e.Assignee)
	json = appendBefore(json, `"previous_assignee":`, e.Was.PreviousAssignee, e.PreviousAssignee)
	json = appendBefore(json, `"queue":`, e.Was.Queue, e.Queue)
	return append(json, "}}"...)
}

func appendBefore[T any, P interface {
	*T
	Entity
}](json []byte, key string, was, is P) []byte {
	if was == nil {
		return json
	}
	if json[len(json)-1] != '{' {
		json = append(json, ',')
	}
	old := was.encoding()
	if old.members == 0 {
		old = resealed(was)
	}
	return changedMembers(append(json, key...), old, is.encoding())
}

// AppendMembers appends the entities as the members of a JSON object, without its braces.
func (e Entities) AppendMembers(json []byte) []byte {
	json = appendEntity(append(json, `"ticket":`...), e.Ticket)
	json = appendEntity(append(json, `,"assignee":`...), e.Assignee)
	json = appendEntity(append(json, `,"previous_assignee":`...), e.PreviousAssignee)
	return appendEntity(append(json, `,"queue":`...), e.Queue)
}

func appendEntity[T any, P interface {
	*T
	Entity
}](json []byte, entity P) []byte {
	if entity == nil {
		return append(json, "null"...)
	}
	return append(json, entity.JSON()...)
}
