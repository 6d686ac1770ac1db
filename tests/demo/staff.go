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

const (
	chat, email = "chat", "email"
	chatLimit   = 2
	paceSeconds = 2
	// expertise is the skill that the technical queue prefers at first, at expertLevel or above.
	expertise, expertLevel = "api", 4
	// pulled is the queue that everyone is in, and that nobody is routed from.
	pulled = "feedback"
)

var targets = map[client.Priority]int{client.Urgent: 45, client.High: 90, client.Normal: 240, client.Low: 600}

var teams = []team{
	{client.NewQueue{ID: "support", Name: "Support", WrapUpSeconds: 3, ReleaseWhenAway: client.ReleaseAll, AwayGraceSeconds: 10}, []string{
		"Cannot sign in", "Password reset email never came", "Export stops at 80%", "How do I add a teammate?", "The app is slow today",
	}},
	{client.NewQueue{ID: "billing", Name: "Billing", Strategy: client.RoundRobin, PaceSeconds: paceSeconds}, []string{
		"Charged twice this month", "Need a VAT invoice", "Switch to yearly billing", "Card was declined", "Where is my refund?",
	}},
	{client.NewQueue{ID: "technical", Name: "Technical", OfferTimeoutSeconds: 20, ReleaseWhenAway: client.ReleaseOffers, Steps: []client.Step{
		{Seconds: 5, SkillLevels: map[string]int{expertise: expertLevel}}, {Seconds: 20}, {Queues: []string{"support"}},
	}}, []string{
		"Webhook signatures don't match", "API answers 429", "SSO loops back to the login page", "Import drops accents",
	}},
	{client.NewQueue{ID: pulled, Name: "Feedback", Mode: client.Pull}, []string{
		"Please add a dark theme", "The new editor is great", "Could reports be sent weekly?",
	}},
}

const (
	// pushed counts the teams, from the first, that have members of their own.
	pushed = 3
	// chatting is the team that has chats. busiest gets more than it can hold, so that there is a queue to look at.
	chatting, busiest = 0, 1
)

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
		Queues: []string{teams[i%pushed].queue.ID, pulled}, ChannelLimits: map[string]int{chat: chatLimit},
		SkillLevels: map[string]int{expertise: []int{expertLevel, 1}[i%2]},
	}
	if i < maxWatched {
		assignee.PresenceTimeoutSeconds = presenceSeconds
	}
	// Of each six, one works the early shift and one the late.
	switch i % 6 {
	case 3:
		assignee.ScheduleID = early
	case 4:
		assignee.ScheduleID = late
	}
	if i%4 == 0 {
		assignee.Skills = []string{scarceSkill}
	}
	return assignee
}

func staff(ctx context.Context, api *client.Client, size int) error {
	if _, err := api.UpdateSettings(ctx, client.SettingsPatch{Order: client.Set(client.ByDue)}); err != nil {
		return err
	}
	if err := createShifts(ctx, api); err != nil {
		return err
	}
	for _, team := range teams {
		team.queue.Targets = targets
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
