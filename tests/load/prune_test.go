package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestPruningIsTimed(t *testing.T) {
	report, err := load(t, "prune", "--span=1s", "--rate=100", "--tickets=300", "--clients=4", "--duration=200ms")
	require.NoError(t, err, report)
	require.Regexp(t, `Share of the mean peak .* Violations 0 met.* Growth after span 7 .* Violations 0 met`, report)
}

func TestAStoreThatKeepsGrowingIsMarked(t *testing.T) {
	var (
		seen []footprint
		out  strings.Builder
	)
	for span := range int64(spans + 1) {
		seen = append(seen, footprint{at: time.Duration(span) * time.Second, postgres: 100 * span, redis: 100 * min(span, 2)})
	}
	(&pruneCommand{Span: time.Second}).reportSteady(console{out: &out}, seen, offered{})
	require.Regexp(t, `(?s)Postgres +1.43× +MISSED.*Redis +1.00× +met`, out.String())
}
