package desk

// RouterActor is the actor of the router's events. No API key may take the name.
const RouterActor = "router"

// Proposal is the router's choice for one version of a waiting ticket.
type Proposal struct {
	TicketID   ID
	Version    int64
	AssigneeID ID
	// QueueID only says what to load.
	QueueID ID
}

// Route carries out the router's proposals in order, as far as they still hold.
// The router's picture may be old, so eligibility is decided again here.
type Route struct {
	Proposals []Proposal
	Note
}

func (*Route) verb() string { return "route" }
func (*Route) Check() error { return nil }

func (c *Route) Needs() (n Needs) {
	for _, p := range c.Proposals {
		n = p.addTo(n)
	}
	return n
}

func (p Proposal) addTo(n Needs) Needs {
	return n.and(KindTicket, p.TicketID).and(KindAssignee, p.AssigneeID).and(KindQueue, p.QueueID)
}

func (c *Route) apply(tx *tx) *Error {
	for _, p := range c.Proposals {
		wait, holds := tx.stillHolds(p)
		if !holds || wait.Queue.Mode == Pull {
			break // The later proposals were planned on this one.
		}
		choice := &Choice{wait.Queue.Strategy, wait.step()}
		if timeout := wait.Queue.OfferTimeoutSeconds; timeout > 0 {
			tx.offer(wait.Ticket, p.AssigneeID, int64(timeout)).Choice = choice
		} else {
			tx.assign(wait.Ticket, p.AssigneeID).Choice = choice
		}
	}
	return nil
}

// stillHolds decides again all but what depends on other waiting tickets: their order, and the room that is kept for them.
func (tx *tx) stillHolds(p Proposal) (Wait, bool) {
	ticket, member := tx.ticket(p.TicketID), tx.assignee(p.AssigneeID)
	if ticket == nil || member == nil || ticket.Version != p.Version || !ticket.Waiting() {
		return Wait{}, false
	}
	wait := WaitOf(ticket, tx.queue(ticket.QueueID), tx.ticket, tx.now)
	return wait, wait.Admits(member)
}

// ErrOvertaken refuses a Next whose pick no longer holds. It is never stored or served: the router picks again.
var ErrOvertaken = Refuse("overtaken", "another command came first")

// Next gives an assignee the first waiting ticket that they may have.
type Next struct {
	// Only from this queue.
	QueueID ID `json:"queue_id" validate:"optional"`
	OnAssignee
	// Pick is the router's, and is zero if there is no such ticket.
	Pick Proposal `json:"-" swaggerignore:"true"`
	// Ahead comes before Pick, but other callers are about to take it. They may fail to.
	Ahead []Proposal `json:"-" swaggerignore:"true"`
}

func (*Next) verb() string { return "next" }

func (c *Next) Needs() Needs {
	n := c.Pick.addTo(c.OnAssignee.Needs().and(KindQueue, c.QueueID))
	for _, p := range c.Ahead {
		n = n.and(KindTicket, p.TicketID)
	}
	return n
}

func (c *Next) apply(tx *tx) *Error {
	_, refusal := c.find(tx)
	if refusal = notFoundFirst(refusal, tx.requireQueues(c.QueueID)); refusal != nil {
		return refusal
	}
	first := c.first(tx)
	if first.TicketID == "" {
		return nil
	}
	wait, holds := tx.stillHolds(first)
	if !holds {
		return ErrOvertaken
	}
	tx.answer.ticket = wait.Ticket.ID
	tx.assign(wait.Ticket, c.AssigneeID)
	return nil
}

func (c *Next) first(tx *tx) Proposal {
	for _, p := range c.Ahead {
		if ticket := tx.ticket(p.TicketID); ticket != nil && ticket.Waiting() {
			return p
		}
	}
	return c.Pick
}
