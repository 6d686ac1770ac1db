package httpapi

import "allot/internal/desk"

// getHeld reads a ticket for an agent. It asks Postgres, as the read model may not know yet that the ticket has left them.
func (s *Server) getHeld(c *call, agent *desk.Agent) error {
	id, freshness, err := s.target(c)
	if err != nil {
		return err
	}
	freshness.Strong = true
	doc, projection, err := c.desk.Queries.Get(s.open, desk.Ref{Kind: desk.KindTicket, ID: id}, freshness)
	if err == nil || desk.HasCode(err, desk.CodeNotFound) {
		err = agent.PermitTicket(id, doc)
	}
	return c.answer(projection, err, []byte(`"ticket":`), doc)
}

// permitEvents returns how the caller is shown a record, unless the filter selects more than they may read.
func (c *call) permitEvents(filter desk.EventFilter) (line func(*desk.Record) []byte, err error) {
	if agent := c.caller.Agent; agent != nil {
		return agent.Line, agent.PermitEvents(filter)
	}
	return (*desk.Record).Line, nil
}
