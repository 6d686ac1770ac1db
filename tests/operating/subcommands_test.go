package operating

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/stack"
)

// allot runs the binary against the desk's node, with no access to the stores.
func (d desk) allot(args ...string) (stdout, stderr string, err error) {
	var out, errs strings.Builder
	cmd := exec.CommandContext(d.t.Context(), rig.Must(stack.Binary()), args...)
	// By default a program with the race detector sleeps for a second as it exits.
	cmd.Env = []string{"ALLOT_URL=" + d.URL(), "ALLOT_ADMIN_KEY=" + rig.AdminKey, "GORACE=atexit_sleep_ms=0"}
	cmd.Stdout, cmd.Stderr = &out, &errs
	err = cmd.Run()
	return out.String(), errs.String(), err
}

func (d desk) succeeds(saying string, args ...string) string {
	d.t.Helper()
	stdout, stderr, err := d.allot(args...)
	require.NoError(d.t, err, stderr)
	require.Regexp(d.t, saying, stdout)
	return stdout
}

func (d desk) fails(saying string, args ...string) string {
	d.t.Helper()
	stdout, stderr, err := d.allot(args...)
	require.ErrorAs(d.t, err, new(*exec.ExitError), stdout)
	require.Contains(d.t, stderr, saying)
	return stdout
}

func TestSubcommands(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.succeeds(`Postgres is ok, and Redis is ok`, "healthcheck")
	d.succeeds(`(?s)ends at 12.*\ntickets +read_model +12 `, "projections")
	var state client.ReadSide
	require.NoError(t, json.Unmarshal([]byte(d.succeeds(`^\{`, "projections", "--json")), &state))
	require.EqualValues(t, 12, state.Head)

	d.succeeds(`paused`, "pause")
	require.True(t, d.state().Paused)
	d.fails("paused", "rebuild")
	d.succeeds(`running`, "resume")
	d.AwaitRebuild()

	old := d.generation()
	d.succeeds(`from 9 entities`, "rebuild")
	require.NotEqual(t, old, d.generation())
	d.do("DEL", "ticket:T-1")
	d.succeeds(`diverged 1, repaired 1`, "reconcile")
	d.succeeds(`12 events: 0 violations`, "verify")

	p := d.poison()
	id := string(p.letter.ID)
	d.succeeds(`\n1 +replicator +13 +ticket.updated +T-2 +1 `, "dead-letters")
	d.succeeds(`"payload_hash": "`+p.letter.PayloadHash, "dead-letters", "list", "--json")
	d.succeeds(`\ntickets .* 60000 ms +12 `, "projections")
	require.Contains(t, d.fails("a guarantee is broken", "verify"), fmt.Sprintf("event %d: OrderedLog", p.Sequence))
	d.fails("failed again", "dead-letters", "replay", id)
	d.cure(p)
	d.succeeds(`is replayed`, "dead-letters", "replay", id)
	d.fails("already replayed", "dead-letters", "skip", id)
	d.succeeds(`is skipped`, "dead-letters", "skip", string(d.poison().letter.ID))

	d.fails("ALLOT_ADMIN_KEY", "pause", "--admin-key", "not-a-key-of-this-node")
	require.False(t, d.state().Paused)
	require.NoError(t, d.App.Stop())
	d.fails("start the node", "healthcheck")
}
