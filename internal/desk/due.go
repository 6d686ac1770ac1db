package desk

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Targets are the seconds that a ticket of each priority may take.
type Targets map[Priority]Int

func (t *Targets) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return decodeGiven(dec, (*map[Priority]Int)(t), map[Priority]Int{})
}

func (t Targets) check() error {
	for _, priority := range Priorities {
		if seconds, given := t[priority]; given {
			if err := CheckRange("targets."+string(priority), &seconds, 1, MaxSeconds); err != nil {
				return err
			}
		}
	}
	return nil
}

// target returns when a ticket is due by its queue's target, or nil.
func (tx *tx) target(ticket *Ticket) *time.Time {
	queue := tx.queue(ticket.QueueID)
	seconds, set := queue.Targets[ticket.Priority]
	if !set {
		return nil
	}
	due := ticket.CreatedAt.Add(seconds.Seconds())
	if queue.ScheduleID != "" {
		due = tx.schedule(queue.ScheduleID).After(ticket.CreatedAt, seconds.Seconds())
	}
	if due.IsZero() || due.Year() > maxYear {
		return nil
	}
	return &due
}

func overdueAt(ticket *Ticket, _ Related) time.Time {
	if ticket.Overdue || ticket.Status == TicketParked || ticket.Status == TicketClosed {
		return time.Time{}
	}
	return timeOf(ticket.DueAt)
}

// Late reports whether the ticket is overdue, and still to be parked or closed.
func (t *Ticket) Late() bool {
	return t.Overdue && t.Status != TicketParked && t.Status != TicketClosed
}

func (tx *tx) markOverdue(ticket *Ticket) {
	next := *ticket
	next.Overdue = true
	tx.changeTicket(EventTicketOverdue, ticket, next)
}
