package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"allot/tests/internal/client"
)

const (
	// maxListed is the most entries that a list in a request may have.
	maxListed      = 100
	rosterCapacity = 4
	rosterSkill    = "product"
	topLevel       = 10
	// minPresence outlasts the set-up, in which nobody sends heartbeats.
	minPresence = 30 * time.Second
)

var rosterChannels = []string{"chat", "email"}

// rosterFlags size a roster.
type rosterFlags struct {
	Assignees int           `help:"Assignees with heartbeats and shifts, dealt evenly into the queues." default:"10000"`
	Queues    int           `help:"Their queues, each with three steps." default:"100"`
	Heartbeat time.Duration `help:"How often each sends a heartbeat. They turn absent after three times that, or 30s if that is longer." default:"10s"`
}

func (f rosterFlags) check() error {
	return cmp.Or(within("queues", f.Queues, 1, maxEntities), within("assignees", f.Assignees, f.Queues, maxEntities),
		within("heartbeat", int(f.Heartbeat.Milliseconds()), max(1, f.Assignees*1000/maxRate), int(maxDuration.Milliseconds())))
}

// roster is a desk of assignees who have heartbeats, shifts, skill levels and two channels, in queues with three steps.
type roster struct {
	rosterFlags
	prefix string
}

func (r roster) String() string {
	return fmt.Sprintf("%s assignees with shifts and a heartbeat every %v, in %s queues with three steps; two channels", number(r.Assignees), r.Heartbeat, number(r.Queues))
}

func (r roster) assignee(i int) string { return r.prefix + "assignee-" + strconv.Itoa(i) }
func (r roster) queue(i int) string    { return r.prefix + "queue-" + strconv.Itoa(i%r.Queues) }

// schedule names the late shift or the early one.
func (r roster) schedule(late bool) string { return r.prefix + "late-" + strconv.FormatBool(late) }

// shift is twelve hours of each day, in UTC.
func shift(from time.Time) []client.Hours {
	return []client.Hours{client.Daily(from.UTC(), from.UTC().Add(12*time.Hour))}
}

// layOut creates the queues, and two shifts that have both begun.
func (r roster) layOut(ctx context.Context, api *client.Client) error {
	for _, late := range []bool{false, true} {
		if _, err := api.CreateSchedule(ctx, client.NewSchedule{ID: r.schedule(late), Zone: "UTC", Hours: shift(time.Now().Add(-time.Hour))}); err != nil {
			return err
		}
	}
	for i := range r.Queues {
		// The last step names a queue that exists already.
		widen := client.Step{Queues: []string{r.queue(i - 1)}}
		if i == 0 {
			widen = client.Step{}
		}
		steps := []client.Step{{Seconds: 30, SkillLevels: map[string]int{rosterSkill: 7}}, {Seconds: 60, SkillLevels: map[string]int{rosterSkill: 4}}, widen}
		if _, err := api.CreateQueue(ctx, client.NewQueue{ID: r.queue(i), Steps: steps}); err != nil {
			return err
		}
	}
	return nil
}

// member gives each queue's members every level in turn, from the highest, so four in ten pass the first step.
func (r roster) member(i int, late bool) client.NewAssignee {
	return client.NewAssignee{
		ID: r.assignee(i), Capacity: new(rosterCapacity), Queues: []string{r.queue(i)}, ScheduleID: r.schedule(late),
		SkillLevels: map[string]int{rosterSkill: topLevel - i/r.Queues%topLevel}, ChannelLimits: map[string]int{"chat": 2, "email": 3},
		PresenceTimeoutSeconds: int(max(3*r.Heartbeat, minPresence).Seconds()),
	}
}

// absences counts the times that a member has turned absent since a sequence.
func (r roster) absences(ctx context.Context, api *client.Client, after int64) (n int, _ error) {
	for event, err := range api.Log(ctx, after, client.EventFilter{Types: []client.EventType{client.EventAssigneeAbsent}}) {
		if err != nil {
			return n, err
		}
		if strings.HasPrefix(event.Assignee.ID, r.prefix) {
			n++
		}
	}
	return n, nil
}
