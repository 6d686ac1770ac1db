package routing

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/internal/app"
	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func timeout(seconds int) client.AssigneePatch {
	return client.AssigneePatch{PresenceTimeoutSeconds: client.Set(seconds)}
}

func (s *scene) beat(name string) client.Result {
	s.Helper()
	return s.ok(s.api.Heartbeat(s.Context(), s.id(name)))
}

// silent adds a member who is absent, and whom a heartbeat will keep present.
func (s *scene) silent(name string) {
	s.Helper()
	s.member(name, 4, client.NewAssignee{PresenceTimeoutSeconds: 1})
	s.await(name, 0, client.EventAssigneeAbsent)
	s.change(name, timeout(long))
}

func TestPresence(t *testing.T) {
	play(t, map[string]func(*scene){
		"silence stops routing, and a heartbeat starts it": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.silent("A")
			gone := s.await("A", 0, client.EventAssigneeAbsent)
			s.notBefore(s.await("A", 0, client.EventAssigneeCreated).RecordedAt.Add(time.Second), gone)
			require.Equal(s, client.Available, gone.Assignee.Status)
			require.JSONEq(s, `{"present":true,"update_id":0}`, string(gone.Before.Assignee))
			s.submitAll("T")
			s.waits("T", client.NoneAvailable)
			s.blocked("T", "A", "absent")
			require.Empty(s, s.next("A", ""))

			before := s.assignee("A")
			back := s.beat("A")
			require.True(s, back.Assignee.Present)
			require.Equal(s, before.UpdateID+1, back.Assignee.UpdateID)
			require.Equal(s, back.Sequence, s.await("A", 0, client.EventAssigneePresent).Sequence)
			s.expect(held{"T": "A"})
		},
		"heartbeats write nothing, and put absence off": func(s *scene) {
			s.member("A", 1, client.NewAssignee{Queues: []string{}, PresenceTimeoutSeconds: long})
			s.member("B", 1, client.NewAssignee{Queues: []string{}})
			for _, name := range []string{"A", "B", "A"} {
				require.Equal(s, s.assignee(name), *s.beat(name).Assignee)
				require.Len(s, s.events(name, 0), 1)
			}
			s.change("A", timeout(2))
			s.reach(in(time.Second))
			sent := time.Now()
			heard := s.beat("A")
			s.notBefore(sent.Add(2*time.Second), s.await("A", heard.Sequence, client.EventAssigneeAbsent))
		},
		"the timeout counts from when it was set": func(s *scene) {
			s.member("A", 1, client.NewAssignee{Queues: []string{}})
			s.reach(in(time.Second))
			s.change("A", timeout(1))
			s.notBefore(s.await("A", 0, client.EventAssigneeUpdated).RecordedAt.Add(time.Second), s.await("A", 0, client.EventAssigneeAbsent))
		},
		"without a timeout they are present again": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.silent("A")
			before := s.head()
			s.change("A", client.AssigneePatch{PresenceTimeoutSeconds: client.Null[int]()})
			require.Equal(s, []client.EventType{client.EventAssigneeUpdated, client.EventAssigneePresent}, typesOf(s.events("A", before)))
		},
		"someone absent can be given a ticket by name, but not by a reopen": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.silent("A")
			s.hand("A", "T")
			s.close("T")
			require.Equal(s, client.Open, s.ok(s.api.Reopen(s.Context(), s.id("T"), client.Reopen{})).Ticket.Status)
		},
		"a heartbeat is refused as a command is": func(s *scene) {
			s.refused(client.NotFound)(s.api.Heartbeat(s.Context(), s.id("A")))
			s.member("A", 1, client.NewAssignee{Queues: []string{}, PresenceTimeoutSeconds: long})
			key := client.IdempotencyKey(s.id("beat"))
			require.False(s, s.ok(s.api.Heartbeat(s.Context(), s.id("A"), key)).Replayed)
			s.ok(s.api.RemoveAssignee(s.Context(), s.id("A"), client.Note{}))
			require.True(s, s.ok(s.api.Heartbeat(s.Context(), s.id("A"), key)).Replayed)
			s.refused(client.AssigneeRemoved)(s.api.Heartbeat(s.Context(), s.id("A")))
		},
		"away_until makes them available": func(s *scene) {
			s.queue("q", client.NewQueue{})
			until := in(time.Second)
			s.member("A", 1, client.NewAssignee{Status: client.Away, AwayUntil: until})
			s.submitAll("T")
			back := s.await("A", 0, client.EventAssigneeUpdated)
			s.notBefore(until, back)
			require.Equal(s, client.Available, back.Assignee.Status)
			require.Nil(s, back.Assignee.AwayUntil)
			s.expect(held{"T": "A"})
		},
		"away_until goes only with away": func(s *scene) {
			s.member("A", 1, client.NewAssignee{Queues: []string{}, Status: client.Away, AwayUntil: in(time.Hour)})
			s.status("A", client.Available)
			require.Nil(s, s.assignee("A").AwayUntil)
			s.refused(client.InvalidState)(s.api.UpdateAssignee(s.Context(), s.id("A"), client.AssigneePatch{AwayUntil: client.Set(in(time.Hour))}))
			s.change("A", client.AssigneePatch{Status: client.Set(client.Away), AwayUntil: client.Set(in(time.Hour))})
			s.change("A", client.AssigneePatch{AwayUntil: client.Null[time.Time]()})
			require.Equal(s, client.Away, s.assignee("A").Status)
			require.Nil(s, s.assignee("A").AwayUntil)
		},
	})
}

