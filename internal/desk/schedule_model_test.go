package desk

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const quarter = 15 * time.Minute

// worked says whether a time on the wall, given as if in UTC, is in the hours of a day that is not closed.
func worked(s *Schedule, wall time.Time) bool {
	for back := range 3 {
		day := wall.Truncate(24*time.Hour).AddDate(0, 0, -back)
		for _, hours := range s.Hours {
			from, to := day.Add(hours.From.offset()), day.Add(hours.To.offset())
			if hours.To < hours.From {
				to = to.AddDate(0, 0, 1)
			}
			if !wall.Before(from) && wall.Before(to) && slices.Contains(hours.Days, weekdays[day.Weekday()]) && !slices.Contains(s.Closed, day.Format(time.DateOnly)) {
				return true
			}
		}
	}
	return false
}

func randomSchedule(r *rand.Rand, zone string, around time.Time) *Schedule {
	// Clocks change near midnight, so half of the times are there.
	clock := func() Clock {
		n := []int{r.IntN(97), (88 + r.IntN(26)) % 97}[r.IntN(2)]
		return Clock(fmt.Sprintf("%02d:%02d", n/4, n%4*15))
	}
	s := &Schedule{Zone: zone, Closed: Dates{around.AddDate(0, 0, r.IntN(5)-2).Format(time.DateOnly)}}
	for range 1 + r.IntN(3) {
		s.Hours = append(s.Hours, Hours{slices.DeleteFunc(slices.Clone(weekdays), func(Weekday) bool { return r.IntN(4) == 0 }), clock(), clock()})
	}
	return s
}

// The model reads the clocks a quarter of an hour at a time, and goes by the latest time that they have shown.
func TestSchedulesFollowTheWallClockThroughItsChanges(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	for _, c := range []struct{ zone, day string }{
		{"Europe/Madrid", "2027-03-28"},
		{"Europe/Madrid", "2027-10-31"},
		{"America/Santiago", "2027-04-04"}, // Back from midnight, into the day before.
		{"America/Havana", "2027-11-07"},   // Midnight comes twice.
		{"America/Nuuk", "2027-03-28"},     // The last hour of a day is skipped.
		{"Australia/Lord_Howe", "2027-04-04"},
		{"Pacific/Apia", "2011-12-30"}, // The whole day is skipped.
	} {
		zone, err := loadZone(c.zone)
		require.NoError(t, err)
		day := at(t, c.day+"T00:00Z")
		for range 10 {
			s, start := randomSchedule(r, c.zone, day), day.AddDate(0, 0, -2)
			var (
				reached, promised time.Time
				counted           time.Duration
				was               bool
			)
			for now := start; now.Before(day.AddDate(0, 0, 2)); now = now.Add(quarter) {
				_, offset := now.In(zone).Zone()
				reached = latest(reached, now.Add(time.Duration(offset)*time.Second))
				open, until := s.At(now)
				require.Equal(t, worked(s, reached), open, "%v at %s", s, now)
				require.True(t, until.After(now) && (open == was || !now.Before(promised)), "%v changed at %s, before %s", s, now, promised)
				if was, promised = open, latest(promised, until); open {
					counted += quarter
					require.Equal(t, now.Add(quarter), s.After(start, counted), "%v", s)
				}
			}
		}
	}
}
