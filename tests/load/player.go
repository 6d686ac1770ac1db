package main

import (
	"context"
	"encoding/json"
	"fmt"

	"allot/tests/internal/client"
	"allot/tests/internal/trace"
)

// player turns rows into commands, for tickets that only it touches.
type player struct {
	*sender
	// token is a sequence at which every assignee exists.
	token int64
	// tickets are as last acknowledged, by their id in the trace.
	tickets map[string]client.Ticket
}

type ticketAttributes struct {
	Team string `json:"team,omitzero"`
}

// play brings a ticket to the row's state. One that finds no room stays where it is.
func (p *player) play(ctx context.Context, change trace.Row) error {
	id, note := p.target.prefix+change.Ticket, client.Note{OccurredAt: change.At}
	ticket, exists := p.tickets[change.Ticket]
	defer func() { p.tickets[change.Ticket] = ticket }()
	keep := func(result client.Result, err error) error {
		if err == nil {
			ticket = *result.Ticket
		}
		return err
	}
	do := func(send func(key client.Header) (client.Result, error)) error {
		return keep(p.command(ctx, nil, send))
	}

	attributes, err := json.Marshal(ticketAttributes{change.Team})
	if err != nil {
		return err
	}
	if !exists {
		err = do(func(key client.Header) (client.Result, error) {
			return p.api.CreateTicket(ctx, client.NewTicket{Note: note, ID: id, Priority: change.Priority, Attributes: attributes, CreatedAt: change.At}, key)
		})
	} else if patch, changed := patchFor(ticket, change, attributes); changed {
		err = do(func(key client.Header) (client.Result, error) { return p.api.UpdateTicket(ctx, id, patch, key) })
	}
	if err != nil {
		return err
	}

	if ticket.Status == client.Closed && change.State != client.Closed || ticket.Status == client.Parked && change.State == client.Open {
		if err := do(func(key client.Header) (client.Result, error) {
			return p.api.Reopen(ctx, id, client.Reopen{Note: note, ToLastAssignee: new(false), Version: ticket.Version}, key)
		}); err != nil {
			return err
		}
	}

	holder := ""
	if change.Assignee != "" {
		holder = p.target.prefix + change.Assignee
	}
	arrived := func() bool { return ticket.Status == change.State && ticket.AssigneeID == holder }
	if arrived() {
		return nil
	}

	if change.State == client.Assigned {
		err = keep(p.hand(ctx, ticket, holder, note))
	} else {
		move := p.api.Release
		switch change.State {
		case client.Parked:
			move = p.api.Park
		case client.Closed:
			move = p.api.Close
		default:
		}
		err = do(func(key client.Header) (client.Result, error) {
			return move(ctx, id, client.Change{Note: note, Version: ticket.Version}, key)
		})
	}
	switch {
	case client.CodeOf(err) == client.AtCapacity:
		return nil
	case err == nil && !arrived():
		return fmt.Errorf("the command succeeded, but left the ticket %s with holder %q", ticket.Status, ticket.AssigneeID)
	}
	return err
}

func (p *player) hand(ctx context.Context, ticket client.Ticket, to string, note client.Note) (client.Result, error) {
	seen, err := p.readAssignee(ctx, to, p.token)
	if err != nil {
		return client.Result{}, err
	}
	move := p.api.Assign
	if ticket.AssigneeID != "" {
		move = p.api.Transfer
	}
	return p.give(ctx, seen, func(holder client.Holder, key client.Header) (client.Result, error) {
		return move(ctx, ticket.ID, client.Give{Note: note, Holder: holder, Version: ticket.Version}, key)
	})
}

func patchFor(ticket client.Ticket, change trace.Row, attributes json.RawMessage) (patch client.TicketPatch, changed bool) {
	patch = client.TicketPatch{Note: client.Note{OccurredAt: change.At}, Version: ticket.Version}
	if change.Priority != "" && change.Priority != ticket.Priority {
		patch.Priority, changed = client.Set(change.Priority), true
	}
	var current ticketAttributes
	if json.Unmarshal(ticket.Attributes, &current) != nil || current.Team != change.Team {
		patch.Attributes, changed = client.Set(attributes), true
	}
	return patch, changed
}
