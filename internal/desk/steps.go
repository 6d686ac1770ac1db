package desk

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const maxSteps = 5

// Step is a preference that applies for part of a ticket's wait.
type Step struct {
	// How long it applies. The last step may have none, and then never ends.
	Seconds *Int `json:"seconds" validate:"optional" swaggertype:"integer" minimum:"1" extensions:"x-nullable"`
	// If there are any, only these are eligible.
	Assignees []ID `json:"assignees" validate:"optional"`
	// Only those at these levels or above are eligible.
	SkillLevels Numbers `json:"skill_levels" validate:"optional"`
	// Their members count as members.
	Queues []ID `json:"queues" validate:"optional"`
}

// UnmarshalJSONFrom refuses null, which would otherwise be a step that never ends.
func (s *Step) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == 'n' {
		return errors.New("must be an object")
	}
	type plain Step
	return json.UnmarshalDecode(dec, (*plain)(s))
}

// Steps apply in turn, from a ticket's queued_at.
type Steps []Step

func (s *Steps) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return decodeGiven(dec, (*[]Step)(s), []Step{})
}

// applyTo replaces the field if these were given.
func (s Steps) applyTo(field *Steps) { Patch[Steps]{s != nil, s}.ApplyTo(field) }

func (s Steps) check() error {
	if len(s) > maxSteps {
		return Invalid("steps must hold at most %d steps", maxSteps)
	}
	for i := range s {
		step, field := &s[i], fmt.Sprintf("steps.%d.", i)
		if step.Seconds == nil && i < len(s)-1 {
			return Invalid("%sseconds is required: only the last step may go on for ever", field)
		}
		if err := cmp.Or(
			CheckRange(field+"seconds", step.Seconds, 1, MaxSeconds),
			checkSet(field+"assignees", &step.Assignees),
			step.SkillLevels.check(field+"skill_levels", 1, MaxSkillLevel),
			checkSet(field+"queues", &step.Queues),
		); err != nil {
			return err
		}
	}
	return nil
}

// Queues lists those that the steps name.
func (s Steps) Queues() (ids []ID) {
	for _, step := range s {
		ids = append(ids, step.Queues...)
	}
	return ids
}

// stepAt returns the step that applies to a ticket, or nil, with its number and when it ends. The queue may be nil.
func (t *Ticket) stepAt(queue *Queue, now time.Time) (step *Step, number int64, end time.Time) {
	steps := t.Steps
	if t.QueuedAt == nil {
		return nil, 0, end
	}
	if len(steps) == 0 && queue != nil {
		steps = queue.Steps
	}
	end = *t.QueuedAt
	for i := range steps {
		if steps[i].Seconds == nil {
			return &steps[i], int64(i + 1), time.Time{}
		}
		if end = end.Add(steps[i].Seconds.Seconds()); now.Before(end) {
			return &steps[i], int64(i + 1), end
		}
	}
	return nil, 0, time.Time{}
}

func (s *Step) prefers(a *Assignee) bool {
	for skill, level := range s.SkillLevels {
		if a.level(skill) < level {
			return false
		}
	}
	return len(s.Assignees) == 0 || slices.Contains(s.Assignees, a.ID)
}
