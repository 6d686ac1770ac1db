package desk

import (
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
)

// FuzzSchedule holds that a schedule which is accepted is stored whole, and that At and After agree with each other at any time.
func FuzzSchedule(f *testing.F) {
	for i, seed := range []string{
		`{}`, `{"zone":"Europe/Madrid","hours":[{"days":["Monday","tue"],"from":"9:00","to":"24:00"}],"closed":["2027-01-06"]}`,
		`{"zone":"Pacific/Apia","hours":[{"days":["fri","sat"],"from":"22:00","to":"06:00"},{"days":["sat"],"from":"24:00","to":"00:30"}]}`,
		`{"zone":"America/Nuuk","hours":[{"days":["sat","sun"],"from":"23:00","to":"23:59"}],"closed":[]}`,
	} {
		f.Add([]byte(seed), uint32(1_325_000_000+i*160_000_000))
	}
	f.Fuzz(func(t *testing.T, body []byte, seconds uint32) {
		command := &CreateSchedule{ID: "s"}
		if json.Unmarshal(body, command, json.RejectUnknownMembers(true)) != nil || command.Check() != nil {
			return
		}
		now := time.Unix(int64(seconds)+1, 0).UTC()
		decision := Decide(command, entityList{}, now, 0)
		require.Nil(t, decision.Refusal)
		record := &Record{Type: EventScheduleCreated}
		record.Decode(decision.Events[0].AppendPacked(nil))
		require.NoError(t, record.err)
		s := record.event.Schedule
		require.Nil(t, Differences(s, decision.Answer.Schedule))

		open, until := s.At(now)
		require.True(t, until.After(now))
		stillOpen, _ := s.At(until.Add(-time.Microsecond))
		require.Equal(t, open, stillOpen, "it changes before %v", until)
		if due := s.After(now, time.Second); open {
			require.Equal(t, now.Add(time.Second), due)
		} else if !due.IsZero() {
			require.True(t, due.After(until), "it is due at %v, and closed until %v", due, until)
			worked, _ := s.At(due.Add(-time.Microsecond))
			require.True(t, worked)
		}
	})
}
