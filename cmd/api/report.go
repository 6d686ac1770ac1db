package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"allot/internal/desk"
	"allot/internal/httpapi"
	"allot/internal/operate"
	"allot/internal/query"
	reports "allot/internal/report"
	"allot/internal/store"
)

type reportCommand struct {
	Queues    queuesReport    `cmd:"" default:"withargs" help:"Show volume, waits and service level by queue. This is the default."`
	Assignees assigneesReport `cmd:"" help:"Show the same by assignee."`
	Rebuild   rebuildReports  `cmd:"" help:"Count the reports again from the log, and wait for it."`
}

// Help is called by kong, which lists a subcommand's flags only in its own help.
func (reportCommand) Help() string {
	return "For example: report --from 2026-03-01 --to 2026-04-01 --interval day --zone Europe/Madrid\n\nFor all the flags: report queues --help"
}

// ReportFlags are the route's parameters.
type ReportFlags struct {
	From          string `placeholder:"TIME" help:"Such as 2026-03-01, '2026-03-01 09:00', today or yesterday, in --zone; or RFC 3339. The default is 24 hours before --to."`
	To            string `placeholder:"TIME" help:"Where the report ends: a date's own day is left out. The default is the next quarter-hour."`
	Interval      string `enum:"total,hour,day" default:"total" help:"total, hour or day."`
	Zone          string `default:"UTC" help:"The IANA zone of those times, hours and days."`
	QueueID       string `name:"queue-id" aliases:"queue" placeholder:"ID" help:"Only what happened in this queue."`
	WithinSeconds int64  `default:"60" help:"The longest wait that counts toward the service level."`
	MinSequence   int64  `placeholder:"N" help:"Fail unless this event has been counted."`
	WaitMS        int64  `name:"wait-ms" default:"5000" help:"How long to wait for --min-sequence."`
	CSV           bool   `help:"Print every figure as CSV."`
	Remote
}

type (
	queuesReport    struct{ ReportFlags }
	assigneesReport struct{ ReportFlags }
)

func (c *queuesReport) Run(ctx context.Context) error    { return c.show(ctx, "queues") }
func (c *assigneesReport) Run(ctx context.Context) error { return c.show(ctx, "assignees") }

// typedTime reads a time as people type one. Without an offset, it is on the zone's clocks.
func typedTime(flag, text string, zone *time.Location) (time.Time, error) {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, nil
	}
	if days, named := map[string]int{"yesterday": -1, "today": 0, "tomorrow": 1}[text]; named {
		year, month, day := time.Now().In(zone).Date()
		return desk.Instant(time.Date(year, month, day+days, 0, 0, 0, 0, time.UTC), zone), nil
	}
	for _, layout := range []string{"2006-1", "2006-1-2", "2006-1-2 15:04", "2006-1-2T15:04", "2006-1-2 15:04:05", "2006-1-2T15:04:05"} {
		if wall, err := time.Parse(layout, text); err == nil {
			return desk.Instant(wall, zone), nil
		}
	}
	return time.Time{}, fmt.Errorf("%s must be a date or a time, such as 2026-03-01, '2026-03-01 09:00' or yesterday, not %q", flag, text)
}

func (c *ReportFlags) question() (q reports.Question, err error) {
	if c.CSV && c.JSON {
		return q, errors.New("give --csv or --json, not both")
	}
	q = reports.Question{Interval: reports.Interval(c.Interval), QueueID: desk.ID(c.QueueID), Within: c.WithinSeconds}
	if q.Zone, err = desk.ParseZone(c.Zone); err != nil {
		return q, err
	}
	var badFrom, badTo error
	if c.From != "" {
		q.From = new(time.Time)
		*q.From, badFrom = typedTime("--from", c.From, q.Zone)
	}
	if c.To != "" {
		q.To = new(time.Time)
		*q.To, badTo = typedTime("--to", c.To, q.Zone)
	}
	err = cmp.Or(badFrom, badTo, q.Check(time.Now()))
	return q, err
}

