package report

import (
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"allot/internal/sheet"
)

// WriteCSV writes a question's rows, with a column for each figure. A null is an empty cell.
func WriteCSV(out io.Writer, question Question, rows []Row) error {
	header := []string{"queue_id", "start", "local_start", "created", "closed", "offers", "declined", "expired", "overdue", "assigned"}
	if question.OfAssignees {
		header[0] = "assignee_id"
	}
	columns := func(of string) []string { return []string{of + "_mean", of + "_p50", of + "_p90", of + "_max"} }
	file := csv.NewWriter(out)
	_ = file.Write(append(append(append(header, columns("wait_seconds")...), "service_level"), columns("handle_seconds")...)) // The writer keeps its first error.
	for _, r := range rows {
		cells := []string{"", r.Start.Format(time.RFC3339), r.Start.In(question.Zone).Format("2006-01-02 15:04")}
		if r.ID != "" {
			cells[0] = sheet.Guard(string(r.ID))
		}
		for _, n := range []int64{r.Created, r.Closed, r.Offers, r.Declined, r.Expired, r.Overdue, r.Assigned} {
			cells = append(cells, strconv.FormatInt(n, 10))
		}
		_ = file.Write(r.HandleSeconds.appendCells(append(r.WaitSeconds.appendCells(cells), cell(r.ServiceLevel))))
	}
	file.Flush()
	return file.Error()
}

func (s *Seconds) appendCells(cells []string) []string {
	if s == nil {
		return append(cells, "", "", "", "")
	}
	return append(cells, cell(&s.Mean), cell(&s.P50), cell(&s.P90), cell(&s.Max))
}

func cell(n *float64) string {
	if n == nil {
		return ""
	}
	return strconv.FormatFloat(*n, 'f', -1, 64)
}
