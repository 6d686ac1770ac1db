package desk

import (
	"maps"
	"slices"
	"time"
)

// Assignee is someone who holds tickets.
type Assignee struct {
	ID     ID             `json:"id" example:"ana"`
	Name   *string        `json:"name" extensions:"x-nullable" example:"Ana"`
	Status AssigneeStatus `json:"status" packed:"s"`
	// The most weight they may be given.
	Capacity int64 `json:"capacity" packed:"c" example:"4"`
	// The weight of the tickets they hold.
	Load int64 `json:"load" packed:"l" example:"3"`
	// Rises by one with every change. Send it back to act on exactly this state.
	UpdateID int64 `json:"update_id" packed:"u" example:"3"`
	Queues   []ID  `json:"queues"`
	Skills   []ID  `json:"skills"`
	// From 1 to 10. A skill with a level counts as held, and one without has level 1.
	SkillLevels Numbers `json:"skill_levels"`
	// The most tickets of a channel that they may hold.
	ChannelLimits Numbers `json:"channel_limits"`
	// How many tickets of each channel they hold.
	ChannelLoads Numbers `json:"channel_loads"`

	// Null means that they need send no heartbeats.
	PresenceTimeoutSeconds *Int `json:"presence_timeout_seconds" swaggertype:"integer" extensions:"x-nullable"`
	// False from a missed heartbeat until the next.
	Present    Flag `json:"present" swaggertype:"boolean"`
	ScheduleID ID   `json:"schedule_id" extensions:"x-nullable"`
	// False outside their schedule's hours.
	OnShift Flag `json:"on_shift" swaggertype:"boolean"`
	// With the status away: when they become available.
	AwayUntil *time.Time `json:"away_until" format:"date-time" extensions:"x-nullable"`
	// Until then nothing is routed to them.
	WrapUpUntil *time.Time `json:"wrap_up_until" format:"date-time" extensions:"x-nullable"`
	// Offers in a row that they let expire, while away_after_missed_offers is set.
	MissedOffers int64 `json:"missed_offers"`
	// The source_version of the last PUT that had one.
	SourceVersion *Int `json:"source_version" swaggertype:"integer" extensions:"x-nullable"`

	// TimeoutSetAt stands in for a heartbeat. OffDutySince is nil if they went off duty under format 1.
	TimeoutSetAt *time.Time `json:"timeout_set_at" served:"no" swaggerignore:"true"`
	OffDutySince *time.Time `json:"off_duty_since" served:"no" swaggerignore:"true"`
	// Turns runs from the oldest, and has only queues that rotate or keep a pace.
	Turns []Turn `json:"turns" served:"no" swaggerignore:"true"`
	// Revivals counts the times that the id has been created again after a removal.
	Revivals int64 `json:"revivals" served:"no" swaggerignore:"true"`
	// Erasing is set in the row alone, by no event, while a job replaces their id.
	Erasing bool `json:"erasing" served:"no" swaggerignore:"true"`
}

// Turn records when an assignee was last given a ticket of one queue.
type Turn struct {
	QueueID ID        `json:"queue_id"`
	GivenAt time.Time `json:"given_at"`
	// Number rises from one turn to the next, whoever takes it. A ticket that returns to its last assignee leaves it.
	Number int64 `json:"number"`
}

func (a *Assignee) Ref() Ref        { return Ref{KindAssignee, a.ID} }
func (a *Assignee) Revision() int64 { return a.UpdateID }
func (a *Assignee) Links() []Ref    { return needs(KindSchedule, a.ScheduleID).Refs }

// OnDuty reports whether the assignee is there to be given work.
func (a *Assignee) OnDuty() bool { return a.dutyObstacles() == 0 }

// HasRoom reports whether the assignee can take that much more weight.
func (a *Assignee) HasRoom(weight int64) bool { return a.Load+weight <= a.Capacity }

func (a *Assignee) hasChannelRoom(channel ID) bool {
	limit, limited := a.ChannelLimits[channel]
	return !limited || a.ChannelLoads[channel] < limit
}

// InQueue reports whether the assignee is a member of the queue.
func (a *Assignee) InQueue(id ID) bool { return slices.Contains(a.Queues, id) }

// level is 0 for a skill that they lack.
func (a *Assignee) level(skill ID) Int {
	if level := a.SkillLevels[skill]; level > 0 || !slices.Contains(a.Skills, skill) {
		return level
	}
	return 1
}

// AllSkills lists each skill that they have once, with a level or without.
func (a *Assignee) AllSkills() []ID {
	all := slices.Clip(a.Skills)
	for skill := range a.SkillLevels {
		if !slices.Contains(a.Skills, skill) {
			all = append(all, skill)
		}
	}
	return all
}

// count adds a ticket to the loads n times: -1 takes it off.
func (a *Assignee) count(ticket *Ticket, n int64) {
	if a.Load += n * ticket.Weight; ticket.Channel == "" {
		return
	}
	loads := make(Numbers, len(a.ChannelLoads)+1)
	maps.Copy(loads, a.ChannelLoads)
	if loads[ticket.Channel] += Int(n); loads[ticket.Channel] == 0 {
		delete(loads, ticket.Channel)
	}
	a.ChannelLoads = loads
}

// turnIn is zero if they have had no ticket of the queue.
func (a *Assignee) turnIn(queue ID) Turn {
	for _, turn := range a.Turns {
		if turn.QueueID == queue {
			return turn
		}
	}
	return Turn{}
}

// noteGiven records that they were given a ticket of a queue, which may be nil. A number of 0 means that it was no turn.
func (a *Assignee) noteGiven(queue *Queue, at time.Time, number int64) {
	if queue == nil || queue.Strategy != Rotation && queue.PaceSeconds == 0 {
		return
	}
	if number == 0 {
		number = a.turnIn(queue.ID).Number
	}
	turns := slices.DeleteFunc(slices.Clone(a.Turns), func(t Turn) bool { return t.QueueID == queue.ID })
	turns = append(turns, Turn{queue.ID, at, number})
	a.Turns = turns[max(0, len(turns)-MaxListLength):]
}
