package audit

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/model"
)

func TestATicketThatWaitsBesideAFreeSlotIsCaught(t *testing.T) {
	type desk struct {
		ana    client.Assignee
		ticket client.Ticket
		// gaveBack is how long ago Ana released the ticket, if she did.
		gaveBack time.Duration
		// routedLate has the router place the ticket after the log was folded.
		routedLate bool
	}
	idle := []model.Guarantee{model.NoIdleWait}
	for name, c := range map[string]struct {
		doctor func(*desk)
		want   []model.Guarantee
	}{
		"eligible":       {func(*desk) {}, idle},
		"cooled off":     {func(d *desk) { d.gaveBack = time.Minute }, idle},
		"cooling off":    {func(d *desk) { d.gaveBack = time.Second }, nil},
		"routed late":    {func(d *desk) { d.routedLate = true }, nil},
		"away":           {func(d *desk) { d.ana.Status = client.Away }, nil},
		"not a member":   {func(d *desk) { d.ana.Queues = []string{"run-other"} }, nil},
		"lacks a skill":  {func(d *desk) { d.ticket.Skills = []string{"de", "fr"} }, nil},
		"too heavy":      {func(d *desk) { d.ticket.Weight = 3 }, nil},
		"parked":         {func(d *desk) { d.ticket.Status = client.Parked }, nil},
		"not in a queue": {func(d *desk) { d.ticket.QueueID = "" }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			d := desk{
				ana:    client.Assignee{ID: "run-ana", Status: client.Available, Capacity: 2, Queues: []string{"run-q"}, Skills: []string{"de"}},
				ticket: client.Ticket{ID: "run-1", Version: 1, Status: client.Open, QueueID: "run-q", Skills: []string{"de"}, Weight: 2},
			}
			c.doctor(&d)
			step := func(n int64, status client.TicketStatus, holder string, load int) client.Event {
				ticket, ana := d.ticket, d.ana
				ticket.Version, ticket.Status, ticket.AssigneeID, ana.UpdateID, ana.Load = 1+n, status, holder, n, load
				return client.Event{Sequence: 1 + n, Actor: "router", RecordedAt: time.Now().Add(-d.gaveBack), Ticket: &ticket, Assignee: &ana}
			}
			log, late := []client.Event{step(0, d.ticket.Status, "", 0)}, client.EventPage{}
			assigned := step(1, client.Assigned, d.ana.ID, 2)
			if d.gaveBack > 0 {
				log = append(log, assigned, step(2, client.Open, "", 0))
			}
			patience := time.Millisecond
			if d.routedLate {
				late.Items, patience = []client.Event{assigned}, time.Minute
			}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(late) }))
			defer server.Close()
			api, err := client.New(server.URL, "")
			require.NoError(t, err)

			a := New("run-", 0)
			fold(a, log)
			require.NoError(t, a.AwaitRouter(t.Context(), api, patience))
			require.Equal(t, c.want, a.Broken(), a.Violations())
		})
	}
}
