package main

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/audit"
	"allot/tests/internal/client"
	"allot/tests/internal/stack"
)

func load(t *testing.T, args ...string) (report string, err error) {
	t.Helper()
	var out strings.Builder
	err = run(t.Context(), args, console{&out, io.Discard})
	return strings.Join(strings.Fields(out.String()), " "), err
}

func TestRunsShareADeploymentWithoutColliding(t *testing.T) {
	s := stack.ForTest(t, stack.Options{Nodes: 2})
	target := []string{"--url", s.Nodes[0].URL(), "--url", s.Nodes[1].URL(), "--key", s.AdminKey}
	replay := append([]string{"replay", "testdata/desk.csv", "--capacity=2"}, target...)

	report, err := load(t, append(replay, "--clients=1")...)
	require.NoError(t, err, report)
	require.Contains(t, report, "2 refused for lack of room")
	require.Contains(t, report, "the highest load was 2")
	page, err := s.Nodes[0].Client.Tickets(t.Context(), client.TicketFilter{}, client.Paging{}, client.Strong)
	require.NoError(t, err)
	var outcome []string
	for _, ticket := range page.Items {
		prefix, id, _ := strings.Cut(ticket.ID, "OPS/")
		outcome = append(outcome, strings.Join([]string{id, string(ticket.Priority), string(ticket.Status), strings.TrimPrefix(ticket.AssigneeID, prefix)}, " "))
	}
	require.Equal(t, []string{
		"1 urgent assigned ana+eu@example.com", "2 high open ", "3 low assigned ana+eu@example.com", "4 normal open ", "5 normal parked ",
	}, outcome)

	report, err = load(t, replay...)
	require.NoError(t, err, report)
	report, err = load(t, append(replay, "--put", "--batch=5", "--clients=1")...)
	require.NoError(t, err, report)
	require.Contains(t, report, "2 refused for lack of room")

	report, err = load(t, append([]string{"race", "--clients=12", "--rounds=2"}, target...)...)
	require.NoError(t, err, report)
	require.Contains(t, report, "Count, then assign")
	require.Contains(t, report, "Allot 0 of 2 4 0")

	_, err = load(t, append(replay, "--workspace=acme")...)
	require.ErrorContains(t, err, "--workspace: 404")
	_, err = s.Nodes[0].Client.CreateWorkspace(t.Context(), client.Workspace{ID: "acme"})
	require.NoError(t, err)
	report, err = load(t, append(replay, "--workspace=acme")...)
	require.NoError(t, err, report)
	page, err = s.Nodes[1].Client.In("acme").Tickets(t.Context(), client.TicketFilter{}, client.Paging{}, client.Strong)
	require.NoError(t, err)
	require.Len(t, page.Items, len(outcome))

	_, err = load(t, "race", "--url", s.Nodes[0].URL(), "--key", "not the key")
	require.ErrorContains(t, err, "give it with --key")
}

func TestABrokenGuaranteeFailsTheRun(t *testing.T) {
	doctored := audit.New("", 0)
	doctored.Fold(client.Event{Sequence: 2})
	var out strings.Builder
	require.ErrorIs(t, console{out: &out}.verdict(doctored), errAuditFailed)
	require.Regexp(t, `OrderedLog +FAILED +violations: 1\s+sequence 2 follows 0`, out.String())
}

func TestPercentilesAreByNearestRank(t *testing.T) {
	var samples latencies
	for ms := 200; ms > 0; ms-- {
		samples.add(time.Duration(ms) * time.Millisecond)
	}
	require.Equal(t, "p50 100.0 ms, p99 198.0 ms, max 200.0 ms", samples.String())
}

func TestAReceiverThatFallsBehindIsMarked(t *testing.T) {
	s := stack.ForTest(t, stack.Options{Nodes: 1, Env: []string{"ALLOT_WEBHOOK_ALLOW=" + receiverHost}})
	args := []string{"webhooks", "--url", s.Nodes[0].URL(), "--key", s.AdminKey, "--rate=200", "--duration=100ms", "--warm-up=0s", "--clients=4"}
	report, err := load(t, args...)
	require.NoError(t, err, report)
	require.Contains(t, report, "20 events in")
	report, err = load(t, append(args, "--batch-size=1")...)
	require.NoError(t, err, report)
	require.Contains(t, report, "20 events in 20 calls")
	require.Contains(t, report, "MISSED")
}

func TestKeysAreTimedFewAndMany(t *testing.T) {
	report, err := load(t, "keys", "--keys=50", "--assignees=3", "--rate=100", "--duration=200ms", "--warm-up=0s", "--revocations=2")
	require.NoError(t, err, report)
	require.Regexp(t, "3 live keys .* 50 live keys .* Refused by every node p50", report)
}
