package desk

import "cmp"

// TicketFields are what a caller may set on a ticket at any time.
type TicketFields struct {
	Subject    Patch[*string]    `json:"subject" maxLength:"1000" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	Priority   Patch[Priority]   `json:"priority" enums:"low,normal,high,urgent" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	Attributes Patch[Attributes] `json:"attributes" validate:"optional" swaggertype:"object" extensions:"x-nullable"`
	QueueID    Patch[ID]         `json:"queue_id" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	// The router requires all of these.
	Skills Patch[[]ID] `json:"skills" validate:"optional" swaggertype:"array,string" extensions:"x-nullable"`
	// Preferences that apply in turn while it waits. Without any, its queue's do.
	Steps Steps `json:"steps" validate:"optional" extensions:"x-nullable"`
	// Without one, it gets one from the targets of a queue that it enters.
	DueAt Patch[*Time] `json:"due_at" format:"date-time" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
}

func (f *TicketFields) namedQueues() []ID { return append(f.Steps.Queues(), f.QueueID.Value) }

func (f *TicketFields) checkFields() error {
	return cmp.Or(CheckText("subject", f.Subject.Value), f.Attributes.Value.check(), checkSet("skills", &f.Skills.Value), f.Steps.check())
}

func (f *TicketFields) over(t Ticket) Ticket {
	f.Subject.ApplyTo(&t.Subject)
	f.Priority.ApplyTo(&t.Priority)
	f.QueueID.ApplyTo(&t.QueueID)
	f.Skills.ApplyTo(&t.Skills)
	f.Steps.applyTo(&t.Steps)
	applyTime(f.DueAt, &t.DueAt)
	if f.Attributes.Given && (t.Attributes == "" || !f.Attributes.Value.equal(t.Attributes)) {
		t.Attributes = f.Attributes.Value
	}
	t.Priority = cmp.Or(t.Priority, PriorityNormal)
	return t
}

// Birth is what is set on a ticket only as it is created.
type Birth struct {
	// For a ticket that is older than this request. The router serves the oldest first.
	CreatedAt *Time `json:"created_at" validate:"optional" swaggertype:"string" format:"date-time"`
	Weight    *Int  `json:"weight" validate:"optional" swaggertype:"integer" minimum:"1" maximum:"100" default:"1"`
	// Such as chat. It counts toward its holder's limit for that.
	Channel ID `json:"channel" validate:"optional"`
}

func (b Birth) checkBirth() error { return CheckRange("weight", b.Weight, 1, MaxWeight) }

func (b Birth) newTicket(tx *tx, id ID, f *TicketFields) Ticket {
	tx.answer.ticket, tx.answer.created = id, true
	return f.over(Ticket{ID: id, Status: TicketOpen, CreatedAt: b.CreatedAt.Or(tx.now), Weight: b.Weight.Or(1), Channel: b.Channel})
}

// CreateTicket adds a ticket. With assignee_id it is assigned too, or not created at all.
type CreateTicket struct {
	// Generated if omitted.
	ID ID `json:"id" validate:"optional"`
	TicketFields
	Birth
	To
	Note
}

func (*CreateTicket) verb() string { return "create_ticket" }

func (c *CreateTicket) Needs() Needs {
	return needs(KindTicket, c.ID).and(KindAssignee, c.AssigneeID).and(KindQueue, c.namedQueues()...)
}

func (c *CreateTicket) Check() error {
	if c.ID == "" {
		c.ID = NewID()
	}
	if c.To != (To{}) {
		if err := c.checkGuard(); err != nil {
			return err
		}
	}
	return cmp.Or(c.checkFields(), c.checkBirth(), c.check())
}

func (c *CreateTicket) apply(tx *tx) *Error {
	assignee := tx.assignee(c.AssigneeID)
	if assignee == nil && c.AssigneeID != "" {
		return NotFound(KindAssignee, c.AssigneeID)
	}
	if refusal := tx.requireQueues(c.namedQueues()...); refusal != nil {
		return refusal
	}
	if ticket := tx.ticket(c.ID); ticket != nil {
		return exists(ticket).about(ticket, cmp.Or(assignee, tx.assignee(ticket.AssigneeID)))
	}
	ticket := tx.changeTicket(EventTicketCreated, nil, c.newTicket(tx, c.ID, &c.TicketFields)).Ticket
	if assignee == nil {
		return nil
	}
	// A refusal drops the event above too.
	if refusal := cmp.Or(staleUpdateID(assignee, c.UpdateID), c.unfit(tx, assignee, ticket)); refusal != nil {
		return refusal.about(nil, assignee)
	}
	tx.assign(ticket, assignee.ID)
	return nil
}

// UpdateTicket replaces the fields given. Null puts a field back to its default.
type UpdateTicket struct {
	TicketFields
	OnTicket
}

func (*UpdateTicket) verb() string   { return "update_ticket" }
func (c *UpdateTicket) Needs() Needs { return c.OnTicket.Needs().and(KindQueue, c.namedQueues()...) }
func (c *UpdateTicket) Check() error { return cmp.Or(c.checkFields(), c.OnTicket.Check()) }

func (c *UpdateTicket) apply(tx *tx) *Error {
	was, refusal := c.from(tx, c.verb(), TicketStatuses...)
	if refusal = notFoundFirst(refusal, tx.requireQueues(c.namedQueues()...)); refusal != nil {
		return refusal
	}
	if next := c.over(*was); Differences(was, &next) != nil {
		tx.changeTicket(EventTicketUpdated, was, next)
	}
	return nil
}
