package main

import (
	"encoding/json"
	"fmt"
	"slices"

	"allot/tests/faults/judge"
	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

const maxCommandsPerBatch = 4

// put is a helpdesk's message: new, late, as old as the last, or with no source_version.
func (p player) put() *judge.Command {
	verb, id, body := model.PutTicket, p.someTicket(), model.Body{}
	switch {
	case p.percent(12):
		verb, id = model.PutAssignee, p.someAssignee()
		body = p.hire(id).Body
	case p.routed && p.percent(5):
		verb, id, body.Strategy = model.PutQueue, p.someQueue(), oneOf(p.dice, client.LeastLoaded, client.RoundRobin, client.Rotation)
	default:
		body = p.whereabouts()
	}
	if p.percent(80) {
		body.SourceVersion = max(1, p.recall(id).SourceVersion+oneOf[int64](p.dice, -1, 0, 1, 1, 1, 2))
	}
	return p.command(verb, id, body)
}

func (p player) whereabouts() (body model.Body) {
	if p.percent(50) {
		body = p.bodyOf(model.CreateTicket, model.Entity{})
	}
	if p.percent(30) {
		p.address(&body)
	}
	switch body.Status = oneOf(p.dice, "", model.Open, model.Open, model.Parked, model.Closed); {
	case body.Status == model.Parked && p.routed && p.percent(30):
		body.ParkedUntil = soon(1)
	case p.percent(10):
		body.LastAssigneeID = p.someAssignee()
	// A release bars the router for half a minute, so it is rare where the router works.
	case body.AssigneeID == "" && p.percent(20) && (!p.routed || p.percent(15)):
		body.Null = model.NoAssignee
	}
	return body
}

// someCommands are half PUTs, which suit whatever the commands before them leave.
func (p player) someCommands() (commands []*judge.Command) {
	for range 2 + p.dice.IntN(maxCommandsPerBatch-1) {
		commands = append(commands, oneOf(p.dice, p.put, p.nextCommand)())
	}
	return commands
}

// atomic leaves out /next, which the contract does, and reviews and versions, as the model can't tell what a review does to its original.
func (p player) atomic() *judge.Command {
	batch := p.command(model.Atomic, "", model.Body{})
	for _, part := range p.someCommands() {
		if part.Verb == model.Next || part.Verb == model.Escalate || p.recall(part.Target).ReviewOf != "" {
			part = p.put()
		}
		part.Body.Version = 0
		batch.Parts = append(batch.Parts, part.Request)
	}
	return batch
}

// sendInOrder sends a plain batch, and again from its first command with no outcome.
// Its commands share a request id, so each has its name as its reason, by which its events are known.
func (p player) sendInOrder(commands []*judge.Command, to route) {
	for _, command := range commands {
		command.Batch, command.Body.Reason = commands[0].Name, command.Name
	}
	p.retry(func() (judge.Attempt, bool) {
		attempts := p.attemptBatch(commands, to)
		to = anywhere
		undecided := slices.IndexFunc(attempts, func(a judge.Attempt) bool { return !a.Decided() })
		if undecided < 0 {
			return attempts[0], true
		}
		commands = commands[undecided:]
		return attempts[undecided], false
	})
}

// attemptBatch records an attempt for each command: its result, or else what came of the whole request.
func (c *cell) attemptBatch(commands []*judge.Command, to route) (attempts []judge.Attempt) {
	var batch client.Batch
	for _, command := range commands {
		batch.Commands = append(batch.Commands, command.Batched(command.Name))
	}
	method, path := model.Request{Verb: model.Atomic}.Route()
	whole, body := c.request(commands[0], to, method, path, model.PayloadOf(batch))
	var raw client.BatchResult
	if whole.Succeeded() && (json.Unmarshal(body, &raw) != nil || len(whole.Results) != len(commands)) {
		c.w.abort(fmt.Errorf("a batch of %d commands was answered %.300s", len(commands), body))
		whole.Status = 0
	}
	for i, command := range commands {
		a := whole
		if a.Batched = true; whole.Succeeded() {
			a.Status, a.Answer, a.Digest = whole.Results[i].Status, whole.Results[i].Body, digestOf(raw.Results[i].Body)
		}
		attempts = append(attempts, c.record(command, a))
	}
	return attempts
}
