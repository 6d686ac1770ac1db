package operating

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// addDuty gives the desk a schedule, settings and a channel, as these events:
// 13 days, 14 the settings, 15 cy, 16 and 17 C-1 to cy, 18 and 19 C-2 to cy, 20 the queue chat.
func (d desk) addDuty() {
	ctx, week := d.t.Context(), []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}
	rig.Must(d.CreateSchedule(ctx, client.NewSchedule{ID: "days", Zone: "Europe/Madrid", Hours: []client.Hours{{Days: week, From: "00:00", To: "24:00"}}}))
	rig.Must(d.UpdateSettings(ctx, client.SettingsPatch{AwayAfterMissedOffers: client.Set(3)}))
	rig.Must(d.CreateAssignee(ctx, client.NewAssignee{ID: "cy", ScheduleID: "days", ChannelLimits: map[string]int{"chat": 2}}))
	for _, id := range []string{"C-1", "C-2"} {
		rig.Must(d.CreateTicket(ctx, client.NewTicket{ID: id, Channel: "chat", Holder: client.IfRoom("cy")}))
	}
	rig.Must(d.CreateQueue(ctx, client.NewQueue{ID: "chat", ScheduleID: "days"}))
	d.Settle()
}

func TestReconcileAndRebuildCoverSchedulesSettingsAndChannelLoads(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.addDuty()
	ctx := t.Context()
	const quoted = oddID + "\"\\<\u2028>"
	rig.Must(d.CreateSchedule(ctx, client.NewSchedule{ID: quoted}))
	rig.Must(d.CreateSchedule(ctx, client.NewSchedule{ID: "deleted"}))
	rig.Must(d.DeleteSchedule(ctx, "deleted", client.Note{}))
	d.Settle()
	trueAnswers := func(d desk) (fallbacks int) {
		return d.requireTrue("/v1/schedules/days?", "/v1/schedules?", "/v1/settings?", "/v1/assignees/cy?")
	}
	require.Zero(t, trueAnswers(d))

	d.pause()
	damages := []damage{
		{name: "schedule's bytes", do: replace("schedule:days", "Madrid", "Lisbon"), diverged: 1},
		{name: "missing schedule", do: run("DEL", "schedule:days"), diverged: 1},
		{name: "orphan schedule", do: func(d desk) { d.do("SET", "schedule:ghost", d.get("schedule:days")) }, diverged: 1},
		{name: "missing from the schedules", do: run("ZREM", "index:schedules", "days"), diverged: 1},
		{name: "deleted among the schedules", do: run("ZADD", "index:schedules", 0, "deleted"), diverged: 1},
		{name: "settings' bytes", do: replace("setting:desk", `"priority"`, `"due"`), diverged: 1},
		{name: "missing settings", do: run("DEL", "setting:desk"), diverged: 1},
		{name: "channel's load", do: replace("assignee:cy", `"channel_loads":{"chat":2}`, `"channel_loads":{"chat":1}`), diverged: 1},
	}
	d.eachDamage(damages, func(d desk, _ damage) { trueAnswers(d) })

	t.Log("while the read model lags, a repair puts back what was true at its watermark")
	for _, id := range []string{"days", quoted} {
		rig.Must(d.UpdateSchedule(ctx, id, client.SchedulePatch{Closed: client.Set([]string{"2020-01-06"})}))
	}
	rig.Must(d.CreateSchedule(ctx, client.NewSchedule{ID: "ghost"}))
	rig.Must(d.UpdateSettings(ctx, client.SettingsPatch{Order: client.Set(client.ByDue)}))
	rig.Must(d.Close(ctx, "C-1", client.Change{}))
	d.eachDamage(damages, func(desk, damage) {})
	d.resume()
	d.Settle()

	want, generation := d.contents(), d.generation()
	d.RebuildAndWait()
	d.awaitHealed(want)
	require.NotEqual(t, generation, d.generation())
	require.Zero(t, trueAnswers(d))
}

