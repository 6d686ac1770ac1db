package simulating

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/desk"
	"allot/internal/httpapi"
	"allot/internal/simulate"
	"allot/tests/internal/rig"
)

// everyRule is a desk that uses each timed rule.
const everyRule = `{"seed": 7, "hours": 48, "settings": {"order": "due", "away_after_missed_offers": 2},
	"people": {"answer_seconds": 10, "decline": 0.1, "ignore": 0.1},
	"schedules": [{"id": "days", "zone": "Europe/Madrid", "hours": [{"days": ["mon", "tue", "wed"], "from": "08:00", "to": "20:00"}]}],
	"queues": [
		{"id": "chat", "strategy": "rotation", "offer_timeout_seconds": 30, "overflow_queue_id": "mail", "overflow_after_seconds": 120, "wrap_up_seconds": 20,
		 "release_when_away": "all", "targets": {"normal": 600}, "steps": [{"seconds": 20, "assignees": ["day"]}]},
		{"id": "mail", "mode": "pull", "idle_release_seconds": 300}],
	"assignees": [{"id": "day", "copies": 3, "capacity": 2, "queues": ["chat"], "schedule_id": "days", "presence_timeout_seconds": 30},
		{"id": "<b>&", "copies": 3, "queues": ["mail"]}],
	"arrivals": [{"queue_id": "chat", "channel": "chat", "per_hour": 40, "handle_seconds": 300},
		{"queue_id": "mail", "weight": 2, "per_hour": 10, "handle_seconds": 400, "schedule_id": "days"}]}`

func TestTimedRulesActAndTheSameSeedRepeats(t *testing.T) {
	t.Parallel()
	q, seen := question(t, everyRule), map[string]int{}
	q.Observe = func(e *desk.Event) {
		seen[string(e.Type)]++
		seen[e.Command]++
		if e.Type == desk.EventOfferExpired {
			require.Equal(t, *e.Was.Ticket.OfferExpiresAt, e.OccurredAt)
		}
		if e.Type == desk.EventTicketCreated && e.Ticket.Weight == 2 {
			require.True(t, e.OccurredAt.Hour() >= 7 && e.OccurredAt.Hour() < 19, e.OccurredAt)
		}
		if e.GaveTicket() && e.Assignee.WrapUpUntil != nil {
			require.False(t, e.OccurredAt.Before(*e.Assignee.WrapUpUntil))
		}
	}
	answer := rig.Must(q.Run(t.Context()))
	for _, what := range strings.Fields(`ticket.accepted ticket.declined ticket.offer_expired ticket.overflowed ticket.overdue ticket.released
		ticket.touched assignee.shift_started assignee.shift_ended next update_assignee`) {
		require.NotZero(t, seen[what], what)
	}
	require.Zero(t, seen["assignee.absent"])
	require.Empty(t, answer.Warnings)
	require.Equal(t, answer.Total.Created, answer.Total.Closed)
	for range 3 {
		require.Equal(t, answer, run(t, everyRule))
	}
	require.NotEqual(t, answer.Queues, run(t, strings.Replace(everyRule, `"seed": 7`, `"seed": 8`, 1)).Queues)

	// Other staff meet the same tickets, though they answer offers at other times and pass work on.
	other := run(t, strings.Replace(everyRule, `"copies": 3`, `"copies": 5`, 1))
	require.Equal(t, answer.Total.Created, other.Total.Created)
	require.Equal(t, answer.Total.HandleSeconds, other.Total.HandleSeconds)
	require.Less(t, other.Total.WaitSeconds.Mean, answer.Total.WaitSeconds.Mean)
}

// small is a sound scenario, but for one piece of its text.
func small(old, replacement string) string {
	return strings.Replace(`{"hours": 10, "queues": [{"id": "q"}], "assignees": [{"id": "a", "skills": ["Spanish"], "queues": ["q"]}],
		"arrivals": [{"queue_id": "q", "per_hour": 1, "handle_seconds": 1}, {"queue_id": "q", "per_hour": 20, "handle_seconds": 60}]}`, old, replacement, 1)
}

func TestADeskThatCanNeverDrainSaysWhy(t *testing.T) {
	t.Parallel()
	require.Empty(t, run(t, small("", "")).Warnings)
	for want, scenario := range map[string]string{
		"is 5.0, and the capacity of all members is 4":             small(`"per_hour": 20`, `"per_hour": 300`),
		"it has no members":                                        small(`"queues": ["q"]`, `"queues": []`),
		`the skill "spanish" (missing_skills), though one has "Sp`: small(`"per_hour": 20`, `"per_hour": 20, "skills": ["spanish"]`),
		"too_heavy":                small(`"per_hour": 20`, `"per_hour": 20, "weight": 5`),
		"[away] (none_available)":  small(`"id": "a"`, `"id": "a", "status": "away"`),
		"The backlog grew":         small(`"id": "q"`, `"id": "q", "pace_seconds": 600`),
		"stay unclosed":            small(`"hours": 10, "queues": [{"id": "q"`, `"hours": 1, "people": {"ignore": 1}, "queues": [{"id": "q", "offer_timeout_seconds": 86400`),
		"100000 tickets unclosed.": small(`"per_hour": 20`, `"per_hour": 1900000`),
	} {
		answer := run(t, scenario)
		warnings := strings.Join(answer.Warnings, "\n")
		require.Contains(t, warnings, "can never drain")
		require.Contains(t, warnings, want)
		require.LessOrEqual(t, answer.Total.Created-answer.Total.Closed, int64(simulate.MaxUnclosed))
		require.LessOrEqual(t, answer.Assignees[0].Occupancy, 1.0)
	}
	q := question(t, small(`"per_hour": 20`, `"per_hour": 20, "skills": ["fr"]`))
	q.Staff, q.Goal = "a", 0.8
	_, err := q.Run(t.Context())
	require.ErrorContains(t, err, `no number of copies of "a"`)
	require.ErrorContains(t, err, `the skill "fr"`)
}

