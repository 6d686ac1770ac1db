package workspaces

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/stack"
)

// shell runs the binary against a deployment.
type shell struct {
	t *testing.T
	d *rig.Desk
}

func (s shell) run(line string) (stdout, stderr string, err error) {
	var out, errs strings.Builder
	cmd := exec.CommandContext(s.t.Context(), rig.Must(stack.Binary()), strings.Fields(line)...)
	// By default a program with the race detector sleeps for a second as it exits.
	cmd.Env = []string{"ALLOT_URL=" + s.d.URL(), "ALLOT_ADMIN_KEY=" + rig.AdminKey, "DATABASE_URL=" + s.d.Config.DatabaseURL, "GORACE=atexit_sleep_ms=0"}
	cmd.Stdout, cmd.Stderr = &out, &errs
	err = cmd.Run()
	return strings.TrimSpace(out.String()), errs.String(), err
}

func (s shell) succeeds(line, saying string) string {
	s.t.Helper()
	stdout, stderr, err := s.run(line)
	require.NoError(s.t, err, stderr)
	require.Regexp(s.t, saying, stdout)
	return stdout
}

func (s shell) fails(line, saying string) {
	s.t.Helper()
	stdout, stderr, err := s.run(line)
	require.ErrorAs(s.t, err, new(*exec.ExitError), stdout)
	require.Contains(s.t, stderr, saying)
}

func TestSubcommands(t *testing.T) {
	t.Parallel()
	d := rig.New(t, sleepSoon)
	allot, root := shell{t, d}, home(t, d)
	by := func(secret string) space { return space{Client: d.WithKey(secret), t: t} }
	allot.succeeds("workspaces create acme --name Acme --commands-per-second 500", `Made the workspace acme`)
	allot.succeeds("workspaces create bare", `Made the workspace bare`)
	allot.fails("workspaces create acme", "already exists")
	allot.succeeds("workspaces", `\nacme +20\S+ +500 +"Acme"\nbare +\S+ +- +-\ndefault `)
	allot.succeeds("workspaces list --json", `"id": "acme"`)

	own := allot.succeeds("keys create helpdesk --role admin --workspace acme", `^allot_\w+$`)
	require.Contains(t, by(own).expect(200, "GET /v1/me", ""), `"workspace":"acme"`)
	require.Contains(t, by(allot.succeeds("keys create plain", `^allot_`)).expect(200, "GET /v1/me", ""), `"workspace":"default"`)
	everywhere := by(allot.succeeds("keys create sync --all-workspaces", `^allot_`))
	require.Contains(t, everywhere.expect(200, "GET /v1/me", ""), `"role":"writer","workspace":null`)
	everywhere.expect(403, "GET /v1/workspaces", "")
	rig.Must(everywhere.In("acme").CreateTicket(t.Context(), client.NewTicket{}))
	allot.fails("keys create both --all-workspaces --workspace acme", "not both")
	require.NotContains(t, allot.succeeds("keys list", `sync .* for all workspaces`), "helpdesk")
	require.NotContains(t, allot.succeeds("--workspace acme keys list", `helpdesk`), "sync")
	allot.fails("keys revoke helpdesk", "no live key")

	allot.succeeds("projections --workspace acme", `ends at 1\.`)
	allot.succeeds("projections --admin-key "+own, `ends at 1\.`)
	allot.succeeds("projections", `ends at 0\.`)
	allot.succeeds("pause --workspace acme", `paused`)
	allot.succeeds("projections --workspace acme", `Paused: true`)
	require.False(t, rig.Must(root.ReadSide(t.Context())).Paused)
	allot.succeeds("resume --workspace acme", `running`)
	allot.succeeds("rebuild --workspace acme", `from 1 entities`)
	allot.succeeds("reconcile --workspace acme", `diverged 0`)
	allot.succeeds("reconcile --workspace bare", `diverged 0`)
	allot.succeeds("verify --workspace acme", `1 events: 0 violations`)
	allot.succeeds("dead-letters --workspace acme", `^ID`)
	allot.succeeds("healthcheck --workspace acme", `Ready`)
	for _, line := range []string{"verify", "keys list", "keys create k"} {
		allot.fails(line+" --workspace absent", `"absent" does not exist`)
	}
	allot.fails("verify --workspace default --admin-key "+own, "can act on no other")

	rig.Must(d.In("acme").CreateAssignee(t.Context(), client.NewAssignee{ID: "ana"}))
	agent := by(allot.succeeds("keys create --role agent --assignee ana --workspace acme", `^allot_`))
	require.Regexp(t, `"name":"ana","role":"agent","workspace":"acme","assignee_id":"ana"`, agent.expect(200, "GET /v1/me", ""))
	allot.succeeds("keys list --workspace acme", `ana +agent .* as ana`)
	allot.fails("keys create --role agent --assignee ana", `"ana" does not exist`)
	allot.fails("keys create k --role agent", "go together")
	allot.fails("keys create k --assignee ana", "go together")
	allot.fails("keys create --role agent --assignee ana --all-workspaces", "leave out --all-workspaces")

	rig.Must(d.DB.ExecContext(t.Context(), `UPDATE allot_keys SET expires_at = now() WHERE name = 'helpdesk'`))
	successor := rig.Must(d.In("acme").CreateKey(t.Context(), client.Key{Name: "helpdesk"})).Key.ID
	allot.succeeds("keys revoke helpdesk --workspace acme", `Revoked `+successor)
	allot.fails("workspaces delete acme", "--yes")
	allot.succeeds("workspaces delete acme --yes --workspace acme", `Deleted the workspace acme`)
	require.Equal(t, []string{"bare", "default"}, ids(root, "/v1/workspaces"))
}
