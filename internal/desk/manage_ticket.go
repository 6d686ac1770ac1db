package desk

import "cmp"

// CreateTicket adds a ticket. With assignee_id it is assigned too, or not created at all.
type CreateTicket struct {
	// Generated if omitted.
	ID         ID         `json:"id" validate:"optional"`
	Subject    *string    `json:"subject" validate:"optional" maxLength:"1000"`
	Priority   Priority   `json:"priority" validate:"optional"`
	Attributes Attributes `json:"attributes" validate:"optional" swaggertype:"object"`
	// For a ticket that is older than this request. The router serves the oldest first.
	CreatedAt *Time `json:"created_at" validate:"optional" swaggertype:"string" format:"date-time"`
	QueueID   ID    `json:"queue_id" validate:"optional"`
	// The router requires all of these.
	Skills []ID `json:"skills" validate:"optional"`
	Weight *Int `json:"weight" validate:"optional" swaggertype:"integer" minimum:"1" maximum:"100" default:"1"`
	To
	Note
}

func (*CreateTicket) verb() string { return "create_ticket" }

func (c *CreateTicket) Needs() Needs {
	return needs(KindTicket, c.ID).and(KindAssignee, c.AssigneeID).and(KindQueue, c.QueueID)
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
	return cmp.Or(
		checkTicket(c.Subject, &c.Priority, c.Attributes, &c.Skills),
		CheckRange("weight", c.Weight, 1, MaxWeight),
		c.check(),
	)
}

func checkTicket(subject *string, priority *Priority, attributes Attributes, skills *[]ID) error {
	*priority = cmp.Or(*priority, PriorityNormal)
	return cmp.Or(CheckText("subject", subject), attributes.check(), checkSet("skills", skills))
}

func (c *CreateTicket) apply(tx *tx) *Error {
	assignee, weight := tx.assignee(c.AssigneeID), c.Weight.Or(1)
	if assignee == nil && c.AssigneeID != "" {
		return NotFound(KindAssignee, c.AssigneeID)
	}
	if refusal := tx.requireQueues(c.QueueID); refusal != nil {
		return refusal
	}
	if ticket := tx.ticket(c.ID); ticket != nil {
		return exists(ticket).about(ticket, cmp.Or(assignee, tx.assignee(ticket.AssigneeID)))
	}
	if assignee != nil {
		if refusal := cmp.Or(staleUpdateID(assignee, c.UpdateID), removed(assignee), full(assignee, weight)); refusal != nil {
			return refusal.about(nil, assignee)
		}
	}
	tx.answer.ticket, tx.answer.created = c.ID, true
	ticket := tx.changeTicket(EventTicketCreated, nil, Ticket{
		ID: c.ID, Subject: c.Subject, Priority: c.Priority, Status: TicketOpen, Attributes: c.Attributes,
		CreatedAt: c.CreatedAt.Or(tx.now), QueueID: c.QueueID, Skills: c.Skills, Weight: weight,
	})
	if assignee != nil {
		tx.assign(ticket, assignee.ID)
	}
	return nil
}

// UpdateTicket replaces the fields given. Null puts a field back to its default.
type UpdateTicket struct {
	Subject    Patch[*string]    `json:"subject" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	Priority   Patch[Priority]   `json:"priority" validate:"optional" swaggertype:"string" enums:"low,normal,high,urgent" extensions:"x-nullable"`
	Attributes Patch[Attributes] `json:"attributes" validate:"optional" swaggertype:"object" extensions:"x-nullable"`
	QueueID    Patch[ID]         `json:"queue_id" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	Skills     Patch[[]ID]       `json:"skills" validate:"optional" swaggertype:"array,string" extensions:"x-nullable"`
	OnTicket
}

func (*UpdateTicket) verb() string   { return "update_ticket" }
func (c *UpdateTicket) Needs() Needs { return c.OnTicket.Needs().and(KindQueue, c.QueueID.Value) }

func (c *UpdateTicket) Check() error {
	return cmp.Or(checkTicket(c.Subject.Value, &c.Priority.Value, c.Attributes.Value, &c.Skills.Value), c.OnTicket.Check())
}

func (c *UpdateTicket) apply(tx *tx) *Error {
	was, refusal := c.from(tx, c.verb(), TicketStatuses...)
	if refusal = notFoundFirst(refusal, tx.requireQueues(c.QueueID.Value)); refusal != nil {
		return refusal
	}
	next := *was
	c.Subject.ApplyTo(&next.Subject)
	c.Priority.ApplyTo(&next.Priority)
	c.QueueID.ApplyTo(&next.QueueID)
	c.Skills.ApplyTo(&next.Skills)
	if c.Attributes.Given && !c.Attributes.Value.equal(was.Attributes) {
		next.Attributes = c.Attributes.Value
	}
	if Differences(was, &next) != nil {
		tx.changeTicket(EventTicketUpdated, was, next)
	}
	return nil
}
