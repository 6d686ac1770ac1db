// Package clients generates clients from the spec that a node serves, and runs examples/clients against that node.
package clients

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// printed is what both examples print.
const printed = `race: 200 409
conflict: stale_update_id load 1
one field: high, Cannot sign in, gold
null: high, null, gold
replayed: true
batch: 409 invalid_state
`

// project is a copy of one example, with the spec of a node of its own.
type project struct {
	*rig.Desk
	t   *testing.T
	dir string
}

func newProject(t *testing.T, example string, files ...string) project {
	rig.SkipIfShort(t, "it installs and runs a code generator")
	t.Parallel()
	p := project{rig.New(t), t, t.TempDir()}
	for _, file := range files {
		p.copy(filepath.Join("../../examples/clients", example, file), file)
	}
	p.write("openapi.json", rig.Must(p.Do(t.Context(), http.MethodGet, "/swagger/openapi.json", nil)).Body)
	return p
}

func (p project) write(name string, content []byte) {
	path := filepath.Join(p.dir, name)
	require.NoError(p.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(p.t, os.WriteFile(path, content, 0o600))
}

func (p project) copy(from, to string) { p.write(to, rig.Must(os.ReadFile(from))) }

func (p project) run(command string) string {
	p.t.Helper()
	words, complaints := strings.Fields(command), new(bytes.Buffer)
	cmd := exec.CommandContext(p.t.Context(), words[0], words[1:]...)
	cmd.Dir, cmd.Stderr = p.dir, complaints
	cmd.Env = append(cmd.Environ(), "ALLOT_URL="+p.URL(), "ALLOT_KEY="+rig.AdminKey, "FORCE_COLOR=0")
	out, err := cmd.Output()
	require.NoError(p.t, err, "%s\n%s%s", command, out, complaints)
	return string(out)
}

func TestAGeneratedGoClient(t *testing.T) {
	p := newProject(t, "go", "go.mod", "go.sum", "oapi-codegen.yaml", "main.go")
	p.run("go tool oapi-codegen -config oapi-codegen.yaml openapi.json")
	require.Equal(t, printed, p.run("go run ."))

	t.Log("a client that was generated with no options leaves unset fields out too")
	p.copy("testdata/plain.go", "plain/main.go")
	patchOneField := func(id string) *client.Ticket {
		rig.Must(p.CreateTicket(t.Context(), client.NewTicket{ID: id, Subject: "kept", Attributes: json.RawMessage(`{"a":1}`)}))
		p.run("go tool oapi-codegen -package main -generate types,client -include-operation-ids updateTicket -o plain/client.go openapi.json")
		p.run("go run ./plain " + id)
		ticket := rig.Must(p.Ticket(t.Context(), id, client.Strong)).Ticket
		require.EqualValues(t, "high", ticket.Priority)
		return &ticket
	}
	ticket := patchOneField("T-1")
	require.Equal(t, new("kept"), ticket.Subject)
	require.JSONEq(t, `{"a":1}`, string(ticket.Attributes))

	t.Log("and it is x-omitempty that makes it do so")
	p.write("openapi.json", bytes.ReplaceAll(rig.Must(os.ReadFile(filepath.Join(p.dir, "openapi.json"))), []byte("x-omitempty"), []byte("x-ignored")))
	require.Nil(t, patchOneField("T-2").Subject)
}

func TestAGeneratedTypeScriptClient(t *testing.T) {
	p := newProject(t, "typescript", "package.json", "tsconfig.json", "main.ts")
	p.copy("testdata/refused.ts", "refused.ts")
	// The linter needs the same packages, so they are installed once, where they are pinned.
	const packages = "examples/clients/typescript/node_modules"
	installing, err := exec.CommandContext(t.Context(), "make", "-C", "../..", packages+"/.package-lock.json").CombinedOutput()
	require.NoError(t, err, "%s", installing)
	require.NoError(t, os.Symlink(rig.Must(filepath.Abs("../../"+packages)), filepath.Join(p.dir, "node_modules")))
	p.run("node_modules/.bin/openapi-typescript openapi.json -o allot.d.ts")
	require.Equal(t, printed, p.run("npm --silent start"))
}

func TestTheManualShowsWhatTheExamplesPrint(t *testing.T) {
	require.Contains(t, string(rig.Must(os.ReadFile("../../docs/clients.md"))), printed)
}
