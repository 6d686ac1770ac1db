package importer

import (
	"slices"
	"strings"

	"allot/internal/desk"
	"allot/internal/vocabulary"
)

// missingDeleted lists the queues that an export knew as deleted, and that the desk doesn't have.
func (j *job) missingDeleted(r *record) []desk.ID {
	return slices.DeleteFunc(slices.Clone(r.deletedQueues), func(id desk.ID) bool { return j.desk.has(desk.KindQueue, id) })
}

// provide adds the queues and holders that a record names and the desk lacks.
func (j *job) provide(r *record, deleted []desk.ID) {
	d := j.desk
	for _, id := range r.queues {
		if id != "" && !d.has(desk.KindQueue, id) {
			if d.set(&desk.Queue{ID: id}); !slices.Contains(deleted, id) {
				d.newQueues = append(d.newQueues, named{id, r.line})
				j.warnIfAlike(r.line, desk.Ref{Kind: desk.KindQueue, ID: id})
			}
		}
	}
	for _, id := range []desk.ID{r.holder, r.last} {
		switch {
		case id == "" || d.has(desk.KindAssignee, id):
		case id == r.last && r.lastRemoved:
			j.addAssignee(d, &desk.Assignee{ID: id, Status: desk.AssigneeRemoved})
			d.newRemoved = append(d.newRemoved, named{id, r.line})
		default:
			j.addAssignee(d, &desk.Assignee{ID: id, Status: desk.AssigneeAvailable, Capacity: desk.DefaultCapacity})
			d.newHolders = append(d.newHolders, named{id, r.line})
			j.warnIfAlike(r.line, desk.Ref{Kind: desk.KindAssignee, ID: id})
			if other := d.byName[strings.ToLower(string(id))]; other != "" {
				j.warn(r.line, j.layout.headerOf("assignee_id"), "%q is a new holder, though assignee %q has that name: holders are matched by id", id, other)
			}
		}
	}
}

// lookalike returns the first id that differs from this one in nothing but case, accents, spaces and punctuation.
func (d *rehearsal) lookalike(ref desk.Ref) desk.ID {
	key := desk.Ref{Kind: ref.Kind, ID: desk.ID(vocabulary.Key(string(ref.ID)))}
	if d.alike[key] == "" {
		d.alike[key] = ref.ID
	}
	return d.alike[key]
}

func (j *job) warnIfAlike(line int, ref desk.Ref) {
	if other := j.desk.lookalike(ref); other != ref.ID && !j.layout.exact {
		j.warn(line, "", "%s is new, and is kept apart from %q, which looks like it", ref, other)
	}
}
