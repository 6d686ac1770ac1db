package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"allot/tests/internal/client"
)

const (
	beat = 250 * time.Millisecond
	// tide is the period over which the desk goes from busy to quiet and back.
	tide = 2 * time.Minute
	// maxOpening bounds the tickets that the desk starts with.
	maxOpening = 600
	// maxWaiting stops arrivals, so the backlog is bounded whatever a visitor does to the team.
	maxWaiting = 25
	// One ticket in snoozeEvery is snoozed instead of closed, starting with the first.
	snoozeEvery, snoozeFor = 12, 6 * time.Second
	breakFor               = 20 * time.Second
)

// traffic plays customers and assignees. Allot's router does the assigning.
type traffic struct {
	api               *client.Client
	size              int
	random            *rand.Rand
	tickets, finished int
}

func newTraffic(api *client.Client, size int) *traffic {
	return &traffic{api: api, size: size, random: rand.New(rand.NewPCG(1, 1))}
}

func pick[T any](t *traffic, from []T) T { return from[t.random.IntN(len(from))] }

func (t *traffic) chance(p float64) bool { return t.random.Float64() < p }

func (t *traffic) run(ctx context.Context, duration time.Duration) error {
	// The desk opens with a backlog, some of it already past its target.
	for i := range min(3*t.size, maxOpening) {
		if err := t.arrive(ctx, time.Duration(i%18)*15*time.Second); err != nil {
			return err
		}
	}
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	for started := time.Now(); time.Since(started) < duration; <-ticker.C {
		rush := math.Sin(2 * math.Pi * float64(time.Since(started)) / float64(tide))
		if err := unlessRefused(t.step(ctx, rush)); err != nil {
			return err
		}
	}
	return nil
}

// step takes the state of the tide, from -1 to 1.
func (t *traffic) step(ctx context.Context, rush float64) error {
	stats, err := t.api.Stats(ctx, client.Strong)
	if err != nil {
		return err
	}
	if stats.Tickets[client.Open] < maxWaiting && t.chance(0.33+0.08*rush) {
		err = t.arrive(ctx, 0)
	}
	// Work goes slower on an emptier desk, which keeps it from draining.
	busy := min(1, float64(stats.Tickets[client.Assigned])/float64(min(3*t.size, maxOpening)))
	for _, doing := range []struct {
		chance float64
		status client.TicketStatus
		do     func(context.Context, client.Ticket) (client.Result, error)
	}{
		{0.45 * busy, client.Assigned, t.finish},
		{0.3, client.Offered, t.answerOffer},
		{0.02, client.Parked, t.reply},
	} {
		if t.chance(doing.chance) {
			err = errors.Join(err, t.withTicket(ctx, doing.status, doing.do))
		}
	}
	if t.chance(0.4) {
		err = errors.Join(err, t.pull(ctx))
	}
	if t.chance(0.02) {
		err = errors.Join(err, t.takeBreak(ctx))
	}
	return err
}

func (t *traffic) arrive(ctx context.Context, age time.Duration) error {
	t.tickets++
	team := pick(t, teams)
	if t.chance(0.3) {
		team = teams[busiest]
	}
	ticket := client.NewTicket{
		ID: fmt.Sprintf("T-%d", 1000+t.tickets), Subject: pick(t, team.subjects), QueueID: team.queue.ID,
		Channel: email, CreatedAt: time.Now().Add(-age),
		Priority: pick(t, []client.Priority{client.Low, client.Normal, client.Normal, client.Normal, client.Normal, client.Normal, client.Normal, client.Normal, client.High, client.High, client.Urgent}),
	}
	if team.queue.ID == teams[chatting].queue.ID && t.chance(0.6) {
		ticket.Channel = chat
	}
	if t.chance(0.12) {
		ticket.Skills = []string{scarceSkill}
	}
	_, err := t.api.CreateTicket(ctx, ticket)
	return err
}

func (t *traffic) withTicket(ctx context.Context, status client.TicketStatus, do func(context.Context, client.Ticket) (client.Result, error)) error {
	page, err := t.api.Tickets(ctx, client.TicketFilter{Status: status}, client.Paging{Limit: 40}, client.Strong)
	if err != nil || len(page.Items) == 0 {
		return err
	}
	// The race's tickets, and a visitor's own, are in no queue.
	if ticket := pick(t, page.Items); ticket.QueueID != "" {
		_, err = do(ctx, ticket)
	}
	return err
}

func (t *traffic) finish(ctx context.Context, ticket client.Ticket) (client.Result, error) {
	holder := client.Actor(ticket.AssigneeID)
	if t.finished++; t.finished%snoozeEvery == 1 {
		return t.api.Park(ctx, ticket.ID, client.Change{Note: client.Note{Reason: "Checking back shortly"}, Until: time.Now().Add(snoozeFor)}, holder)
	}
	if t.chance(0.05) {
		return t.api.Park(ctx, ticket.ID, client.Change{Note: client.Note{Reason: "Asked the customer for details"}}, holder)
	}
	return t.api.Close(ctx, ticket.ID, client.Change{}, holder)
}

func (t *traffic) answerOffer(ctx context.Context, ticket client.Ticket) (client.Result, error) {
	answer := t.api.Accept
	if t.chance(0.1) {
		answer = t.api.Decline
	}
	return answer(ctx, ticket.ID, client.OfferAnswer{AssigneeID: ticket.AssigneeID}, client.Actor(ticket.AssigneeID))
}

func (t *traffic) reply(ctx context.Context, ticket client.Ticket) (client.Result, error) {
	if ticket.ParkedUntil != nil {
		return client.Result{}, nil // It reopens itself.
	}
	return t.api.Reopen(ctx, ticket.ID, client.Reopen{IfEligible: true, Note: client.Note{Reason: "The customer replied"}})
}

func (t *traffic) anyone() string { return member(t.random.IntN(t.size)).ID }

func (t *traffic) pull(ctx context.Context) error {
	id := t.anyone()
	_, err := t.api.Next(ctx, id, client.OfQueue{QueueID: pulled}, client.Actor(id))
	return err
}

func (t *traffic) takeBreak(ctx context.Context) error {
	_, err := t.api.UpdateAssignee(ctx, t.anyone(), client.AssigneePatch{Status: client.Set(client.Away), AwayUntil: client.Set(time.Now().Add(breakFor))})
	return err
}

// unlessRefused drops a refusal, which means that the router or a visitor got there first.
func unlessRefused(err error) error {
	if _, refused := errors.AsType[*client.Problem](err); refused {
		return nil
	}
	return err
}
