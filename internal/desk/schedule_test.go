package desk

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func daily(zone string, from, to Clock) *Schedule {
	return &Schedule{Zone: zone, Hours: Week{{weekdays, from, to}}}
}

func at(t *testing.T, text string) time.Time {
	var parsed Time
	require.NoError(t, parsed.UnmarshalText([]byte(text)))
	return time.Time(parsed)
}

// Madrid skips 02:00 to 03:00 on 2027-03-28, and repeats it on 2027-10-31.
func TestWhenAScheduleIsOpen(t *testing.T) {
	nights := &Schedule{Zone: "Europe/Madrid", Hours: Week{{[]Weekday{"mon", "tue"}, "22:00", "06:00"}}, Closed: Dates{"2027-01-05"}}
	for name, c := range map[string]struct {
		schedule *Schedule
		now      string
		open     bool
		until    string
	}{
		"before":                          {nights, "2027-01-04T21:59:59+01:00", false, "2027-01-04T22:00+01:00"},
		"at the start":                    {nights, "2027-01-04T22:00+01:00", true, "2027-01-05T06:00+01:00"},
		"into a closed day":               {nights, "2027-01-05T05:00+01:00", true, "2027-01-05T06:00+01:00"},
		"the hours of a closed day":       {nights, "2027-01-05T06:00+01:00", false, "2027-01-11T22:00+01:00"},
		"to midnight":                     {daily("Asia/Kathmandu", "18:00", "24:00"), "2027-01-04T23:00+05:45", true, "2027-01-05T00:00+05:45"},
		"a start that is skipped":         {daily("Europe/Madrid", "02:30", "04:00"), "2027-03-28T01:00+01:00", false, "2027-03-28T03:00+02:00"},
		"an end that is skipped":          {daily("Europe/Madrid", "01:00", "02:30"), "2027-03-28T01:00+01:00", true, "2027-03-28T03:00+02:00"},
		"hours that are all skipped":      {daily("Europe/Madrid", "02:10", "02:50"), "2027-03-28T01:00+01:00", false, "2027-03-29T02:10+02:00"},
		"a start that is repeated":        {daily("Europe/Madrid", "02:30", "04:00"), "2027-10-31T01:00+02:00", false, "2027-10-31T02:30+02:00"},
		"an end that is repeated":         {daily("Europe/Madrid", "01:00", "02:30"), "2027-10-31T02:10+01:00", false, "2027-11-01T01:00+01:00"},
		"a midnight that is skipped":      {daily("America/Santiago", "00:00", "08:00"), "2027-09-04T23:00-04:00", false, "2027-09-05T01:00-03:00"},
		"a change of half an hour":        {daily("Australia/Lord_Howe", "02:15", "05:00"), "2027-10-03T01:00+10:30", false, "2027-10-03T02:30+11:00"},
		"the turn of a distant leap year": {daily("Europe/Madrid", "09:00", "17:00"), "2040-12-31T18:00+01:00", false, "2041-01-01T09:00+01:00"},
		"hours that join and overlap": {
			&Schedule{Zone: "UTC", Hours: Week{{[]Weekday{"tue"}, "00:00", "03:00"}, {[]Weekday{"mon"}, "12:00", "24:00"}, {[]Weekday{"mon"}, "09:00", "13:00:30"}}},
			"2027-01-04T09:00Z", true, "2027-01-05T03:00Z",
		},
	} {
		open, until := c.schedule.At(at(t, c.now))
		require.Equal(t, c.open, open, name)
		require.Equal(t, at(t, c.until), until, name)
	}
}

func TestAScheduleThatNeverChangesIsAskedAgainLater(t *testing.T) {
	for want, schedule := range map[bool]*Schedule{true: daily("America/New_York", "00:00", "24:00"), false: {Zone: "UTC"}} {
		open, until := schedule.At(noon)
		require.Equal(t, want, open)
		require.Greater(t, until.Sub(noon), 7*24*time.Hour)
	}
}

func TestTargetsCountOnlyOpenHours(t *testing.T) {
	office := &Schedule{Zone: "Europe/Madrid", Hours: Week{{weekdays[1:6], "09:00", "17:00"}, {weekdays[1:6], "10:00", "11:00"}}, Closed: Dates{"2027-01-11"}}
	for name, c := range map[string]struct {
		schedule *Schedule
		start    string
		hours    time.Duration
		want     string
	}{
		"within a day":               {office, "2027-01-04T09:30+01:00", 2, "2027-01-04T11:30+01:00"},
		"to the very end of it":      {office, "2027-01-04T03:00+01:00", 8, "2027-01-04T17:00+01:00"},
		"over a weekend and holiday": {office, "2027-01-08T16:00+01:00", 2, "2027-01-12T10:00+01:00"},
		"a day of 23 hours":          {daily("Europe/Madrid", "00:00", "24:00"), "2027-03-28T00:00+01:00", 24, "2027-03-29T01:00+02:00"},
	} {
		require.Equal(t, at(t, c.want), c.schedule.After(at(t, c.start), c.hours*time.Hour), name)
	}
	require.Zero(t, daily("UTC", "09:00", "09:00:01").After(noon, 24*time.Hour), "it would take centuries")
}

// The clocks are read a minute at a time, which knows nothing of offsets.
func TestAWallTimeIsWhenTheClocksFirstReachIt(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for _, name := range []string{"Europe/Madrid", "America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca", "Pacific/Chatham", "America/Nuuk"} {
		zone, err := loadZone(name)
		require.NoError(t, err)
		change := noon.AddDate(-4, 0, 0).In(zone)
		for range 4 {
			if _, change = change.ZoneBounds(); change.IsZero() {
				break
			}
			shown := func(t time.Time) time.Time {
				local := t.In(zone)
				return time.Date(local.Year(), local.Month(), local.Day(), local.Hour(), local.Minute(), 0, 0, time.UTC)
			}
			for range 20 {
				wall, want := shown(change).Add(time.Duration(r.IntN(240)-120)*time.Minute), change.Add(-6*time.Hour)
				for shown(want).Before(wall) {
					want = want.Add(time.Minute)
				}
				require.Equal(t, want.UTC(), Instant(wall, zone), "%s in %s", wall, name)
			}
		}
	}
}