func TestVerifyCoversSchedulesSettingsAndChannelLoads(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.addDuty()
	d.eachPlanted([]planted{
		{"over a channel's limit", rewrite(19, `"channel_limits":{"chat":2}`, `"channel_limits":{"chat":1}`), violation{"Capacity", 19, `2 tickets of the channel "chat" with a limit of 1`}},
		{"a channel's load that no ticket explains", rewrite(19, `"channel_loads":{"chat":2}`, `"channel_loads":{"chat":1}`), violation{"SingleHolder", 19, "channel_loads"}},
		{"a channel's load changed", `UPDATE allot_assignees SET doc = replace(doc, '"channel_loads":{"chat":2}', '"channel_loads":{"chat":1}') WHERE id = 'cy'`, violation{"OrderedLog", 19, "but its table has"}},
		{"an assignee's schedule doesn't exist", rewrite(15, `"days"`, `"none"`), violation{"CheckThenAct", 15, "does not exist"}},
		{"a queue's schedule doesn't exist", rewrite(20, `"days"`, `"none"`), violation{"CheckThenAct", 20, "does not exist"}},
		{"the column of a schedule's user", `UPDATE allot_assignees SET schedule_id = NULL WHERE id = 'cy'`, violation{"OrderedLog", 19, "columns"}},
		{"schedule changed", `UPDATE allot_schedules SET doc = replace(doc, 'Madrid', 'Lisbon')`, violation{"OrderedLog", 13, "but its table has"}},
		{"schedule deleted", `DELETE FROM allot_schedules`, violation{"OrderedLog", 13, "not in its table"}},
		{"settings changed", `UPDATE allot_settings SET doc = replace(doc, ':3', ':4')`, violation{"OrderedLog", 14, "but its table has"}},
		{"settings deleted", `DELETE FROM allot_settings`, violation{"OrderedLog", 14, "not in its table"}},
	})
}

func TestVerifyFindsADeadlineThatActedEarlyOrTwice(t *testing.T) {
	t.Parallel()
	d, ctx, now := desk{rig.New(t), t}, t.Context(), time.Now()
	rig.Must(d.CreateQueue(ctx, client.NewQueue{ID: "idle", IdleReleaseSeconds: 1}))
	rig.Must(d.CreateQueue(ctx, client.NewQueue{ID: "away", ReleaseWhenAway: client.ReleaseAll}))
	rig.Must(d.CreateQueue(ctx, client.NewQueue{ID: "slow", OverflowQueueID: "idle", OverflowAfterSeconds: new(0)}))
	for _, assignee := range []client.NewAssignee{
		{ID: "ana", Status: client.Away}, {ID: "silent", PresenceTimeoutSeconds: 1}, {ID: "back", Status: client.Away, AwayUntil: now},
	} {
		rig.Must(d.CreateAssignee(ctx, assignee))
	}
	for _, ticket := range []client.NewTicket{
		{QueueID: "idle", Holder: client.IfRoom("ana")}, {QueueID: "away", Holder: client.IfRoom("ana")}, {QueueID: "slow"}, {DueAt: now}, {ID: "offered"}, {ID: "snoozed"},
	} {
		rig.Must(d.CreateTicket(ctx, ticket))
	}
	rig.Must(d.Offer(ctx, "offered", client.Offer{Holder: client.IfRoom("ana"), TimeoutSeconds: 1}))
	rig.Must(d.Park(ctx, "snoozed", client.Change{Until: now}))

	var acted []client.Event
	rig.Await(t, "every deadline", func() bool {
		acted = slices.DeleteFunc(rig.Must(d.Events(ctx, client.EventQuery{})).Items, func(e client.Event) bool { return e.Command != "deadline" })
		return len(acted) == 8
	})
	// Each of these makes an event say that it found its flag changed already.
	raised := map[client.EventType][2]string{
		client.EventTicketOverdue:  {`"overdue":false`, `"overdue":true`},
		client.EventAssigneeAbsent: {`"present":true`, `"present":false`},
	}
	var cases []planted
	for _, e := range acted {
		cases = append(cases, planted{string(e.Type) + " early", rewrite(e.Sequence, `"recorded_at":"2`, `"recorded_at":"1`), violation{"OnTime", e.Sequence, "before its deadline"}})
		if flag, found := raised[e.Type]; found {
			cases = append(cases, planted{string(e.Type) + " twice", rewrite(e.Sequence, flag[0], flag[1]), violation{"OnTime", e.Sequence, "came of no deadline"}})
		}
	}
	d.eachPlanted(cases)
}
