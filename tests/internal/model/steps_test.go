package model

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAStepAppliesThroughAnOffer(t *testing.T) {
	now, step := time.Now(), Step{Queues: SetOf("other")}
	for status, want := range map[Status]Step{Open: step, Offered: step, Assigned: {}} {
		ticket := Entity{Status: status, QueueID: "q", QueuedAt: now, Steps: StepsOf(step)}
		assert.Equal(t, want, NewDesk("", 0).StepAt(&ticket, now), status)
	}
}
