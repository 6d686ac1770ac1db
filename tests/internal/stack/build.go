package stack

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// FormatVariable tells a LaterRelease which format it has.
const FormatVariable = "LATER_FORMAT"

var (
	// Binary builds cmd/api once per process, with the race detector if this
	// process has it, and gives its path. The file stays in the checkout's bin/, so
	// that the next build finds it up to date.
	Binary = sync.OnceValues(func() (string, error) { return build("allot-node", nil) })

	// LaterRelease is Binary with one more migration, and with any format.
	LaterRelease = sync.OnceValues(func() (string, error) { return build("allot-later", laterSource) })

	formatConstant = regexp.MustCompile(`(?m)^const Format = \d+$`)
)

func laterSource(root string) (map[string]string, error) {
	const home = "internal/desk/json.go"
	source, err := os.ReadFile(filepath.Join(root, home))
	return map[string]string{
		home:                        formatConstant.ReplaceAllLiteralString(string(source), ""),
		"internal/desk/later.go":    `package desk; import ("os"; "strconv"); var Format, _ = strconv.Atoi(os.Getenv("` + FormatVariable + `"))`,
		"migrations/9999_later.sql": `ALTER TABLE allot_tickets ADD later text; ALTER TABLE allot_events ADD later text`,
	}, err
}

// build takes from changes, if there are any, the text of files that differ from the checkout's.
func build(name string, changes func(root string) (map[string]string, error)) (string, error) {
	listed, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "allot").Output()
	if err != nil {
		return "", fmt.Errorf("cannot find Allot's source, so run this inside its checkout with Go on PATH: %w", err)
	}
	root, args := strings.TrimSpace(string(listed)), []string{"build", "-buildvcs=false"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		name, args = name+"-race", append(args, "-race")
	}
	binary := filepath.Join(root, "bin", name)
	if err := os.MkdirAll(filepath.Dir(binary), 0o750); err != nil {
		return "", err
	}

	// The test binaries of several packages get here at once.
	building := flock.New(binary + ".lock")
	if err := building.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = building.Unlock() }()
	if changes != nil {
		files, err := changes(root)
		if err = errors.Join(err, writeOverlay(binary+".overlay", root, files)); err != nil {
			return "", err
		}
		args = append(args, "-overlay", binary+".overlay")
	}
	if output, err := exec.Command("go", append(args, "-o", binary, "allot/cmd/api")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build cmd/api: %w\n%s", err, output)
	}
	return binary, nil
}

func writeOverlay(path, root string, files map[string]string) error {
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for name, text := range files {
		stored := path + "-" + filepath.Base(name) + ".txt"
		if err := os.WriteFile(stored, []byte(text), 0o600); err != nil {
			return err
		}
		overlay.Replace[filepath.Join(root, name)] = stored
	}
	text, err := json.Marshal(overlay)
	return errors.Join(err, os.WriteFile(path, text, 0o600))
}
