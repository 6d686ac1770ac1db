package httpapi

import "allot/internal/desk"

// TicketResponse is one ticket.
type TicketResponse struct {
	Ticket desk.Ticket `json:"ticket"`
	Fresh
}

// TicketList is a page of tickets.
type TicketList struct {
	Items []desk.Ticket `json:"items"`
	// With assignee_id: from the same snapshot, so their update_id vouches for the list.
	Assignee *desk.Assignee `json:"assignee" validate:"optional"`
	Paged
}

// @Summary Create a ticket
// @Description With assignee_id, and update_id or if_room, it is assigned too or not created at all. With queue_id the router assigns it.
// @ID createTicket
// @Tags Tickets
// @Param body body desk.CreateTicket false " "
// @x-body {"id": "W-1", "subject": "Cannot sign in"}
// @Success 201 {object} CommandResponse
// @Router /v1/tickets [post]
func createTicket() desk.Command { return new(desk.CreateTicket) }

// @Summary List tickets
// @Description In byte order of id, or with status=open and order=routing in the order of service, which Postgres always answers.
// @ID listTickets
// @Tags Tickets
// @Param status query string false " " Enums(open, offered, assigned, parked, closed)
// @Param assignee_id query string false "Only those that they hold"
// @Param queue_id query string false "Only those of this queue"
// @Param id query []string false "Only these, from Postgres. Repeat it for each" collectionFormat(multi)
// @Param overdue query string false "Only those that are overdue, and neither parked nor closed, from Postgres" Enums(true)
// @Param order query string false "The default is id" Enums(id, routing)
// @Param page query PageParams false " "
// @Param freshness query FreshnessParams false " "
// @Success 200 {object} TicketList
// @Success 202 {object} Fresh "Behind, and on_lag is not_ready"
// @Router /v1/tickets [get]
func (s *Server) listTickets(c *call) error {
	p := c.params()
	listing := desk.Listing{
		Kind: desk.KindTicket, Status: string(enum(p, "status", desk.TicketStatuses...)), AssigneeID: p.id("assignee_id"), QueueID: p.id("queue_id"),
	}
	if agent := c.caller.Agent; agent != nil {
		if err := agent.PermitListing(listing); err != nil {
			return err
		}
	}
	if enum(p, "order", "id", "routing") == "routing" {
		return s.listInOrder(c, p, listing)
	}
	listing.Among, listing.Overdue = p.ids("id"), enum(p, "overdue", "true") != ""
	return s.list(c, p, listing)
}

// @Summary Read a ticket
// @ID getTicket
// @Tags Tickets
// @Param id path string true "Its id" extensions(x-example=W-1)
// @Param freshness query FreshnessParams false " "
// @Success 200 {object} TicketResponse
// @Success 202 {object} Fresh "Behind, and on_lag is not_ready"
// @Router /v1/tickets/{id} [get]
func (s *Server) getTicket(c *call) error {
	if c.caller.Agent != nil {
		return s.getHeld(c, c.caller.Agent)
	}
	return s.get(c, desk.KindTicket)
}

// @Summary Create or update a ticket
// @Description Says where it should be, and Allot takes the steps there in one commit. An absent field stays, and the same state again writes no event.
// @ID putTicket
// @Tags Tickets
// @Param id path string true "Its id" extensions(x-example=W-3)
// @Param body body desk.PutTicket false " "
// @x-body {"subject": "Printer on fire", "status": "parked", "source_version": 1}
// @Success 200 {object} CommandResponse
// @Success 201 {object} CommandResponse
// @Router /v1/tickets/{id} [put]
func putTicket() desk.Command { return new(desk.PutTicket) }

// @Summary Change a ticket
// @Description An absent field stays, and null puts it back to its default.
// @ID updateTicket
// @Tags Tickets
// @Param id path string true "Its id" extensions(x-example=W-1)
// @Param body body desk.UpdateTicket false " "
// @x-body {"priority": "high"}
// @Success 200 {object} CommandResponse
// @Router /v1/tickets/{id} [patch]
func updateTicket() desk.Command { return new(desk.UpdateTicket) }

// @Summary Assign a ticket
// @Description From open or parked. Send exactly one of update_id, the compare-and-set, and if_room.
// @ID assign
// @Tags Tickets
// @Param id path string true "Its id" extensions(x-example=W-1)
// @Param body body desk.Assign false " "
// @x-body {"assignee_id": "mia", "update_id": 0}
// @Success 200 {object} CommandResponse
// @Router /v1/tickets/{id}/assign [post]
func assign() desk.Command { return new(desk.Assign) }

// @Summary Move a ticket to another assignee
// @Description From assigned or offered, all or nothing. The update_id is the new holder's.
// @ID transfer
// @Tags Tickets
// @Param id path string true "Its id" extensions(x-example=W-1)
// @Param body body desk.Transfer false " "
// @x-body {"assignee_id": "leo", "if_room": true}
// @Success 200 {object} CommandResponse
// @Router /v1/tickets/{id}/transfer [post]
func transfer() desk.Command { return new(desk.Transfer) }

// @Summary Release a ticket
// @Description From assigned or offered, to open.
// @ID release
// @Tags Tickets
// @Param id path string true "Its id" extensions(x-example=W-1)
// @Param body body desk.Release false " "
// @Success 200 {object} CommandResponse
// @Router /v1/tickets/{id}/release [post]
func release() desk.Command { return new(desk.Release) }

// @Summary Park a ticket
// @Description From open, offered or assigned: it waits on the customer, and frees the slot.
// @ID park
// @Tags Tickets
// @Param id path string true "Its id" extensions(x-example=W-1)
// @Param body body desk.Park false " "
// @x-body {"reason": "Waiting for a screenshot"}
// @Success 200 {object} CommandResponse
// @Router /v1/tickets/{id}/park [post]
func park() desk.Command { return new(desk.Park) }

// @Summary Close a ticket
// @Description From any status but closed. It cancels an unfinished review.
// @ID closeTicket
// @Tags Tickets
// @Param id path string true "Its id" extensions(x-example=W-1)
// @Param body body desk.Close false " "
// @Success 200 {object} CommandResponse
// @Router /v1/tickets/{id}/close [post]
func closeTicket() desk.Command { return new(desk.Close) }

// @Summary Reopen a ticket
// @Description From parked or closed, to open; then back to the last assignee, if they are on duty and have room.
// @ID reopen
// @Tags Tickets
// @Param id path string true "Its id" extensions(x-example=W-1)
// @Param body body desk.Reopen false " "
// @x-body {"to_last_assignee": true}
// @Success 200 {object} CommandResponse
// @Router /v1/tickets/{id}/reopen [post]
func reopen() desk.Command { return new(desk.Reopen) }

// @Summary Say that a ticket is being worked on
// @Description From assigned. It restarts the time to its queue's idle release.
// @ID touch
// @Tags Tickets
// @Param id path string true "Its id" extensions(x-example=W-1)
// @Param body body desk.Touch false " "
// @Success 200 {object} CommandResponse
// @Router /v1/tickets/{id}/touch [post]
func touch() desk.Command { return new(desk.Touch) }
