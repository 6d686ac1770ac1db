package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"allot/tests/faults/judge"
	"allot/tests/internal/model"
)

const (
	// routerPatience is how long a quiet cell may have a routable ticket, through whatever faults come meanwhile.
	routerPatience = 20 * time.Second
	// stragglerTime is for a thawed node to read the requests that wait in its sockets.
	stragglerTime = time.Second
	// storedApart is a length of attributes that Postgres keeps in a table of their own.
	storedApart = 600
)

// cell records a judge.History. Every id in it starts with its name and a dash.
type cell struct {
	w      *workspace
	number uint64
	name   string
	routed bool
	serial atomic.Int64
	// opened is a sequence that all of its events come after.
	opened int64
	// doom is what may be erased once the cell has been judged.
	doom *doom

	mu      sync.Mutex
	history judge.History
	// known is the newest that its clients or the follower have been told of each entity, and token the newest of its clients'.
	known map[string]model.Entity
	token int64
	// doubted marks the nodes that left an outcome unknown.
	doubted [nodeCount]bool
}

// openCell returns nil if the run has ended. The caller must close the cell.
func (w *workspace) openCell() *cell {
	if w.open.Acquire(w.ctx, 1) != nil {
		return nil
	}
	w.cells.Add(1)
	c := &cell{w: w, number: w.cellCount.Add(1), known: map[string]model.Entity{}}
	c.name = "c" + strconv.FormatUint(c.number, 10)
	c.history.Cell, c.opened = w.Mark+"."+c.name, w.follower.head.Load()
	w.follower.cells.Store(c.name, c)
	return c
}

// random is one of the cell's streams. No other cell has it, in any workspace.
func (c *cell) random(stream uint64) *rand.Rand {
	return c.w.random(uint64(c.w.number)<<32 + c.number<<8 + stream) //nolint:gosec // It is never negative.
}

func (c *cell) id(kind string, n int) string { return c.name + "-" + kind + strconv.Itoa(n) }

// command makes a keyed command. Its name ends in a letter, so that none is the start of another.
// Whatever it creates says whose it is, and has a mark by which an erasure's leftovers are found.
func (c *cell) command(verb model.Verb, target string, body model.Body) *judge.Command {
	switch verb {
	case model.CreateQueue, model.PutQueue:
		body.Name = c.w.Mark
	case model.CreateAssignee, model.PutAssignee:
		body.Name = c.w.Mark + " " + target + judge.NameMark
	case model.CreateTicket, model.PutTicket:
		text := target + judge.TextMark
		if verb == model.CreateTicket {
			body.Subject = text
		}
		if strings.HasSuffix(target, "t0") {
			text += " " + strings.Repeat("x", storedApart)
		}
		body.Attributes = model.JSON(`{"of":"` + c.w.Mark + `","text":"` + text + `"}`)
	case model.UpdateTicket:
		if body.Subject != "" {
			body.Subject += " " + target + judge.TextMark
		}
	default:
	}
	return &judge.Command{Name: c.id("k", int(c.serial.Add(1))) + "x", Keyed: true, Request: model.NewRequest(verb, target, body)}
}

// learn needs mu.
func (c *cell) learn(entities model.Entities) {
	for entity := range entities.All() {
		if entity.Revision() > c.known[entity.ID].Revision() {
			c.known[entity.ID] = *entity
		}
	}
}

func (c *cell) recall(id string) model.Entity {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known[id]
}

// close judges the cell in the background, once nothing more can happen in it.
func (c *cell) close() { go c.finish() }

func (c *cell) finish() {
	defer c.w.cells.Done()
	defer c.w.open.Release(1)
	if err := c.end(); err != nil {
		c.w.abort(fmt.Errorf("cell %s: %w", c.history.Cell, err))
	}
}

func (c *cell) end() error {
	if err := c.settle(); err != nil {
		return err
	}
	// This comes first, as pruning may take the cell once the follower doesn't have it.
	forgets := c.takeTurn()
	if forgets {
		defer c.w.forgetting.Unlock()
	}
	c.w.follower.cells.Delete(c.name)
	c.mu.Lock()
	c.w.tally.add(&c.history)
	if !c.w.verdict.Cell(&c.history) {
		c.w.keepHistory(&c.history)
	}
	if c.mu.Unlock(); !forgets {
		return nil
	}
	return c.forget()
}

func (c *cell) settle() (err error) {
	c.flushDoubts()
	if c.routed {
		c.history.Stopped = time.Now()
		if err := c.awaitQuiet(patience, c.history.Missed); err != nil {
			return err
		}
		// Both are judged at the last moment. A ticket that the router has just taken back may be past its overflow by then.
		if err := c.awaitQuiet(routerPatience, func(events []judge.Logged, at judge.Moment) error {
			return cmp.Or(judge.IdleWait(events, at), c.history.Missed(events, at))
		}); err != nil {
			return err
		}
		c.retire()
	}
	if c.doom != nil {
		c.send(c.command(model.Close, c.doom.ticket.ID, model.Body{}), anywhere)
		c.send(c.command(model.RemoveAssignee, c.doom.assignee.ID, model.Body{}), anywhere)
	}
	// A key must still have its first outcome after whatever has happened since.
	for i := 0; i < len(c.history.Commands); i += 100 {
		if command := c.history.Commands[i]; command.Keyed && command.AgentKey == "" {
			c.send(command, anywhere)
		}
	}
	c.history.Head, err = c.w.catchUp()
	c.history.Faults, c.history.Outages = c.w.nemesis.windows()
	return err
}

// flushDoubts outwaits commands with unknown outcomes, which may sit in a frozen
// node or a stalled link until its fault ends. A node commits a workspace's commands in
// order of arrival, so they are over once it has answered one more.
func (c *cell) flushDoubts() {
	doubted := c.doubted
	if doubted == [nodeCount]bool{} {
		return
	}
	c.w.nemesis.awaitPresentFaults()
	c.w.rest(stragglerTime)
	for node, doubt := range doubted {
		if doubt {
			c.send(c.command(model.Close, c.id("missing", 0), model.Body{}), via(node))
		}
	}
}

// awaitQuiet gives the router its time. The checker, not this, says whether that was enough.
func (c *cell) awaitQuiet(limit time.Duration, unfinished func([]judge.Logged, judge.Moment) error) error {
	for deadline := time.Now().Add(limit); ; c.w.rest(10 * pollEvery) {
		now := time.Now()
		head, err := c.w.catchUp()
		if err != nil {
			return err
		}
		c.history.Quiet = judge.Moment{At: now, Sequence: head}
		if unfinished(c.events(), c.history.Quiet) == nil || now.After(deadline) {
			return nil
		}
	}
}

// retire closes the tickets, and stops the assignees' clocks, so that the router has nothing more to do.
func (c *cell) retire() {
	for i := range ticketsPerCell + slowTickets {
		if ticket := c.recall(c.id("t", i)); ticket.Exists() && ticket.Status != model.Closed {
			c.send(c.command(model.Close, ticket.ID, model.Body{}), anywhere)
		}
	}
	for _, i := range []int{shiftWorker, remoteWorker, slowWorker} {
		c.send(c.command(model.RemoveAssignee, c.id("a", i), model.Body{}), anywhere)
	}
}

func (c *cell) events() []judge.Logged {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.history.Events)
}
