package report

import (
	"cmp"
	"time"

	"allot/internal/desk"
)

// Interval is how a report's span is cut.
type Interval string

const (
	Total Interval = "total"
	Hour  Interval = "hour"
	Daily Interval = "day"
)

// Question asks for a report.
type Question struct {
	OfAssignees bool
	// From and To are nil for their defaults, until Check.
	From, To *time.Time
	Interval Interval
	Zone     *time.Location
	// QueueID, if set, leaves out all other queues.
	QueueID desk.ID
	Within  int64
}

// Check fills in the defaults, and refuses a span that the stored reports can't answer.
func (q *Question) Check(now time.Time) error {
	q.Interval, q.Zone = cmp.Or(q.Interval, Total), cmp.Or(q.Zone, time.UTC)
	q.To = cmp.Or(q.To, new(now.Truncate(Quarter).Add(Quarter)))
	q.From = cmp.Or(q.From, new(q.To.Add(-24*time.Hour)))
	if err := cmp.Or(checkQuarter("to", *q.To), checkQuarter("from", *q.From)); err != nil || q.From.Before(*q.To) {
		return err
	}
	return desk.Invalid("from must be before to, which is %s", q.To.UTC().Format(time.RFC3339))
}

func checkQuarter(name string, at time.Time) error {
	if whole := at.Truncate(Quarter); !whole.Equal(at) {
		return desk.Invalid("%s must be a whole quarter-hour, such as %s", name, whole.UTC().Format(time.RFC3339))
	}
	return nil
}

// Days returns the first and the last stored day that the question needs.
func (q *Question) Days() (first, last int64) {
	return DayOf(q.From.UnixMicro()), DayOf(q.To.UnixMicro() - 1)
}

// startOf returns when the period that holds a time began on the zone's clocks. An hour that they show twice is two periods.
func (q *Question) startOf(at time.Time) time.Time {
	switch local := at.In(q.Zone); q.Interval {
	case Daily:
		return desk.Instant(time.Date(local.Year(), local.Month(), local.Day(), 0, 0, 0, 0, time.UTC), q.Zone)
	case Hour:
		start := at.Add(-time.Duration(local.Minute())*time.Minute - time.Duration(local.Second())*time.Second)
		// Some clocks change by half an hour.
		if changed, _ := local.ZoneBounds(); changed.After(start) {
			return changed.UTC()
		}
		return start.UTC()
	default:
		return q.From.UTC()
	}
}
