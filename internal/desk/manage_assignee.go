package desk

import (
	"cmp"
	"time"
)

// AssigneeFields are what a caller sets on an assignee.
type AssigneeFields struct {
	Name Patch[*string] `json:"name" maxLength:"1000" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	// 4 by default. It may drop below the load: they keep their tickets and get no more.
	Capacity Patch[*Int]           `json:"capacity" minimum:"0" maximum:"10000" validate:"optional" swaggertype:"integer" extensions:"x-nullable"`
	Status   Patch[AssigneeStatus] `json:"status" enums:"available,away" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	Queues   Patch[[]ID]           `json:"queues" validate:"optional" swaggertype:"array,string" extensions:"x-nullable"`
	Skills   Patch[[]ID]           `json:"skills" validate:"optional" swaggertype:"array,string" extensions:"x-nullable"`
	// From 1 to 10 for each skill.
	SkillLevels Numbers `json:"skill_levels" validate:"optional" extensions:"x-nullable"`
	// The most tickets of each channel that they may hold.
	ChannelLimits Numbers `json:"channel_limits" validate:"optional" extensions:"x-nullable"`
	// They turn absent after this long without a heartbeat.
	PresenceTimeoutSeconds Patch[*Int] `json:"presence_timeout_seconds" minimum:"1" validate:"optional" swaggertype:"integer" extensions:"x-nullable"`
	ScheduleID             Patch[ID]   `json:"schedule_id" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	// With the status away: they become available then.
	AwayUntil Patch[*Time] `json:"away_until" format:"date-time" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	// Until then nothing is routed to them.
	WrapUpUntil Patch[*Time] `json:"wrap_up_until" format:"date-time" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
}

func (f *AssigneeFields) needs(id ID) Needs {
	return needs(KindAssignee, id).and(KindQueue, f.Queues.Value...).and(KindSchedule, f.ScheduleID.Value)
}

func (f *AssigneeFields) checkFields() error {
	if f.Status.Value = cmp.Or(f.Status.Value, AssigneeAvailable); f.Status.Value == AssigneeRemoved {
		return Invalid("status must be available or away: only DELETE removes an assignee")
	}
	if refusal := f.checkAway(); refusal != nil {
		return refusal
	}
	return cmp.Or(
		CheckText("name", f.Name.Value),
		CheckRange("capacity", f.Capacity.Value, 0, MaxCapacity),
		checkSet("queues", &f.Queues.Value),
		checkSet("skills", &f.Skills.Value),
		f.SkillLevels.check("skill_levels", 1, MaxSkillLevel),
		f.ChannelLimits.check("channel_limits", 0, MaxCapacity),
		CheckRange("presence_timeout_seconds", f.PresenceTimeoutSeconds.Value, 1, MaxSeconds),
	)
}

func (f *AssigneeFields) checkAway() *Error {
	if f.Status.Given && f.Status.Value != AssigneeAway && f.AwayUntil.Value != nil {
		return Invalid(`away_until needs "status": "away"`)
	}
	return nil
}

// missing refuses a field that names something that doesn't exist.
func (f *AssigneeFields) missing(tx *tx) *Error {
	return cmp.Or(tx.requireQueues(f.Queues.Value...), tx.requireSchedule(f.ScheduleID.Value))
}

func (f *AssigneeFields) over(a Assignee, now time.Time) Assignee {
	f.Name.ApplyTo(&a.Name)
	applyNumber(f.Capacity, &a.Capacity, DefaultCapacity)
	f.Status.ApplyTo(&a.Status)
	f.Queues.ApplyTo(&a.Queues)
	f.Skills.ApplyTo(&a.Skills)
	f.SkillLevels.applyTo(&a.SkillLevels)
	f.ChannelLimits.applyTo(&a.ChannelLimits)
	f.ScheduleID.ApplyTo(&a.ScheduleID)
	applyTime(f.AwayUntil, &a.AwayUntil)
	applyTime(f.WrapUpUntil, &a.WrapUpUntil)
	if timeout := f.PresenceTimeoutSeconds; timeout.Given && timeout.Value.Or(0) != a.PresenceTimeoutSeconds.Or(0) {
		a.PresenceTimeoutSeconds, a.TimeoutSetAt = timeout.Value, either(timeout.Value != nil, &now, nil)
	}
	return a
}

// CreateAssignee adds an assignee, or revives a removed one.
type CreateAssignee struct {
	// Generated if omitted.
	ID ID `json:"id" validate:"optional"`
	AssigneeFields
	Note
}

func (*CreateAssignee) verb() string   { return "create_assignee" }
func (c *CreateAssignee) Needs() Needs { return c.needs(c.ID) }

func (c *CreateAssignee) Check() error {
	if c.ID == "" {
		c.ID = NewID()
	}
	if err := cmp.Or(c.checkFields(), c.check()); err != nil {
		return err
	}
	if refusal := c.checkNew(); refusal != nil {
		return refusal
	}
	return nil
}

// checkNew comes after checkFields, which has filled in the status.
func (c *CreateAssignee) checkNew() *Error {
	c.Status.Given = true
	return c.checkAway()
}

func (c *CreateAssignee) apply(tx *tx) *Error {
	if refusal := c.missing(tx); refusal != nil {
		return refusal
	}
	was := tx.assignee(c.ID)
	if was != nil && was.Status != AssigneeRemoved {
		return exists(was).about(nil, was)
	}
	if was != nil && was.Erasing {
		return Refuse(CodeInvalidState, "%s is being erased: the id is free once that job is done", was.Ref())
	}
	next := c.over(Assignee{ID: c.ID, Capacity: DefaultCapacity}, tx.now)
	if next.OnShift = tx.onShift(&next); was != nil {
		next.Revivals = was.Revivals + 1
	}
	tx.answer.assignee, tx.answer.created = c.ID, true
	tx.changeAssignee(EventAssigneeCreated, was, next)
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

func (c *OnAssignee) Needs() Needs { return needs(KindAssignee, c.AssigneeID) }

func (c *OnAssignee) withHoldings() Needs { return searchFor(Ref{KindAssignee, c.AssigneeID}) }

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
	AssigneeFields
	OnAssignee
}

func (*UpdateAssignee) verb() string   { return "update_assignee" }
func (c *UpdateAssignee) Needs() Needs { return c.needs(c.AssigneeID) }
func (c *UpdateAssignee) Check() error { return cmp.Or(c.checkFields(), c.OnAssignee.Check()) }

func (c *UpdateAssignee) apply(tx *tx) *Error {
	was, refusal := c.find(tx)
	if refusal = notFoundFirst(refusal, c.missing(tx)); refusal != nil {
		return refusal
	}
	next := c.over(*was, tx.now)
	if c.AwayUntil.Value != nil && next.Status != AssigneeAway {
		return Refuse(CodeInvalidState, `%s is %s, and away_until needs "status": "away"`, was.Ref(), was.Status).about(nil, was)
	}
	if Differences(was, &next) == nil {
		return nil
	}
	// The two flags change only by their own events.
	if tx.changeAssignee(EventAssigneeUpdated, was, next); next.ScheduleID != was.ScheduleID {
		tx.followSchedule(tx.assignee(was.ID))
	}
	if next.PresenceTimeoutSeconds == nil {
		tx.setPresent(tx.assignee(was.ID), true)
	}
	return nil
}

// RemoveAssignee releases an assignee's tickets and marks them removed.
type RemoveAssignee struct{ OnAssignee }

func (*RemoveAssignee) verb() string { return "remove_assignee" }

func (c *RemoveAssignee) Needs() Needs { return c.withHoldings() }

func (c *RemoveAssignee) apply(tx *tx) *Error {
	if _, refusal := c.find(tx); refusal != nil {
		return refusal
	}
	for _, ref := range tx.found(Ref{KindAssignee, c.AssigneeID}) {
		tx.takeAway(tx.ticket(ref.ID))
	}
	was := tx.assignee(c.AssigneeID)
	next := *was
	next.Status = AssigneeRemoved
	tx.changeAssignee(EventAssigneeRemoved, was, next)
	return nil
}
