package httpapi

import (
	"cmp"

	"allot/internal/desk"
)

// QueueView is a queue as queries show it.
type QueueView struct {
	desk.Queue
	Backlog
}

// QueueResponse is one queue.
type QueueResponse struct {
	Queue QueueView `json:"queue"`
	Fresh
}

// QueueList is a page of queues.
type QueueList struct {
	Items []QueueView `json:"items"`
	Paged
}

// RoutingResponse says why a ticket waits.
type RoutingResponse struct {
	desk.Explanation
	Fresh
}

// @Summary Create a queue
// @Description Its open tickets go to its members by themselves.
// @ID createQueue
// @Tags Routing
// @Param body body desk.CreateQueue false " "
// @x-body {"id": "support", "name": "Support", "strategy": "least_loaded"}
// @Success 201 {object} CommandResponse
// @Router /v1/queues [post]
func createQueue() desk.Command { return new(desk.CreateQueue) }

// @Summary List queues
// @ID listQueues
// @Tags Routing
// @Param page query PageParams false " "
// @Param freshness query FreshnessParams false " "
// @Success 200 {object} QueueList
// @Success 202 {object} Fresh "Behind, and on_lag is not_ready"
// @Router /v1/queues [get]
func (s *Server) listQueues(c *call) error {
	return s.list(c, c.params(), desk.Listing{Kind: desk.KindQueue})
}

// @Summary Read a queue
// @ID getQueue
// @Tags Routing
// @Param id path string true "Its id" extensions(x-example=support)
// @Param freshness query FreshnessParams false " "
// @Success 200 {object} QueueResponse
// @Success 202 {object} Fresh "Behind, and on_lag is not_ready"
// @Router /v1/queues/{id} [get]
func (s *Server) getQueue(c *call) error { return s.getListed(c, desk.KindQueue) }

// @Summary Create or update a queue
// @Description An absent field stays, and the same state again writes no event.
// @ID putQueue
// @Tags Routing
// @Param id path string true "Its id" extensions(x-example=billing)
// @Param body body desk.PutQueue false " "
// @x-body {"name": "Billing", "source_version": 1}
// @Success 200 {object} CommandResponse
// @Success 201 {object} CommandResponse
// @Router /v1/queues/{id} [put]
func putQueue() desk.Command { return new(desk.PutQueue) }

// @Summary Change a queue
// @Description An absent field stays, and null puts it back to its default. A cycle of overflows is invalid_state.
// @ID updateQueue
// @Tags Routing
// @Param id path string true "Its id" extensions(x-example=support)
// @Param body body desk.UpdateQueue false " "
// @x-body {"offer_timeout_seconds": 60}
// @Success 200 {object} CommandResponse
// @Router /v1/queues/{id} [patch]
func updateQueue() desk.Command { return new(desk.UpdateQueue) }

// @Summary Delete a queue
// @Description Refused while it has a member, a ticket that is not closed, or a queue that overflows into it.
// @ID deleteQueue
// @Tags Routing
// @Param id path string true "Its id" extensions(x-example=billing)
// @Param body body desk.DeleteQueue false " "
// @Success 200 {object} CommandResponse
// @Router /v1/queues/{id} [delete]
func deleteQueue() desk.Command { return new(desk.DeleteQueue) }

// @Summary Offer a ticket
// @Description From open. It holds a slot until it is accepted, declined or expired.
// @ID offer
// @Tags Routing
// @Param id path string true "Its id" extensions(x-example=R-1)
// @Param body body desk.Offer false " "
// @x-body {"assignee_id": "leo", "if_room": true, "timeout_seconds": 3600}
// @Success 200 {object} CommandResponse
// @Router /v1/tickets/{id}/offer [post]
func offer() desk.Command { return new(desk.Offer) }

// @Summary Accept an offer
// @Description Only for the holder of a live offer.
// @ID accept
// @Tags Routing
// @Param id path string true "Its id" extensions(x-example=R-1)
// @Param body body desk.Accept false " "
// @x-body {"assignee_id": "leo"}
// @Success 200 {object} CommandResponse
// @Router /v1/tickets/{id}/accept [post]
func accept() desk.Command { return new(desk.Accept) }

// @Summary Decline an offer
// @Description Only for the holder of a live offer. The router keeps the ticket from them for 30 s.
// @ID decline
// @Tags Routing
// @Param id path string true "Its id" extensions(x-example=R-2)
// @Param body body desk.Decline false " "
// @x-body {"assignee_id": "leo"}
// @Success 200 {object} CommandResponse
// @Router /v1/tickets/{id}/decline [post]
func decline() desk.Command { return new(desk.Decline) }

// @Summary Escalate a ticket
// @Description Creates a review ticket in that queue in the same commit, and answers with the original.
// @ID escalate
// @Tags Routing
// @Param id path string true "Its id" extensions(x-example=R-1)
// @Param body body desk.Escalate false " "
// @x-body {"queue_id": "support", "deadline_seconds": 3600}
// @Success 200 {object} CommandResponse
// @Router /v1/tickets/{id}/escalate [post]
func escalate() desk.Command { return new(desk.Escalate) }

// @Summary Why a ticket waits
// @Description Always answered by Postgres.
// @ID explainRouting
// @Tags Routing
// @Param id path string true "Its id" extensions(x-example=R-2)
// @Param assignee_id query string false "List only this assignee, who needn't be a member"
// @Success 200 {object} RoutingResponse
// @Router /v1/tickets/{id}/routing [get]
func (s *Server) explainRouting(c *call) error {
	id, err := c.id()
	p := c.params()
	only, freshness := p.id("assignee_id"), p.freshness(s.Node.MaxLag)
	if err = cmp.Or(err, p.done()); err != nil {
		return err
	}
	explanation, projection, err := c.desk.Queries.Explain(s.open, id, only, freshness)
	return c.answer(projection, err, inside(explanation))
}
