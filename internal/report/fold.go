// Package report turns events into the figures of the reports. It does no I/O, so the
// stored reports and the simulator count by the same code.
package report

import (
	"slices"

	"allot/internal/desk"
)

// Measure is what a Fact adds to.
type Measure int

// These numbers are stored.
const (
	Created Measure = iota
	Closed
	Offers
	Declined
	Expired
	Overdue
	Assigned
	// Waited and Handled have a duration. The others are counted.
	Waited
	Handled
)

// Fact is one thing that happened, for one row. Times and durations are in microseconds, as a time.Duration ends at 292 years.
type Fact struct {
	Measure Measure
	At      int64
	QueueID desk.ID
	// AssigneeID is set if it is for that assignee's row, and not for the queue's.
	AssigneeID desk.ID
	Micros     int64
}

var counted = map[desk.EventType]Measure{
	desk.EventTicketCreated: Created, desk.EventTicketClosed: Closed, desk.EventTicketOffered: Offers,
	desk.EventTicketDeclined: Declined, desk.EventOfferExpired: Expired, desk.EventTicketOverdue: Overdue,
}

// Move is what the reports need of a ticket's event.
type Move struct {
	TicketID desk.ID

	what          desk.EventType
	at, createdAt int64
	queueID       desk.ID
	// from and to are whom it was and is assigned to. concerned is its holder after the event, or else before it.
	from, to, concerned desk.ID
	hadLast, hasLast    bool
	// imported marks the step by which an import puts a ticket that it has just created where the file says.
	imported bool
}

// MoveOf reports false for an event that changes no figure, now or later.
func MoveOf(e *desk.Event) (m Move, matters bool) {
	is, was := e.Ticket, e.Was.Ticket
	if is == nil {
		return m, false
	}
	m = Move{
		TicketID: is.ID, what: e.Type, at: e.OccurredAt.UnixMicro(), createdAt: is.CreatedAt.UnixMicro(), queueID: is.QueueID,
		to: assignedTo(is), concerned: is.AssigneeID, hasLast: is.LastAssigneeID != "",
	}
	if was != nil {
		if m.from, m.hadLast = assignedTo(was), was.LastAssigneeID != ""; m.concerned == "" {
			m.concerned = was.AssigneeID
		}
		m.imported = e.Command == desk.VerbImport && was.Version == 1 && was.UpdatedAt.Equal(e.RecordedAt) && is.Status != was.Status
	}
	_, matters = counted[e.Type]
	return m, matters || m.imported || m.from != m.to || m.hadLast != m.hasLast
}

func assignedTo(t *desk.Ticket) desk.ID {
	if t.Status != desk.TicketAssigned {
		return ""
	}
	return t.AssigneeID
}

// Creates reports whether the ticket is new, and so has no Progress yet.
func (m Move) Creates() bool { return m.what == desk.EventTicketCreated }

// Progress is what the fold remembers of a ticket. Its JSON is stored.
type Progress struct {
	// Served means that its first assignment is past.
	Served bool `json:"served,omitzero"`
	// Since is when it became its holder's, if that is known.
	Since *int64 `json:"since,omitzero"`
	// Shares is how long each has had it since it was last closed.
	Shares []Share `json:"shares,omitempty"`
}

// Share is one assignee's part of a ticket's handling.
type Share struct {
	AssigneeID desk.ID `json:"assignee_id"`
	Micros     int64   `json:"micros"`
}

// Apply gives add a move's facts, and returns the ticket's progress after it. That is
// nil, both ways, when the ticket itself tells it all, so most closed tickets cost nothing to remember.
func (m Move) Apply(p *Progress, add func(Fact)) *Progress {
	if p == nil || m.Creates() {
		p = &Progress{Served: m.hadLast}
	}
	if m.imported {
		p.Served = true
	} else {
		m.count(p, add)
	}
	if p.Since == nil && len(p.Shares) == 0 && p.Served == m.hasLast {
		return nil
	}
	return p
}

func (m Move) count(p *Progress, add func(Fact)) {
	one := func(measure Measure, assignee desk.ID, micros int64) {
		add(Fact{measure, m.at, m.queueID, assignee, micros})
	}
	both := func(measure Measure, assignee desk.ID, micros int64) {
		if one(measure, "", micros); assignee != "" {
			one(measure, assignee, micros)
		}
	}
	if m.Creates() {
		add(Fact{Measure: Created, At: m.createdAt, QueueID: m.queueID})
	} else if measure, found := counted[m.what]; found {
		both(measure, m.concerned, 0)
	}
	if m.from != m.to {
		p.endHold(m.from, m.at)
	}
	if m.from != m.to && m.to != "" {
		one(Assigned, m.to, 0)
		if !p.Served {
			one(Assigned, "", 0)
			both(Waited, m.to, max(0, m.at-m.createdAt))
		}
		p.Served, p.Since = true, &m.at
	}
	if m.what == desk.EventTicketClosed && len(p.Shares) > 0 {
		var whole int64
		for _, share := range p.Shares {
			whole += share.Micros
			one(Handled, share.AssigneeID, share.Micros)
		}
		one(Handled, "", whole)
		p.Shares = nil
	}
}

func (p *Progress) endHold(holder desk.ID, at int64) {
	since := p.Since
	if p.Since = nil; since == nil || at <= *since {
		return
	}
	i := slices.IndexFunc(p.Shares, func(share Share) bool { return share.AssigneeID == holder })
	if i < 0 {
		i, p.Shares = len(p.Shares), append(p.Shares, Share{AssigneeID: holder})
	}
	p.Shares[i].Micros += at - *since
}
