package desk

import (
	"cmp"
	"reflect"
)

// Agent is an assignee who acts for themselves, by a key of their own. Whatever is not granted here is refused to them.
type Agent struct {
	AssigneeID ID
	// Revivals is the assignee's when the key was made, so a revived id doesn't bring the key back.
	Revivals int64
}

// AgentOf returns the Agent for a new key. The assignee is nil if there is none with that id.
func AgentOf(id ID, assignee *Assignee) (Agent, error) {
	if assignee == nil {
		return Agent{}, NotFound(KindAssignee, id)
	}
	if refusal := removed(assignee); refusal != nil {
		return Agent{}, refusal.about(nil, assignee)
	}
	return Agent{id, assignee.Revivals}, nil
}

// Stands reports whether the assignee, who may be nil, has not been removed since the key was made. Once false, it stays so.
func (a Agent) Stands(assignee *Assignee) bool {
	return assignee != nil && assignee.Status != AssigneeRemoved && assignee.Revivals == a.Revivals
}

func (a Agent) forbid(what string) *Error {
	return Refuse(CodeForbidden, "the agent key of %q may not %s", a.AssigneeID, what)
}

// notHeld is the same for a ticket that doesn't exist, so that an agent can't tell the two apart.
func (a Agent) notHeld(id ID) *Error {
	return Refuse(CodeForbidden, "%q does not hold a ticket %q, and an agent key reaches no other", a.AssigneeID, id)
}

func (a Agent) holds(ticket *Ticket) bool { return ticket != nil && ticket.AssigneeID == a.AssigneeID }

// subject returns the one entity that a command is about, or nothing if no agent may send it.
func subject(command Command) Ref {
	switch c := command.(type) {
	case *Beat:
		return Ref{KindAssignee, c.AssigneeID}
	case *Next:
		return Ref{KindAssignee, c.AssigneeID}
	case *UpdateAssignee:
		return Ref{KindAssignee, c.AssigneeID}
	case *Accept, *Decline, *Touch, *Release, *Park, *Close, *Escalate:
		return Ref{KindTicket, c.(interface{ ticketID() ID }).ticketID()}
	}
	return Ref{}
}

func (c *OnTicket) ticketID() ID { return c.TicketID }

// Permit refuses a command that no state would let the agent send. It runs before Check.
func (a Agent) Permit(command Command) error {
	switch about := subject(command); {
	case about.ID == "":
		return a.forbid("send " + command.verb())
	case about.Kind == KindAssignee && about.ID != a.AssigneeID:
		return a.forbid("act for another assignee")
	case command.note().OccurredAt != nil:
		return a.forbid("send occurred_at")
	}
	switch c := command.(type) {
	case *UpdateAssignee:
		if !reflect.DeepEqual(c.AssigneeFields, AssigneeFields{Status: c.Status, AwayUntil: c.AwayUntil, WrapUpUntil: c.WrapUpUntil}) {
			return a.forbid("change any field but status, away_until and wrap_up_until")
		}
	case *Accept:
		return a.reply(&c.Reply)
	case *Decline:
		return a.reply(&c.Reply)
	}
	return nil
}

func (a Agent) reply(c *Reply) error {
	if c.AssigneeID = cmp.Or(c.AssigneeID, a.AssigneeID); c.AssigneeID != a.AssigneeID {
		return a.forbid("answer an offer for another assignee")
	}
	return nil
}

// Confine returns a permitted command as the agent's. Their right to it is then read with all else
// that it rests on, so the commit's guards cover that too.
func (a Agent) Confine(command Command) Command { return confined{command, a} }

type confined struct {
	Command
	agent Agent
}

func (c confined) Needs() Needs { return c.Command.Needs().and(KindAssignee, c.agent.AssigneeID) }

// apply asks first, as the command's own refusals show the ticket and its holder.
func (c confined) apply(tx *tx) *Error {
	switch about := subject(c.Command); {
	case !c.agent.Stands(tx.assignee(c.agent.AssigneeID)):
		return Refuse(CodeUnauthenticated, "the key was revoked when its assignee was removed")
	case about == Ref{KindAssignee, c.agent.AssigneeID}, about.Kind == KindTicket && c.agent.holds(tx.ticket(about.ID)):
		return c.Command.apply(tx)
	default:
		return c.agent.notHeld(about.ID)
	}
}
