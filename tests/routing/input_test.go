package routing

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

// repeated joins n copies of a piece of JSON, with each one's number in place of #.
func repeated(n int, piece string) string {
	pieces := make([]string, n)
	for i := range pieces {
		pieces[i] = strings.ReplaceAll(piece, "#", fmt.Sprint(i))
	}
	return strings.Join(pieces, ",")
}

func TestBadInputIsRefusedByName(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	s := &scene{t, d.Client, ""}
	s.queue("q", pull)
	s.member("A", 1, available)
	s.hand("A", "T")
	s.schedule("S", client.NewSchedule{})
	head := s.head()

	// Each is a field, and then the values that it must refuse.
	steps := []string{
		"steps", `{}`, `[1]`, `[null]`, `[{"seconds":0}]`, `[{"seconds":31622401}]`, `[{},{"seconds":1}]`, `[{"skills":["de"]}]`, `[{"assignees":"A"}]`,
		`[{"assignees":[null]}]`, `[{"skill_levels":{"es":11}}]`, `[{"queues":[""]}]`,
	}
	numbers := []string{`[]`, `"x"`, `{"x":-1}`, `{"x":1.5}`, `{"x":"1"}`, `{"x":null}`, `{"":1}`, `{" x":1}`, `{"x\u0000":1}`, `{"x":1,"x":2}`}
	times := []string{`"tomorrow"`, `"2030-01-01T00:00:00"`, `1`, `""`}
	seconds := []string{`-1`, `1.5`, `"1"`, `31622401`}
	field := func(name string, values ...string) []string { return append([]string{name}, values...) }
	for requests, fields := range map[string][][]string{
		"POST /v1/assignees, PATCH /v1/assignees/A": {
			field("presence_timeout_seconds", append(seconds, `0`)...),
			field("channel_limits", numbers...),
			field("skill_levels", append(numbers, `{"x":0}`, `{"x":11}`)...),
			field("away_until", times...),
			field("wrap_up_until", times...),
			{"schedule_id", `""`, `true`},
			{"present", `true`},
			{"on_shift", `true`},
			{"channel_loads", `{}`},
			{"missed_offers", `0`},
		},
		"POST /v1/assignees":                    {{"away_until", `"2030-01-01T00:00:00Z"`}},
		"POST /v1/tickets, PATCH /v1/tickets/T": {steps, field("due_at", times...), {"channel", `""`, `["chat"]`}, {"overdue", `true`}, {"parked_until", `null`}},
		"PATCH /v1/tickets/T":                   {{"channel", `"chat"`}},
		"POST /v1/queues, PATCH /v1/queues/q": {
			steps,
			{"mode", `"both"`, `1`, `""`},
			{"release_when_away", `"some"`, `true`},
			{"targets", `[]`, `{"soon":1}`, `{"low":0}`, `{"low":null}`, `{"low":31622401}`, `{"low":1,"LOW":2}`},
			field("pace_seconds", seconds...),
			field("wrap_up_seconds", seconds...),
			field("away_grace_seconds", seconds...),
			field("idle_release_seconds", seconds...),
			field("hold_room_after_seconds", seconds...),
		},
		"POST /v1/schedules, PATCH /v1/schedules/S": {
			{"zone", `"Mars/Olympus"`, `"Local"`, `"europe/madrid"`, `"Europe"`, `"+01:00"`, `""`, `1`},
			{"closed", `"2027-01-06"`, `["2027-02-30"]`, `["6 January"]`, `[null]`},
			{
				"hours", `{}`, `[null]`, `[{"days":[],"from":"09:00","to":"17:00"}]`, `[{"days":["someday"],"from":"09:00","to":"17:00"}]`,
				`[{"days":["mon"],"from":"09:00"}]`, `[{"days":["mon"],"from":"09:00","to":"24:01"}]`, `[{"days":["mon"],"from":"9am","to":"17:00"}]`,
				`[{"days":["mon"],"from":"09:60","to":"17:00"}]`, `[{"days":["mon"],"from":"09:00","to":"09:00:00"}]`, `[{"days":["mon"],"from":9,"to":17}]`,
			},
		},
		"PATCH /v1/settings":                                      {{"order", `"newest"`, `1`}, {"away_after_missed_offers", `0`, `1001`}, {"keep_days", `-1`, `0`, `36501`}},
		"POST /v1/tickets/T/park":                                 {field("until", times...)},
		"POST /v1/tickets/T/release":                              {{"queue_id", `""`}, {"skills", `"de"`, `[null]`}},
		"POST /v1/tickets/T/reopen, POST /v1/tickets/T/assign":    {{"if_eligible", `"yes"`}},
		"POST /v1/assignees/A/next, POST /v1/assignees/A/release": {{"queue_id", `""`, `["q"]`}, {"Pick", `{}`}},
		"POST /v1/assignees/A/heartbeat":                          {{"present", `true`}},
	} {
		for request := range strings.SplitSeq(requests, ", ") {
			for _, field := range fields {
				for _, value := range field[1:] {
					t.Run(request+" "+field[0]+" "+value, func(t *testing.T) {
						answer := (&scene{t, d.Client, ""}).send(http.StatusBadRequest, request, `{"`+field[0]+`":`+value+`}`)
						require.Contains(t, answer["detail"], field[0])
						require.NotRegexp(t, `desk\.|json:|Go `, answer["detail"])
					})
				}
			}
		}
	}
	require.Equal(t, head, s.head())
}

