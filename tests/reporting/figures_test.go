package reporting

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func only(seconds float64) *client.Durations {
	return &client.Durations{Mean: seconds, P50: seconds, P90: seconds, Max: seconds}
}

// These figures come from the contract and not from the model, so they check both.
func TestOneTicketsFigures(t *testing.T) {
	t.Parallel()
	w := watch(t, rig.New(t).Client)
	w.staff([]string{"first", "second"}, []string{"ana", "ben"})
	start := at("2025-01-06T09:00:00Z")
	after := func(minutes time.Duration) time.Time { return start.Add(minutes * time.Minute) }
	w.must(
		post("/v1/tickets", client.NewTicket{ID: "T", QueueID: "first", CreatedAt: start}),
		move("T", "offer", "ben", after(1)), move("T", "decline", "ben", after(2)),
		move("T", "assign", "ana", after(3)), move("T", "transfer", "ben", after(13)), move("T", "park", "", after(18)),
		client.NewCommand(http.MethodPatch, client.TicketPath("T"), client.TicketPatch{QueueID: client.Set("second")}),
		move("T", "assign", "ana", after(60)), move("T", "close", "", after(62)),
		move("T", "reopen", "", after(130)), move("T", "close", "", after(125)),
	)
	w.must(put("imported", client.TicketState{CreatedAt: after(200), QueueID: client.Set("first"), AssigneeID: client.Set("ana")}, true))
	w.must(move("imported", "transfer", "ben", after(210)), move("imported", "close", "", after(211)))

	hourly := by(client.ByHour, "")
	require.Equal(t, []client.ReportRow{
		{QueueID: "first", Start: start, Created: 1, Offers: 1, Declined: 1, Assigned: 1, WaitSeconds: only(180), ServiceLevel: new(0.0)},
		{QueueID: "second", Start: after(60), Closed: 1, HandleSeconds: only(17 * 60)},
		{QueueID: "second", Start: after(120), Closed: 1},
		{QueueID: "first", Start: after(180), Created: 1, Closed: 1, HandleSeconds: only(60)},
	}, w.report(client.ByQueue, hourly).Items)
	hourly.WithinSeconds = new(int64(180))
	require.Equal(t, []client.ReportRow{
		{AssigneeID: "ana", Start: start, Assigned: 1, WaitSeconds: only(180), ServiceLevel: new(1.0)},
		{AssigneeID: "ben", Start: start, Offers: 1, Declined: 1, Assigned: 1},
		{AssigneeID: "ana", Start: after(60), Closed: 1, Assigned: 1, HandleSeconds: only(12 * 60)},
		{AssigneeID: "ben", Start: after(60), HandleSeconds: only(5 * 60)},
		{AssigneeID: "ana", Start: after(120), Closed: 1, Assigned: 1},
		{AssigneeID: "ben", Start: after(180), Closed: 1, Assigned: 1, HandleSeconds: only(60)},
	}, w.report(client.ByAssignee, hourly).Items)
	w.requireAgreement(hourly)
}

func TestPeriodsAreAsLongAsTheZoneMakesThem(t *testing.T) {
	t.Parallel()
	w := watch(t, rig.New(t).Client)
	for i, c := range []struct {
		zone     string
		interval client.Interval
		from     string
		quarters []int64
	}{
		{"Europe/Madrid", client.ByDay, "2025-03-30T00:00:00+01:00", []int64{23 * 4, 1}},
		{"Europe/Madrid", client.ByDay, "2025-10-26T00:00:00+02:00", []int64{25 * 4, 1}},
		{"Europe/Madrid", client.ByHour, "2024-10-27T02:00:00+02:00", []int64{4, 4, 1}},
		{"Asia/Kathmandu", client.ByDay, "2025-01-01T00:00:00+05:45", []int64{24 * 4, 1}},
		{"Australia/Lord_Howe", client.ByHour, "2025-04-06T01:00:00+11:00", []int64{4, 2, 4, 1}},
		{"Australia/Lord_Howe", client.ByDay, "2025-10-05T00:00:00+10:30", []int64{23*4 + 2, 1}},
		{"America/New_York", client.ByDay, "1969-10-26T00:00:00-04:00", []int64{25 * 4, 1}},
	} {
		var (
			want     []client.ReportRow
			commands []client.Command
		)
		next := at(c.from).UTC()
		for _, quarters := range c.quarters {
			want = append(want, client.ReportRow{Start: next, Created: quarters})
			for range quarters {
				commands = append(commands, post("/v1/tickets", client.NewTicket{ID: fmt.Sprint(i, "-", len(commands)), CreatedAt: next}))
				next = next.Add(15 * time.Minute)
			}
		}
		w.must(commands...)
		q := client.ReportQuery{From: at(c.from), To: next, Interval: c.interval, Zone: c.zone}
		require.Equal(t, want, w.report(client.ByQueue, q).Items, "%+v", c)
		w.requireAgreement(q)
	}
}

func TestTheDefaultIsADayUpToTheNextQuarter(t *testing.T) {
	t.Parallel()
	w := watch(t, rig.New(t).Client)
	began := time.Now()
	for _, ago := range []time.Duration{0, 23 * time.Hour, 25 * time.Hour} {
		w.must(post("/v1/tickets", client.NewTicket{CreatedAt: began.Add(-ago)}))
	}
	rows := w.report(client.ByQueue, client.ReportQuery{}).Items
	require.Len(t, rows, 1)
	require.EqualValues(t, 2, rows[0].Created)
	require.WithinRange(t, rows[0].Start.Add(24*time.Hour), began, time.Now().Add(15*time.Minute))
	require.Contains(t, string(rig.Must(w.Do(t.Context(), "GET", "/v1/reports/queues", nil)).Body), `"queue_id":null`)
	require.Contains(t, string(rig.Must(w.Do(t.Context(), "GET", "/v1/reports/assignees", nil)).Body), `"items":[]`)
}

