package operating

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// serve has a ticket wait in a queue until ana takes it, and returns the sequence of its closing ten minutes later.
func (d desk) serve(id, queue string, created time.Time, wait time.Duration) string {
	ctx, taken := d.t.Context(), created.Add(wait)
	rig.Must(d.CreateTicket(ctx, client.NewTicket{ID: id, QueueID: queue, CreatedAt: created}))
	rig.Must(d.Assign(ctx, id, client.Give{Holder: client.IfRoom("ana"), Note: client.Note{OccurredAt: taken}}))
	closed := rig.Must(d.Close(ctx, id, client.Change{Note: client.Note{OccurredAt: taken.Add(10 * time.Minute)}}))
	rig.Must(d.Report(ctx, client.ByQueue, client.ReportQuery{MinSequence: closed.Sequence, Wait: new(30 * time.Second)}))
	return fmt.Sprint(closed.Sequence)
}

func TestTheReportSubcommand(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	// It would turn the rest of its line around.
	const backwards = "a\u202eb"
	rig.Must(d.CreateQueue(t.Context(), client.NewQueue{ID: backwards}))
	midnight := time.Date(2025, 2, 28, 18, 15, 0, 0, time.UTC) // In Kathmandu.
	d.serve("R-1", "billing", midnight, 30*time.Second)
	d.serve("R-2", "billing", midnight.Add(time.Hour), 270*time.Second)
	d.serve("R-3", "billing", midnight.Add(-time.Hour), time.Second)
	d.serve("R-4", "", midnight, 3*time.Hour)
	last := d.serve("R-5", backwards, midnight, 0)
	march := func(more string) []string {
		return strings.Fields("report " + more + " --from 2025-03-01 --to 2025-04 --zone Asia/Kathmandu")
	}

	table := d.succeeds(`^From 2025-03-01 00:00 up to 2025-04-01 00:00, Asia/Kathmandu.\n\nQUEUE +CREATED +ASSIGNED +CLOSED +MEAN WAIT`, march("")...)
	require.Regexp(t, `\n\(none\) +1 +1 +1 +3.0 h `, table)
	require.Regexp(t, `\n"a\\u202eb" +1 +1 +1 +0.0 s `, table)
	require.Regexp(t, `\nbilling +2 +2 +2 +2.5 min +(29|30)\.\d s +4.5 min +4.5 min +50.0% +10.0 min +10.0 min\n`, table)
	d.succeeds(`WITHIN 300 S.*\n2025-03-01 00:00 \+0545 +billing .*\n2025-03-01 01:00 \+0545 +billing .* 100.0% .*\n$`, march("queues --interval hour --queue-id billing --within-seconds 300")...)
	d.succeeds(`\nSTART +ASSIGNEE +ASSIGNED .*\n2025-03-01 +ana +4 +4 `, march("assignees --interval day --min-sequence "+last)...)
	d.succeeds(`^Nothing happened from 2019-12-31 09:15 up to 2020-01-01 09:15, UTC`, "report", "--to", "2020-01-01 9:15")
	d.succeeds(`\nbilling +2 `, "report", "--from", "yesterday")

	query := client.ReportQuery{From: midnight, To: midnight.AddDate(0, 0, 31), Zone: "Asia/Kathmandu"}
	require.Equal(t, string(rig.Must(d.ReportCSV(t.Context(), client.ByQueue, query)).Body), d.succeeds(`^queue_id,`, march("--csv")...))
	var printed client.Report
	require.NoError(t, json.Unmarshal([]byte(d.succeeds(`^\{\n`, march("assignees --json")...)), &printed))
	require.Equal(t, rig.Must(d.Report(t.Context(), client.ByAssignee, query)).Items, printed.Items)

	d.fails(`--from must be a date or a time`, "report", "--from", "1/3/2025")
	d.fails(`whole quarter-hour`, "report", "--from", "2025-03-01 09:10")
	d.fails(`IANA name`, "report", "--zone", "kathmandu")
	d.fails(`not both`, "report", "--csv", "--json")
	d.fails(`within_seconds`, "report", "--within-seconds=-1")

	d.succeeds(`through event `+last, "report", "rebuild")
	require.Equal(t, table, d.succeeds(``, march("")...))
	d.succeeds(`\nreports +read_model +`+last+` +0 ms +1000 ms +none `, "projections")

	d.pause()
	d.fails("paused", "report", "rebuild")
	d.fails("not yet "+last, "report", "--min-sequence", last, "--wait-ms", "0")
	rig.Await(t, "a note that the reports are behind", func() bool {
		_, stderr, err := d.allot("report", "--csv")
		return err == nil && strings.Contains(stderr, "behind, at event 0")
	})
	d.resume()
	d.poison()
	_, stderr, err := d.allot("report", "rebuild")
	require.NoError(t, err, stderr)
	require.Contains(t, stderr, "incomplete, as the event after "+last)
	require.EqualValues(t, 1, d.Sample(t, `allot_reports_incomplete`))
}

