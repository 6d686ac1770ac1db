package routing

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

var (
	everyDay = []string{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}
	always   = []client.Hours{{Days: everyDay, From: "00:00", To: "24:00"}}
)

// schedule returns the id.
func (s *scene) schedule(name string, schedule client.NewSchedule) string {
	s.Helper()
	schedule.ID = s.id(name)
	return s.ok(s.api.CreateSchedule(s.Context(), schedule)).Schedule.ID
}

func (s *scene) changeSchedule(name string, patch client.SchedulePatch) {
	s.Helper()
	s.ok(s.api.UpdateSchedule(s.Context(), s.id(name), patch))
}

func (s *scene) deleteSchedule(name string) (client.Result, error) {
	return s.api.DeleteSchedule(s.Context(), s.id(name), client.Note{})
}

func TestSchedules(t *testing.T) {
	play(t, map[string]func(*scene){
		"create, change, delete and create again": func(s *scene) {
			hours := []client.Hours{{Days: []string{"mon", "tue"}, From: "22:00", To: "06:00:30"}}
			body := client.NewSchedule{ID: s.id("S"), Zone: "Europe/Madrid", Hours: hours, Closed: []string{"2027-01-06"}}
			want := client.Schedule{ID: body.ID, Zone: body.Zone, Hours: hours, Closed: body.Closed, Version: 1}
			logged := func(result client.Result, what client.EventType) client.Event {
				event := rig.Must(s.api.Events(s.Context(), client.EventQuery{After: result.Sequence - 1, Limit: 1})).Items[0]
				require.Equal(s, what, event.Type)
				require.Equal(s, want, *event.Schedule)
				require.Equal(s, want, *result.Schedule)
				return event
			}
			created := s.ok(s.api.CreateSchedule(s.Context(), body))
			require.Equal(s, http.StatusCreated, created.HTTPStatus)
			logged(created, client.EventScheduleCreated)
			s.refused(client.AlreadyExists)(s.api.CreateSchedule(s.Context(), body))

			want.Closed, want.Version = []string{}, 2
			patch := client.SchedulePatch{Closed: client.Null[[]string](), Version: 1}
			updated := logged(s.ok(s.api.UpdateSchedule(s.Context(), body.ID, patch)), client.EventScheduleUpdated)
			require.JSONEq(s, `{"closed":["2027-01-06"],"version":1}`, string(updated.Before.Schedule))
			s.refused(client.StaleVersion)(s.api.UpdateSchedule(s.Context(), body.ID, patch))
			s.bothSources(func(fresh client.Freshness, source client.Source) {
				view := rig.Must(s.api.Schedule(s.Context(), body.ID, fresh))
				require.Equal(s, want, view.Schedule)
				require.Equal(s, source, view.Projection.Source)
				require.Contains(s, rig.Must(s.api.Schedules(s.Context(), client.Paging{}, fresh)).Items, want)
			})

			want.Deleted, want.Version = true, 3
			logged(s.ok(s.deleteSchedule("S")), client.EventScheduleDeleted)
			s.bothSources(func(fresh client.Freshness, _ client.Source) {
				_, err := s.api.Schedule(s.Context(), body.ID, fresh)
				require.Equal(s, client.NotFound, client.CodeOf(err))
				require.NotContains(s, rig.Must(s.api.Schedules(s.Context(), client.Paging{}, fresh)).Items, want)
			})
			require.Equal(s, "schedule", s.refused(client.NotFound)(s.api.CreateAssignee(s.Context(), client.NewAssignee{ScheduleID: body.ID})).Resource)
			s.refused(client.NotFound)(s.api.CreateQueue(s.Context(), client.NewQueue{ScheduleID: body.ID}))
			require.EqualValues(s, 4, s.ok(s.api.CreateSchedule(s.Context(), body)).Schedule.Version)
		},
		"one in use stays": func(s *scene) {
			id := s.schedule("S", client.NewSchedule{})
			s.member("A", 1, client.NewAssignee{Queues: []string{}, ScheduleID: id})
			s.refused(client.InvalidState)(s.deleteSchedule("S"))
			s.queue("q", client.NewQueue{ScheduleID: id})
			s.ok(s.api.RemoveAssignee(s.Context(), s.id("A"), client.Note{}))
			s.refused(client.InvalidState)(s.deleteSchedule("S"))
			s.ok(s.deleteQueue("q"))
			s.ok(s.deleteSchedule("S"))
			s.member("A", 1, client.NewAssignee{Queues: []string{}})
			require.True(s, s.assignee("A").OnShift)
		},
		"setting one sets on_shift in the same commit": func(s *scene) {
			never := s.schedule("never", client.NewSchedule{})
			s.queue("q", client.NewQueue{})
			s.member("A", 1, client.NewAssignee{ScheduleID: never})
			s.submitAll("T")
			s.waits("T", client.NoneAvailable)
			s.blocked("T", "A", "off_shift")
			for _, step := range []struct {
				id   client.Field[string]
				want client.EventType
			}{
				{client.Set(s.schedule("always", client.NewSchedule{Hours: always})), client.EventShiftStarted},
				{client.Set(never), client.EventShiftEnded},
				{client.Null[string](), client.EventShiftStarted},
			} {
				answer := s.ok(s.api.UpdateAssignee(s.Context(), s.id("A"), client.AssigneePatch{ScheduleID: step.id}))
				require.Equal(s, step.want == client.EventShiftStarted, answer.Assignee.OnShift)
				require.Equal(s, answer.Sequence, s.await("A", answer.Sequence-1, step.want).Sequence)
				s.expect(held{"T": "A"})
			}
		},
		"a shift starts and ends on the zone's clock": func(s *scene) {
			const zone = "Asia/Kathmandu"
			s.queue("q", client.NewQueue{})
			s.member("A", 1, client.NewAssignee{ScheduleID: s.schedule("S", client.NewSchedule{Zone: zone})})
			s.submitAll("T")
			start := in(2 * time.Second).Truncate(time.Second).In(rig.Must(time.LoadLocation(zone)))
			until := func(end time.Time) {
				s.changeSchedule("S", client.SchedulePatch{Hours: client.Set([]client.Hours{client.Daily(start, end)})})
			}
			until(start.Add(time.Hour))
			s.notBefore(start, s.await("A", 0, client.EventShiftStarted))
			s.expect(held{"T": "A"})
			end := in(2 * time.Second).Truncate(time.Second).In(start.Location())
			until(end)
			s.notBefore(end, s.await("A", 0, client.EventShiftEnded))
			require.Equal(s, 1, s.load("A"), "they keep what they hold")
			require.Len(s, s.events("A", 0, client.EventShiftStarted, client.EventShiftEnded), 2)
		},
		"closing the day on which a night began ends it": func(s *scene) {
			// Whatever the time, these hours began yesterday or today, and run past midnight.
			began := time.Now().UTC().Add(-12 * time.Hour)
			night := client.Daily(began, began.Add(-time.Second))
			s.member("A", 1, client.NewAssignee{Queues: []string{}, ScheduleID: s.schedule("S", client.NewSchedule{Hours: []client.Hours{night}})})
			s.changeSchedule("S", client.SchedulePatch{Closed: client.Set([]string{began.AddDate(0, 0, 1).Format(time.DateOnly)})})
			s.reach(time.Now())
			require.True(s, s.assignee("A").OnShift)
			s.changeSchedule("S", client.SchedulePatch{Closed: client.Set([]string{began.Format(time.DateOnly)})})
			s.await("A", 0, client.EventShiftEnded)
		},
	})
}

