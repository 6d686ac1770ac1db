package main

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"allot/tests/internal/client"
)

// A team is a queue, with what its customers write.
type team struct {
	queue    client.NewQueue
	subjects []string
}

var teams = []team{
	{client.NewQueue{ID: "support", Name: "Support"}, []string{
		"Cannot sign in", "Password reset email never came", "Export stops at 80%", "How do I add a teammate?", "The app is slow today",
	}},
	{client.NewQueue{ID: "billing", Name: "Billing", Strategy: client.RoundRobin}, []string{
		"Charged twice this month", "Need a VAT invoice", "Switch to yearly billing", "Card was declined", "Where is my refund?",
	}},
	{client.NewQueue{ID: "technical", Name: "Technical", OfferTimeoutSeconds: 20}, []string{
		"Webhook signatures don't match", "API answers 429", "SSO loops back to the login page", "Import drops accents",
	}},
}

// busiest is the team that gets more than it can hold, so that there is a queue to look at.
const busiest = 1

// scarceSkill is held by few, so some tickets wait for it.
const scarceSkill = "german"

var names = strings.Fields("Ana Bilal Chloé Dmitri Esi Farah Goran Hana Imani Jonas Kenji Lucía Mateo Noor Olu Priya Quinn Rosa")

func member(i int) client.NewAssignee {
	name := names[i%len(names)]
	if i >= len(names) {
		name = fmt.Sprintf("%s %d", name, i/len(names)+1)
	}
	assignee := client.NewAssignee{
		ID: fmt.Sprintf("agent-%d", i+1), Name: name, Capacity: new([]int{4, 3, 4, 4, 2}[i%5]),
		Queues: []string{teams[i%len(teams)].queue.ID},
	}
	if i%4 == 0 {
		assignee.Skills = []string{scarceSkill}
	}
	return assignee
}

func staff(ctx context.Context, api *client.Client, size int) error {
	for _, team := range teams {
		if _, err := api.CreateQueue(ctx, team.queue); err != nil {
			return err
		}
	}
	hiring, ctx := errgroup.WithContext(ctx)
	hiring.SetLimit(64)
	for i := range size {
		hiring.Go(func() error {
			_, err := api.CreateAssignee(ctx, member(i))
			return err
		})
	}
	return hiring.Wait()
}
