package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"allot/internal/desk"
)

// MaxRows is the most that one report has.
const MaxRows = 200_000

// Row is a queue's or an assignee's figures for one period.
type Row struct {
	ID    desk.ID
	Start time.Time
	Figures
}

// QueueRow is a Row as it is served.
type QueueRow struct {
	// Null for tickets in no queue.
	QueueID desk.ID `json:"queue_id" extensions:"x-nullable" example:"support"`
	// When the hour or the day began. In a total, `from`.
	Start time.Time `json:"start" format:"date-time"`
	Figures
}

// AssigneeRow is a Row as it is served.
type AssigneeRow struct {
	AssigneeID desk.ID `json:"assignee_id" example:"ana"`
	// When the hour or the day began. In a total, `from`.
	Start time.Time `json:"start" format:"date-time"`
	Figures
}

// OfQueue names the row's id.
func (r Row) OfQueue() QueueRow { return QueueRow{r.ID, r.Start, r.Figures} }

// OfAssignee names the row's id.
func (r Row) OfAssignee() AssigneeRow { return AssigneeRow{r.ID, r.Start, r.Figures} }

// Table answers a question from stored days. Given them in order, it holds sketches only for the periods that are still open.
type Table struct {
	question Question
	rows     []Row
	open     map[period]*Tally
	// starts has the start of each quarter's period, for the day in hand. It is outside where the question doesn't ask.
	day    int64
	starts [quartersInADay]int64
}

type period struct {
	id    desk.ID
	start int64
}

const outside = math.MinInt64

// NewTable takes a checked question.
func NewTable(question Question) *Table {
	return &Table{question: question, open: map[period]*Tally{}, day: outside}
}

// Add takes a stored day of one queue or assignee.
func (t *Table) Add(day int64, id desk.ID, stored []byte) error {
	if day != t.day {
		t.turnTo(day)
	}
	var (
		last  *Tally
		start = int64(outside)
	)
	err := read(stored, func(quarter int64) *Tally {
		if t.starts[quarter] != start {
			start = t.starts[quarter]
			last = t.tally(period{id, start})
		}
		return last
	})
	if len(t.rows)+len(t.open) > MaxRows {
		return desk.Invalid("the report has more than %d rows: ask for a shorter span, a longer interval or one queue_id", MaxRows)
	}
	return err
}

func (t *Table) tally(of period) *Tally {
	if of.start != outside && t.open[of] == nil {
		t.open[of] = &Tally{Within: t.question.Within}
	}
	return t.open[of]
}

func (t *Table) turnTo(day int64) {
	t.day = day
	midnight := time.UnixMicro(day * microsInADay)
	for i := range t.starts {
		t.starts[i] = outside
		if at := midnight.Add(time.Duration(i) * Quarter); !at.Before(*t.question.From) && at.Before(*t.question.To) {
			t.starts[i] = t.question.startOf(at).Unix()
		}
	}
	t.closeBefore(t.question.startOf(midnight).Unix())
}

func (t *Table) closeBefore(start int64) {
	for of, tally := range t.open {
		if of.start < start {
			t.rows = append(t.rows, Row{of.id, time.Unix(of.start, 0).UTC(), tally.Figures()})
			delete(t.open, of)
		}
	}
}

// Rows ends the table, and returns it in order of start and then of id.
func (t *Table) Rows() []Row {
	t.closeBefore(math.MaxInt64)
	slices.SortFunc(t.rows, func(a, b Row) int { return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.ID, b.ID)) })
	return t.rows
}
