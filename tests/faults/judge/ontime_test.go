package judge

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

// punctual has Ana send one heartbeat, and be called absent a little over a timeout later, in event 2.
func punctual() *scene {
	s, remote := &scene{clock: time.Now()}, ana(0, 0)
	remote.PresenceTimeoutSeconds = 2
	s.do(model.CreateAssignee, "ana", model.Body{Capacity: new(1), Queues: model.SetOf("q"), PresenceTimeoutSeconds: 2}, client.EventAssigneeCreated, model.Entities{Assignee: remote})
	s.clock = s.clock.Add(time.Second)
	s.quietly(model.Heartbeat, "ana")
	s.clock = s.clock.Add(2 * time.Second)
	absent := *remote
	absent.UpdateID, absent.Present = 1, false
	s.log(client.EventAssigneeAbsent, model.RouterActor, "", model.Entities{Assignee: &absent})
	s.Stopped, s.Quiet = s.tick(), Moment{s.tick(), s.Head}
	return s
}

func onTime(histories ...*History) (v *Verdict) {
	v = new(Verdict)
	for _, history := range histories {
		v.Cell(history)
	}
	v.Lateness()
	return v
}

func requireViolation(t *testing.T, v *Verdict, says string) {
	t.Helper()
	require.NotEmpty(t, v.Of(model.OnTime).Examples, says)
	assert.Contains(t, v.Of(model.OnTime).Examples[0], says)
}

func TestFalseAbsencesAreCaught(t *testing.T) {
	s := punctual()
	s.event(2).RecordedAt = s.event(2).RecordedAt.Add(-500 * time.Millisecond)
	requireViolation(t, onTime(&s.History), "after the acknowledged heartbeat")

	s.Commands[1].Attempts[0].Status = 0
	assert.Zero(t, onTime(&s.History).Of(model.OnTime).Violated, "a heartbeat with no answer promises nothing")

	s = punctual()
	s.Outages = []Window{{s.clock.Add(-2 * time.Second), s.clock.Add(-time.Second)}}
	requireViolation(t, onTime(&s.History), "after an outage")
}

// timed is a desk with one deadline, and the event that acts on it.
type timed struct {
	before, after model.Entities
	acts          client.EventType
}

// timers has a deadline of each kind for two seconds after start.
func timers(start time.Time) map[model.Timer]timed {
	at := start.Add(2 * time.Second)
	onTicket := func(acts client.EventType, was model.Entity, rules model.QueueRules, holder model.Status, change func(*model.Entity)) timed {
		was.ID, was.QueueID = "t", "q"
		next := was
		change(&next)
		return timed{model.Entities{
			Ticket: &was, Queue: &model.Entity{ID: "q", QueueRules: rules}, Assignee: &model.Entity{ID: "ana", Status: holder, Present: true, OnShift: true},
		}, model.Entities{Ticket: &next}, acts}
	}
	onAssignee := func(acts client.EventType, was model.Entity, change func(*model.Entity)) timed {
		was.ID = "ana"
		next := was
		change(&next)
		schedule := &model.Entity{ID: "s", Hours: model.Daily(at, at.Add(time.Hour))}
		return timed{model.Entities{Assignee: &was, Schedule: schedule}, model.Entities{Assignee: &next}, acts}
	}
	opens := func(e *model.Entity) { e.Status, e.AssigneeID = model.Open, "" }
	held, none := model.Entity{Status: model.Assigned, AssigneeID: "ana"}, model.QueueRules{}
	return map[model.Timer]timed{
		model.OfferExpiry: onTicket(client.EventTicketOfferExpired, model.Entity{Status: model.Offered, OfferExpiresAt: at}, none, model.Available, opens),
		model.SnoozeEnd:   onTicket(client.EventTicketReopened, model.Entity{Status: model.Parked, ParkedUntil: at}, none, model.Available, opens),
		model.IdleRelease: onTicket(client.EventTicketReleased, held, model.QueueRules{IdleReleaseSeconds: 2}, model.Available, opens),
		model.AwayRelease: onTicket(client.EventTicketReleased, held, model.QueueRules{ReleaseWhenAway: client.ReleaseAll, AwayGraceSeconds: 2}, model.Away, opens),
		model.TicketDue: onTicket(client.EventTicketOverdue, model.Entity{Status: model.Open, DueAt: at}, none, model.Available,
			func(e *model.Entity) { e.Overdue = true }),
		model.Overflow: onTicket(client.EventTicketOverflowed, model.Entity{Status: model.Open, QueuedAt: start},
			model.QueueRules{OverflowQueueID: "other", OverflowAfterSeconds: 2}, model.Available, func(e *model.Entity) { e.QueueID = "other" }),
		model.ReviewDue: onTicket(client.EventTicketEscalationChanged, model.Entity{Escalation: model.Escalation{State: client.AwaitingReviewer, Deadline: at}},
			none, model.Available, func(e *model.Entity) { e.Escalation.State = client.Overdue }),
		model.AwayEnd:     onAssignee(client.EventAssigneeUpdated, model.Entity{Status: model.Away, AwayUntil: at}, func(e *model.Entity) { e.Status = model.Available }),
		model.Absence:     onAssignee(client.EventAssigneeAbsent, model.Entity{Present: true, PresenceTimeoutSeconds: 2}, func(e *model.Entity) { e.Present = false }),
		model.ShiftChange: onAssignee(client.EventShiftStarted, model.Entity{ScheduleID: "s"}, func(e *model.Entity) { e.OnShift = true }),
	}
}