// In 2030 Madrid's clocks go from 02:00 to 03:00 on Sunday 31 March, and from 03:00 to 02:00 on Sunday 27 October.
func TestTargetsCountInASchedulesHours(t *testing.T) {
	due := func(days []string, from, to string, closed []string, created string, target time.Duration, want string) func(*scene) {
		return func(s *scene) {
			id := s.schedule("S", client.NewSchedule{Zone: "Europe/Madrid", Hours: []client.Hours{{Days: days, From: from, To: to}}, Closed: closed})
			s.queue("q", client.NewQueue{ScheduleID: id, Targets: map[client.Priority]int{client.Normal: int(target.Seconds())}})
			ticket := s.submit("T", client.NewTicket{CreatedAt: rig.Must(time.Parse(time.RFC3339, created))})
			require.Equal(s, new(rig.Must(time.Parse(time.RFC3339, want)).UTC()), ticket.DueAt)
		}
	}
	weekdays, saturday, sunday := everyDay[:5], []string{"sat"}, []string{"sun"}
	play(t, map[string]func(*scene){
		"within a day":       due(weekdays, "09:00", "17:00", nil, "2030-01-04T10:00:00+01:00", time.Hour, "2030-01-04T11:00:00+01:00"),
		"up to closing time": due(weekdays, "09:00", "17:00", nil, "2030-01-04T16:00:00+01:00", time.Hour, "2030-01-04T17:00:00+01:00"),
		"over a weekend":     due(weekdays, "09:00", "17:00", nil, "2030-01-04T16:00:00+01:00", 2*time.Hour, "2030-01-07T10:00:00+01:00"),
		"over a closed day":  due(weekdays, "09:00", "17:00", []string{"2030-01-07"}, "2030-01-05T12:00:00+01:00", time.Hour, "2030-01-08T10:00:00+01:00"),
		"a night belongs to the day on which it starts": due(weekdays, "22:00", "06:00", []string{"2030-01-05"},
			"2030-01-05T05:00:00+01:00", 2*time.Hour, "2030-01-07T23:00:00+01:00"),
		"a short night":              due(saturday, "22:00", "06:00", nil, "2030-03-30T12:00:00+01:00", 8*time.Hour, "2030-04-06T23:00:00+02:00"),
		"a long night":               due(saturday, "22:00", "06:00", nil, "2030-10-26T12:00:00+02:00", 9*time.Hour, "2030-10-27T06:00:00+01:00"),
		"a start that is skipped":    due(sunday, "02:30", "24:00", nil, "2030-03-30T12:00:00+01:00", time.Minute, "2030-03-31T03:01:00+02:00"),
		"a start that comes twice":   due(sunday, "02:30", "24:00", nil, "2030-10-26T12:00:00+02:00", time.Minute, "2030-10-27T02:31:00+02:00"),
		"an ending that comes twice": due(sunday, "02:00", "02:30", nil, "2030-10-26T12:00:00+02:00", 31*time.Minute, "2030-11-03T02:01:00+01:00"),
		"hours that never come": func(s *scene) {
			s.queue("q", client.NewQueue{ScheduleID: s.schedule("S", client.NewSchedule{}), Targets: map[client.Priority]int{client.Normal: 1}})
			require.Nil(s, s.submit("T", client.NewTicket{}).DueAt)
		},
	})
}
