package main

import (
	"context"
	"slices"

	"allot/tests/internal/client"
	"allot/tests/internal/trace"
)

// queueOf gives rows without a team the bare prefix, which no team's queue can be.
func (t *target) queueOf(team string) string { return t.prefix + team }

// createTeams makes a queue of each team, and gives the queues in which each assignee ever held a ticket.
func createTeams(ctx context.Context, screen console, t *target, senders crew, rows []trace.Row, pull bool) (memberships map[string][]string, err error) {
	var teams []string
	memberships = map[string][]string{}
	for _, change := range rows {
		teams = append(teams, change.Team)
		if queue := t.queueOf(change.Team); change.Assignee != "" && !slices.Contains(memberships[change.Assignee], queue) {
			memberships[change.Assignee] = append(memberships[change.Assignee], queue)
		}
	}
	slices.Sort(teams)
	teams = slices.Compact(teams)
	return memberships, senders.share(ctx, screen, "Creating queues", len(teams), func(ctx context.Context, s *sender, i int) error {
		queue := client.NewQueue{ID: t.queueOf(teams[i]), Name: teams[i]}
		if pull {
			queue.Mode = client.Pull
		}
		return s.createQueue(ctx, queue)
	})
}

// route plays a row but leaves the holder to the router, so open and assigned both
// mean that the ticket is its team's to work on. The router may act at any moment,
// so no command here names a version or depends on whether the ticket is held.
func (p *player) route(ctx context.Context, change trace.Row) (err error) {
	id, queue, note := p.target.prefix+change.Ticket, p.target.queueOf(change.Team), client.Note{OccurredAt: change.At}
	ticket, exists := p.tickets[change.Ticket]
	// when sends a command if it is needed and none has failed.
	when := func(needed bool, send func(key client.Header) (client.Result, error)) {
		if !needed || err != nil {
			return
		}
		var result client.Result
		if result, err = p.command(ctx, nil, send); err == nil {
			ticket = *result.Ticket
		}
	}
	park := func(key client.Header) (client.Result, error) {
		return p.api.Park(ctx, id, client.Change{Note: note}, key)
	}
	active := func(status client.TicketStatus) bool { return status != client.Parked && status != client.Closed }

	when(!exists, func(key client.Header) (client.Result, error) {
		return p.api.CreateTicket(ctx, client.NewTicket{Note: note, ID: id, Priority: change.Priority, QueueID: queue, CreatedAt: change.At}, key)
	})
	// A ticket that changes team leaves its holder. Parking does that whether or not it has one yet.
	moves := ticket.QueueID != queue
	when(moves && active(ticket.Status) && active(change.State), park)
	patch := client.TicketPatch{Note: note, QueueID: client.Set(queue)}
	reranked := change.Priority != "" && change.Priority != ticket.Priority
	if reranked {
		patch.Priority = client.Set(change.Priority)
	}
	when(moves || reranked, func(key client.Header) (client.Result, error) { return p.api.UpdateTicket(ctx, id, patch, key) })

	when(ticket.Status == client.Closed && change.State != client.Closed || ticket.Status == client.Parked && active(change.State),
		func(key client.Header) (client.Result, error) {
			return p.api.Reopen(ctx, id, client.Reopen{Note: note, ToLastAssignee: new(false)}, key)
		})
	when(change.State == client.Parked && ticket.Status != client.Parked, park)
	when(change.State == client.Closed && ticket.Status != client.Closed, func(key client.Header) (client.Result, error) {
		return p.api.Close(ctx, id, client.Change{Note: note}, key)
	})
	p.tickets[change.Ticket] = ticket
	return err
}
