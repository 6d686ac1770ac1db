package httpapi

import (
	"encoding/base64"

	"github.com/go-json-experiment/json"

	"allot/internal/desk"
	"allot/internal/fields"
)

// listInOrder serves order=routing. Its cursor holds a ticket's place, so that the list goes on even if the ticket has left it.
func (s *Server) listInOrder(c *call, p *params, listing desk.Listing) error {
	if listing.Status != string(desk.TicketOpen) || listing.AssigneeID != "" {
		p.fail("order=routing needs status=open, and no assignee_id")
	}
	limit, after, freshness := p.limit(), p.place(), p.freshness(s.Node.MaxLag)
	if err := p.done(); err != nil {
		return err
	}
	page, projection, err := c.desk.Queries.InOrder(s.open, listing.QueueID, after, limit, freshness)
	list := List[*desk.Ticket]{Items: page.Tickets}
	if page.Last != nil {
		list.NextCursor = new(encodePlace(page.Last))
	}
	object := fields.Append(nil, &list)
	return c.answer(projection, err, object[1:len(object)-1])
}

func encodePlace(place *desk.Ticket) string {
	return base64.RawURLEncoding.EncodeToString(fields.AppendSet(nil, place))
}

func (p *params) place() *desk.Ticket {
	text := p.text("cursor")
	if text == "" {
		return nil
	}
	place := new(desk.Ticket)
	decoded, _ := base64.RawURLEncoding.DecodeString(text) // A fault fails the round trip below.
	if json.Unmarshal(decoded, place) != nil || place.ID == "" || encodePlace(place.Place()) != text {
		p.fail("%v", desk.ErrCursor)
	}
	return place
}
