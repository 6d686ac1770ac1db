// Package simulating tests the simulator: against theory, against a real node, and from the command line.
package simulating

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/httpapi"
	"allot/internal/simulate"
	"allot/tests/internal/rig"
	"allot/tests/internal/stack"
)

func TestMain(m *testing.M) { rig.Main(m) }

func question(t testing.TB, scenario string) *simulate.Simulation {
	t.Helper()
	parsed, err := simulate.Parse([]byte(scenario), httpapi.Decode)
	require.NoError(t, err)
	return &simulate.Simulation{Scenario: parsed}
}

func run(t testing.TB, scenario string) simulate.Answer {
	t.Helper()
	answer, err := question(t, scenario).Run(t.Context())
	require.NoError(t, err)
	return answer
}

// allot runs `allot simulate` on a scenario.
func allot(t *testing.T, scenario string, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	cmd := exec.CommandContext(t.Context(), rig.Must(stack.Binary()), append([]string{"simulate", "-"}, args...)...)
	cmd.Env = []string{"ALLOT_ADMIN_KEY=" + rig.AdminKey, "GORACE=atexit_sleep_ms=0"}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(scenario), &out, &errs
	_ = cmd.Run() // The status says how it went.
	return cmd.ProcessState.ExitCode(), out.String(), errs.String()
}

// send makes a request that must succeed.
func send(t *testing.T, node *rig.Desk, request, body string) []byte {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	raw := rig.Must(node.Do(t.Context(), method, path, []byte(body)))
	require.Less(t, raw.HTTPStatus, 300, "%s %s answered %s", request, body, raw.Body)
	return raw.Body
}
