package desk

import "slices"

// TicketErasable refuses to erase a ticket, which is nil if there is none with that id.
func TicketErasable(id ID, ticket *Ticket) *Error {
	if ticket == nil {
		return NotFound(KindTicket, id)
	}
	if refusal := wrongStatus(ticket, "erase", TicketClosed); refusal != nil {
		return refusal.about(ticket, nil)
	}
	return nil
}

// AssigneeErasable refuses to erase an assignee, who is nil if there is none with that id.
func AssigneeErasable(id ID, assignee *Assignee) *Error {
	switch {
	case assignee == nil:
		return NotFound(KindAssignee, id)
	case assignee.Status != AssigneeRemoved:
		return Refuse(CodeInvalidState, "%s is %s, and erase needs the status removed", assignee.Ref(), assignee.Status).about(nil, assignee)
	}
	return nil
}

// EraseTicket takes the text from a closed ticket and its reviews. A Redaction then takes it from their history.
type EraseTicket struct {
	TicketID ID
	// Reviews are those that the store knows of, at any depth. A ticket itself names only its last.
	Reviews []ID
	Note
}

func (*EraseTicket) verb() string { return "erase" }
func (*EraseTicket) Check() error { return nil }
func (c *EraseTicket) Needs() Needs {
	return needs(KindTicket, c.TicketID).and(KindTicket, c.Reviews...)
}

func (c *EraseTicket) apply(tx *tx) *Error {
	if refusal := TicketErasable(c.TicketID, tx.ticket(c.TicketID)); refusal != nil {
		return refusal
	}
	ids := append([]ID{c.TicketID}, c.Reviews...)
	for i := 0; i < len(ids); i++ {
		ticket := tx.ticket(ids[i])
		if ticket == nil {
			continue
		}
		if last := ticket.Escalation; last != nil && !slices.Contains(ids, last.ReviewTicketID) {
			ids = append(ids, last.ReviewTicketID)
		}
		// The event starts from the blank ticket too, or its `before` would keep the text.
		blank := ticket.WithoutText()
		tx.changeTicket(EventTicketErased, &blank, blank)
	}
	tx.answer.ticket = c.TicketID
	return nil
}

// NoteErased tells the log that a Redaction has given an assignee this id.
type NoteErased struct{ OnAssignee }

func (*NoteErased) verb() string { return "erase" }

func (c *NoteErased) apply(tx *tx) *Error {
	was := tx.assignee(c.AssigneeID)
	if was == nil {
		return NotFound(KindAssignee, c.AssigneeID)
	}
	tx.answer.assignee = was.ID
	tx.changeAssignee(EventAssigneeErased, was, *was)
	return nil
}
