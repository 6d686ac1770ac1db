package main

import (
	"allot/tests/faults/judge"
	"allot/tests/internal/model"
)

// The bulk workspace is a desk that a helpdesk feeds. Its clients keep to one node and send long batches, so
// commits there are large, and each is decided and sent while the one before is on its way.
const (
	bulkWorkspace   = "bulk"
	commandsPerLoad = 100
	loadsPerCell    = 12
)

// feed is a cell's only client.
func (p player) feed() {
	for loads := loadsPerCell; loads > 0 && p.w.working() && p.w.rest(p.w.Think*commandsPerLoad/clientsPerCell); loads-- {
		p.sendInOrder(p.load(), route{node: p.w.balancer.first(), timeout: clientTimeout})
		p.query()
	}
}

// load is a batch whose commands suit what the earlier ones are likely to leave.
func (p player) load() (commands []*judge.Command) {
	expected := map[string]model.Status{}
	for range commandsPerLoad {
		id := p.someTicket()
		status, known := expected[id]
		if !known {
			status = p.recall(id).Status
		}
		command := p.onTicket(id, model.Entity{Status: status})
		if p.percent(25) {
			command = p.command(model.PutTicket, id, p.whereabouts())
		}
		if command.Body.UpdateID != nil {
			command.Body.UpdateID, command.Body.IfRoom = nil, true
		}
		commands, expected[id] = append(commands, command), statusAfter(command, status)
	}
	return commands
}

func statusAfter(command *judge.Command, was model.Status) model.Status {
	switch verb := command.Verb; {
	case command.Body.Status != "" && command.Body.Status != model.Open:
		return command.Body.Status
	case verb == model.Park:
		return model.Parked
	case verb == model.Close:
		return model.Closed
	case command.Body.AssigneeID != "", verb == model.Reopen:
		return model.Assigned
	case was == "", verb == model.Release, command.Body.Status == model.Open:
		return model.Open
	}
	return was
}