func TestAHeartbeatCountsOnAnyNode(t *testing.T) {
	d, other := twoNodes(t)
	s := newScene(t, other)
	s.member("A", 1, client.NewAssignee{Queues: []string{}, PresenceTimeoutSeconds: 2})
	s.reach(in(time.Second))
	sent := time.Now()
	s.notBefore(sent.Add(2*time.Second), s.await("A", s.beat("A").Sequence, client.EventAssigneeAbsent))
	d.RequireSound()
}

func TestAfterAnOutageEveryoneHasAFullTimeout(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	s := newScene(t, d.Node)
	free := d.WithholdLeases()
	rig.Await(t, "the router to stand down", func() bool { return d.Sample(t, `allot_lease_held{role="router"}`) == 0 })
	s.member("A", 1, client.NewAssignee{Queues: []string{}, PresenceTimeoutSeconds: 2})
	lapsed := time.Now().Add(2 * time.Second)
	require.NoError(t, d.App.Stop())
	free()
	rig.Await(t, "the timeout to lapse", func() bool { return time.Now().After(lapsed) })

	started := time.Now()
	s = s.on(d.AddNode())
	s.notBefore(started.Add(2*time.Second), s.await("A", 0, client.EventAssigneeAbsent))
}

func TestDeadlinesWakeASleepingWorkspace(t *testing.T) {
	t.Parallel()
	d := rig.New(t, func(config *app.Config) { config.IdleAfter = 200 * time.Millisecond })
	rig.Must(d.CreateWorkspace(t.Context(), client.Workspace{ID: "acme"}))
	s := &scene{t, d.In("acme"), ""}
	at := in(4 * time.Second)
	s.queue("q", client.NewQueue{})
	s.member("A", 1, client.NewAssignee{PresenceTimeoutSeconds: 4})
	s.member("B", 1, client.NewAssignee{Status: client.Away, AwayUntil: at})
	s.submit("T", client.NewTicket{DueAt: at, Skills: []string{"nobody's"}})

	// A request would wake the workspace, so only Postgres is asked.
	rig.Await(t, "three deadlines", func() bool {
		var n int
		require.NoError(t, d.DB.QueryRowContext(t.Context(),
			`SELECT count(*) FROM allot_events WHERE type IN ('assignee.absent', 'assignee.updated', 'ticket.overdue')`).Scan(&n))
		return n == 3
	})
}

func TestMissedOffers(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	// miss lets an offer to A expire. The queue pulls, so that the router makes no offer of its own.
	miss := func(s *scene, name string) client.Event {
		s.submitAll(name)
		s.offer(name, "A", 1)
		return s.first(name, client.EventTicketOfferExpired)
	}
	begin := func(t *testing.T) *scene {
		s := newScene(t, d.Node)
		s.queue("q", client.NewQueue{Mode: client.Pull})
		s.member("A", 4, available)
		return s
	}
	require.Zero(t, miss(begin(t), "uncounted").Assignee.MissedOffers)
	rig.Must(d.UpdateSettings(t.Context(), client.SettingsPatch{AwayAfterMissedOffers: client.Set(2)}))

	answered := func(accept bool) func(*testing.T) {
		return func(t *testing.T) {
			s := begin(t)
			require.Equal(t, 1, miss(s, "T").Assignee.MissedOffers)
			s.offer("T", "A", long)
			if accept {
				s.ok(d.Accept(t.Context(), s.id("T"), s.answer("A")))
			} else {
				s.ok(d.Decline(t.Context(), s.id("T"), s.answer("A")))
			}
			require.Zero(t, s.assignee("A").MissedOffers)
		}
	}
	rig.Together(t, map[string]func(*testing.T){
		"accepting clears them": answered(true),
		"declining clears them": answered(false),
		"enough make them away in the same commit": func(t *testing.T) {
			s := begin(t)
			miss(s, "T1")
			require.Equal(t, client.Available, s.assignee("A").Status)
			last := miss(s, "T2")
			gone := s.await("A", 0, client.EventAssigneeUpdated)
			require.Equal(t, last.Sequence+1, gone.Sequence)
			require.Equal(t, last.CorrelationID, gone.CorrelationID)
			require.Equal(t, client.Away, gone.Assignee.Status)
			require.Equal(t, 2, gone.Assignee.MissedOffers)
			s.status("A", client.Available)
			require.Zero(t, s.assignee("A").MissedOffers)
		},
	})
	d.RequireSound()
}
