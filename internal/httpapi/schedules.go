package httpapi

import "allot/internal/desk"

// ScheduleResponse is one schedule.
type ScheduleResponse struct {
	Schedule desk.Schedule `json:"schedule"`
	Fresh
}

// ScheduleList is a page of schedules.
type ScheduleList struct {
	Items []desk.Schedule `json:"items"`
	Paged
}

// @Summary Create a schedule
// @Description It gives an assignee their shifts, or a queue the hours that its targets count.
// @ID createSchedule
// @Tags Routing
// @Param body body desk.CreateSchedule false " "
// @x-body {"id": "nights", "zone": "Europe/Madrid", "hours": [{"days": ["mon", "tue"], "from": "22:00", "to": "06:00"}], "closed": ["2027-01-06"]}
// @Success 201 {object} CommandResponse
// @Router /v1/schedules [post]
func createSchedule() desk.Command { return new(desk.CreateSchedule) }

// @Summary List schedules
// @ID listSchedules
// @Tags Routing
// @Param page query PageParams false " "
// @Param freshness query FreshnessParams false " "
// @Success 200 {object} ScheduleList
// @Success 202 {object} Fresh "Behind, and on_lag is not_ready"
// @Router /v1/schedules [get]
func (s *Server) listSchedules(c *call) error {
	return s.list(c, c.params(), desk.Listing{Kind: desk.KindSchedule})
}

// @Summary Read a schedule
// @ID getSchedule
// @Tags Routing
// @Param id path string true "Its id" extensions(x-example=nights)
// @Param freshness query FreshnessParams false " "
// @Success 200 {object} ScheduleResponse
// @Success 202 {object} Fresh "Behind, and on_lag is not_ready"
// @Router /v1/schedules/{id} [get]
func (s *Server) getSchedule(c *call) error { return s.getListed(c, desk.KindSchedule) }

// @Summary Change a schedule
// @Description An absent field stays, and null puts it back to its default. Shifts follow within a second.
// @ID updateSchedule
// @Tags Routing
// @Param id path string true "Its id" extensions(x-example=nights)
// @Param body body desk.UpdateSchedule false " "
// @x-body {"closed": ["2027-01-06", "2027-05-01"]}
// @Success 200 {object} CommandResponse
// @Router /v1/schedules/{id} [patch]
func updateSchedule() desk.Command { return new(desk.UpdateSchedule) }

// @Summary Delete a schedule
// @Description Refused while an assignee or a queue has it.
// @ID deleteSchedule
// @Tags Routing
// @Param id path string true "Its id" extensions(x-example=nights)
// @Param body body desk.DeleteSchedule false " "
// @Success 200 {object} CommandResponse
// @Router /v1/schedules/{id} [delete]
func deleteSchedule() desk.Command { return new(desk.DeleteSchedule) }
