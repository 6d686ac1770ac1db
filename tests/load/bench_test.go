package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/rig"
	"allot/tests/internal/stack"
)

// The benchmark starts its own executable as the textbook service, and here that is the test's.
func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{"textbook"}) {
		main()
		return
	}
	m.Run()
}

const smallBench = "bench --rounds=1 --round=200ms --hold=300ms --clients=4 --tickets=1000 --events=1000 --idle=3 --large=20 --assignees=6 --queues=2 --heartbeat=100ms --wal-mb=0"

// Any refused or failed request ends a benchmark, so this shows that all three systems do the work. It judges no speed.
func TestEveryPartOfTheBenchmarkRuns(t *testing.T) {
	rig.SkipIfShort(t, "it starts many deployments")
	t.Parallel()
	path := filepath.Join(t.TempDir(), "curve.svg")
	report, err := load(t, append(strings.Fields(smallBench+" --wal-mb=16 --only=commands,reads,lag,overload,curve,scale,heartbeats,erasure --plot"), path)...)
	require.NoError(t, err, report)
	for _, measured := range []string{"Allot", "Textbook", `Bare SQL, \d+ clients`, "Accepted", "Rate held for 300ms", "Read any ticket, of 1,000", "Beside heartbeats", "Heartbeats answered"} {
		require.Regexp(t, measured+` [1-9][\d,]* a second`, report)
	}
	require.Contains(t, report, "Long work on 1,000 tickets Rebuild")
	require.Regexp(t, `Erase an assignee with [2-4]\d events`, report)

	svg, err := os.ReadFile(path)
	require.NoError(t, err)
	var picture struct {
		Lines []struct{} `xml:"polyline"`
	}
	require.NoError(t, xml.Unmarshal(svg, &picture))
	require.Len(t, picture.Lines, 4)
}

func TestTheWorkspacePartsOfTheBenchmarkRun(t *testing.T) {
	rig.SkipIfShort(t, "it starts many deployments")
	t.Parallel()
	binary, err := stack.Binary()
	require.NoError(t, err)
	report, err := load(t, append(strings.Fields(smallBench+" --only=release,workspaces,fairness,idle,removal,pages --against"), binary)...)
	require.NoError(t, err, report)
	for _, measured := range []string{"This build", "The other build", "Over 4 workspaces", "Quiet, beside the flood", "Calls to Postgres", "Calls to Redis", "Strong pages"} {
		require.Regexp(t, measured+` [1-9][\d,.]* a second`, report)
	}
	require.Contains(t, report, "Reads marked stale 0")
	require.Contains(t, report, "16 KiB attributes, on the other build The removal")
}

func TestThePartsOfTheBenchmarkThatSendCommandsInOtherWaysRun(t *testing.T) {
	rig.SkipIfShort(t, "it starts many deployments")
	t.Parallel()
	report, err := load(t, strings.Fields(smallBench+" --only=batches,nodes,outcomes")...)
	require.NoError(t, err, report)
	for _, measured := range []string{"A ticket each", "Both on one ticket", "By turns", "At once", "With 1,000 outcomes", "With none"} {
		require.Regexp(t, measured+` [1-9][\d,]* a second`, report)
	}
}

func TestAMissedFigureIsMarked(t *testing.T) {
	require.Equal(t, row{"Ratio", "1.99×", "MISSED: 2× or more"}, atLeast("Ratio", 1.999, 2))
	require.Equal(t, row{"Ratio", "2.00×", "met: 2× or more"}, atLeast("Ratio", 2, 2))
}

func TestTheReportsPartsOfTheBenchmarkRun(t *testing.T) {
	rig.SkipIfShort(t, "it starts many deployments")
	t.Parallel()
	report, err := load(t, strings.Fields(smallBench+" --only=reports,reporting")...)
	require.NoError(t, err, report)
	require.Regexp(t, `Queues, a year by day, 3\d\d rows`, report)
	require.Regexp(t, `Commands with the reports [1-9][\d,]* a second More time for each -?\d`, report)
}
