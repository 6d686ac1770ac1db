package docs

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// documentedNode is where the manual's commands go. The test's own node takes its place.
const documentedNode = "localhost:8080"

// example matches a block of commands, and the block of their output if one follows at once.
var example = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")

// cook runs a page's blocks in order, each after the first, which defines their functions.
// Only that one may call curl, so that no command can go to another node.
func cook(t *testing.T, node *rig.Node, page string) error {
	blocks := example.FindAllStringSubmatch(page, -1)
	require.Contains(t, blocks[0][1], documentedNode)
	functions := `curl() { command curl -q --noproxy '*' -H "Authorization: Bearer $KEY" "$@"; }` + "\n" +
		strings.ReplaceAll(blocks[0][1], documentedNode, node.URL())
	for _, block := range blocks[1:] {
		commands, want := block[1], block[2]
		require.NotContains(t, commands, "curl")
		shell := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", functions+commands)
		shell.Env = append(os.Environ(), "KEY="+rig.AdminKey)
		if got, err := shell.CombinedOutput(); err != nil {
			return fmt.Errorf("%sfailed with %w:\n%s", commands, err, got)
		} else if string(got) != want {
			return fmt.Errorf("%sprinted\n%swhere the page has\n%s", commands, got, want)
		}
	}
	return nil
}

func TestEveryRecipePrintsWhatThePageSays(t *testing.T) {
	t.Parallel()
	page := string(rig.Must(os.ReadFile("../../docs/routing.md")))
	for _, recipe := range strings.Split(page, "\n## ")[1:] {
		require.Contains(t, recipe, "```text", "a recipe must show its result")
	}
	d := rig.New(t)
	require.NoError(t, cook(t, d.Node, page))
	d.RequireSound()
}

func TestAWrongRecipeIsCaught(t *testing.T) {
	t.Parallel()
	node, functions := rig.New(t).Node, example.FindString(string(rig.Must(os.ReadFile("../../docs/routing.md"))))
	require.ErrorContains(t, cook(t, node, functions+"\n```sh\nsend POST queues '{\"mode\": \"both\"}'\n```\n"), "400")
	require.ErrorContains(t, cook(t, node, functions+"\n```sh\nshow settings .settings.order\n```\n\n```text\ndue\n```\n"), "printed\npriority")
}
