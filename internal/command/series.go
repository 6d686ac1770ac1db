package command

import (
	"context"
	"slices"

	"allot/internal/desk"
)

// seriesStep is how many commands of one series are in the queue at a time.
const seriesStep = 256

// NotTried answers the rest of a series after a command that was Undecided. Sent again, they still apply in order.
var NotTried = refused(desk.CodeUnavailable, "an earlier command of the batch has to be sent again, so this one was not tried")

// series is commands that must apply in order. It belongs to Run.
type series struct{ broken bool }

// DoInOrder is Do for each request in turn, in shared commits.
func (b *Batcher) DoInOrder(requests []Request) []Outcome {
	outcomes := make([]Outcome, 0, len(requests))
	for step := range slices.Chunk(requests, seriesStep) {
		if outcomes = append(outcomes, b.doStep(step)...); outcomes[len(outcomes)-1].Undecided() {
			break
		}
	}
	b.noteRemovals(outcomes...)
	return append(outcomes, slices.Repeat([]Outcome{NotTried}, len(requests)-len(outcomes))...)
}

func (b *Batcher) doStep(requests []Request) []Outcome {
	ctx, cancel := context.WithTimeout(context.Background(), maxWait)
	defer cancel()
	if b.seriesRoom.Acquire(ctx, int64(len(requests))) != nil {
		return []Outcome{b.count(overloaded)}
	}
	defer b.seriesRoom.Release(int64(len(requests)))
	queued, together := make([]*pending, len(requests)), new(series)
	for i, request := range requests {
		queued[i] = newPending(request)
		queued[i].series = together
	}
	for _, p := range queued {
		b.join(p)
	}
	outcomes := make([]Outcome, len(queued))
	for i, p := range queued {
		outcomes[i] = b.await(p)
	}
	return outcomes
}
