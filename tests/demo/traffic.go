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
)

// traffic plays customers and assignees. Allot's router does the assigning.
type traffic struct {
	api     *client.Client
	size    int
	random  *rand.Rand
	tickets int
	// away are those who are on a break, longest first.
	away []string
}

func newTraffic(api *client.Client, size int) *traffic {
	return &traffic{api: api, size: size, random: rand.New(rand.NewPCG(1, 1))}
}

func pick[T any](t *traffic, from []T) T { return from[t.random.IntN(len(from))] }

func (t *traffic) chance(p float64) bool { return t.random.Float64() < p }

func (t *traffic) run(ctx context.Context, duration time.Duration) error {
	for range min(3*t.size, maxOpening) {
		if err := t.arrive(ctx); err != nil {
			return err
		}
	}
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	for started := time.Now(); time.Since(started) < duration; <-ticker.C {
		// A refusal means that the router or a visitor got there first.
		err := t.step(ctx, math.Sin(2*math.Pi*float64(time.Since(started))/float64(tide)))
		if _, refused := errors.AsType[*client.Problem](err); err != nil && !refused {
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
		err = t.arrive(ctx)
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
	if t.chance(0.02) {
		err = errors.Join(err, t.takeBreak(ctx))
	}
	return err
}

func (t *traffic) arrive(ctx context.Context) error {
	t.tickets++
	team := pick(t, teams)
	if t.chance(0.3) {
		team = teams[busiest]
	}
	ticket := client.NewTicket{
		ID: fmt.Sprintf("T-%d", 1000+t.tickets), Subject: pick(t, team.subjects), QueueID: team.queue.ID,
		Priority: pick(t, []client.Priority{client.Low, client.Normal, client.Normal, client.Normal, client.Normal, client.Normal, client.Normal, client.Normal, client.High, client.High, client.Urgent}),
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
	if t.chance(0.08) {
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
	return t.api.Reopen(ctx, ticket.ID, client.Reopen{Note: client.Note{Reason: "The customer replied"}})
}

// takeBreak sends someone away, or brings someone back if two are.
func (t *traffic) takeBreak(ctx context.Context) error {
	id, status := member(t.random.IntN(t.size)).ID, client.Away
	if len(t.away) < min(2, t.size) {
		t.away = append(t.away, id)
	} else {
		id, status, t.away = t.away[0], client.Available, t.away[1:]
	}
	_, err := t.api.UpdateAssignee(ctx, id, client.AssigneePatch{Status: client.Set(status)})
	return err
}
