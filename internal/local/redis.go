package local

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const redisName = "redis"

// RedisOptions are for tests; the zero value is what local mode runs.
type RedisOptions struct {
	// TCP also listens on a free loopback port, which any local user can reach
	// without a password.
	TCP bool
	// Config is the path of a configuration file, which Sentinel needs.
	Config string
	// Args follow the defaults and so override them, as in "--maxmemory", "1mb".
	Args []string
}

// Redis is one running Redis or Valkey. It saves nothing by itself, but a
// restart loads the snapshot of an explicit SAVE.
type Redis struct {
	server
	port int
}

// StartRedis runs a server in dir and returns once it answers. A server still
// running there is taken for an orphan and ended.
func StartRedis(ctx context.Context, dir string, options RedisOptions) (*Redis, error) {
	program, err := findRedis()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	r := &Redis{}
	if options.TCP {
		if r.port, err = FreePort(); err != nil {
			return nil, err
		}
	}
	r.server = server{
		name: redisName, dir: dir,
		clean: syscall.SIGTERM, abrupt: syscall.SIGKILL,
		command: func() (*exec.Cmd, error) { return r.serveCommand(program, options), nil },
		ready:   r.ping,
	}
	if r.sockets, err = makeSockets(dir, r.name); err != nil {
		return nil, err
	}
	if err := r.Restart(ctx); err != nil {
		return nil, errors.Join(err, r.Stop())
	}
	return r, nil
}

func (r *Redis) serveCommand(program string, options RedisOptions) *exec.Cmd {
	var args []string
	if options.Config != "" {
		args = append(args, options.Config)
	}
	args = append(args,
		"--port", strconv.Itoa(r.port), "--bind", "127.0.0.1",
		"--unixsocket", r.socket(), "--unixsocketperm", "700",
		"--save", "", "--appendonly", "no")
	cmd := exec.Command(program, append(args, options.Args...)...)
	cmd.Dir = r.dir
	// Redis exits when the environment names a locale that isn't installed.
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	return cmd
}

func (r *Redis) socket() string { return filepath.Join(r.sockets, "redis.sock") }

// Addr is the server's host:port, if it was started with TCP.
func (r *Redis) Addr() string {
	if r.port == 0 {
		return ""
	}
	return loopback(r.port)
}

// URL is for go-redis's ParseURL.
func (r *Redis) URL() string {
	if r.port == 0 {
		return "unix://" + r.socket()
	}
	return "redis://" + r.Addr()
}

// ping does without go-redis, which logs each failed dial and backs off.
func (r *Redis) ping(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", r.socket())
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	if _, err := conn.Write([]byte("PING\r\n")); err != nil {
		return err
	}
	reply, err := bufio.NewReader(conn).ReadString('\n')
	if err == nil && reply != "+PONG\r\n" && !strings.HasPrefix(reply, "-NOAUTH") {
		return fmt.Errorf("PING was answered with %q", reply)
	}
	return err
}
