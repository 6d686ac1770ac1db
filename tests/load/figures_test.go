package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/stack"
)

func TestRoutingAndEventsEndToEnd(t *testing.T) {
	s := stack.ForTest(t, stack.Options{Nodes: 2, Env: []string{"ALLOT_WEBHOOK_ALLOW=" + receiverHost}})
	api := s.Nodes[0].Client
	expect := func(t *testing.T, args string, phrases ...string) {
		t.Helper()
		report, err := load(t, append(strings.Fields(args), "--url", s.Nodes[0].URL(), "--url", s.Nodes[1].URL(), "--key", s.AdminKey, "--clients=4")...)
		require.NoError(t, err, report)
		for _, phrase := range phrases {
			require.Contains(t, report, phrase)
		}
	}

	t.Run("replay --route", func(t *testing.T) {
		expect(t, "replay testdata/desk.csv --route --capacity=2", "NoIdleWait ok", "0 still wait")
		page, err := api.Tickets(t.Context(), client.TicketFilter{}, client.Paging{}, client.Strong)
		require.NoError(t, err)
		var outcome []string
		for _, ticket := range page.Items {
			prefix, id, _ := strings.Cut(ticket.ID, "OPS/")
			outcome = append(outcome, fmt.Sprint(id, " ", ticket.Priority, " ", ticket.Status, " ", strings.TrimPrefix(ticket.QueueID, prefix)))
		}
		require.Equal(t, []string{
			"1 urgent assigned Réseau", "2 high assigned Billing", "3 low assigned ", "4 normal assigned Billing", "5 normal parked Billing",
		}, outcome)
	})
	// Four slots for twelve tickets: it ends only if closing frees them.
	t.Run("route", func(t *testing.T) {
		expect(t, "route --rate=40 --duration=250ms --warm-up=50ms --assignees=4 --queues=2 --capacity=1 --unroutable=15 --drain-tickets=7 --drain-assignees=2",
			"Routing Tickets 10 measured", "Routing past 15 unroutable tickets Tickets 10 measured", "7 onto 2 assignees",
			": p99 under 60ms", ": under 250ms", "NoIdleWait ok the router gave out 31 tickets; 15 still wait")
	})
	t.Run("duty", func(t *testing.T) {
		expect(t, "duty --rate=40 --duration=250ms --warm-up=0s --assignees=6 --queues=2 --heartbeat=200ms --shifts=3 --backlog=15 --due-over=200ms --callers=3",
			"Routing Tickets 10 measured", "3 shifts that start in the same second Deadline to recorded_at p50", "15 tickets that fall due over 200ms Deadline to recorded_at p50",
			"Routing past 15 unroutable tickets Tickets 10 measured", "/next with 15 waiting and 3 callers", "NoIdleWait ok the router gave out 20 tickets")
	})
	t.Run("events", func(t *testing.T) {
		expect(t, "events --rate=40 --duration=250ms --warm-up=50ms --streams=3 --backlog=20", "30 to 3 streams", "Events 20 in", "OrderedLog ok 33 events")
		left, err := api.Subscriptions(t.Context(), client.Paging{})
		require.NoError(t, err)
		require.Empty(t, left.Items)
	})
}

func TestWebhooksAreOnlyAskedOfNodesOnLoopback(t *testing.T) {
	for node, remote := range map[string]bool{
		"http://127.0.0.1:8080": false, "http://localhost": false, "http://[::1]:80": false, "https://allot.invalid": true,
	} {
		require.Equal(t, remote, isRemote(node), node)
	}
}

func TestAStreamWithAGapOrARepeatIsCaught(t *testing.T) {
	for want, sequences := range map[string][]int64{
		"sequence 13 follows 11":          {11, 13},
		"sequence 12 follows 12":          {11, 12, 12},
		"it ended after sequence 11: EOF": {11},
	} {
		var last atomic.Int64
		last.Store(12)
		_, err := readInOrder(func() (next int64, err error) {
			if len(sequences) == 0 {
				return 0, io.EOF
			}
			next, sequences = sequences[0], sequences[1:]
			return next, nil
		}, 10, &last)
		require.EqualError(t, err, want)
	}
}

func TestTheReceiverChecksSignaturesAndOrder(t *testing.T) {
	ours, err := standardwebhooks.NewWebhookRaw([]byte("the subscription's secret"))
	require.NoError(t, err)
	other, err := standardwebhooks.NewWebhookRaw([]byte("another secret"))
	require.NoError(t, err)

	for _, c := range []struct {
		signer    *standardwebhooks.Webhook
		id        string
		sequences []int
		want      string
	}{
		{ours, "e", []int{11, 11, 12}, "<nil>"},
		{ours, "e", []int{12}, "sequence 12 follows 10"},
		{ours, "f", []int{11}, `but webhook-id "f"`},
		{other, "e", []int{11}, "bad signature"},
	} {
		var ends []string
		hook := &receiver{at: 10, last: 12, verifier: ours, step: func() {}, end: func(err error) { ends = append(ends, fmt.Sprint(err)) }}
		for _, sequence := range c.sequences {
			body, now := fmt.Appendf(nil, `{"id":"e","sequence":%d}`, sequence), time.Now()
			signature, err := c.signer.Sign(c.id, now, body)
			require.NoError(t, err)
			request := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body))
			request.Header.Set(standardwebhooks.HeaderWebhookID, c.id)
			request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
			request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
			hook.ServeHTTP(httptest.NewRecorder(), request)
		}
		require.Len(t, ends, 1)
		require.Contains(t, ends[0], c.want)
	}
}