// acting is a history in which a timer acts that long after its deadline, once for each delay.
func acting(timer model.Timer, start time.Time, delays ...time.Duration) *History {
	c := timers(start)[timer]
	events := []Logged{{Event: model.Event{Sequence: 1, Type: client.EventAssigneeCreated, RecordedAt: start, Entities: c.before}}}
	for i, late := range delays {
		events = append(events, Logged{Event: model.Event{
			Sequence: int64(i + 2), Type: c.acts, Actor: model.RouterActor, RecordedAt: start.Add(2*time.Second + late), Entities: c.after,
		}})
	}
	return &History{Events: events, Stopped: start.Add(3 * time.Second), Quiet: Moment{start.Add(time.Minute), int64(len(events))}}
}

func TestEveryTimerIsCaughtEarlyTwiceNeverAndLate(t *testing.T) {
	start := time.Date(2026, 12, 31, 23, 59, 59, 0, time.UTC)
	for timer := range timers(start) {
		t.Run(string(timer), func(t *testing.T) {
			// tries are a minute apart, each with a fault from its start that lasts that long.
			tries := func(fault time.Duration, delays ...time.Duration) (all []*History) {
				for i, late := range delays {
					from := start.Add(time.Duration(i) * time.Minute)
					if all = append(all, acting(timer, from, late)); fault > 0 {
						all[i].Faults = []Window{{from, from.Add(fault)}}
					}
				}
				return all
			}
			const late = 9 * time.Second
			thrice := []time.Duration{late, late, late}
			requireViolation(t, onTime(acting(timer, start, -time.Microsecond)), "early")
			requireViolation(t, onTime(acting(timer, start, 0, 0)), "event 3 ")
			requireViolation(t, onTime(acting(timer, start)), "had not acted")
			requireViolation(t, onTime(tries(0, thrice...)...), "3 of 3 acted later than 1s")
			requireViolation(t, onTime(tries(time.Second, thrice...)...), "3 of 3 acted later than 5s")
			sluggish := tries(0, thrice...)
			for _, history := range sluggish {
				acted := history.Events[1].RecordedAt
				history.Commands = []*Command{{Attempts: []Attempt{{Call: acted.Add(-time.Second), Return: acted}}}}
			}
			for name, histories := range map[string][]*History{
				"on time":            tries(0, 0, time.Second, time.Second, time.Second),
				"commands slow too":  sluggish,
				"late twice":         tries(0, late, late),
				"mostly on time":     tries(0, late, 0, late, 0, late, 0, 0),
				"one stall":          slices.Repeat(tries(0, late), MaxLate),
				"soon after a fault": tries(late, thrice...),
			} {
				assert.Empty(t, onTime(histories...).Of(model.OnTime).Examples, name)
			}
		})
	}
}
