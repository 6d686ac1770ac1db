package main

import (
	"allot/tests/faults/judge"
	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// The queues of a routed cell.
const (
	assigning = iota
	offering
	pulling
)

// furnish gives a routed cell a queue that assigns by steps, one that offers and overflows into it, and one that pulls.
func (p player) furnish() {
	if p.routed {
		p.send(p.command(model.CreateQueue, p.id("q", pulling), model.Body{QueueRules: model.QueueRules{
			Mode: client.Pull, PaceSeconds: 1, WrapUpSeconds: 1, IdleReleaseSeconds: 1, Targets: model.NumbersOf(map[string]int{"urgent": 2}),
		}}), anywhere)
		p.send(p.command(model.CreateQueue, p.id("q", assigning), model.Body{
			Steps:      model.StepsOf(model.Step{Seconds: 1, SkillLevels: french(3)}, model.Step{Queues: model.SetOf(p.id("q", pulling))}),
			QueueRules: model.QueueRules{ReleaseWhenAway: client.ReleaseAll, AwayGraceSeconds: 1},
		}), anywhere)
		p.send(p.command(model.CreateQueue, p.id("q", offering), model.Body{Strategy: client.RoundRobin, QueueRules: model.QueueRules{
			OfferTimeoutSeconds: 1, OverflowQueueID: p.id("q", assigning), OverflowAfterSeconds: 1, ReleaseWhenAway: client.ReleaseOffers,
		}}), anywhere)
		p.send(p.command(model.CreateSchedule, p.id("s", 0), model.Body{Hours: shiftUntil(soon(2), true)}), anywhere)
	}
	for i := range assigneesPerCell {
		p.send(p.hire(p.id("a", i)), anywhere)
	}
}

func french(level int) model.Numbers { return model.NumbersOf(map[string]int{"french": level}) }

func (p player) hire(id string) *judge.Command {
	body := p.profile()
	switch {
	case p.routed && id == p.id("a", shiftWorker):
		body.ScheduleID = p.id("s", 0)
	case p.routed && id == p.id("a", remoteWorker):
		body.PresenceTimeoutSeconds = presenceTimeout
	}
	return p.command(model.CreateAssignee, id, body)
}

func (p player) profile() model.Body {
	body := model.Body{Capacity: new(1 + p.dice.IntN(4)), ChannelLimits: model.NumbersOf(map[string]int{"chat": 1 + p.dice.IntN(2)})}
	if p.routed {
		body.Queues = oneOf(p.dice, model.SetOf(p.someQueue()), model.SetOf(p.id("q", assigning), p.id("q", offering), p.id("q", pulling)))
		body.Skills = oneOf(p.dice, model.SetOf("billing"), model.SetOf("french"), model.SetOf("billing", "french"))
		body.SkillLevels = oneOf(p.dice, french(2), french(4), model.NumbersOf(map[string]int{"billing": 2}))
	}
	return body
}
