package local

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Sockets live outside the data directory, and TMPDIR is ignored, because a
// socket's whole path must fit in 104 bytes.
const (
	socketRoot   = "/tmp"
	socketPrefix = "allot-"
)

func socketLink(dir, name string) string { return filepath.Join(dir, name+".sockets") }

// makeSockets creates a directory that only its owner can enter, and links it
// from dir, where Database and the next start find it.
func makeSockets(dir, name string) (string, error) {
	if err := removeSockets(dir, name); err != nil {
		return "", err
	}
	sockets, err := os.MkdirTemp(socketRoot, socketPrefix+name+"-")
	if err != nil {
		return "", err
	}
	return sockets, os.Symlink(sockets, socketLink(dir, name))
}

func removeSockets(dir, name string) error {
	sockets, err := os.Readlink(socketLink(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if filepath.Dir(sockets) == socketRoot && strings.HasPrefix(filepath.Base(sockets), socketPrefix) {
		// After a reboot the name may be gone or someone else's, which must not stop a start.
		_ = os.RemoveAll(sockets)
	}
	return os.RemoveAll(socketLink(dir, name))
}

// These ports lie below those that Linux and macOS hand out by themselves. One of theirs could go to
// any connection or listener before its server has started, or while that restarts.
const (
	firstPort, ports = 10_000, 22_000
	maxPortTries     = 100
)

// FreePort is a loopback TCP port that was free a moment ago.
func FreePort() (port int, err error) {
	for range maxPortTries {
		port = firstPort + rand.IntN(ports) //nolint:gosec // It is no secret.
		var listener net.Listener
		if listener, err = net.Listen("tcp", loopback(port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, err
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }
