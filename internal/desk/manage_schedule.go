package desk

import (
	"cmp"
	"regexp"
	"time"
)

// ScheduleFields are what a caller sets on a schedule.
type ScheduleFields struct {
	Name Patch[*string] `json:"name" validate:"optional" swaggertype:"string" maxLength:"1000" extensions:"x-nullable"`
	// An IANA name. The default is UTC.
	Zone  Patch[*string] `json:"zone" validate:"optional" swaggertype:"string" extensions:"x-nullable"`
	Hours Week           `json:"hours" validate:"optional" extensions:"x-nullable"`
	// Days whose hours are not worked, as YYYY-MM-DD.
	Closed Dates `json:"closed" validate:"optional" swaggertype:"array,string" extensions:"x-nullable"`
}

// zoneSpelling keeps out the files that lie beside the zones on some systems, and names that only some would take for one.
var zoneSpelling = regexp.MustCompile(`^[A-Z][\w+-]{0,30}(/[A-Z][\w+-]{0,30}){0,2}$`)

func (f *ScheduleFields) zone() string { return *cmp.Or(f.Zone.Value, new("UTC")) }

func (f *ScheduleFields) checkFields() error {
	if _, err := ParseZone(f.zone()); err != nil {
		return err
	}
	return cmp.Or(CheckText("name", f.Name.Value), f.Hours.check(), f.Closed.check())
}

func (f *ScheduleFields) over(s Schedule) Schedule {
	f.Name.ApplyTo(&s.Name)
	Patch[string]{f.Zone.Given || s.Zone == "", f.zone()}.ApplyTo(&s.Zone)
	Patch[Week]{f.Hours != nil, f.Hours}.ApplyTo(&s.Hours)
	Patch[Dates]{f.Closed != nil, f.Closed}.ApplyTo(&s.Closed)
	return s
}

// liveSchedule returns nil for a deleted schedule too.
func (tx *tx) liveSchedule(id ID) *Schedule {
	if schedule := tx.schedule(id); schedule != nil && !schedule.Deleted {
		return schedule
	}
	return nil
}

func (tx *tx) requireSchedule(id ID) *Error {
	if id != "" && tx.liveSchedule(id) == nil {
		return NotFound(KindSchedule, id)
	}
	return nil
}

// changeSchedule records next as the version after was, which may be nil.
func (tx *tx) changeSchedule(what EventType, was *Schedule, next Schedule) {
	if next.Version = 1; was != nil {
		next.Version = was.Version + 1
	}
	tx.emit(&Event{Type: what, Was: Entities{Schedule: was}, Entities: Entities{Schedule: &next}})
}

// CreateSchedule adds a schedule.
type CreateSchedule struct {
	// Generated if omitted.
	ID ID `json:"id" validate:"optional"`
	ScheduleFields
	Note
}

func (*CreateSchedule) verb() string   { return "create_schedule" }
func (c *CreateSchedule) Needs() Needs { return needs(KindSchedule, c.ID) }

func (c *CreateSchedule) Check() error {
	if c.ID == "" {
		c.ID = NewID()
	}
	return cmp.Or(c.checkFields(), c.check())
}

func (c *CreateSchedule) apply(tx *tx) *Error {
	if schedule := tx.liveSchedule(c.ID); schedule != nil {
		return exists(schedule).aboutSchedule(schedule)
	}
	tx.answer.schedule, tx.answer.created = c.ID, true
	tx.changeSchedule(EventScheduleCreated, tx.schedule(c.ID), c.over(Schedule{ID: c.ID}))
	return nil
}

// OnSchedule is what every command on an existing schedule has.
type OnSchedule struct {
	ScheduleID ID `json:"-" swaggerignore:"true"`
	// If given, the command applies only to this version of the schedule.
	Version *Int `json:"version" validate:"optional" swaggertype:"integer"`
	Note
}

// Target names the schedule, which comes from the path.
func (c *OnSchedule) Target(id ID) { c.ScheduleID = id }

func (c *OnSchedule) Needs() Needs { return needs(KindSchedule, c.ScheduleID) }
func (c *OnSchedule) Check() error { return cmp.Or(checkRevision("version", c.Version), c.check()) }

func (c *OnSchedule) find(tx *tx) (*Schedule, *Error) {
	schedule := tx.liveSchedule(c.ScheduleID)
	if schedule == nil {
		return nil, NotFound(KindSchedule, c.ScheduleID)
	}
	if refusal := staleVersion(schedule, c.Version); refusal != nil {
		return nil, refusal.aboutSchedule(schedule)
	}
	tx.answer.schedule = schedule.ID
	return schedule, nil
}

// UpdateSchedule replaces the fields given. Null puts a field back to its default.
// The shifts of those who are on it follow as deadlines do.
type UpdateSchedule struct {
	ScheduleFields
	OnSchedule
}

func (*UpdateSchedule) verb() string   { return "update_schedule" }
func (c *UpdateSchedule) Check() error { return cmp.Or(c.checkFields(), c.OnSchedule.Check()) }

func (c *UpdateSchedule) apply(tx *tx) *Error {
	was, refusal := c.find(tx)
	if refusal != nil {
		return refusal
	}
	if next := c.over(*was); Differences(was, &next) != nil {
		tx.changeSchedule(EventScheduleUpdated, was, next)
	}
	return nil
}

// DeleteSchedule deletes a schedule that no assignee or queue has. Its row stays, so that its version never restarts.
type DeleteSchedule struct{ OnSchedule }

func (*DeleteSchedule) verb() string   { return "delete_schedule" }
func (c *DeleteSchedule) Needs() Needs { return searchFor(Ref{KindSchedule, c.ScheduleID}) }

func (c *DeleteSchedule) apply(tx *tx) *Error {
	was, refusal := c.find(tx)
	if refusal != nil {
		return refusal
	}
	if refusal := tx.inUse(was); refusal != nil {
		return refusal.aboutSchedule(was)
	}
	next := *was
	next.Deleted = true
	tx.changeSchedule(EventScheduleDeleted, was, next)
	return nil
}

// ParseZone takes a zone's IANA name.
func ParseZone(name string) (*time.Location, error) {
	if name != "Local" && zoneSpelling.MatchString(name) {
		if zone, err := loadZone(name); err == nil {
			return zone, nil
		}
	}
	return nil, Invalid("zone must be an IANA name with its capitals, such as Europe/Madrid or UTC, not %s", Quote(name))
}
