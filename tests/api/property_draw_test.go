package api

import (
	"cmp"
	"slices"
	"time"

	"pgregory.net/rapid"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

const hour = 3600

func oneOf[T any](t *rapid.T, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(t, label)
}

// revision draws the right one, a wrong one or none.
func revision(t *rapid.T, label string, current int64) *int64 {
	return oneOf(t, label, nil, &current, nil, &current, nil, new(current+1))
}

func (r *trial) hoursOn(hours time.Duration) time.Time { return r.began.Add(hours * time.Hour) }

func (r *trial) drawTime(t *rapid.T, label string) time.Time {
	return oneOf(t, label, time.Time{}, r.hoursOn(1), time.Time{}, r.hoursOn(3))
}

func (r *trial) drawQueueID(t *rapid.T) string {
	return oneOf(t, "queue", r.queues[0], r.queues[1], "")
}

func drawSkills(t *rapid.T) model.Set {
	return oneOf(t, "skills", "", "", model.SetOf("es"), model.SetOf("de"))
}

func (r *trial) drawSteps(t *rapid.T, widerBy []string) model.Steps {
	choices := []model.Steps{
		{},
		{},
		model.StepsOf(model.Step{Seconds: hour, SkillLevels: model.NumbersOf(map[string]int{"es": 4})}, model.Step{Seconds: hour}),
		model.StepsOf(model.Step{Assignees: model.SetOf(r.people[0])}),
	}
	if len(widerBy) > 0 {
		choices = append(choices, model.StepsOf(model.Step{Queues: model.SetOf(widerBy...)}))
	}
	return oneOf(t, "steps", choices...)
}

func (r *trial) drawQueue(t *rapid.T, others []string) model.Body {
	return model.Body{Steps: r.drawSteps(t, others), QueueRules: model.QueueRules{
		Mode: client.Pull, PaceSeconds: oneOf(t, "pace", 0, 0, hour), WrapUpSeconds: oneOf(t, "wrap-up", 0, 0, 2*hour),
		Targets: oneOf(t, "targets", model.NumbersOf(map[string]int{"urgent": 4 * hour, "normal": 2 * hour}), ""),
	}}
}

// drawAssignee returns a body that names one, with a guard.
func (r *trial) drawAssignee(t *rapid.T) model.Body {
	id := oneOf(t, "assignee", r.people...)
	updateID := revision(t, "update_id", r.desk.Assignees[id].UpdateID)
	return model.Body{AssigneeID: id, UpdateID: updateID, IfRoom: updateID == nil, IfEligible: oneOf(t, "if_eligible", false, false, true)}
}

// drawTicket mostly picks one in a status that suits the command.
func (r *trial) drawTicket(t *rapid.T, suits ...model.Status) (id string, version int64) {
	ids := slices.DeleteFunc(slices.Clone(r.ticketIDs), func(id string) bool { return !slices.Contains(suits, r.desk.Tickets[id].Status) })
	if len(ids) == 0 || oneOf(t, "any ticket", false, false, false, true) {
		ids = r.ticketIDs
	}
	id = oneOf(t, "ticket", ids...)
	return id, *cmp.Or(revision(t, "version", max(1, r.desk.Tickets[id].Version)), new(int64))
}

func (r *trial) drawProfile(t *rapid.T) model.Body {
	return model.Body{
		Capacity:      new(oneOf(t, "capacity", 3, 4, 2, 5, 1, 0)),
		Queues:        oneOf(t, "queues", model.SetOf(r.queues...), model.SetOf(r.queues[0]), model.SetOf(r.queues[1])),
		Skills:        drawSkills(t),
		SkillLevels:   oneOf(t, "levels", model.NumbersOf(map[string]int{"es": 4}), model.NumbersOf(map[string]int{"es": 3, "de": 1}), ""),
		ChannelLimits: oneOf(t, "limits", model.NumbersOf(map[string]int{"chat": 1}), model.NumbersOf(map[string]int{"chat": 2, "mail": 0}), ""),
		ScheduleID:    oneOf(t, "schedule", "", r.schedules[0], "", r.schedules[0], r.schedules[1]),
	}
}

func (r *trial) hire(t *rapid.T, id string) { r.do(t, model.CreateAssignee, id, r.drawProfile(t)) }

func (r *trial) file(t *rapid.T, id string) {
	body := r.drawAssignee(t)
	if rapid.Bool().Draw(t, "unassigned") {
		body = model.Body{}
	}
	body.Weight, body.Channel = oneOf(t, "weight", 1, 1, 2), oneOf(t, "channel", "chat", "", "mail")
	body.CreatedAt = oneOf(t, "created_at", r.began.Add(-time.Minute), r.began.Add(-time.Minute), time.Time{})
	r.describe(t, &body)
	r.do(t, model.CreateTicket, id, body)
}

func (r *trial) describe(t *rapid.T, body *model.Body) {
	body.Priority, body.DueAt = oneOf(t, "priority", client.Normal, client.Urgent, client.Low), r.drawTime(t, "due_at")
	body.QueueID, body.Skills, body.Steps = r.drawQueueID(t), drawSkills(t), r.drawSteps(t, r.queues[1:])
}

func (r *trial) editAssignee(t *rapid.T) {
	who := r.drawAssignee(t)
	body := oneOf(t, "edit",
		model.Body{Status: model.Available}, r.drawProfile(t), model.Body{Status: model.Away, AwayUntil: r.drawTime(t, "away_until")},
		model.Body{Null: oneOf(t, "null", model.NoWrapUp, model.NoSchedule, model.NoPresenceTimeout, model.NoChannelLimits)},
		model.Body{WrapUpUntil: r.hoursOn(1)}, model.Body{AwayUntil: r.hoursOn(2)},
		model.Body{Status: model.Removed})
	if body.Status == model.Removed {
		r.do(t, model.RemoveAssignee, who.AssigneeID, model.Body{})
		return
	}
	body.UpdateID = who.UpdateID
	r.do(t, model.UpdateAssignee, who.AssigneeID, body)
}

// suited is the statuses from which each command on a ticket applies.
var suited = map[model.Verb][]model.Status{
	model.Assign: {model.Open, model.Parked}, model.Offer: {model.Open}, model.Accept: {model.Offered}, model.Decline: {model.Offered},
	model.Transfer: {model.Assigned, model.Offered}, model.Release: {model.Assigned, model.Offered}, model.Touch: {model.Assigned},
	model.Park: {model.Assigned, model.Open}, model.Close: {model.Assigned, model.Open}, model.Reopen: {model.Parked, model.Closed},
	model.UpdateTicket: nil,
}

func (r *trial) actions() map[string]func(*rapid.T) {
	actions := r.commands()
	actions["explain"], actions["read your writes"] = r.explain, r.readYourWrites
	actions["plain batch"], actions["atomic batch"] = r.plainBatch, r.atomicBatch
	return actions
}

func (r *trial) commands() map[string]func(*rapid.T) {
	person := func(t *rapid.T) string { return oneOf(t, "assignee", r.people...) }
	next := func(t *rapid.T) {
		r.do(t, model.Next, person(t), model.Body{QueueID: oneOf(t, "queue", "", "", r.queues[0])})
	}
	actions := map[string]func(*rapid.T){
		"create assignee":  func(t *rapid.T) { r.hire(t, person(t)) },
		"create ticket":    func(t *rapid.T) { r.file(t, oneOf(t, "ticket", r.ticketIDs...)) },
		"heartbeat":        func(t *rapid.T) { r.do(t, model.Heartbeat, person(t), model.Body{}) },
		"release held":     func(t *rapid.T) { r.do(t, model.ReleaseHeld, person(t), model.Body{QueueID: r.drawQueueID(t)}) },
		"next":             next,
		"ask for the next": next,
		"change shift": func(t *rapid.T) {
			r.do(t, model.UpdateAssignee, person(t), model.Body{ScheduleID: oneOf(t, "schedule", r.schedules[0], r.schedules[0], r.schedules[1])})
		},
		"edit assignee":         r.editAssignee,
		"put ticket":            r.putTicket,
		"sync a ticket":         r.putTicket,
		"put assignee or queue": r.putOther,
	}
	for verb := range suited {
		actions[string(verb)] = func(t *rapid.T) { r.actOnTicket(t, verb) }
	}
	return actions
}

func (r *trial) actOnTicket(t *rapid.T, verb model.Verb) {
	id, version := r.drawTicket(t, suited[verb]...)
	var body model.Body
	switch verb {
	case model.Assign, model.Transfer, model.Offer:
		if body = r.drawAssignee(t); verb == model.Offer {
			body.TimeoutSeconds = hour
		}
	case model.Accept, model.Decline:
		body.AssigneeID = cmp.Or(oneOf(t, "answerer", r.desk.Tickets[id].AssigneeID, r.people[0]), r.people[0])
	case model.Release:
		body.QueueID, body.Skills = r.drawQueueID(t), drawSkills(t)
	case model.Park:
		body.Until = r.drawTime(t, "until")
	case model.Reopen:
		body.ToLastAssignee, body.IfEligible = oneOf(t, "to_last_assignee", nil, new(true), new(false)), rapid.Bool().Draw(t, "if_eligible")
	case model.UpdateTicket:
		if r.describe(t, &body); body.Steps == (model.Steps{}) {
			body.Null = oneOf(t, "null", "", model.NoSteps)
		}
	default:
	}
	body.Version = version
	r.do(t, verb, id, body)
}
