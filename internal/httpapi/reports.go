package httpapi

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/gofiber/fiber/v2"

	"allot/internal/desk"
	"allot/internal/query"
	"allot/internal/report"
)

// ReportParams documents what report reads.
type ReportParams struct {
	// A whole quarter-hour. The default is 24 hours before `to`.
	From string `form:"from" validate:"optional" format:"date-time"`
	// A whole quarter-hour, which is left out. The default is the next.
	To string `form:"to" validate:"optional" format:"date-time"`
	// The default is total.
	Interval string `form:"interval" validate:"optional" enums:"total,hour,day"`
	// The IANA zone whose hours and days those are. The default is UTC.
	Zone string `form:"zone" validate:"optional"`
	// Only what happened in this queue.
	QueueID string `form:"queue_id" validate:"optional"`
	// The longest wait that counts toward service_level. The default is 60.
	WithinSeconds int64  `form:"within_seconds" validate:"optional" minimum:"0"`
	Format        string `form:"format" validate:"optional" enums:"json,csv"`
	// A command's `sequence`, to have it counted. If it isn't in time, the answer is 202.
	MinSequence int64 `form:"min_sequence" validate:"optional" minimum:"0"`
	// How long to wait for min_sequence. The default is 500.
	WaitMS int64 `form:"wait_ms" validate:"optional" minimum:"0" maximum:"30000"`
}

// QueueReport has a row for each queue and period with any activity.
type QueueReport struct {
	Items []report.QueueRow `json:"items"`
	Fresh
}

// AssigneeReport has a row for each assignee and period with any activity.
type AssigneeReport struct {
	Items []report.AssigneeRow `json:"items"`
	Fresh
}

// @Summary Report volume, waits and service level by queue
// @Description A fact counts at its event's `occurred_at`, under the ticket's queue at that moment. A creation counts at the ticket's `created_at`.
// @ID reportQueues
// @Tags Reports
// @Produce json,text/csv
// @Param report query ReportParams false " "
// @Success 200 {object} QueueReport
// @Success 202 {object} Fresh "The reports have yet to reach min_sequence"
// @Router /v1/reports/queues [get]
func (s *Server) reportQueues(c *call) error {
	return answerReport(s, c, report.Question{}, "queues", func(rows []report.Row, fresh Fresh) QueueReport {
		return QueueReport{shownAs(rows, report.Row.OfQueue), fresh}
	})
}

// @Summary Report the same by assignee
// @Description A row has the events that concern the assignee, the waits that ended with them, and their part of each ticket's handling.
// @ID reportAssignees
// @Tags Reports
// @Produce json,text/csv
// @Param report query ReportParams false " "
// @Success 200 {object} AssigneeReport
// @Success 202 {object} Fresh "The reports have yet to reach min_sequence"
// @Router /v1/reports/assignees [get]
func (s *Server) reportAssignees(c *call) error {
	return answerReport(s, c, report.Question{OfAssignees: true}, "assignees", func(rows []report.Row, fresh Fresh) AssigneeReport {
		return AssigneeReport{shownAs(rows, report.Row.OfAssignee), fresh}
	})
}

func shownAs[T any](rows []report.Row, show func(report.Row) T) []T {
	shown := make([]T, len(rows))
	for i, row := range rows {
		shown[i] = show(row)
	}
	return shown
}

func answerReport[T any](s *Server, c *call, q report.Question, name string, show func([]report.Row, Fresh) T) error {
	p := c.params()
	q.From, q.To, q.QueueID = p.time("from"), p.time("to"), p.id("queue_id")
	q.Interval, q.Within = enum(p, "interval", report.Total, report.Hour, report.Daily), p.number("within_seconds", report.DefaultWithin, 0, math.MaxInt32)
	asCSV, minSequence, wait := enum(p, "format", "json", "csv") == "csv", p.sequence("min_sequence"), p.wait(query.DefaultWait)
	var badZone error
	q.Zone, badZone = desk.ParseZone(cmp.Or(p.text("zone"), "UTC"))
	if err := cmp.Or(p.done(), badZone, q.Check(time.Now())); err != nil {
		return err
	}
	rows, projection, err := c.desk.Operator.Reports.Answer(s.open, q, minSequence, wait)
	switch {
	case err != nil:
		return c.answer(projection, err)
	case asCSV:
		c.attach(name + "-report.csv")
		return report.WriteCSV(c.Response().BodyWriter(), q, rows)
	}
	return send(c, fiber.StatusOK, show(rows, Fresh{projection}))
}

// @Summary Count the reports again from the log
// @Description Until their watermark is back at the head, they answer with what has been counted so far. It is refused once the log has been pruned.
// @ID rebuildReports
// @Tags Reports
// @Success 202 {object} Fresh
// @Failure 409 {object} ConflictProblem
// @Router /v1/admin/reports/rebuild [post]
func (s *Server) rebuildReports(c *call) error {
	return respond(c, fiber.StatusAccepted, new(noInput), func() (Fresh, error) {
		projection, err := c.desk.Operator.Reports.Rebuild(context.Background(), c.caller.Name)
		return Fresh{projection}, err
	})
}
