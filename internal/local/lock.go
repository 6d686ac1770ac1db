package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

const pollInterval = 10 * time.Millisecond

var errLocked = errors.New("locked by another process")

// lock takes an exclusive flock on path, waiting up to patience for it. The
// lock lasts until every copy of the descriptor is closed, so a child that
// inherits the file holds it for as long as it or its descendants live.
func lock(ctx context.Context, path string, patience time.Duration) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(pollInterval) {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		switch {
		case err == nil:
			return file, nil
		case !errors.Is(err, syscall.EWOULDBLOCK):
		case ctx.Err() != nil:
			err = ctx.Err()
		case time.Now().Before(deadline):
			continue
		default:
			err = errLocked
		}
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
}
