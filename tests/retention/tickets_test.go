package retention

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func TestOnlyTicketsClosedByThenAndUntouchedSinceGo(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	d.closed("gone", "reopened", "closed-again")
	d.create(client.NewTicket{ID: "open", QueueID: "billing"})
	d.create(client.NewTicket{ID: "closed-later"})
	d.create(client.NewTicket{ID: "held", Holder: client.IfRoom("ana")})
	d.create(client.NewTicket{ID: "parked", Holder: client.IfRoom("ana")})
	through := rig.Must(d.Park(ctx, "parked", client.Change{})).Sequence
	rig.Must(d.Reopen(ctx, "reopened", client.Reopen{}))
	rig.Must(d.Reopen(ctx, "closed-again", client.Reopen{}))
	d.close("closed-again")
	head := d.close("closed-later")
	before := rig.Must(d.Stats(ctx, client.Strong))

	job := d.prune(through)
	require.Equal(t, "prune", job.Kind)
	require.Empty(t, job.HeldBackBy)
	require.Equal(t, through, d.floor())
	require.Equal(t, []string{"closed-again", "closed-later", "held", "open", "parked", "reopened"}, d.tickets())
	d.RequireSound()

	d.prune(head)
	require.Equal(t, []string{"held", "open", "parked", "reopened"}, d.tickets())
	after := rig.Must(d.Stats(ctx, client.Strong))
	require.Equal(t, before.Events, after.Events)
	before.Tickets[client.Closed] = 0
	require.Equal(t, before.Tickets, after.Tickets)
	require.Equal(t, head, d.head())
	require.Zero(t, d.count("allot_drops"))
	require.EqualValues(t, 4, d.count("allot_checkpoints WHERE kind = 'ticket'"))
	d.RequireSound()
	d.RebuildAndWait()
	require.Len(t, d.tickets(), 4)

	require.Equal(t, head+1, d.close("held"))
	d.RequireSound()
	require.Contains(t, string(rig.Must(d.Do(ctx, http.MethodGet, "/v1/admin/audit", nil)).Body), `"prune.requested"`)
}

func TestATicketAndItsReviewsGoTogether(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	escalate := func(id string) string {
		return rig.Must(d.Escalate(ctx, id, client.Escalate{QueueID: "billing"})).Ticket.Escalation.ReviewTicketID
	}
	d.create(client.NewTicket{ID: "T"})
	first := escalate("T")
	nested := escalate(first)
	d.close(first)
	escalate("T")
	d.prune(d.head())
	require.Len(t, d.tickets(), 4, "reviews went without their ticket")

	through := d.close("T")
	rig.Must(d.Reopen(ctx, nested, client.Reopen{}))
	d.prune(through)
	require.Len(t, d.tickets(), 4, "a ticket went without the review of its earlier review")
	d.prune(d.head())
	require.Len(t, d.tickets(), 4)
	d.RequireSound()

	d.prune(d.close(nested))
	require.Empty(t, d.tickets())
	require.Zero(t, d.count("allot_checkpoints WHERE kind = 'ticket'"))
	d.RequireSound()
}

func TestADroppedIDMakesANewTicket(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	for range 2 {
		d.prune(d.closed("T"))
		_, err := d.Reopen(ctx, "T", client.Reopen{})
		require.Equal(t, client.NotFound, client.CodeOf(err))
	}
	created := d.create(client.NewTicket{ID: "T", Subject: "again"})
	require.EqualValues(t, 1, created.Ticket.Version)
	require.Equal(t, []string{"T"}, d.tickets())
	require.Len(t, rig.Must(d.Events(ctx, client.EventQuery{EventFilter: client.EventFilter{TicketID: "T"}})).Items, 1)
	d.RequireSound()
}

func TestOutcomesStayWholeAndAttributesLastAsLongAsTheyDo(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	requests := []struct{ method, path, body string }{
		{http.MethodPost, "/v1/tickets", `{"id":"T","subject":"s","reason":"a private reason","attributes":` + string(large("a")) + `}`},
		{http.MethodPatch, "/v1/tickets/T", `{"attributes":` + string(large("b")) + `}`},
		{http.MethodPost, "/v1/tickets/T/assign", `{"assignee_id":"ana","if_room":true}`},
		{http.MethodPost, "/v1/tickets/T/close", `{}`},
		{http.MethodPost, "/v1/tickets/T/park", `{}`},
	}
	answers := func() (all []string) {
		for _, r := range requests {
			raw := rig.Must(d.Do(ctx, r.method, r.path, []byte(r.body), client.IdempotencyKey(r.path)))
			all = append(all, http.StatusText(raw.HTTPStatus)+string(raw.Body))
		}
		return all
	}
	first, head := answers(), d.head()
	require.Contains(t, first[4], "invalid_state")
	d.prune(head)
	require.Empty(t, d.tickets())
	require.Equal(t, first, answers())
	require.Equal(t, head, d.head())
	require.Zero(t, d.count("allot_outcomes WHERE body IS NULL OR body LIKE '%private%'"))

	// The new ticket takes up one of the values that only outcomes have kept.
	d.create(client.NewTicket{ID: "T", Attributes: large("b")})
	d.tamper(`DELETE FROM allot_outcomes`)
	d.prune(head)
	require.EqualValues(t, 1, d.count("allot_attributes"))
	require.Equal(t, large("b"), rig.Must(d.Ticket(ctx, "T", client.Strong)).Ticket.Attributes)
	d.RequireSound()
}

func TestReplacedAttributesGoUnlessALaterEventHasThem(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	edit := func(mark string) int64 {
		return rig.Must(d.UpdateTicket(ctx, "T", client.TicketPatch{Attributes: client.Set(large(mark))})).Sequence
	}
	d.create(client.NewTicket{ID: "T", Attributes: large("a")})
	edit("b")
	through := edit("c")
	edit("d")
	edit("a")
	d.prune(through)
	require.EqualValues(t, 3, d.count("allot_attributes"))
	d.RequireSound()
	d.prune(d.head())
	require.EqualValues(t, 1, d.count("allot_attributes"))
	d.RequireSound()
	d.prune(d.close("T"))
	require.Zero(t, d.count("allot_attributes"))
}

func TestErasingANamesakeLeavesADroppedTicketsOutcomeReadable(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	key := client.IdempotencyKey("first")
	first := d.create(client.NewTicket{ID: "T", Attributes: large("a")}, key)
	d.prune(d.close("T"))
	d.closed("T")
	d.await(rig.Must(d.EraseTicket(ctx, "T")).Job.ID)
	require.Zero(t, d.count("allot_attributes"))
	again := d.create(client.NewTicket{ID: "T", Attributes: large("a")}, key)
	require.True(t, again.Replayed)
	require.Equal(t, first.Sequence, again.Sequence)
	d.RequireSound()
}