func TestEachListAndMapTakesItsStatedLimitAndNoMore(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	s := &scene{t, d.Client, ""}
	s.queue("q", pull)
	for _, c := range []struct {
		path, around, piece string
		limit               int
	}{
		{"assignees", `{"skill_levels":{%s}}`, `"s#":10`, 100},
		{"assignees", `{"channel_limits":{%s}}`, `"c#":10000`, 100},
		{"tickets", `{"steps":[%s]}`, `{"seconds":31622400}`, 5},
		{"queues", `{"steps":[%s]}`, `{"seconds":1}`, 5},
		{"queues", `{"steps":[{"assignees":[%s]}]}`, `"a#"`, 100},
		{"queues", `{"steps":[{"queues":[%s]}]}`, `"q"`, 100},
		{"tickets", `{"steps":[{"skill_levels":{%s}}]}`, `"s#":1`, 100},
		{"schedules", `{"hours":[%s]}`, `{"days":["mon"],"from":"00:00","to":"24:00"}`, 100},
		{"schedules", `{"closed":[%s]}`, `"` + time.Now().Format(time.DateOnly) + `"`, 1000},
	} {
		s.send(http.StatusCreated, "POST /v1/"+c.path, fmt.Sprintf(c.around, repeated(c.limit, c.piece)))
		refusal := s.send(http.StatusBadRequest, "POST /v1/"+c.path, fmt.Sprintf(c.around, repeated(c.limit+1, c.piece)))
		require.Contains(t, refusal["detail"], fmt.Sprint("at most ", c.limit))
	}
	d.RequireSound()
}

func TestOddIDsAreChannelsAndSkillsLikeAnyOther(t *testing.T) {
	t.Parallel()
	const odd = `a"b\c/é: {1}`
	d := rig.New(t)
	s := &scene{t, d.Client, ""}
	s.queue("q", client.NewQueue{})
	s.member("A", 4, client.NewAssignee{
		ChannelLimits: map[string]int{odd: 1, "7": 0}, SkillLevels: map[string]int{odd: 2}, ScheduleID: s.schedule(odd, client.NewSchedule{Hours: always}),
	})
	s.send(http.StatusCreated, "POST /v1/tickets", `{"id":"numbered","queue_id":"q","channel":7}`)
	for _, name := range []string{"T1", "T2"} {
		s.submit(name, client.NewTicket{Channel: odd, Steps: []client.Step{{SkillLevels: map[string]int{odd: 2}}}})
	}
	s.expect(held{"numbered": "", "T1": "A", "T2": ""})
	s.bothSources(func(fresh client.Freshness, _ client.Source) {
		require.Equal(t, map[string]int{odd: 1}, rig.Must(d.Assignee(t.Context(), "A", fresh)).Assignee.ChannelLoads)
		require.Equal(t, always, rig.Must(d.Schedule(t.Context(), odd, fresh)).Schedule.Hours)
	})
	d.RequireSound()
}
