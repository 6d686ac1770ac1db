package model

import (
	"cmp"
	"time"

	"allot/tests/internal/client"
)

const defaultCapacity = 4

// decision is a command's body, and the desk and the time that it meets.
type decision struct {
	*Desk
	body Body
	now  time.Time
}

func (d decision) decide(verb Verb, was Entity) ([]effect, client.Code) {
	live := was.Exists() && !was.Deleted
	switch verb {
	case CreateAssignee:
		created := d.edited(Entity{ID: d.body.ID, Status: Available, Capacity: defaultCapacity, Present: true})
		created.OnShift = d.onShift(created.ScheduleID, d.now)
		return []effect{{client.EventAssigneeCreated, created}}, when(live && was.Status != Removed, client.AlreadyExists)
	case CreateQueue:
		queue := d.edited(Entity{ID: d.body.ID, Strategy: client.LeastLoaded, QueueRules: d.body.QueueRules})
		queue.Mode, queue.ReleaseWhenAway = cmp.Or(queue.Mode, client.Push), cmp.Or(queue.ReleaseWhenAway, client.ReleaseNone)
		return []effect{{client.EventQueueCreated, queue}}, when(live, client.AlreadyExists)
	case CreateSchedule:
		return []effect{{client.EventScheduleCreated, d.edited(Entity{ID: d.body.ID})}}, when(live, client.AlreadyExists)
	case CreateTicket:
		effects, refusal := d.createTicket()
		return effects, cmp.Or(when(live, client.AlreadyExists), refusal)
	default:
	}
	if !live {
		return nil, client.NotFound
	}
	switch verb {
	case UpdateAssignee, RemoveAssignee, Heartbeat, Next, ReleaseHeld:
		effects, refusal := d.onAssignee(verb, was)
		return effects, cmp.Or(d.staleUpdateID(was), when(was.Status == Removed, client.AssigneeRemoved), refusal)
	case UpdateQueue:
		return changed(client.EventQueueUpdated, was, d.edited(was)), ""
	case UpdateSchedule:
		return changed(client.EventScheduleUpdated, was, d.edited(was)), ""
	case DeleteQueue:
		was.Deleted = true
		return []effect{{client.EventQueueDeleted, was}}, ""
	default:
		return d.onTicket(verb, was)
	}
}

func (d decision) onAssignee(verb Verb, was Entity) (effects []effect, refusal client.Code) {
	next := was
	switch verb {
	case Heartbeat:
		next.Present = true
		return changed(client.EventAssigneePresent, was, next), ""
	case Next:
		if tickets := d.Takeable(was.ID, d.body.QueueID, d.now); len(tickets) > 0 {
			effects = []effect{{client.EventTicketAssigned, moved(tickets[0], Assigned, was.ID)}}
		}
		return effects, ""
	case UpdateAssignee:
		return d.updateAssignee(was)
	default:
	}
	for _, ticket := range byID(d.Tickets) {
		if ticket.AssigneeID == was.ID && (d.body.QueueID == "" || ticket.QueueID == d.body.QueueID) {
			effects = append(effects, effect{client.EventTicketReleased, moved(ticket, Open, "")})
		}
	}
	if next.Status = Removed; verb == RemoveAssignee {
		effects = append(effects, effect{client.EventAssigneeRemoved, next})
	}
	return effects, ""
}

// updateAssignee changes on_shift and present by events of their own, after that of the PATCH.
func (d decision) updateAssignee(was Entity) ([]effect, client.Code) {
	next := d.edited(was)
	if next.Status == Available {
		next.AwayUntil = time.Time{}
	}
	effects := changed(client.EventAssigneeUpdated, was, next)
	if !next.Present && next.PresenceTimeoutSeconds == 0 {
		next.Present = true
		effects = append(effects, effect{client.EventAssigneePresent, next})
	}
	if next.ScheduleID != was.ScheduleID && d.onShift(next.ScheduleID, d.now) != next.OnShift {
		event := client.EventShiftEnded
		if next.OnShift = !next.OnShift; next.OnShift {
			event = client.EventShiftStarted
		}
		effects = append(effects, effect{event, next})
	}
	return effects, when(!d.body.AwayUntil.IsZero() && next.Status != Away, client.InvalidState)
}

// edited replaces the fields that the body has.
func (d decision) edited(e Entity) Entity {
	body := d.body
	e.Status, e.Capacity, e.Strategy = cmp.Or(body.Status, e.Status), *cmp.Or(body.Capacity, &e.Capacity), cmp.Or(body.Strategy, e.Strategy)
	e.Name, e.Subject, e.Priority = cmp.Or(Text(body.Name), e.Name), cmp.Or(Text(body.Subject), e.Subject), cmp.Or(body.Priority, e.Priority)
	e.QueueID, e.Queues, e.Skills = cmp.Or(body.QueueID, e.QueueID), cmp.Or(body.Queues, e.Queues), cmp.Or(body.Skills, e.Skills)
	e.SkillLevels, e.ChannelLimits = cmp.Or(body.SkillLevels, e.SkillLevels), cmp.Or(body.ChannelLimits, e.ChannelLimits)
	e.PresenceTimeoutSeconds, e.ScheduleID = cmp.Or(body.PresenceTimeoutSeconds, e.PresenceTimeoutSeconds), cmp.Or(body.ScheduleID, e.ScheduleID)
	e.AwayUntil, e.WrapUpUntil, e.DueAt = cmp.Or(body.AwayUntil, e.AwayUntil), cmp.Or(body.WrapUpUntil, e.WrapUpUntil), cmp.Or(body.DueAt, e.DueAt)
	e.Steps, e.Hours = cmp.Or(body.Steps, e.Steps), cmp.Or(body.Hours, e.Hours)
	switch body.Null {
	case NoPresenceTimeout:
		e.PresenceTimeoutSeconds = 0
	case NoSchedule:
		e.ScheduleID = ""
	case NoWrapUp:
		e.WrapUpUntil = time.Time{}
	case NoChannelLimits:
		e.ChannelLimits = ""
	case NoSteps:
		e.Steps = Steps{}
	case NoAssignee: // It moves a ticket, which is no edit.
	}
	return e
}

// changed has no effect if there is no difference.
func changed(event client.EventType, was, next Entity) []effect {
	if next != was {
		return []effect{{event, next}}
	}
	return nil
}

func (d decision) staleUpdateID(assignee Entity) client.Code {
	return when(d.body.UpdateID != nil && *d.body.UpdateID != assignee.UpdateID, client.StaleUpdateID)
}

func when(holds bool, code client.Code) client.Code {
	if holds {
		return code
	}
	return ""
}
