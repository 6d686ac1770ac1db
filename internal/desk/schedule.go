package desk

import (
	"iter"
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // A node may run where there is no zone data.
)

const (
	// lookAhead bounds the days that At searches. A change beyond them is found by asking again.
	lookAhead = 15
	// maxTargetDays bounds the days that After searches.
	maxTargetDays = 3660
)

// Schedule is the hours that are worked, on one zone's wall clock.
type Schedule struct {
	ID    ID      `json:"id" example:"nights"`
	Name  *string `json:"name" extensions:"x-nullable"`
	Zone  string  `json:"zone" example:"Europe/Madrid"`
	Hours Week    `json:"hours"`
	// Days whose hours are not worked.
	Closed  Dates `json:"closed" swaggertype:"array,string" example:"2027-01-06"`
	Version int64 `json:"version" example:"1"`
	// True only in the answer to a deletion and in its event.
	Deleted bool `json:"deleted" example:"false"`
}

func (s *Schedule) Ref() Ref        { return Ref{KindSchedule, s.ID} }
func (s *Schedule) Revision() int64 { return s.Version }
func (*Schedule) Links() []Ref      { return nil }

// zones holds a *time.Location for each name that has been loaded, as loading reads a file.
var zones sync.Map

func loadZone(name string) (*time.Location, error) {
	if zone, found := zones.Load(name); found {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err == nil {
		zones.Store(name, zone)
	}
	return zone, err
}

// Instant returns when a zone's clocks first show a time, which is given as if in UTC, or jump past it.
// time.Date promises neither.
func Instant(wall time.Time, zone *time.Location) time.Time {
	const widestOffset = 26 * time.Hour
	for t := wall.Add(-widestOffset).In(zone); ; {
		_, offset := t.Zone()
		_, end := t.ZoneBounds()
		// Past the end of a zone's table, Go's bounds at the turn of a leap year fall a day short.
		if !end.IsZero() && !end.After(t) {
			end = t.Add(time.Hour)
		}
		if shown := wall.Add(-time.Duration(offset) * time.Second); end.IsZero() || shown.Before(end) {
			return latest(shown, t).UTC()
		}
		t = end
	}
}

type span struct{ from, to time.Time }

// spans yields the hours that are worked after a time, for some days, in order of their starts. They may overlap.
func (s *Schedule) spans(after time.Time, days int) iter.Seq[span] {
	return func(yield func(span) bool) {
		zone, err := loadZone(s.Zone)
		if err != nil || len(s.Hours) == 0 {
			return // A zone is checked on its way in, and none has ever been withdrawn.
		}
		year, month, today := after.In(zone).Date()
		var spans []span
		// Hours that start at 24:00 two days back can still be running.
		for n := -2; n <= days; n++ {
			day := time.Date(year, month, today+n, 0, 0, 0, 0, time.UTC)
			spans = spans[:0]
			for _, hours := range s.Hours {
				if slices.Contains(hours.Days, weekdays[day.Weekday()]) {
					from, to := hours.offsets()
					spans = append(spans, span{Instant(day.Add(from), zone), Instant(day.Add(to), zone)})
				}
			}
			if len(spans) == 0 || s.Closed.has(day) {
				continue
			}
			slices.SortFunc(spans, func(a, b span) int { return a.from.Compare(b.from) })
			for _, one := range spans {
				if one.to.After(after) && one.to.After(one.from) && !yield(one) {
					return
				}
			}
		}
	}
}

// At reports whether the schedule is open, and a later time until which it stays so.
func (s *Schedule) At(now time.Time) (open bool, until time.Time) {
	until = now
	for next := range s.spans(now, lookAhead) {
		if next.from.After(until) {
			return open, either(open, until, next.from)
		}
		open, until = true, latest(until, next.to)
	}
	return open, either(open, until, now.AddDate(0, 0, lookAhead-1))
}

// After returns when the schedule will have been open for that long since a time, or the zero time if that is years away.
func (s *Schedule) After(start time.Time, open time.Duration) time.Time {
	counted := start
	for next := range s.spans(start, maxTargetDays) {
		from := latest(counted, next.from)
		counted = latest(counted, next.to)
		if counted.Sub(from) >= open {
			return from.Add(open)
		}
		open -= counted.Sub(from)
	}
	return time.Time{}
}
