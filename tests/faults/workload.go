package main

import (
	"cmp"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"allot/tests/faults/judge"
	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// A cell is small so that its clients collide, and lives long so that the
// tables, and with them a rebuild, grow far more slowly than the log.
const (
	clientsPerCell   = 4
	assigneesPerCell = 3
	ticketsPerCell   = 6
	requestsPerCell  = 1200
	requestsPerBurst = 60
	routedEvery      = 2
	queuesPerCell    = 3
)

// work is one group of clients, going from cell to cell.
func (w *workspace) work() {
	// Every other cell is brief, so that there is often one to erase from.
	for brief := true; !w.ending.Load() && !w.leaving.Load(); brief = !brief {
		c := w.openCell()
		if c == nil {
			return
		}
		if w.working() {
			c.live(brief)
		}
		if c.close(); w.habit != busy {
			w.cells.Wait() // Judging a cell takes requests, which would keep the workspace awake.
		}
	}
}

// working is false once the clients are to leave their cells.
func (w *workspace) working() bool {
	return !w.draining.Load() && !w.ending.Load() && !w.leaving.Load()
}

// live has a workspace that isn't busy sleep in the middle of a cell. That one has no queues, whose deadlines could keep it awake.
func (c *cell) live(brief bool) {
	host, players := player{c, c.random(0)}, make([]player, clientsPerCell)
	for i := range uint64(clientsPerCell) {
		players[i] = player{c, c.random(i + 1)}
	}
	play := func(requests int64) {
		var (
			playing sync.WaitGroup
			sent    atomic.Int64
		)
		if c.routed {
			defer c.keepTime()()
		}
		for _, p := range players {
			playing.Go(func() {
				for sent.Add(1) <= requests && c.w.working() && c.w.rest(c.w.Think) {
					p.play()
				}
			})
		}
		playing.Wait()
	}
	if c.w.habit == busy {
		c.routed = c.number%routedEvery == 1 && c.w.ID != bulkWorkspace
		host.furnish()
		switch host.signIn(); {
		case c.w.ID == bulkWorkspace:
			host.feed()
		case brief:
			play(requestsPerBurst)
		default:
			play(requestsPerCell)
		}
		host.condemn()
		return
	}
	c.routed = c.number%2 == 0
	host.furnish()
	if play(requestsPerBurst); !c.routed {
		host.nap()
		play(requestsPerBurst)
	}
}

// player is one client of a cell.
type player struct {
	*cell
	dice *rand.Rand
}

func (p player) percent(n int) bool { return p.dice.IntN(100) < n }

func oneOf[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func (p player) someAssignee() string { return p.id("a", p.dice.IntN(assigneesPerCell)) }
func (p player) someTicket() string   { return p.id("t", p.dice.IntN(ticketsPerCell)) }
func (p player) someQueue() string    { return p.id("q", p.dice.IntN(queuesPerCell)) }

func (p player) play() {
	if p.percent(15) {
		p.query()
		return
	}
	var command *judge.Command
	switch {
	case p.percent(3):
		p.sendInOrder(p.someCommands(), anywhere)
		return
	case p.percent(6):
		command = p.atomic()
	case p.percent(15):
		command = p.put()
	default:
		command = p.nextCommand()
	}
	command.Keyed = p.percent(85)
	p.annotate(command)
	var twin sync.WaitGroup
	if command.Keyed && p.percent(2) {
		twin.Go(func() { p.attempt(command, anywhere) })
	}
	p.send(command, anywhere)
	twin.Wait()
	if command.Verb.Puts() && p.percent(20) {
		p.do(command.Verb, command.Target, command.Body)
	}
}

func (p player) query() {
	var read judge.Read
	switch p.dice.IntN(4) {
	case 0:
		read.Freshness = client.Strong
	case 1:
		p.mu.Lock()
		read.Freshness.MinSequence = p.token
		p.mu.Unlock()
		read.Freshness.Wait = new(oneOf(p.dice, 0, 50*time.Millisecond))
		read.Freshness.OnLag = oneOf(p.dice, client.AskOwner, client.ServeStale, client.NotReady)
	}
	switch read.Target = p.someAssignee(); p.dice.IntN(5) {
	case 0:
		read.Held = true
		p.read("/v1/tickets", read, anywhere)
	case 1, 2:
		p.read(client.AssigneePath(read.Target), read, anywhere)
	default:
		read.Target = p.someTicket()
		p.read(client.TicketPath(read.Target), read, anywhere)
	}
}

func (p player) nextCommand() *judge.Command {
	switch {
	case p.percent(12):
		return p.onAssignee(p.recall(p.someAssignee()))
	case p.routed && p.percent(1):
		return p.command(model.UpdateQueue, p.someQueue(), model.Body{Strategy: oneOf(p.dice, client.LeastLoaded, client.RoundRobin, client.Rotation)})
	case p.routed && p.percent(8):
		return p.command(model.Next, p.someAssignee(), model.Body{QueueID: oneOf(p.dice, "", p.id("q", pulling))})
	case p.dice.IntN(200) == 0:
		return p.command(model.ReleaseHeld, p.someAssignee(), model.Body{})
	}
	id := p.someTicket()
	ticket := p.recall(id)
	if ticket.Escalation.Active() && p.percent(5) {
		return p.command(model.Close, ticket.Escalation.ReviewTicketID, model.Body{})
	}
	return p.onTicket(id, ticket)
}

func (p player) onAssignee(assignee model.Entity) *judge.Command {
	if assignee.Status == model.Removed && p.percent(90) {
		return p.hire(assignee.ID)
	}
	verb, body := model.UpdateAssignee, p.profile()
	body.Status = oneOf(p.dice, model.Available, model.Available, model.Available, model.Away)
	if p.percent(1) {
		verb, body = model.RemoveAssignee, model.Body{}
	}
	if p.percent(50) {
		body.UpdateID = &assignee.UpdateID
	}
	return p.command(verb, cmp.Or(assignee.ID, p.someAssignee()), body)
}

// onTicket mostly suits what the clients last heard of the ticket, which races make out of date.
func (p player) onTicket(id string, ticket model.Entity) *judge.Command {
	status := ticket.Status
	if p.percent(4) {
		status = oneOf(p.dice, "", model.Open, model.Assigned, model.Closed)
	}
	verb := model.CreateTicket
	switch status {
	case model.Open:
		verb = oneOf(p.dice, model.Assign, model.Assign, model.Assign, model.UpdateTicket, model.Park)
		if p.routed {
			verb = oneOf(p.dice, verb, model.Offer, model.UpdateTicket)
		}
	case model.Offered:
		verb = oneOf(p.dice, model.Accept, model.Accept, model.Accept, model.Transfer, model.Close, model.UpdateTicket, model.Decline)
	case model.Assigned:
		verb = oneOf(p.dice, model.Transfer, model.Transfer, model.Close, model.Close, model.Park, model.UpdateTicket, model.Release, model.Touch)
	case model.Parked:
		verb = oneOf(p.dice, model.Reopen, model.Assign)
	case model.Closed:
		verb = model.Reopen
	default:
	}
	if p.routed && verb != model.CreateTicket {
		// Giving a ticket back bars the router for half a minute. Were that common, NoIdleWait would have nothing to demand.
		if (verb == model.Release || verb == model.Decline) && p.percent(85) {
			verb = model.Park
		}
		if p.dice.IntN(200) == 0 {
			verb = model.Escalate
		}
	}
	body := p.bodyOf(verb, ticket)
	if verb != model.CreateTicket && p.percent(30) {
		body.Version = ticket.Version
	}
	return p.command(verb, id, body)
}

func (p player) bodyOf(verb model.Verb, ticket model.Entity) (body model.Body) {
	switch verb {
	case model.CreateTicket, model.UpdateTicket:
		if verb == model.UpdateTicket {
			body.Subject = "Subject " + strconv.Itoa(p.dice.IntN(10))
		} else if body.Weight, body.Channel = oneOf(p.dice, 1, 1, 2), oneOf(p.dice, "chat", "chat", "mail", ""); p.percent(30) {
			p.address(&body)
		}
		body.Priority = oneOf(p.dice, client.Normal, client.Urgent)
		if p.routed {
			body.QueueID, body.Skills = p.someQueue(), oneOf(p.dice, "", model.SetOf("billing"), model.SetOf("french"))
		}
		if p.routed && p.percent(10) {
			body.DueAt = soon(1)
		}
		if p.routed && verb == model.CreateTicket && p.percent(20) {
			body.Steps = model.StepsOf(model.Step{Seconds: 1, Assignees: model.SetOf(p.someAssignee())})
		}
	case model.Release:
		if p.routed && p.percent(50) {
			body.QueueID = p.someQueue()
		}
	case model.Park:
		if p.routed && p.percent(30) {
			body.Until = soon(1)
		}
	case model.Reopen:
		body.IfEligible = p.percent(30)
	case model.Assign, model.Transfer:
		p.address(&body)
	case model.Offer:
		p.address(&body)
		body.TimeoutSeconds = 1
	case model.Accept, model.Decline:
		body.AssigneeID = ticket.AssigneeID
	case model.Escalate:
		body.QueueID, body.DeadlineSeconds = p.id("q", oneOf(p.dice, assigning, offering)), 1
	default:
	}
	return body
}

// address names who gets a ticket. It looks twice for someone with room.
func (p player) address(body *model.Body) {
	body.AssigneeID, body.IfEligible = p.someAssignee(), p.percent(15)
	if to := p.recall(body.AssigneeID); to.Load >= to.Capacity {
		body.AssigneeID = p.someAssignee()
	}
	if body.IfRoom = p.percent(40); !body.IfRoom {
		body.UpdateID = new(p.recall(body.AssigneeID).UpdateID)
	}
}
