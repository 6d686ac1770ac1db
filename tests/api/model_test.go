package api

import (
	"maps"
	"slices"

	"allot/tests/internal/client"
)

// model is the contract's table of commands, with no code shared with the
// service. It keeps no load, but counts it.
type model struct {
	assignees map[string]*modelAssignee
	tickets   map[string]*modelTicket
	events    []client.EventType
}

type modelAssignee struct {
	status   client.AssigneeStatus
	capacity int
	updateID int64
}

type modelTicket struct {
	status       client.TicketStatus
	priority     client.Priority
	holder, last string
	weight       int
	version      int64
}

// guards are the revisions that a command names, if any.
type guards struct{ updateID, version *int64 }

// conflict returns the first code whose condition holds, in the contract's order.
type conflict struct{ staleUpdateID, staleVersion, held, wrongState, removed, full bool }

func (c conflict) code() client.Code {
	codes := []client.Code{client.StaleUpdateID, client.StaleVersion, client.AlreadyAssigned, client.InvalidState, client.AssigneeRemoved, client.AtCapacity, succeeded}
	return codes[slices.Index([]bool{c.staleUpdateID, c.staleVersion, c.held, c.wrongState, c.removed, c.full, true}, true)]
}

func differs(sent *int64, actual int64) bool { return sent != nil && *sent != actual }

func (m *model) load(id string) (load int) {
	for _, ticket := range m.tickets {
		if ticket.holder == id {
			load += ticket.weight
		}
	}
	return load
}

func (m *model) receiving(id string, weight int, g guards) conflict {
	a := m.assignees[id]
	return conflict{staleUpdateID: differs(g.updateID, a.updateID), removed: a.status == client.Removed, full: m.load(id)+weight > a.capacity}
}

func (m *model) move(event client.EventType, t *modelTicket, status client.TicketStatus, holder string) {
	for _, id := range []string{t.holder, holder} {
		if id != "" {
			m.assignees[id].updateID++
		}
	}
	if t.status, t.holder = status, holder; holder != "" {
		t.last = holder
	}
	t.version++
	m.events = append(m.events, event)
}

func (m *model) createAssignee(id string, capacity int) client.Code {
	next := &modelAssignee{status: client.Available, capacity: capacity}
	if old := m.assignees[id]; old != nil {
		if old.status != client.Removed {
			return client.AlreadyExists
		}
		next.updateID = old.updateID + 1
	}
	m.assignees[id], m.events = next, append(m.events, "assignee.created")
	return succeeded
}

// changeAssignee is a DELETE if the status is removed, and otherwise a PATCH.
func (m *model) changeAssignee(id string, status client.AssigneeStatus, capacity int, g guards) client.Code {
	a := m.assignees[id]
	if a == nil {
		return client.NotFound
	}
	if code := (conflict{staleUpdateID: differs(g.updateID, a.updateID), removed: a.status == client.Removed}).code(); code != succeeded {
		return code
	}
	switch {
	case status == client.Removed:
		for ticket := range maps.Values(m.tickets) {
			if ticket.holder == id {
				m.move("ticket.released", ticket, client.Open, "")
			}
		}
		a.status, m.events = status, append(m.events, "assignee.removed")
	case status == a.status && capacity == a.capacity:
		return succeeded
	default:
		a.status, a.capacity, m.events = status, capacity, append(m.events, "assignee.updated")
	}
	a.updateID++
	return succeeded
}

func (m *model) createTicket(id string, weight int, to string, g guards) client.Code {
	switch {
	case to != "" && m.assignees[to] == nil:
		return client.NotFound
	case m.tickets[id] != nil:
		return client.AlreadyExists
	case to != "" && m.receiving(to, weight, g).code() != succeeded:
		return m.receiving(to, weight, g).code()
	}
	m.tickets[id] = &modelTicket{priority: client.Normal, weight: weight}
	m.move("ticket.created", m.tickets[id], client.Open, "")
	if to != "" {
		m.move("ticket.assigned", m.tickets[id], client.Assigned, to)
	}
	return succeeded
}

func (m *model) patchTicket(id string, priority client.Priority, g guards) client.Code {
	switch t := m.tickets[id]; {
	case t == nil:
		return client.NotFound
	case differs(g.version, t.version):
		return client.StaleVersion
	case t.priority != priority:
		t.priority, t.version, m.events = priority, t.version+1, append(m.events, "ticket.updated")
	}
	return succeeded
}

var verbs = map[string]struct {
	from  []client.TicketStatus
	to    client.TicketStatus
	event client.EventType
}{
	"assign":   {[]client.TicketStatus{client.Open, client.Parked}, client.Assigned, "ticket.assigned"},
	"transfer": {[]client.TicketStatus{client.Assigned}, client.Assigned, "ticket.transferred"},
	"release":  {[]client.TicketStatus{client.Assigned}, client.Open, "ticket.released"},
	"park":     {[]client.TicketStatus{client.Open, client.Assigned}, client.Parked, "ticket.parked"},
	"close":    {[]client.TicketStatus{client.Open, client.Assigned, client.Parked}, client.Closed, "ticket.closed"},
	"reopen":   {[]client.TicketStatus{client.Parked, client.Closed}, client.Open, "ticket.reopened"},
}

func (m *model) act(verb, id, to string, toLast bool, g guards) client.Code {
	t, rule := m.tickets[id], verbs[verb]
	if t == nil || to != "" && m.assignees[to] == nil {
		return client.NotFound
	}
	var c conflict
	if to != "" {
		c = m.receiving(to, t.weight, g)
		c.held = t.holder == to || t.holder != "" && verb == "assign"
	}
	c.staleVersion, c.wrongState = differs(g.version, t.version), !slices.Contains(rule.from, t.status)
	if c.code() != succeeded {
		return c.code()
	}
	m.move(rule.event, t, rule.to, to)
	if last := m.assignees[t.last]; toLast && last != nil && last.status == client.Available && !m.receiving(t.last, t.weight, guards{}).full {
		m.move("ticket.assigned", t, client.Assigned, t.last)
	}
	return succeeded
}
