package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
)

const stopTimeout = 30 * time.Second

// A Child is a process that ends when this one does, and not before: it has its
// own session, so a terminal's Ctrl-C doesn't reach it while the service drains.
type Child struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error
}

// watchdog blocks on a pipe that only this process can write, so it wakes when
// this process dies in any way. Pdeathsig would do that on Linux alone, and
// fires when the spawning thread exits.
const watchdog = `read -r _; kill -"$1" "$2"; kill -CONT "$2"`

// Spawn starts cmd, which gets the signal orphaned if this process dies first.
func Spawn(cmd *exec.Cmd, orphaned syscall.Signal) (*Child, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setsid = true
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	dog := exec.Command("/bin/sh", "-c", watchdog, "allot-watchdog", strconv.Itoa(int(orphaned)), strconv.Itoa(cmd.Process.Pid))
	dog.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	_, err := dog.StdinPipe()
	if err == nil {
		err = dog.Start()
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, fmt.Errorf("start a watchdog: %w", err)
	}

	child := &Child{cmd: cmd, done: make(chan struct{})}
	go func() {
		child.err = cmd.Wait()
		_ = dog.Process.Kill()
		_ = dog.Wait()
		close(child.done)
	}()
	return child, nil
}

// PID is the process id.
func (c *Child) PID() int { return c.cmd.Process.Pid }

// Done is closed once the process has ended.
func (c *Child) Done() <-chan struct{} { return c.done }

// Wait waits for the process to end and reports how it did.
func (c *Child) Wait() error {
	<-c.done
	return c.err
}

// Signal sends sig, unless the process has ended.
func (c *Child) Signal(sig syscall.Signal) error {
	if err := c.cmd.Process.Signal(sig); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}

// End sends sig, even to a frozen process, and waits for the exit. A process
// that outlasts stopTimeout is killed, and that is an error.
func (c *Child) End(sig syscall.Signal) error {
	if err := errors.Join(c.Signal(sig), c.Signal(syscall.SIGCONT)); err != nil {
		return err
	}
	select {
	case <-c.done:
		return nil
	case <-time.After(stopTimeout):
		_ = c.Signal(syscall.SIGKILL)
		<-c.done
		return fmt.Errorf("%s did not stop within %s and was killed", c.cmd.Path, stopTimeout)
	}
}

// AwaitReady polls ready until it succeeds, the process ends or ctx does.
func (c *Child) AwaitReady(ctx context.Context, ready func(context.Context) error) error {
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-c.done:
			return fmt.Errorf("it ended with %s", c.cmd.ProcessState)
		case <-ctx.Done():
			return fmt.Errorf("%w; the last check said: %w", ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}
