package model

import (
	"cmp"
	"time"
	"unique"

	"github.com/go-json-experiment/json"
)

const maxSteps = 5

// Step is a preference that applies for part of a ticket's wait. The zero value prefers nobody.
type Step struct {
	Seconds     int     `json:"seconds,omitzero"`
	Assignees   Set     `json:"assignees,omitzero"`
	SkillLevels Numbers `json:"skill_levels,omitzero"`
	Queues      Set     `json:"queues,omitzero"`
}

// Steps is a list of them that compares with ==.
type Steps struct {
	count int
	list  unique.Handle[[maxSteps]Step]
}

// StepsOf takes as many as the contract allows.
func StepsOf(steps ...Step) Steps {
	if len(steps) == 0 {
		return Steps{}
	}
	var list [maxSteps]Step
	count := copy(list[:], steps)
	return Steps{count, unique.Make(list)}
}

func (s Steps) all() []Step {
	if s.count == 0 {
		return nil
	}
	list := s.list.Value()
	return list[:s.count]
}

// MarshalJSON writes a JSON array.
func (s Steps) MarshalJSON() ([]byte, error) { return json.Marshal(s.all()) }

// UnmarshalJSON reads a JSON array.
func (s *Steps) UnmarshalJSON(doc []byte) error {
	var steps []Step
	err := json.Unmarshal(doc, &steps)
	*s = StepsOf(steps...)
	return err
}

// StepAt is the step that applies to a ticket at a time. None does unless it waits, which it goes on doing through an offer.
func (d *Desk) StepAt(ticket *Entity, now time.Time) Step {
	if ticket.QueueID == "" || ticket.Status != Open && ticket.Status != Offered {
		return Step{}
	}
	end := ticket.QueuedAt
	for _, step := range cmp.Or(ticket.Steps, d.Queues[ticket.QueueID].Steps).all() {
		if end = after(end, step.Seconds); step.Seconds == 0 || now.Before(end) {
			return step
		}
	}
	return Step{}
}

func (s Step) prefers(assignee *Entity) bool {
	for skill, least := range s.SkillLevels.all() {
		if assignee.level(skill) < least {
			return false
		}
	}
	return s.Assignees == "" || s.Assignees.has(assignee.ID)
}

// level is 0 for a skill that an assignee lacks.
func (e *Entity) level(skill string) int {
	level, _ := e.SkillLevels.of(skill)
	if level == 0 && e.Skills.has(skill) {
		return 1
	}
	return level
}
