package desk

import (
	"cmp"
	"time"
)

// Offer holds a slot for an open ticket until it is accepted, declined or expired.
type Offer struct {
	TimeoutSeconds *Int `json:"timeout_seconds" validate:"optional" swaggertype:"integer" minimum:"1" default:"120"`
	Handover
}

func (*Offer) verb() string { return "offer" }

func (c *Offer) Check() error {
	return cmp.Or(c.Handover.Check(), CheckRange("timeout_seconds", c.TimeoutSeconds, 1, MaxSeconds))
}

func (c *Offer) apply(tx *tx) *Error {
	ticket, refusal := c.admit(tx, c.verb(), TicketOpen)
	if refusal == nil {
		tx.offer(ticket, c.AssigneeID, c.TimeoutSeconds.Or(DefaultOfferSeconds))
	}
	return refusal
}

func (tx *tx) offer(ticket *Ticket, to ID, seconds int64) *Event {
	next := ticket.moved(TicketOffered, to)
	next.OfferExpiresAt = new(tx.after(seconds))
	return tx.changeTicket(EventTicketOffered, ticket, next)
}

func offerExpiresAt(ticket *Ticket, _ Related) time.Time { return timeOf(ticket.OfferExpiresAt) }

func (tx *tx) expireOffer(ticket *Ticket) {
	holder := tx.changeTicket(EventOfferExpired, ticket, tx.passed(ticket)).Assignee
	if limit := tx.settings().AwayAfterMissedOffers; limit != nil && holder.MissedOffers >= int64(*limit) && holder.Status == AssigneeAvailable {
		tx.setStatus(holder, AssigneeAway)
	}
}

// Reply is an assignee's answer to an offer.
type Reply struct {
	// The holder of the offer. An agent key may leave it out.
	AssigneeID ID `json:"assignee_id"`
	OnTicket
}

func (c *Reply) Check() error {
	return cmp.Or(checkGiven("assignee_id", c.AssigneeID), c.OnTicket.Check())
}

// liveOffer goes by the clock, not by whether the expiry has been recorded yet.
func (c *Reply) liveOffer(tx *tx, verb string) (*Ticket, *Error) {
	ticket, refusal := c.from(tx, verb, TicketOffered)
	switch {
	case refusal != nil:
		return nil, refusal
	case ticket.AssigneeID != c.AssigneeID:
		refusal = Refuse(CodeInvalidState, "%s is offered to %q, not to assignee_id %q", ticket.Ref(), ticket.AssigneeID, c.AssigneeID)
	case Due(offerExpiresAt(ticket, Related{}), tx.now):
		refusal = Refuse(CodeInvalidState, "the offer of %s has expired", ticket.Ref())
	default:
		return ticket, nil
	}
	return nil, refusal.about(ticket, tx.assignee(ticket.AssigneeID))
}

// Accept turns an offer into an assignment.
type Accept struct{ Reply }

func (*Accept) verb() string { return "accept" }

func (c *Accept) apply(tx *tx) *Error {
	ticket, refusal := c.liveOffer(tx, c.verb())
	if refusal == nil {
		tx.accept(ticket)
	}
	return refusal
}

func (tx *tx) accept(ticket *Ticket) {
	tx.changeTicket(EventTicketAccepted, ticket, ticket.moved(TicketAssigned, ticket.AssigneeID))
}

// Decline gives an offered ticket back.
type Decline struct{ Reply }

func (*Decline) verb() string { return "decline" }

func (c *Decline) apply(tx *tx) *Error {
	ticket, refusal := c.liveOffer(tx, c.verb())
	if refusal == nil {
		tx.changeTicket(EventTicketDeclined, ticket, tx.passed(ticket))
	}
	return refusal
}
