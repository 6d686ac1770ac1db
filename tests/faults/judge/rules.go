package judge

import (
	"reflect"
	"slices"
	"time"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// clockLag is how far a node may be behind Postgres's clock, which it knows only from replies that took time to arrive.
// So a pace or a step that ended just before a request may still hold for it.
const clockLag = 100 * time.Millisecond

// allowsRouter judges the router's event that comes after that many of the cell's. When a deadline may act is OnTime's part.
func (r *record) allowsRouter(done int) bool {
	desk, event := r.desks[done], r.Events[done]
	snoozeEnds := func(i int) bool {
		return i >= 0 && r.Events[i].Actor == model.RouterActor && r.Events[i].Type == client.EventTicketReopened
	}
	// A return is the second event of a snooze's end.
	returns := func(i int) bool {
		return i < len(r.Events) && snoozeEnds(i-1) && r.Events[i].Type == client.EventTicketAssigned && r.Events[i].Command == r.Events[i-1].Command
	}
	switch {
	case snoozeEnds(done):
		written := r.Events[done : done+1]
		if returns(done + 1) {
			written = r.Events[done : done+2]
		}
		expected, _ := desk.Expect(model.NewRequest(model.Reopen, event.Ticket.ID, model.Body{IfEligible: true}), event.RecordedAt)
		return sameEvents(expected, written)
	case returns(done), event.Type != client.EventTicketAssigned && event.Type != client.EventTicketOffered:
		return true
	}
	ticket, to := desk.Tickets[event.Ticket.ID], desk.Assignees[event.Ticket.AssigneeID]
	return desk.Pushed(&ticket) && desk.BlockedBy(&ticket, &to, event.RecordedAt) == 0
}

func (r *record) allowsCommand(done int, now int64, s *step) bool {
	command, outcome, desk := s.command, s.command.Outcome(), r.desks[done]
	// A command that wrote nothing was decided at some time between its call and its answer.
	var times []time.Time
	if len(s.events) > 0 {
		times, now = []time.Time{s.events[0].RecordedAt}, s.events[len(s.events)-1].Sequence
	} else {
		times = []time.Time{command.began().Add(-clockLag), command.began(), outcome.Return}
	}
	if outcome != nil && !r.matches(outcome.Entities, now) {
		return false
	}
	return slices.ContainsFunc(times, func(at time.Time) bool {
		expected, refusal, index := desk.ExpectIndexed(command.Request, at)
		switch {
		case outcome != nil && !outcome.Succeeded():
			return outcome.Code == refusal && len(s.events) == 0 && reflect.DeepEqual(outcome.Index, index)
		case refusal != "", outcome != nil && outcome.Outdated() != desk.Outdated(command.Request):
			return false
		case command.Verb == model.Next:
			return r.allowsNext(done, s, at)
		}
		return sameEvents(expected, s.events)
	})
}

// allowsNext lets it miss a ticket that became the first while it ran, but none that was there throughout.
func (r *record) allowsNext(done int, s *step, end time.Time) bool {
	command, began := s.command, s.command.began()
	takeable := func(state int, at time.Time) []model.Entity {
		return r.desks[state].Takeable(command.Target, command.Body.QueueID, at)
	}
	var taken model.Entity
	if len(s.events) > 0 {
		first := s.events[0]
		taken = r.desks[done].Tickets[first.First().ID]
		if first.Type != client.EventTicketAssigned || first.Ticket.AssigneeID != command.Target || !slices.Contains(takeable(done, end), taken) {
			return false
		}
	} else {
		end = command.Outcome().Return
	}
	from := min(done, r.done(r.acknowledged(began)))
	began = began.Add(-clockLag)
	overlooked := takeable(from, began)
	for state := from; state <= done && len(overlooked) > 0; state++ {
		desk, early, late := r.desks[state], takeable(state, began), takeable(state, end)
		rival := desk.Tickets[taken.ID]
		overlooked = slices.DeleteFunc(overlooked, func(t model.Entity) bool {
			return !slices.Contains(early, t) || !slices.Contains(late, t) || desk.StepAt(&t, began) != desk.StepAt(&t, end) ||
				rival.Exists() && desk.Compare(t, rival) >= 0
		})
	}
	return len(overlooked) == 0
}

// sameEvents leaves out what follows from an escalation, which the model doesn't predict.
func sameEvents(expected []model.Event, written []Logged) bool {
	for _, event := range written {
		if len(expected) > 0 && expected[0].Type == event.Type && expected[0].First().ID == event.First().ID {
			if !slices.Equal(decided(expected[0].Entities), decided(event.Entities)) {
				return false
			}
			expected = expected[1:]
		} else if event.Type != client.EventTicketEscalationChanged && event.First().ReviewOf == "" {
			return false
		}
	}
	return len(expected) == 0
}

// decided leaves out loads and revisions too, which other checkers cover.
func decided(entities model.Entities) (all []model.Entity) {
	for entity := range entities.All() {
		e := entity.Predicted()
		e.Version, e.UpdateID, e.Load, e.ChannelLoads = 0, 0, 0, ""
		all = append(all, e)
	}
	return all
}
