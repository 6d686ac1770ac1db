package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"allot/tests/internal/client"
	"allot/tests/internal/trace"
)

// putter sends rows as a helpdesk would: each says how its ticket now is, and Allot finds the steps.
type putter struct {
	*sender
	size int
	// queues puts each ticket in its team's queue.
	queues bool
	rows   []trace.Row
}

func (p *putter) add(ctx context.Context, change trace.Row) error {
	if p.rows = append(p.rows, change); len(p.rows) < p.size {
		return nil
	}
	return p.flush(ctx)
}

func (p *putter) holderOf(change trace.Row) string {
	if change.State != client.Assigned {
		return ""
	}
	return p.target.prefix + change.Assignee
}

func (p *putter) put(change trace.Row) client.Command {
	attributes, _ := json.Marshal(ticketAttributes{change.Team}) // Every field encodes.
	state := client.TicketState{
		Note: client.Note{OccurredAt: change.At}, CreatedAt: change.At, Attributes: client.Set(json.RawMessage(attributes)),
		Status: change.State, AssigneeID: client.Null[string](), SourceVersion: new(int64(change.Line)),
	}
	if holder := p.holderOf(change); holder != "" {
		state.AssigneeID = client.Set(holder)
	}
	if p.queues {
		state.QueueID = client.Set(p.target.queueOf(change.Team))
	}
	if change.Priority != "" {
		state.Priority = client.Set(change.Priority)
	}
	command := client.NewCommand(http.MethodPut, client.TicketPath(p.target.prefix+change.Ticket), state)
	command.IdempotencyKey = p.newKey().Value
	return command
}

func (p *putter) flush(ctx context.Context) error {
	if len(p.rows) == 0 {
		return nil
	}
	var batch client.Batch
	for _, change := range p.rows {
		batch.Commands = append(batch.Commands, p.put(change))
	}
	answer, err := definite(ctx, p.sender, &p.commands, func() (client.BatchResult, error) {
		answer, err := p.api.SendBatch(ctx, batch)
		if err == nil && answer.Unfinished() {
			err = fmt.Errorf("the batch ended with %s", answer.Results[len(answer.Results)-1].Body)
		}
		return answer, err
	})
	if err != nil {
		return err
	}
	for i, change := range p.rows {
		if err := p.judge(change, answer.Results[i]); err != nil {
			return fmt.Errorf("the PUT of line %d: %w", change.Line, err)
		}
	}
	p.rows = p.rows[:0]
	return nil
}

func (p *putter) judge(change trace.Row, outcome client.Outcome) error {
	result, err := outcome.Result()
	switch {
	case client.CodeOf(err) == client.AtCapacity:
		p.atCapacity++
		return nil
	case err != nil:
		return err
	case result.Ticket.Status != change.State || result.Ticket.AssigneeID != p.holderOf(change):
		return fmt.Errorf("it succeeded, but left the ticket %s with holder %q", result.Ticket.Status, result.Ticket.AssigneeID)
	}
	p.applied++
	// A PUT answers with the holder even if its last event left them alone.
	p.target.audit.Acknowledge(client.Result{Ticket: result.Ticket, Sequence: result.Sequence}, nil)
	return nil
}
