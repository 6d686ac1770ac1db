package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUpgradeLosesNothingThroughAKill(t *testing.T) {
	binary := os.Getenv("ALLOT_FORMAT1_BINARY")
	if binary == "" {
		t.Skip("set ALLOT_FORMAT1_BINARY to a build of the first release")
	}
	report, err := load(t, "upgrade", "--from", binary, "--tickets=2050", "--events=8200", "--kills=1")
	require.NoError(t, err, report)
	require.Contains(t, report, "2,050 tickets, 8,300 events")
	require.Contains(t, report, "Kills 1")
}
