package retention

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/stack"
)

func TestKeepDaysPrunesASleepingWorkspaceAndKeepsOneJob(t *testing.T) {
	d, ctx := newDesk(t, func(c *app.Config) { c.IdleAfter = 300 * time.Millisecond }), t.Context()
	rig.Must(d.CreateWorkspace(ctx, client.Workspace{ID: "acme"}))
	acme := d.In("acme")
	for _, id := range []string{"A", "B", "C"} {
		rig.Must(acme.CreateTicket(ctx, client.NewTicket{ID: id}))
		rig.Must(acme.Close(ctx, id, client.Change{}))
	}
	rig.Unpack(t, d.DB)
	age := func(through int, by time.Duration) {
		d.tamper(fmt.Sprintf(`UPDATE allot_events SET body = regexp_replace(body, '"recorded_at":"[^"]*"', '"recorded_at":"%s"')
			WHERE workspace_id <> 0 AND sequence <= %d`, time.Now().Add(-by).UTC().Format(time.RFC3339Nano), through))
	}
	awaitAsleepAt := func(floor int) {
		rig.Await(t, "sleep after pruning", func() bool { return d.count(fmt.Sprint("allot_logs WHERE asleep AND floor = ", floor)) == 1 })
	}
	age(6, 47*time.Hour)
	age(2, 49*time.Hour)
	require.Equal(t, 2, *rig.Must(acme.UpdateSettings(ctx, client.SettingsPatch{KeepDays: client.Set(2)})).Settings.KeepDays)
	awaitAsleepAt(2)

	// A day passes.
	age(4, 71*time.Hour)
	d.tamper(`UPDATE allot_leases SET wake_at = wake_at - interval '1 day' WHERE workspace_id <> 0`)
	awaitAsleepAt(4)
	require.EqualValues(t, 1, d.count("allot_tickets"))
	require.EqualValues(t, 1, d.count("allot_jobs WHERE target = 'keep_days'"))
	require.Zero(t, d.floor())
	require.Empty(t, rig.Must(acme.Verify(ctx)).Violations)
}

func TestTheSubcommand(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	allot := func(args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, rig.Must(stack.Binary()), append([]string{"prune"}, args...)...)
		cmd.Env = []string{"ALLOT_URL=" + d.URL(), "ALLOT_ADMIN_KEY=" + rig.AdminKey, "GORACE=atexit_sleep_ms=0"}
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	d.closed("A", "B")
	d.Settle()
	require.Equal(t, "Would drop 4 events, through 4, and 1 tickets.\n", rig.Must(allot("4", "--dry-run")))
	require.Equal(t, "Dropped 4 of 4 events.\n", rig.Must(allot("4")))

	require.NoError(t, d.PauseReplicator(ctx))
	d.closed("C")
	require.Contains(t, rig.Must(allot("8", "--dry-run")), `held back by ["reports" "replicator"]`)
	output, err := allot("8")
	require.Error(t, err)
	require.Contains(t, output, "Dropped 2 of 4 events.")
	require.Contains(t, output, "replicator")
}
