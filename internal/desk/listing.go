package desk

import "time"

// Listing asks for one page of entities, in byte order of id.
type Listing struct {
	Kind Kind
	// Status is an AssigneeStatus or a TicketStatus. Without one, removed assignees are left out.
	Status     string
	AssigneeID ID
	QueueID    ID
	// After is the last id of the page before.
	After ID
	Limit int
	// Only narrows a listing of queues or schedules to one.
	Only ID
	// Among narrows a listing to these ids. Only Postgres answers it.
	Among []ID
	// Overdue narrows it to the tickets that are Late. Only Postgres answers it.
	Overdue bool
}

// MaxPageBytes ends a page of large entities or events early. The item that passes it is the last.
const MaxPageBytes = 2 << 20

// Page answers a Listing from one snapshot, with entities as their JSON.
type Page struct {
	Items []Item
	More  bool
	// Assignee and Queue are those that the listing names, or nil if they don't exist.
	Assignee, Queue []byte
}

// Item is one entity of a Page.
type Item struct {
	ID   ID
	JSON []byte
	// Waiting and OldestCreatedAt describe a queue's open tickets.
	Waiting         int64
	OldestCreatedAt time.Time
}

// Stats are the running counts.
type Stats struct {
	// Tickets by status.
	Tickets map[TicketStatus]int64 `json:"tickets"`
	// Events by type.
	Events map[EventType]int64 `json:"events"`
}

// NewStats returns Stats with a zero for every status and type.
func NewStats() Stats {
	stats := Stats{map[TicketStatus]int64{}, map[EventType]int64{}}
	for _, status := range TicketStatuses {
		stats.Tickets[status] = 0
	}
	for _, what := range EventTypes {
		stats.Events[what] = 0
	}
	return stats
}

// Count adds an event to the counts.
func (s Stats) Count(event *Event) {
	s.Events[event.Type]++
	if event.Ticket != nil {
		s.Tickets[event.Ticket.Status]++
	}
	if event.Was.Ticket != nil {
		s.Tickets[event.Was.Ticket.Status]--
	}
}
