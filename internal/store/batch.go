package store

import (
	"slices"
	"strconv"

	"github.com/google/uuid"
	"github.com/lib/pq/oid"

	"allot/internal/desk"
	"allot/internal/fields"
)

// absent is the revision of a row that doesn't exist.
const absent = -1

// Batch is everything that one commit checks and writes.
type Batch struct {
	ID    uuid.UUID
	Basis Basis
	// Read holds, as of Basis, every row that a decision read.
	Read     map[desk.Ref]*Row
	Records  []*desk.Record
	Outcomes []Outcome
	// Heartbeats has one for each assignee at most.
	Heartbeats []*desk.Heartbeat
}

// Writes is false if the batch only has reads to check.
func (b *Batch) Writes() bool { return len(b.Records)+len(b.Outcomes)+len(b.Heartbeats) > 0 }

func (r *Row) revision() int64 {
	if r.Entity == nil {
		return absent
	}
	return r.Entity.Revision()
}

// The arrays that allot_commit takes, in order.
const (
	batches = iota
	guards
	newAssignees
	changedAssignees
	newTickets
	changedTickets
	queues
	documents
	heartbeats
	attributes
	outcomes
	events
	arrays
)

// Message is a Batch as rows for allot_commit, ready to be sent again unchanged.
type Message struct {
	workspace WorkspaceID
	tables    [arrays]table
}

func (m *Message) add(array int) *table { return m.tables[array].add(m.workspace) }

func (m *Message) size() (size int) {
	for i := range m.tables {
		size += len(m.tables[i].bytes)
	}
	return size
}

// change is the net effect of a batch on one entity. last and given count events from the batch's start.
type change struct {
	entity      desk.Entity
	last, given int64
}

// encoder writes a batch in its stored form: without the fields that are at their defaults, and with large attributes apart.
type encoder struct {
	*Batch
	*Message
	// references holds those of each large value that has been met.
	references map[largeValue]desk.Attributes
}

type largeValue struct {
	ticket     desk.ID
	attributes desk.Attributes
}

// encode, with mustBeNext, has the batch refused if anything at all has committed since its Basis.
func (b *Batch) encode(workspace WorkspaceID, mustBeNext bool) *Message {
	e := encoder{b, &Message{workspace: workspace}, map[largeValue]desk.Attributes{}}
	// Typical sizes, so that the largest arrays seldom have to grow.
	e.tables[events].bytes = make([]byte, 0, 650*len(b.Records))
	e.tables[changedTickets].bytes = make([]byte, 0, 560*min(len(b.Records), len(b.Read)))
	e.tables[changedAssignees].bytes = make([]byte, 0, 280*min(len(b.Records), len(b.Read)))
	e.tables[outcomes].bytes = make([]byte, 0, 110*len(b.Outcomes))

	changes, positions := make([]change, 0, len(b.Read)), make(map[desk.Ref]int, len(b.Read))
	stats := desk.Stats{Tickets: map[desk.TicketStatus]int64{}, Events: map[desk.EventType]int64{}}
	runs := runsOf(b.Records)
	for i, record := range b.Records {
		event, _ := record.Event() // This node has just made it.
		at := int64(i + 1)
		e.addEvent(at, record, *event, runs[i])
		stats.Count(event)
		for _, step := range event.Changes() {
			position, seen := positions[step.Is.Ref()]
			if !seen {
				position, changes = len(changes), append(changes, change{})
				positions[step.Is.Ref()] = position
			}
			changes[position].entity, changes[position].last = step.Is, at
		}
		if event.TookTurn() {
			changes[positions[event.Assignee.Ref()]].given = at
		}
	}
	for _, change := range changes {
		e.addChange(change)
	}
	for ref, row := range b.Read {
		if _, changed := positions[ref]; !changed {
			e.add(guards).text(string(ref.Kind)).text(string(ref.ID)).bigint(row.revision()).end()
		}
	}
	for _, outcome := range b.Outcomes {
		e.addOutcome(outcome)
	}
	for _, beat := range b.Heartbeats {
		e.add(heartbeats).text(string(beat.AssigneeID)).bigint(beat.At).end()
	}
	e.add(batches).uuid(b.ID).bigint(b.Basis.Number).uuid(b.Basis.Batch).boolean(mustBeNext).boolean(b.Writes()).
		boolean(len(b.Records)+len(b.Outcomes) > 0).
		with(oid.T_jsonb, func(out []byte) []byte { return appendCounts(out, stats) }).end()
	return e.Message
}

