package routing

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func sleepSoon(config *app.Config) { config.IdleAfter = 300 * time.Millisecond }

// stored reports whether a query finds a row of the workspace. It asks Postgres, as a request could do the waking.
func stored(t *testing.T, d *rig.Desk, workspace, query string, args ...any) (found bool) {
	query = `SELECT EXISTS (` + query + ` AND workspace_id = (SELECT id FROM allot_workspaces WHERE slug = $1))`
	require.NoError(t, d.DB.QueryRowContext(t.Context(), query, append([]any{workspace}, args...)...).Scan(&found))
	return found
}

// alarm is one kind of deadline, in a workspace that has the queue q and its member A, who holds the ticket "held".
type alarm struct {
	// set puts the deadline about that far ahead, by an edit if it is there already, and returns it.
	set  func(s *scene, in time.Duration) time.Time
	then client.EventType
}

func wholeSeconds(d time.Duration) client.Field[int] { return client.Set(int(d.Seconds())) }

func ahead(d time.Duration) time.Time { return time.Now().UTC().Add(d).Truncate(time.Second) }

func (s *scene) tune(patch client.QueuePatch) { s.ok(s.api.UpdateQueue(s.Context(), "q", patch)) }

// work gives A these hours, which are the same every day.
func (s *scene) work(from, to time.Time) {
	s.ok(s.api.UpdateSchedule(s.Context(), "s", client.SchedulePatch{Hours: client.Set([]client.Hours{client.Daily(from, to)})}))
	s.change("A", client.AssigneePatch{ScheduleID: client.Set("s")})
}

// waiting returns the ticket T, which it submits the first time.
func (s *scene) waiting() client.Ticket {
	if _, err := s.api.Ticket(s.Context(), "T", client.Strong); err != nil {
		return s.submit("T", client.NewTicket{})
	}
	return s.ticket("T")
}

var alarms = map[string]alarm{
	"a shift starts": {func(s *scene, in time.Duration) time.Time {
		at := ahead(in)
		s.work(at, at.Add(time.Hour))
		return at
	}, client.EventShiftStarted},
	"a shift ends": {func(s *scene, in time.Duration) time.Time {
		at := ahead(in)
		s.work(ahead(-time.Hour), at)
		return at
	}, client.EventShiftEnded},
	"away until": {func(s *scene, in time.Duration) time.Time {
		at := ahead(in)
		s.change("A", client.AssigneePatch{Status: client.Set(client.Away), AwayUntil: client.Set(at)})
		s.waiting()
		return at
	}, client.EventTicketAssigned},
	"presence": {func(s *scene, in time.Duration) time.Time {
		s.change("A", client.AssigneePatch{PresenceTimeoutSeconds: wholeSeconds(in)})
		events := s.history("", client.EventAssigneeUpdated)
		return events[len(events)-1].RecordedAt.Add(in)
	}, client.EventAssigneeAbsent},
	"a snooze": {func(s *scene, in time.Duration) time.Time {
		if s.ticket("held").Status == client.Parked {
			s.ok(s.api.Assign(s.Context(), "held", client.Give{Holder: client.IfRoom("A")}))
		}
		return *s.ok(s.api.Park(s.Context(), "held", client.Change{Until: ahead(in)})).Ticket.ParkedUntil
	}, client.EventTicketReopened},
	"due": {func(s *scene, in time.Duration) time.Time {
		return *s.ok(s.api.UpdateTicket(s.Context(), "held", client.TicketPatch{DueAt: client.Set(ahead(in))})).Ticket.DueAt
	}, client.EventTicketOverdue},
	"idleness": {func(s *scene, in time.Duration) time.Time {
		touched := s.ok(s.api.Touch(s.Context(), "held", client.Change{})).Ticket.UpdatedAt
		s.tune(client.QueuePatch{IdleReleaseSeconds: wholeSeconds(in)})
		return touched.Add(in)
	}, client.EventTicketReleased},
	"grace": {func(s *scene, in time.Duration) time.Time {
		s.status("A", client.Available)
		s.status("A", client.Away)
		s.tune(client.QueuePatch{ReleaseWhenAway: client.Set(client.ReleaseAll), AwayGraceSeconds: wholeSeconds(in)})
		events := s.history("", client.EventAssigneeUpdated)
		return events[len(events)-1].RecordedAt.Add(in)
	}, client.EventTicketReleased},
	"wrap-up": {func(s *scene, in time.Duration) time.Time {
		at := ahead(in)
		s.change("A", client.AssigneePatch{WrapUpUntil: client.Set(at)})
		s.waiting()
		return at
	}, client.EventTicketAssigned},
	"a step": {func(s *scene, in time.Duration) time.Time {
		s.tune(client.QueuePatch{Steps: client.Set([]client.Step{{Seconds: int(in.Seconds()), Assignees: []string{"B"}}})})
		return s.waiting().QueuedAt.Add(in)
	}, client.EventTicketAssigned},
	"the pace": {func(s *scene, in time.Duration) time.Time {
		s.tune(client.QueuePatch{PaceSeconds: wholeSeconds(time.Hour)})
		given := s.submit(fmt.Sprint(in), client.NewTicket{Holder: client.IfRoom("A")})
		s.waiting()
		s.tune(client.QueuePatch{PaceSeconds: wholeSeconds(in)})
		return given.UpdatedAt.Add(in)
	}, client.EventTicketAssigned},
}

