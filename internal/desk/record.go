package desk

import (
	"fmt"
	"sync"

	"github.com/google/uuid"
)

// Position is a place in the log. A restored database reuses sequences, so
// only the event's id tells one history from another.
type Position struct {
	Sequence int64
	EventID  uuid.UUID
}

// Record is one place in the log: its event, or why that can't be read.
type Record struct {
	Position
	Type                                     EventType
	TicketID, AssigneeID, PreviousAssigneeID ID
	// Size is about how many bytes the event takes.
	Size int

	event *Event
	// An event that can't be read has what is stored for it instead.
	stored []byte
	err    error

	encode sync.Once
	line   []byte
}

// NewRecord gives a new event its id. Its sequence comes with the commit.
func NewRecord(event *Event) *Record {
	event.ID = uuid.New()
	record := &Record{Position: Position{EventID: event.ID}, Type: event.Type, event: event}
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

// Number sets the sequence that the commit gave.
func (r *Record) Number(sequence int64) { r.Sequence, r.event.Sequence = sequence, sequence }

// Decode reads what is stored for the record. That may leave out the sequence, id and type.
func (r *Record) Decode(stored []byte) {
	r.Size, r.event = len(stored), &Event{Sequence: r.Sequence, ID: r.EventID, Type: r.Type}
	if err := r.event.decode(stored); err != nil {
		r.Spoil(stored, err)
	}
}

// Spoil marks the record as unreadable.
func (r *Record) Spoil(stored []byte, why error) { r.event, r.stored, r.err = nil, stored, why }

// Event returns the record's event, which is shared and must not be changed.
func (r *Record) Event() (*Event, error) { return r.event, r.err }

// Payload is the event's JSON, or whatever is stored for one that can't be read.
func (r *Record) Payload() []byte {
	if r.err != nil {
		return r.stored
	}
	return r.Line()
}

// Line returns the record as one line of JSON. For an event that can't be read
// it returns a stand-in, so that one can't break a whole page or stream.
func (r *Record) Line() []byte {
	r.encode.Do(func() {
		if r.err == nil {
			r.line = r.event.appendJSON(make([]byte, 0, r.Size+512))
		} else {
			r.line = fmt.Appendf(nil, `{"sequence":%d,"id":"%s","type":%s,"unreadable":true}`, r.Sequence, r.EventID, MustMarshal(r.Type))
		}
	})
	return r.line
}
