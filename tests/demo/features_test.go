package main

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func routed(e client.Event, queue string) bool { return e.Decision != nil && e.Ticket.QueueID == queue }

// signs has, for each feature that the demo shows, an event that comes only of it.
func signs() map[string]func(client.Event) bool {
	is := func(what client.EventType) func(client.Event) bool {
		return func(e client.Event) bool { return e.Type == what }
	}
	holds := func(channel string) func(client.Event) bool {
		return func(e client.Event) bool { return e.Assignee != nil && e.Assignee.ChannelLoads[channel] > 0 }
	}
	given := map[string]bool{}
	return map[string]func(client.Event) bool{
		"silence":         is(client.EventAssigneeAbsent),
		"a heartbeat":     is(client.EventAssigneePresent),
		"a shift's start": is(client.EventShiftStarted),
		"a shift's end":   is(client.EventShiftEnded),
		"a missed target": is(client.EventTicketOverdue),
		"a chat":          holds(chat),
		"an email":        holds(email),
		"an expert first": func(e client.Event) bool {
			return routed(e, "technical") && e.Decision.Step == 1 && e.Assignee.SkillLevels[expertise] >= expertLevel
		},
		"a snooze's end": func(e client.Event) bool { return e.Type == client.EventTicketReopened && e.Command == "deadline" },
		"wrap-up": func(e client.Event) bool {
			return e.Type == client.EventTicketClosed && e.Assignee != nil && e.Assignee.WrapUpUntil != nil
		},
		"a pull": func(e client.Event) bool { return e.Command == "next" && e.Ticket.QueueID == pulled },
		"a second ticket at the pace": func(e client.Event) (again bool) {
			if routed(e, "billing") {
				again, given[e.Assignee.ID] = given[e.Assignee.ID], true
			}
			return again
		},
	}
}

// requireFeatures follows the log until it has had every sign, and checks the rules that show only as what doesn't happen.
func requireFeatures(t *testing.T, api *client.Client) {
	unseen, given := signs(), map[string]time.Time{}
	for after, began := int64(0), time.Now(); len(unseen) > 0; {
		require.Less(t, time.Since(began), 2*time.Minute, "never seen: %q", slices.Sorted(maps.Keys(unseen)))
		for _, e := range rig.Must(api.Events(t.Context(), client.EventQuery{After: after, Wait: time.Second})).Items {
			after = e.Sequence
			maps.DeleteFunc(unseen, func(_ string, shows func(client.Event) bool) bool { return shows(e) })
			require.False(t, routed(e, pulled), "event %d", e.Sequence)
			if routed(e, "billing") {
				require.GreaterOrEqual(t, e.RecordedAt.Sub(given[e.Assignee.ID]), paceSeconds*time.Second, "event %d", e.Sequence)
				given[e.Assignee.ID] = e.RecordedAt
			}
		}
	}

	var waiting []client.Ticket
	rig.Await(t, "a backlog", func() bool {
		waiting = rig.Must(api.Tickets(t.Context(), client.TicketFilter{Status: client.Open, InRoutingOrder: true}, client.Paging{}, client.Strong)).Items
		return len(waiting) > 2
	})
	assert.True(t, slices.IsSortedFunc(waiting, func(a, b client.Ticket) int { return a.DueAt.Compare(*b.DueAt) }), "the earliest due is first")
	assert.Empty(t, rig.Must(api.Verify(t.Context())).Violations)
}
