package api

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/internal/local"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
	"allot/tests/internal/stack"
)

// program runs the built binary outside the checkout, with only these of its settings.
type program struct {
	t   *testing.T
	env []string
}

func on(t *testing.T, desk *rig.Desk) program {
	return program{t, []string{"DATABASE_URL=" + desk.Config.DatabaseURL, "REDIS_URL=" + desk.Config.RedisURL}}
}

func (p program) with(env ...string) program { return program{p.t, slices.Concat(p.env, env)} }

func (p program) command(ctx context.Context, args ...string) *exec.Cmd {
	p.t.Helper()
	binary, err := stack.Binary()
	require.NoError(p.t, err)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir = p.t.TempDir()
	// The race detector would otherwise sleep for a second at every exit.
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "ALLOT_ADDR=127.0.0.1:0", "GORACE=atexit_sleep_ms=0"}, p.env...)
	return cmd
}

func (p program) finish(args ...string) (stdout, stderr string, err error) {
	p.t.Helper()
	_, err = stack.Binary() // A first build may take longer than a run may.
	require.NoError(p.t, err)
	ctx, cancel := context.WithTimeout(p.t.Context(), rig.Patience)
	defer cancel()
	var out, errOut bytes.Buffer
	cmd := p.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &out, &errOut
	err = cmd.Run()
	require.NoError(p.t, ctx.Err())
	return strings.TrimSpace(out.String()), errOut.String(), err
}

// ok returns the standard output of a run that succeeds.
func (p program) ok(args ...string) string {
	p.t.Helper()
	stdout, stderr, err := p.finish(args...)
	require.NoError(p.t, err, stderr)
	return stdout
}

// fails returns the standard error of a run that fails.
func (p program) fails(args ...string) string {
	p.t.Helper()
	stdout, stderr, err := p.finish(args...)
	require.Error(p.t, err, stdout)
	require.NotContains(p.t, stderr, "goroutine ")
	return stderr
}

// process is a program that serves.
type process struct {
	*local.Child
	t              *testing.T
	stdout, stderr string
}

func (p program) launch(args ...string) process {
	p.t.Helper()
	return p.spawn(p.command(context.Background(), args...))
}

func (p program) spawn(cmd *exec.Cmd) process {
	p.t.Helper()
	stdout, stderr := rig.Must(os.Create(filepath.Join(cmd.Dir, "stdout"))), rig.Must(os.Create(filepath.Join(cmd.Dir, "stderr")))
	cmd.Stdout, cmd.Stderr = stdout, stderr
	child, err := local.Spawn(cmd, syscall.SIGKILL)
	require.NoError(p.t, err)
	require.NoError(p.t, stdout.Close())
	require.NoError(p.t, stderr.Close())
	p.t.Cleanup(func() { require.NoError(p.t, child.End(syscall.SIGTERM)) })
	return process{child, p.t, stdout.Name(), stderr.Name()}
}

func (p process) printed() string { return string(rig.Must(os.ReadFile(p.stdout))) }
func (p process) logged() string  { return string(rig.Must(os.ReadFile(p.stderr))) }

var printedURL = regexp.MustCompile(`(http://\S+)/swagger/\n`)

// ready waits for the printed URL, and returns a user of it who has no key.
func (p process) ready() user {
	p.t.Helper()
	rig.Await(p.t, "the URL to be printed", func() bool {
		require.NotContains(p.t, p.logged(), ": error: ")
		return printedURL.MatchString(p.printed())
	})
	api := rig.Must(client.New(printedURL.FindStringSubmatch(p.printed())[1], ""))
	p.t.Cleanup(api.CloseIdle)
	return user{p.t, api}
}

func (p process) stop() {
	p.t.Helper()
	require.NoError(p.t, p.End(syscall.SIGTERM))
	require.NoError(p.t, p.Wait(), p.logged())
}
