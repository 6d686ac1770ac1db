package judge

import "allot/tests/internal/client"

// checkCapacity looks only at gains, since capacity may be lowered below the load.
func checkCapacity(r *record, f *Finding) {
	for _, event := range r.Events {
		ticket := event.Ticket
		if ticket == nil || ticket.AssigneeID == "" || ticket.AssigneeID == r.at(ticket.ID, event.Sequence-1).AssigneeID {
			continue
		}
		load, capacity := r.weighs(ticket.AssigneeID, event.Sequence), r.at(ticket.AssigneeID, event.Sequence).Capacity
		if f.fails(load <= capacity) {
			f.say("event %d took %s to a load of %d, with a capacity of %d", event.Sequence, ticket.AssigneeID, load, capacity)
		}
	}
}

func checkSingleHolder(r *record, f *Finding) {
	for _, event := range r.Events {
		touched := map[string]bool{}
		if ticket := event.Ticket; ticket != nil {
			was := r.at(ticket.ID, event.Sequence-1).AssigneeID
			touched[was], touched[ticket.AssigneeID] = true, true
			if f.fails((ticket.Status == Assigned || ticket.Status == Offered) == (ticket.AssigneeID != "")) {
				f.say("event %d left %s %s with the holder %q", event.Sequence, ticket.ID, ticket.Status, ticket.AssigneeID)
			}
			taken := was != "" && ticket.AssigneeID != "" && was != ticket.AssigneeID
			if f.fails(!taken || event.Type == client.EventTicketTransferred) {
				f.say("event %d gave %s to %s while %s held it", event.Sequence, ticket.ID, ticket.AssigneeID, was)
			}
		}
		for _, assignee := range []*Entity{event.Assignee, event.Previous} {
			if assignee != nil {
				touched[assignee.ID] = true
			}
		}
		delete(touched, "")
		for id := range touched {
			if load, weight := r.at(id, event.Sequence).Load, r.weighs(id, event.Sequence); f.fails(load == weight) {
				f.say("after event %d, %s has a load of %d but holds tickets that weigh %d", event.Sequence, id, load, weight)
			}
		}
	}
}

// checkOrderedLog covers revisions and commit order. Gaps and the tables are the Journal's.
func checkOrderedLog(r *record, f *Finding) {
	for _, event := range r.Events {
		for entity := range event.All() {
			was := r.at(entity.ID, event.Sequence-1)
			first := !was.Exists() && (entity.Version == 1 || entity.Revision() == 0)
			if f.fails(first || entity.Revision() == was.Revision()+1) {
				f.say("event %d took %s from revision %d to %d", event.Sequence, entity.ID, was.Revision(), entity.Revision())
			}
		}
	}
	for _, command := range r.Commands {
		if events := r.eventsOf(command); len(events) > 0 {
			if token := r.acknowledged(command.began()); f.fails(events[0].Sequence > token) {
				f.say("%s was sent after %d was acknowledged, but has the sequence %d", command.Name, token, events[0].Sequence)
			}
		}
	}
}
