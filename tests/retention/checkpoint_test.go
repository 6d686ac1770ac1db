package retention

import (
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestVerifyStillFindsDamageBelowTheFloor(t *testing.T) {
	d := newDesk(t)
	d.closed("gone")
	d.create(client.NewTicket{ID: "held", Subject: "one", Holder: client.IfRoom("ana")})
	d.prune(d.head())
	for _, damage := range [][2]string{
		{`UPDATE allot_tickets SET doc = replace(doc, 'one', 'two')`, `UPDATE allot_tickets SET doc = replace(doc, 'two', 'one')`},
		{`UPDATE allot_checkpoints SET doc = replace(doc, '"capacity":100', '"capacity":99')`, `UPDATE allot_checkpoints SET doc = replace(doc, '"capacity":99', '"capacity":100')`},
		{`UPDATE allot_checkpoints SET kind = 'x' WHERE kind = 'ticket'`, `UPDATE allot_checkpoints SET kind = 'ticket' WHERE kind = 'x'`},
		{`UPDATE allot_logs SET floor_events = floor_events || '{"queue.created":2}'`, `UPDATE allot_logs SET floor_events = floor_events || '{"queue.created":1}'`},
	} {
		d.RequireSound()
		d.tamper(damage[0])
		require.NotEmpty(t, rig.Must(d.Verify(t.Context())).Violations, damage[0])
		d.tamper(damage[1])
	}
}

// The read model stands at the floor, and every entity has changed since, so only the checkpoint tells what Redis should hold.
func TestReconcileRepairsFromTheCheckpoint(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	d.create(client.NewTicket{ID: "T", Attributes: large("a"), Holder: client.IfRoom("ana")})
	rig.Must(d.CreateSchedule(ctx, client.NewSchedule{ID: "nights", Zone: "UTC", Hours: []client.Hours{}}))
	rig.Must(d.UpdateSettings(ctx, client.SettingsPatch{KeepDays: client.Set(30)}))
	d.prune(d.head())
	require.NoError(t, d.PauseReplicator(ctx))
	d.close("T")
	rig.Must(d.DeleteQueue(ctx, "billing", client.Note{}))
	rig.Must(d.UpdateSchedule(ctx, "nights", client.SchedulePatch{Zone: client.Set("Asia/Tokyo")}))
	rig.Must(d.UpdateSettings(ctx, client.SettingsPatch{KeepDays: client.Set(60)}))
	d.RequireSound()

	var keys []string
	for _, kind := range []string{"ticket", "assignee", "queue", "schedule", "setting"} {
		keys = append(keys, d.keys("*:"+kind+":*")...)
	}
	want := rig.Must(d.Redis.MGet(ctx, keys...).Result())
	require.EqualValues(t, 5, rig.Must(d.Redis.Del(ctx, keys...).Result()))
	require.EqualValues(t, 5, rig.Must(d.Reconcile(ctx)).Repaired)
	require.Equal(t, want, rig.Must(d.Redis.MGet(ctx, keys...).Result()))
}

func TestAnUnreadableEventDoesNotStopPruning(t *testing.T) {
	d := newDesk(t)
	d.create(client.NewTicket{ID: "held", Holder: client.IfRoom("ana")})
	head := d.closed("gone")
	d.Settle()
	d.tamper(`UPDATE allot_events SET body = 'damaged'`)
	d.prune(head)
	require.Equal(t, []string{"held"}, d.tickets())
	d.RequireSound()
}

func TestARedisFromBeforeAPruneIsRebuilt(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	for _, atHead := range []bool{true, false} {
		d.closed("T")
		d.Settle()
		snapshot := map[string]string{}
		for _, key := range d.keys("*") {
			snapshot[key] = rig.Must(d.Redis.Dump(ctx, key).Result())
		}
		if !atHead {
			d.closed("U")
		}
		d.prune(d.head())
		restore := d.Redis.TxPipeline()
		restore.FlushAll(ctx)
		for key, value := range snapshot {
			restore.Restore(ctx, key, 0, value)
		}
		rig.Must(restore.Exec(ctx))
		rig.Await(t, "the dropped ticket to leave Redis again", func() bool { return len(d.keys("*:ticket:T")) == 0 })
		d.AwaitRebuild()
		require.Empty(t, d.tickets())
		d.RequireSound()
	}
}
