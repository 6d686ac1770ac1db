package stack

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// Binary builds cmd/api once per process, with the race detector if this
// process has it, and gives its path. The file stays in the checkout's bin/, so
// that the next build finds it up to date.
var Binary = sync.OnceValues(func() (string, error) {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "allot").Output()
	if err != nil {
		return "", fmt.Errorf("cannot find Allot's source, so run this inside its checkout with Go on PATH: %w", err)
	}
	name, args := "allot-node", []string{"build", "-buildvcs=false"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		name, args = name+"-race", append(args, "-race")
	}
	binary := filepath.Join(strings.TrimSpace(string(root)), "bin", name)
	if err := os.MkdirAll(filepath.Dir(binary), 0o750); err != nil {
		return "", err
	}

	// The test binaries of several packages get here at once.
	building := flock.New(binary + ".lock")
	if err := building.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = building.Unlock() }()
	if output, err := exec.Command("go", append(args, "-o", binary, "allot/cmd/api")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build cmd/api: %w\n%s", err, output)
	}
	return binary, nil
})
