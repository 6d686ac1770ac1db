package rig

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Sample scrapes one series, named as in the text format: name{label="value"}.
func (n *Node) Sample(t testing.TB, series string) float64 {
	t.Helper()
	text, err := n.Metrics(t.Context())
	require.NoError(t, err)
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(line, series+" "); ok {
			return Must(strconv.ParseFloat(strings.TrimSpace(value), 64))
		}
	}
	t.Fatalf("the node exports no %s", series)
	return 0
}

// AwaitRole waits until the node holds a role's lease.
func (n *Node) AwaitRole(t testing.TB, role string) {
	t.Helper()
	Await(t, "the role of "+role, func() bool { return n.Sample(t, `allot_lease_held{role="`+role+`"}`) == 1 })
}
