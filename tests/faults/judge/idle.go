package judge

import (
	"fmt"

	"allot/tests/internal/model"
)

func checkNoIdleWait(r *record, f *model.Finding) {
	if r.Quiet.At.IsZero() {
		return
	}
	if idle := IdleWait(r.Events, r.Quiet); f.Fails(idle == nil) {
		f.Say("once quiet at %d, %v", r.Quiet.Sequence, idle)
	}
}

// IdleWait names a ticket that waits at a moment although someone could take it, or is nil.
func IdleWait(events []Logged, at Moment) error {
	desk := deskAt(events, at.Sequence)
	if idle := desk.Idle(at.At); len(idle) > 0 {
		return fmt.Errorf("%v waits while %v has room for it", desk.Tickets[idle[0].Ticket], desk.Assignees[idle[0].Assignee])
	}
	return nil
}

func deskAt(events []Logged, sequence int64) *model.Desk {
	desk := model.NewDesk("", 0)
	for _, logged := range events {
		if logged.Sequence <= sequence {
			desk.Fold(logged.Event)
		}
	}
	return desk
}
