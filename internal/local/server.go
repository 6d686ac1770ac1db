package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const (
	// startTimeout leaves room for crash recovery on a slow disk.
	startTimeout = 2 * time.Minute
	logTailBytes = 2000
)

// server is the life cycle that Postgres and Redis share. In dir it keeps
// NAME.log, NAME.pid and a link NAME.sockets.
type server struct {
	name    string
	dir     string
	sockets string
	// clean asks for an orderly shutdown; abrupt ends it with nothing saved.
	clean, abrupt syscall.Signal
	command       func() (*exec.Cmd, error)
	ready         func(context.Context) error

	mu    sync.Mutex
	child *Child
}

// Restart starts the server again on the same address and data, after shutting
// it down if it runs.
func (s *server) Restart(ctx context.Context) error {
	if err := s.Shutdown(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	child, err := s.spawn(ctx, s.command)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.child = child
	s.mu.Unlock()
	if err := child.AwaitReady(ctx, s.ready); err != nil {
		return errors.Join(s.failure(err), s.Crash())
	}
	return nil
}

// Shutdown ends the server cleanly and keeps its address for Restart.
func (s *server) Shutdown() error { return s.end(s.clean) }

// Crash ends the server with no chance to save anything, and keeps its address for Restart.
func (s *server) Crash() error { return s.end(s.abrupt) }

// Stop ends the server cleanly and for good. Its data stays.
func (s *server) Stop() error {
	return errors.Join(s.Shutdown(), removeSockets(s.dir, s.name))
}

// PID is the id of the server's main process.
func (s *server) PID() int { return s.current().PID() }

// LogPath is the file with the output of the server's latest start.
func (s *server) LogPath() string { return filepath.Join(s.dir, s.name+".log") }

func (s *server) pidPath() string { return filepath.Join(s.dir, s.name+".pid") }

func (s *server) current() *Child {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.child
}

func (s *server) end(sig syscall.Signal) error {
	if child := s.current(); child != nil {
		return child.End(sig)
	}
	return nil
}

// claim locks the pid file, first ending whatever an earlier run left behind.
// Every process of a server inherits that lock, so a free lock proves them all
// gone, and a pid that has since been reused is never signalled.
func (s *server) claim(ctx context.Context) (*os.File, error) {
	file, err := lock(ctx, s.pidPath(), time.Second)
	if !errors.Is(err, errLocked) {
		return file, err
	}
	if pid := firstLineInt(s.pidPath()); pid > 0 {
		_ = syscall.Kill(pid, s.abrupt)
		_ = syscall.Kill(pid, syscall.SIGCONT)
	}
	file, err = lock(ctx, s.pidPath(), stopTimeout)
	if err != nil {
		return nil, fmt.Errorf("a %s from an earlier run does not stop: %w", s.name, err)
	}
	return file, nil
}

// spawn closes the command's ExtraFiles once the child has its own copies.
func (s *server) spawn(ctx context.Context, command func() (*exec.Cmd, error)) (*Child, error) {
	pidFile, err := s.claim(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = pidFile.Close() }()

	cmd, err := command()
	if err != nil {
		return nil, err
	}
	for _, file := range cmd.ExtraFiles {
		defer func() { _ = file.Close() }()
	}
	_ = os.Rename(s.LogPath(), s.LogPath()+".1")
	output, err := os.OpenFile(s.LogPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = output.Close() }()
	cmd.Stdout, cmd.Stderr = output, output
	cmd.ExtraFiles = append(cmd.ExtraFiles, pidFile)

	if err := pidFile.Truncate(0); err != nil {
		return nil, err
	}
	child, err := Spawn(cmd, s.clean)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", s.name, err)
	}
	if _, err := fmt.Fprintln(pidFile, child.PID()); err != nil {
		return nil, errors.Join(err, child.End(s.abrupt))
	}
	return child, nil
}

// supervise restarts the server whenever it dies, until the result is called.
func (s *server) supervise(log *slog.Logger) (stop func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-s.current().Done():
			}
			log.Error("a local store stopped by itself; restarting it", "store", s.name, "log", s.LogPath()+".1")
			if err := s.Restart(ctx); err != nil && ctx.Err() == nil {
				log.Error("cannot restart a local store", "store", s.name, "error", err)
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(reviveDelay):
			}
		}
	})
	return func() error {
		cancel()
		running.Wait()
		return nil
	}
}

func (s *server) failure(err error) error {
	return fmt.Errorf("%s did not start: %w\n%s ends with:\n%s", s.name, err, s.LogPath(), LogTail(s.LogPath()))
}

// LogTail is the end of a log file, for an error message.
func LogTail(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = file.Close() }()
	// The seek fails on a shorter file, which is then read whole.
	_, _ = file.Seek(-logTailBytes, io.SeekEnd)
	tail, _ := io.ReadAll(file)
	return string(bytes.TrimSpace(tail))
}

// firstLineInt is 0 when the file is missing or doesn't start with a number.
func firstLineInt(path string) int {
	text, _ := os.ReadFile(path)
	line, _, _ := bytes.Cut(text, []byte("\n"))
	n, _ := strconv.Atoi(string(line))
	return n
}