func TestAMistakeNamesItsField(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{`"per_hour": 20`, `"per_hour": -1`, "arrivals[1].per_hour must be between"},
		{`"per_hour": 20`, `"per_hour": "20"`, "arrivals[1].per_hour must be a number"},
		{`"per_hour": 20`, `"per_hour": 1e7`, "arrivals[1].per_hour, over all the hours"},
		{`"per_hour": 20`, `"per_huor": 20`, "unknown field arrivals[1].per_huor"},
		{`"per_hour": 20, `, ``, "arrivals[1].per_hour is required"},
		{`"per_hour": 20`, `"per_hour": 20, "per_hour": 2`, "arrivals[1].per_hour is given twice"},
		{`"per_hour": 20`, `"per_hour": 20, "priority": "now"`, "arrivals[1].priority must be"},
		{`"per_hour": 20`, `"per_hour": 20, "weight": 0`, "arrivals[1].weight must be"},
		{`"per_hour": 20`, `"per_hour": 20, "schedule_id": "x"`, `arrivals[1].schedule_id: schedule "x" does not exist`},
		{`"queue_id": "q"`, `"queue_id": "x"`, `arrivals[0].queue_id: queue "x" does not exist`},
		{`"queues": ["q"]`, `"queues": ["q", "x"]`, `assignees[0].queues: queue "x" does not exist`},
		{`"id": "a"`, `"id": "a", "copies": 1e9`, "assignees[0].copies must be between"},
		{`"id": "a"`, `"id": "b", "copies": 10000}, {"id": "a", "copies": 2`, "assignees[1].copies brings"},
		{`"id": "a"`, `"id": "a", "capacity": -1`, "assignees[0].capacity must be"},
		{`"id": "a"`, `"name": "a"`, "assignees[0].id is required"},
		{`{"id": "q"}`, `{"id": "q"}, {"id": "q"}`, "queues[1].id"},
		{`{"id": "q"}`, `null`, "queues[0] must be an object"},
		{`{"id": "q"}`, `{"id": "q", "steps": [{"secs": 1}]}`, "unknown field queues[0].steps[0].secs"},
		{`{"id": "q"}`, `{"id": "q", "overflow_queue_id": "q"}`, "queues[0].overflow_queue_id"},
		{`"hours": 10`, `"hours": 1e9`, "hours must be between"},
		{`"hours": 10`, `"seed": 1`, "hours is required"},
		{`"hours": 10`, `"huors": 10`, "unknown field huors"},
		{`"hours": 10`, `"hours": 10, "settings": {"order": "x"}`, "settings.order must be"},
		{`"hours": 10`, `"hours": 10, "schedules": [{"id": "s", "zone": "Mars"}]`, "schedules[0].zone must be"},
		{`"hours": 10`, `"hours": 10, "people": {"decline": 2}`, "people.decline must be"},
		{`60}]}`, `60}]`, "the scenario is not valid JSON"},
	} {
		scenario, err := simulate.Parse([]byte(small(c[0], c[1])), httpapi.Decode)
		if err == nil {
			_, err = (&simulate.Simulation{Scenario: scenario}).Run(t.Context())
		}
		require.ErrorContains(t, err, c[2])
	}
}

func TestTheCommandNeedsNoStore(t *testing.T) {
	t.Parallel()
	plot := filepath.Join(t.TempDir(), "plot.svg")
	status, stdout, stderr := allot(t, everyRule, "--plot", plot)
	require.Zero(t, status, stderr)
	require.Contains(t, stdout, "Mean wait")
	require.Contains(t, stdout, "\n<b>&-2 ")
	var picture struct {
		Paths []struct {
			D string `xml:"d,attr"`
		} `xml:"path"`
	}
	require.NoError(t, xml.Unmarshal(rig.Must(os.ReadFile(plot)), &picture))
	require.Equal(t, 119, strings.Count(picture.Paths[len(picture.Paths)-1].D, "L"))

	status, stdout, stderr = allot(t, small(`"id": "a"`, `"id": "a", "capacity": 1`), "--json", "--staff", "a", "--goal", "0.9")
	require.Zero(t, status, stderr)
	var answer struct {
		Staff  int
		Queues []struct {
			ID    string `json:"queue_id"`
			Start time.Time
			Level float64 `json:"service_level"`
		}
		Assignees []struct{ Occupancy float64 }
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &answer))
	require.Equal(t, "2 q 2026-01-05", fmt.Sprint(answer.Staff, " ", answer.Queues[0].ID, " ", answer.Queues[0].Start.Format(time.DateOnly)))
	require.Greater(t, answer.Queues[0].Level, 0.9)
	require.InDelta(t, 1.0/6, answer.Assignees[1].Occupancy, 0.05)

	for want, args := range map[string][]string{
		"--goal": {"--staff", "a"}, "--goal must be": {"--staff", "a", "--goal", "80"}, "no assignee": {"--staff", "x", "--goal", "0.8"},
		"--from must be a date": {"--from", "monday", "--to", "2026-01-01"},
	} {
		status, _, stderr = allot(t, small("", ""), args...)
		require.NotZero(t, status)
		require.Contains(t, stderr, want)
	}
}
