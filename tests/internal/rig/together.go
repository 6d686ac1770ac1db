package rig

import (
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Together runs subtests at once and returns when all have ended. It is for tests
// that mostly wait, which t.Parallel would run only as many at a time as there are cores.
func Together(t *testing.T, tests map[string]func(*testing.T)) {
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() { t.Run(name, test) })
	}
	all.Wait()
}

// Series reads one series of the node's metrics, such as `allot_lease_held{role="router"}`.
func (n *Node) Series(t testing.TB, series string) float64 {
	t.Helper()
	text := Must(n.Metrics(t.Context()))
	_, rest, found := strings.Cut(text, "\n"+series+" ")
	require.True(t, found, "/metrics has no %s", series)
	value, _, _ := strings.Cut(rest, "\n")
	return Must(strconv.ParseFloat(value, 64))
}

// AwaitRole waits until the node holds a role's lease.
func (n *Node) AwaitRole(t testing.TB, role string) {
	t.Helper()
	Await(t, "the role of "+role, func() bool { return n.Series(t, `allot_lease_held{role="`+role+`"}`) == 1 })
}