func (e encoder) addChange(c change) {
	ref := c.entity.Ref()
	was := e.Read[ref].revision()
	start := func(ifNew, ifChanged int, stored desk.Entity) *table {
		array := ifChanged
		if was == absent {
			array = ifNew
		}
		return e.add(array).text(string(ref.ID)).bigint(was).bigint(c.entity.Revision()).bigint(c.last).
			with(oid.T_text, func(out []byte) []byte { return fields.AppendSet(out, stored) })
	}
	switch entity := c.entity.(type) {
	case *desk.Assignee:
		start(newAssignees, changedAssignees, entity).bigint(c.given).bigint(entity.Load).text(string(entity.Status)).
			with(oid.T__text, func(out []byte) []byte { return appendTexts(out, entity.Queues) }).text(string(entity.ScheduleID)).end()
	case *desk.Ticket:
		start(newTickets, changedTickets, e.detached(entity)).time(entity.CreatedAt).bigint(entity.Weight).text(string(entity.Status)).
			text(string(entity.AssigneeID)).text(string(entity.QueueID)).text(string(escalationState(entity))).deadline(desk.OwnDeadline(entity)).
			boolean(entity.Late()).end()
	case *desk.Queue:
		start(queues, queues, entity).boolean(entity.Deleted).text(string(entity.OverflowQueueID)).text(string(entity.ScheduleID)).end()
	case *desk.Schedule:
		start(documents, documents, entity).text(string(ref.Kind)).boolean(entity.Deleted).end()
	case *desk.Settings:
		start(documents, documents, entity).text(string(ref.Kind)).boolean(false).end()
	}
}

// addEvent takes a copy of the event.
func (e encoder) addEvent(at int64, record *desk.Record, event desk.Event, run int) {
	var queue desk.ID
	if event.Queue != nil {
		queue = event.Queue.ID
	}
	event.Ticket, event.Was.Ticket = e.detached(event.Ticket), e.detached(event.Was.Ticket)
	row := e.add(events).bigint(at).uuid(record.EventID).text(string(record.Type)).
		text(string(record.TicketID)).text(string(record.AssigneeID)).text(string(record.PreviousAssigneeID)).text(string(queue))
	start := len(row.bytes)
	row.with(oid.T_text, event.AppendPacked).run(run).end()
	record.Size = len(row.bytes) - start + referredSize(event.Ticket)
}

func (e encoder) addOutcome(o Outcome) {
	var body []byte
	if !o.InEvent {
		stored := storedOutcome{Entities: o.Entities, Outdated: o.Outdated, Parts: slices.Clone(o.Parts), Refusal: o.Refusal}
		for i := range stored.Parts {
			stored.Parts[i].Ticket = e.detached(stored.Parts[i].Ticket)
		}
		if stored.Ticket = e.detached(stored.Ticket); o.Refusal != nil {
			stored.Refusal = new(*o.Refusal)
			stored.Refusal.Ticket = e.detached(o.Refusal.Ticket)
		}
		body = fields.AppendSet(nil, &stored)
	}
	e.add(outcomes).uuid(o.Key).uuid(o.Fingerprint).bigint(o.Sequence).boolean(o.Created).text(string(body)).end()
}

// detached returns a ticket, which may be nil, with a reference in place of large attributes. It has those stored unless they are.
func (e encoder) detached(ticket *desk.Ticket) *desk.Ticket {
	if ticket == nil || len(ticket.Attributes) <= maxInlineAttributes {
		return ticket
	}
	value := largeValue{ticket.ID, ticket.Attributes}
	if e.references[value] == "" {
		digest := digestOf(ticket.Attributes)
		e.references[value] = referenceTo(ticket.Attributes, digest)
		if row := e.Read[ticket.Ref()]; row.inline || row.ticket() == nil || row.ticket().Attributes != ticket.Attributes {
			e.add(attributes).text(string(ticket.ID)).uuid(digest).text(string(ticket.Attributes)).end()
		}
	}
	stored := *ticket
	stored.Attributes = e.references[value]
	return &stored
}

func escalationState(ticket *desk.Ticket) desk.EscalationState {
	if ticket.Escalation == nil {
		return ""
	}
	return ticket.Escalation.State
}

// appendCounts writes allot_batch.counted. Binary jsonb is a version, then the text.
func appendCounts(out []byte, stats desk.Stats) []byte {
	out = append(out, 1, '[')
	add := func(group, name string, n int64) {
		if n == 0 {
			return
		}
		if out[len(out)-1] != '[' {
			out = append(out, ',')
		}
		out = append(strconv.AppendInt(append(out, `["`+group+`","`+name+`",`...), n, 10), ']')
	}
	for status, n := range stats.Tickets {
		add("tickets", string(status), n)
	}
	for what, n := range stats.Events {
		add("events", string(what), n)
	}
	return append(out, ']')
}
