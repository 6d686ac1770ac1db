package desk

import "time"

// Ticket is a piece of work.
type Ticket struct {
	ID       ID           `json:"id" example:"T-1"`
	Subject  *string      `json:"subject" packed:"j" extensions:"x-nullable" example:"Cannot sign in"`
	Priority Priority     `json:"priority" packed:"p"`
	Status   TicketStatus `json:"status" packed:"s"`
	// Set exactly while the ticket counts toward a load.
	AssigneeID     ID         `json:"assignee_id" packed:"a" extensions:"x-nullable" example:"ana"`
	LastAssigneeID ID         `json:"last_assignee_id" packed:"l" extensions:"x-nullable" example:"ana"`
	Attributes     Attributes `json:"attributes" swaggertype:"object"`
	Version        int64      `json:"version" packed:"v" example:"2"`
	CreatedAt      time.Time  `json:"created_at" packed:"c" format:"date-time"`
	UpdatedAt      time.Time  `json:"updated_at" packed:"u" format:"date-time"`
	QueueID        ID         `json:"queue_id" packed:"q" extensions:"x-nullable"`
	Skills         []ID       `json:"skills"`
	Weight         int64      `json:"weight" packed:"w" example:"1"`
	// When its present wait in its queue began. Overflow and steps count from here.
	QueuedAt       *time.Time `json:"queued_at" packed:"e" format:"date-time" extensions:"x-nullable"`
	OfferExpiresAt *time.Time `json:"offer_expires_at" format:"date-time" extensions:"x-nullable"`
	// Who declined it, let its offer expire or released it.
	PassedBy   []Pass      `json:"passed_by" packed:"b"`
	Escalation *Escalation `json:"escalation" extensions:"x-nullable"`
	// On a review ticket, the ticket that was escalated.
	ReviewOf ID `json:"review_of" extensions:"x-nullable"`
	Channel  ID `json:"channel" extensions:"x-nullable"`
	// Preferences that apply in turn while it waits. Empty means its queue's.
	Steps Steps `json:"steps"`
	// When it should be parked or closed.
	DueAt *time.Time `json:"due_at" format:"date-time" extensions:"x-nullable"`
	// True once due_at has passed while it was open, offered or assigned. Only a new due_at clears it.
	Overdue bool `json:"overdue" example:"false"`
	// When a parked ticket reopens itself.
	ParkedUntil *time.Time `json:"parked_until" format:"date-time" extensions:"x-nullable"`
	// The source_version of the last PUT that had one.
	SourceVersion *Int `json:"source_version" swaggertype:"integer" extensions:"x-nullable"`

	// GivenBack means that its last assignee's last hold ended in a release of their own.
	GivenBack bool `json:"given_back" packed:"g" served:"no" swaggerignore:"true"`
	// TouchedAt is the time of the last command on an assigned ticket, if that is not UpdatedAt.
	TouchedAt *time.Time `json:"touched_at" served:"no" swaggerignore:"true"`
}

// Pass records that an assignee gave a ticket back.
type Pass struct {
	AssigneeID ID        `json:"assignee_id" packed:"by"`
	At         time.Time `json:"at" format:"date-time"`
}

// Escalation follows a ticket's review.
type Escalation struct {
	State          EscalationState `json:"state"`
	ReviewTicketID ID              `json:"review_ticket_id"`
	Deadline       time.Time       `json:"deadline" format:"date-time"`
}

func (t *Ticket) Ref() Ref        { return Ref{KindTicket, t.ID} }
func (t *Ticket) Revision() int64 { return t.Version }

func (t *Ticket) Links() []Ref {
	n := needs(KindAssignee, t.AssigneeID, t.LastAssigneeID).and(KindQueue, t.QueueID).and(KindTicket, t.ReviewOf)
	if t.Escalation.Active() {
		n = n.and(KindTicket, t.Escalation.ReviewTicketID)
	}
	return n.Refs
}

// Waiting reports whether the ticket is open in a queue.
func (t *Ticket) Waiting() bool { return t.Status == TicketOpen && t.QueueID != "" }

// Active reports whether a review is still to be finished.
func (e *Escalation) Active() bool {
	return e != nil && e.State != EscalationReviewed && e.State != EscalationCancelled
}

// moved returns a copy of the ticket in another status and other hands.
func (t *Ticket) moved(status TicketStatus, holder ID) Ticket {
	next := *t
	next.Status, next.AssigneeID = status, holder
	return next
}

// Routed reports whether routing or a deadline may concern the ticket. The router keeps only those.
func (t *Ticket) Routed() bool {
	return t.Waiting() || t.AssigneeID != "" && t.QueueID != "" || t.Escalation.Active() || !OwnDeadline(t).IsZero()
}

// WithoutText returns a copy with no subject or attributes, which no rule reads.
func (t *Ticket) WithoutText() Ticket {
	lean := *t
	lean.Subject, lean.Attributes = nil, ""
	return lean
}
