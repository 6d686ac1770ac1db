package store

import (
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"allot/internal/desk"
)

// Absent is the revision of a row that doesn't exist.
const Absent = -1

// Batch is everything that one commit checks and writes.
type Batch struct {
	ID    uuid.UUID
	Basis Basis
	// Read holds the revision, as of Basis, of every row that a decision read.
	Read     map[desk.Ref]int64
	Records  []*desk.Record
	Outcomes []Outcome
}

// Writes is false if the batch only has reads to check.
func (b *Batch) Writes() bool { return len(b.Records)+len(b.Outcomes) > 0 }

// row is the net change of a batch to one entity.
type row struct {
	desk.Entity
	was, last, given int64
}

func (r *row) id() desk.ID              { return r.Ref().ID }
func (r *row) read() int64              { return r.was }
func (r *row) lastEvent() int64         { return r.last }
func (r *row) assignee() *desk.Assignee { return r.Entity.(*desk.Assignee) }
func (r *row) ticket() *desk.Ticket     { return r.Entity.(*desk.Ticket) }
func (r *row) queue() *desk.Queue       { return r.Entity.(*desk.Queue) }

// Message is a Batch as the arguments of allot_commit, ready to be sent again unchanged.
type Message struct {
	args []any
	size int
}

// encode, with mustBeNext, has the batch refused if anything at all has committed since its Basis.
func (b *Batch) encode(mustBeNext bool) Message {
	changed := make(map[desk.Ref]*row, len(b.Read))
	rows := map[desk.Kind][]*row{}
	stats := desk.Stats{Tickets: map[desk.TicketStatus]int64{}, Events: map[desk.EventType]int64{}}
	size := 0
	for i, record := range b.Records {
		event := recorded(record)
		stats.Count(event)
		size += len(record.Body)
		for _, change := range event.Changes() {
			ref := change.Is.Ref()
			r := changed[ref]
			if r == nil {
				r = &row{was: b.Read[ref]}
				changed[ref], rows[ref.Kind] = r, append(rows[ref.Kind], r)
			}
			r.Entity, r.last = change.Is, int64(i+1)
		}
		if event.GaveTicket() {
			changed[event.Assignee.Ref()].given = int64(i + 1)
		}
	}
	var guards []desk.Ref
	for ref := range b.Read {
		if changed[ref] == nil {
			guards = append(guards, ref)
		}
	}

	a, t, q, e, o := rows[desk.KindAssignee], rows[desk.KindTicket], rows[desk.KindQueue], b.Records, b.Outcomes
	return Message{size: size, args: []any{
		b.ID[:], b.Basis.Number, b.Basis.Batch[:], mustBeNext, encodeCounts(stats),

		texts(guards, func(g desk.Ref) desk.Kind { return g.Kind }),
		texts(guards, func(g desk.Ref) desk.ID { return g.ID }),
		bigints(guards, func(g desk.Ref) int64 { return b.Read[g] }),

		texts(a, (*row).id), bigints(a, (*row).read), bigints(a, (*row).Revision), bigints(a, (*row).lastEvent),
		bigints(a, func(r *row) int64 { return r.given }),
		bigints(a, func(r *row) int64 { return r.assignee().Load }),
		texts(a, func(r *row) desk.AssigneeStatus { return r.assignee().Status }),
		texts(a, func(r *row) string { return joinIDs(r.assignee().Queues) }),

		texts(t, (*row).id), bigints(t, (*row).read), bigints(t, (*row).Revision), bigints(t, (*row).lastEvent),
		timestamps(t, func(r *row) time.Time { return r.ticket().CreatedAt }),
		bigints(t, func(r *row) int64 { return r.ticket().Weight }),
		texts(t, func(r *row) desk.TicketStatus { return r.ticket().Status }),
		texts(t, func(r *row) desk.ID { return r.ticket().AssigneeID }),
		texts(t, func(r *row) desk.ID { return r.ticket().QueueID }),
		texts(t, func(r *row) desk.EscalationState { return escalationState(r.ticket()) }),

		texts(q, (*row).id), bigints(q, (*row).read), bigints(q, (*row).Revision), bigints(q, (*row).lastEvent),
		booleans(q, func(r *row) bool { return r.queue().Deleted }),
		texts(q, func(r *row) desk.ID { return r.queue().OverflowQueueID }),
		texts(q, (*row).JSON),

		uuids(e, func(r *desk.Record) uuid.UUID { return r.EventID }),
		texts(e, func(r *desk.Record) desk.EventType { return r.Type }),
		texts(e, func(r *desk.Record) desk.ID { return r.TicketID }),
		texts(e, func(r *desk.Record) desk.ID { return r.AssigneeID }),
		texts(e, func(r *desk.Record) desk.ID { return r.PreviousAssigneeID }),
		texts(e, queueOf),

		uuids(o, func(o Outcome) uuid.UUID { return o.Key }),
		uuids(o, func(o Outcome) uuid.UUID { return o.Fingerprint }),
		bigints(o, func(o Outcome) int64 { return o.Sequence }),
		booleans(o, func(o Outcome) bool { return o.Created }),
		texts(o, func(o Outcome) []byte { return o.Body }),

		texts(a, (*row).JSON), texts(t, (*row).JSON), texts(e, (*desk.Record).Unnumbered),
	}}
}

// recorded returns the event of a record that this node made, which needs no decoding.
func recorded(record *desk.Record) *desk.Event {
	event, _ := record.Event()
	return event
}

func queueOf(record *desk.Record) desk.ID {
	if queue := recorded(record).Queue; queue != nil {
		return queue.ID
	}
	return ""
}

func escalationState(ticket *desk.Ticket) desk.EscalationState {
	if ticket.Escalation == nil {
		return ""
	}
	return ticket.Escalation.State
}

// joinIDs separates with a tab, which no id holds.
func joinIDs(ids []desk.ID) string {
	var joined strings.Builder
	for i, id := range ids {
		if i > 0 {
			joined.WriteByte('\t')
		}
		joined.WriteString(string(id))
	}
	return joined.String()
}

func encodeCounts(stats desk.Stats) string {
	var changes []string
	for status, n := range stats.Tickets {
		changes = append(changes, fmt.Sprintf(`["tickets","%s",%d]`, status, n))
	}
	for what, n := range stats.Events {
		changes = append(changes, fmt.Sprintf(`["events","%s",%d]`, what, n))
	}
	return "[" + strings.Join(changes, ",") + "]"
}
