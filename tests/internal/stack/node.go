package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"allot/internal/local"
	"allot/tests/internal/client"
)

const (
	readyTimeout = time.Minute
	probeTimeout = 2 * time.Second
)

// Node is one process of the service. It keeps its address across restarts.
// Client may be used concurrently; the methods are for one goroutine at a time.
type Node struct {
	// Client carries the admin key.
	Client *client.Client
	// Env is what the next start is given. Of two entries for a name, the later wins.
	Env []string
	// Binary is the program that the next start runs. Default: a build of the checkout.
	Binary  string
	LogPath string

	child *local.Child
}

// NewNode adds a node that doesn't run until Launch or Restart. env overrides
// the stack's, as when DATABASE_URL is to lead through a proxy.
func (s *Stack) NewNode(env ...string) (*Node, error) {
	port, err := local.FreePort()
	if err != nil {
		return nil, err
	}
	addr := fmt.Sprintf("127.0.0.1:%d", port)
	api, err := client.New("http://"+addr, s.AdminKey)
	if err != nil {
		return nil, err
	}
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "ALLOT_") || strings.HasPrefix(variable, "PG")
	})
	own := []string{"ALLOT_ADDR=" + addr, "DATABASE_URL=" + s.DatabaseURL, "REDIS_URL=" + s.RedisURL, "ALLOT_ADMIN_KEY=" + s.AdminKey}
	node := &Node{
		Client:  api,
		Env:     slices.Concat(inherited, own, s.env, env),
		Binary:  s.binary,
		LogPath: filepath.Join(s.Dir, fmt.Sprintf("node-%d.log", len(s.Nodes)+1)),
	}
	s.Nodes = append(s.Nodes, node)
	return node, nil
}

// URL is the node's base URL.
func (n *Node) URL() string { return n.Client.URL() }

// PID is the process id, or 0 while the node is stopped.
func (n *Node) PID() int {
	if n.child == nil {
		return 0
	}
	return n.child.PID()
}

// Restart stops the node if it runs, starts it, and waits until it is ready.
func (n *Node) Restart(ctx context.Context) error {
	if err := n.Launch(); err != nil {
		return err
	}
	return n.AwaitReady(ctx)
}

// Launch is Restart without the wait, for killing a node as it starts.
func (n *Node) Launch() error {
	if err := n.Stop(); err != nil {
		return err
	}
	binary, err := Binary()
	if err != nil {
		return err
	}
	output, err := os.OpenFile(n.LogPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	cmd := exec.Command(cmp.Or(n.Binary, binary))
	cmd.Env, cmd.Stdout, cmd.Stderr = n.Env, output, output
	n.child, err = local.Spawn(cmd, syscall.SIGKILL)
	return errors.Join(err, output.Close())
}

// AwaitReady waits until a launched node's /readyz is 200.
func (n *Node) AwaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	if err := n.child.AwaitReady(ctx, n.Client.WithTimeout(probeTimeout).Ready); err != nil {
		return errors.Join(n.failure("did not become ready", err), n.Kill())
	}
	return nil
}

// Stop shuts the node down gracefully, and reports any exit but a clean one.
func (n *Node) Stop() error {
	child := n.child
	if child == nil {
		return nil
	}
	if err := errors.Join(n.end(syscall.SIGTERM), child.Wait()); err != nil {
		return n.failure("did not exit cleanly", err)
	}
	return nil
}

// Kill is kill -9.
func (n *Node) Kill() error { return n.end(syscall.SIGKILL) }

// Freeze suspends the process with its connections open.
func (n *Node) Freeze() error { return n.signal(syscall.SIGSTOP) }

// Thaw lets a frozen process go on.
func (n *Node) Thaw() error { return n.signal(syscall.SIGCONT) }

func (n *Node) signal(sig syscall.Signal) error {
	if n.child == nil {
		return fmt.Errorf("the node at %s is not running", n.URL())
	}
	return n.child.Signal(sig)
}

func (n *Node) end(sig syscall.Signal) error {
	child := n.child
	if child == nil {
		return nil
	}
	n.child = nil
	defer n.Client.CloseIdle()
	return child.End(sig)
}

func (n *Node) failure(what string, err error) error {
	return fmt.Errorf("the node at %s %s: %w\nits log ends with:\n%s", n.URL(), what, err, local.LogTail(n.LogPath))
}
