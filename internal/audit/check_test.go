package audit

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/desk"
)

func TestRoutingFaults(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*desk.Ticket, *desk.Assignee)
		want   []string
	}{
		"eligible":             {func(*desk.Ticket, *desk.Assignee) {}, nil},
		"parked":               {func(t *desk.Ticket, _ *desk.Assignee) { t.Status = desk.TicketParked }, []string{"the ticket was not waiting in a queue"}},
		"in no queue":          {func(t *desk.Ticket, _ *desk.Assignee) { t.QueueID = "" }, []string{"the ticket was not waiting in a queue"}},
		"away":                 {func(_ *desk.Ticket, a *desk.Assignee) { a.Status = desk.AssigneeAway }, []string{"they were away"}},
		"off shift":            {func(_ *desk.Ticket, a *desk.Assignee) { a.OnShift = desk.FlagOf(false) }, []string{"they were absent or off shift"}},
		"a skill by its level": {func(_ *desk.Ticket, a *desk.Assignee) { a.Skills, a.SkillLevels = nil, desk.Numbers{"de": 2} }, nil},
		"a full channel":       {func(t *desk.Ticket, a *desk.Assignee) { t.Channel, a.ChannelLimits = "chat", desk.Numbers{"chat": 0} }, []string{"they had no room in its channel"}},
		"no room":              {func(_ *desk.Ticket, a *desk.Assignee) { a.Load++ }, []string{"they had no room"}},
		"lacks a skill":        {func(_ *desk.Ticket, a *desk.Assignee) { a.Skills = nil }, []string{`they lacked the skill "de"`}},
		"a rule that may change, such as the cool-off": {func(t *desk.Ticket, a *desk.Assignee) {
			t.PassedBy = []desk.Pass{{AssigneeID: a.ID, At: time.Now()}}
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			ticket := &desk.Ticket{Status: desk.TicketOpen, QueueID: "q", Weight: 2, Skills: []desk.ID{"de"}}
			to := &desk.Assignee{ID: "A", Status: desk.AssigneeAvailable, Capacity: 3, Load: 1, Skills: []desk.ID{"de"}}
			c.change(ticket, to)
			require.Equal(t, c.want, routingFaults("route", ticket, to))
		})
	}
}
