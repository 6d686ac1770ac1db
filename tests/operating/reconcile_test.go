package operating

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/traffic"
)

type damage struct {
	name string
	do   func(desk)
	// diverged is what a reconciliation must count.
	diverged int64
	// hidden means that a query can't tell, and may answer wrongly until a reconciliation.
	hidden bool
}

func replace(name, old, with string) func(desk) {
	return func(d desk) {
		require.Contains(d.t, d.get(name), old)
		d.do("SET", name, strings.Replace(d.get(name), old, with, 1))
	}
}

func run(command, name string, args ...any) func(desk) {
	return func(d desk) { d.do(command, name, args...) }
}

// damages changes T-2, to have a value that was once true.
func (d desk) damages() []damage {
	outdated := d.get("ticket:T-2")
	rig.Must(d.UpdateTicket(d.t.Context(), "T-2", client.TicketPatch{Subject: client.Set("Changed")}))
	d.Settle()
	retype := func(name string) func(desk) {
		return func(d desk) {
			d.do("DEL", name)
			d.do("RPUSH", name, "x")
		}
	}
	return []damage{
		{name: "ticket's bytes", do: replace("ticket:T-1", "Cannot", "Can"), diverged: 1},
		{name: "assignee's bytes", do: replace("assignee:ana", `"load":2`, `"load":0`), diverged: 1},
		{name: "queue's bytes", do: run("SET", "queue:billing", "garbage"), diverged: 1},
		{name: "empty value", do: run("SET", "ticket:T-1", ""), diverged: 1},
		{name: "another's value", do: func(d desk) { d.do("SET", "ticket:T-1", d.get("ticket:T-3")) }, diverged: 1},
		{name: "version ahead", do: replace("ticket:T-1", " 2 ", " 99 "), diverged: 1},
		{name: "version behind", do: run("SET", "ticket:T-2", outdated), diverged: 1, hidden: true},
		{name: "missing ticket", do: run("DEL", "ticket:"+oddID), diverged: 1},
		{name: "missing assignee", do: run("DEL", "assignee:ana"), diverged: 1},
		{name: "missing queue", do: run("DEL", "queue:billing"), diverged: 1},
		{name: "orphan", do: func(d desk) { d.do("SET", "ticket:ghost", d.get("ticket:T-1")) }, diverged: 1},
		{name: "empty orphan", do: run("SET", "assignee:ghost", ""), diverged: 1},
		{name: "orphan of a wrong type", do: run("RPUSH", "ticket:ghost", "x"), diverged: 1},
		{name: "orphan with no valid id", do: run("SET", "ticket:\x00\xff", "x"), diverged: 1},
		{name: "stray key", do: run("SET", "stray", "x"), diverged: 1},
		{name: "stray key of no generation", do: func(d desk) { rig.Must(d.Redis.Set(d.t.Context(), d.KeyRoot()+"stray", "x", 0).Result()) }, diverged: 1},
		{name: "stray index", do: run("ZADD", "index:held:ghost", 0, "T-1"), diverged: 1},
		{name: "entity of a wrong type", do: retype("ticket:T-1"), diverged: 1},
		{name: "index of a wrong type", do: retype("index:held:ana"), diverged: 3},
		{name: "missing index", do: run("DEL", "index:held:ana"), diverged: 2},
		{name: "missing member", do: run("ZREM", "index:tickets:open:", "T-2"), diverged: 1},
		{name: "extra member", do: run("ZADD", "index:tickets:closed:", 0, "T-1"), diverged: 1},
		{name: "member that doesn't exist", do: run("ZADD", "index:assignees::", 0, "ghost"), diverged: 1},
		{name: "one member for another", diverged: 2, do: func(d desk) {
			d.do("ZREM", "index:held:ana", "T-1")
			d.do("ZADD", "index:held:ana", 0, "T-2")
		}},
		{name: "member's score", do: run("ZINCRBY", "index:tickets::", 5, "T-1"), diverged: 1, hidden: true},
		{name: "missing from the waiting", do: run("ZREM", "index:waiting:billing", "W-1"), diverged: 1},
		{name: "extra among the waiting", do: run("ZADD", "index:waiting:billing", 1, "T-2"), diverged: 1},
		{name: "age of the waiting", do: run("ZINCRBY", "index:waiting:billing", -60000, "W-1"), diverged: 1, hidden: true},
		{name: "event counter", do: run("HINCRBY", "counts", "events:ticket.created", 7), diverged: 1, hidden: true},
		{name: "size counter", do: run("HINCRBY", "counts", "held:ana", 1), diverged: 1},
		{name: "missing counter", do: run("HDEL", "counts", "tickets::"), diverged: 1},
		{name: "stray counter", do: run("HSET", "counts", "stray", 3), diverged: 1},
	}
}

func (d desk) requireRepair(diverged int64) {
	d.t.Helper()
	report, err := d.Reconcile(d.t.Context())
	require.NoError(d.t, err)
	require.Positive(d.t, report.Checked)
	require.Equal(d.t, diverged, report.Diverged)
	require.Equal(d.t, diverged, report.Repaired)
}

// eachDamage checks that a reconciliation puts back exactly what was there, in place.
func (d desk) eachDamage(damages []damage, meanwhile func(desk, damage)) {
	want, generation := d.contents(), d.generation()
	d.requireRepair(0)
	for _, damage := range damages {
		repaired := d.t.Run(damage.name, func(t *testing.T) {
			d := d.in(t)
			damage.do(d)
			require.NotEqual(t, want, d.contents())
			meanwhile(d, damage)
			d.requireRepair(damage.diverged)
			require.Equal(t, want, d.contents())
		})
		require.True(d.t, repaired, "what is left would fail every later case")
	}
	d.requireRepair(0)
	require.Equal(d.t, generation, d.generation())
}

