package client

import (
	"context"
	"net/http"
	"strconv"
	"time"
)

// ReportKind says whose rows a report has.
type ReportKind string

// The reports.
const (
	ByQueue    ReportKind = "queues"
	ByAssignee ReportKind = "assignees"
)

// Interval is how a report's span is cut.
type Interval string

// The intervals.
const (
	InTotal Interval = "total"
	ByHour  Interval = "hour"
	ByDay   Interval = "day"
)

// ReportQuery chooses a report. What is at its zero value takes the service's default.
type ReportQuery struct {
	From, To      time.Time
	Interval      Interval
	Zone          string
	QueueID       string
	WithinSeconds *int64
	MinSequence   int64
	Wait          *time.Duration
}

func (q ReportQuery) params() params {
	p := params{}.text("interval", string(q.Interval)).text("zone", q.Zone).text("queue_id", q.QueueID).
		number("min_sequence", q.MinSequence).millis("wait_ms", q.Wait)
	for name, at := range map[string]time.Time{"from": q.From, "to": q.To} {
		if !at.IsZero() {
			p.text(name, at.Format(time.RFC3339Nano))
		}
	}
	if q.WithinSeconds != nil {
		p.text("within_seconds", strconv.FormatInt(*q.WithinSeconds, 10))
	}
	return p
}

// Durations sums up some lengths of time, in seconds.
type Durations struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	Max  float64 `json:"max"`
}

// ReportRow is a queue's or an assignee's figures for one period. A null id reads as "".
type ReportRow struct {
	QueueID       string     `json:"queue_id"`
	AssigneeID    string     `json:"assignee_id"`
	Start         time.Time  `json:"start"`
	Created       int64      `json:"created"`
	Closed        int64      `json:"closed"`
	Offers        int64      `json:"offers"`
	Declined      int64      `json:"declined"`
	Expired       int64      `json:"expired"`
	Overdue       int64      `json:"overdue"`
	Assigned      int64      `json:"assigned"`
	WaitSeconds   *Durations `json:"wait_seconds"`
	ServiceLevel  *float64   `json:"service_level"`
	HandleSeconds *Durations `json:"handle_seconds"`
}

// Report is a report as read. With status 202 it has only a Projection.
type Report struct {
	Reply
	Items      []ReportRow `json:"items"`
	Projection Projection  `json:"projection"`
}

func (k ReportKind) path() string { return "/v1/reports/" + string(k) }

// Path is the query's path and query string, for Do.
func (q ReportQuery) Path(kind ReportKind) string { return kind.path() + q.params().String() }

// Report reads a report.
func (c *Client) Report(ctx context.Context, kind ReportKind, query ReportQuery) (Report, error) {
	return get[Report](ctx, c, kind.path(), query.params())
}

// ReportCSV reads a report as CSV. No status is an error.
func (c *Client) ReportCSV(ctx context.Context, kind ReportKind, query ReportQuery) (Raw, error) {
	return c.Do(ctx, http.MethodGet, kind.path()+query.params().text("format", "csv").String(), nil)
}

// RebuildReports starts to count the reports again from the log.
func (c *Client) RebuildReports(ctx context.Context) error {
	return c.act(ctx, http.MethodPost, "/v1/admin/reports/rebuild")
}
