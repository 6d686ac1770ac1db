package desk

import "time"

// Related is what a ticket's deadlines depend on beside the ticket itself.
// A field is left zero when it is not known.
type Related struct {
	// Queue is the one that the ticket waits in.
	Queue *Queue
	// Review is the review ticket of its escalation.
	Review *Ticket
	// MayBePlaced means that the router has yet to find out whether anyone can take it.
	MayBePlaced bool
}

// timedRule is something that happens to a ticket because time has passed.
type timedRule struct {
	// at returns when, or the zero time for never. Acting must move or clear it.
	at  func(*Ticket, Related) time.Time
	act func(*tx, *Ticket)
}

// timedRules are applied in this order. Overflow comes straight after expiry,
// or a ticket that everyone ignores would be offered round for ever.
var timedRules = []timedRule{
	{offerExpiresAt, (*tx).expireOffer},
	{overflowsAt, (*tx).overflow},
	{reviewOverdueAt, (*tx).markReviewOverdue},
}

// NextDeadline returns when the entity must next be sent a Wake, or the zero time for never.
func NextDeadline(entity Entity, related Related) (next time.Time) {
	if ticket, ok := entity.(*Ticket); ok {
		for _, rule := range timedRules {
			next = Earliest(next, rule.at(ticket, related))
		}
	}
	return next
}

// OwnDeadline is NextDeadline as far as it follows from the entity alone, so it can be stored with it.
// It stays in the past while an escalation waits for the answer to an offer of its review.
func OwnDeadline(entity Entity) time.Time { return NextDeadline(entity, Related{}) }

// MovesDeadlines reports whether a change to a queue's settings changes the
// deadlines of the tickets that wait in it. Either may be nil.
func MovesDeadlines(was, is *Queue) bool {
	oldWait, overflowed := was.overflowAfter()
	newWait, overflows := is.overflowAfter()
	return oldWait != newWait || overflowed != overflows
}

// Due reports whether a deadline has come. The zero time never does.
func Due(deadline, now time.Time) bool { return !deadline.IsZero() && !now.Before(deadline) }

// Earliest returns the first of two deadlines, where the zero time is never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Wake acts on whichever of these entities' deadlines have come, and leaves the rest alone.
type Wake struct {
	Refs []Ref
	Note
}

func (*Wake) verb() string   { return "deadline" }
func (*Wake) Check() error   { return nil }
func (c *Wake) Needs() Needs { return Needs{Refs: c.Refs} }

func (c *Wake) apply(tx *tx) *Error {
	for _, ref := range c.Refs {
		if ref.Kind != KindTicket || tx.ticket(ref.ID) == nil {
			continue
		}
		for _, rule := range timedRules {
			if ticket := tx.ticket(ref.ID); Due(rule.at(ticket, tx.related(ticket)), tx.now) {
				rule.act(tx, ticket)
			}
		}
	}
	return nil
}

func (tx *tx) related(ticket *Ticket) (related Related) {
	if ticket.Waiting() {
		related.Queue = tx.queue(ticket.QueueID)
	}
	if ticket.Escalation.Active() {
		related.Review = tx.ticket(ticket.Escalation.ReviewTicketID)
	}
	return related
}
