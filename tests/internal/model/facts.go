package model

import (
	"time"

	"allot/tests/internal/client"
)

// Facts is all that the reports count, each fact kept whole. The zero value has seen no event.
type Facts struct {
	facts   []fact
	tickets map[string]*career
	// imported is the event before, if an import created a ticket with it.
	imported *Event
}

type measure int

const (
	created measure = iota
	closed
	offers
	declined
	expired
	overdue
	assigned
	waited
	handled
)

// fact belongs to its queue's row, or else to an assignee's.
type fact struct {
	at              time.Time
	queue, assignee string
	what            measure
	took            time.Duration
}

// career is what has happened to a ticket so far.
type career struct {
	status Status
	holder string
	// served means that it has no first assignment to come.
	served bool
	// since is when its holder's time began, if that is known.
	since *time.Time
	spent map[string]time.Duration
}

var counted = map[client.EventType]measure{
	client.EventTicketClosed: closed, client.EventTicketOffered: offers, client.EventTicketDeclined: declined,
	client.EventTicketOfferExpired: expired, client.EventTicketOverdue: overdue,
}

// Add takes the log's next event.
func (f *Facts) Add(e Event) {
	before, ticket := f.imported, e.Ticket
	if f.imported = nil; ticket == nil {
		return
	}
	note := func(assignee string, what measure, took time.Duration) {
		f.facts = append(f.facts, fact{e.OccurredAt, ticket.QueueID, assignee, what, took})
	}
	if f.tickets == nil {
		f.tickets = map[string]*career{}
	}
	if e.Type == client.EventTicketCreated {
		f.tickets[ticket.ID] = &career{}
		f.facts = append(f.facts, fact{at: ticket.CreatedAt, queue: ticket.QueueID, what: created})
		if e.Command == "import" {
			f.imported = &e
		}
	}
	c := f.tickets[ticket.ID]
	if c == nil {
		return // The log has a gap, which is for another checker to find.
	}
	was, holder := c.status, c.holder
	c.status, c.holder = ticket.Status, ticket.AssigneeID
	if before != nil && before.Ticket.ID == ticket.ID && e.Command == before.Command && e.CorrelationID == before.CorrelationID && c.status != Open {
		c.served = true
		return
	}

	if what, counts := counted[e.Type]; counts {
		note("", what, 0)
		if c.holder != "" {
			note(c.holder, what, 0)
		} else if holder != "" {
			note(holder, what, 0)
		}
	}
	if was == c.status && holder == c.holder {
		return
	}
	if c.since != nil {
		if c.spent == nil {
			c.spent = map[string]time.Duration{}
		}
		c.spent[holder] += max(0, e.OccurredAt.Sub(*c.since))
		c.since = nil
	}
	switch c.status {
	case Assigned:
		c.since = new(e.OccurredAt)
		note(c.holder, assigned, 0)
		if !c.served {
			wait := max(0, e.OccurredAt.Sub(ticket.CreatedAt))
			note("", assigned, 0)
			note("", waited, wait)
			note(c.holder, waited, wait)
		}
		c.served = true
	case Closed:
		var total time.Duration
		for assignee, part := range c.spent {
			if total += part; part > 0 {
				note(assignee, handled, part)
			}
		}
		if c.spent = nil; total > 0 {
			note("", handled, total)
		}
	default:
	}
}

// Rename is what an assignee's erasure does to the facts so far. They are removed, so they hold nothing.
func (f *Facts) Rename(from, to string) {
	for i := range f.facts {
		if f.facts[i].assignee == from {
			f.facts[i].assignee = to
		}
	}
	for _, c := range f.tickets {
		if part, found := c.spent[from]; found {
			c.spent[to] += part
			delete(c.spent, from)
		}
	}
}
