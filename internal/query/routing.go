package query

import (
	"context"

	"allot/internal/desk"
)

// explainTries bounds the looks at a ticket that keeps changing between Postgres and the board.
const explainTries = 3

// Board answers from the router's picture of what waits, brought up to the head of the log. Each answer comes with its sequence.
type Board interface {
	// Explain is false unless the ticket waits.
	Explain(ctx context.Context, ticket desk.ID, only *desk.Assignee) (e desk.Explanation, waits bool, at int64, err error)
	InOrder(ctx context.Context, queue desk.ID, after *desk.Ticket, limit int) (places []*desk.Ticket, at int64, err error)
}

// Explain says why a ticket waits, for one assignee if that is named. It is always answered by the owner.
func (s *Service) Explain(ctx context.Context, id, assigneeID desk.ID, f Freshness) (desk.Explanation, Projection, error) {
	f.Strong = true
	return ask(ctx, s, f, question[desk.Explanation]{
		owner: func(int64) (desk.Explanation, int64, error) {
			return s.explain(context.WithoutCancel(ctx), id, assigneeID)
		},
	})
}

func (s *Service) explain(ctx context.Context, id, assigneeID desk.ID) (e desk.Explanation, head int64, err error) {
	for range explainTries {
		var found []desk.Entity
		if found, _, head, err = s.Owner.Entities(ctx, []desk.Ref{{Kind: desk.KindTicket, ID: id}, {Kind: desk.KindAssignee, ID: assigneeID}}); err != nil {
			return e, head, err
		}
		ticket, only := first[*desk.Ticket](found), first[*desk.Assignee](found)
		switch {
		case ticket == nil:
			return e, head, desk.NotFound(desk.KindTicket, id)
		case only == nil && assigneeID != "":
			return e, head, desk.NotFound(desk.KindAssignee, assigneeID)
		case !ticket.Waiting():
			return desk.ExplainOutside(ticket), head, nil
		}
		if e, waits, at, err := s.Board.Explain(ctx, id, only); waits || err != nil {
			return e, at, err
		}
	}
	return e, head, desk.Refuse(desk.CodeUnavailable, "the router has set ticket %q or its queue aside as damaged, or it keeps changing; the node's log says which", id)
}

func first[E desk.Entity](entities []desk.Entity) (found E) {
	for _, entity := range entities {
		if found, ok := entity.(E); ok {
			return found
		}
	}
	return found
}

// Ordered is a page of open tickets in the order of service.
type Ordered struct {
	Tickets []*desk.Ticket
	// Last is the place to go on from, or nil at the end.
	Last *desk.Ticket
}

// InOrder lists open tickets after a place, which may be nil. It is always answered by the owner.
func (s *Service) InOrder(ctx context.Context, queue desk.ID, after *desk.Ticket, limit int, f Freshness) (Ordered, Projection, error) {
	f.Strong = true
	return ask(ctx, s, f, question[Ordered]{
		owner: func(int64) (Ordered, int64, error) { return s.inOrder(context.WithoutCancel(ctx), queue, after, limit) },
	})
}

func (s *Service) inOrder(ctx context.Context, queueID desk.ID, after *desk.Ticket, limit int) (page Ordered, at int64, err error) {
	places, at, err := s.Board.InOrder(ctx, queueID, after, limit+1)
	if err != nil {
		return page, at, err
	}
	if len(places) > limit {
		places, page.Last = places[:limit], places[limit-1]
	}
	refs, placeOf := []desk.Ref{{Kind: desk.KindQueue, ID: queueID}}, make(map[desk.ID]*desk.Ticket, len(places))
	for _, place := range places {
		refs, placeOf[place.ID] = append(refs, place.Ref()), place
	}
	found, cut, _, err := s.Owner.Entities(ctx, refs)
	if queue := first[*desk.Queue](found); err == nil && queueID != "" && (queue == nil || queue.Deleted) {
		err = desk.NotFound(desk.KindQueue, queueID)
	}
	for _, entity := range found {
		// The rows may be newer than the board. A ticket that has left the list since is left out.
		ticket, ok := entity.(*desk.Ticket)
		if ok && ticket.Status == desk.TicketOpen && (queueID == "" || ticket.QueueID == queueID) {
			page.Tickets = append(page.Tickets, ticket)
		}
		if ok && cut {
			page.Last = placeOf[ticket.ID]
		}
	}
	return page, at, err
}
