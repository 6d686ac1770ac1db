package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"allot/internal/desk"
)

// subject is a schedule, a queue, an assignee or the settings, through the span.
type subject struct {
	id desk.ID
	// versions start with the one at the start.
	versions []version
	// change is the scenario's, and applies to each version.
	change entry
}

type version struct {
	at      time.Time
	members members
}

// merge lays a scenario's entries over what history has. An entry for everyone lies between the two.
func merge(kind desk.Kind, past []subject, entries []entry) []subject {
	var shared entry
	subjects, index := slices.Clone(past), map[desk.ID]int{}
	for i, s := range subjects {
		index[s.id] = i
	}
	for _, e := range entries {
		if i, found := index[e.id]; e.id == everyone {
			shared = e
		} else if found {
			subjects[i].change = e
		} else {
			subjects = append(subjects, subject{e.id, []version{{}}, e})
		}
	}
	for i := range subjects {
		s := &subjects[i]
		s.change.path = cmp.Or(s.change.path, shared.path, fmt.Sprintf("history's %s", desk.Ref{Kind: kind, ID: s.id}))
		s.change.members = shared.members.with(s.change.members).with(members{"id": s.id.AppendJSON(nil)})
	}
	return subjects
}

// eachVersion decodes a subject's versions as commands, C.
func eachVersion[C any, P interface {
	*C
	Input
}](decode Decoder, s subject, use func(first bool, at time.Time, command P) error) error {
	for i, v := range s.versions {
		command := P(new(C))
		if err := decode(v.members.with(s.change.members).json(), command); err != nil {
			return blame(s.change.path, err)
		}
		if err := use(i == 0, v.at, command); err != nil {
			return err
		}
	}
	return nil
}

// setUp makes the desk by the API's own commands, and puts its later changes on the agenda.
func (w *world) setUp(s *Scenario, past pastDesk, staff staffCount) error {
	send := func(of subject, first bool, at time.Time, command desk.Command) error {
		if !first {
			// The rules may refuse what the scenario has made impossible, such as an overflow in a circle.
			w.agenda.add(at, func() { _ = w.try(command) })
		} else if refusal := w.try(command); refusal != nil {
			return of.change.refused(refusal)
		}
		return nil
	}
	settings := subject{versions: past.settings, change: s.settings}
	if len(past.settings) == 0 {
		settings.versions = []version{{}}
	}
	if err := eachVersion(s.decode, settings, func(first bool, at time.Time, c *desk.UpdateSettings) error {
		return send(settings, first, at, c)
	}); err != nil {
		return err
	}
	for _, schedule := range merge(desk.KindSchedule, past.schedules, s.schedules) {
		w.do(&desk.CreateSchedule{ID: schedule.id})
		if err := eachVersion(s.decode, schedule, func(first bool, at time.Time, c *desk.CreateSchedule) error {
			return send(schedule, first, at, &desk.UpdateSchedule{ScheduleFields: c.ScheduleFields, OnSchedule: desk.OnSchedule{ScheduleID: c.ID}})
		}); err != nil {
			return err
		}
	}
	// Every queue exists before any is described, so that they may name one another in any order.
	queues := merge(desk.KindQueue, past.queues, s.queues)
	for _, queue := range queues {
		w.do(&desk.CreateQueue{ID: queue.id})
		w.queueIDs = append(w.queueIDs, queue.id)
	}
	for _, queue := range queues {
		if err := eachVersion(s.decode, queue, func(first bool, at time.Time, c *desk.CreateQueue) error {
			return send(queue, first, at, &desk.UpdateQueue{QueueFields: c.QueueFields, OnQueue: desk.OnQueue{QueueID: c.ID}})
		}); err != nil {
			return err
		}
	}
	added := int64(0)
	for _, assignee := range merge(desk.KindAssignee, past.assignees, s.assignees) {
		if err := eachVersion(s.decode, assignee, func(first bool, at time.Time, c *staffing) error {
			if isNew := assignee.versions[0].members == nil; isNew && len(past.assignees) > 0 && len(c.Queues.Value) == 0 {
				return fmt.Errorf("%s.id %q is nobody's in this span of history: to add someone, give them queues", assignee.change.path, c.ID)
			}
			copies := c.Copies.Or(1)
			if c.ID == staff.id {
				copies, w.staffed = staff.copies, &c.CreateAssignee
			} else if first && c.Copies != nil {
				if added += copies; added > MaxCopies {
					return fmt.Errorf("%s.copies brings all copies to more than %d", assignee.change.path, MaxCopies)
				}
			}
			// Simulated people never miss a heartbeat, which is the same as needing none.
			c.PresenceTimeoutSeconds = desk.Patch[*desk.Int]{}
			for n := range copies {
				id, err := copyID(c.ID, n)
				if err != nil {
					return fmt.Errorf("%s.id, with a copy's number, %w", assignee.change.path, err)
				}
				var command desk.Command = &desk.CreateAssignee{ID: id, AssigneeFields: c.AssigneeFields}
				if !first {
					command = &desk.UpdateAssignee{AssigneeFields: c.AssigneeFields, OnAssignee: desk.OnAssignee{AssigneeID: id}}
				}
				if err := send(assignee, first, at, command); err != nil {
					return err
				}
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return w.failure
}

// copyID leaves the first its id, so that steps and history can still name them.
func copyID(id desk.ID, n int64) (desk.ID, error) {
	if n == 0 {
		return id, nil
	}
	return desk.ParseID(fmt.Sprintf("%s-%d", id, n+1))
}