func TestQueueGauges(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	ctx, other, now := t.Context(), d.AddNode(), time.Now()
	d.serve("R-1", "billing", now.Add(-30*time.Minute), 30*time.Second)
	d.serve("R-2", "billing", now.Add(-30*time.Minute), 270*time.Second)
	d.serve("long ago", "billing", now.Add(-3*time.Hour), time.Hour)
	// With billing, these make one more than a scrape names.
	for i := range 200 {
		rig.Must(d.CreateQueue(ctx, client.NewQueue{ID: fmt.Sprintf("q%03d", i)}))
	}
	for id, queue := range map[string]string{"L-1": "q000", "L-2": "q000", "L-3": "q000", "L-4": "q199", "L-5": ""} {
		rig.Must(d.CreateTicket(ctx, client.NewTicket{ID: id, QueueID: queue, DueAt: now}))
	}
	rig.Must(d.CreateWorkspace(ctx, client.Workspace{ID: "acme"}))
	rig.Must(d.In("acme").CreateQueue(ctx, client.NewQueue{ID: "theirs"}))
	rig.Await(t, "the tickets to fall overdue", func() bool {
		return d.Sample(t, `allot_queue_recent_tickets{event="overdue",queue="q000"}`)+d.Sample(t, `allot_queue_recent_tickets{event="overdue",queue=""}`) == 5
	})
	require.EqualValues(t, 3, d.Sample(t, `allot_queue_overdue_tickets{queue="q000"}`))
	rig.Must(d.Close(ctx, "L-1", client.Change{}))
	d.Settle()

	requireGauges := func(node *rig.Node) {
		t.Helper()
		head := float64(d.state().Head)
		rig.Await(t, "the reports to catch up", func() bool { return node.Sample(t, `allot_reports_sequence`) == head })
		for series, want := range map[string]float64{
			`allot_queue_waiting_tickets{queue="billing"}`:                      2,
			`allot_queue_oldest_waiting_seconds{queue="q001"}`:                  0,
			`allot_queue_overdue_tickets{queue="q000"}`:                         2,
			`allot_queue_overdue_tickets{queue=""}`:                             2,
			`allot_queue_overdue_tickets{queue="billing"}`:                      0,
			`allot_queue_recent_tickets{event="assigned",queue="billing"}`:      2,
			`allot_queue_recent_wait_seconds{queue="billing",statistic="mean"}`: 150,
			`allot_queue_recent_wait_seconds{queue="billing",statistic="max"}`:  270,
			`allot_queue_recent_service_level_ratio{queue="billing"}`:           0.5,
			`allot_reports_lag_seconds`:                                         0,
		} {
			require.Equal(t, want, node.Sample(t, series), series)
		}
		require.InDelta(t, 3900, node.Sample(t, `allot_queue_oldest_waiting_seconds{queue="billing"}`), 300)
	}
	requireGauges(d.Node)
	require.NoError(t, d.RebuildReports(ctx))
	requireGauges(other)

	queuesOf := func(c *client.Client) []string { return captures(`queue="([^"]+)"`, rig.Must(c.Metrics(ctx))) }
	ours := queuesOf(d.Client)
	require.Len(t, ours, 200)
	require.NotContains(t, ours, "q199")
	require.Equal(t, []string{"theirs"}, queuesOf(d.In("acme")))
	require.Contains(t, rig.Must(d.In("acme").Metrics(ctx)), `allot_queue_overdue_tickets{queue="",workspace="acme"} 0`)
	d.RequireSound()
}
