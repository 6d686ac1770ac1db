package reporting

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
	"allot/tests/internal/rig"
	"allot/tests/internal/trace"
)

var (
	seeds = flag.Uint64("seeds", 1, "how many random histories to compare")
	// It is not called -trace, which go test takes as a file to write.
	traceFile = flag.String("replay", "../load/testdata/desk.csv", "the trace to replay, in the format of docs/load-testing.md")
)

func TestRandomHistoriesAgreeWithTheModel(t *testing.T) {
	t.Parallel()
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			d := rig.New(t)
			h := newHistory(watch(t, d.Client), seed, 150)
			// Each comparison ends a step, so what the reports remember of a ticket is stored and read back.
			for range 6 {
				h.play(2)
				h.requireAgreement(allTime)
			}
			h.must(
				post("/v1/tickets", client.NewTicket{ID: "ignored", QueueID: "routed"}),
				post("/v1/tickets", client.NewTicket{ID: "spilt", QueueID: "spills"}),
			)
			rig.Await(t, "every kind of event", func() bool {
				counts := rig.Must(d.Stats(t.Context(), client.Strong)).Events
				return !slices.ContainsFunc([]client.EventType{
					client.EventTicketOfferExpired, client.EventTicketOverflowed, client.EventTicketOverdue, client.EventTicketDeclined,
					client.EventTicketAccepted, client.EventTicketTransferred, client.EventTicketReopened, client.EventTicketEscalated,
				}, func(what client.EventType) bool { return counts[what] == 0 })
			})
			h.must(put("spilt", client.TicketState{AssigneeID: client.Set("ana")}, false))
			h.play(2)

			var queries []client.ReportQuery
			for _, zone := range zones {
				queries = append(queries, by(client.ByHour, zone), by(client.ByDay, zone))
			}
			for _, anchor := range anchors {
				quarters := func() time.Duration { return time.Duration(1+h.IntN(100)) * 15 * time.Minute }
				queries = append(queries, client.ReportQuery{
					From: anchor.Add(-quarters()), To: anchor.Add(quarters()), Interval: pick(h, client.InTotal, client.ByHour, client.ByDay),
					Zone: pick(h, zones...), QueueID: pick(h, "", pick(h, queues...)), WithinSeconds: new(pick[int64](h, 0, 1, 59, 61, 900)),
				})
			}
			rows := h.requireAgreement(queries...)
			require.Greater(t, rows, 5000)
			t.Logf("%d events, %d rows", len(h.log), rows)
			d.RequireSound()
		})
	}
}

func TestATraceAgreesWithTheModel(t *testing.T) {
	t.Parallel()
	history, err := trace.Open(*traceFile, trace.Options{})
	require.NoError(t, err)
	d := rig.New(t)
	w := watch(t, d.Client)
	w.staff(history.Teams, history.Assignees)
	for rows := range slices.Chunk(history.Rows, 500) {
		var commands []client.Command
		for _, row := range rows {
			state := client.TicketState{Note: client.Note{OccurredAt: row.At}, CreatedAt: row.At, Status: row.State, AssigneeID: client.Null[string]()}
			if row.Assignee != "" {
				state.AssigneeID = client.Set(row.Assignee)
			}
			if row.Team != "" {
				state.QueueID = client.Set(row.Team)
			}
			commands = append(commands, put(row.Ticket, state, false))
		}
		for i, result := range w.send(commands...) {
			require.NotNil(t, result.Ticket, "line %d was refused", rows[i].Line)
		}
	}
	rows := w.requireAgreement(allTime, by(client.ByDay, "Europe/Madrid"), by(client.ByHour, "Asia/Kathmandu"), by(client.ByDay, "Australia/Lord_Howe"))
	var created int64
	for _, row := range w.report(client.ByQueue, allTime).Items {
		created += row.Created
	}
	require.EqualValues(t, len(history.Tickets), created)
	t.Logf("%d changes, %d events, %d rows", len(history.Rows), len(w.log), rows)
	require.Empty(t, rig.Must(d.WithTimeout(10*time.Minute).Verify(t.Context())).Violations)
}

func TestTheComparisonCanFail(t *testing.T) {
	t.Parallel()
	h := newHistory(watch(t, rig.New(t).Client), 7, 60)
	h.play(8)
	served := h.report(client.ByQueue, allTime)
	require.Empty(t, h.differences(client.ByQueue, allTime, served))

	i := slices.IndexFunc(served.Items, func(row client.ReportRow) bool { return row.QueueID == "billing" })
	for name, doctor := range map[string]func(*client.ReportRow){
		"a count":       func(r *client.ReportRow) { r.Declined++ },
		"a queue":       func(r *client.ReportRow) { r.QueueID = "" },
		"a start":       func(r *client.ReportRow) { r.Start = r.Start.Add(15 * time.Minute) },
		"a mean":        func(r *client.ReportRow) { r.WaitSeconds.Mean *= 1.0001 },
		"a longest":     func(r *client.ReportRow) { r.HandleSeconds.Max += 0.01 },
		"a median":      func(r *client.ReportRow) { r.HandleSeconds.P50 *= 1.035 },
		"a p90":         func(r *client.ReportRow) { r.WaitSeconds.P90 *= 0.965 },
		"no handling":   func(r *client.ReportRow) { r.HandleSeconds = nil },
		"service level": func(r *client.ReportRow) { r.ServiceLevel = new(*r.ServiceLevel + 0.001) },
	} {
		doctored := served
		doctored.Items = slices.Clone(served.Items)
		row := &doctored.Items[i]
		row.WaitSeconds, row.HandleSeconds = new(*row.WaitSeconds), new(*row.HandleSeconds)
		doctor(row)
		require.NotEmpty(t, h.differences(client.ByQueue, allTime, doctored), name)
	}
	short := served
	short.Items = served.Items[:len(served.Items)-1]
	require.NotEmpty(t, h.differences(client.ByQueue, allTime, short), "a missing row")
	require.NotEmpty(t, h.differences(client.ByQueue, by(client.ByHour, "UTC"), h.report(client.ByQueue, by(client.ByHour, "Asia/Kathmandu"))), "another zone")

	first := slices.IndexFunc(h.log, func(e model.Event) bool { return e.Type == client.EventTicketDeclined })
	h.log[first].Type = client.EventTicketReleased
	require.NotEmpty(t, h.differences(client.ByQueue, allTime, served), "an event too many")
}
