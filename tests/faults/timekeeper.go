package main

import (
	"sync"
	"sync/atomic"
	"time"

	"allot/tests/internal/model"
)

// The assignees of a routed cell who have clocks. The last is beyond those that its clients race on.
const (
	shiftWorker  = 1
	remoteWorker = 2
	slowWorker   = assigneesPerCell
)

// The tickets that are beyond those that the clients race on, whose commands would cancel most deadlines.
const (
	snoozed = ticketsPerCell + iota
	due
	neglected
	abandoned
	slowTickets = iota
)

const (
	// presenceTimeout is in seconds.
	presenceTimeout = 2
	tickEvery       = 500 * time.Millisecond
)

// soon is to the millisecond, which every store keeps.
func soon(seconds time.Duration) time.Time {
	return time.Now().UTC().Add(seconds * time.Second).Truncate(time.Millisecond)
}

// shiftUntil is on, or off, until about a time, and then the opposite for hours.
func shiftUntil(change time.Time, on bool) model.JSON {
	if on {
		return model.Daily(change.Add(-6*time.Hour), change)
	}
	return model.Daily(change, change.Add(6*time.Hour))
}

// keepTime sets deadlines of every kind in a routed cell. It sets the next of a kind only
// once the last has acted, so one that never acts is still there when the cell is judged.
func (c *cell) keepTime() (stop func()) {
	var (
		ticking sync.WaitGroup
		stopped atomic.Bool
	)
	for i, begin := range []func(player) func(){player.heartbeats, player.shifts, player.slowWork} {
		ticking.Go(func() {
			for tick := begin(player{c, c.random(uint64(clientsPerCell + 1 + i))}); !stopped.Load(); c.w.rest(tickEvery) { //nolint:gosec // An index.
				tick()
			}
		})
	}
	return func() {
		stopped.Store(true)
		ticking.Wait()
	}
}

func (p player) do(verb model.Verb, target string, body model.Body) {
	p.send(p.command(verb, target, body), anywhere)
}

// heartbeats now and then stop until they are missed, or come only just in time.
func (p player) heartbeats() (tick func()) {
	id, silent := p.id("a", remoteWorker), false
	return func() {
		if worker := p.recall(id); silent && worker.Present && worker.Status != model.Removed {
			return
		}
		beat := p.command(model.Heartbeat, id, model.Body{})
		beat.Keyed = p.percent(20)
		p.send(beat, anywhere)
		if silent = p.percent(15); !silent && p.percent(15) {
			p.w.rest(presenceTimeout*time.Second - tickEvery - time.Duration(p.dice.Int64N(int64(4*pollEvery))))
		}
	}
}

func (p player) shifts() (tick func()) {
	on := true
	return func() {
		if p.recall(p.id("a", shiftWorker)).OnShift == on {
			return
		}
		change := soon(2)
		if on = !on; on {
			change = soon(5)
		}
		p.do(model.UpdateSchedule, p.id("s", 0), model.Body{Hours: shiftUntil(change, on)})
	}
}

// slowWork has tickets that need a skill which nobody has, so that they are given only by name.
func (p player) slowWork() (tick func()) {
	worker, rare := p.id("a", slowWorker), model.SetOf("rare")
	give := model.Body{AssigneeID: worker, IfRoom: true}
	p.do(model.CreateAssignee, worker, model.Body{})
	p.do(model.CreateTicket, p.id("t", snoozed), model.Body{})
	p.do(model.CreateTicket, p.id("t", due), model.Body{DueAt: soon(1)})
	p.do(model.CreateTicket, p.id("t", neglected), model.Body{QueueID: p.id("q", pulling), Skills: rare})
	p.do(model.CreateTicket, p.id("t", abandoned), model.Body{QueueID: p.id("q", assigning), Skills: rare})
	return func() {
		switch ticket := p.recall(p.id("t", snoozed)); {
		case ticket.Status == model.Open && p.percent(50):
			p.do(model.Assign, ticket.ID, give)
		case ticket.Status == model.Assigned && p.percent(25):
			p.do(model.Release, ticket.ID, model.Body{})
		case ticket.Status != model.Parked:
			p.do(model.Park, ticket.ID, model.Body{Until: soon(2)})
		}
		if ticket := p.recall(p.id("t", due)); ticket.Overdue {
			p.do(model.UpdateTicket, ticket.ID, model.Body{DueAt: soon(2)})
		}
		if ticket := p.recall(p.id("t", neglected)); ticket.Status == model.Open {
			p.do(model.Assign, ticket.ID, give)
		} else if p.percent(25) {
			p.do(model.Touch, ticket.ID, model.Body{})
		}
		if ticket := p.recall(p.id("t", abandoned)); ticket.Status == model.Open && p.recall(worker).Status == model.Available {
			p.do(model.Assign, ticket.ID, give)
		} else if p.recall(worker).Status == model.Available {
			p.do(model.UpdateAssignee, worker, model.Body{Status: model.Away, AwayUntil: soon(2)})
		}
	}
}
