package desk

import (
	"cmp"
	"time"
)

// MaxReviewDepth bounds reviews of reviews, and so what one close can cancel.
const MaxReviewDepth = 8

// ReviewPrefix starts the id of every review ticket.
const ReviewPrefix = "review-"

// Escalate creates a review ticket in a queue, in the same commit.
type Escalate struct {
	QueueID ID `json:"queue_id"`
	// How long the review may go without a holder before it is overdue.
	DeadlineSeconds *Int `json:"deadline_seconds" validate:"optional" swaggertype:"integer" minimum:"1" default:"3600"`
	OnTicket

	reviewID ID
}

func (*Escalate) verb() string { return "escalate" }

func (c *Escalate) Needs() Needs {
	return c.OnTicket.Needs().and(KindTicket, c.reviewID).and(KindQueue, c.QueueID)
}

func (c *Escalate) Check() error {
	c.reviewID = ReviewPrefix + NewID()
	return cmp.Or(
		checkGiven("queue_id", c.QueueID),
		CheckRange("deadline_seconds", c.DeadlineSeconds, 1, MaxSeconds),
		c.OnTicket.Check(),
	)
}

func (c *Escalate) apply(tx *tx) *Error {
	ticket, refusal := c.from(tx, c.verb(), notClosed...)
	if refusal = notFoundFirst(refusal, tx.requireQueues(c.QueueID)); refusal != nil {
		return refusal
	}
	depth := 0
	for above := ticket; above.ReviewOf != ""; above = tx.ticket(above.ReviewOf) {
		depth++
	}
	switch taken := tx.ticket(c.reviewID); {
	case taken != nil:
		refusal = exists(taken)
	case ticket.Escalation.Active():
		refusal = Refuse(CodeInvalidState, "%s is already under review in ticket %q", ticket.Ref(), ticket.Escalation.ReviewTicketID)
	case depth >= MaxReviewDepth:
		refusal = Refuse(CodeInvalidState, "%s is a review %d levels deep, which is the limit", ticket.Ref(), depth)
	}
	if refusal != nil {
		return refusal.about(ticket, tx.assignee(ticket.AssigneeID))
	}
	tx.changeTicket(EventTicketCreated, nil, Ticket{
		ID: c.reviewID, Subject: ticket.Subject, Priority: ticket.Priority, Status: TicketOpen,
		CreatedAt: tx.now, QueueID: c.QueueID, Weight: 1, ReviewOf: ticket.ID,
	})
	next := *ticket
	next.Escalation = &Escalation{EscalationAwaiting, c.reviewID, tx.after(c.DeadlineSeconds.Or(DefaultDeadlineSeconds))}
	tx.changeTicket(EventTicketEscalated, ticket, next)
	return nil
}

// followReview brings the escalated ticket into line with its review ticket.
func (tx *tx) followReview(review *Ticket) {
	original := tx.ticket(review.ReviewOf)
	escalation := original.Escalation
	if original.Status == TicketClosed || escalation.ReviewTicketID != review.ID || escalation.State == EscalationCancelled {
		return
	}
	switch {
	case review.Status == TicketClosed:
		tx.setEscalation(original, EscalationReviewed)
	case review.Status == TicketAssigned:
		tx.setEscalation(original, EscalationInReview)
	case review.Status == TicketOffered:
		// An offer isn't a reviewer yet, but it is a holder: the state stands until it is answered.
	case tx.now.Before(escalation.Deadline):
		tx.setEscalation(original, EscalationAwaiting)
	default:
		tx.setEscalation(original, EscalationOverdue)
	}
}

// reviewOverdueAt is never while the review is on offer: followReview settles the escalation when the offer ends.
func reviewOverdueAt(original *Ticket, related Related) time.Time {
	escalation, review := original.Escalation, related.Review
	if escalation == nil || escalation.State != EscalationAwaiting || review != nil && review.Status == TicketOffered {
		return time.Time{}
	}
	return escalation.Deadline
}

func (tx *tx) markReviewOverdue(original *Ticket) { tx.setEscalation(original, EscalationOverdue) }

func (tx *tx) cancelReview(original *Ticket) {
	tx.setEscalation(original, EscalationCancelled)
	tx.close(tx.ticket(original.Escalation.ReviewTicketID))
}

func (tx *tx) setEscalation(original *Ticket, state EscalationState) {
	if original.Escalation.State == state {
		return
	}
	next := *original
	next.Escalation = new(*original.Escalation)
	next.Escalation.State = state
	tx.changeTicket(EventEscalationChanged, original, next)
}
