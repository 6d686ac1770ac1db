package routing

import (
	"testing"

	"github.com/stretchr/testify/require"

	"allot/tests/internal/client"
	"allot/tests/internal/rig"
)

func (s *scene) answer(name string) client.OfferAnswer {
	return client.OfferAnswer{AssigneeID: s.id(name)}
}

func TestOffersAndOverflow(t *testing.T) {
	play(t, map[string]func(*scene){
		"an ignored offer goes to the next": func(s *scene) {
			s.queue("q", client.NewQueue{OfferTimeoutSeconds: 600})
			s.member("A", 1, away)
			s.submitAll("T")
			offer := s.ok(s.api.Offer(s.Context(), s.id("T"), client.Offer{Holder: client.IfRoom(s.id("A")), TimeoutSeconds: 1}))
			require.Equal(s, 1, offer.Assignee.Load)
			s.member("B", 1, available)
			expiry := s.first("T", client.EventTicketOfferExpired)
			require.False(s, expiry.RecordedAt.Before(*offer.Ticket.OfferExpiresAt))
			s.expect(held{"T": "B"})
			require.Zero(s, s.load("A"))
			s.refused(client.InvalidState)(s.api.Accept(s.Context(), s.id("T"), s.answer("A")))
			accepted := s.ok(s.api.Accept(s.Context(), s.id("T"), s.answer("B"))).Ticket
			require.Equal(s, client.Assigned, accepted.Status)
			require.Nil(s, accepted.OfferExpiresAt)
			require.Equal(s, 1, s.load("B"))
			require.Nil(s, s.first("T", client.EventTicketAccepted).Assignee)
		},
		"the router's offers expire in turn": func(s *scene) {
			s.queue("q", client.NewQueue{OfferTimeoutSeconds: 1})
			s.member("A", 1, available)
			s.member("B", 1, available)
			s.submitAll("T")
			var expiries []client.Event
			rig.Await(s, "two expiries", func() bool {
				expiries = s.history(s.id("T"), client.EventTicketOfferExpired)
				return len(expiries) == 2
			})
			require.Equal(s, s.ids("A", "B"), []string{expiries[0].Assignee.ID, expiries[1].Assignee.ID})
			s.expect(held{"T": ""})
			require.Equal(s, client.CoolingOff, s.reason("T"))
		},
		"a decline cools off one ticket only": func(s *scene) {
			s.queue("q", client.NewQueue{OfferTimeoutSeconds: 600})
			s.member("A", 1, available)
			s.submitAll("T1", "T2")
			s.expect(held{"T1": "A", "T2": ""})
			require.Equal(s, client.Offered, s.ticket("T1").Status)
			s.refused(client.InvalidState)(s.api.Decline(s.Context(), s.id("T2"), s.answer("A")))
			s.ok(s.api.Decline(s.Context(), s.id("T1"), s.answer("A")))
			s.expect(held{"T1": "", "T2": "A"})
			s.member("B", 1, available)
			s.expect(held{"T1": "B"})
			s.refused(client.InvalidState)(s.api.Decline(s.Context(), s.id("T1"), s.answer("A")))
		},
		"an offer outside any queue expires too": func(s *scene) {
			s.member("A", 1, client.NewAssignee{Queues: []string{}})
			s.ok(s.api.CreateTicket(s.Context(), client.NewTicket{ID: s.id("T")}))
			s.ok(s.api.Offer(s.Context(), s.id("T"), client.Offer{Holder: client.IfRoom(s.id("A")), TimeoutSeconds: 1}))
			require.Equal(s, client.Open, s.first("T", client.EventTicketOfferExpired).Ticket.Status)
		},
		"overflow follows a chain and keeps the age": func(s *scene) {
			s.queue("last", client.NewQueue{})
			s.queue("middle", client.NewQueue{OverflowQueueID: "last", OverflowAfterSeconds: new(0)})
			s.queue("q", client.NewQueue{OverflowQueueID: "middle", OverflowAfterSeconds: new(1)})
			created := s.submit("T", client.NewTicket{})
			s.submit("newer", client.NewTicket{QueueID: "last"})
			moved := s.first("T", client.EventTicketOverflowed)
			require.GreaterOrEqual(s, moved.RecordedAt.Sub(created.CreatedAt).Seconds(), 1.0)
			require.Equal(s, s.id("middle"), moved.Ticket.QueueID)
			rig.Await(s, "the end of the chain", func() bool { return s.ticket("T").QueueID == s.id("last") })
			require.Equal(s, created.CreatedAt, s.ticket("T").CreatedAt)
			s.member("A", 1, client.NewAssignee{Queues: []string{"last"}})
			s.expect(held{"T": "A", "newer": ""})
		},
		"overflow that is set later applies to those waiting": func(s *scene) {
			s.queue("q", client.NewQueue{})
			s.queue("spare", client.NewQueue{})
			s.submitAll("T")
			s.quiet()
			s.ok(s.api.UpdateQueue(s.Context(), s.id("q"), client.QueuePatch{
				OverflowQueueID: client.Set(s.id("spare")), OverflowAfterSeconds: client.Set(0),
			}))
			require.Equal(s, s.id("spare"), s.first("T", client.EventTicketOverflowed).Ticket.QueueID)
		},
		"a ticket that everyone ignores overflows": func(s *scene) {
			s.queue("spare", client.NewQueue{})
			s.queue("q", client.NewQueue{OfferTimeoutSeconds: 1, OverflowQueueID: "spare", OverflowAfterSeconds: new(1)})
			s.member("A", 1, available)
			s.member("B", 1, available)
			s.submitAll("T")
			s.first("T", client.EventTicketOverflowed)
			require.Len(s, s.history(s.id("T"), client.EventTicketOffered), 1, "its time was up when the first offer expired")
		},
		"a ticket that someone can take doesn't overflow": func(s *scene) {
			const tickets = 300
			s.queue("spare", client.NewQueue{})
			s.queue("q", client.NewQueue{OverflowQueueID: "spare", OverflowAfterSeconds: new(0)})
			s.member("A", tickets, available)
			s.many(tickets, func(int) (client.Result, error) {
				return s.api.CreateTicket(s.Context(), client.NewTicket{QueueID: s.id("q")})
			})
			s.quiet()
			require.Equal(s, tickets, s.load("A"))
		},
	})
}