func TestASleepingWorkspaceWakesForEveryKindOfDeadline(t *testing.T) {
	t.Parallel()
	d := rig.New(t, sleepSoon)
	tests := map[string]func(*testing.T){}
	for name, alarm := range alarms {
		id := fmt.Sprint("w", len(tests))
		tests[name] = func(t *testing.T) {
			rig.Must(d.CreateWorkspace(t.Context(), client.Workspace{ID: id}))
			s := &scene{t, d.In(id), ""}
			s.ok(s.api.CreateSchedule(t.Context(), client.NewSchedule{ID: "s"}))
			s.queue("q", client.NewQueue{})
			s.member("A", 4, available)
			s.submit("held", client.NewTicket{Holder: client.IfRoom("A")})
			await := func(what, query string, args ...any) {
				rig.Await(t, what, func() bool { return stored(t, d, id, query, args...) })
			}

			await("sleep until the deadline", `SELECT FROM allot_leases WHERE holder IS NULL AND wake_at = $2`, alarm.set(s, time.Hour))
			head := rig.Must(s.api.Head(t.Context()))
			// This is far enough ahead to sleep again, unless the machine is slow.
			at := alarm.set(s, 5*time.Second)
			await(string(alarm.then), `SELECT 1 FROM allot_events WHERE type = $2 AND sequence > $3 AND now() >= $4 AND body LIKE '%"actor":"router"%'`, alarm.then, head, at)
			events := s.history("", alarm.then)
			require.False(t, events[len(events)-1].RecordedAt.Before(at), "it came early")
			require.Empty(t, rig.Must(s.api.Verify(t.Context())).Violations)
		}
	}
	rig.Together(t, tests)
}

func TestNextIsNotEmptyForATicketThatARefusedCallerPicked(t *testing.T) {
	t.Parallel()
	const rounds = 40
	s := newScene(t, rig.New(t).Node)
	s.queue("q", client.NewQueue{Mode: client.Pull})
	s.member("A", rounds, available)
	s.member("stale", 1, available)

	var refused sync.WaitGroup
	done := make(chan struct{})
	defer refused.Wait()
	defer close(done)
	for range 4 {
		refused.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					_, _ = s.api.Do(t.Context(), "POST", client.AssigneePath(s.id("stale"))+"/next", []byte(`{"update_id":99}`))
				}
			}
		})
	}
	for round := range rounds {
		ticket := s.submit(fmt.Sprint(round), client.NewTicket{})
		given := s.ok(s.api.Next(t.Context(), s.id("A"), client.OfQueue{})).Ticket
		require.NotNil(t, given, "round %d", round)
		require.Equal(t, ticket.ID, given.ID)
	}
}

// The earliest and latest times that a caller can give are stored as deadlines too.
func TestDeadlinesAtTheEndsOfTime(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	s := &scene{t, d.Client, ""}
	for id, due := range map[string]string{"first": "0001-01-01T00:00:00Z", "fine": "2999-01-01T00:00:00.9999999Z", "last": "9999-12-31T23:59:59Z"} {
		raw := rig.Must(d.Do(t.Context(), "POST", "/v1/tickets", fmt.Appendf(nil, `{"id":%q,"due_at":%q}`, id, due)))
		require.Equal(t, 201, raw.HTTPStatus, "%s", raw.Body)
	}
	s.first("first", client.EventTicketOverdue)
	require.False(t, s.ticket("last").Overdue)
	d.RequireSound()
}

func TestHeartbeatsCountWhileTheWorkspaceSleeps(t *testing.T) {
	t.Parallel()
	const timeout = 6 * time.Second
	d := rig.New(t, sleepSoon)
	rig.Must(d.CreateWorkspace(t.Context(), client.Workspace{ID: "w"}))
	s := &scene{t, d.In("w"), ""}
	s.queue("q", client.NewQueue{})
	s.member("A", 1, client.NewAssignee{PresenceTimeoutSeconds: int(timeout.Seconds())})
	first := s.history("", client.EventAssigneeCreated)[0].RecordedAt.Add(timeout)
	rig.Await(t, "sleep beyond the first timeout", func() bool {
		s.ok(s.api.Heartbeat(t.Context(), "A"))
		return stored(t, d, "w", `SELECT FROM allot_leases WHERE holder IS NULL AND wake_at > $2`, first)
	})
	require.Empty(t, s.history("", client.EventAssigneeAbsent))
}
