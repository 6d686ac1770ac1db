package judge

import (
	"slices"
	"sort"
	"time"

	"allot/tests/internal/model"
)

// record is a history, indexed to answer what was true at any sequence.
type record struct {
	*History
	versions map[string][]version
	tickets  []string
	// caused holds the events of each attempt.
	caused map[cause][]Logged
	// acks are the successes in order of their answers, each with the highest token so far.
	acks []Moment
	// desks has the desk before each event, and after the last, and folded what each event did.
	desks  []*model.Desk
	folded []*model.Folded
}

// cause is a request's id, and the reason that tells apart the commands of a plain batch.
type cause struct{ request, reason string }

func (c *Command) cause(attempt Attempt) cause { return cause{attempt.RequestID, c.Body.Reason} }

type version struct {
	since int64
	*model.Entity
}

func index(history *History) *record {
	r := &record{History: history, versions: map[string][]version{}, caused: map[cause][]Logged{}}
	r.desks = []*model.Desk{model.NewDesk("", 0)}
	for i, event := range history.Events {
		desk := r.desks[i].Clone()
		r.desks, r.folded = append(r.desks, desk), append(r.folded, desk.Fold(event.Event))
		if event.Ticket != nil && r.versions[event.Ticket.ID] == nil {
			r.tickets = append(r.tickets, event.Ticket.ID)
		}
		for entity := range event.All() {
			r.versions[entity.ID] = append(r.versions[entity.ID], version{event.Sequence, entity})
		}
		if event.Actor != model.RouterActor {
			by := cause{event.CorrelationID, event.Reason}
			r.caused[by] = append(r.caused[by], event)
		}
	}
	slices.Sort(r.tickets)
	for _, command := range history.Commands {
		if outcome := command.Outcome(); outcome != nil && outcome.Succeeded() {
			r.acks = append(r.acks, Moment{outcome.Return, outcome.Sequence})
		}
	}
	slices.SortFunc(r.acks, func(a, b Moment) int { return a.At.Compare(b.At) })
	for i := 1; i < len(r.acks); i++ {
		r.acks[i].Sequence = max(r.acks[i].Sequence, r.acks[i-1].Sequence)
	}
	return r
}

// at is an entity as the events up to a sequence left it.
func (r *record) at(id string, sequence int64) model.Entity {
	versions := r.versions[id]
	if n := sort.Search(len(versions), func(i int) bool { return versions[i].since > sequence }); n > 0 {
		return *versions[n-1].Entity
	}
	return model.Entity{}
}

// done counts the cell's events up to a sequence.
func (r *record) done(sequence int64) int {
	return sort.Search(len(r.Events), func(i int) bool { return r.Events[i].Sequence > sequence })
}

// since is the sequence of the event that wrote exactly this version, if any did.
func (r *record) since(entity model.Entity) (sequence int64, logged bool) {
	for _, v := range r.versions[entity.ID] {
		if v.Revision() == entity.Revision() {
			return v.since, *v.Entity == entity
		}
	}
	return 0, false
}

// held lists an assignee's tickets at a sequence, by id.
func (r *record) held(assignee string, sequence int64) (tickets []model.Entity) {
	for _, id := range r.tickets {
		if ticket := r.at(id, sequence); ticket.AssigneeID == assignee {
			tickets = append(tickets, ticket)
		}
	}
	return tickets
}

// matches reports whether each of the entities is as the log has it at a sequence.
func (r *record) matches(entities model.Entities, sequence int64) bool {
	for entity := range entities.All() {
		if *entity != r.at(entity.ID, sequence) {
			return false
		}
	}
	return true
}

// acknowledged is the highest token that a client had been given before a time.
func (r *record) acknowledged(before time.Time) int64 {
	if n := sort.Search(len(r.acks), func(i int) bool { return !r.acks[i].At.Before(before) }); n > 0 {
		return r.acks[n-1].Sequence
	}
	return 0
}

// eventsOf gathers what all of a command's attempts wrote.
func (r *record) eventsOf(command *Command) []Logged {
	if len(command.Attempts) == 1 {
		return r.caused[command.cause(command.Attempts[0])]
	}
	var events []Logged
	for _, attempt := range command.Attempts {
		events = append(events, r.caused[command.cause(attempt)]...)
	}
	return events
}
