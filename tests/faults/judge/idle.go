package judge

import (
	"fmt"
	"time"

	"allot/tests/internal/client"
)

const coolOff = 30 * time.Second

func checkNoIdleWait(r *record, f *Finding) {
	if r.Quiet.At.IsZero() {
		return
	}
	if idle := IdleWait(r.Events, r.Quiet); f.fails(idle == nil) {
		f.say("once quiet at %d, %v", r.Quiet.Sequence, idle)
	}
}

// IdleWait names a ticket that waits at a moment although someone could take it, or is nil.
func IdleWait(events []Event, at Moment) error {
	type pair struct{ ticket, assignee string }
	latest, passed := map[string]*Entity{}, map[pair]time.Time{}
	for _, event := range events {
		if event.Sequence > at.Sequence {
			break
		}
		for entity := range event.All() {
			latest[entity.ID] = entity
		}
		if event.Type == client.EventTicketReleased || event.Type == client.EventTicketDeclined || event.Type == client.EventTicketOfferExpired {
			passed[pair{event.Ticket.ID, event.Assignee.ID}] = event.RecordedAt
		}
	}
	for _, ticket := range latest {
		for _, assignee := range latest {
			if routable(*ticket, *assignee) && at.At.Sub(passed[pair{ticket.ID, assignee.ID}]) > coolOff {
				return fmt.Errorf("%v waits while %v has room for it", ticket, assignee)
			}
		}
	}
	return nil
}

func routable(ticket, to Entity) bool {
	return ticket.Status == Open && to.Status == Available &&
		to.Queues.has(ticket.QueueID) && to.Skills.covers(ticket.Skills) && to.hasRoom(ticket.Weight)
}
