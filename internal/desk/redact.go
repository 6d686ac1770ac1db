package desk

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Redaction is what an erasure does to all that is stored: it takes some tickets' text, or replaces one assignee.
// Its methods work in place, so give them only what has just been decoded. Any of that may be nil.
type Redaction struct {
	Tickets []ID

	// Alias replaces the assignee's id, Former.
	Former, Alias ID
	// OwnKeys names their agent keys. SharedKeys names those that someone else's key is called too.
	OwnKeys, SharedKeys []string
}

// Entity redacts one version of any entity.
func (r *Redaction) Entity(entity Entity) {
	switch e := entity.(type) {
	case *Ticket:
		r.ticket(e)
	case *Assignee:
		r.assignee(e)
	case *Queue:
		r.queue(e)
	}
}

// Entities redacts what an event or an answer holds.
func (r *Redaction) Entities(e Entities) {
	r.ticket(e.Ticket)
	r.assignee(e.Assignee)
	r.assignee(e.PreviousAssignee)
	r.queue(e.Queue)
}

// Event marks every earlier event of an erased ticket as redacted. Any other is to be marked if it comes out changed.
func (r *Redaction) Event(e *Event) {
	r.Entities(e.Entities)
	r.Entities(e.Was)
	if e.Ticket != nil && slices.Contains(r.Tickets, e.Ticket.ID) && e.Type != EventTicketErased {
		e.Reason, e.OnBehalfOf, e.Redacted = nil, nil, true
	}
	if r.Former == "" {
		return
	}
	if e.OnBehalfOf != nil {
		r.id((*ID)(e.OnBehalfOf))
	}
	// An agent key acts only on its assignee, or on a ticket that they hold.
	theirs := e.Assignee != nil && e.Assignee.ID == r.Alias || e.Ticket != nil && e.Ticket.AssigneeID == r.Alias
	if slices.Contains(r.OwnKeys, e.Actor) || theirs && e.Actor != RouterActor && slices.Contains(r.SharedKeys, e.Actor) {
		e.Actor = string(r.Alias)
	}
}

// quotedID finds the ids in a refusal's detail, each with the word that says that it is no assignee's.
var quotedID = regexp.MustCompile(`((?:ticket|queue|schedule|channel) )?"(?:[^"\\]|\\.)*"`)

// Refusal redacts a stored refusal.
func (r *Redaction) Refusal(e *Error) {
	if e == nil {
		return
	}
	if r.Entities(Entities{Ticket: e.Ticket, Assignee: e.Assignee, Queue: e.Queue}); r.Former == "" {
		return
	}
	e.Detail = quotedID.ReplaceAllStringFunc(e.Detail, func(found string) string {
		if found == strconv.Quote(string(r.Former)) {
			return strconv.Quote(string(r.Alias))
		}
		return found
	})
}

func (r *Redaction) ticket(t *Ticket) {
	if t == nil {
		return
	}
	if slices.Contains(r.Tickets, t.ID) {
		*t = t.WithoutText()
	}
	r.id(&t.AssigneeID)
	r.id(&t.LastAssigneeID)
	for i := range t.PassedBy {
		r.id(&t.PassedBy[i].AssigneeID)
	}
	r.steps(t.Steps)
}

func (r *Redaction) assignee(a *Assignee) {
	if a != nil && a.ID == r.Former {
		a.ID, a.Name, a.Erasing = r.Alias, nil, false
	}
}

func (r *Redaction) queue(q *Queue) {
	if q != nil {
		r.steps(q.Steps)
	}
}

func (r *Redaction) steps(steps Steps) {
	for _, step := range steps {
		for i := range step.Assignees {
			r.id(&step.Assignees[i])
		}
	}
}

func (r *Redaction) id(id *ID) {
	if r.Former != "" && *id == r.Former {
		*id = r.Alias
	}
}

// Needles are pieces of JSON. Every document that the redaction would change holds one of them.
func (r *Redaction) Needles() (needles []string) {
	for _, id := range r.Tickets {
		needles = append(needles, Member("id", id))
	}
	if r.Former != "" {
		needles = append(needles, string(MustMarshal(string(r.Former))))
	}
	for _, name := range r.OwnKeys {
		if name != string(r.Former) {
			needles = append(needles, Member("actor", name))
		}
	}
	return needles
}

// InDetail is the needle for the assignee's id in a refusal's detail.
func (r *Redaction) InDetail() string {
	quoted := MustMarshal(strconv.Quote(string(r.Former)))
	return string(quoted[1 : len(quoted)-1])
}

// Unreadable redacts a document that can't be decoded. Nothing is left of one that holds an erased entity itself.
func (r *Redaction) Unreadable(doc string, itself bool) string {
	if itself || r.Former == "" || strings.Contains(doc, Member("id", r.Former)) {
		return "erased"
	}
	alias := string(MustMarshal(string(r.Alias)))
	for _, name := range r.OwnKeys {
		doc = strings.ReplaceAll(doc, Member("actor", name), Member("actor", r.Alias))
	}
	return strings.NewReplacer(string(MustMarshal(string(r.Former))), alias, r.InDetail(), `\"`+string(r.Alias)+`\"`).Replace(doc)
}

// Member spells a member of a JSON object as it is stored.
func Member[S ~string](name string, value S) string {
	return `"` + name + `":` + string(MustMarshal(string(value)))
}

// Erasable counts what an erasure rewrites.
type Erasable struct {
	Tickets int64 `json:"tickets"`
	Events  int64 `json:"events"`
	// Stored answers to idempotency keys, apart from those that only point at an event.
	Outcomes int64 `json:"outcomes"`
	// Agent keys.
	Keys int64 `json:"keys"`
}
