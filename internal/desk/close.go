package desk

var notClosed = []TicketStatus{TicketOpen, TicketOffered, TicketAssigned, TicketParked}

// Close finishes a ticket.
type Close struct{ OnTicket }

func (*Close) verb() string { return "close" }

func (c *Close) apply(tx *tx) *Error {
	ticket, refusal := c.from(tx, c.verb(), notClosed...)
	if refusal == nil {
		tx.close(ticket)
	}
	return refusal
}

func (tx *tx) close(ticket *Ticket) {
	next := ticket.moved(TicketClosed, "")
	next.PassedBy = nil
	if closed := tx.changeTicket(EventTicketClosed, ticket, next).Ticket; closed.Escalation.Active() {
		tx.cancelReview(closed)
	}
}

const verbReopen = "reopen"

// Reopen wakes a parked or closed ticket.
type Reopen struct {
	// Give it back to its last assignee, if they are on duty and have room.
	ToLastAssignee *bool `json:"to_last_assignee" validate:"optional" default:"true"`
	// And only if they are a member of its queue, are skilled, and had not given it back.
	IfEligible bool `json:"if_eligible" validate:"optional"`
	OnTicket
}

func (*Reopen) verb() string { return verbReopen }

func (c *Reopen) apply(tx *tx) *Error {
	ticket, refusal := c.from(tx, c.verb(), TicketParked, TicketClosed)
	if refusal != nil {
		return refusal
	}
	if ticket = tx.reopen(ticket); c.ToLastAssignee == nil || *c.ToLastAssignee {
		tx.returnToLast(ticket, c.IfEligible)
	}
	return nil
}

func (tx *tx) reopen(ticket *Ticket) *Ticket {
	next := ticket.moved(TicketOpen, "")
	if tx.liveQueue(next.QueueID) == nil {
		next.QueueID = "" // Closed tickets don't keep a queue from being deleted.
	}
	return tx.changeTicket(EventTicketReopened, ticket, next).Ticket
}

func (tx *tx) returnToLast(ticket *Ticket, ifEligible bool) {
	last := tx.assignee(ticket.LastAssigneeID)
	if last == nil || !last.OnDuty() || ifEligible && ticket.GivenBack {
		return
	}
	if (To{IfEligible: ifEligible}).unfit(tx, last, ticket) == nil {
		tx.assign(ticket, last.ID)
	}
}