func TestReconcileRepairsEachKindOfDamage(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.eachDamage(d.damages(), func(desk, damage) {})
}

func TestQueriesSeeThroughDamage(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	damages := d.damages()
	d.pause() // Or the first query to meet the damage would have it repaired.
	d.eachDamage(damages, func(d desk, damage damage) {
		if !damage.hidden {
			d.requireTrueAnswers()
		}
	})
}

func TestLagIsNotDivergenceAndARepairIsNeverAheadOfTheWatermark(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	ctx, damages := t.Context(), d.damages()
	d.pause()
	rig.Must(d.Transfer(ctx, "T-1", client.Give{Holder: client.IfRoom("ben")}))
	rig.Must(d.RemoveAssignee(ctx, "ana", client.Note{}))
	rig.Must(d.Close(ctx, "T-2", client.Change{}))
	rig.Must(d.Park(ctx, "W-1", client.Change{}))
	rig.Must(d.UpdateQueue(ctx, "billing", client.QueuePatch{Name: client.Set("Billing")}))
	rig.Must(d.CreateTicket(ctx, client.NewTicket{ID: "ghost"}))
	require.EqualValues(t, 7, d.state().LagEvents)

	d.eachDamage(damages, func(desk, damage) {})

	d.resume()
	d.Settle()
	require.Zero(t, d.requireTrueAnswers())
	d.RequireSound()
}

func TestReconcileUnderLoad(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	damages, other := d.damages(), d.AddNode()
	busy := traffic.Start(t, d.Client, other.Client, other.Client)
	for range 3 {
		busy.Await(4)
		d.requireRepair(0)
	}
	for _, damage := range damages {
		if strings.Contains(damage.name, "counter") || strings.Contains(damage.name, "bytes") || strings.Contains(damage.name, "waiting") {
			damage.do(d)
		}
	}
	rig.Must(other.Reconcile(t.Context()))
	d.requireRepair(0)
	// The row that every command changes is the hardest to repair.
	for range 3 {
		d.do("SET", "assignee:traffic-holder", "0 999999 0\n{}")
		rig.Must(other.Reconcile(t.Context()))
		require.NotContains(t, d.get("assignee:traffic-holder"), "999999")
	}
	busy.Finish()
	require.Zero(t, d.requireTrueAnswers())
	d.RequireSound()
}

func TestReconcileBesideARebuildFindsNothing(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	// This is what a reconciliation meets between a rebuild's switch and its sweep.
	rig.Must(d.Redis.Set(t.Context(), d.KeyRoot()+"0123456789:ticket:T-1", d.get("ticket:T-1"), 0).Result())
	d.requireRepair(0)
}

func TestUnreadableCountsAreRebuilt(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	want := d.contents()
	d.do("HMSET", "counts", "events:ticket.created", "many")
	require.Positive(t, rig.Must(d.Reconcile(t.Context())).Repaired)
	d.awaitHealed(want)
}

func TestReconcileLeavesOtherKeysAlone(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	rig.Must(d.Redis.Set(t.Context(), "allot:neighbour", "kept", 0).Result())
	d.requireRepair(0)
	d.RebuildAndWait()
	require.Equal(t, "kept", d.Redis.Get(t.Context(), "allot:neighbour").Val())
}

func TestReconcileRunsOnItsSchedule(t *testing.T) {
	t.Parallel()
	d := newDesk(t, func(c *app.Config) { c.ReconcileEvery = 200 * time.Millisecond })
	d.requireRepair(0) // A scheduled run that waited for the first rebuild has ended, and counted it.
	want, repairs := d.contents(), d.Sample(t, "allot_repairs_total")
	require.LessOrEqual(t, repairs, 1.0)
	for range 2 {
		d.do("HINCRBY", "counts", "events:ticket.created", 7)
		d.awaitHealed(want)
	}
	rig.Await(t, "both repairs to be counted", func() bool { return d.Sample(t, "allot_repairs_total") == repairs+2 })
}

func TestSchedulesAndSettingsAreRepairedAsOfTheWatermark(t *testing.T) {
	t.Parallel()
	d, ctx := newDesk(t), t.Context()
	hours := []client.Hours{{Days: []string{"mon"}, From: "09:00", To: "17:00"}}
	change := func(zone string, missed int) {
		rig.Must(d.UpdateSchedule(ctx, "days", client.SchedulePatch{Zone: client.Set(zone)}))
		rig.Must(d.CreateSchedule(ctx, client.NewSchedule{ID: zone, Hours: hours}))
		rig.Must(d.UpdateSettings(ctx, client.SettingsPatch{AwayAfterMissedOffers: client.Set(missed)}))
	}
	rig.Must(d.CreateSchedule(ctx, client.NewSchedule{ID: "days", Hours: hours}))
	change("Europe/Madrid", 2)
	d.Settle()
	damages := []damage{
		{name: "missing schedule", do: func(d desk) { d.do("DEL", "schedule:days") }, diverged: 1},
		{name: "schedule's bytes", do: func(d desk) { d.do("SET", "schedule:days", "garbage") }, diverged: 1},
		{name: "settings' bytes", do: func(d desk) { d.do("SET", "setting:desk", "garbage") }, diverged: 1},
	}
	d.pause()
	d.eachDamage(damages, func(desk, damage) {})
	change("Asia/Tokyo", 3)
	d.eachDamage(damages, func(desk, damage) {})
}
