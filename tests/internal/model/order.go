package model

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"allot/tests/internal/client"
)

var (
	priorities = []client.Priority{client.Urgent, client.High, client.Normal, client.Low}
	digits     = regexp.MustCompile(`\d+`)
)

// longestID bounds a run of digits.
const longestID = 128

// Compare puts two waiting tickets in routing order.
func (d *Desk) Compare(a, b Entity) int {
	due := func(ticket Entity) time.Time {
		if d.Order != client.ByDue || ticket.DueAt.IsZero() {
			return time.Date(10_000, 1, 1, 0, 0, 0, 0, time.UTC)
		}
		return ticket.DueAt
	}
	if order := cmp.Or(
		due(a).Compare(due(b)),
		cmp.Compare(slices.Index(priorities, a.Priority), slices.Index(priorities, b.Priority)),
		a.CreatedAt.Compare(b.CreatedAt),
	); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(padded(a.ID), padded(b.ID)), cmp.Compare(a.ID, b.ID))
}

// padded gives every run of digits one length, so that they compare as numbers.
func padded(id string) string {
	return digits.ReplaceAllStringFunc(id, func(run string) string { return strings.Repeat("0", longestID-len(run)) + run })
}

// Takeable lists in routing order the waiting tickets that no rule keeps from an assignee: of one queue, or with "" of all.
func (d *Desk) Takeable(assignee, queue string, now time.Time) (tickets []Entity) {
	to := d.Assignees[assignee]
	for _, ticket := range d.Tickets {
		if ticket.Waits() && (queue == "" || ticket.QueueID == queue) && d.BlockedBy(&ticket, &to, now) == 0 {
			tickets = append(tickets, ticket)
		}
	}
	slices.SortFunc(tickets, d.Compare)
	return tickets
}