func (c *ReportFlags) show(ctx context.Context, name string) error {
	q, err := c.question()
	if err != nil {
		return err
	}
	q.OfAssignees = name == "assignees"
	params := url.Values{
		"from": {q.From.UTC().Format(time.RFC3339)}, "to": {q.To.UTC().Format(time.RFC3339)}, "interval": {c.Interval}, "zone": {c.Zone},
		"within_seconds": {fmt.Sprint(c.WithinSeconds)}, "min_sequence": {fmt.Sprint(c.MinSequence)}, "wait_ms": {fmt.Sprint(c.WaitMS)},
	}
	if c.QueueID != "" {
		params.Set("queue_id", c.QueueID)
	}
	// The route's own CSV doesn't say how fresh it is, so every form is made from its JSON.
	body, err := fetch[jsontext.Value](ctx, &c.Remote, patience, http.MethodGet, "/v1/reports/"+name+"?"+params.Encode())
	if err != nil {
		return err
	}
	var answer struct {
		Items []struct {
			QueueID string `json:"queue_id"`
			reports.AssigneeRow
		} `json:"items"`
		httpapi.Fresh
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return err
	}
	if answer.Items == nil {
		return fmt.Errorf("the reports have reached event %d, and not yet %d; see: projections", answer.Projection.Sequence, c.MinSequence)
	}
	rows := make([]reports.Row, len(answer.Items))
	for i, item := range answer.Items {
		rows[i] = reports.Row{ID: cmp.Or(item.AssigneeID, desk.ID(item.QueueID)), Start: item.Start, Figures: item.Figures}
	}
	defer noteFreshness(answer.Projection)
	return report(&c.Remote, body, func() error {
		if c.CSV {
			return reports.WriteCSV(os.Stdout, q, rows)
		}
		return printReport(q, rows)
	})
}

func noteFreshness(p query.Projection) {
	if p.Stale {
		fmt.Fprintf(os.Stderr, "Note: the reports are %s behind, at event %d. They may be paused, or still being filled in.\n", roughly(p.LagSeconds), p.Sequence)
	}
	if p.IncompleteAfter != nil {
		fmt.Fprintf(os.Stderr, "Note: the reports are incomplete, as the event after %d was unreadable.\n", *p.IncompleteAfter)
	}
}

func printReport(q reports.Question, rows []reports.Row) error {
	const clock = "2006-01-02 15:04"
	span := fmt.Sprintf("%s up to %s, %s", q.From.In(q.Zone).Format(clock), q.To.In(q.Zone).Format(clock), q.Zone)
	if q.QueueID != "" {
		span += ", in the queue " + idCell(q.QueueID)
	}
	if len(rows) == 0 {
		return say("Nothing happened from %s.", span)()
	}
	fmt.Printf("From %s.\n\n", span)
	table := [][]string{{
		"START", "QUEUE", "CREATED", "ASSIGNED", "CLOSED", "OFFERS", "DECLINED", "EXPIRED", "OVERDUE",
		"MEAN WAIT", "P50", "P90", "MAX", fmt.Sprintf("WITHIN %d S", q.Within), "MEAN HANDLING", "P90",
	}}
	if q.OfAssignees {
		table[0][1] = "ASSIGNEE"
	}
	layout := time.DateOnly
	if q.Interval == reports.Hour {
		layout = clock + " MST" // It tells apart an hour that the clocks show twice.
	}
	for _, r := range rows {
		cells := []string{r.Start.In(q.Zone).Format(layout), idCell(r.ID)}
		for _, n := range []int64{r.Created, r.Assigned, r.Closed, r.Offers, r.Declined, r.Expired, r.Overdue} {
			cells = append(cells, strconv.FormatInt(n, 10))
		}
		handling := secondsCells(r.HandleSeconds)
		table = append(table, append(append(cells, secondsCells(r.WaitSeconds)...), shareCell(r.ServiceLevel), handling[0], handling[2]))
	}
	// The table is wide, so it leaves out a total's start, and the counts that many desks never have.
	for column := len(table[0]) - 1; column >= 0; column-- {
		heading := table[0][column]
		rare := slices.Contains([]string{"CREATED", "OFFERS", "DECLINED", "EXPIRED", "OVERDUE"}, heading)
		if heading == "START" && q.Interval == reports.Total || rare && !slices.ContainsFunc(table[1:], func(row []string) bool { return row[column] != "0" }) {
			for i, row := range table {
				table[i] = slices.Delete(row, column, column+1)
			}
		}
	}
	return printTable(table)
}

type rebuildReports struct{ Remote }

func (c *rebuildReports) Run(ctx context.Context) error {
	answer, err := fetch[httpapi.Fresh](ctx, &c.Remote, quickCall, http.MethodPost, "/v1/admin/reports/rebuild")
	if err != nil {
		return err
	}
	// The head moves on, so the goal is where it stood at the first look.
	var goal *int64
	if err := follow(ctx, "reports", func() (progress, error) {
		state, err := c.projections(ctx)
		if err != nil {
			return progress{}, err
		}
		if i := slices.IndexFunc(state.Items, func(view operate.View) bool { return view.Name == store.ReportsConsumer }); i >= 0 {
			answer.Projection = state.Items[i].Projection
		}
		goal = cmp.Or(goal, &state.Head)
		done := answer.Projection.Sequence
		if state.Paused && done < *goal {
			err = errors.New("the rebuild waits, because the replicator is paused; it goes on after: resume")
		}
		return progress{done, *goal, done >= *goal}, err
	}); err != nil {
		return err
	}
	defer noteFreshness(answer.Projection)
	return report(&c.Remote, answer, say("Counted the reports again, through event %d.", answer.Projection.Sequence))
}
