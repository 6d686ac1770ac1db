package main

import (
	"bytes"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/model"
	"allot/tests/internal/rig"
)

// deployments shares the faults among clusters. Each has an unrelated
// transaction open from its first fault on. Neighbours with no lane in common overlap.
var deployments = map[string][]string{
	"nodes": {"open-transaction", "kill-all-nodes", "kill-replicator", "freeze-replicator", "freeze-lock-holder", "kill-in-rebuild", "kill-in-job", "two-replicators", "recreate-workspace", "newer-format"},
	"stores": {
		"open-transaction", "lose-commit-reply", "repeat-events", "flush-redis", "slow-commit", "late-commit", "flush-mid-step", "flush-scripts", "silence-postgres", "evict-index",
		"kill-node", "evict-keys", "wrong-type", "kill-in-migration", "unerased-snapshot", "silence-redis", "restore-postgres", "crash-postgres", "old-snapshot",
		"half-erased-snapshot", "full-tables", "full-disk",
	},
}

func TestEveryFaultHasARegressionTest(t *testing.T) {
	assert.Subset(t, slices.Concat(deployments["nodes"], deployments["stores"]), faultNames())
}

// One cluster runs at a time: with the race detector it takes two cores, and a second would starve both.
func TestFaults(t *testing.T) {
	for deployment, names := range deployments {
		t.Run(deployment, func(t *testing.T) {
			h, err := start(t.Context(), options{Seed: 1, Clients: clientsPerCell, Workspaces: 2, Think: 40 * time.Millisecond}, t.Output())
			require.NoError(t, err)
			var (
				held      laneLocks
				injecting sync.WaitGroup
			)
			for i, name := range names {
				if !slices.Contains(faultNames(), name) {
					continue // It is not for this system.
				}
				f := faults[slices.Index(faultNames(), name)]
				if held.each(f, (*sync.Mutex).Lock); t.Failed() {
					break
				}
				injecting.Go(func() {
					defer held.each(f, (*sync.Mutex).Unlock)
					t.Run(name, func(t *testing.T) { require.NoError(t, h.inject(f, h.random(uint64(i+1)<<48))) }) //nolint:gosec // An index.
				})
			}
			injecting.Wait()
			assert.NoError(t, h.finish())
			h.report(t.Output())
			assert.Empty(t, h.verdict.Violations())
		})
	}
}

// It runs alone, as another cluster beside it would take the time that its limits measure.
func TestSeededRun(t *testing.T) {
	rig.SkipIfShort(t, "TestFaults has every fault already")
	var report bytes.Buffer
	err := run(t.Context(), []string{"--seed=1", "--commands=1000", "--faults=5", "--clients=12", "--bulk=2", "--think=40ms"}, &report, t.Output())
	require.NoError(t, err, report.String())
	for _, guarantee := range model.Guarantees {
		assert.Regexp(t, string(guarantee)+` +ok +[1-9]`, report.String())
	}
}

func TestBadFlagsAreRefusedByName(t *testing.T) {
	for flag, message := range map[string]string{
		"--only=meteor":  "kill-node, kill-all-nodes",
		"--clients=1":    "--clients is 1",
		"--workspaces=1": "--workspaces is 1",
		"--bulk=-1":      "--bulk is -1",
		"--faults=-1":    "can't be negative",
	} {
		assert.ErrorContains(t, run(t.Context(), []string{flag}, io.Discard, io.Discard), message)
	}
}
