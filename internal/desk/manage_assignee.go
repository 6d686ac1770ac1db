package desk

import "cmp"

// CreateAssignee adds an assignee, or revives a removed one.
type CreateAssignee struct {
	// Generated if omitted.
	ID       ID             `json:"id" validate:"optional"`
	Name     *string        `json:"name" validate:"optional" maxLength:"1000"`
	Capacity *Int           `json:"capacity" validate:"optional" swaggertype:"integer" minimum:"0" maximum:"10000" default:"4"`
	Status   AssigneeStatus `json:"status" validate:"optional" swaggertype:"string" enums:"available,away"`
	Queues   []ID           `json:"queues" validate:"optional"`
	Skills   []ID           `json:"skills" validate:"optional"`
	Note
}

func (*CreateAssignee) verb() string   { return "create_assignee" }
func (c *CreateAssignee) Needs() Needs { return needs(KindAssignee, c.ID).and(KindQueue, c.Queues...) }

func (c *CreateAssignee) Check() error {
	if c.ID == "" {
		c.ID = NewID()
	}
	return cmp.Or(checkAssignee(c.Name, c.Capacity, &c.Status, &c.Queues, &c.Skills), c.check())
}

func checkAssignee(name *string, capacity *Int, status *AssigneeStatus, queues, skills *[]ID) error {
	if *status = cmp.Or(*status, AssigneeAvailable); *status == AssigneeRemoved {
		return Invalid("status must be available or away: only DELETE removes an assignee")
	}
	return cmp.Or(
		CheckText("name", name),
		CheckRange("capacity", capacity, 0, MaxCapacity),
		checkSet("queues", queues),
		checkSet("skills", skills),
	)
}

func (c *CreateAssignee) apply(tx *tx) *Error {
	if refusal := tx.requireQueues(c.Queues...); refusal != nil {
		return refusal
	}
	was := tx.assignee(c.ID)
	if was != nil && was.Status != AssigneeRemoved {
		return exists(was).about(nil, was)
	}
	tx.answer.assignee, tx.answer.created = c.ID, true
	tx.changeAssignee(EventAssigneeCreated, was, Assignee{
		ID: c.ID, Name: c.Name, Status: c.Status, Capacity: c.Capacity.Or(DefaultCapacity), Queues: c.Queues, Skills: c.Skills,
	})
	return nil
}

// OnAssignee is what every command on an existing assignee has.
type OnAssignee struct {
	AssigneeID ID `json:"-" swaggerignore:"true"`
	// If given, the command applies only to this state of the assignee.
	UpdateID *Int `json:"update_id" validate:"optional" swaggertype:"integer"`
	Note
}

// Target names the assignee, which comes from the path.
func (c *OnAssignee) Target(id ID) { c.AssigneeID = id }

func (c *OnAssignee) Check() error {
	return cmp.Or(checkRevision("update_id", c.UpdateID), c.check())
}

func (c *OnAssignee) find(tx *tx) (*Assignee, *Error) {
	assignee := tx.assignee(c.AssigneeID)
	if assignee == nil {
		return nil, NotFound(KindAssignee, c.AssigneeID)
	}
	if refusal := cmp.Or(staleUpdateID(assignee, c.UpdateID), removed(assignee)); refusal != nil {
		return nil, refusal.about(nil, assignee)
	}
	tx.answer.assignee = assignee.ID
	return assignee, nil
}

// UpdateAssignee replaces the fields given. Null puts a field back to its default.
type UpdateAssignee struct {
	Name Patch[*string] `json:"name" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	// May drop below the load: they keep their tickets and get no more.
	Capacity Patch[*Int]           `json:"capacity" validate:"optional" swaggertype:"integer" minimum:"0" maximum:"10000" extensions:"x-nullable"`
	Status   Patch[AssigneeStatus] `json:"status" validate:"optional" swaggertype:"string" enums:"available,away" extensions:"x-nullable"`
	Queues   Patch[[]ID]           `json:"queues" validate:"optional" swaggertype:"array,string" extensions:"x-nullable"`
	Skills   Patch[[]ID]           `json:"skills" validate:"optional" swaggertype:"array,string" extensions:"x-nullable"`
	OnAssignee
}

func (*UpdateAssignee) verb() string { return "update_assignee" }

func (c *UpdateAssignee) Needs() Needs {
	return needs(KindAssignee, c.AssigneeID).and(KindQueue, c.Queues.Value...)
}

func (c *UpdateAssignee) Check() error {
	return cmp.Or(
		checkAssignee(c.Name.Value, c.Capacity.Value, &c.Status.Value, &c.Queues.Value, &c.Skills.Value),
		c.OnAssignee.Check(),
	)
}

func (c *UpdateAssignee) apply(tx *tx) *Error {
	was, refusal := c.find(tx)
	if refusal = notFoundFirst(refusal, tx.requireQueues(c.Queues.Value...)); refusal != nil {
		return refusal
	}
	next := *was
	c.Name.ApplyTo(&next.Name)
	c.Status.ApplyTo(&next.Status)
	c.Queues.ApplyTo(&next.Queues)
	c.Skills.ApplyTo(&next.Skills)
	if c.Capacity.Given {
		next.Capacity = c.Capacity.Value.Or(DefaultCapacity)
	}
	if Differences(was, &next) != nil {
		tx.changeAssignee(EventAssigneeUpdated, was, next)
	}
	return nil
}

// RemoveAssignee releases an assignee's tickets and marks them removed.
type RemoveAssignee struct{ OnAssignee }

func (*RemoveAssignee) verb() string { return "remove_assignee" }

// Needs takes no lock: every change to what they hold raises their update_id,
// so that one guard covers the search.
func (c *RemoveAssignee) Needs() Needs {
	return Needs{Refs: []Ref{{KindAssignee, c.AssigneeID}}, HeldBy: c.AssigneeID}
}

func (c *RemoveAssignee) apply(tx *tx) *Error {
	if _, refusal := c.find(tx); refusal != nil {
		return refusal
	}
	for _, ref := range tx.state.Found() {
		ticket := tx.ticket(ref.ID)
		tx.changeTicket(EventTicketReleased, ticket, ticket.moved(TicketOpen, ""))
	}
	was := tx.assignee(c.AssigneeID)
	next := *was
	next.Status = AssigneeRemoved
	tx.changeAssignee(EventAssigneeRemoved, was, next)
	return nil
}
