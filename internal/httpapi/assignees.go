package httpapi

import "allot/internal/desk"

// AssigneeResponse is one assignee.
type AssigneeResponse struct {
	Assignee desk.Assignee `json:"assignee"`
	Fresh
}

// AssigneeList is a page of assignees.
type AssigneeList struct {
	Items []desk.Assignee `json:"items"`
	Paged
}

// @Summary Create an assignee
// @Description Also revives a removed id.
// @ID createAssignee
// @Tags Assignees
// @Param body body desk.CreateAssignee false " "
// @x-body {"id": "mia", "name": "Mia", "capacity": 1}
// @Success 201 {object} CommandResponse
// @Router /v1/assignees [post]
func createAssignee() desk.Command { return new(desk.CreateAssignee) }

// @Summary List assignees
// @Description In byte order of id. Removed ones are listed only if asked for.
// @ID listAssignees
// @Tags Assignees
// @Param status query string false " " Enums(available, away, removed)
// @Param queue_id query string false "Only its members"
// @Param id query []string false "Only these, from Postgres. Repeat it for each" collectionFormat(multi)
// @Param page query PageParams false " "
// @Param freshness query FreshnessParams false " "
// @Success 200 {object} AssigneeList
// @Success 202 {object} Fresh "Behind, and on_lag is not_ready"
// @Router /v1/assignees [get]
func (s *Server) listAssignees(c *call) error {
	p := c.params()
	return s.list(c, p, desk.Listing{Kind: desk.KindAssignee, Status: string(enum(p, "status", desk.AssigneeStatuses...)), QueueID: p.id("queue_id"), Among: p.ids("id")})
}

// @Summary Read an assignee
// @Description Their load comes with the update_id that vouches for it.
// @ID getAssignee
// @Tags Assignees
// @Param id path string true "Its id" extensions(x-example=mia)
// @Param freshness query FreshnessParams false " "
// @Success 200 {object} AssigneeResponse
// @Success 202 {object} Fresh "Behind, and on_lag is not_ready"
// @Router /v1/assignees/{id} [get]
func (s *Server) getAssignee(c *call) error { return s.get(c, desk.KindAssignee) }

// @Summary Create or update an assignee
// @Description An absent field stays, and the same state again writes no event. It also revives a removed id.
// @ID putAssignee
// @Tags Assignees
// @Param id path string true "Its id" extensions(x-example=noor)
// @Param body body desk.PutAssignee false " "
// @x-body {"name": "Noor", "capacity": 2, "source_version": 1}
// @Success 200 {object} CommandResponse
// @Success 201 {object} CommandResponse
// @Router /v1/assignees/{id} [put]
func putAssignee() desk.Command { return new(desk.PutAssignee) }

// @Summary Change an assignee
// @Description An absent field stays, and null puts it back to its default.
// @ID updateAssignee
// @Tags Assignees
// @Param id path string true "Its id" extensions(x-example=noor)
// @Param body body desk.UpdateAssignee false " "
// @x-body {"capacity": 4, "skills": ["es"]}
// @Success 200 {object} CommandResponse
// @Router /v1/assignees/{id} [patch]
func updateAssignee() desk.Command { return new(desk.UpdateAssignee) }

// @Summary Remove an assignee
// @Description Their tickets become open in the same commit.
// @ID removeAssignee
// @Tags Assignees
// @Param id path string true "Its id" extensions(x-example=noor)
// @Param body body desk.RemoveAssignee false " "
// @Success 200 {object} CommandResponse
// @Router /v1/assignees/{id} [delete]
func removeAssignee() desk.Command { return new(desk.RemoveAssignee) }

// @Summary Say that an assignee is there
// @Description It writes no event, and leaves update_id alone, unless they were absent.
// @ID heartbeat
// @Tags Assignees
// @Param id path string true "Its id" extensions(x-example=noor)
// @Param body body desk.Beat false " "
// @Success 200 {object} CommandResponse
// @Router /v1/assignees/{id}/heartbeat [post]
func heartbeat() desk.Command { return new(desk.Beat) }

// @Summary Give an assignee their next ticket
// @Description The first waiting ticket that every routing rule lets them have, from a push or a pull queue. With none, `ticket` is null.
// @ID next
// @Tags Assignees
// @Param id path string true "Its id" extensions(x-example=noor)
// @Param body body desk.Next false " "
// @Success 200 {object} CommandResponse
// @Router /v1/assignees/{id}/next [post]
func next() desk.Command { return new(desk.Next) }

// @Summary Release all that an assignee holds
// @ID releaseHeld
// @Tags Assignees
// @Param id path string true "Its id" extensions(x-example=noor)
// @Param body body desk.ReleaseHeld false " "
// @Success 200 {object} CommandResponse
// @Router /v1/assignees/{id}/release [post]
func releaseHeld() desk.Command { return new(desk.ReleaseHeld) }