func TestCSVHasTheSameFiguresAndKeepsIDsText(t *testing.T) {
	t.Parallel()
	w := watch(t, rig.New(t).Client)
	newHistory(w, 3, 60).play(8)
	q := by(client.ByDay, "Asia/Kathmandu")
	q.To = at("2026-01-01T00:00:00Z") // The router may yet add to today.
	zone := rig.Must(time.LoadLocation(q.Zone))
	written := map[string]string{"=1+1": "'=1+1", "007": "'007", "@ben": "'@ben", "-cy": "'-cy", "": ""}
	number := func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
	durations := func(d *client.Durations) []string {
		if d == nil {
			return make([]string, 4)
		}
		return []string{number(d.Mean), number(d.P50), number(d.P90), number(d.Max)}
	}
	for kind, idColumn := range map[client.ReportKind]string{client.ByQueue: "queue_id", client.ByAssignee: "assignee_id"} {
		want := [][]string{strings.Fields(idColumn + ` start local_start created closed offers declined expired overdue assigned
			wait_seconds_mean wait_seconds_p50 wait_seconds_p90 wait_seconds_max service_level
			handle_seconds_mean handle_seconds_p50 handle_seconds_p90 handle_seconds_max`)}
		for _, r := range w.report(kind, q).Items {
			id, level := r.QueueID+r.AssigneeID, ""
			if guarded, found := written[id]; found {
				id = guarded
			}
			if r.ServiceLevel != nil {
				level = number(*r.ServiceLevel)
			}
			cells := []string{id, r.Start.Format(time.RFC3339), r.Start.In(zone).Format("2006-01-02 15:04")}
			cells = append(cells, strings.Fields(fmt.Sprint(r.Created, r.Closed, r.Offers, r.Declined, r.Expired, r.Overdue, r.Assigned))...)
			want = append(want, append(append(append(cells, durations(r.WaitSeconds)...), level), durations(r.HandleSeconds)...))
		}
		raw := rig.Must(w.ReportCSV(t.Context(), kind, q))
		require.Contains(t, raw.Header.Get("Content-Type"), "text/csv")
		require.Equal(t, want, rig.Must(csv.NewReader(bytes.NewReader(raw.Body)).ReadAll()))
		require.Regexp(t, `\n'[=@]`, string(raw.Body))
	}
}

func TestABadParameterIsNamed(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	for query, want := range map[string]string{
		"from=yesterday":                     "from",
		"from=2025-01-01T00:10:00Z":          "from must be a whole quarter-hour, such as 2025-01-01T00:00:00Z",
		"to=2025-01-01T00:00:00.5Z":          "to must be a whole quarter-hour",
		"to=2025-01-01T00:00:00%2B00:20":     "to must be a whole quarter-hour",
		"from=9000-01-01T00:00:00Z":          "from must be before to",
		"interval=week":                      "interval",
		"zone=Mars/Olympus":                  "zone",
		"zone=Local":                         "zone",
		"queue_id=%00":                       "queue_id",
		"within_seconds=-1":                  "within_seconds",
		"within_seconds=1.5":                 "within_seconds",
		"within_seconds=9223372036854775807": "within_seconds",
		"format=xml":                         "format",
		"min_sequence=-1":                    "min_sequence",
		"wait_ms=30001":                      "wait_ms",
		"intreval=day":                       "intreval",

		"from=2025-01-01T00:00:00Z&to=2025-01-01T00:00:00Z": "from must be before to",
	} {
		for _, kind := range kinds {
			raw := rig.Must(d.Do(t.Context(), "GET", "/v1/reports/"+string(kind)+"?"+query, nil))
			require.Equal(t, http.StatusBadRequest, raw.HTTPStatus, "%s: %s", query, raw.Body)
			require.Contains(t, string(raw.Body), want, query)
		}
	}
}

func TestADayThatFillsItsRowGoesOnInAnother(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	w := watch(t, d.Client)
	w.staff([]string{"q"}, []string{"ana"})
	for round := range 8 {
		var commands []client.Command
		for i := range 96 {
			id, born := fmt.Sprint(round, "-", i), at("2025-01-06T00:00:00Z").Add(time.Duration(i)*14*time.Minute)
			taken := born.Add(time.Duration(round*97+i) * 1001 * time.Millisecond)
			commands = append(commands,
				put(id, client.TicketState{Note: client.Note{OccurredAt: taken}, CreatedAt: born, QueueID: client.Set("q"), AssigneeID: client.Set("ana")}, false),
				move(id, "close", "", taken.Add(time.Duration(round+i)*time.Second)))
		}
		w.must(commands...)
		w.requireAgreement(allTime, by(client.ByHour, ""))
	}
	var parts, remembered int
	require.NoError(t, d.DB.QueryRow(`SELECT (SELECT count(*) FROM allot_report_days WHERE NOT of_assignee), (SELECT count(*) FROM allot_report_tickets)`).Scan(&parts, &remembered))
	require.Greater(t, parts, 2)
	require.Zero(t, remembered, "a closed ticket needs no remembering")
}
