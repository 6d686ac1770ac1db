package operating

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/local"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// This follows "Backup and restore" in docs/runbook.md, and checks what it warns of.
func TestRestoreBesideANewerRedis(t *testing.T) {
	rig.SkipOnCitus(t, "it dumps and restores one server")
	t.Parallel()
	rig.Together(t, map[string]func(*testing.T){
		"into a new database, which gets keys of its own": func(t *testing.T) {
			testRestore(t, func(d desk) {
				old := rig.Must(d.Redis.Keys(t.Context(), d.KeyRoot()+"*").Result())
				d.Config.DatabaseURL = rig.NewDatabase(t)
				rig.Must(d.Redis.Unlink(t.Context(), old...).Result())
			})
		},
		"in place, over keys that are ahead of it": func(t *testing.T) {
			testRestore(t, func(d desk) { rig.Must(d.DB.Exec(`DROP SCHEMA public CASCADE; CREATE SCHEMA public`)) })
		},
	})
}

func testRestore(t *testing.T, emptyDatabase func(desk)) {
	d := newDesk(t)
	ctx, want, backup := t.Context(), d.contents(), filepath.Join(t.TempDir(), "allot.dump")
	run := func(program string, args ...string) {
		output, err := exec.CommandContext(ctx, rig.Must(local.PostgresProgram(program)), args...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	run("pg_dump", "--format=custom", "--file="+backup, d.Config.DatabaseURL)
	key := client.IdempotencyKey("after-the-backup")
	lost := rig.Must(d.CreateTicket(ctx, client.NewTicket{ID: "lost", Holder: client.IfRoom("ana")}, key))
	d.Settle()

	require.NoError(t, d.App.Stop())
	emptyDatabase(d)
	run("pg_restore", "--no-owner", "--single-transaction", "--dbname="+d.Config.DatabaseURL, backup)
	d.restart()

	_, err := d.Ticket(ctx, "lost", client.Freshness{})
	require.Equal(t, client.NotFound, client.CodeOf(err))
	_, err = d.Ticket(ctx, "T-1", client.Freshness{MinSequence: lost.Sequence})
	require.Equal(t, client.UnknownSequence, client.CodeOf(err))
	_, err = d.Outcome(ctx, key.Value)
	require.Equal(t, client.NotFound, client.CodeOf(err))
	d.awaitHealed(want)

	other := rig.Must(d.CreateTicket(ctx, client.NewTicket{ID: "other", Holder: client.IfRoom("ana")}))
	require.Equal(t, lost.Sequence, other.Sequence)
	require.Equal(t, lost.Assignee.UpdateID, other.Assignee.UpdateID)
	d.RequireSound()
}
