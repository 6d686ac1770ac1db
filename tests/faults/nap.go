package main

import (
	"fmt"
	"time"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

const (
	// alarmAfter is far enough ahead for a workspace to fall asleep before it.
	alarmAfter = 24 * time.Second
	// maxLieIn is the longest that a workspace is left asleep when it has no deadline.
	maxLieIn  = 4 * time.Second
	napPoll   = 200 * time.Millisecond
	wakeReads = 8
)

// nap leaves the workspace alone until it has slept, through whatever faults come meanwhile.
// By turns it is woken by a command, by a deadline of its own, and by a command after some reads.
func (p player) nap() {
	p.w.away.Store(p.w.habit == vanishing)
	defer p.w.away.Store(false)
	switch (p.w.naps.Add(1) + int64(p.w.habit)) % 3 {
	case 0:
		p.sleep()
		for range wakeReads {
			p.query()
		}
	case 1:
		p.sleepUntilAlarm()
	default:
		p.sleep()
	}
}

func (p player) sleep() {
	if p.w.awaitRow("to fall asleep", `SELECT asleep FROM allot_logs WHERE workspace_id = $1`) {
		p.w.tally.sleeps.Add(1)
		for until := time.Now().Add(time.Duration(p.dice.Int64N(int64(maxLieIn)))); time.Now().Before(until) && p.w.working(); {
			p.w.rest(napPoll)
		}
	}
}

// sleepUntilAlarm leaves an offer, which must expire with no request to prompt it.
func (p player) sleepUntilAlarm() {
	assignee, ticket := p.id("a", assigneesPerCell), p.id("t", ticketsPerCell)
	p.send(p.command(model.CreateAssignee, assignee, model.Body{}), anywhere)
	p.send(p.command(model.CreateTicket, ticket, model.Body{}), anywhere)
	p.send(p.command(model.Offer, ticket, model.Body{AssigneeID: assignee, IfRoom: true, TimeoutSeconds: int(alarmAfter.Seconds())}), anywhere)
	expired := fmt.Sprintf(`EXISTS (SELECT FROM allot_events WHERE workspace_id = $1 AND ticket_id = '%s' AND type = '%s')`, ticket, client.EventTicketOfferExpired)
	// Faults can keep it awake until the deadline is too near for sleep.
	if p.w.awaitRow("to fall asleep", `SELECT asleep OR `+expired+` FROM allot_logs WHERE workspace_id = $1`) {
		slept := !p.w.rowSays(`SELECT ` + expired)
		if p.w.awaitRow("to wake for its deadline", `SELECT `+expired) && slept {
			p.w.tally.sleeps.Add(1)
			p.w.tally.alarms.Add(1)
		}
	}
	p.send(p.command(model.Close, ticket, model.Body{}), anywhere)
}

// awaitRow asks Postgres itself, so that no node hears of the workspace. It gives up when the clients are called away.
func (w *workspace) awaitRow(what, query string) (met bool) {
	for deadline := time.Now().Add(patience); w.working() && w.rest(napPoll); {
		if met = w.rowSays(query); met || time.Now().After(deadline) {
			w.verdict.Note(model.Recovery, unless(met, "waited %v for the workspace %s %s", patience, w.ID, what))
			break
		}
	}
	return met
}

// rowSays gives a query the workspace's number as $1. It is false while Postgres is down.
func (w *workspace) rowSays(query string, args ...any) (yes bool) {
	return w.db.QueryRowContext(w.ctx, query, append([]any{w.number}, args...)...).Scan(&yes) == nil && yes
}
