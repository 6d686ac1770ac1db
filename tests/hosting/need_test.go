package hosting

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/rig"
)

// need runs scripts/need on a pretended machine, which has one package manager and these
// files, and returns what it prints. The manager only repeats its arguments, and fails.
func need(t *testing.T, manager string, files map[string]string, programs ...string) string {
	root := t.TempDir()
	for _, tool := range []string{"awk", "grep", "sed"} {
		require.NoError(t, os.Symlink(rig.Must(exec.LookPath(tool)), filepath.Join(root, tool)))
	}
	files[manager], files["id"] = "#!/bin/sh\necho "+manager+` "$@"; exit 1`, "#!/bin/sh\necho 0"
	for name, content := range files {
		require.NoError(t, os.Chmod(write(t, root, name, content), 0o700)) //nolint:gosec // Some are programs.
	}
	moved := strings.NewReplacer(" /etc/", " "+root+"/", " /usr/", " "+root+"/", `"/usr/`, `"`+root+"/", " /opt/", " "+root+"/",
		"/home/", root+"/", "/Applications/", root+"/")
	cmd := exec.Command("/bin/sh", append([]string{"-c", moved.Replace(string(rig.Must(os.ReadFile("../../scripts/need")))), "need"}, programs...)...)
	cmd.Env = []string{"PATH=" + root}
	output, err := cmd.CombinedOutput()
	require.Error(t, err)
	return string(output)
}

func TestEachPlatformIsAskedForItsOwnPackages(t *testing.T) {
	release := func(platform string) map[string]string {
		return map[string]string{"os-release": `PLATFORM_ID="platform:` + platform + `"`}
	}
	require.Contains(t, need(t, "dnf", release("el9"), "postgres", "redis"), "dnf install -y @postgresql:16/server redis\n")
	require.Contains(t, need(t, "dnf", release("el10"), "postgres", "redis"), "dnf install -y postgresql-server valkey\n")
	require.Contains(t, need(t, "brew", map[string]string{}, "postgres", "chromium"), "brew install postgresql@17 homebrew/cask/google-chrome\n")

	old := need(t, "dnf", map[string]string{"postgres": "#!/bin/sh\necho 'postgres (PostgreSQL) 13.20'"}, "postgres")
	require.Contains(t, old, "needs Postgres 14 or later")
	require.NotContains(t, old, "dnf install", "the old one's databases would be left unreadable")
}
