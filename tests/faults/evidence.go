package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"allot/tests/faults/judge"
	"allot/tests/internal/model"
)

const maxKeptHistories = 10

// evidence is a directory that outlives a run that failed.
type evidence struct {
	once      sync.Once
	dir       string
	err       error
	histories atomic.Int64
}

func (h *harness) keep(name string, content []byte, err error) {
	e := &h.evidence
	e.once.Do(func() { e.dir, e.err = os.MkdirTemp("", "allot-faults-") })
	if err = errors.Join(err, e.err); err == nil {
		err = os.WriteFile(filepath.Join(e.dir, name), content, 0o600)
	}
	if err != nil {
		h.say("Cannot keep %s: %v", name, err)
	}
}

func (h *harness) keepHistory(history *judge.History) {
	if h.evidence.histories.Add(1) <= maxKeptHistories {
		content, err := json.Marshal(history)
		h.keep(history.Cell+".json", content, err)
	}
}

func (h *harness) keepLogs() {
	paths := []string{h.Postgres.LogPath()}
	for _, n := range h.nodes {
		paths = append(paths, n.LogPath)
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		h.keep(filepath.Base(path), content, err)
	}
}

// checkNodeLogs finds what a node would have reported by its exit status, had a fault not killed it first.
func (h *harness) checkNodeLogs() {
	for _, n := range h.nodes {
		log, err := os.ReadFile(n.LogPath)
		for _, sign := range []string{"DATA RACE", "panic:", "fatal error:"} {
			if at := bytes.Index(log, []byte(sign)); at >= 0 {
				err = unless(false, "%s has: %.2000s", filepath.Base(n.LogPath), log[at:])
			}
		}
		h.verdict.Note(model.Recovery, err)
	}
}
