package main

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"allot/tests/internal/client"
)

// fullFor is how long the clients meet a full disk.
const fullFor = 500 * time.Millisecond

//go:embed testdata/fulldisk.c
var fullDiskSource []byte

// diskFaults are only for Linux, where a library can be preloaded.
func diskFaults() []fault {
	if runtime.GOOS != "linux" {
		return nil
	}
	return []fault{{"full-tables", nodeLane, (*trial).fillTables}, {"full-disk", nodeLane, (*trial).fillLog}}
}

// disk is a directory with the library that fills Postgres's disk, and the file that tells it when.
type disk string

// newDisk makes none where there are no diskFaults.
func newDisk(ctx context.Context) (disk, error) {
	if diskFaults() == nil {
		return "", nil
	}
	dir, err := os.MkdirTemp("", "allot-disk-")
	if err != nil {
		return "", err
	}
	d := disk(dir)
	compile := exec.CommandContext(ctx, "cc", "-shared", "-fPIC", "-O1", "-o", d.library(), "-x", "c", "-", "-ldl")
	compile.Stdin = bytes.NewReader(fullDiskSource)
	if output, err := compile.CombinedOutput(); err != nil {
		return "", errors.Join(fmt.Errorf("the full disk needs a C compiler, which scripts/need cc installs: %w: %s", err, output), d.remove())
	}
	return d, os.Chmod(dir, 0o755) //nolint:gosec // Under root, Postgres runs as another user.
}

func (d disk) library() string { return filepath.Join(string(d), "fulldisk.so") }
func (d disk) flag() string    { return filepath.Join(string(d), "full") }
func (d disk) remove() error   { return os.RemoveAll(string(d)) }

// environment puts a server on the disk.
func (d disk) environment() []string {
	if d == "" {
		return nil
	}
	return []string{"LD_PRELOAD=" + d.library(), "FULL_DISK=" + d.flag()}
}

// fillTables leaves no room for tables and indexes, so Postgres fails each commit that needs a new page, and stays up.
func (t *trial) fillTables() error { return t.fillDisk(nil) }

// fillLog leaves none for the write-ahead log either, so Postgres stops, and can't recover until there is room.
func (t *trial) fillLog() error {
	// This bounds the time that recovery takes. A log file that is reused needs no room, so the fault then meets only the tables.
	if _, err := t.db.ExecContext(t.ctx, `CHECKPOINT`); err != nil {
		return err
	}
	return t.fillDisk([]byte("and the log"))
}

func (t *trial) fillDisk(extent []byte) error {
	kept := t.newTicket()
	if err := t.awaitWatermark(anywhere, t.probes.send(kept, anywhere).Sequence); err != nil {
		return err
	}
	if err := os.WriteFile(t.disk.flag(), extent, 0o600); err != nil {
		return err
	}
	turnedAway, unnoticed := t.newTicket(), errMissed
	for deadline := time.Now().Add(springWithin); unnoticed != nil && time.Now().Before(deadline); {
		if answer := t.probes.attempt(turnedAway, via(t.someNode())); answer.Code == client.Unavailable || answer.Code == client.OutcomeUnknown {
			unnoticed = nil
		} else {
			turnedAway = t.newTicket()
		}
	}
	t.rest(fullFor)
	if err := os.Remove(t.disk.flag()); err != nil {
		return err
	}
	// Postgres also stops if it can't write one of its own small files.
	if _, stopped := t.db.ExecContext(t.ctx, `SELECT`); stopped != nil {
		if err := errors.Join(t.Postgres.Crash(), t.Postgres.Restart(t.ctx)); err != nil {
			return err
		}
	}
	retried := t.probes.send(turnedAway, anywhere)
	return cmp.Or(unnoticed,
		unless(retried.Succeeded(), "with room again, the retry was answered %d %q", retried.Status, retried.Code),
		t.await("an acknowledged ticket", func() error { return shows(t.lookUp(kept.Target, client.Strong, anywhere), client.FromOwner) }),
		t.awaitHealing())
}
