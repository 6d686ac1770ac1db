package audit

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

func TestATicketThatWaitsBesideAFreeSlotIsCaught(t *testing.T) {
	type desk struct {
		ana    client.Assignee
		ticket client.Ticket
		queue  client.Queue
		// gaveBack is how long ago Ana released the ticket, if she did.
		gaveBack time.Duration
		// routedLate has the router place the ticket after the log was folded.
		routedLate bool
	}
	idle := []model.Guarantee{model.NoIdleWait}
	for name, c := range map[string]struct {
		doctor func(*desk)
		want   []model.Guarantee
	}{
		"eligible":            {func(*desk) {}, idle},
		"cooled off":          {func(d *desk) { d.gaveBack = time.Minute }, idle},
		"cooling off":         {func(d *desk) { d.gaveBack = time.Second }, nil},
		"routed late":         {func(d *desk) { d.routedLate = true }, nil},
		"away":                {func(d *desk) { d.ana.Status = client.Away }, nil},
		"absent":              {func(d *desk) { d.ana.Present = false }, nil},
		"off shift":           {func(d *desk) { d.ana.OnShift = false }, nil},
		"wrapping up":         {func(d *desk) { d.ana.WrapUpUntil = new(time.Now().Add(time.Hour)) }, nil},
		"wrapped up":          {func(d *desk) { d.ana.WrapUpUntil = new(time.Now().Add(-time.Hour)) }, idle},
		"channel full":        {func(d *desk) { d.ticket.Channel, d.ana.ChannelLimits = "chat", map[string]int{"chat": 0} }, nil},
		"a pull queue":        {func(d *desk) { d.queue.Mode = client.Pull }, nil},
		"not preferred":       {func(d *desk) { d.queue.Steps = []client.Step{{SkillLevels: map[string]int{"de": 2}}} }, nil},
		"a step that is over": {func(d *desk) { d.queue.Steps = []client.Step{{Seconds: 1, Assignees: []string{"run-bo"}}} }, idle},
		"widened": {func(d *desk) {
			d.ana.Queues, d.ticket.Steps = []string{"run-2"}, []client.Step{{Queues: []string{"run-2"}}}
		}, idle},
		"skilled by a level": {func(d *desk) { d.ana.Skills, d.ana.SkillLevels = nil, map[string]int{"de": 1} }, idle},
		"not a member":       {func(d *desk) { d.ana.Queues = []string{"run-other"} }, nil},
		"lacks a skill":      {func(d *desk) { d.ticket.Skills = []string{"de", "fr"} }, nil},
		"too heavy":          {func(d *desk) { d.ticket.Weight = 3 }, nil},
		"parked":             {func(d *desk) { d.ticket.Status = client.Parked }, nil},
		"not in a queue":     {func(d *desk) { d.ticket.QueueID = "" }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			d := desk{
				ana:    client.Assignee{ID: "run-ana", Status: client.Available, Present: true, OnShift: true, Capacity: 2, Queues: []string{"run-q"}, Skills: []string{"de"}},
				ticket: client.Ticket{ID: "run-1", Version: 1, Status: client.Open, QueueID: "run-q", Skills: []string{"de"}, Weight: 2},
				queue:  client.Queue{ID: "run-q", Version: 1},
			}
			c.doctor(&d)
			step := func(n int64, status client.TicketStatus, holder string, load int) client.Event {
				ticket, ana := d.ticket, d.ana
				ticket.Version, ticket.Status, ticket.AssigneeID, ana.UpdateID, ana.Load = 1+n, status, holder, n, load
				return client.Event{Sequence: 1 + n, Actor: "router", RecordedAt: time.Now().Add(-d.gaveBack), Ticket: &ticket, Assignee: &ana}
			}
			log, late := []client.Event{step(0, d.ticket.Status, "", 0)}, client.EventPage{}
			log[0].Queue = &d.queue
			assigned := step(1, client.Assigned, d.ana.ID, 2)
			if d.gaveBack > 0 {
				log = append(log, assigned, step(2, client.Open, "", 0))
			}
			patience := time.Millisecond
			if d.routedLate {
				late.Items, patience = []client.Event{assigned}, time.Minute
			}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(late) }))
			defer server.Close()
			api, err := client.New(server.URL, "")
			require.NoError(t, err)

			a := New("run-", 0)
			fold(a, log)
			require.NoError(t, a.AwaitRouter(t.Context(), api, patience))
			require.Equal(t, c.want, a.Broken(), a.Violations())
		})
	}
}

func TestRoomThatIsKeptIsNotIdle(t *testing.T) {
	for holdAfter, idle := range map[int]int{0: 1, 1: 0, 3600: 1} {
		a, queued := New("", 0), time.Now().Add(-time.Minute)
		waiting := func(id string, weight int) *client.Ticket {
			return &client.Ticket{ID: id, Status: client.Open, QueueID: "q", Weight: weight, QueuedAt: &queued}
		}
		fold(a, []client.Event{
			{Queue: &client.Queue{ID: "q", HoldRoomAfterSeconds: holdAfter}},
			{
				Ticket:   &client.Ticket{ID: "held", Status: client.Assigned, AssigneeID: "ana", Weight: 1},
				Assignee: &client.Assignee{ID: "ana", Status: client.Available, Present: true, OnShift: true, Capacity: 2, Queues: []string{"q"}},
			},
			{Ticket: waiting("9", 2)},
			{Ticket: waiting("10", 1)},
		})
		require.Len(t, a.desk.Idle(time.Now()), idle, "hold_room_after_seconds is %d", holdAfter)
	}
}
