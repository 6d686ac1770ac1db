package judge

import (
	"cmp"
	"fmt"
	"hash/crc64"
	"maps"
	"slices"

	"allot/tests/internal/client"
)

// Journal is what a run keeps of the whole log: each entity's last version, and no events.
type Journal struct {
	Head      int64
	digest    Digest
	tickets   map[string]Entity
	assignees map[string]Entity
	queues    map[string]Entity
	counts    map[client.EventType]int64
	order     Finding
}

// NewJournal starts before the first event.
func NewJournal() *Journal {
	return &Journal{tickets: map[string]Entity{}, assignees: map[string]Entity{}, queues: map[string]Entity{}, counts: map[client.EventType]int64{}}
}

// Fold takes the next event.
func (j *Journal) Fold(event Event) {
	if j.order.fails(event.Sequence == j.Head+1) {
		j.order.say("sequence %d follows %d", event.Sequence, j.Head)
	}
	j.Head = event.Sequence
	j.digest.Add(event.ID)
	j.counts[event.Type]++
	keep := func(in map[string]Entity, entity *Entity) {
		if entity != nil {
			in[entity.ID] = *entity
		}
	}
	keep(j.tickets, event.Ticket)
	keep(j.assignees, event.Assignee)
	keep(j.assignees, event.Previous)
	keep(j.queues, event.Queue)
}

// Digest stands for a list of event ids, in order.
type Digest struct {
	Events int64
	Sum    uint64
}

var ecma = crc64.MakeTable(crc64.ECMA)

// Add appends an id.
func (d *Digest) Add(id string) { d.Events, d.Sum = d.Events+1, crc64.Update(d.Sum, ecma, []byte(id)) }

// Desk is all that one source says of the present.
type Desk struct {
	// Lists holds each list's items under its path and query.
	Lists   map[string][]Entity
	Tickets map[client.TicketStatus]int64
	Events  map[client.EventType]int64
}

// Desk is what folding the log gives, with a list for each filter that is an index of its own.
func (j *Journal) Desk() Desk {
	desk := Desk{Lists: map[string][]Entity{}, Tickets: map[client.TicketStatus]int64{}, Events: maps.Clone(j.counts)}
	// Naming a list with no item makes sure that it is read even if it should be empty.
	list := func(path string, items ...Entity) { desk.Lists[path] = append(desk.Lists[path], items...) }
	for _, status := range []Status{Open, Offered, Assigned, Parked, Closed} {
		list("/v1/tickets?status=" + string(status))
	}
	for _, queue := range byID(j.queues) {
		if !queue.Deleted {
			list("/v1/queues?", queue)
			list("/v1/tickets?queue_id=" + queue.ID)
			list("/v1/assignees?queue_id=" + queue.ID)
		}
	}
	for _, assignee := range byID(j.assignees) {
		list("/v1/assignees?status="+string(assignee.Status), assignee)
		list("/v1/tickets?assignee_id=" + assignee.ID)
		if assignee.Status != Removed {
			list("/v1/assignees?", assignee)
			for _, queue := range assignee.Queues.ids() {
				list("/v1/assignees?queue_id="+queue, assignee)
			}
		}
	}
	for _, ticket := range byID(j.tickets) {
		desk.Tickets[client.TicketStatus(ticket.Status)]++
		list("/v1/tickets?", ticket)
		list("/v1/tickets?status="+string(ticket.Status), ticket)
		if ticket.AssigneeID != "" {
			list("/v1/tickets?assignee_id="+ticket.AssigneeID, ticket)
		}
		if ticket.QueueID != "" {
			list("/v1/tickets?queue_id="+ticket.QueueID, ticket)
		}
	}
	return desk
}

func byID(entities map[string]Entity) []Entity {
	return slices.SortedFunc(maps.Values(entities), func(a, b Entity) int { return cmp.Compare(a.ID, b.ID) })
}

// Ending is what the stores hold once the faults and the clients have stopped.
type Ending struct {
	// Stored is of the events in Postgres.
	Stored           Digest
	Owner, ReadModel Desk
}

// Run judges what only the whole run can answer.
func (v *Verdict) Run(j *Journal, end Ending) {
	var durable Finding
	if durable.fails(end.Stored == j.digest) {
		durable.say("the %d events that were read during the run are not the %d that Postgres now holds", j.digest.Events, end.Stored.Events)
	}
	v.add(Durable, durable)
	v.add(OrderedLog, j.order)
	folded := j.Desk()
	v.add(OrderedLog, Compare(folded, end.Owner, "Postgres"))
	v.add(Convergence, Compare(folded, end.ReadModel, "the read model"))
}

// Compare holds what a source serves against the folded log.
func Compare(folded, served Desk, source string) (f Finding) {
	for path, want := range folded.Lists {
		got, answered := served.Lists[path]
		switch {
		case !f.fails(answered && slices.Equal(want, got)):
		case !answered:
			f.say("%s does not answer %s", source, path)
		default:
			f.say("on %s %s has %s", path, source, firstDifference(want, got))
		}
	}
	if f.fails(sameCounts(folded.Tickets, served.Tickets) && sameCounts(folded.Events, served.Events)) {
		f.say("%s counts %v %v, and the log %v %v", source, served.Tickets, served.Events, folded.Tickets, folded.Events)
	}
	return f
}

func firstDifference(want, got []Entity) string {
	want, got = append(slices.Clip(want), Entity{}), append(slices.Clip(got), Entity{})
	i := 0
	for i < min(len(want), len(got))-1 && want[i] == got[i] {
		i++
	}
	return fmt.Sprintf("%v where the log has %v", got[i], want[i])
}

// sameCounts takes an absent count for zero.
func sameCounts[K comparable](a, b map[K]int64) bool {
	for _, counts := range []map[K]int64{a, b} {
		for name := range counts {
			if a[name] != b[name] {
				return false
			}
		}
	}
	return true
}
