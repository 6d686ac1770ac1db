package simulate

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"allot/internal/desk"
)

// pastDesk is all but the tickets, through a span.
type pastDesk struct {
	settings                     []version
	schedules, queues, assignees []subject
}

// pastEntity is one that the log or the present desk has.
type pastEntity struct {
	// first is as it was at the start of the span, or as it was created if that came later, at created.
	first   desk.Entity
	created time.Time
	later   []version
}

func (r *reader) deskEvent(event *desk.Event) {
	for _, change := range event.Changes() {
		ref, at := change.Is.Ref(), event.OccurredAt
		e := r.entities[ref]
		if e == nil {
			if e = (&pastEntity{first: change.Was}); change.Was == nil && ref.Kind == desk.KindSettings {
				e.first = new(desk.Settings)
			} else if change.Was == nil {
				e.first, e.created = change.Is, at
			}
			r.entities[ref] = e
		}
		if !at.After(r.from) && len(e.later) == 0 {
			e.first, e.created = change.Is, time.Time{}
		} else if at.Before(r.to) {
			if n := len(e.later); n > 0 && at.Before(e.later[n-1].at) {
				at = e.later[n-1].at
			}
			e.later = append(e.later, version{at, describe(change.Is)})
		}
	}
}

var away = members{"status": jsontext.Value(`"away"`)}

// describe returns an entity as a scenario would give it.
func describe(entity desk.Entity) members {
	switch e := entity.(type) {
	case *desk.Schedule:
		return settable[desk.ScheduleFields](e)
	case *desk.Queue:
		return settable[desk.QueueFields](e)
	case *desk.Assignee:
		// Being away, absent or removed is played back as it happened. Shifts and wrap-up follow from the rules.
		described := settable[desk.AssigneeFields](e)
		delete(described, "away_until")
		delete(described, "wrap_up_until")
		if e.Status != desk.AssigneeAvailable || !e.Present.Up() {
			return described.with(away)
		}
		return described
	}
	described := settable[desk.UpdateSettings](entity)
	delete(described, "version")
	return described
}

func (r *reader) describeDesk(h *history, present []desk.Entity) {
	for _, entity := range present {
		if r.entities[entity.Ref()] == nil {
			r.entities[entity.Ref()] = &pastEntity{first: entity}
		}
	}
	// A closed ticket may name a queue that was deleted before the log's floor.
	for _, t := range h.tickets {
		for _, s := range t.stretches {
			for _, id := range append(s.fields.Steps.Queues(), s.fields.QueueID.Value, s.movedTo.Value) {
				if ref := (desk.Ref{Kind: desk.KindQueue, ID: id}); id != "" && r.entities[ref] == nil {
					r.entities[ref] = &pastEntity{first: &desk.Queue{ID: id, Strategy: desk.LeastLoaded}}
				}
			}
		}
	}
	for _, ref := range slices.SortedFunc(maps.Keys(r.entities), func(a, b desk.Ref) int { return cmp.Compare(a.ID, b.ID) }) {
		e := r.entities[ref]
		s := subject{id: ref.ID, versions: append([]version{{r.from, describe(e.first)}}, e.later...)}
		var list *[]subject
		switch first := e.first.(type) {
		case *desk.Settings:
			h.desk.settings = s.versions
			continue
		case *desk.Schedule:
			list = &h.desk.schedules
		case *desk.Queue:
			if list = &h.desk.queues; first.Mode == desk.Pull {
				h.pullQueues[ref.ID] = r.pulled[ref.ID]
			}
		case *desk.Assignee:
			held, worked := r.firstHeld[ref.ID]
			// Someone whose tickets are backdated to before they were created was there all along.
			if joined := !worked || !held.Before(e.created); joined && !e.created.Before(r.to) || first.Status == desk.AssigneeRemoved && len(e.later) == 0 && !worked {
				continue
			} else if joined && !e.created.IsZero() {
				s.versions[0].members = s.versions[0].members.with(away)
			}
			list, r.recorder.capacities[ref.ID] = &h.desk.assignees, first.Capacity
		}
		s.versions = slices.CompactFunc(s.versions, func(a, b version) bool { return bytes.Equal(a.members.json(), b.members.json()) })
		*list = append(*list, s)
	}
}
