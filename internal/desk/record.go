package desk

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// Position is a place in the log. A restored database reuses sequences, so
// only the event's id tells one history from another.
type Position struct {
	Sequence int64
	EventID  uuid.UUID
}

// Record is an event as the log stores it. Most readers only pass its bytes on,
// so it is decoded on demand, and once.
type Record struct {
	Position
	Type                                     EventType
	TicketID, AssigneeID, PreviousAssigneeID ID
	Body                                     []byte

	decode sync.Once
	event  *Event
	err    error
	check  sync.Once
	line   []byte
}

// sequenceRoom is left at the start of a new record's body, for Number to fill.
const sequenceRoom = len(`{"sequence":9223372036854775807`)

// NewRecord gives an event its id and encodes it. Number completes it.
func NewRecord(event *Event) *Record {
	event.ID = uuid.New()
	record := &Record{Position: Position{EventID: event.ID}, Type: event.Type, Body: event.encode(sequenceRoom), event: event}
	if event.Ticket != nil {
		record.TicketID = event.Ticket.ID
	}
	if event.Assignee != nil {
		record.AssigneeID = event.Assignee.ID
	}
	if event.PreviousAssignee != nil {
		record.PreviousAssigneeID = event.PreviousAssignee.ID
	}
	return record
}

// Unnumbered is a new record's JSON from after its sequence on.
func (r *Record) Unnumbered() []byte { return r.Body[sequenceRoom:] }

// Number adds the sequence that the commit gave, byte for byte as Postgres did.
func (r *Record) Number(sequence int64) {
	r.Sequence, r.event.Sequence = sequence, sequence
	start := strconv.AppendInt(append(make([]byte, 0, sequenceRoom), `{"sequence":`...), sequence, 10)
	r.Body = r.Body[sequenceRoom-len(start):]
	copy(r.Body, start)
	r.check.Do(func() { r.line = r.Body })
}

// Event decodes the record.
func (r *Record) Event() (*Event, error) {
	r.decode.Do(func() {
		if r.event == nil {
			r.event, r.err = DecodeEvent(r.Body)
		}
	})
	return r.event, r.err
}

// EventFilter selects records. Its zero value selects all.
type EventFilter struct {
	Types    []EventType
	TicketID ID
	// AssigneeID matches both sides of a transfer.
	AssigneeID ID
}

// Matches reports whether the filter selects the record.
func (f EventFilter) Matches(r *Record) bool {
	return (len(f.Types) == 0 || slices.Contains(f.Types, r.Type)) &&
		(f.TicketID == "" || f.TicketID == r.TicketID) &&
		(f.AssigneeID == "" || f.AssigneeID == r.AssigneeID || f.AssigneeID == r.PreviousAssigneeID)
}

// Line returns the record as one line of JSON. For a body that has been damaged
// into anything else it returns a stand-in, so that it can't break a whole page or stream.
func (r *Record) Line() []byte {
	r.check.Do(func() {
		if r.line = r.Body; !jsontext.Value(r.Body).IsValid() || bytes.ContainsAny(r.Body, "\r\n") {
			r.line = fmt.Appendf(nil, `{"sequence":%d,"id":"%s","type":%s,"unreadable":true}`, r.Sequence, r.EventID, MustMarshal(r.Type))
		}
	})
	return r.line
}
