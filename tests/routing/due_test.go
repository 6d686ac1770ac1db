package routing

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestDue(t *testing.T) {
	targets := map[client.Priority]int{client.Urgent: 900, client.Normal: 7200}
	play(t, map[string]func(*scene){
		"it is the caller's, or the first target that applies": func(s *scene) {
			s.queue("q", client.NewQueue{Targets: targets})
			s.queue("other", client.NewQueue{Targets: map[client.Priority]int{client.Low: 1800, client.Normal: 3600}})
			created, own := in(-time.Minute), in(time.Hour)
			require.Equal(s, &own, s.submit("own", client.NewTicket{DueAt: own}).DueAt)
			due := new(created.Add(900 * time.Second))
			require.Equal(s, due, s.submit("T", client.NewTicket{Priority: client.Urgent, CreatedAt: created}).DueAt)
			require.Equal(s, due, s.changeTicket("T", client.TicketPatch{Priority: client.Set(client.Normal)}).DueAt)
			require.Equal(s, due, s.changeTicket("T", client.TicketPatch{QueueID: client.Set(s.id("other"))}).DueAt)

			require.Nil(s, s.submit("low", client.NewTicket{Priority: client.Low, CreatedAt: created}).DueAt)
			require.Equal(s, new(created.Add(1800*time.Second)), s.changeTicket("low", client.TicketPatch{QueueID: client.Set(s.id("other"))}).DueAt)
		},
		"overflow, a release and an escalation enter a queue too": func(s *scene) {
			s.queue("q", client.NewQueue{Targets: targets})
			s.queue("front", client.NewQueue{OverflowQueueID: "q", OverflowAfterSeconds: new(0)})
			s.member("A", 1, client.NewAssignee{Queues: []string{}})
			s.submit("overflows", client.NewTicket{QueueID: "front"})
			s.submit("T", client.NewTicket{QueueID: "front", Holder: client.IfRoom("A")})
			for _, ticket := range []*client.Ticket{
				s.first("overflows", client.EventTicketOverflowed).Ticket,
				s.history(s.ok(s.escalate(long)).Ticket.Escalation.ReviewTicketID)[0].Ticket,
				s.ok(s.api.Release(s.Context(), s.id("T"), client.Change{QueueID: client.Set(s.id("q"))})).Ticket,
			} {
				require.Equal(s, new(ticket.CreatedAt.Add(2*time.Hour)), ticket.DueAt, ticket.ID)
			}
		},
		"open, offered and assigned tickets turn overdue": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.member("A", 2, away)
			s.hand("A", "assigned")
			s.submitAll("open", "offered", "parked", "closed")
			s.offer("offered", "A", long)
			s.ok(s.api.Park(s.Context(), s.id("parked"), client.Change{}))
			s.close("closed")
			due := in(time.Second)
			for _, name := range []string{"open", "offered", "assigned", "parked", "closed"} {
				require.False(s, s.changeTicket(name, client.TicketPatch{DueAt: client.Set(due)}).Overdue)
			}
			for _, name := range []string{"open", "offered", "assigned"} {
				late := s.first(name, client.EventTicketOverdue)
				s.notBefore(due, late)
				require.True(s, late.Ticket.Overdue)
				require.EqualValues(s, name, late.Ticket.Status)
			}
			s.reach(due)
			require.False(s, s.ticket("parked").Overdue || s.ticket("closed").Overdue)
			s.ok(s.api.Reopen(s.Context(), s.id("parked"), client.Reopen{}))
			s.first("parked", client.EventTicketOverdue)
		},
		"once for each due_at": func(s *scene) {
			s.queue("q", client.NewQueue{})
			due := in(-time.Hour)
			s.submit("T", client.NewTicket{DueAt: due})
			s.first("T", client.EventTicketOverdue)
			s.close("T")
			require.True(s, s.ok(s.api.Reopen(s.Context(), s.id("T"), client.Reopen{})).Ticket.Overdue)
			require.True(s, s.changeTicket("T", client.TicketPatch{DueAt: client.Set(due), Subject: client.Set("The same due_at")}).Overdue)
			s.reach(time.Now())
			require.Len(s, s.history(s.id("T"), client.EventTicketOverdue), 1)
			require.False(s, s.changeTicket("T", client.TicketPatch{DueAt: client.Set(due.Add(time.Second))}).Overdue)
			s.reach(time.Now())
			require.Len(s, s.history(s.id("T"), client.EventTicketOverdue), 2)
		},
		"the ends of time are deadlines like any other": func(s *scene) {
			s.send(http.StatusCreated, "POST /v1/tickets", `{"id":"`+s.id("first")+`","due_at":"0001-01-01T00:00:00Z"}`)
			s.send(http.StatusCreated, "POST /v1/tickets", `{"id":"`+s.id("last")+`","due_at":"9999-12-31T23:59:59.999999999Z"}`)
			s.first("first", client.EventTicketOverdue)
			s.reach(time.Now())
			require.False(s, s.ticket("last").Overdue)
		},
	})
}

