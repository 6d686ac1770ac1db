package planner

import (
	"slices"
	"time"

	"allot/internal/desk"
)

type ticket struct {
	// Ticket has only the fields that ForRouting keeps.
	desk.Ticket
	// bucket is nil unless it is open.
	bucket *bucket
	// These are the times that its timers are set for.
	deadline, eligibilityChange time.Time
}

// share has it use its bucket's copies of what they have in common. The collector's work grows with a backlog's objects.
func (t *ticket) share(common desk.Requirement) {
	if t.QueueID, t.Channel = common.QueueID, common.Channel; slices.Equal(t.Skills, common.Skills) {
		t.Skills = common.Skills
	}
}

// find returns nil for a ticket that the board lacks.
func (b *Board) find(id desk.ID) *desk.Ticket {
	if t := b.tickets[id]; t != nil {
		return &t.Ticket
	}
	return nil
}

// waitOf is for a ticket that waits in a queue which the board has.
func (b *Board) waitOf(t *ticket) desk.Wait {
	return desk.WaitOf(&t.Ticket, t.bucket.queue.settings, b.find, b.now)
}

func (b *Board) putTicket(latest *desk.Ticket) {
	b.removeTicket(latest.ID)
	if latest.Routed() || b.everyOpen && latest.Status == desk.TicketOpen {
		b.addTicket(&ticket{Ticket: latest.WithoutText()})
	}
	// An escalated ticket's deadline depends on its review, and who may have a review on the tickets above it.
	if original := b.tickets[latest.ReviewOf]; original != nil {
		b.setTicketDeadline(original)
	}
	for above := latest; above.Escalation != nil; {
		review := b.tickets[above.Escalation.ReviewTicketID]
		if review == nil {
			break
		}
		if above = &review.Ticket; review.bucket != nil {
			b.markChanged(review.bucket)
		}
	}
}

// refile takes tickets off the board while something that says where they belong is changed.
func (b *Board) refile(tickets []*ticket, change func()) {
	for _, t := range tickets {
		b.removeTicket(t.ID)
	}
	change()
	for _, t := range tickets {
		b.addTicket(t)
	}
}

func (b *Board) addTicket(t *ticket) {
	b.tickets[t.ID] = t
	switch {
	case t.Waiting() || b.everyOpen && t.Status == desk.TicketOpen:
		q := b.queue(t.QueueID)
		t.bucket = b.bucketFor(q, t.Requirement(q.settings, b.now))
		t.share(t.bucket.requirement)
		if b.edit(t.bucket, t.bucket.tickets.ReplaceOrInsert, t); !t.bucket.unmet {
			b.markChanged(t.bucket)
		}
		b.eligibilityChanges.move(t.Ref(), &t.eligibilityChange, t.NextEligibilityChange(q.settings, b.now))
	case t.AssigneeID != "" && t.QueueID != "":
		b.queue(t.QueueID).held.add(t)
		b.member(t.AssigneeID).held.add(t)
	}
	if t.Waiting() {
		b.waiting++
	}
	b.setTicketDeadline(t)
}

func (b *Board) removeTicket(id desk.ID) {
	t := b.tickets[id]
	if t == nil {
		return
	}
	delete(b.tickets, id)
	b.ticketDeadlines.move(t.Ref(), &t.deadline, time.Time{})
	b.eligibilityChanges.move(t.Ref(), &t.eligibilityChange, time.Time{})
	if t.Waiting() {
		b.waiting--
	}
	if t.bucket != nil {
		if b.edit(t.bucket, t.bucket.tickets.Delete, t); t.bucket.tickets.Len() == 0 {
			b.dropBucket(t.bucket)
		}
		t.bucket = nil
	} else if t.AssigneeID != "" && t.QueueID != "" {
		delete(b.queue(t.QueueID).held, t)
		delete(b.member(t.AssigneeID).held, t)
	}
}
