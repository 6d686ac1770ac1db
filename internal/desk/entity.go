// Package desk holds Allot's entities, events, errors and rules. It does no
// I/O: state and a command go in, and events or a refusal come out.
package desk

import (
	"fmt"
	"slices"
	"time"
)

// Kind tells the three sorts of entity apart.
type Kind string

const (
	KindAssignee Kind = "assignee"
	KindTicket   Kind = "ticket"
	KindQueue    Kind = "queue"
)

// Kinds lists every Kind.
var Kinds = []Kind{KindAssignee, KindQueue, KindTicket}

// Ref names one entity.
type Ref struct {
	Kind Kind
	ID   ID
}

func (r Ref) String() string { return fmt.Sprintf("%s %q", r.Kind, r.ID) }

// Entity is one version of an assignee, ticket or queue. Versions are shared
// between goroutines, so a change makes a copy.
type Entity interface {
	Ref() Ref
	// Revision is the update_id or version.
	Revision() int64
}

// Assignee is someone who holds tickets.
type Assignee struct {
	ID     ID             `json:"id" example:"ana"`
	Name   *string        `json:"name" extensions:"x-nullable" example:"Ana"`
	Status AssigneeStatus `json:"status"`
	// The most weight they may be given.
	Capacity int64 `json:"capacity" example:"4"`
	// The weight of the tickets they hold.
	Load int64 `json:"load" example:"3"`
	// Rises by one with every change. Send it back to act on exactly this state.
	UpdateID int64 `json:"update_id" example:"3"`
	Queues   []ID  `json:"queues"`
	Skills   []ID  `json:"skills"`
}

// Ticket is a piece of work.
type Ticket struct {
	ID       ID           `json:"id" example:"T-1"`
	Subject  *string      `json:"subject" extensions:"x-nullable" example:"Cannot sign in"`
	Priority Priority     `json:"priority"`
	Status   TicketStatus `json:"status"`
	// Set exactly while the ticket counts toward a load.
	AssigneeID     ID         `json:"assignee_id" extensions:"x-nullable" example:"ana"`
	LastAssigneeID ID         `json:"last_assignee_id" extensions:"x-nullable" example:"ana"`
	Attributes     Attributes `json:"attributes" swaggertype:"object"`
	Version        int64      `json:"version" example:"2"`
	CreatedAt      time.Time  `json:"created_at" format:"date-time"`
	UpdatedAt      time.Time  `json:"updated_at" format:"date-time"`
	QueueID        ID         `json:"queue_id" extensions:"x-nullable"`
	Skills         []ID       `json:"skills"`
	Weight         int64      `json:"weight" example:"1"`
	// When its present wait in its queue began. Overflow counts from here.
	QueuedAt       *time.Time `json:"queued_at" format:"date-time" extensions:"x-nullable"`
	OfferExpiresAt *time.Time `json:"offer_expires_at" format:"date-time" extensions:"x-nullable"`
	// Who declined it, let its offer expire or released it.
	PassedBy   []Pass      `json:"passed_by"`
	Escalation *Escalation `json:"escalation" extensions:"x-nullable"`
	// On a review ticket, the ticket that was escalated.
	ReviewOf ID `json:"review_of" extensions:"x-nullable"`
}

// Pass records that an assignee gave a ticket back.
type Pass struct {
	AssigneeID ID        `json:"assignee_id"`
	At         time.Time `json:"at" format:"date-time"`
}

// Escalation follows a ticket's review.
type Escalation struct {
	State          EscalationState `json:"state"`
	ReviewTicketID ID              `json:"review_ticket_id"`
	Deadline       time.Time       `json:"deadline" format:"date-time"`
}

// Queue is where open tickets wait for the router.
type Queue struct {
	ID       ID       `json:"id" example:"support"`
	Name     *string  `json:"name" extensions:"x-nullable" example:"Support"`
	Strategy Strategy `json:"strategy"`
	// Above 0, the router offers tickets instead of assigning them.
	OfferTimeoutSeconds  int64  `json:"offer_timeout_seconds"`
	OverflowQueueID      ID     `json:"overflow_queue_id" extensions:"x-nullable"`
	OverflowAfterSeconds *int64 `json:"overflow_after_seconds" extensions:"x-nullable"`
	Version              int64  `json:"version" example:"1"`
	// True only in the answer to a deletion and in its event.
	Deleted bool `json:"deleted" example:"false"`
}

func (a *Assignee) Ref() Ref { return Ref{KindAssignee, a.ID} }
func (t *Ticket) Ref() Ref   { return Ref{KindTicket, t.ID} }
func (q *Queue) Ref() Ref    { return Ref{KindQueue, q.ID} }

func (a *Assignee) Revision() int64 { return a.UpdateID }
func (t *Ticket) Revision() int64   { return t.Version }
func (q *Queue) Revision() int64    { return q.Version }

// HasRoom reports whether the assignee can take that much more weight.
func (a *Assignee) HasRoom(weight int64) bool { return a.Load+weight <= a.Capacity }

// InQueue reports whether the assignee is a member of the queue.
func (a *Assignee) InQueue(id ID) bool { return slices.Contains(a.Queues, id) }

// Waiting reports whether the ticket is the router's to place.
func (t *Ticket) Waiting() bool { return t.Status == TicketOpen && t.QueueID != "" }

// Active reports whether a review is still to be finished.
func (e *Escalation) Active() bool {
	return e != nil && e.State != EscalationReviewed && e.State != EscalationCancelled
}
