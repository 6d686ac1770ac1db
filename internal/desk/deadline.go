package desk

import "time"

// Related is what an entity's deadlines depend on beside the entity itself.
// A field is left zero when it is not known.
type Related struct {
	// Queue and Holder are a ticket's. Review is the review ticket of its escalation.
	Queue  *Queue
	Holder *Assignee
	Review *Ticket
	// MayBePlaced means that the router has yet to find out whether anyone can take the ticket.
	MayBePlaced bool

	// Schedule is an assignee's, and is read as of Now. A Now that is too early gives a deadline that is too early.
	Schedule *Schedule
	Now      time.Time
	// HeardAt is their last heartbeat, or the end of the last outage if that is later.
	HeardAt time.Time
}

// timedRule is something that happens to an entity because time has passed.
type timedRule[E Entity] struct {
	// at returns when, or the zero time for never. Acting must move or clear it.
	at  func(E, Related) time.Time
	act func(*tx, E)
}

// ticketRules are applied in this order. Overflow comes straight after expiry, or a ticket that everyone ignores
// would be offered round for ever. It comes before the rules that start a wait, so that the router tries first.
var ticketRules = []timedRule[*Ticket]{
	{offerExpiresAt, (*tx).expireOffer},
	{overflowsAt, (*tx).overflow},
	{snoozeEndsAt, (*tx).endSnooze},
	{abandonedAt, (*tx).takeAway},
	{idleAt, (*tx).release},
	{reviewOverdueAt, (*tx).markReviewOverdue},
	{overdueAt, (*tx).markOverdue},
}

// assigneeRules end with the one that can only put someone on duty, so that they are never so for a moment by mistake.
var assigneeRules = []timedRule[*Assignee]{
	{AbsentAt, (*tx).markAbsent},
	{shiftChangesAt, (*tx).followSchedule},
	{backAt, (*tx).comeBack},
}

// NextDeadline returns when the entity must next be sent a Wake, or the zero time for never.
func NextDeadline(entity Entity, related Related) time.Time {
	switch e := entity.(type) {
	case *Ticket:
		return firstOf(ticketRules, e, related)
	case *Assignee:
		return firstOf(assigneeRules, e, related)
	}
	return time.Time{}
}

func firstOf[E Entity](rules []timedRule[E], entity E, related Related) (next time.Time) {
	for _, rule := range rules {
		next = Earliest(next, rule.at(entity, related))
	}
	return next
}

// OwnDeadline is NextDeadline as far as it follows from a ticket alone, so it can be stored with it.
// It stays in the past while an escalation waits for the answer to an offer of its review.
func OwnDeadline(ticket *Ticket) time.Time { return firstOf(ticketRules, ticket, Related{}) }

// Due reports whether a deadline has come. The zero time never does.
func Due(deadline, now time.Time) bool { return !deadline.IsZero() && !now.Before(deadline) }

// Earliest returns the first of two deadlines, where the zero time is never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// timeOf returns an optional time as a deadline. A caller may give the very first instant, which must not mean never.
func timeOf(t *time.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return latest(*t, time.Time{}.Add(1))
}

const verbWake = "deadline"

// Wake acts on whichever of these entities' deadlines have come, and leaves the rest alone.
type Wake struct {
	Refs []Ref
	// ServingSince is the end of the last outage, in which no heartbeat could arrive.
	ServingSince time.Time
	Note
}

func (*Wake) verb() string { return verbWake }
func (*Wake) Check() error { return nil }

func (c *Wake) Needs() Needs {
	n := needs(KindSettings, SettingsID)
	for _, ref := range c.Refs {
		if n = n.and(ref.Kind, ref.ID); ref.Kind == KindAssignee {
			n = n.and(KindHeartbeat, ref.ID)
		}
	}
	return n
}

func (c *Wake) apply(tx *tx) *Error {
	for _, ref := range c.Refs {
		switch {
		case ref.Kind == KindTicket && tx.ticket(ref.ID) != nil:
			wake(tx, ref, ticketRules, tx.relatedToTicket)
		case ref.Kind == KindAssignee && tx.assignee(ref.ID) != nil:
			wake(tx, ref, assigneeRules, func(a *Assignee) Related { return tx.relatedToAssignee(a, c.ServingSince) })
		}
	}
	return nil
}

func wake[E Entity](tx *tx, ref Ref, rules []timedRule[E], relatedTo func(E) Related) {
	entity := get[E](tx, ref.Kind, ref.ID)
	related := relatedTo(entity)
	for _, rule := range rules {
		if Due(rule.at(entity, related), tx.now) {
			rule.act(tx, entity)
			entity = get[E](tx, ref.Kind, ref.ID)
			related = relatedTo(entity)
		}
	}
}

func (tx *tx) relatedToTicket(ticket *Ticket) (related Related) {
	if related.Holder = tx.assignee(ticket.AssigneeID); related.Holder != nil || ticket.Waiting() {
		related.Queue = tx.queue(ticket.QueueID)
	}
	if ticket.Escalation.Active() {
		related.Review = tx.ticket(ticket.Escalation.ReviewTicketID)
	}
	return related
}

func (tx *tx) relatedToAssignee(a *Assignee, servingSince time.Time) Related {
	related := Related{Schedule: tx.schedule(a.ScheduleID), Now: tx.now, HeardAt: servingSince}
	// It is read only if it matters, as the commit then fails should another have come.
	if Due(AbsentAt(a, related), tx.now) {
		related.HeardAt = latest(servingSince, get[*Heartbeat](tx, KindHeartbeat, a.ID).Time())
	}
	return related
}