func TestOrderByDueStarvesNoPriority(t *testing.T) {
	d, other := twoNodes(t)
	s := newScene(t, other)
	s.queue("q", client.NewQueue{Targets: map[client.Priority]int{client.High: 3600, client.Low: 4 * 3600}})
	s.submit("undated", client.NewTicket{Priority: client.Urgent})
	s.submit("high", client.NewTicket{Priority: client.High})
	s.submit("old low", client.NewTicket{Priority: client.Low, CreatedAt: in(-210 * time.Minute)})
	s.submit("new low", client.NewTicket{Priority: client.Low})
	s.submit("undated too", client.NewTicket{})
	require.Equal(t, []string{"undated", "high", "undated too", "old low", "new low"}, s.listed(true))

	s.ok(d.UpdateSettings(t.Context(), client.SettingsPatch{Order: client.Set(client.ByDue)}))
	want := []string{"old low", "high", "new low", "undated", "undated too"}
	require.Equal(t, want, s.listed(true))
	for i, name := range want {
		require.Equal(t, i+1, s.routing(name).Position, name)
	}
	s.member("A", 1, available)
	s.expect(held{"old low": "A", "high": ""})
	d.RequireSound()
}

func TestTheListInRoutingOrder(t *testing.T) {
	t.Parallel()
	d := rig.New(t)
	s := &scene{t, d.Client, ""}
	s.queue("q", client.NewQueue{})
	s.queue("pull", client.NewQueue{Mode: client.Pull})
	s.submitAll("c", "closed")
	s.close("closed")
	s.ok(d.CreateTicket(t.Context(), client.NewTicket{ID: "b"}))
	s.submit("a", client.NewTicket{QueueID: "pull"})
	s.submit("urgent", client.NewTicket{Priority: client.Urgent})
	page := func(cursor string) (ids []string, next string) {
		page := rig.Must(d.Tickets(t.Context(), client.TicketFilter{Status: client.Open, InRoutingOrder: true}, client.Paging{Limit: 2, Cursor: cursor}, client.Freshness{}))
		for _, ticket := range page.Items {
			ids = append(ids, ticket.ID)
		}
		return ids, page.NextCursor
	}
	ids, cursor := page("")
	require.Equal(t, []string{"urgent", "c"}, ids)
	s.close("c")
	ids, cursor = page(cursor)
	require.Equal(t, []string{"b", "a"}, ids, "a cursor outlives its ticket")
	require.Empty(t, cursor)

	for _, query := range []string{"order=routing", "status=closed&order=routing", "status=open&order=newest", "status=open&order=routing&cursor=YQ"} {
		s.send(http.StatusBadRequest, "GET /v1/tickets?"+query, "")
	}
	s.send(http.StatusNotFound, "GET /v1/tickets?status=open&order=routing&queue_id=absent", "")
	require.Equal(t, "[]", s.send(http.StatusOK, "GET /v1/tickets?status=open&order=routing&queue_id="+s.ok(d.CreateQueue(t.Context(), client.NewQueue{})).Queue.ID, "")["items"])
}

func TestSettings(t *testing.T) {
	t.Parallel()
	d, ctx := rig.New(t), t.Context()
	s := newScene(t, d.Node)
	read := func(want client.Settings) {
		s.bothSources(func(fresh client.Freshness, _ client.Source) {
			require.Equal(t, want, rig.Must(d.Settings(ctx, fresh)).Settings)
		})
	}
	require.JSONEq(t, `{"order":"priority","away_after_missed_offers":null,"keep_days":null,"version":0}`, s.send(http.StatusOK, "GET /v1/settings", "")["settings"])
	read(client.Settings{Order: client.ByPriority})

	patch := client.SettingsPatch{Order: client.Set(client.ByDue), AwayAfterMissedOffers: client.Set(3), Version: new(int64(0))}
	writer := d.WithKey(rig.Must(d.CreateKey(ctx, client.Key{Name: "helpdesk", Role: "writer"})).Secret)
	s.refused(client.Forbidden)(writer.UpdateSettings(ctx, patch))
	want := client.Settings{Order: client.ByDue, AwayAfterMissedOffers: new(3), Version: 1}
	require.Equal(t, want, *s.ok(d.UpdateSettings(ctx, patch)).Settings)
	s.refused(client.StaleVersion)(d.UpdateSettings(ctx, patch))
	s.ok(d.UpdateSettings(ctx, client.SettingsPatch{Order: client.Set(client.ByDue)}))
	read(want)
	require.Equal(t, want, rig.Must(writer.Settings(ctx, client.Strong)).Settings)

	events := rig.Must(d.Events(ctx, client.EventQuery{})).Items
	require.Equal(t, []client.EventType{client.EventSettingsUpdated}, typesOf(events))
	require.Equal(t, want, *events[0].Settings)
	require.JSONEq(t, `{"order":"priority","away_after_missed_offers":null,"version":0}`, string(events[0].Before.Settings))

	rig.Must(d.CreateWorkspace(ctx, client.Workspace{ID: "acme"}))
	require.Zero(t, rig.Must(d.In("acme").Settings(ctx, client.Freshness{})).Settings.Version)
	s.send(http.StatusOK, "PATCH /v1/settings", `{"order":null,"away_after_missed_offers":null,"keep_days":null}`)
	read(client.Settings{Order: client.ByPriority, Version: 2})
	d.RequireSound()
}
